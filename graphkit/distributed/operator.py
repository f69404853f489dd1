"""The Laplacian of one component, for the local eigensolver: the workers multiply and precondition."""

import math
import threading

import numpy as np

from graphkit.distributed.blocks import BlockedGraph, RowBlock
from graphkit.distributed.cluster import Job
from graphkit.distributed.layout import Layout
from graphkit.distributed.measures import degrees_of, laplacian_product
from graphkit.distributed.preconditioners import multigrid, schwarz
from graphkit.eigensolver import preconditioners
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels import matvec
from graphkit.eigensolver.lobpcg import unit_of
from graphkit.eigensolver.preconditioners import Method, Solve
from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.csr import as_csr, as_matrix


class BlockOperator:
    """This is the Laplacian of the positions from `first` to `last`, with its weights divided by `unit`."""

    def __init__(self, job: Job, layout: Layout, first: int, last: int, weight_range: tuple[float, float]) -> None:
        rows, self._job, self._gather_edges = layout.rows, job, layout.gather_edges
        self.unit, self.weight_spread = unit_of(weight_range[1]), weight_range[1] / weight_range[0]
        if (first, last, self.unit) != (0, rows.node_count, 1):
            clip = {"first": first, "last": last, "node_count": rows.node_count, "unit": self.unit}
            blocks = job.map(_clipped, rows.overlapping(first, last), **clip)
            bounds = np.unique(rows.bounds.clip(first, last)) - first
            rows = BlockedGraph(blocks, bounds, rows.indptr[first : last + 1] - rows.indptr[first])
        self._rows, self.arc_count, self.degrees = rows, rows.arc_count, degrees_of(job, rows)
        self._latest = threading.local()
        has_small_halos = sum(job.gather(job.map(_halo_size, rows.blocks))) <= rows.node_count
        self._halos = job.gather(job.map(_halo, rows.blocks)) if has_small_halos else None
        span = slice(layout.parents[first], layout.parents[last - 1] + 1)
        coarse = as_matrix(layout.coarse)[span, span]
        self._parents: Ints = layout.parents[first:last] - np.int32(span.start)
        self._coarse = as_csr(coarse.indptr, coarse.indices, coarse.data / self.unit)

    def method(self) -> Method:
        def is_expander() -> bool:
            crossing: int = sum(self._job.gather(self._job.map(_crossing_arcs, self._rows.blocks)))
            return crossing > CONFIG.expander_crossing * self.arc_count

        return preconditioners.choose_on_dask(np.diff(self._rows.indptr), self.weight_spread, is_expander)

    def apply(self, vector: Floats, lx: Floats) -> None:
        """Where the halos are small, each block is sent only the values that it reads and lacks."""
        if self._halos is None:
            laplacian_product(self._job, self._rows, vector, lx)
            return
        owns: list[object] = [vector[span] for span in self._rows.spans]
        for block, (values, future) in enumerate(vars(self._latest).pop("solution", ())):
            if np.array_equal(values, vector[self._rows.spans[block]]):
                owns[block] = future
        halos = [vector.take(halo) for halo in self._halos]
        np.concatenate(self._job.gather(self._job.map(_block_product, self._rows.blocks, owns, halos)), out=lx)

    def preconditioner(self, method: Method, seed: int, shift: float, masses: Floats) -> Solve:
        if method == "jacobi":
            return preconditioners.jacobi(self.degrees)
        cycle = multigrid(self._job, self._rows, self._gather_edges, seed) if method == "multigrid" else None
        on_blocks = cycle or schwarz(self._job, self._rows, self._parents, self._coarse, seed)

        def solve(rhs: Floats, solution: Floats) -> float:
            pieces = self._job.gather(futures := on_blocks(rhs))
            np.concatenate(pieces, out=solution)
            self._latest.solution = list(zip(pieces, futures, strict=True))  # The solver multiplies it next.
            if cycle:
                return math.inf
            return CONFIG.schwarz_energy_margin * abs(float(np.einsum("i,i", rhs, solution - solution.mean())))

        return solve


def _clipped(block: RowBlock, first: int, last: int, node_count: int, unit: float) -> RowBlock:
    rows = block.matrix(node_count)[max(first - block.first, 0) : last - block.first, first:last]
    rows.data = rows.data / unit
    return RowBlock.of(rows, max(block.first - first, 0))


def _crossing_arcs(block: RowBlock) -> int:
    return int(np.count_nonzero(block.graph.indices >= block.size))


def _halo_size(block: RowBlock) -> int:
    return len(block.nodes) - block.size


def _halo(block: RowBlock) -> Ints:
    return block.nodes[block.size :]


def _block_product(block: RowBlock, own: Floats, halo: Floats) -> Floats:
    return matvec.product(block.graph, np.concatenate([own, halo]))[: len(own)]
