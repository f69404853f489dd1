"""The lowest eigenpairs of every component, each by the solver that suits it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from graphkit.eigensolver import connected, dense, lobpcg
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.second_value import second_value
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats, Indices, Ints, Longs, read_only
from graphkit.runtime.jit import index
from graphkit.runtime.parallel import Chunk, chunks, parallel, row_chunks
from graphkit.runtime.primitives import zeros
from graphkit.runtime.threads import side_by_side, spans
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import Subgraphs, components, first_members, group_count, totals
from graphkit.sparse.pieces import pieces_of

_ENTRIES_A_BATCH = 1_000_000
_FEW_NODES = 5_000
_MOST_ARCS_IN_ONE_KERNEL = 150_000  # On more arcs the main solver is faster, and Python takes little of its time.
_CLEAR_SHARE = 1e-3  # An entry is clearly not zero if it has this share of the largest one's size.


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
        """Return λ2 of each node's component."""
        return np.full(len(self.labels), self.values[0, 0]) if self.count == 1 else self.values[:, 0].take(self.labels)

    def pairs_in(self, component: int) -> lobpcg.Eigenpairs:
        vectors = self.vectors[:, self.labels == component]
        return lobpcg.Eigenpairs(self.values[component], vectors, bool(self.converged[component]))

    def repeats_in(self, component: int) -> bool:
        return bool(self.values[component, 1] <= self.values[component, 0] * (1 + CONFIG.repeated_within))


@timed("eigenpairs")
def component_spectra(
    graph: Csr,
    seed: int,
    masses: Floats | None = None,
    count: int = 1,
    accuracy: lobpcg.Accuracy = lobpcg.EXACT,
) -> Spectra:
    """Solve Lx = λMx for `count` pairs above the zero one, in each component. Those are numbered by falling size."""
    labels = components(graph)
    masses = np.ones(graph.node_count) if masses is None else masses
    spectra = _empty_spectra(labels, masses, count + 1)
    blocks = Subgraphs.of(graph, labels, spectra.count)
    sizes = np.diff(blocks.starts)

    def solve_batch(batch: Longs) -> Flags:
        nodes = blocks.members[blocks.starts[batch, None] + np.arange(sizes[batch[0]])]
        pairs = dense.lowest_pairs(blocks.rows, blocks.starts[batch], masses[nodes], count + 1)
        spectra.values[batch] = pairs.values
        spectra.vectors[:, nodes] = pairs.vectors.swapaxes(0, 1)
        return pairs.is_accurate

    def solve_alone(component: int) -> None:
        own_masses = masses.take(blocks.nodes(component)) if spectra.count > 1 else masses
        wanted = min(count, int(sizes[component]) - 1)
        pairs = connected.lowest_pairs(blocks.subgraph(component), own_masses, wanted, seed, accuracy)
        _store(pairs, blocks, component, spectra)

    _solve_each(sizes, max(CONFIG.max_dense_nodes, 12 * count), solve_batch, solve_alone)
    for vector in spectra.vectors[:count]:
        fix_signs(vector, blocks.starts, blocks.members)
    return spectra


@timed("algebraic connectivity")
def piece_values(graph: Csr, pieces: Ints, seed: int, accuracy: lobpcg.Accuracy = lobpcg.EXACT) -> Spectra:
    """Return λ2 of each connected piece's own subgraph. A piece may get no next value, and zeros for vectors."""
    spectra = _empty_spectra(pieces, np.ones(graph.node_count), 2)
    blocks = Subgraphs.of(graph, pieces, spectra.count)
    sizes = np.diff(blocks.starts)

    def solve_batch(batch: Longs) -> Flags:
        size = int(sizes[batch[0]])
        spectra.values[batch, 0], is_accurate = dense.second_values(blocks.rows, blocks.starts[batch], size)
        return is_accurate

    def solve_alone(piece: int) -> None:
        subgraph = blocks.subgraph(piece)
        # The first piece gets its vectors, since the fringe of the largest component is found from them.
        is_mid_sized = sizes[piece] > CONFIG.max_dense_nodes and len(subgraph.indices) <= _MOST_ARCS_IN_ONE_KERNEL
        if piece and is_mid_sized and (value := second_value(subgraph, seed)):
            spectra.values[piece, 0] = value
        else:
            pairs = connected.lowest_pairs(subgraph, spectra.masses[: sizes[piece]], 1, seed, accuracy)
            _store(pairs, blocks, piece, spectra)

    # A few pieces would not repay compiling the iterative solvers.
    dense_limit = CONFIG.max_dense_nodes * (2 if graph.node_count < _FEW_NODES else 1)
    _solve_each(sizes, dense_limit, solve_batch, solve_alone)
    return spectra


