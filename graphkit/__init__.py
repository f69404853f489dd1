"""Graph analytics for networkx, igraph, Neo4j and files.

>>> import graphkit as gk, networkx as nx
>>> club = nx.karate_club_graph()
>>> gk.write(gk.analyze(club, parts=4), club)
>>> round(club.nodes[0]["algebraic_connectivity"], 6)
1.187107
"""

from importlib.metadata import version

from graphkit import metis as metis
from graphkit.analysis import Analysis, analyze
from graphkit.arguments.subgraphs import drill_down as _drill_down
from graphkit.communities.evaluate import Evaluation, evaluate
from graphkit.communities.group_table import group_table as _group_table
from graphkit.communities.leiden.leiden import LeidenClustering, leiden
from graphkit.communities.mcl.mcl import MarkovClustering, mcl
from graphkit.communities.roles import Roles, roles
from graphkit.communities.spectral.spectral_clustering import SpectralClustering, spectral_clustering
from graphkit.dispatch import dispatching, read
from graphkit.embedding.diffusion_map import DiffusionMap, diffusion_map
from graphkit.embedding.similarity_graph import similarity_graph
from graphkit.embedding.sync_clustering import SyncClustering, sync_clustering
from graphkit.io.conversion import convert as _convert
from graphkit.io.stores import read_points, write
from graphkit.model import extensions as _extensions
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
from graphkit.viz.positions import layout as _layout
from graphkit.viz.reporting import report
from graphkit.walks.random_walk import RandomWalk, random_walk
from graphkit.walks.transitions import transition_matrix

__version__ = version("graphkit-analytics")

# Graphs and results offer these as methods, and the model may not import them.
_extensions.convert.register(Graph, _convert)
_extensions.drill_down.register(Graph, _drill_down)
_extensions.group_table.register(Result, _group_table)
_extensions.layout.register(Graph, _layout)

# The public form of each algorithm also takes a graph on a Dask cluster, or says why it cannot.
analyze = dispatching(analyze)
bisect = dispatching(bisect)
bottleneck = dispatching(bottleneck)
components = dispatching(components)
connectivity = dispatching(connectivity)
critical_edges = dispatching(critical_edges)
critical_nodes = dispatching(critical_nodes)
decompose = dispatching(decompose)
diffusion_map = dispatching(diffusion_map)
evaluate = dispatching(evaluate)
fiedler = dispatching(fiedler)
laplacian_matrix = dispatching(laplacian_matrix)
leiden = dispatching(leiden)
mcl = dispatching(mcl)
partition = dispatching(partition)
random_walk = dispatching(random_walk)
roles = dispatching(roles)
similarity_graph = dispatching(similarity_graph)
spectral_clustering = dispatching(spectral_clustering)
spectrum = dispatching(spectrum)
strong_components = dispatching(strong_components)
suggest_edges = dispatching(suggest_edges)
sync_clustering = dispatching(sync_clustering)
transition_matrix = dispatching(transition_matrix)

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
