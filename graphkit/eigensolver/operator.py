"""All that the eigensolver asks of a connected graph's Laplacian."""

from functools import cached_property
from typing import Protocol

from graphkit.eigensolver import hubs, preconditioners
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.incomplete import IncompleteCholesky
from graphkit.eigensolver.kernels import matvec
from graphkit.eigensolver.kernels.factorisation import Factor
from graphkit.eigensolver.multigrid import Multigrid
from graphkit.eigensolver.paired import PairedPreconditioner
from graphkit.eigensolver.preconditioners import Method, Solve
from graphkit.eigensolver.subdomains import cholesky_in_subdomains
from graphkit.runtime.arrays import Floats, Longs, stored
from graphkit.runtime.parallel import row_chunks
from graphkit.sparse.csr import Csr, degrees


class Operator(Protocol):
    arc_count: int
    degrees: Floats
    weight_spread: float
    """The heaviest edge over the lightest."""

    def apply(self, vector: Floats, lx: Floats) -> None: ...

    def preconditioner(self, method: Method, seed: int, shift: float, masses: Floats) -> Solve | PairedPreconditioner:
        """Return about L⁺. Only the incomplete factor is that of L − σM, for the shift σ."""


class LocalOperator:
    def __init__(self, graph: Csr, layer_ends: Longs | None = None) -> None:
        """A network comes in its order of elimination, with the `layer_ends` of `OrderedNetwork`."""
        self._graph = graph
        self._layer_ends = layer_ends
        self._chunks = row_chunks(graph.indptr)
        self.exact_factor: Factor | None = None
        self.arc_count = len(graph.indices)
        self.degrees = degrees(graph)
        weights = stored(graph.weights)
        self.weight_spread = float(weights.max()) / float(weights.min())

    def shifted_past_hubs(
        self, masses: Floats, lower_vectors: Floats, value: float, error: float | None, seed: int
    ) -> Solve | None:
        return hubs.shifted_cholesky(self._graph, masses, lower_vectors, value, error, seed)

    def apply(self, vector: Floats, lx: Floats) -> None:
        matvec.multiply(self._chunks, self._graph, vector, lx)

    def preconditioner(self, method: Method, seed: int, shift: float, masses: Floats) -> Solve | PairedPreconditioner:
        if method == "incomplete":
            return self.incomplete_factor(shift, masses)
        if method == "multigrid":
            overcorrection = CONFIG.overcorrection if self._layer_ends is None else CONFIG.network_overcorrection
            return Multigrid(self._graph, self.degrees, overcorrection, seed)
        if self.exact_factor:
            return preconditioners.exact(self.exact_factor)
        if self._layer_ends is not None:
            return preconditioners.cholesky(self._graph, seed, is_ordered=True)
        return cholesky_in_subdomains(self._graph, seed)

    def incomplete_factor(self, shift: float, masses: Floats) -> IncompleteCholesky:
        """Return the incomplete factor of L − σM, in place of any earlier one."""
        self._incomplete.factorise(shift, masses)
        return self._incomplete

    @cached_property
    def _incomplete(self) -> IncompleteCholesky:
        assert self._layer_ends is not None
        return IncompleteCholesky(self._graph, self.degrees, self._layer_ends)
