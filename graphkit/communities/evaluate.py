"""Score anyone's labels."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, ClassVar

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import node_weights_of, rows_of, undirected_graph
from graphkit.arguments.node_covers import Cover, cover
from graphkit.arguments.node_groups import Labelling
from graphkit.communities.complexes import Overlaps, best_matches, complex_scores
from graphkit.communities.part_counts import labelling_with_parts
from graphkit.eigensolver.components import group_connectivity
from graphkit.eigensolver.convergence import require_converged
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph
from graphkit.model.node_sets import plain
from graphkit.model.options import NodeValues, Seed, Threads
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.model.tables import Table
from graphkit.partitioning.kernels.boundary import halos_of
from graphkit.runtime.arrays import Floats, Ints, Longs
from graphkit.runtime.steps import run_steps
from graphkit.sparse.agreement import agreement
from graphkit.sparse.groups import group_count, group_sizes, loads_by_group, split_degrees, totals
from graphkit.sparse.labels import with_own_groups
from graphkit.sparse.metrics import conductances, loop_volumes, modularity_of, ratios

_GROUPS_IN_A_SUMMARY = 20


@result_class
class Evaluation(Result):
    """The result of `evaluate`. The fields that compare with `truth` are None if it was not given.

    Attributes:
        count: The number of groups.
        labelled_nodes: The number of the graph's nodes that have a label.
        labels_outside: The number of nodes in `labels` that the graph does not have.
        edge_cut: The total weight of the edges between groups.
        ratio_cut: The sum, over groups, of the edge weight that leaves the group divided by its size or node weight.
        normalized_cut: The same sum, dividing by each group's volume (sum of degrees).
        balance: The weight of the heaviest group divided by the mean. With several node weights, it is the highest such
            ratio. The empty parts of a partition file count in the mean, and in `lightest`.
        lightest: The weight of the lightest group divided by the mean. With several node weights, it is the lowest such
            ratio.
        max_halo: The size of the largest halo. A group's halo is the outside nodes that are adjacent to it.
        max_neighbors: The largest number of groups that are adjacent to one group.
        piece_count: The number of connected pieces in all groups. It equals `count` if every group is connected.
        modularity: The modularity of the groups. It is the only score in which self-loops count.
        shared_nodes: The number of the graph's nodes that are in both `labels` and `truth`.
        truth_outside: The number of nodes in `truth` that the graph does not have.
        truth_overlaps: Whether the true groups overlap. If they do, the next four scores are None.
        adjusted_rand: The adjusted Rand index: 1 for perfect agreement with `truth`, and about 0 for chance.
        normalized_mutual_information: The normalised mutual information of `labels` and `truth`.
        macro_precision: The macro-averaged precision against `truth`.
        macro_recall: The macro-averaged recall against `truth`.
        reference_sets: The number of true groups with at least three nodes in the graph. The next seven scores use only
            those, and only groups of at least three nodes.
        matched_sets: How many of them have an overlap score |A ∩ B|² / (|A|·|B|) of at least 0.25 with some group.
        scored_groups: The number of groups with at least three nodes.
        matched_groups: How many of those match a true group in the same way.
        sensitivity: The clustering-wise sensitivity, which says how well the true groups are covered.
        positive_predictive_value: The clustering-wise positive predictive value, which says how pure the groups are.
        accuracy: The geometric mean of the sensitivity and the positive predictive value.
        maximum_matching_ratio: The mean overlap score of the true groups under the best one-to-one matching.
        groups: Each group's label as it was given, largest group first. The next five fields are in this order.
        sizes: Each group's number of nodes.
        conductances: Each group's conductance.
        connectivities: λ2 of each group's subgraph. It is 0 if that is one node or is disconnected.
        best_matches: For each group, the true group with the highest overlap score.
        overlap_scores: For each group, that overlap score.
        node_values: For each node, λ2 of its group's subgraph.
        labels: Each node's group: its label if all labels are whole numbers from 0, and otherwise its index in
            `groups`.
    """

    COLUMNS: ClassVar[Mapping[str, Column]] = {"community_connectivity": Column("node_values", float)}
    GROUPS: ClassVar[Groups | None] = Groups("labels", {"label": str, "best_match": str, "overlap_score": float})

    count: int
    labelled_nodes: int
    labels_outside: int
    edge_cut: float
    ratio_cut: float
    normalized_cut: float
    balance: float
    lightest: float
    max_halo: int
    max_neighbors: int
    piece_count: int
    modularity: float
    shared_nodes: int | None = None
    truth_outside: int | None = None
    truth_overlaps: bool | None = None
    adjusted_rand: float | None = None
    normalized_mutual_information: float | None = None
    macro_precision: float | None = None
    macro_recall: float | None = None
    reference_sets: int | None = None
    matched_sets: int | None = None
    scored_groups: int | None = None
    matched_groups: int | None = None
    sensitivity: float | None = None
    positive_predictive_value: float | None = None
    accuracy: float | None = None
    maximum_matching_ratio: float | None = None
    groups: tuple[Hashable, ...]
    sizes: Longs
    conductances: Floats
    connectivities: Floats
    best_matches: tuple[Hashable, ...] | None = None
    overlap_scores: Floats | None = None
    node_values: Floats
    labels: Ints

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
        labels: Each node's group, or each group's nodes. Every distinct value is a group, including -1. A node without
            a label counts as a group of its own in the cut and the modularity.
        truth: The true groups, or other labels, to compare with on the nodes that both have. These groups may overlap.

    >>> import networkx as nx
    >>> evaluate(nx.karate_club_graph(), "club")
    Evaluation(34 nodes, count=2, edge_cut=25, modularity=0.391438)
    """
    graph = undirected_graph(graph, 1, "An evaluation", needs=(labels, truth))
    given, parts = labelling_with_parts(graph, labels)
    rows = rows_of(graph)
    true_groups = None if truth is None else _true_groups(graph, truth, given.groups)
    count = len(given.names)
    groups = with_own_groups(given.groups, count)
    group_bound = group_count(groups)
    inner_degrees, outer_degrees = split_degrees(rows, groups)
    steps: dict[str, Callable[[], object]] = {
        "group connectivity": lambda: group_connectivity(rows, groups, seed),
        # The nodes without a label count as one more part here.
        "halos": lambda: halos_of(rows, np.minimum(groups, count), outer_degrees.nonzero()[0], count + 1),
        "comparison": lambda: {} if true_groups is None else _comparison(given.groups, true_groups),
        "loads": lambda: loads_by_group(groups, node_weights_of(graph), group_bound)[:count],
    }
    outcomes = run_steps(steps, len(groups) + len(rows.indices))
    (connectivities, spectra), (_, halo_sizes, pairs), comparison, loads = outcomes
    ones, others = np.divmod(pairs, count + 1)
    inside = totals(groups, inner_degrees, group_bound)
    leaving = totals(groups, outer_degrees, group_bound)
    volumes = inside + leaving
    sizes = group_sizes(groups, group_bound)[:count]
    # Each load is measured against the mean over all parts, of which some may be empty.
    relative_loads = np.array([each / each.sum() * parts for each in loads.T if each.any()] or [1.0])
    result = Evaluation(
        source=graph,
        count=count,
        labelled_nodes=int(sizes.sum()),
        labels_outside=len(given.outside),
        edge_cut=float(leaving.sum() / 2),
        ratio_cut=float(ratios(leaving[:count], loads[:, 0]).sum()),
        normalized_cut=float(ratios(leaving, volumes)[:count].sum()),
        balance=float(relative_loads.max()),
        lightest=float(relative_loads.min()) if parts == count else 0.0,
        max_halo=int(halo_sizes[:count].max(initial=0)),
        max_neighbors=int(np.bincount(ones[(ones < count) & (others < count)]).max(initial=0)),
        piece_count=spectra.count - (group_bound - count),  # Each node without a label is a piece too.
        modularity=modularity_of(inside, volumes, volumes, loop_volumes(groups, graph.loops)),
        **comparison,
        groups=given.names,
        sizes=sizes,
        conductances=conductances(inside, leaving)[:count],
        connectivities=connectivities[:count],
        node_values=connectivities.take(groups),
        labels=np.append(given.numbers(), np.int32(-1)).take(given.groups),
    )
    return require_converged(result, graph, spectra)


def _true_groups(graph: Graph, truth: NodeValues, groups: Ints) -> Cover:
    """Read the true groups, and refuse them if they share no node with the labelled ones."""
    true_groups = cover(graph, truth, "truth")
    if groups[true_groups.nodes].max(initial=-1) < 0:
        raise InvalidOption("No node has a value in both labels and truth, so there is nothing to compare.")
    return true_groups


def _comparison(groups: Ints, truth: Cover) -> dict[str, Any]:
    """Return the fields of an `Evaluation` that compare the groups with the true ones."""
    is_shared = groups[truth.nodes] >= 0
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
