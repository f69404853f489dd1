"""Labels that last: number groups after those of an earlier labelling, and say what became of each.

An algorithm calls `earlier_labels` before its work, so that a bad option fails early, and `matched` after it.
"""

import logging
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from graphkit.adapter import whole_of
from graphkit.arguments.node_groups import Labelling, labelling
from graphkit.communities.config import CONFIG
from graphkit.model.errors import InvalidOption, listing
from graphkit.model.graph import Graph, Immutable, Nodes
from graphkit.model.numbering import LARGEST_LABEL, as_labels, group_numbers, whole_number
from graphkit.model.options import NodeValues
from graphkit.model.result import Column, Groups, Result, result_class
from graphkit.model.tables import Table
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.groups import group_count

_EVENTS = ("kept", "split", "merged", "new", "alone")


class Earlier(NamedTuple):
    """The option `previous`, on today's nodes."""

    groups: Ints
    """Each node's earlier group, numbered from 0 without gaps; -1 where it had none."""
    names: tuple[str, ...]
    """Each group's label as given."""
    numbers: Longs
    """The number that each group hands on."""
    first_unused: int
    vanished: tuple[str, ...]
    """The groups of which no node is left."""
    was_alone: Flags
    """Whether each node was the only one of its group."""
    first_new: int
    """The least number that was no earlier group's label."""
    fault: str | None
    """Why these labels cannot keep a store's numbers, if that is so."""


@dataclass(frozen=True, eq=False, repr=False)
class History(Immutable):
    """What became of the earlier groups. `events`, `parents` and `jaccard` follow today's labels in rising order.

    `kept`, `split`, `merged`, `new` and `alone` count the groups with each event.
    """

    events: tuple[str, ...]
    parents: tuple[tuple[str, ...], ...]
    """The earlier groups that each comes from, by falling overlap."""
    jaccard: Floats
    """The overlap with the first of them, over the nodes that both labellings have."""
    ended: tuple[str, ...]
    """The earlier groups whose number no group has now, apart from single nodes that are still there."""
    shared_nodes: int
    unchanged_nodes: int
    first_unused: int
    """A later call numbers its new groups from here, so that the number of an ended group never returns."""
    first_new: int = 0
    """The groups from this number on have no earlier group's label."""
    fault: str | None = None
    """Why the earlier labels cannot keep a store's numbers: some are names, or no node has one."""

    @property
    def kept(self) -> int:
        return self.events.count("kept")

    @property
    def split(self) -> int:
        return self.events.count("split")

    @property
    def merged(self) -> int:
        return self.events.count("merged")

    @property
    def new(self) -> int:
        return self.events.count("new")

    @property
    def alone(self) -> int:
        return self.events.count("alone")

    def figures(self) -> dict[str, int]:
        counts = {event: self.events.count(event) for event in _EVENTS}
        if not counts["alone"]:
            del counts["alone"]
        nodes = {"shared_nodes": self.shared_nodes, "unchanged_nodes": self.unchanged_nodes}
        return nodes | counts | {"ended": len(self.ended)}

    def __repr__(self) -> str:
        return f"History({', '.join(f'{name}={value}' for name, value in self.figures().items())})"


@result_class
class Communities(Result):
    """The base of the results that take `previous`. Their labels may have gaps."""

    COLUMNS: ClassVar[Mapping[str, Column]] = {"community": Column("labels", int)}
    GROUPS: ClassVar[Groups | None] = Groups("labels", {"history": str, "previous": str, "jaccard": float})

    labels: Ints
    history: History | None = None
    """With `previous`: what became of its groups."""

    def group_columns(self) -> Table:
        if self.history is None:
            return {}
        return {
            "history": np.array(self.history.events, object),
            "previous": np.array([", ".join(parents) for parents in self.history.parents], object),
            "jaccard": self.history.jaccard,
        }

    def figures(self) -> dict[str, Any]:
        return super().figures() | ({"history": self.history.figures()} if self.history else {})

    def _headline(self) -> Mapping[str, object]:
        return {name: value for name, value in super()._headline().items() if name != "history"}


