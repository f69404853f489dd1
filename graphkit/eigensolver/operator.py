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

    def preconditioner(self, method: Method, seed: int) -> Solve: ...


class LocalOperator:
    def __init__(self, graph: Csr, workers: Workers) -> None:
        self._graph, self._narrow, self._workers = graph, narrowed(graph), workers
        self.arc_count, self.degrees = len(graph.indices), degrees(graph)
        self.weight_spread = float(graph.weights.max()) / float(graph.weights.min())

    def shifted_past_hubs(self, masses: Floats, value: float, tolerance: float, seed: int) -> Solve | None:
        return hubs.shifted_cholesky(self._graph, masses, value, tolerance, seed)

    def apply(self, vector: Floats, lx: Floats) -> None:
        matvec.apply(self._narrow, vector, lx)

    def preconditioner(self, method: Method, seed: int) -> Solve:
        if method == "jacobi":
            return preconditioners.jacobi(self.degrees)
        if method == "multigrid":
            return preconditioners.multigrid(self._graph, seed, self._workers)
        return preconditioners.cholesky(self._graph, seed)
