"""The table that a command saves and shows."""

from collections.abc import Mapping
from typing import Any

import click
import numpy as np

from graphkit.catalog import Algorithm
from graphkit.cli.display import format_table
from graphkit.cli.parameters import file_or_name
from graphkit.model.errors import InvalidOption
from graphkit.model.formatting import counted
from graphkit.model.node_sets import plain
from graphkit.model.result import Result
from graphkit.model.tables import TableName, cells_of

_ROWS_SHOWN = 10


def table_parameters(algorithm: Algorithm) -> list[click.Option]:
    table = click.Option(
        ["--table"],
        type=click.Choice(list(algorithm.tables), case_sensitive=False),
        help="The table that --output saves, and that the summary shows.  [default for --output: nodes]",
    )
    by = click.Option(
        ["--by"],
        type=file_or_name,
        metavar="NAME|FILE",
        help="Show each group's composition by this node attribute or file of values. Implies --table groups.",
        hidden="groups" not in algorithm.tables,
    )
    return [table, by]


def chosen_table(given: Mapping[str, Any]) -> TableName:
    name: TableName = given["table"] or ("nodes" if given["by"] is None else "groups")
    if name != "nodes" and given["write"] and given["properties"]:
        raise InvalidOption(f"--properties cannot pick from both the {name} and the nodes that --write stores.")
    return name


def rows_for_json(result: Result, given: Mapping[str, Any]) -> list[dict[str, Any]]:
    table = result.table(chosen_table(given), by=given["by"])
    rows = zip(*map(cells_of, table.values()), strict=True)
    return [{name: cell and plain(cell) for name, cell in zip(table, row, strict=True)} for row in rows]


def lists_rows_of(table: TableName, name: str, figure: object) -> bool:
    """Return whether a figure of the summary is a list of the table's rows."""
    if not isinstance(figure, list):
        return False
    return name == table or (table == "edges" and any(isinstance(row, Mapping) and "source" in row for row in figure))


def format_head(result: Result, name: TableName, by: object, least_rows: int) -> str:
    """Return a table's first rows, or its largest groups. Their λ2 is left out where it would take an eigensolve."""
    wanted = None
    if name == "groups":
        unwanted = {"commonest", "commonest_share"} | ({"algebraic_connectivity"} - result.group_columns().keys())
        wanted = [column for column in result.column_types(name, by) if column not in unwanted]
    table = result.table(name, by=by, columns=wanted)
    if not (count := len(next(iter(table.values())))):
        return f"\n{name}: none"
    shown = max(_ROWS_SHOWN, least_rows)
    order = np.argsort(-table["size"], kind="stable") if name == "groups" else np.arange(count)
    cells = {column: cells_of(values[order[:shown]]) for column, values in table.items()}
    cells = {column: own for column, own in cells.items() if any(cell is not None for cell in own)}
    lines = [
        f"\n{name}",
        *format_table([dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]),
    ]
    if count > shown:
        lines.append(f"  ... {counted(count, 'row')} in all, which --table {name} -o FILE saves.")
    return "\n".join(lines)
