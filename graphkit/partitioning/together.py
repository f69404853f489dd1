"""Groups of nodes that must share a part. Each is contracted to one node, so no step can split it."""

from collections.abc import Collection
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from graphkit.arguments.graphs import rows_of
from graphkit.arguments.node_covers import cover
from graphkit.arguments.node_groups import whole_number
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph
from graphkit.model.options import NodeValues
from graphkit.runtime.arrays import Floats, Ints
from graphkit.sparse.contraction import contract
from graphkit.sparse.csr import FREE, Level, as_csr
from graphkit.sparse.groups import group_count, loads_by_group
from graphkit.sparse.pieces import pieces_of


def groups_of(graph: Graph, given: NodeValues) -> Ints | None:
    """Return each node's group, or None if all are alone. Groups that share a node are one."""
    given = _as_lists(given)
    if isinstance(given, Collection) and not isinstance(given, str) and not len(given):
        return None
    nodes, sets, names, outside = cover(graph, given, "together")
    if outside:
        raise InvalidOption(f"together names nodes that the graph does not have, {outside:,} in all.")
    is_group = np.array([whole_number(name) != FREE for name in names])[sets]
    nodes, sets, leaders = nodes[is_group], sets[is_group], np.zeros(len(names), np.int64)
    leaders[sets] = nodes
    ties = coo_array((np.ones(len(nodes)), (nodes, leaders[sets])), shape=(graph.node_count, graph.node_count))
    links = (ties + ties.T).tocsr()
    groups, count = pieces_of(as_csr(links.indptr, links.indices, links.data), np.zeros(graph.node_count, np.int32))
    return groups if count < graph.node_count else None


def _as_lists(given: Any) -> NodeValues:
    """Elsewhere a tuple may be a label. Here pairs are common, so tuples, ranges and rows of an array are groups."""
    if isinstance(given, np.ndarray) and given.ndim == 2 and given.shape[1] > 1:
        return given.tolist()
    kinds = (list, tuple, set, frozenset, range, np.ndarray)
    if isinstance(given, list | tuple | set) and all(isinstance(each, kinds) for each in given):
        return [each.tolist() if isinstance(each, np.ndarray) else list(each) for each in given if len(each)]
    return given


def check_groups(graph: Graph, groups: Ints, pins: Ints, weights: Floats, limits: Floats, contiguous: bool) -> None:
    """Refuse groups that no partition can keep whole."""
    count, parts, sizes = group_count(groups), len(limits), np.bincount(groups)

    def named(group: Any) -> str:
        return f"the group of {sizes[group]:,} nodes with node {graph.ids[int(np.argmax(groups == group))]!r}"

    if count < parts:
        raise InvalidOption(f"together leaves {count:,} groups and single nodes, too few for {parts:,} parts.")
    group_pins = _group_pins(groups, pins)
    if (clashes := (pins != FREE) & (pins != group_pins[groups])).any():
        node = clashes.argmax()
        raise InvalidOption(
            f"together and pinned disagree: {named(groups[node])} is pinned "
            f"to the parts {pins[node]} and {group_pins[groups[node]]}."
        )
    free, unclaimed = np.count_nonzero(group_pins == FREE), parts - len(np.unique(pins[pins != FREE]))
    if free < unclaimed:
        raise InvalidOption(f"together and pinned leave {free} free groups for {unclaimed} parts with no pinned node.")
    loads, largest = loads_by_group(groups, weights, count), limits.max(axis=0)
    if len(heavy := np.argwhere((loads > largest) & (sizes > 1)[:, None])):
        group, constraint = heavy[0]
        raise InvalidOption(
            f"In together, {named(group)} weighs {loads[group, constraint]:g}, but a part may weigh only "
            f"{largest[constraint]:g}. Ask for fewer parts, or allow more imbalance."
        )
    is_pinned = group_pins != FREE
    is_over = loads_by_group(group_pins[is_pinned], loads[is_pinned], parts) > limits
    if len(tied := np.flatnonzero(is_pinned & (sizes > 1) & np.isin(group_pins, is_over.nonzero()[0]))):
        raise InvalidOption(
            f"together and pinned put more into part {group_pins[tied[0]]} than it may weigh, "
            f"including {named(tied[0])}."
        )
    if contiguous:
        pieces, piece_count = pieces_of(rows_of(graph), groups)
        if piece_count > count:
            torn = np.bincount(groups[np.unique(pieces, return_index=True)[1]]).argmax()
            raise InvalidOption(
                f"With contiguous, each group of together must be connected; {named(torn)} is not. "
                "Add the nodes or edges that join it, or leave out contiguous."
            )


def contract_groups(level: Level, groups: Ints) -> Level:
    """Return the level that has a node for each group. Its cuts and its loads are those of the original."""
    coarse = contract(level, groups, group_count(groups)).coarse
    return coarse._replace(pins=_group_pins(groups, level.pins))


def majority_parts(groups: Ints, labels: Ints) -> Ints:
    """Return the part that has the most of each group's nodes."""
    votes = coo_array((np.ones(len(groups)), (groups, labels))).tocsr().tocoo()
    order = np.lexsort((-votes.data, votes.row))
    return votes.col[order[np.diff(votes.row[order], prepend=-1) > 0]].astype(np.int32)


def _group_pins(groups: Ints, pins: Ints) -> Ints:
    group_pins, is_pinned = np.full(group_count(groups), FREE, np.int32), pins != FREE
    np.maximum.at(group_pins, groups[is_pinned], pins[is_pinned])
    return group_pins
