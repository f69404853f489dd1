"""The number of parts that a labelling was meant to have. An empty part has no label, but it spoils the balance."""

import os
import re

from graphkit.arguments.node_groups import Labelling, has_column, labelling
from graphkit.io.node_files import GROUPS, file_values
from graphkit.io.stores import read_values
from graphkit.model.graph import Graph
from graphkit.model.numbering import whole_number
from graphkit.model.options import NodeValues

_STATED_PARTS = re.compile(r"\.[en]?part\.(\d{1,9})(\.(gz|bz2|xz))?$")


def labelling_with_parts(graph: Graph, labels: NodeValues) -> tuple[Labelling, int]:
    """Return the groups, and their number with any empty parts.

    Only partitions have empty parts: a file with a number on each line, and a column or attribute named `part`. Other
    labels, such as communities that keep their numbers, may have gaps that mean nothing.
    """
    if not isinstance(labels, os.PathLike):
        given = labelling(graph, labels, "labels")
        is_partition = isinstance(labels, str) and labels == "part"
        return given, _numbered_parts(given) if is_partition else len(given.names)
    stored = read_values(labels)
    given = labelling(graph, file_values(stored, graph.ids, "labels", GROUPS), "labels")
    if stated := _STATED_PARTS.search(os.fspath(labels)):
        return given, max(int(stated[1]), len(given.names))
    has_parts = has_column(stored, "part") and not (has_column(stored, "labels") or has_column(stored, GROUPS.usual))
    is_partition = has_parts or not hasattr(stored, "items")
    return given, _numbered_parts(given) if is_partition else len(given.names)


def _numbered_parts(given: Labelling) -> int:
    """Return one more than the highest label if the labels can be parts counted from 0, and else how many there are."""
    numbers = [number for number in map(whole_number, given.names) if number is not None]
    if len(numbers) == len(given.names) and min(numbers) == 0 and max(numbers) < len(given.groups):
        return max(max(numbers) + 1, len(numbers))
    return len(given.names)
