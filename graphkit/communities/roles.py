"""Each node's place within and between groups (Guimerà, Amaral 2005)."""

from collections.abc import Hashable, Mapping
from html import escape
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import rows_of, undirected_graph
from graphkit.arguments.node_groups import labelling
from graphkit.communities.config import CONFIG
from graphkit.communities.leiden.leiden import leiden
from graphkit.model.formatting import shortened
from graphkit.model.graph import Graph
from graphkit.model.node_sets import plain
from graphkit.model.options import NodeValues, Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.model.tables import Table, TableName
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.cores import core_numbers
from graphkit.sparse.csr import as_matrix
from graphkit.sparse.groups import group_count, totals
from graphkit.sparse.metrics import ratios

_ROUNDING = 1e-12  # A spread below this share of the mean is only the noise of sums.


@result_class
class Roles(Result):
    """The result of `roles`. The properties `brokers` and `hubs` list the nodes that stand out.

    Attributes:
        degree: Each node's number of neighbours.
        core: Each node's core number: the largest k for which it is in the k-core.
        participation: Each node's participation coefficient. It is 0 if all its edges go to one group, and near 1 if
            they are spread over many.
        within_degree: Each node's edge weight within its group, as a z-score among the group's members.
        brokerage: The weight of each node's edges to other groups, multiplied by its participation.
        groups_reached: For each node, the number of groups that its neighbours are in.
        labels: Each node's group: its label if all labels are whole numbers from 0, and otherwise the group's rank by
            size.
        groups: A mapping from each number in `labels` to the label as it was given.
        count: The number of groups.
        max_core: The highest core number.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {
        "degree": Column("degree", int),
        "core": Column("core", int),
        "participation": Column("participation", float),
        "within_degree": Column("within_degree", float),
    }
    HAS_MAIN_COLUMN: ClassVar[bool] = False
    GROUPS: ClassVar[Groups | None] = Groups("labels", {"label": str, "broker": str, "hub": str})
    MAIN_TABLE: ClassVar[TableName | None] = "nodes"

    count: int
    max_core: int
    degree: Ints
    core: Ints
    participation: Floats
    within_degree: Floats
    brokerage: Floats
    groups_reached: Ints
    labels: Ints
    groups: Mapping[int, Hashable]

    @property
    def brokers(self) -> tuple[Hashable, ...]:
        """Return the nodes that join groups, by falling `brokerage`."""
        return tuple(self.ids[node] for node in self._brokers().tolist())

    @property
    def hubs(self) -> tuple[Hashable, ...]:
        """Return the nodes whose `within_degree` is 2.5 or more, the highest first."""
        return tuple(self.ids[node] for node in self._hubs().tolist())

    def figures(self) -> dict[str, Any]:
        listed = {"brokers": self._brokers(), "hubs": self._hubs()}
        rows = {name: list(map(self._row, nodes[: CONFIG.listed_nodes].tolist())) for name, nodes in listed.items()}
        return super().figures() | rows

    def group_columns(self) -> Table:
        names = np.array([str(self.groups[group]) for group in sorted(self.groups)], object)
        return {
            "label": names,
            "broker": self._first_of_each(self._brokers()),
            "hub": self._first_of_each(self._hubs()),
        }

    def _brokers(self) -> Longs:
        return np.argsort(-self.brokerage, kind="stable")[: np.count_nonzero(self.brokerage)]

    def _hubs(self) -> Longs:
        count = np.count_nonzero(self.within_degree >= CONFIG.hub_within_degree)
        return np.argsort(-self.within_degree, kind="stable")[:count]

    def _first_of_each(self, ranked: Longs) -> Any:
        groups, places = np.unique(self.labels[ranked], return_index=True)
        first = {
            group: str(self.ids[node]) for group, node in zip(groups.tolist(), ranked[places].tolist(), strict=True)
        }
        return np.array([first.get(group, "") for group in sorted(self.groups)], object)

    def _row(self, node: int) -> dict[str, Any]:
        group = int(self.labels[node])
        who = {"id": plain(self.ids[node]), "group": plain(self.groups[group]) if group >= 0 else None}
        measures = {name: values[node].item() for name, values in self.columns().items()}
        return who | {"groups_reached": int(self.groups_reached[node])} | measures

    def _repr_html_(self) -> str:
        """Show a notebook the first brokers, where other results show the first nodes."""
        import pandas as pd

        rows = self.figures()["brokers"]
        return (
            f"<p>{escape(repr(self))}</p>{pd.DataFrame(rows).to_html(index=False)}" if rows else super()._repr_html_()
        )

    def _headline(self) -> Mapping[str, object]:
        return {
            "count": self.count,
            "brokers": [shortened(self.ids[node], 40) for node in self._brokers()[:3].tolist()],
        }


@checked
def roles(graph: object, labels: NodeValues | None = None, *, seed: Seed = 0, threads: Threads = None) -> Roles:
    """Find the brokers between groups and the hubs within them, with each node's degree and core number.

    Participation is 1 − Σ over groups (k_c / k)², where k is a node's edge weight and k_c the part that goes to group
    c. Within-group degree is k_c for its own group, as a z-score among the members (Guimerà, Amaral 2005).

    Args:
        labels: Each node's group. By default `leiden` finds the groups. A node may have no group.

    >>> import networkx as nx
    >>> roles(nx.barbell_graph(4, 0)).brokers
    (3, 4)
    """
    graph = undirected_graph(graph, 1, "Finding roles", needs=[labels])
    given = labelling(graph, leiden(graph, seed=seed, threads=threads) if labels is None else labels, "labels")
    given = given.without(-1)
    with timed("participation"):
        participation, inside, outside, reached = _spread(graph, given.groups, len(given.names))
    cores, numbers = core_numbers(rows_of(graph)), given.numbers()
    return Roles(
        source=graph,
        count=len(given.names),
        max_core=int(cores.max()),
        degree=np.diff(graph.indptr),
        core=cores,
        participation=participation,
        within_degree=_z_scores(inside, given.groups),
        brokerage=outside * participation,
        groups_reached=reached,
        labels=np.append(numbers, np.int32(-1))[given.groups],
        groups=dict(zip(numbers.tolist(), given.names, strict=True)),
    )


def _spread(graph: Graph, groups: Ints, count: int) -> tuple[Floats, Floats, Floats, Ints]:
    """Return the participation, the weight to the own group and to others, and the groups reached.

    Edges to nodes without a group say nothing about roles, and are left out.
    """
    nodes = graph.node_count
    members = np.flatnonzero(groups >= 0)
    membership = csr_array((np.ones(len(members)), (members, groups[members])), shape=(nodes, count))
    by_group = as_matrix(rows_of(graph)) @ membership
    reached = np.diff(by_group.indptr).astype(np.int32)
    owners = np.repeat(np.arange(nodes, dtype=np.int32), reached)
    shares, is_own = by_group.data / totals(owners, by_group.data, nodes)[owners], by_group.indices == groups[owners]
    inside, outside = totals(owners, by_group.data * is_own, nodes), totals(owners, by_group.data * ~is_own, nodes)
    # For a share near 1, the difference from 1 would lose the small shares that make it up.
    is_main = shares > 0.75
    rests = np.where(is_main, totals(owners, shares * ~is_main, nodes)[owners], 1 - shares)
    return totals(owners, shares * rests, nodes), inside, outside, reached


def _z_scores(values: Floats, groups: Ints) -> Floats:
    """Return 0 where all members of a group are alike, and for a node without a group."""
    slots = groups + 1
    sizes = np.maximum(np.bincount(slots, minlength=group_count(slots)), 1)
    shares = ratios(values, totals(slots, values)[slots])  # These can be averaged and squared at any scale of weights.
    means = (totals(slots, shares) / sizes)[slots]
    deviations = ratios(shares - means, means)
    spreads = np.sqrt(totals(slots, deviations**2) / sizes)
    return ratios(deviations, np.where(spreads > _ROUNDING, spreads, 0)[slots])