def _solve_each(
    sizes: Longs, dense_limit: int, solve_batch: Callable[[Longs], Flags], solve_alone: Callable[[int], None]
) -> None:
    """Solve the components of up to `dense_limit` nodes in batches of one size, and then the others, largest first.

    `solve_batch` returns which of its results are accurate. The rest are solved again, alone.
    """

    def inaccurate(batch: Longs) -> Longs:
        progress.report("Solving small components")
        return batch[~solve_batch(batch)]

    ill_conditioned = side_by_side(inaccurate, _batches(sizes, dense_limit), work=20 * int(sizes.sum()))
    large = np.flatnonzero(sizes > dense_limit)
    largest_first = large[np.argsort(-sizes[large], kind="stable")]
    side_by_side(solve_alone, np.concatenate([largest_first, *ill_conditioned]).tolist())


def _store(pairs: lobpcg.Eigenpairs, blocks: Subgraphs, component: int, spectra: Spectra) -> None:
    """Write one component's pairs into the spectra."""
    spectra.values[component, : len(pairs.values)] = pairs.values
    spectra.converged[component] = pairs.converged
    for found, vector in zip(pairs.vectors, spectra.vectors, strict=False):
        _scatter(chunks(len(found)), np.ascontiguousarray(found), blocks.nodes(component), vector)


@parallel
def _scatter(chunk: Chunk, entries: Floats, nodes: Indices, vector: Floats) -> None:
    for place in range(index(chunk.first), index(chunk.stop)):
        vector[nodes[place]] = entries[place]


def group_connectivity(
    graph: Csr, groups: Ints, seed: int, accuracy: lobpcg.Accuracy = lobpcg.EXACT
) -> tuple[Floats, Spectra]:
    """Return λ2 of each group's own subgraph, which is 0 for a group in pieces, and the spectra of the pieces."""
    pieces, count = pieces_of(graph, groups)
    spectra = piece_values(graph, pieces, seed, accuracy)
    group_of = groups[first_members(pieces, count)]
    values = np.zeros(group_count(groups))
    values[group_of] = np.where(np.bincount(group_of)[group_of] == 1, spectra.values[:, 0], 0)
    return values, spectra


def largest_residual(lx: Floats, spectra: Spectra) -> float:
    """Return the largest ‖Lx − λMx‖ of any component, in the norm of M⁻¹."""
    squares = np.empty(len(lx))
    vector, masses, values = (read_only(each) for each in (spectra.vectors[0], spectra.masses, spectra.values))
    square = partial(_square_residuals, chunks(len(lx)), lx, vector, masses, values, read_only(spectra.labels), squares)
    # In units of the largest entry, no square overflows or underflows.
    if not (unit := float(square(1.0).max())):
        return 0.0
    square(unit)
    return unit * math.sqrt(totals(spectra.labels, squares).max())


@parallel
def _square_residuals(
    chunk: Chunk, lx: Floats, vector: Floats, masses: Floats, values: Floats, labels: Ints, squares: Floats, unit: float
) -> float:
    """Write the square of each node's residual in the given unit, and return the largest residual."""
    largest = 0.0
    for node in range(index(chunk.first), index(chunk.stop)):
        value = values[index(labels[node]), 0]
        residual = abs(lx[node] - value * masses[node] * vector[node]) / math.sqrt(masses[node])
        squares[node] = (residual / unit) * (residual / unit)
        largest = max(largest, residual)
    return largest


def _empty_spectra(labels: Ints, masses: Floats, width: int) -> Spectra:
    values = np.full((group_count(labels), width), np.inf)
    values[:, 0] = 0
    vectors = zeros(width * len(labels), np.float64).reshape(width, len(labels))
    return Spectra(labels, masses, values, vectors, np.ones(len(values), bool))


def _batches(sizes: Longs, limit: int) -> list[Longs]:
    """Return the small components in batches of one size, the largest first."""
    small = np.flatnonzero((sizes > 1) & (sizes <= limit))
    small = small[np.argsort(sizes[small].astype(np.uint16 if limit < 2**16 else np.int64), kind="stable")]
    batches = []
    start = 0
    for size, count in enumerate(np.bincount(sizes[small]).tolist()):
        if count:
            alike = small[start : start + count]
            batches += [alike[first:stop] for first, stop in spans(count, max(_ENTRIES_A_BATCH // size**2, 1))]
            start += count
    return batches[::-1]


def fix_signs(vector: Floats, bounds: Longs, members: Indices) -> None:
    """Make the first entry that is clearly not zero negative, in each component."""
    _fix_signs(row_chunks(bounds.astype(np.uint32)), vector, bounds, members)


@parallel
def _fix_signs(chunk: Chunk, vector: Floats, bounds: Longs, members: Indices) -> None:
    for component in range(chunk.first, chunk.stop):
        nodes = members[bounds[component] : bounds[component + 1]]
        peak = 0.0
        for node in nodes:
            peak = max(peak, abs(vector[node]))
        leading = 0.0
        for node in nodes:
            leading = vector[node]
            if abs(leading) >= _CLEAR_SHARE * peak:
                break
        if leading > 0:
            for node in nodes:
                vector[node] = -vector[node]
