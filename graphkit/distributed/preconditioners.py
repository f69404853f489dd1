"""Approximate inverses of a connected graph's Laplacian, whose coarsest level is on the client."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from distributed import Future
from scipy.sparse import csr_array

from graphkit.distributed.blocks import BlockedGraph, RowBlock, subgraph
from graphkit.distributed.cluster import Job
from graphkit.eigensolver.cholesky import ApproximateCholesky
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import matvec, transfer
from graphkit.eigensolver.multigrid import aggregates, dampings
from graphkit.eigensolver.preconditioners import cholesky
from graphkit.runtime import progress
from graphkit.runtime.arrays import Floats, Ints, Singles
from graphkit.runtime.parallel import row_chunks
from graphkit.sparse.csr import Csr, as_csr, degrees
from graphkit.sparse.groups import totals

SolveOnBlocks = Callable[[Floats], list[Future]]
"""Given b, it starts computing about L⁺b, up to a constant, and returns a future for each block."""


_SWEEPS = 3  # The cycle smooths only on its way up, which halves the messages.


class _Grid(NamedTuple):
    """One block of a level."""

    graph: Csr
    degrees: Floats
    """By own node."""
    parents: Ints
    """By own node, and then by node of the halo."""


class _BlockedLevel(NamedTuple):
    grids: list[Future]
    spans: list[slice]
    parents: Ints
    coarse_count: int


class _Subdomain(NamedTuple):
    block: RowBlock
    clusters: Ints
    cholesky: ApproximateCholesky


def multigrid(job: Job, rows: BlockedGraph, gather_edges: int, seed: int) -> SolveOnBlocks | None:
    """Return an AMG V-cycle whose aggregates stay within blocks, or None where those cannot reach the budget."""
    levels = list[_BlockedLevel]()
    while rows.arc_count > 2 * gather_edges or not levels:
        progress.report("Coarsening")
        pieces = job.gather(job.map(_aggregates, rows.blocks, seed=seed))
        bounds = np.cumsum([0, *(piece.max() + 1 for piece in pieces)])
        if (count := int(bounds[-1])) > CONFIG.max_coarse_share * rows.node_count:
            return None
        parents = np.concatenate([piece + first for piece, first in zip(pieces, bounds, strict=False)]).astype(np.int32)
        shared = {"parents": job.share(parents), "count": count}
        levels.append(_BlockedLevel(job.map(_grid, rows.blocks, **shared), rows.spans, parents, count))
        rows = BlockedGraph.of(job, job.map(_contracted, rows.blocks, **shared), bounds, "Coarsening")
    coarsest = cholesky(subgraph(job.gather(rows.blocks), 0, count, count), seed)

    def solve(rhs: Floats) -> list[Future]:
        right_hand_sides = [rhs]
        for level in levels:
            right_hand_sides.append(totals(level.parents, right_hand_sides[-1], level.coarse_count))
        coarsest(right_hand_sides.pop(), coarse_solution := np.empty(count))
        pieces = [job.share(coarse_solution - coarse_solution.mean())]
        for level, own in zip(reversed(levels), reversed(right_hand_sides), strict=True):
            rounded = [own[span].astype(np.float32) for span in level.spans]  # This is precise enough for smoothing.
            pieces = job.map(_prolonged, level.grids, rounded, [pieces] * len(rounded))
        return pieces

    return solve


def schwarz(job: Job, rows: BlockedGraph, parents: Ints, coarse: Csr, seed: int) -> SolveOnBlocks:
    """Return two-level Schwarz: a coarse solve, then a Dirichlet problem on each block for the residual."""
    factors = job.map(_factor, rows.blocks, parents=job.share(parents), seed=seed)
    coarsest = ApproximateCholesky(coarse, seed) if coarse.node_count > 1 else None
    starts = np.searchsorted(parents, np.arange(coarse.node_count))
    job.gather(job.map(len, factors), "Factorising the blocks")

    def solve(rhs: Floats) -> list[Future]:
        coarse_solution = np.zeros(1)
        if coarsest:
            coarsest.solve(coarse_solution := np.add.reduceat(rhs, starts))
        return job.map(_corrected, factors, [rhs[span] for span in rows.spans], [coarse_solution] * len(factors))

    return solve


def _aggregates(block: RowBlock, seed: int) -> Ints:
    """Return the aggregate of each of the block's own nodes, numbered from 0."""
    is_halo = (np.arange(len(block.nodes)) >= block.size).astype(np.int32)
    step = aggregates(block.graph, is_halo, seed)
    own = step.parents[: block.size] if step else np.arange(block.size)
    return (np.cumsum(np.bincount(own) > 0, dtype=np.int32) - 1).take(own)


def _grid(block: RowBlock, parents: Ints, count: int) -> _Grid:
    return _Grid(block.graph, degrees(block.graph)[: block.size], parents.take(block.nodes))


def _contracted(block: RowBlock, parents: Ints, count: int) -> RowBlock:
    own = parents[block.first : block.first + block.size]
    return RowBlock.of(block.contracted(parents, count).tocsr()[own.min() : own.max() + 1], int(own.min()))


def _prolonged(grid: _Grid, rhs: Singles, coarse: list[Floats]) -> Floats:
    """Return the block's share of the coarse solution, smoothed with its halo held still."""
    solution = (CONFIG.overcorrection * np.concatenate(coarse).take(grid.parents)).astype(np.complex64)
    spare = solution.copy()
    own_rows = row_chunks(grid.graph.indptr[: len(rhs) + 1])
    paired_rhs = rhs.astype(np.complex64)
    for damping in dampings(_SWEEPS):
        transfer.relax(own_rows, grid.graph, grid.degrees, paired_rhs, damping, solution, spare)
        solution, spare = spare, solution
    return solution[: len(rhs)].real.astype(np.float64)


def _factor(block: RowBlock, parents: Ints, seed: int) -> _Subdomain:
    """Factorise the block with its halo merged into one node, the ground."""
    size, (indptr, indices, weights) = block.size, block.graph
    arrays = weights, np.minimum(indices, size).view(np.int32), indptr[: size + 2].view(np.int32)
    rows = csr_array(arrays, shape=(size + 1, size + 1), copy=True)
    rows.sum_duplicates()
    grounded = RowBlock(block.nodes[: size + 1], size, as_csr(rows.indptr, rows.indices, rows.data))
    return _Subdomain(block, parents.take(block.nodes), ApproximateCholesky(grounded.symmetric(), seed))


def _corrected(factor: _Subdomain, rhs: Floats, coarse_solution: Floats) -> Floats:
    start, size = coarse_solution.take(factor.clusters), len(rhs)
    residual = rhs - matvec.product(factor.block.graph, start)[:size]
    factor.cholesky.solve(potentials := np.append(residual, -residual.sum()))
    return np.asarray(start[:size] + (potentials[:-1] - potentials[-1]))
