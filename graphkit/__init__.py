"""Graph analytics for networkx, igraph, Neo4j and files.

>>> import graphkit as gk, networkx as nx
>>> club = nx.karate_club_graph()
>>> gk.write(gk.analyze(club, parts=4), club)
>>> round(club.nodes[0]["algebraic_connectivity"], 6)
1.187107
"""

from importlib.metadata import version

from graphkit.algorithms.analyze import Analysis, analyze
from graphkit.algorithms.bisect import Bisection, bisect
from graphkit.algorithms.bottleneck import Bottleneck, bottleneck
from graphkit.algorithms.connectivity import Connectivity, connectivity
from graphkit.algorithms.decompose import Subdomain, decompose
from graphkit.algorithms.diffusion_map import DiffusionMap, diffusion_map
from graphkit.algorithms.edge_impact import CriticalEdges, SuggestedEdges, critical_edges, suggest_edges
from graphkit.algorithms.evaluate import Evaluation, evaluate
from graphkit.algorithms.fiedler import Fiedler, fiedler
from graphkit.algorithms.matrices import laplacian_matrix, transition_matrix
from graphkit.algorithms.mcl import MarkovClustering, mcl
from graphkit.algorithms.partition import Partition, partition
from graphkit.algorithms.random_walk import RandomWalk, random_walk
from graphkit.algorithms.similarity_graph import similarity_graph
from graphkit.algorithms.spectral_clustering import SpectralClustering, spectral_clustering
from graphkit.algorithms.spectrum import Spectrum, spectrum
from graphkit.algorithms.strong_components import StrongComponents, strong_components
from graphkit.algorithms.sync_clustering import SyncClustering, sync_clustering
from graphkit.errors import GraphkitError, InvalidInput, InvalidOption, NotConverged, PartialWrite, StoreError
from graphkit.graph import Graph
from graphkit.pictures import plot
from graphkit.points import Points
from graphkit.reporting import report
from graphkit.result import Result
from graphkit.stores import read, read_points, write

__version__ = version("graphkit-analytics")

__all__ = [
    "Analysis",
    "Bisection",
    "Bottleneck",
    "Connectivity",
    "CriticalEdges",
    "DiffusionMap",
    "Evaluation",
    "Fiedler",
    "Graph",
    "GraphkitError",
    "InvalidInput",
    "InvalidOption",
    "MarkovClustering",
    "NotConverged",
    "PartialWrite",
    "Partition",
    "Points",
    "RandomWalk",
    "Result",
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
    "connectivity",
    "critical_edges",
    "decompose",
    "diffusion_map",
    "evaluate",
    "fiedler",
    "laplacian_matrix",
    "mcl",
    "partition",
    "plot",
    "random_walk",
    "read",
    "read_points",
    "report",
    "similarity_graph",
    "spectral_clustering",
    "spectrum",
    "strong_components",
    "suggest_edges",
    "sync_clustering",
    "transition_matrix",
    "write",
]
