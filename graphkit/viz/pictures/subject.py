"""What a result says about its nodes, in the terms that pictures and reports share."""

from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from graphkit.arguments.graphs import rows_of
from graphkit.model.edges import undirected
from graphkit.model.formatting import counted
from graphkit.model.graph import Graph, Nodes
from graphkit.model.node_rows import name_attributes
from graphkit.model.result import Result
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.sparse.csr import degrees
from graphkit.sparse.groups import group_count

_GROUP_COLUMNS = {
    "community": ("community", "communities"),
    "part": ("part", "parts"),
    "side": ("side", "sides"),
    "bottleneck_side": ("side", "sides"),
    "component": ("component", "components"),
    "strong_component": ("strong component", "strong components"),
}


class Groups(NamedTuple):
    labels: Ints
    """-1 for a node in none."""
    one: str
    many: str

    @property
    def sizes(self) -> Longs:
        return np.bincount(self.labels + 1, minlength=1)[1:]

    def __str__(self) -> str:
        return counted(group_count(self.labels), self.one, self.many)


def groups_of(result: Result) -> Groups | None:
    columns = result.columns()
    return next((Groups(columns[name], *words) for name, words in _GROUP_COLUMNS.items() if name in columns), None)


def graph_of(result: Result) -> Graph | None:
    return undirected(result.source) if isinstance(result.source, Graph) else None


def name_of(nodes: Nodes, node: int) -> Hashable:
    attributes = nodes.node_attributes if isinstance(nodes, Graph) else {}
    table = nodes.origin.node_table
    names = (attributes[name][node] for name in _naming(tuple(attributes), tuple(table.attributes) if table else ()))
    return next((name for name in names if isinstance(name, str) and name), nodes.ids[node])


@lru_cache(maxsize=8)
def _naming(attributes: tuple[str, ...], from_table: tuple[str, ...]) -> list[str]:
    """Return the attributes that name nodes. A node table's come before the store's own."""
    return [name for name in [*name_attributes(from_table), *name_attributes(attributes)] if name in attributes]


def strengths(graph: Graph) -> Floats:
    return degrees(rows_of(graph))


def leaders(graph: Graph, groups: Groups, count: int = 1) -> Longs:
    """Return a row for each group: its best-connected nodes, filled up with -1."""
    order = np.lexsort((-strengths(graph), groups.labels))
    starts, ranks = np.searchsorted(groups.labels[order], np.arange(len(groups.sizes))), np.arange(count)
    return np.where(ranks < groups.sizes[:, None], order.take(starts[:, None] + ranks, mode="clip"), -1)


def links_between(graph: Graph, groups: Groups) -> "csr_array[np.float64]":
    """Return the weight that joins each two groups."""
    ones, others = np.repeat(groups.labels, np.diff(graph.indptr)), groups.labels[graph.indices]
    crosses, count = (ones != others) & (ones >= 0) & (others >= 0), len(groups.sizes)
    return coo_array((graph.weights[crosses], (ones[crosses], others[crosses])), shape=(count, count)).tocsr()
