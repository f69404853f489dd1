"""All that the eigensolver asks of a connected graph's Laplacian."""

from typing import Protocol

from graphkit.eigensolver import hubs, preconditioners
from graphkit.eigensolver.kernels import matvec
from graphkit.eigensolver.kernels.factorisation import Factor
from graphkit.eigensolver.preconditioners import Method, Solve
from graphkit.eigensolver.rows import Rows
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import Csr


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
        """A graph `is_ordered` if its nodes are numbered in their order of elimination."""
        self._is_ordered = is_ordered
        self.exact_factor: Factor | None = None
        self._graph, self.rows, self._workers = graph, Rows.of(graph), workers
        self.arc_count, self.degrees = len(graph.indices), self.rows.degrees
        self.weight_spread = 1.0 if self.rows.is_unweighted else float(graph.weights.max()) / float(graph.weights.min())

    def shifted_past_hubs(
        self, masses: Floats, lower_vectors: Floats, value: float, error: float | None, seed: int
    ) -> Solve | None:
        return hubs.shifted_cholesky(self._graph, masses, lower_vectors, value, error, seed)

    def apply(self, vector: Floats, lx: Floats) -> None:
        matvec.apply(self.rows.graph, self.rows.is_unweighted, vector, lx)

    def preconditioner(self, method: Method, seed: int, shifts: Floats) -> Solve:
        if method == "incomplete":
            return preconditioners.incomplete(self._graph, self.degrees, shifts)
        if method == "multigrid":
            return preconditioners.multigrid(self._graph, self.rows, seed, self._workers)
        if self.exact_factor:
            return preconditioners.exact(self.exact_factor)
        return preconditioners.cholesky(self._graph, seed, self._is_ordered)
