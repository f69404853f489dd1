"""A summary, for people."""

from collections.abc import Iterator, Mapping
from typing import Any

_LABEL_WIDTH = 36
_LIST_LIMIT = 8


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
        else:
            yield f"  {label:<{_LABEL_WIDTH}}{_text(value)}"


def _text(value: object) -> str:
    match value:
        case None:
            return "none"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if 1e5 <= value < 1e15 else f"{value:,.6g}"
        case list():
            return ", ".join(map(_text, value[:_LIST_LIMIT])) + (", ..." if len(value) > _LIST_LIMIT else "")
    text = str(value)
    return text if text.isprintable() else repr(text)
