"""Score anyone's labels."""

from collections.abc import Hashable, Mapping
from typing import Any, ClassVar

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import node_weights_of, rows_of, undirected_graph
from graphkit.arguments.node_values import group_numbers
from graphkit.eigensolver.components import group_connectivity
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.errors import InvalidOption
from graphkit.model.node_sets import plain
from graphkit.model.options import NodeValues, Seed, Threads
from graphkit.model.result import Column, Result, result_class
from graphkit.runtime.arrays import Floats, Longs
from graphkit.runtime.threads import Workers
from graphkit.sparse.agreement import Agreement, agreement
from graphkit.sparse.groups import group_weights, totals
from graphkit.sparse.metrics import modularity_of, ratios

_GROUPS_IN_A_SUMMARY = 20


@result_class
class Evaluation(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"community_connectivity": Column("node_values", float)}

    count: int
    edge_cut: float
    ratio_cut: float
    """The sum over groups of the weight that leaves, over the group's size or node weight."""
    normalized_cut: float
    """Likewise, over the group's volume."""
    balance: float
    """The heaviest group over the mean one."""
    modularity: float
    adjusted_rand: float | None
    normalized_mutual_information: float | None
    macro_precision: float | None
    macro_recall: float | None
    groups: tuple[Hashable, ...]
    """The labels as given, by falling size. `sizes`, `conductances` and `connectivities` follow this order."""
    sizes: Longs
    conductances: Floats
    connectivities: Floats
    """λ2 of each group's own subgraph; 0 where that is one node, or in pieces."""
    node_values: Floats

    def figures(self) -> dict[str, Any]:
        columns = self.groups, self.sizes, self.conductances, self.connectivities
        rows = zip(*(column[:_GROUPS_IN_A_SUMMARY] for column in columns), strict=True)
        names = "label", "size", "conductance", "connectivity"
        return super().figures() | {
            "largest_groups": [dict(zip(names, plain(row), strict=True)) for row in rows],
            "largest_groups_partial": self.count > _GROUPS_IN_A_SUMMARY,
        }

    def _headline(self) -> Mapping[str, object]:
        return {"count": self.count, "edge_cut": self.edge_cut, "modularity": self.modularity}


@checked
def evaluate(
    graph: object, labels: NodeValues, *, truth: NodeValues | None = None, seed: Seed = 0, threads: Threads = None
) -> Evaluation:
    """Score a labelling: its cut, balance and modularity, and each group's conductance and connectivity.

    Args:
        labels: Each node's group. Every distinct value is a group, -1 included.
        truth: The true groups, to compare with. Nodes that have none are left out of the comparison.

    >>> import networkx as nx
    >>> evaluate(nx.karate_club_graph(), "club")
    Evaluation(34 nodes, count=2, edge_cut=25, modularity=0.391438)
    """
    graph = undirected_graph(graph, 1, "An evaluation", needs=(labels, truth))
    groups, names = group_numbers(graph, labels, "labels")
    if (groups < 0).any():
        raise InvalidOption(f"labels has no value for node {graph.ids[int(groups.argmin())]!r}.")
    scores: Mapping[str, Any] = dict.fromkeys(Agreement._fields)
    if truth is not None:
        classes, _ = group_numbers(graph, truth, "truth")
        if (classes < 0).all():
            raise InvalidOption("truth has no value for any node.")
        scores = agreement(groups[classes >= 0], classes[classes >= 0])._asdict()
    rows = rows_of(graph)
    with Workers(threads) as workers:
        connectivities, spectra = group_connectivity(rows, groups, seed, workers)
    inside, leaving = group_weights(rows, groups, len(names))
    volumes, weights = inside + leaving, totals(groups, node_weights_of(graph)[:, 0])
    result = Evaluation(
        source=graph,
        count=len(names),
        edge_cut=float(leaving.sum() / 2),
        ratio_cut=float(ratios(leaving, weights).sum()),
        normalized_cut=float(ratios(leaving, volumes).sum()),
        balance=float(weights.max() / weights.mean()),
        modularity=modularity_of(inside, volumes, volumes),
        **scores,
        groups=names,
        sizes=np.bincount(groups),
        conductances=ratios(leaving, np.minimum(volumes, np.maximum(volumes.sum() - volumes, leaving))),
        connectivities=connectivities,
        node_values=connectivities[groups],
    )
    return require_converged(result, graph, spectra)