def earlier_labels(nodes: Nodes, previous: NodeValues | None, column: str | None = None) -> Earlier | None:
    """Read the option. Whole numbers are handed on, other labels get unused ones, and a negative one is no group."""
    if previous is None or (given := _given(nodes, previous, column)) is None:
        return None
    labels = {label: _as_label(label) for label in (*given.names, *given.outside)}
    codes = dict[int | str, int]()
    merged = [-1 if (label := labels[name]) is None else codes.setdefault(label, len(codes)) for name in given.names]
    vanished = dict.fromkeys(str(label) for label in labels.values() if label is not None and label not in codes)
    wholes = [label for label in labels.values() if isinstance(label, int)]
    first_unused = 1 + max([*wholes, *_numbers_in_whole(nodes, previous)], default=-1)
    if isinstance(previous, Result) and (history := getattr(previous, "history", None)):
        first_unused = max(first_unused, history.first_unused)
    if first_unused + len(codes) + nodes.node_count > LARGEST_LABEL:
        raise InvalidOption(
            f"previous has the label {first_unused - 1}, which leaves no room for new ones below {LARGEST_LABEL:,}."
        )
    numbers = np.array([label if isinstance(label, int) else -1 for label in codes], np.int64)
    texts = np.flatnonzero(numbers < 0)
    numbers[texts] = first_unused + np.arange(len(texts))
    groups = np.array([*merged, -1], np.int32)[given.groups]
    is_single = np.bincount(groups[groups >= 0], minlength=len(codes)) == 1
    is_single[[codes[label] for name in given.outside if (label := labels[name]) in codes]] = False
    was_alone = np.append(is_single, False)[groups]
    return Earlier(
        groups=groups,
        names=tuple(map(str, codes)),
        numbers=numbers,
        first_unused=first_unused + len(texts),
        vanished=tuple(vanished),
        was_alone=was_alone,
        first_new=first_unused,
        fault=_fault(given) if codes else "gives no node of the graph a label",
    )


def _numbers_in_whole(nodes: Nodes, previous: NodeValues) -> set[int]:
    """Return the numbers that the attribute `previous` holds in the graph that a subgraph was taken from."""
    whole = whole_of(nodes)
    if isinstance(previous, str) and isinstance(whole, Graph) and whole is not nodes:
        return group_numbers(whole.node_attributes.get(previous, ()))
    return set()


def _fault(given: Labelling) -> str | None:
    """Describe the labels that are no numbers of groups, or return None if all are."""
    names = [name for name in given.names if isinstance(name, bool) or whole_number(name) is None]
    return f"holds values that are no numbers of groups ({listing(names, 3)})" if names else None


def _given(nodes: Nodes, previous: NodeValues, column: str | None) -> Labelling | None:
    """Return None on a first run, when no node of the database has a label."""
    whole = whole_of(nodes)
    if not (isinstance(previous, str) and isinstance(whole, Graph) and previous in whole.origin.outside_labels):
        return labelling(nodes, previous, "previous", column)
    labels, outside = whole.node_attributes[previous], whole.origin.outside_labels[previous]
    if not outside and all(label is None for label in labels):
        logging.getLogger("graphkit").warning("No node has %r yet, so there are no earlier numbers to keep.", previous)
        return None
    by_id = {node: -1 if label is None else label for node, label in zip(whole.ids, labels, strict=True)}
    given = labelling(nodes, by_id, "previous")
    return given._replace(outside=(*given.outside, *outside))


def _as_label(label: Hashable) -> int | str | None:
    if (whole := whole_number(label)) is None:
        return str(label)
    return whole if whole >= 0 else None


class _Overlaps(NamedTuple):
    """The pairs of a group and an earlier one that share nodes, the largest first."""

    groups: Ints
    earlier: Ints
    shared: Longs

    def where(self, is_wanted: Any) -> "_Overlaps":
        return _Overlaps(self.groups[is_wanted], self.earlier[is_wanted], self.shared[is_wanted])


