"""Sums over the edges, by the local kernels on each block. Arrays are by position."""

import numpy as np

from graphkit.distributed.blocks import BlockedGraph, RowBlock
from graphkit.distributed.cluster import Job
from graphkit.eigensolver.kernels import matvec
from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.csr import degrees
from graphkit.sparse.groups import group_count, group_weights, totals
from graphkit.spectral.kernels import sweep


def degrees_of(job: Job, rows: BlockedGraph) -> Floats:
    return rows.by_node(job, _degrees)


def laplacian_product(job: Job, rows: BlockedGraph, vector: Floats, lx: Floats) -> Floats:
    """Write L·vector to `lx`, and return it."""
    return np.concatenate(job.gather(job.map(_block_product, rows.blocks, vector=job.share(vector))), out=lx)


def group_flows(job: Job, rows: BlockedGraph, labels: Ints) -> Floats:
    """Return three rows, with each group's weight that stays inside, that leaves it, and that it receives."""
    shared = {"labels": job.share(labels), "count": group_count(labels)}
    flows: Floats = job.gather([job.fold(sum, job.map(_group_flows, rows.blocks, **shared))])[0]
    return flows


def threshold_cuts(job: Job, rows: BlockedGraph, positions: Ints) -> Floats:
    """Return the cut after each position of a sweep, given each node's position."""
    cuts: Floats = job.gather([job.fold(sum, job.map(_cuts, rows.blocks, positions=job.share(positions)))])[0]
    return cuts


def _degrees(block: RowBlock) -> Floats:
    return degrees(block.graph)[: block.size]


def _block_product(block: RowBlock, vector: Floats) -> Floats:
    return matvec.product(block.graph, vector.take(block.nodes))[: block.size]


def _group_flows(block: RowBlock, labels: Ints, count: int) -> Floats:
    own = labels.take(block.nodes)
    return np.stack(
        [*group_weights(block.graph, own, count), totals(own.take(block.graph.indices), block.graph.weights, count)]
    )


def _cuts(block: RowBlock, positions: Ints) -> Floats:
    return sweep.threshold_cuts(block.graph, positions.take(block.nodes), len(positions)).copy()
