"""λ2 and its vector of each component.

A component that lies in one block, or is within the budget, is solved by a worker as on one machine. For the others,
the local solver runs on the client, and the workers multiply and precondition.
"""

from typing import NamedTuple

import numpy as np
from distributed import Future
from scipy.sparse import csr_array

from graphkit.distributed.blocks import Block, Rows, subgraph
from graphkit.distributed.cluster import Job
from graphkit.distributed.layout import Layout
from graphkit.distributed.measures import degrees_of, image_of
from graphkit.kernels.arrays import Flags, Floats, Ints, as_csr
from graphkit.numerics.eigen import lobpcg, preconditioners
from graphkit.numerics.eigen.cholesky import ApproximateCholesky
from graphkit.numerics.eigen.preconditioners import Method, Solve
from graphkit.numerics.eigen.spectra import Spectra, component_spectra, fix_signs, piece_values
from graphkit.numerics.groups import as_matrix, by_falling_size, components, members_by_group, totals
from graphkit.numerics.threads import Workers

_EXPANDER_CROSSING = 0.1  # the share of its edges, at least, that join different blocks
_BOOST = 2.0  # a constant on each cluster overstates a smooth vector's energy
_ENERGY_MARGIN = 100  # for how far the preconditioner may fall short of L⁺


class _ByNode(NamedTuple):
    """A span's spectra, with each component's figures repeated for its nodes."""

    values: Floats
    vectors: Floats
    converged: Flags


def spectra_of(
    job: Job, layout: Layout, weight_range: tuple[float, float], masses: Floats | None, seed: int
) -> Spectra:
    """In the order of the graph's ids. Without masses, λ2 alone is sought."""
    rows, count = layout.rows, layout.rows.node_count
    by_position = np.ones(count) if masses is None else masses[layout.order]
    found = _ByNode(np.zeros((count, 2)), np.zeros((2, count)), np.ones(count, bool))
    batches, large = _spans(layout)
    solved = [
        job.submit(
            _solve_batch,
            rows.overlapping(first, last),
            first,
            last,
            count,
            None if masses is None else by_position[first:last],
            seed,
        )
        for first, last in batches
    ]
    for (first, last), own in zip(batches, job.gather(solved, "Solving small components"), strict=True):
        found.values[first:last], found.vectors[:, first:last], found.converged[first:last] = own
    for first, last in large:
        operator = _BlockOperator(job, layout, first, last, weight_range)
        with Workers(2) as workers:  # one for each vector under way
            pairs = lobpcg.pairs_of(operator, by_position[first:last], operator.method(), 1, seed, workers)
        found.values[first:last], found.vectors[:, first:last], found.converged[first:last] = pairs
        found.values[first:last] *= operator.unit

    sizes = np.diff(layout.component_bounds)
    labels = by_falling_size(np.repeat(np.arange(len(sizes)), sizes)[layout.ranks])
    starts, members, _ = members_by_group(labels, len(sizes))
    firsts, vectors = layout.ranks[members[starts[:-1]]], found.vectors.take(layout.ranks, axis=1)
    fix_signs(vectors[0], starts, members)
    return Spectra(labels, by_position[layout.ranks], found.values[firsts], vectors, found.converged[firsts])


def _spans(layout: Layout) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """For each block, the components that start in it and that one worker may hold; and those that none may."""
    bounds, rows = layout.component_bounds, layout.rows
    batches, large = [], []
    for span in rows.spans:
        low, high = np.searchsorted(bounds, [span.start, span.stop]).tolist()
        if low == high:
            continue
        first, start_of_last, last = bounds[[low, high - 1, high]].tolist()
        if last > span.stop and rows.indptr[last] - rows.indptr[start_of_last] > 2 * layout.gather_edges:
            large.append((start_of_last, last))
            last = start_of_last
        batches += [(first, last)] * (first < last)
    return batches, large


def _solve_batch(
    blocks: list[Block], first: int, last: int, node_count: int, masses: Floats | None, seed: int
) -> _ByNode:
    graph = subgraph(blocks, first, last, node_count)
    with Workers(1) as workers:
        if masses is None:
            spectra = piece_values(graph, components(graph), seed, workers)
        else:
            spectra = component_spectra(graph, seed, workers, masses)
    vectors = np.zeros((2, 1)) if masses is None else spectra.vectors
    return _ByNode(spectra.values[spectra.labels], vectors, spectra.converged[spectra.labels])


