"""All that the eigensolver asks of a connected graph's Laplacian."""

from typing import Protocol

from graphkit.eigensolver import hubs, preconditioners
from graphkit.eigensolver.kernels import matvec
from graphkit.eigensolver.preconditioners import Method, Solve
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import Csr, degrees
from graphkit.sparse.orderings import narrowed


class Operator(Protocol):
    arc_count: int
    degrees: Floats
    weight_spread: float
    """The heaviest edge over the lightest."""

    def apply(self, vector: Floats, lx: Floats) -> None: ...

    def preconditioner(self, method: Method, seed: int, shifts: Floats) -> Solve:
        """Return about L⁺. Only the incomplete factor is that of L − diag(shifts)."""


class LocalOperator:
    def __init__(self, graph: Csr, workers: Workers, is_ordered: bool = False) -> None:
        """A graph `is_ordered` if its nodes are numbered by rising degree."""
        self._is_ordered = is_ordered
        self._wide, self.graph, self._workers = graph, narrowed(graph), workers
        self.arc_count, self.degrees = len(graph.indices), degrees(graph)
        self.weight_spread = float(graph.weights.max()) / float(graph.weights.min())

    def shifted_past_hubs(self, masses: Floats, value: float, tolerance: float, seed: int) -> Solve | None:
        return hubs.shifted_cholesky(self._graph, masses, value, tolerance, seed)

    def apply(self, vector: Floats, lx: Floats) -> None:
        matvec.apply(self.graph, vector, lx)

    def preconditioner(self, method: Method, seed: int, shifts: Floats) -> Solve:
        if method == "incomplete":
            return preconditioners.incomplete(self._wide, self.degrees, shifts)
        if method == "multigrid":
            return preconditioners.multigrid(self._wide, seed, self._workers)
        return preconditioners.cholesky(self._wide, seed, self._is_ordered)
