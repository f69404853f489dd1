"""A summary, for people."""

from collections.abc import Iterator, Mapping
from typing import Any

_LABEL_WIDTH = 36
_LIST_LIMIT = 8
_ID_COLUMNS = {"source", "target", "label", "node"}  # an id takes no thousands separator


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
            yield f"  {label:<{_LABEL_WIDTH}}{_text(value)}"


def _table(rows: list[Mapping[str, Any]]) -> Iterator[str]:
    cells = [
        [name.replace("_", " ") for name in rows[0]],
        *([_text(value, name in _ID_COLUMNS) for name, value in row.items()] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _text(value: object, is_id: bool = False) -> str:
    match value:
        case None | []:
            return "none"
        case bool():
            return "yes" if value else "no"
        case int():
            return str(value) if is_id else f"{value:,}"
        case float():
            return f"{value:,.0f}" if 1e5 <= value < 1e15 else f"{value:,.6g}"
        case list():
            items = (
                f"({_text(item)})" if isinstance(item, list) else _text(item, True) for item in value[:_LIST_LIMIT]
            )
            return ", ".join(items) + (", ..." if len(value) > _LIST_LIMIT else "")
    text = str(value)
    return text if text.isprintable() else repr(text)
