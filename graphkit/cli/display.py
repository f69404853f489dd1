"""A summary, for people."""

from collections.abc import Iterator, Mapping
from typing import Any

from graphkit.phrases import readable

_LABEL_WIDTH = 36
_ID_COLUMNS = {"source", "target", "label", "node"}


def format_summary(title: str, summary: Mapping[str, Any]) -> str:
    figures = dict(summary)
    heading = f"{title}: {figures.pop('node_count'):,} nodes, {figures.pop('edge_count'):,} edges"
    # Of the input, say which weights were used and only what else happened.
    figures["input"] = {name: value for name, value in figures["input"].items() if value or name == "weight"}
    return "\n".join([heading, *_lines(figures)])


def _lines(figures: Mapping[str, Any]) -> Iterator[str]:
    for name, value in figures.items():
        label = name.replace("_", " ")
        if isinstance(value, Mapping):
            yield f"\n{label}"
            yield from _lines(value)
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            yield f"\n{label}"
            yield from _table(value)
        else:
            yield f"  {label:<{_LABEL_WIDTH}}{readable(value)}"


def _table(rows: list[Mapping[str, Any]]) -> Iterator[str]:
    cells = [
        [name.replace("_", " ") for name in rows[0]],
        *([readable(value, name in _ID_COLUMNS) for name, value in row.items()] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
