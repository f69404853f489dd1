"""The Fiedler pair of every component, each by the solver that suits it."""

from dataclasses import dataclass

import numpy as np

from graphkit import kernels, progress
from graphkit.kernels.arrays import Csr, Flags, Floats, Ints, Longs
from graphkit.numerics.eigen import dense, lobpcg
from graphkit.numerics.groups import Blocks, components, degrees, group_count, without_crossing_edges
from graphkit.numerics.threads import Workers

REPEATED_WITHIN = 1e-3

_ENTRIES_A_BATCH = 200_000


@dataclass(frozen=True)
class Spectra:
    labels: Ints
    """Each node's component, by falling size."""
    masses: Floats
    values: Floats
    """By component: λ2 and λ3. A lone node has 0 and infinity."""
    vectors: Floats
    """Two rows, for λ2 and λ3, in which each component has its own vector."""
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
        second, third = self.values[component]
        return bool(third <= second * (1 + REPEATED_WITHIN))


def component_spectra(graph: Csr, seed: int, workers: Workers, normalised: bool = False) -> Spectra:
    """Solve Lx = λx in each component, or Lx = λDx if `normalised`."""
    labels = components(graph)
    count = group_count(labels)
    masses = np.ones(graph.node_count)
    if normalised:
        np.copyto(masses, degrees(graph), where=np.diff(graph.indptr) > 0)
    spectra = Spectra(
        labels, masses, np.tile([0.0, np.inf], (count, 1)), np.zeros((2, len(labels))), np.ones(count, bool)
    )
    blocks = Blocks.of(graph, labels, count)
    sizes = np.diff(blocks.starts)

    def solve_batch(batch: Longs) -> Longs:
        progress.report("Solving small components", batch[0] / count)
        nodes = blocks.members[blocks.starts[batch, None] + np.arange(sizes[batch[0]])]
        pairs = dense.lowest_pairs(blocks.rows, blocks.starts[batch], masses[nodes])
        spectra.values[batch], spectra.vectors[:, nodes] = pairs.values, pairs.vectors.swapaxes(0, 1)
        return batch[~pairs.trusted]

    def solve_alone(component: int) -> None:
        nodes = blocks.nodes(component)
        pairs = lobpcg.lowest_pairs(blocks.subgraph(component), masses[nodes], seed, workers)
        spectra.values[component], spectra.vectors[:, nodes], spectra.converged[component] = pairs

    untrusted = workers.map(solve_batch, _batches(sizes), work=20 * graph.node_count)
    workers.map(solve_alone, np.concatenate([np.flatnonzero(sizes > dense.MAX_NODES), *untrusted]))
    _fix_signs(spectra.vectors[0], blocks)
    return spectra


def group_connectivity(graph: Csr, groups: Ints, seed: int, workers: Workers) -> tuple[Floats, Spectra]:
    """For each node, λ2 of its group's own subgraph; and the spectra of the groups' pieces."""
    pieces = component_spectra(without_crossing_edges(graph, groups), seed, workers)
    is_whole = np.bincount(pieces.labels)[pieces.labels] == np.bincount(groups)[groups]
    return np.where(is_whole, pieces.node_values, 0.0), pieces


def largest_residual(graph: Csr, spectra: Spectra) -> float:
    """The largest ‖Lx − λMx‖ of any component, in the norm of M⁻¹."""
    vector, image = spectra.vectors[0].copy(), np.empty(graph.node_count)
    kernels.laplacian.apply(graph, vector, image)
    misses = np.abs(image - spectra.node_values * spectra.masses * vector) / np.sqrt(spectra.masses)
    unit = misses.max(initial=0.0)
    return float(unit * np.sqrt(np.bincount(spectra.labels, (misses / unit) ** 2).max())) if unit else 0.0


def _batches(sizes: Longs) -> list[Longs]:
    """The small components in batches of one size."""
    batches = []
    for size in np.unique(sizes[(sizes > 1) & (sizes <= dense.MAX_NODES)]):
        alike = np.flatnonzero(sizes == size)
        batches += np.array_split(alike, -(-len(alike) * size * size // _ENTRIES_A_BATCH))
    return [batch for batch in batches if len(batch)]


def _fix_signs(vector: Floats, blocks: Blocks) -> None:
    """Make the first entry that is clearly not zero negative, in each component."""
    if not len(vector):
        return
    entries, starts, sizes = vector[blocks.members], blocks.starts[:-1], np.diff(blocks.starts)
    peaks = np.repeat(np.maximum.reduceat(np.abs(entries), starts), sizes)
    clear = np.flatnonzero(np.abs(entries) >= 1e-3 * peaks)
    leading = entries[clear[np.searchsorted(clear, starts)]]
    vector[blocks.members] = np.where(np.repeat(leading > 0, sizes), -entries, entries)
