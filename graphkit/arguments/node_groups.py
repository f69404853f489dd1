"""Options that put nodes in groups. They may leave nodes out, and name others that the graph does not have."""

import os
from collections.abc import Collection, Hashable, Mapping, Sequence, Set
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from graphkit.adapter import is_instance
from graphkit.io.node_files import GROUPS, file_values, in_node_order
from graphkit.io.stores import read, read_values
from graphkit.io.value_tables import table_values
from graphkit.model.edges import is_missing
from graphkit.model.errors import InvalidOption, listing
from graphkit.model.graph import Graph, Ids, Nodes
from graphkit.model.node_ids import NodeFinder
from graphkit.model.numbering import LARGEST_LABEL, as_labels
from graphkit.model.numbering import whole_number as whole_number
from graphkit.model.options import NodeValues
from graphkit.model.result import Result
from graphkit.runtime.arrays import Ints
from graphkit.sparse.groups import by_falling_size, group_count


class Labelling(NamedTuple):
    groups: Ints
    """Each node's group, numbered by falling size; -1 where it has none."""
    names: tuple[Hashable, ...]
    """Each group's label as given."""
    outside: tuple[Hashable, ...] = ()
    """The label of each node that the graph does not have."""

    def numbers(self) -> Ints:
        """Return a number for each group: its label where all are distinct whole numbers from 0, or else its rank."""
        wholes = [whole_number(name) for name in self.names]
        fitting = {whole for whole in wholes if whole is not None and 0 <= whole <= LARGEST_LABEL}
        return as_labels(np.array(wholes if len(fitting) == len(wholes) else range(len(wholes)), np.int64))

    def without(self, number: int) -> "Labelling":
        """Return the labelling in which the nodes with that label have none."""
        is_kept = np.array([whole_number(name) != number for name in self.names], bool)
        ranks = np.append(np.where(is_kept, is_kept.cumsum() - 1, -1), -1).astype(np.int32)
        return Labelling(ranks[self.groups], tuple(compress(self.names, is_kept)), self.outside)


def labelling(nodes: Nodes, given: NodeValues, option: str, column: str | None = None) -> Labelling:
    """Return the groups of the graph's nodes. A table that has `column` gives that, and not its usual one."""
    values = _values(nodes, given, option, column)
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu" and values.shape == (nodes.node_count,):
        return _of_integers(values)
    outside: list[Any] = []
    if hasattr(values, "items"):  # A pandas series is no Mapping.
        values, outside = _shared_and_outside(values, nodes.ids, option)
    values = in_node_order(values, nodes.ids, option, is_from_file=False)
    is_given, seen = np.array([not is_missing(value) for value in values], bool), dict[Hashable, int]()
    try:
        codes = np.array([seen.setdefault(value, len(seen)) for value in compress(values, is_given)], np.int64)
        set(outside)
    except TypeError as error:
        raise InvalidOption(f"{option} must hold labels such as numbers or text: {error}.") from None
    if nodes.node_count and not seen:
        raise InvalidOption(f"{option} has no value for any node.")
    groups, given_groups, names = np.full(nodes.node_count, -1, np.int32), _of_integers(codes), list(seen)
    groups[is_given] = given_groups.groups
    return Labelling(groups, tuple(names[code] for code in given_groups.names), tuple(outside))  # type: ignore[call-overload]


def member_sets(given: NodeValues) -> Mapping[Hashable, Collection[Hashable]] | None:
    """Return each group's members by its label, if the groups are given that way, as networkx and igraph do."""
    if is_instance(given, "igraph", "VertexCover"):
        cover: Any = given
        ids = read(cover.graph, weight=None).ids
        return {number: [ids[vertex] for vertex in members] for number, members in enumerate(cover)}
    if isinstance(given, Mapping):
        return given if given and all(isinstance(members, Set | list) for members in given.values()) else None
    # A tuple may be a label, so only sets and lists count as groups.
    if isinstance(given, list | tuple | Set) and given and all(isinstance(each, Set | list) for each in given):
        return dict(enumerate(given))
    return None


