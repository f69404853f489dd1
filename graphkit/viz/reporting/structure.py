"""Whether a result's communities are more than chance would give."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from graphkit.arguments.graphs import rows_of
from graphkit.communities.leiden.leiden import LeidenClustering, leiden
from graphkit.communities.mcl.mcl import MarkovClustering, mcl
from graphkit.communities.spectral.spectral_clustering import SpectralClustering, spectral_clustering
from graphkit.embedding.similarity_graph import SimilarityGraph
from graphkit.model.errors import NotConverged
from graphkit.model.graph import Graph
from graphkit.model.result import Result
from graphkit.sparse.metrics import modularity
from graphkit.viz.pictures.subject import communities_of, graph_of
from graphkit.viz.reporting.null_model import Chance, by_chance

_MOST_EDGES = 5_000_000
_MOST_EDGES_FOR_SLOWER_METHODS = 300_000
_MODERATE, _CLEAR = 0.1, 0.3
_NOT_REPEATED = ("previous", "sweep", "on_round", "features", "resolution", "inflation", "clusters")


class Structure(NamedTuple):
    verdict: str
    reason: str
    is_absent: bool = False


def structure_of(result: Result) -> Structure | None:
    """Return None for a result without communities, and for points, whose neighbour graph is never like chance."""
    found, graph = communities_of(result), graph_of(result)
    if not found or not graph or not graph.edge_count or isinstance(graph, SimilarityGraph):
        return None
    if graph.edge_count > _MOST_EDGES:
        return Structure("", "The graph is too large to compare with a rewired one, so this alone proves no structure.")
    if isinstance(found, LeidenClustering) and found.resolution == 1 and not found.history:
        return _judged(graph, found.modularity, _by_leiden, "the same method")
    # Another method or resolution may miss what is there, and earlier labels give a search a head start.
    whole = _judged(graph, _by_leiden(graph), _by_leiden, "Leiden", is_own=False)
    if not isinstance(found, LeidenClustering) and graph.edge_count > _MOST_EDGES_FOR_SLOWER_METHODS:
        return whole if whole.is_absent else whole._replace(verdict="")
    own = _judged(graph, modularity_of(found), _method_of(found), "the same method")
    if whole.is_absent:
        return whole._replace(reason=f"{own.reason} {whole.reason}")
    return Structure("No better than chance", f"{own.reason} {whole.reason}") if own.is_absent else own


def modularity_of(found: Result) -> float:
    if isinstance(found, LeidenClustering | MarkovClustering):
        return found.modularity
    graph, labels = graph_of(found), found.columns()["community"]
    assert graph is not None
    groups = np.unique(labels, return_inverse=True)[1].astype(np.int32)
    return modularity(rows_of(graph), groups, directed=False, loops=graph.loops)


def _judged(
    graph: Graph, modularity: float, method: Callable[[Graph], float], name: str, is_own: bool = True
) -> Structure:
    chance = by_chance(graph, method)
    reason = (
        f"With the edges rewired at random and every degree kept, {name} finds {chance.mean:.2f}."
        if is_own
        else f"{name} finds {modularity:.2f} on this graph, and {chance.mean:.2f} on a rewired one."
    )
    if chance.explains(modularity):
        return Structure("No community structure", reason, is_absent=True)
    return Structure(f"{_strength(chance, modularity)} community structure", reason)


def _strength(chance: Chance, modularity: float) -> str:
    excess = chance.excess(modularity)
    return "Clear" if excess >= _CLEAR else "Moderate" if excess >= _MODERATE else "Weak"


def _by_leiden(graph: Graph) -> float:
    return leiden(graph).modularity


def _method_of(found: Result) -> Callable[[Graph], float]:
    given = found.call.options if found.call else {}
    options: dict[str, Any] = {name: value for name, value in given.items() if name not in _NOT_REPEATED}

    def run(graph: Graph) -> Result:
        if isinstance(found, LeidenClustering):
            return leiden(graph, found.resolution, **options)
        if isinstance(found, MarkovClustering):
            return mcl(graph, found.inflation, **options)
        assert isinstance(found, SpectralClustering)
        return spectral_clustering(graph, found.count, **options)

    def method(graph: Graph) -> float:
        try:
            return modularity_of(run(graph))
        except NotConverged as miss:
            return modularity_of(miss.best)

    return method
