"""Score anyone's labels."""

from collections.abc import Hashable, Mapping
from typing import Any, ClassVar

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import node_weights_of, rows_of, undirected_graph
from graphkit.arguments.node_covers import Cover, cover
from graphkit.arguments.node_groups import Labelling, labelling
from graphkit.communities.complexes import Overlaps, best_matches, complex_scores
from graphkit.eigensolver.components import group_connectivity
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.errors import InvalidOption
from graphkit.model.node_sets import plain
from graphkit.model.options import NodeValues, Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.model.tables import Table
from graphkit.partitioning.interfaces import interfaces
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed
from graphkit.sparse.agreement import agreement
from graphkit.sparse.groups import group_count, group_weights, loads_by_group
from graphkit.sparse.metrics import modularity_of, ratios

_GROUPS_IN_A_SUMMARY = 20


@result_class
class Evaluation(Result):
    COLUMNS: ClassVar[Mapping[str, Column]] = {"community_connectivity": Column("node_values", float)}
    GROUPS: ClassVar[Groups | None] = Groups("labels", {"label": str, "best_match": str, "overlap_score": float})

    count: int
    labelled_nodes: int
    labels_outside: int
    """How many nodes `labels` names that the graph does not have."""
    edge_cut: float
    ratio_cut: float
    """The sum over groups of the weight that leaves, over the group's size or node weight."""
    normalized_cut: float
    """Likewise, over the group's volume."""
    balance: float
    """The heaviest group over the mean one."""
    lightest: float
    """The lightest group over the mean one, in any of the node weights."""
    max_halo: int
    """The most outside nodes that are next to one group."""
    max_neighbors: int
    """The most groups that one group touches."""
    piece_count: int
    """Equal to `count` if every group is connected."""
    modularity: float
    shared_nodes: int | None = None
    """How many of the graph's nodes have both a label and a truth."""
    truth_outside: int | None = None
    truth_overlaps: bool | None = None
    """If so, the next four scores are not defined."""
    adjusted_rand: float | None = None
    normalized_mutual_information: float | None = None
    macro_precision: float | None = None
    macro_recall: float | None = None
    reference_sets: int | None = None
    """The true sets with three or more nodes in the graph. The next scores are of those, and of groups as large."""
    matched_sets: int | None = None
    """Those with an overlap score |A ∩ B|² / (|A|·|B|) of 0.25 or more with some group."""
    scored_groups: int | None = None
    matched_groups: int | None = None
    sensitivity: float | None = None
    positive_predictive_value: float | None = None
    accuracy: float | None = None
    """The geometric mean of those two."""
    maximum_matching_ratio: float | None = None
    groups: tuple[Hashable, ...]
    """The labels as given, by falling size. `sizes`, `conductances` and `connectivities` follow this order."""
    sizes: Longs
    conductances: Floats
    connectivities: Floats
    """λ2 of each group's own subgraph; 0 where that is one node, or in pieces."""
    best_matches: tuple[Hashable, ...] | None = None
    """For each group, the true set with the highest overlap score."""
    overlap_scores: Floats | None = None
    node_values: Floats
    labels: Ints
    """Each node's group: its label where all are whole numbers from 0, and otherwise its place in `groups`."""

    def group_columns(self) -> Table:
        columns: Table = {
            "conductance": self.conductances,
            "algebraic_connectivity": self.connectivities,
            "label": np.array([str(name) for name in self.groups], object),
        }
        if self.best_matches is not None and self.overlap_scores is not None:
            columns["best_match"] = np.array(["" if name is None else str(name) for name in self.best_matches], object)
            columns["overlap_score"] = self.overlap_scores
        order = np.argsort(Labelling(self.labels, self.groups).numbers())
        return {name: values[order] for name, values in columns.items()}

    def figures(self) -> dict[str, Any]:
        columns = self.groups, self.sizes, self.conductances, self.connectivities
        rows = zip(*(column[:_GROUPS_IN_A_SUMMARY] for column in columns), strict=True)
        names = "label", "size", "conductance", "connectivity"
        return super().figures() | {
            "largest_groups": [dict(zip(names, plain(row), strict=True)) for row in rows],
            "largest_groups_partial": self.count > _GROUPS_IN_A_SUMMARY,
        }

    def _headline(self) -> Mapping[str, object]:
        score = "accuracy" if self.truth_overlaps else "adjusted_rand"
        compared = {"shared_nodes": self.shared_nodes, score: getattr(self, score)} if self.shared_nodes else {}
        return {"count": self.count, "edge_cut": self.edge_cut, "modularity": self.modularity, **compared}