def matched(labels: Ints, earlier: Earlier | None) -> tuple[Ints, History | None]:
    """Renumber `labels`, which have no gaps, after the earlier groups. A label of -1 stays.

    The new labels have 64 bits if a number needs them, so they must not reach a kernel or index an array.
    """
    if earlier is None:
        return labels, None
    with timed("matching"):
        count = group_count(labels)
        sizes = np.bincount(labels[labels >= 0], minlength=count)
        # A node that leaves its group to stand alone is no split, and a lone one that joins a group is no merger.
        is_alone = np.append(sizes == 1, False)[labels]
        has_both = (labels >= 0) & (earlier.groups >= 0)
        is_only_known = np.append(np.bincount(labels[has_both], minlength=count) == 1, False)[labels]
        is_shared = has_both & np.where(earlier.was_alone, is_only_known, ~is_alone)
        now, before = labels[is_shared], earlier.groups[is_shared]
        shared_sizes = np.bincount(now, minlength=count)
        earlier_sizes = np.bincount(before, minlength=len(earlier.names))
        overlaps = _overlaps(now, before, count, len(earlier.names))
        inherited = _inherited(overlaps, shared_sizes)
        is_new = inherited < 0
        numbers = np.append(earlier.numbers, 0)[inherited]
        numbers[is_new] = earlier.first_unused + np.arange(np.count_nonzero(is_new))
        links = overlaps.where(
            (inherited[overlaps.groups] == overlaps.earlier)
            | (2 * overlaps.shared > earlier_sizes[overlaps.earlier])
            | (2 * overlaps.shared >= sizes[overlaps.groups])
        )
        events, order = _events(links, inherited, shared_sizes, earlier_sizes), np.argsort(numbers)
        events = np.where(sizes == 1, "alone", events)
        parents = [list[str]() for _ in range(count)]
        for group, parent in zip(links.groups.tolist(), links.earlier.tolist(), strict=True):
            parents[group].append(earlier.names[parent])
        first, jaccard = links.where(np.unique(links.groups, return_index=True)[1]), np.zeros(count)
        jaccard[first.groups] = first.shared / (
            shared_sizes[first.groups] + earlier_sizes[first.earlier] - first.shared
        )
        ended = np.setdiff1d(earlier.groups[(earlier.groups >= 0) & ~earlier.was_alone], inherited)
        history = History(
            events=tuple(events[order].tolist()),
            parents=tuple(tuple(parents[group]) for group in order),
            jaccard=jaccard[order],
            ended=(*(earlier.names[group] for group in ended), *earlier.vanished),
            shared_nodes=len(now),
            unchanged_nodes=int(np.count_nonzero(inherited[now] == before)),
            first_unused=earlier.first_unused + int(np.count_nonzero(is_new)),
            first_new=earlier.first_new,
            fault=earlier.fault,
        )
        return as_labels(np.append(numbers, -1))[labels], history


def _overlaps(now: Ints, before: Ints, count: int, earlier_count: int) -> _Overlaps:
    table = coo_array((np.ones(len(now), np.int64), (now, before)), shape=(count, earlier_count)).tocsr().tocoo()
    return _Overlaps(table.row, table.col, table.data).where(np.argsort(-table.data, kind="stable"))


def _inherited(overlaps: _Overlaps, sizes: Longs) -> Longs:
    """Return the earlier group whose number each group takes, or -1. The larger overlap has the first claim."""
    is_candidate = overlaps.shared >= CONFIG.second_choice_share * sizes[overlaps.groups]
    is_candidate[np.unique(overlaps.groups, return_index=True)[1]] = True
    candidates, inherited, taken = overlaps.where(is_candidate), [-1] * len(sizes), set[int]()
    for group, earlier in zip(candidates.groups.tolist(), candidates.earlier.tolist(), strict=True):
        if inherited[group] < 0 and earlier not in taken:
            inherited[group] = earlier
            taken.add(earlier)
    return np.array(inherited, np.int64)


def _events(links: _Overlaps, inherited: Longs, sizes: Longs, earlier_sizes: Longs) -> Any:
    """Name what happened to each group, from the links to the earlier groups that it comes from."""
    count, has_number = len(sizes), inherited >= 0
    side = links.where(inherited[links.groups] != links.earlier)
    gained = np.bincount(side.groups, side.shared, count)
    lost = np.bincount(side.earlier, side.shared, len(earlier_sizes))
    has_split = np.append(lost >= CONFIG.minor_share * earlier_sizes, False)
    has_sibling = np.bincount(links.earlier, minlength=len(earlier_sizes))[links.earlier] > 1
    is_splinter = np.bincount(links.groups, has_sibling, count) > 0
    is_merged = (np.bincount(links.groups, minlength=count) > 1) & (gained >= CONFIG.minor_share * sizes)
    is_split = np.where(has_number, has_split[inherited], is_splinter)
    return np.select([is_merged, is_split, has_number], ["merged", "split", "kept"], "new")
