"""A `Graph` as an object of networkx or igraph, made by that library's adapter."""

from importlib.metadata import entry_points
from typing import Any

from graphkit.model.attributes import all_attributes
from graphkit.model.edges import network_of
from graphkit.model.graph import Graph


def convert(graph: Graph, library: str) -> Any:
    adapter = entry_points(group="graphkit.adapters")[library].load()
    return adapter.create(network_of(graph, all_attributes(graph)))
