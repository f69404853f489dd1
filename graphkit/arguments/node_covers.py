"""Options that give sets of nodes, which may overlap."""

import csv
import os
import re
from collections.abc import Collection, Hashable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphkit.arguments.node_groups import labelling, member_sets, no_shared_node
from graphkit.model.errors import InvalidInput, InvalidOption, listing
from graphkit.model.graph import Graph
from graphkit.model.node_ids import NodeFinder
from graphkit.model.options import NodeValues
from graphkit.runtime.arrays import Longs

_Sets = Mapping[Hashable, Collection[Hashable]]

_SET_HEADING = re.compile(r"(?i)(complex|group|cluster|class|community|set|label|pathway)([ _]?name)?")


class Cover(NamedTuple):
    """The memberships of the graph's nodes. Every set has at least one."""

    nodes: Longs
    sets: Longs
    names: tuple[Hashable, ...]
    outside: int
    """How many nodes were named that the graph does not have."""

    @property
    def overlaps(self) -> bool:
        return bool(np.bincount(self.nodes).max() > 1)


def cover(graph: Graph, given: NodeValues, option: str) -> Cover:
    if (sets := member_sets(given)) is not None:
        return _of_sets(sets, graph, option)
    try:
        groups, names, outside = labelling(graph, given, option)
    except InvalidInput as error:
        # The readers of labels refuse a file that lists a node again.
        if not isinstance(given, os.PathLike) or "comes twice" not in str(error):
            raise
        try:
            rows = _rows(Path(given).expanduser().read_text("utf-8-sig"))
        except (UnicodeDecodeError, csv.Error):
            raise InvalidInput(f"{error} Sets that overlap are read from plain text in UTF-8.") from None
        return _of_sets(_sets_in(rows, NodeFinder(graph.ids), option), graph, option)
    nodes = np.flatnonzero(groups >= 0)
    return Cover(nodes, groups[nodes].astype(np.int64), names, len(outside))


def _of_sets(sets: _Sets, graph: Graph, option: str) -> Cover:
    try:
        named = list(dict.fromkeys(node for members in sets.values() for node in members))
    except TypeError as error:
        raise InvalidOption(f"A group of {option} must hold the ids of nodes: {error}.") from None
    found = zip(named, NodeFinder(graph.ids).positions(named), strict=True)
    positions = {node: position for node, position in found if position is not None}
    if not positions:
        raise no_shared_node(named, graph.ids, option)
    known = {name: {positions[node] for node in members if node in positions} for name, members in sets.items()}
    known = {name: members for name, members in known.items() if members}
    nodes = np.array([node for members in known.values() for node in members], np.int64)
    numbers = np.repeat(np.arange(len(known)), [len(members) for members in known.values()])
    return Cover(nodes, numbers, tuple(known), len(named) - len(positions))


def _rows(text: str) -> list[list[str]]:
    lines = [line for line in text.splitlines() if line.strip(",; \t") and not line.startswith("# ")]
    separator = "\t" if "\t" in text else max(" ,;", key=lambda mark: (sum(mark in line for line in lines), mark))
    cells = csv.reader(map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in cells]


def _sets_in(rows: list[list[str]], finder: NodeFinder, option: str) -> _Sets:
    """Read a row for each membership if only one column names nodes or there are two, and else a row for each set."""
    width = max(map(len, rows))
    node_columns = {place for row in rows for place, cell in enumerate(row) if finder.position(cell) is not None}
    if not node_columns:
        return dict(enumerate(rows))
    if len(node_columns) > 1 and width > 2:
        members = [[cell for cell in row if cell] for row in rows]
        names = [row[0] for row in members]
        are_named = 0 not in node_columns and len(set(names)) == len(names)
        return {row[0]: row[1:] for row in members} if are_named else dict(enumerate(members))
    table = [row + [""] * (width - len(row)) for row in rows if len(row) > 1]
    headed = [place for place, cell in enumerate(table[0]) if _SET_HEADING.fullmatch(cell)]
    node_column = min(node_columns - set(headed) or node_columns)
    others = headed or [place for place in range(width) if place != node_column]
    if len(others) > 1:
        raise InvalidOption(
            f"{option} could name its sets in any of the columns {listing(table[0][place] for place in others)}. "
            "Keep only one beside the ids, or name it 'group'."
        )
    sets: dict[Hashable, list[str]] = {}
    for row in table[bool(headed) :]:
        if row[others[0]] and row[node_column]:
            sets.setdefault(row[others[0]], []).append(row[node_column])
    return sets
