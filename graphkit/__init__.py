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
from graphkit.algorithms.connectivity import Connectivity, connectivity
from graphkit.algorithms.decompose import Subdomain, decompose
from graphkit.algorithms.fiedler import Fiedler, fiedler
from graphkit.algorithms.mcl import MarkovClustering, mcl
from graphkit.algorithms.partition import Partition, partition
from graphkit.errors import GraphkitError, InvalidInput, InvalidOption, NotConverged, PartialWrite, StoreError
from graphkit.graph import Graph
from graphkit.result import Result
from graphkit.stores import read, write

__version__ = version("graphkit-analytics")

__all__ = [
    "Analysis",
    "Bisection",
    "Connectivity",
    "Fiedler",
    "Graph",
    "GraphkitError",
    "InvalidInput",
    "InvalidOption",
    "MarkovClustering",
    "NotConverged",
    "PartialWrite",
    "Partition",
    "Result",
    "StoreError",
    "Subdomain",
    "analyze",
    "bisect",
    "connectivity",
    "decompose",
    "fiedler",
    "mcl",
    "partition",
    "read",
    "write",
]
