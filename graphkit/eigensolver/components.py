"""The lowest eigenpairs of every component, each by the solver that suits it."""

from dataclasses import dataclass

import numpy as np

from graphkit.eigensolver import dense, lobpcg
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats, Indices, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import Subgraphs, components, group_count, pieces_of

REPEATED_WITHIN = 1e-3

_ENTRIES_A_BATCH = 1_000_000


@dataclass(frozen=True)
class Spectra:
    labels: Ints
    """Each node's component."""
    masses: Floats
    values: Floats
    """By component: λ2 and those above it, of which the last may be rough. Infinite where a component has no more;
    but λ2 of a lone node is 0."""
    vectors: Floats
    """A row for each column of `values`, in which each component has its own vector with xᵀMx = 1."""
    converged: Flags

    @property
    def count(self) -> int:
        return len(self.values)

    @property
    def algebraic_connectivity(self) -> float:
        return float(self.values[0, 0]) if self.count == 1 else 0.0

    @property
    def node_values(self) -> Floats:
        return self.values[:, 0].take(self.labels)

    def repeats_in(self, component: int) -> bool:
        return bool(self.values[component, 1] <= self.values[component, 0] * (1 + REPEATED_WITHIN))


def component_spectra(
    graph: Csr,
    seed: int,
    workers: Workers,
    masses: Floats | None = None,
    count: int = 1,
    demand: lobpcg.Accuracy = lobpcg.EXACT,
) -> Spectra:
    """Solve Lx = λMx for `count` pairs above the zero one, in each component. Those are numbered by falling size."""
    labels = components(graph)
    masses = np.ones(graph.node_count) if masses is None else masses
    spectra = _blank(labels, masses, count + 1, graph.node_count)
    blocks = Subgraphs.of(graph, labels, spectra.count)
    sizes, dense_limit = np.diff(blocks.starts), max(dense.MAX_NODES, 12 * count)

    def solve_batch(batch: Longs) -> Longs:
        progress.report("Solving small components")
        nodes = blocks.members[blocks.starts[batch, None] + np.arange(sizes[batch[0]])]
        pairs = dense.lowest_pairs(blocks.rows, blocks.starts[batch], masses[nodes], count + 1)
        spectra.values[batch], spectra.vectors[:, nodes] = pairs.values, pairs.vectors.swapaxes(0, 1)
        return batch[~pairs.trusted]

    def solve_alone(component: int) -> None:
        nodes = blocks.nodes(component) if spectra.count > 1 else slice(None)
        wanted = min(count, int(sizes[component]) - 1)
        values, vectors, converged = lobpcg.lowest_pairs(
            blocks.subgraph(component), masses[nodes], wanted, seed, workers, demand
        )
        spectra.values[component, : wanted + 1], spectra.vectors[: wanted + 1, nodes] = values, vectors
        spectra.converged[component] = converged

    untrusted = workers.map(solve_batch, _batches(sizes, dense_limit), work=20 * graph.node_count)
    workers.map(solve_alone, np.concatenate([np.flatnonzero(sizes > dense_limit), *untrusted]))
    for vector in spectra.vectors[:count]:
        fix_signs(vector, blocks.starts, blocks.members)
    return spectra


def piece_values(graph: Csr, pieces: Ints, seed: int, workers: Workers) -> Spectra:
    """λ2 alone, with no vectors, of each connected piece's own subgraph."""
    spectra = _blank(pieces, np.ones(graph.node_count), 1, 0)
    blocks = Subgraphs.of(graph, pieces, spectra.count)
    sizes = np.diff(blocks.starts)

    def solve_batch(batch: Longs) -> Longs:
        progress.report("Solving small components")
        spectra.values[batch, 0], trusted = dense.second_values(blocks.rows, blocks.starts[batch], int(sizes[batch[0]]))
        return batch[~trusted]

    def solve_alone(piece: int) -> None:
        pairs = lobpcg.lowest_pairs(blocks.subgraph(piece), np.ones(sizes[piece]), 1, seed, workers)
        spectra.values[piece], spectra.converged[piece] = pairs.values[0], pairs.converged

    untrusted = workers.map(solve_batch, _batches(sizes, 2 * dense.MAX_NODES), work=20 * graph.node_count)
    workers.map(solve_alone, np.concatenate([np.flatnonzero(sizes > 2 * dense.MAX_NODES), *untrusted]))
    return spectra


def group_connectivity(graph: Csr, groups: Ints, seed: int, workers: Workers) -> tuple[Floats, Spectra]:
    """λ2 of each group's own subgraph, which is 0 for a group in pieces; and the spectra of the pieces."""
    pieces, count = pieces_of(graph, groups)
    spectra = piece_values(graph, pieces, seed, workers)
    group_of = np.empty(count, np.int32)
    group_of[pieces] = groups
    values = np.zeros(group_count(groups))
    values[group_of] = np.where(np.bincount(group_of)[group_of] == 1, spectra.values[:, 0], 0)
    return values, spectra


def largest_residual(image: Floats, spectra: Spectra) -> float:
    """The largest ‖Lx − λMx‖ of any component, in the norm of M⁻¹. `image` is Lx."""
    misses = np.abs(image - spectra.node_values * spectra.masses * spectra.vectors[0]) / np.sqrt(spectra.masses)
    unit = misses.max(initial=0.0)
    return float(unit * np.sqrt(np.bincount(spectra.labels, (misses / unit) ** 2).max())) if unit else 0.0


def _blank(labels: Ints, masses: Floats, width: int, node_count: int) -> Spectra:
    values = np.full((group_count(labels), width), np.inf)
    values[:, 0] = 0
    return Spectra(labels, masses, values, np.zeros((width, node_count)), np.ones(len(values), bool))


def _batches(sizes: Longs, limit: int) -> list[Longs]:
    """The small components in batches of one size."""
    small = np.flatnonzero((sizes > 1) & (sizes <= limit))
    small = small[np.argsort(sizes[small].astype(np.uint16 if limit < 2**16 else np.int64), kind="stable")]
    batches = []
    for alike in np.split(small, np.flatnonzero(np.diff(sizes[small])) + 1) if len(small) else []:
        batches += np.array_split(alike, min(-(-len(alike) * sizes[alike[0]] ** 2 // _ENTRIES_A_BATCH), len(alike)))
    return batches[::-1]


def fix_signs(vector: Floats, bounds: Longs, members: Indices) -> None:
    """Make the first entry that is clearly not zero negative, in each component."""
    if len(bounds) == 2:
        sizes = np.abs(vector)
        vector *= -1 if vector[np.argmax(sizes >= 1e-3 * sizes.max())] > 0 else 1
    elif len(vector):
        entries, starts, counts = vector[members], bounds[:-1], np.diff(bounds)
        peaks = np.repeat(np.maximum.reduceat(np.abs(entries), starts), counts)
        clear = np.flatnonzero(np.abs(entries) >= 1e-3 * peaks)
        leading = entries[clear[np.searchsorted(clear, starts)]]
        vector[members] = np.where(np.repeat(leading > 0, counts), -entries, entries)
