"""The heads of a result's tables, each with the whole table to download where that fits."""

import csv
import io
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from graphkit.analysis import Analysis
from graphkit.communities.roles import Roles
from graphkit.model.errors import NotConverged
from graphkit.model.formatting import readable, shortened
from graphkit.model.formulas import protected
from graphkit.model.graph import Graph, Nodes
from graphkit.model.palette import COLOURS, GREY
from graphkit.model.result import Result
from graphkit.model.tables import Table, ids_at
from graphkit.sparse.labels import leading_members
from graphkit.spectral.bottleneck import Bottleneck, bottleneck_beside
from graphkit.viz.pictures.style import colour_choices
from graphkit.viz.pictures.subject import communities_of, graph_of, groups_of, name_of, ranked_nodes, strengths
from graphkit.viz.reporting.payload import packed

_Result = TypeVar("_Result", bound=Result)

_MOST_GROUPS = 200
_MOST_EDGES = 20
_MOST_MEMBERS = 6
_NAME_LENGTH = 40
_CELL_LENGTH = 120
_DOWNLOAD_ROWS = 50_000
_DOWNLOAD_BYTES = 250_000
_TITLES = {
    "Connectivity": "Bridges",
    "CriticalEdges": "Critical edges",
    "SuggestedEdges": "Edges to add",
}
_MEANINGS = {
    "conductance": "Conductance is the share of a group's edge weight that leaves it: low means well set off.",
    "algebraic_connectivity": "High algebraic connectivity means tightly knit; 0 means one node or several pieces.",
    "jaccard": "Jaccard is the overlap with the earlier group, from 0 to 1.",
    "cut_off": "Cut off is how many nodes the loss would separate from the rest.",
    "chain_length": "A chain of bridges is listed once.",
    "value": "Value is the algebraic connectivity after the change.",
    "at_risk": "At risk is how many nodes are cut off if the partner edge is lost too.",
    "joined": "Joined is the size of the component that the edge connects.",
    "brokerage": "Brokerage is the weight of a node's edges to other groups, times its participation.",
    "participation": "Participation is 0 where all of a node's edges go to one group, and near 1 where they spread.",
}


class Row(NamedTuple):
    cells: list[str]
    colour: str = ""
    node: int | None = None
    """The node that a click shows."""


class Head(NamedTuple):
    name: str
    title: str
    columns: list[tuple[str, bool]]
    """Each heading, and whether its column holds numbers."""
    rows: list[Row]
    row_count: int
    note: str
    download: str


class WeakSpot(NamedTuple):
    found: Bottleneck
    members: str
    edges: list[tuple[str, str]]


def heads_of(result: Result, color: str | None) -> list[Head]:
    """Return the heads of the tables that have rows, with the result's main table first."""
    weak = result.connectivity if isinstance(result, Analysis) else result
    heads = [*_group_head(result, color), *_edge_head(weak), *_node_head(weak)]
    main = "ranked" if result.main_table() == "nodes" else result.main_table()
    return sorted(heads, key=lambda head: head.name != main and not isinstance(result, Analysis))


def _group_head(result: Result, color: str | None) -> Iterator[Head]:
    owner, groups, graph = result if result.GROUPS else communities_of(result), groups_of(result), graph_of(result)
    if not owner or not groups or not len(groups.sizes):
        return
    table = owner.table("groups", by=color if graph and color in graph.node_attributes else None)
    shown = np.argsort(-table["size"], kind="stable")[:_MOST_GROUPS]
    colours = np.array([*COLOURS, GREY])[colour_choices(graph, groups)[shown]].tolist()
    # Leading members and the make-up say what the left-out columns would.
    cells = {name: values[shown] for name, values in table.items() if not name.startswith("commonest")}
    head = _head("groups", groups.many.capitalize(), table, cells)
    pairs = zip(head.rows, colours, strict=True)
    yield head if color else head._replace(rows=[row._replace(colour=colour) for row, colour in pairs])