@checked
def evaluate(
    graph: object, labels: NodeValues, *, truth: NodeValues | None = None, seed: Seed = 0, threads: Threads = None
) -> Evaluation:
    """Score a labelling: its cut, balance, halos and modularity, and each group's conductance and connectivity.

    Args:
        labels: Each node's group, or each group's nodes. Every distinct value is a group, -1 included. A node without
            one stands alone in the cut and the modularity.
        truth: The true groups, or other labels, to compare with over the nodes that both have. Its sets may overlap.

    >>> import networkx as nx
    >>> evaluate(nx.karate_club_graph(), "club")
    Evaluation(34 nodes, count=2, edge_cut=25, modularity=0.391438)
    """
    graph = undirected_graph(graph, 1, "An evaluation", needs=(labels, truth))
    given, rows = labelling(graph, labels, "labels"), rows_of(graph)
    comparison = {} if truth is None else _comparison(given.groups, cover(graph, truth, "truth"))
    count, groups, is_alone = len(given.names), given.groups.copy(), given.groups < 0
    groups[is_alone] = count + np.arange(np.count_nonzero(is_alone))
    with Workers(threads) as workers:
        connectivities, spectra = group_connectivity(rows, groups, seed, workers)
        between = interfaces(rows, np.minimum(groups, count), np.ones(len(groups), bool), count + 1, workers)
    inside, leaving = group_weights(rows, groups, group_count(groups))
    loads = loads_by_group(groups, node_weights_of(graph), group_count(groups))[:count]
    volumes, weights = inside + leaving, loads[:, 0]
    result = Evaluation(
        source=graph,
        count=count,
        labelled_nodes=int(np.count_nonzero(~is_alone)),
        labels_outside=len(given.outside),
        edge_cut=float(leaving.sum() / 2),
        ratio_cut=float(ratios(leaving[:count], weights).sum()),
        normalized_cut=float(ratios(leaving, volumes)[:count].sum()),
        balance=float(weights.max() / weights.mean()) if weights.any() else 1.0,
        lightest=min((float(each.min() / each.mean()) for each in loads.T if each.any()), default=1.0),
        max_halo=int(between.halos[:count].max(initial=0)),
        max_neighbors=max((len(each) - (count in each) for each in between.neighbours[:count]), default=0),
        piece_count=int(between.pieces[:count].sum()),
        modularity=modularity_of(inside, volumes, volumes),
        **comparison,
        groups=given.names,
        sizes=np.bincount(groups)[:count],
        conductances=ratios(leaving, np.minimum(volumes, np.maximum(volumes.sum() - volumes, leaving)))[:count],
        connectivities=connectivities[:count],
        node_values=connectivities[groups],
        labels=np.append(given.numbers(), np.int32(-1))[given.groups],
    )
    return require_converged(result, graph, spectra)


@timed("comparison")
def _comparison(groups: Ints, truth: Cover) -> dict[str, Any]:
    is_shared = groups[truth.nodes] >= 0
    if not is_shared.any():
        raise InvalidOption("No node has a value in both labels and truth, so there is nothing to compare.")
    overlaps = Overlaps.of(groups, truth)
    best_sets, best_scores = best_matches(overlaps)
    fields: dict[str, Any] = {
        "shared_nodes": int(np.count_nonzero(np.bincount(truth.nodes[is_shared]))),
        "truth_outside": truth.outside,
        "truth_overlaps": truth.overlaps,
        "best_matches": tuple(None if best < 0 else truth.names[best] for best in best_sets.tolist()),
        "overlap_scores": best_scores,
    }
    if not truth.overlaps:
        fields |= agreement(groups[truth.nodes[is_shared]], truth.sets[is_shared].astype(np.int32))._asdict()
    scores = complex_scores(overlaps)
    return fields | (scores._asdict() if scores else {})