def _values(nodes: Nodes, given: Any, option: str, column: str | None) -> Any:
    """Return the labels in the nodes' order, or by id."""
    if isinstance(given, str):
        if not isinstance(nodes, Graph):
            raise InvalidOption(f"{option} names a node attribute, which only a local graph has. Give a file's path.")
        return nodes.node_attributes[given]
    if isinstance(given, os.PathLike):
        return file_values(_only_column(read_values(given), column), nodes.ids, option, GROUPS)
    if isinstance(given, Result):
        labels = given.columns().get(column or "", getattr(given, "labels", None))
        if labels is None:
            raise InvalidOption(f"{option} needs a result that has labels, not a {type(given).__name__}.")
        return labels if given.ids is nodes.ids else dict(zip(given.ids, labels.tolist(), strict=True))
    if is_instance(given, "igraph", "VertexDendrogram"):
        given = given.as_clustering()
    if is_instance(given, "igraph", "VertexClustering"):
        return _of_clustering(given, nodes.ids)
    sets = member_sets(given)
    return (
        table_values(given, option, GROUPS._replace(usual=column or GROUPS.usual))
        if sets is None
        else _of_disjoint_sets(sets, option)
    )


def has_column(stored: Any, column: str | None) -> bool:
    return isinstance(stored, Mapping) and any(isinstance(row, Mapping) and column in row for row in stored.values())


def _only_column(stored: Any, column: str | None) -> Any:
    if has_column(stored, column):
        return {node: {column: row.get(column, "")} for node, row in stored.items()}
    return stored


def _of_clustering(clustering: Any, ids: Ids) -> dict[Hashable, int]:
    vertices, attributes = clustering.graph.vs, clustering.graph.vs.attributes()
    # Graph.from_networkx keeps the nodes' ids in _nx_name, and numbers the vertices anew.
    is_converted = "_nx_name" in attributes and ids != range(len(vertices))
    own = vertices["_nx_name"] if is_converted else read(clustering.graph, weight=None).ids
    return dict(zip(own, clustering.membership, strict=True))


def _of_disjoint_sets(sets: Mapping[Hashable, Collection[Hashable]], option: str) -> dict[Hashable, Hashable]:
    labels: dict[Hashable, Hashable] = {}
    for label, members in sets.items():
        for node in members:
            if not isinstance(node, Hashable):
                raise InvalidOption(f"A group of {option} must hold the ids of nodes, not a {type(node).__name__}.")
            if labels.setdefault(node, label) != label:
                raise InvalidOption(f"{option} puts node {node!r} in two groups, {labels[node]!r} and {label!r}.")
    return labels


def _shared_and_outside(values: Any, ids: Ids, option: str) -> tuple[dict[Hashable, Any], list[Any]]:
    items = [(key, value) for key, value in values.items() if not is_missing(value)]
    shared, outside = dict[Hashable, Any](), []
    for (_, value), position in zip(items, NodeFinder(ids).positions([key for key, _ in items]), strict=True):
        if position is None:
            outside.append(value)
        elif (first := shared.setdefault(ids[position], value)) is not value and first != value:
            raise InvalidOption(f"{option} gives node {ids[position]!r} two values, {first!r} and {value!r}.")
    if outside and not shared:
        raise no_shared_node([key for key, _ in items[:3]], ids, option)
    return shared, outside


def no_shared_node(named: Sequence[Hashable], ids: Ids, option: str) -> InvalidOption:
    return InvalidOption(
        f"{option} shares no node with the graph. It names nodes such as {listing(named[:3])}, "
        f"and the graph has {listing(ids[:3])}."
    )


def _of_integers(labels: Any) -> Labelling:
    is_compact = labels.min(initial=0) >= 0 and labels.max(initial=0) < 4 * len(labels)
    groups = by_falling_size(labels.astype(np.int64) if is_compact else np.unique(labels, return_inverse=True)[1])
    names = np.empty(group_count(groups), labels.dtype)
    names[groups] = labels
    return Labelling(groups, tuple(names.tolist()))
