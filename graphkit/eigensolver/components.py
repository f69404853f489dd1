"""The lowest eigenpairs of every component, each by the solver that suits it."""

from dataclasses import dataclass

import numpy as np

from graphkit.eigensolver import connected, dense, lobpcg
from graphkit.eigensolver.config import CONFIG
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats, Indices, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import Subgraphs, components, group_count
from graphkit.sparse.pieces import pieces_of

_ENTRIES_A_BATCH = 1_000_000


@dataclass(frozen=True)
class Spectra:
    labels: Ints
    """Each node's component."""
    masses: Floats
    values: Floats
    """Each component has a row from λ2 up, whose last entry may be rough. It is infinite where there are no more,
    but λ2 of a lone node is 0."""
    vectors: Floats
    """There is a row for each column of `values`, in which each component has its own vector with xᵀMx = 1."""
    converged: Flags
    fiedler_shares: Floats | None = None
    """This is `localisation.fiedler_shares` of the largest component, where a result has no edges to find it from."""

    @property
    def count(self) -> int:
        return len(self.values)

    @property
    def algebraic_connectivity(self) -> float:
        return float(self.values[0, 0]) if self.count == 1 else 0.0

    @property
    def node_values(self) -> Floats:
        return self.values[:, 0].take(self.labels)

    def pairs_in(self, component: int) -> lobpcg.Eigenpairs:
        vectors = self.vectors[:, self.labels == component]
        return lobpcg.Eigenpairs(self.values[component], vectors, bool(self.converged[component]))

    def repeats_in(self, component: int) -> bool:
        return bool(self.values[component, 1] <= self.values[component, 0] * (1 + CONFIG.repeated_within))


@timed("eigenpairs")
def component_spectra(
    graph: Csr,
    seed: int,
    workers: Workers,
    masses: Floats | None = None,
    count: int = 1,
    accuracy: lobpcg.Accuracy = lobpcg.EXACT,
) -> Spectra:
    """Solve Lx = λMx for `count` pairs above the zero one, in each component. Those are numbered by falling size."""
    labels = components(graph)
    masses = np.ones(graph.node_count) if masses is None else masses
    spectra = _empty_spectra(labels, masses, count + 1, graph.node_count)
    blocks = Subgraphs.of(graph, labels, spectra.count)
    sizes, dense_limit = np.diff(blocks.starts), max(CONFIG.max_dense_nodes, 12 * count)

    def solve_batch(batch: Longs) -> Longs:
        progress.report("Solving small components")
        nodes = blocks.members[blocks.starts[batch, None] + np.arange(sizes[batch[0]])]
        pairs = dense.lowest_pairs(blocks.rows, blocks.starts[batch], masses[nodes], count + 1)
        spectra.values[batch], spectra.vectors[:, nodes] = pairs.values, pairs.vectors.swapaxes(0, 1)
        return batch[~pairs.is_accurate]

    def solve_alone(component: int) -> None:
        nodes = blocks.nodes(component) if spectra.count > 1 else slice(None)
        wanted = min(count, int(sizes[component]) - 1)
        values, vectors, converged, _ = connected.lowest_pairs(
            blocks.subgraph(component), masses[nodes], wanted, seed, workers, accuracy
        )
        spectra.values[component, : wanted + 1], spectra.vectors[: wanted + 1, nodes] = values, vectors
        spectra.converged[component] = converged

    ill_conditioned = workers.map(solve_batch, _batches(sizes, dense_limit), work=20 * graph.node_count)
    workers.map(solve_alone, np.concatenate([np.flatnonzero(sizes > dense_limit), *ill_conditioned]))
    for vector in spectra.vectors[:count]:
        fix_signs(vector, blocks.starts, blocks.members)
    return spectra


@timed("algebraic connectivity")
def piece_values(
    graph: Csr, pieces: Ints, seed: int, workers: Workers, accuracy: lobpcg.Accuracy = lobpcg.EXACT
) -> Spectra:
    """Return λ2 of each connected piece's own subgraph. A small piece gets no next value, and zeros for vectors."""
    spectra = _empty_spectra(pieces, np.ones(graph.node_count), 2, graph.node_count)
    blocks = Subgraphs.of(graph, pieces, spectra.count)
    sizes, dense_limit = np.diff(blocks.starts), 2 * CONFIG.max_dense_nodes

    def solve_batch(batch: Longs) -> Longs:
        progress.report("Solving small components")
        size = int(sizes[batch[0]])
        spectra.values[batch, 0], is_accurate = dense.second_values(blocks.rows, blocks.starts[batch], size)
        return batch[~is_accurate]

    def solve_alone(piece: int) -> None:
        pairs = connected.lowest_pairs(blocks.subgraph(piece), np.ones(sizes[piece]), 1, seed, workers, accuracy)
        spectra.values[piece], spectra.converged[piece] = pairs.values, pairs.converged
        spectra.vectors[:, blocks.nodes(piece)] = pairs.vectors

    ill_conditioned = workers.map(solve_batch, _batches(sizes, dense_limit), work=20 * graph.node_count)
    workers.map(solve_alone, np.concatenate([np.flatnonzero(sizes > dense_limit), *ill_conditioned]))
    return spectra


def group_connectivity(
    graph: Csr, groups: Ints, seed: int, workers: Workers, accuracy: lobpcg.Accuracy = lobpcg.EXACT
) -> tuple[Floats, Spectra]:
    """Return λ2 of each group's own subgraph, which is 0 for a group in pieces, and the spectra of the pieces."""
    pieces, count = pieces_of(graph, groups)
    spectra = piece_values(graph, pieces, seed, workers, accuracy)
    group_of = np.empty(count, np.int32)
    group_of[pieces] = groups
    values = np.zeros(group_count(groups))
    values[group_of] = np.where(np.bincount(group_of)[group_of] == 1, spectra.values[:, 0], 0)
    return values, spectra


def largest_residual(lx: Floats, spectra: Spectra) -> float:
    """Return the largest ‖Lx − λMx‖ of any component, in the norm of M⁻¹."""
    residuals = np.abs(lx - spectra.node_values * spectra.masses * spectra.vectors[0]) / np.sqrt(spectra.masses)
    unit = residuals.max(initial=0.0)
    return float(unit * np.sqrt(np.bincount(spectra.labels, (residuals / unit) ** 2).max())) if unit else 0.0


def _empty_spectra(labels: Ints, masses: Floats, width: int, node_count: int) -> Spectra:
    values = np.full((group_count(labels), width), np.inf)
    values[:, 0] = 0
    return Spectra(labels, masses, values, np.zeros((width, node_count)), np.ones(len(values), bool))


def _batches(sizes: Longs, limit: int) -> list[Longs]:
    """Return the small components in batches of one size."""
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
        if vector[np.argmax(sizes >= 1e-3 * sizes.max())] > 0:
            vector *= -1
    elif len(vector):
        entries, starts, counts = vector[members], bounds[:-1], np.diff(bounds)
        peaks = np.repeat(np.maximum.reduceat(np.abs(entries), starts), counts)
        clear = np.flatnonzero(np.abs(entries) >= 1e-3 * peaks)
        leading = entries[clear[np.searchsorted(clear, starts)]]
        vector[members] = np.where(np.repeat(leading > 0, counts), -entries, entries)
