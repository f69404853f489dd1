"""On a network with hubs, the Fiedler vector often sits on a few dangling nodes, and λ2 then describes only them."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from graphkit.eigensolver.components import Spectra, component_spectra
from graphkit.eigensolver.lobpcg import EXACT, VALUES_ONLY, Accuracy
from graphkit.eigensolver.localisation import fiedler_shares, fringe_of
from graphkit.model.graph import Graph, Nodes
from graphkit.runtime.arrays import Flags, Longs
from graphkit.runtime.threads import Workers, current_workers, single_threaded, usable_cores
from graphkit.sparse.cores import in_core
from graphkit.sparse.csr import Csr, as_csr, degrees
from graphkit.sparse.groups import induced


@dataclass(frozen=True, eq=False, repr=False)
class Fringe:
    """Whether the largest component's λ2 is about a few nodes. Nothing is computed until it is asked for."""

    _source: Nodes
    _spectra: Spectra
    _is_normalised: bool = False
    _threads: int = field(default=1, init=False)
    """Any later solve gets as many threads as the call that made the result."""

    def __post_init__(self) -> None:
        if workers := current_workers():
            object.__setattr__(self, "_threads", workers.threads)

    @property
    def nodes(self) -> tuple[Hashable, ...]:
        """The few nodes that hold nearly all of λ2's eigenspace, largest share first; none if it is spread widely."""
        return tuple(self._source.ids[node] for node in self._positions.tolist())

    @cached_property
    def core_connectivity(self) -> float | None:
        """λ2 of the component's 2-core. It is None for a tree, on Dask, and where the solver misses its tolerance."""
        if (rows := self._rows) is None:
            return None
        is_core = self._is_inside & in_core(rows, 2)
        if not is_core.any():
            return None
        if np.array_equal(is_core, self._is_inside):
            return float(self._spectra.values[0, 0])
        core = self._solved(rows, is_core, accuracy=VALUES_ONLY)
        return core.algebraic_connectivity if core.converged.all() else None

    def figures(self) -> dict[str, Any]:
        """Return the fringe's size and, where there is one, the 2-core's λ2."""
        size = len(self._positions)
        value = self.core_connectivity if size else None
        return {"fringe_size": size} if value is None else {"fringe_size": size, "core_connectivity": value}

    def headline(self) -> dict[str, int]:
        """Return what a result's repr says, which must not wait for a solve of the 2-core."""
        return {"fringe_size": len(self._positions)} if len(self._positions) else {}

    def __repr__(self) -> str:
        return f"Fringe({len(self._positions)} nodes)"

    @property
    def _rows(self) -> Csr | None:
        graph = self._source
        return as_csr(graph.indptr, graph.indices, graph.weights) if isinstance(graph, Graph) else None

    @property
    def _is_inside(self) -> Flags:
        return np.asarray(self._spectra.labels == 0)

    @cached_property
    def _positions(self) -> Longs:
        nodes = np.flatnonzero(self._is_inside)
        spectra, rows = self._spectra, self._rows
        shares = spectra.fiedler_shares
        if shares is None:
            if rows is None or not len(nodes):
                return nodes[:0]
            shares = fiedler_shares(
                spectra.masses[nodes],
                spectra.pairs_in(0),
                lambda count: self._solved(rows, self._is_inside, count).pairs_in(0),
            )
        return nodes[fringe_of(shares)]

    def _solved(self, rows: Csr, is_inside: Flags, count: int = 1, accuracy: Accuracy = EXACT) -> Spectra:
        """Return the spectra of a subgraph."""
        graph = induced(rows, is_inside)
        by_degree = self._is_normalised and isinstance(self._source, Graph) and self._source.node_weights is None
        masses = degrees(graph) if by_degree else self._spectra.masses[is_inside]
        with Workers(min(self._threads, usable_cores())), single_threaded("blas"):
            return component_spectra(graph, 0, masses, count, accuracy)
