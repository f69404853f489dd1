"""Graph analytics for networkx, igraph, Neo4j and files.

>>> import graphkit as gk, networkx as nx
>>> club = nx.karate_club_graph()
>>> gk.write(gk.analyze(club, parts=4), club)
>>> round(club.nodes[0]["algebraic_connectivity"], 6)
1.187107
"""

import importlib as _importlib
from typing import TYPE_CHECKING

# A name's module is imported at its first use, so that a program loads only the algorithms that it runs.
if TYPE_CHECKING:
    from graphkit import adapter as adapter
    from graphkit import metis as metis
    from graphkit.analysis import Analysis, analyze
    from graphkit.communities.evaluate import Evaluation, evaluate
    from graphkit.communities.leiden.leiden import LeidenClustering, leiden
    from graphkit.communities.mcl.mcl import MarkovClustering, mcl
    from graphkit.communities.roles import Roles, roles
    from graphkit.communities.spectral.spectral_clustering import SpectralClustering, spectral_clustering
    from graphkit.dispatch import read
    from graphkit.embedding.diffusion_map import DiffusionMap, diffusion_map
    from graphkit.embedding.similarity_graph import similarity_graph
    from graphkit.embedding.sync_clustering import SyncClustering, sync_clustering
    from graphkit.io.stores import read_points, write
    from graphkit.model.errors import GraphkitError, InvalidInput, InvalidOption, NotConverged, PartialWrite, StoreError
    from graphkit.model.graph import Graph
    from graphkit.model.points import Points
    from graphkit.model.result import Result
    from graphkit.model.subdomain import Subdomain
    from graphkit.partitioning.decompose import decompose
    from graphkit.partitioning.partition import Partition, partition
    from graphkit.robustness.components import Components, components
    from graphkit.robustness.connectivity import Connectivity, connectivity
    from graphkit.robustness.critical_edges import CriticalEdges, critical_edges
    from graphkit.robustness.critical_nodes import CriticalNodes, critical_nodes
    from graphkit.robustness.strong_components import StrongComponents, strong_components
    from graphkit.robustness.suggest_edges import SuggestedEdges, suggest_edges
    from graphkit.spectral.bisect import Bisection, bisect
    from graphkit.spectral.bottleneck import Bottleneck, bottleneck
    from graphkit.spectral.fiedler import Fiedler, fiedler
    from graphkit.spectral.laplacians import laplacian_matrix
    from graphkit.spectral.spectrum import Spectrum, spectrum
    from graphkit.viz.pictures import plot
    from graphkit.viz.reporting import report
    from graphkit.walks.random_walk import RandomWalk, random_walk
    from graphkit.walks.transitions import transition_matrix

    __version__: str

_NAMES_BY_MODULE = {
    "analysis": ("Analysis", "analyze"),
    "communities.evaluate": ("Evaluation", "evaluate"),
    "communities.leiden.leiden": ("LeidenClustering", "leiden"),
    "communities.mcl.mcl": ("MarkovClustering", "mcl"),
    "communities.roles": ("Roles", "roles"),
    "communities.spectral.spectral_clustering": ("SpectralClustering", "spectral_clustering"),
    "dispatch": ("read",),
    "embedding.diffusion_map": ("DiffusionMap", "diffusion_map"),
    "embedding.similarity_graph": ("similarity_graph",),
    "embedding.sync_clustering": ("SyncClustering", "sync_clustering"),
    "io.stores": ("read_points", "write"),
    "model.errors": ("GraphkitError", "InvalidInput", "InvalidOption", "NotConverged", "PartialWrite", "StoreError"),
    "model.graph": ("Graph",),
    "model.points": ("Points",),
    "model.result": ("Result",),
    "model.subdomain": ("Subdomain",),
    "partitioning.decompose": ("decompose",),
    "partitioning.partition": ("Partition", "partition"),
    "robustness.components": ("Components", "components"),
    "robustness.connectivity": ("Connectivity", "connectivity"),
    "robustness.critical_edges": ("CriticalEdges", "critical_edges"),
    "robustness.critical_nodes": ("CriticalNodes", "critical_nodes"),
    "robustness.strong_components": ("StrongComponents", "strong_components"),
    "robustness.suggest_edges": ("SuggestedEdges", "suggest_edges"),
    "spectral.bisect": ("Bisection", "bisect"),
    "spectral.bottleneck": ("Bottleneck", "bottleneck"),
    "spectral.fiedler": ("Fiedler", "fiedler"),
    "spectral.laplacians": ("laplacian_matrix",),
    "spectral.spectrum": ("Spectrum", "spectrum"),
    "viz.pictures": ("plot",),
    "viz.reporting": ("report",),
    "walks.random_walk": ("RandomWalk", "random_walk"),
    "walks.transitions": ("transition_matrix",),
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
_PUBLIC_MODULES = ("adapter", "metis")
_NOT_ALGORITHMS = ("plot", "read", "read_points", "report", "write")

_loaded: dict[str, object] = {}

__all__ = [
    "Analysis",
    "Bisection",
    "Bottleneck",
    "Components",
    "Connectivity",
    "CriticalEdges",
    "CriticalNodes",
    "DiffusionMap",
    "Evaluation",
    "Fiedler",
    "Graph",
    "GraphkitError",
    "InvalidInput",
    "InvalidOption",
    "LeidenClustering",
    "MarkovClustering",
    "NotConverged",
    "PartialWrite",
    "Partition",
    "Points",
    "RandomWalk",
    "Result",
    "Roles",
    "SpectralClustering",
    "Spectrum",
    "StoreError",
    "StrongComponents",
    "Subdomain",
    "SuggestedEdges",
    "SyncClustering",
    "analyze",
    "bisect",
    "bottleneck",
    "components",
    "connectivity",
    "critical_edges",
    "critical_nodes",
    "decompose",
    "diffusion_map",
    "evaluate",
    "fiedler",
    "laplacian_matrix",
    "leiden",
    "mcl",
    "partition",
    "plot",
    "random_walk",
    "read",
    "read_points",
    "report",
    "roles",
    "similarity_graph",
    "spectral_clustering",
    "spectrum",
    "strong_components",
    "suggest_edges",
    "sync_clustering",
    "transition_matrix",
    "write",
]


def _load(name: str) -> object:
    if name in _PUBLIC_MODULES:
        return _importlib.import_module(f"graphkit.{name}")
    if name == "__version__":
        from importlib.metadata import version

        return version("graphkit-analytics")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'graphkit' has no attribute {name!r}")
    found = getattr(_importlib.import_module(f"graphkit.{_MODULE_OF[name]}"), name)
    if isinstance(found, type):
        return found
    from graphkit.dispatch import dispatching, public

    # The public form of an algorithm also takes a graph on a Dask cluster, or says why it cannot.
    return public(found) if name in _NOT_ALGORITHMS else dispatching(found)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, *_PUBLIC_MODULES, "__version__"})


if not TYPE_CHECKING:  # A type checker that saw this would accept any mistyped name.

    def __getattr__(name: str) -> object:
        # Threads that ask at once must get the same function, or it would not pickle.
        return _loaded[name] if name in _loaded else _loaded.setdefault(name, _load(name))