def _edge_head(result: Result) -> Iterator[Head]:
    if result.EDGES is None or not len((columns := result.edge_columns())["source"]):
        return
    table = result.table("edges")
    cells = {name: values[:_MOST_EDGES] for name, values in table.items() if not name.endswith("_name")}
    cells |= {end: _short_names(result.source, columns[end][:_MOST_EDGES]) for end in ("source", "target")}
    yield _head("edges", _TITLES.get(type(result).__name__, "Cut edges"), table, cells, columns["source"])


def _node_head(result: Result) -> Iterator[Head]:
    if not len(ranked := ranked_nodes(result)):
        return
    columns = result.columns()
    if isinstance(result, Roles):
        ranking: Table = {
            "group": result.labels,
            "brokerage": result.brokerage,
            "groups_reached": result.groups_reached,
        }
        title, columns = "Brokers", {**ranking, **columns}
    else:
        title, columns = "Critical nodes", {"cut_off": columns["cut_off"]}
    table = {"id": ids_at(result.ids, ranked)} | {name: values[ranked] for name, values in columns.items()}
    cells = {name: values[ranked[:_MOST_EDGES]] for name, values in columns.items()}
    yield _head("ranked", title, table, {"node": _short_names(result.source, ranked[:_MOST_EDGES])} | cells, ranked)


def _head(name: str, title: str, table: Table, cells: Table, nodes: Any = None) -> Head:
    texts = [[_cell(column, value) for value in values.tolist()] for column, values in cells.items()]
    rows = [
        Row(list(row), node=None if nodes is None else int(nodes[place]))
        for place, row in enumerate(zip(*texts, strict=True))
    ]
    columns = [(column.replace("_", " "), values.dtype.kind in "iuf") for column, values in cells.items()]
    note = " ".join(_MEANINGS[column] for column in cells if column in _MEANINGS)
    return Head(name, title, columns, rows, len(next(iter(table.values()))), note, _download(table))


def _cell(column: str, value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if column == "conductance" else readable(float(f"{value:.3g}"))
    is_count = isinstance(value, int) and not column.startswith(("group", "partner"))
    return readable(value) if is_count else shortened(value, _CELL_LENGTH)


def _download(table: Table) -> str:
    """Return the table as a packed CSV file, or nothing where that is too large."""
    if len(next(iter(table.values()))) > _DOWNLOAD_ROWS:
        return ""
    rows = zip(*(values.tolist() for values in table.values()), strict=True)
    writer = csv.writer(text := io.StringIO())
    writer.writerow(table)
    writer.writerows([protected(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    file = packed(text.getvalue().encode("utf-8-sig", errors="replace"))
    return file if len(file) <= _DOWNLOAD_BYTES else ""


def _short_names(nodes: Nodes, some: Any) -> Any:
    return np.array([short_name(nodes, node) for node in some.tolist()], object)


def bottleneck_of(graph: Graph, result: Analysis | Bottleneck) -> WeakSpot:
    """Describe the bottleneck. For an analysis, the search for one starts from its bisection."""
    found = result if isinstance(result, Bottleneck) else _or_best(lambda: bottleneck_beside(result.bisect, graph, 0))
    smaller_side = np.where(found.labels == 1, np.int32(0), np.int32(-1))
    (best,) = leading_members(smaller_side, 1, strengths(graph), _MOST_MEMBERS)
    cut = found.cuts[0]
    edges = zip(cut.target[:_MOST_EDGES].tolist(), cut.source[:_MOST_EDGES].tolist(), strict=True)
    return WeakSpot(
        found,
        _names(graph, best[best >= 0].tolist(), found.smaller_side_size),
        [(short_name(graph, one), short_name(graph, other)) for one, other in edges],
    )


def _or_best(run: Callable[[], _Result]) -> _Result:
    """The page shows three digits, so a missed sixth need not stop it."""
    try:
        return run()
    except NotConverged as miss:
        best: _Result = miss.best
        return best


def short_name(nodes: Nodes, node: int) -> str:
    return shortened(name_of(nodes, node), _NAME_LENGTH)


def _names(nodes: Nodes, some: list[int], total: int) -> str:
    """Semicolons separate the names, as in the group table, since a name such as "Smith, Ann" holds a comma."""
    return "; ".join(short_name(nodes, node) for node in some) + (";\N{NO-BREAK SPACE}…" if total > len(some) else "")
