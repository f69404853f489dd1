"""A table with a row for each node, as it is read and as it stays with the graph."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

INDEX = ""
"""The name of the column of row labels, which pandas and R leave unnamed."""

ID_WORDS = ("id", "nodeid", "vertexid", "node", "vertex", "nodes")
"""A column of one of these names holds ids and nothing else."""
NAME_WORDS = ("label", "name", "displayname", "preferredname", "sharedname", "nodelabel", "nodename", "fullname")


@dataclass(frozen=True, kw_only=True)
class NodeRows:
    """An adapter returns the table's columns, with None for an empty cell and no id picked or matched."""

    columns: Mapping[str, Sequence[Any]]
    texts: Mapping[str, Sequence[str | None]] | None = None
    """The cells of a text table as they were typed, since 1.10 is another id than 1.1."""
    lines: Sequence[int] | None = None
    """Each row's line in a text table."""
    notes: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of_frame(cls, frame: "pd.DataFrame") -> "NodeRows":
        levels = [frame.index.get_level_values(level).to_series() for level in range(frame.index.nlevels)]
        parts = [*levels, *(column for _, column in frame.items())]
        names = distinct_names([*(INDEX if name is None else str(name) for name in [*frame.index.names, *frame])])
        values = (part.astype(object).where(part.notna(), None).tolist() for part in parts)
        return cls(columns=dict(zip(names, values, strict=True)))

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"


@dataclass(frozen=True)
class JoinedTable:
    """The node table that a graph was read with."""

    attributes: Mapping[str, Sequence[Any]]
    """Its columns but the ids, in the order of the graph's nodes."""
    path: Path | None


def beside(attributes: Mapping[str, Sequence[Any]], taken: Collection[str]) -> dict[str, Sequence[Any]]:
    """Return the attributes, with input_ before each name that is taken."""
    renamed: dict[str, Sequence[Any]] = {}
    for name, values in attributes.items():
        free = name
        while free in taken or free in renamed or (free != name and free in attributes):
            free = f"input_{free}"
        renamed[free] = values
    return renamed


def distinct_names(names: Iterable[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for place, name in enumerate(names, 1):
        free = name
        while free in distinct:
            free = f"{free or 'column'}_{place}"
        distinct[free] = None
    return list(distinct)


def word_of(name: str) -> str:
    """Return a column's name without case or punctuation. neo4j-admin marks the ids with :ID."""
    return "id" if re.search(r":ID(\(.*\))?$", name) else re.sub(r"[\W_]", "", name).casefold()


def name_attributes(names: Iterable[str]) -> list[str]:
    """Return the attributes that name nodes for people, the likeliest first."""
    words = {name: word_of(name) for name in names if not name.startswith(":")}
    return [name for wanted in NAME_WORDS for name, word in words.items() if word == wanted]
