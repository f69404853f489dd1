"""The Fiedler vector and its uses. As in networkx, loops are dropped and a weight counts by its magnitude."""

from collections.abc import Hashable

import networkx as nx
import numpy as np

from graphkit.eigensolver.components import Spectra, component_spectra
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.lobpcg import Accuracy
from graphkit.runtime.arrays import Floats
from graphkit.runtime.threads import Workers
from graphkit.sparse.csr import Csr, degrees
from graphkit.sparse.pieces import connected_components
from graphkit_networkx.adjacency import NxGraph, read


def algebraic_connectivity(graph: NxGraph, weight: Hashable, normalized: bool, tol: float, **_: object) -> float:
    rows = _connected_rows(graph, weight)
    return 0.0 if rows is None else _spectra(rows, normalized, tol).algebraic_connectivity


def fiedler_vector(graph: NxGraph, weight: Hashable, normalized: bool, tol: float, **_: object) -> Floats:
    rows = _connected_rows(graph, weight)
    if rows is None:
        raise nx.NetworkXError("graph is not connected.")
    # For two nodes, networkx's vector is not of unit length.
    return np.array([1.0, -1.0]) if len(graph) == 2 else _unit_vectors(_spectra(rows, normalized, tol))


def spectral_bisection(
    graph: NxGraph, weight: Hashable, normalized: bool, tol: float, **_: object
) -> tuple[set[Hashable], set[Hashable]]:
    if graph.is_directed():
        raise nx.NetworkXNotImplemented("not implemented for directed type")
    vector = fiedler_vector(graph, weight, normalized, tol)
    negative = {node for node, entry in zip(graph, vector.tolist(), strict=True) if entry < 0}
    return negative, set(graph) - negative


def spectral_ordering(graph: NxGraph, weight: Hashable, normalized: bool, tol: float, **_: object) -> list[Hashable]:
    if not len(graph):
        raise nx.NetworkXError("graph is empty.")
    adjacency = read(graph, weight)
    rows = adjacency.simple_rows(add_reverse=graph.is_directed())
    vectors = _unit_vectors(_spectra(rows, normalized, tol))
    return adjacency.nodes_at(np.lexsort((vectors, connected_components(rows)[0])))


def _connected_rows(graph: NxGraph, weight: Hashable) -> Csr | None:
    if len(graph) < 2:
        raise nx.NetworkXError("graph has less than two nodes.")
    rows = read(graph, weight).simple_rows()
    return rows if connected_components(rows)[1] == 1 else None


def _spectra(rows: Csr, normalized: bool, tol: float) -> Spectra:
    masses = np.where(np.diff(rows.indptr) > 0, degrees(rows), 1) if normalized else None
    with Workers(None):
        accuracy = Accuracy(residual=min(tol, CONFIG.residual_tolerance))
        spectra = component_spectra(rows, 0, masses, accuracy=accuracy)
    if not spectra.converged.all():
        raise NotImplementedError(f"graphkit's eigensolver did not reach the tolerance {tol:g}.")
    return spectra


def _unit_vectors(spectra: Spectra) -> Floats:
    """Return each component's eigenvector of M^-½ L M^-½."""
    return np.asarray(spectra.vectors[0] * np.sqrt(spectra.masses))