class _BlockOperator:
    """The Laplacian of one component, with its weights divided by `unit`."""

    def __init__(self, job: Job, layout: Layout, first: int, last: int, weight_range: tuple[float, float]) -> None:
        rows, self._job = layout.rows, job
        self.unit, self.weight_spread = lobpcg.unit_of(weight_range[1]), weight_range[1] / weight_range[0]
        if (first, last, self.unit) != (0, rows.node_count, 1):
            blocks = job.map(
                _clipped,
                rows.overlapping(first, last),
                first=first,
                last=last,
                node_count=rows.node_count,
                unit=self.unit,
            )
            rows = Rows(
                blocks,
                np.unique(rows.bounds.clip(first, last)) - first,
                rows.indptr[first : last + 1] - rows.indptr[first],
            )
        self._rows, self.arc_count, self.degrees = rows, rows.arc_count, degrees_of(job, rows)
        span = slice(layout.parents[first], layout.parents[last - 1] + 1)
        coarse = as_matrix(layout.coarse)[span, span]
        self._parents: Ints = layout.parents[first:last] - np.int32(span.start)
        self._coarse = as_csr(coarse.indptr, coarse.indices, coarse.data / self.unit)

    def method(self) -> Method:
        crossing = sum(self._job.gather(self._job.map(_crossing_arcs, self._rows.blocks)))
        is_expander = crossing > _EXPANDER_CROSSING * self.arc_count and np.diff(self._rows.indptr).min() >= 3
        return "jacobi" if is_expander and self.weight_spread <= preconditioners.EVEN_WEIGHTS else "cholesky"

    def apply(self, vector: Floats, image: Floats) -> None:
        image[:] = image_of(self._job, self._rows, vector)

    def preconditioner(self, method: Method, seed: int) -> Solve:
        return preconditioners.jacobi(self.degrees) if method == "jacobi" else self._schwarz(seed)

    def _schwarz(self, seed: int) -> Solve:
        """Each block solves for itself with its halo held at zero, and the coarse graph adds what lies between."""
        job, parents, count = self._job, self._parents, self._coarse.node_count
        factors: list[Future] = job.map(_factor, self._rows.blocks, seed=seed)
        coarse = ApproximateCholesky(self._coarse, seed) if count > 1 else None
        job.gather(job.map(bool, factors), "Factorising the blocks")

        def solve(supply: Floats, solution: Floats) -> float:
            pieces = job.map(_solve_block, factors, [supply[span] for span in self._rows.spans])
            smooth = totals(parents, supply, count)
            if coarse:
                coarse.solve(smooth)
            np.concatenate(job.gather(pieces), out=solution)
            solution += _BOOST * smooth.take(parents)
            return _ENERGY_MARGIN * abs(float(np.einsum("i,i", supply, solution - solution.mean())))

        return solve




def _clipped(block: Block, first: int, last: int, node_count: int, unit: float) -> Block:
    rows = block.matrix(node_count)[max(first - block.first, 0) : last - block.first, first:last]
    rows.data = rows.data / unit
    return Block.of(rows, max(block.first - first, 0))


def _crossing_arcs(block: Block) -> int:
    return int(np.count_nonzero(block.graph.indices >= block.size))


def _factor(block: Block, seed: int) -> ApproximateCholesky:
    """Of the block with its halo merged into one node, the ground."""
    size, (indptr, indices, weights) = block.size, block.graph
    rows = csr_array(
        (weights, np.minimum(indices, size).view(np.int32), indptr[: size + 1].view(np.int32)),
        shape=(size, size + 1),
        copy=True,
    )
    rows.sum_duplicates()
    grounded = Block(
        np.arange(size + 1, dtype=np.int32),
        size,
        as_csr(np.append(rows.indptr, rows.indptr[-1]), rows.indices, rows.data),
    )
    return ApproximateCholesky(grounded.symmetric(), seed)


def _solve_block(factor: ApproximateCholesky, supply: Floats) -> Floats:
    potentials = np.append(supply, -supply.sum())
    factor.solve(potentials)
    return np.asarray(potentials[:-1] - potentials[-1])
