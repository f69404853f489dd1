"""A result's summary as text for a terminal."""

import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import click

from graphkit.model.errors import StoreError
from graphkit.model.formatting import readable, shortened

_LABEL_WIDTH = 36
_ID_COLUMNS = {"source", "target", "label", "node", "id", "group", "partner_source", "partner_target"}
_CELL_WIDTH = 70


def show(content: str | bytes) -> None:
    """Print text as a line, or bytes as they are."""
    try:
        click.echo(content, nl=isinstance(content, str))
    except OSError as error:
        discard_standard_output()
        raise StoreError(f"Cannot write to standard output: {error.strerror}.") from None


def discard_standard_output() -> None:
    """Python would otherwise try the failed write again as it exits, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def format_summary(title: str, summary: Mapping[str, Any]) -> str:
    figures = dict(summary)
    heading = f"{title}: {figures.pop('node_count'):,} nodes, {figures.pop('edge_count'):,} edges"
    # The weights are always named; other notes on the input are shown only where something happened.
    figures["input"] = {name: value for name, value in figures["input"].items() if value or name == "weight"}
    lines = [heading, *_lines(figures)]
    if figures["input"].get("unused_numeric_columns") and not figures["input"].get("weight"):
        lines.append("  Every edge counts as 1. To take the weights from an unused column, add --weight COLUMN.")
    return "\n".join(lines)


def _lines(figures: Mapping[str, Any]) -> Iterator[str]:
    for name, value in figures.items():
        label = name.replace("_", " ")
        if isinstance(value, Mapping):
            yield f"\n{label}"
            yield from _lines(value)
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            yield f"\n{label}"
            yield from format_table(value)
        else:
            yield f"  {label:<{_LABEL_WIDTH}}{readable(value)}"


def format_table(rows: list[Mapping[str, Any]]) -> Iterator[str]:
    cells = [
        [name.replace("_", " ") for name in rows[0]],
        *(
            [shortened(readable(value, name in _ID_COLUMNS), _CELL_WIDTH) for name, value in row.items()]
            for row in rows
        ),
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
