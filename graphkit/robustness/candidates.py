"""The pairs of nodes that a user allows as new edges."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from graphkit.adapter import is_instance
from graphkit.io.stores import read
from graphkit.model.arrow import is_arrow
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph
from graphkit.model.node_ids import NodeFinder
from graphkit.runtime.arrays import Longs

_FORMS = "candidates must be pairs of node ids, or a table or file of them"


def candidate_ends(graph: Graph, given: object) -> Longs:
    """Return a row of positions for each distinct candidate that is not yet an edge."""
    names = [name for pair in _pairs(graph, given) for name in pair]
    positions = NodeFinder(graph.ids).positions(names)
    if None in positions:
        raise InvalidOption(f"candidates names {names[positions.index(None)]!r}, which is not a node of the graph.")
    ends = np.unique(np.sort(np.array(positions, np.int64).reshape(-1, 2), axis=1), axis=0)
    if not len(ends):
        raise InvalidOption("candidates holds no pair of nodes.")
    ends = ends[(ends[:, 0] != ends[:, 1]) & (graph.adjacency[ends[:, 0], ends[:, 1]] == 0)]
    if not len(ends):
        raise InvalidOption("No candidate is a new edge: each is in the graph already, or joins a node to itself.")
    return np.asarray(ends, np.int64)


def _pairs(graph: Graph, given: object) -> Iterable[tuple[Hashable, ...]]:
    if isinstance(given, str):
        own = zip(graph.ids, graph.node_attributes[given], strict=True)
        lists = ((node, value if isinstance(value, list | tuple | np.ndarray) else [value]) for node, value in own)
        return [_pair((node, other)) for node, others in lists for other in others if other is not None]
    is_table = is_instance(given, "pandas", "DataFrame") or is_arrow(given)
    if is_table or isinstance(given, os.PathLike | Graph) or is_instance(given, "networkx", "Graph"):
        listed = given if isinstance(given, Graph) else read(given, weight=None)
        sources, targets = (ends.tolist() for ends in listed.adjacency.nonzero())
        return [(listed.ids[one], listed.ids[other]) for one, other in zip(sources, targets, strict=True)]
    if not isinstance(given, Iterable):
        raise InvalidOption(f"{_FORMS}, not {given!r:.200}.")
    return map(_pair, given.tolist() if isinstance(given, np.ndarray) else given)


def _pair(item: Any) -> tuple[Hashable, ...]:
    if isinstance(item, Mapping) and {"source", "target"} <= item.keys():
        item = item["source"], item["target"]
    pair = tuple(item) if isinstance(item, list | tuple | set | frozenset | np.ndarray) else ()
    if len(pair) != 2 or not all(isinstance(name, Hashable) for name in pair):
        raise InvalidOption(f"{_FORMS}; {item!r:.200} is no such pair.")
    return pair
