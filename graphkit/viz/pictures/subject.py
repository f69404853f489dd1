"""What a result says about its nodes, in the terms that pictures and reports share."""

from collections.abc import Hashable
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.analysis import Analysis
from graphkit.arguments.graphs import rows_of
from graphkit.communities.matching import Communities
from graphkit.communities.roles import Roles
from graphkit.model.edges import undirected
from graphkit.model.formatting import counted
from graphkit.model.graph import Graph, Nodes
from graphkit.model.node_rows import name_attributes
from graphkit.model.result import Result
from graphkit.robustness.connectivity import Connectivity
from graphkit.robustness.critical_edges import CriticalEdges
from graphkit.robustness.critical_nodes import CriticalNodes
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.sparse.contraction import contract
from graphkit.sparse.csr import Level, as_matrix, degrees
from graphkit.sparse.groups import group_count
from graphkit.sparse.labels import distinct_labels, leading_members

_MOST_MARKED = 2_000
_MOST_RANKED = 10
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
    sizes: Longs
    one: str
    many: str
    numbers: NDArray[np.integer[Any]] | None = None
    """The result's own label for each group, where those have gaps."""

    def number_of(self, group: int) -> int:
        return group if self.numbers is None else int(self.numbers[group])

    def __str__(self) -> str:
        return counted(len(self.sizes), self.one, self.many)


def groups_of(result: Result) -> Groups | None:
    columns = result.columns()
    named = ((columns[name], words) for name, words in _GROUP_COLUMNS.items() if name in columns)
    labels, words = (result.labels, ("group", "groups")) if isinstance(result, Roles) else next(named, (None, ("", "")))
    if labels is None:
        return None
    numbers, sizes, groups = distinct_labels(labels)
    return Groups(groups, sizes, *words, numbers)


def communities_of(result: Result) -> Communities | None:
    """Return the result itself, or the part of an analysis that gave its `community`."""
    if isinstance(result, Analysis):
        labels, parts = result.columns()["community"], vars(result).values()
        return next(part for part in parts if isinstance(part, Communities) and part.labels is labels)
    return result if isinstance(result, Communities) else None


def marked_edges(result: Result) -> Longs:
    """Return the ends of the first edges of the result's edge table, where that is its answer."""
    if result.EDGES is None or (result.main_table() != "edges" and "bottleneck_side" not in result.COLUMNS):
        return np.zeros((0, 2), np.int64)
    columns = result.edge_columns()
    ends = np.column_stack([columns["source"], columns["target"]]).astype(np.int64)
    if isinstance(result, CriticalEdges):
        has_partner = columns["at_risk"] > 0
        partners = zip(columns["partner_source"][has_partner], columns["partner_target"][has_partner], strict=True)
        places = [[result.ids.index(end) for end in pair] for pair in islice(partners, _MOST_RANKED)]
        ends = np.vstack([ends, np.array(places, np.int64).reshape(-1, 2)])
    return ends[: _MOST_RANKED if isinstance(result, Connectivity) else _MOST_MARKED]


def marked_nodes(result: Result) -> Longs:
    """Return the first of the nodes that the result ranks."""
    return ranked_nodes(result)[: len(result.nodes) if isinstance(result, CriticalNodes) else _MOST_RANKED]


def ranked_nodes(result: Result) -> Longs:
    """Return the brokers or the articulation points, the most telling first."""
    if not isinstance(result, Roles | CriticalNodes | Connectivity):
        return np.zeros(0, np.int64)
    scores = result.brokerage if isinstance(result, Roles) else result.node_cut_off
    ranked = np.flatnonzero(scores)
    return ranked[np.argsort(-scores[ranked], kind="stable")]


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


def leaders(graph: Graph, groups: Groups) -> Longs:
    """Return each group's best-connected node."""
    return leading_members(groups.labels, len(groups.sizes), strengths(graph), 1)[:, 0]


def links_between(graph: Graph, groups: Groups) -> "csr_array[np.float64]":
    """Return the weight that joins each two groups."""
    count = len(groups.sizes)
    level = Level.unpinned(rows_of(graph))
    parents = np.where(groups.labels < 0, np.int32(count), groups.labels)
    return as_matrix(contract(level, parents, group_count(parents)).coarse.graph)[:count, :count]
