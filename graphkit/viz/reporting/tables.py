"""A report's tables. Each is cut to size, and says by how much."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from jinja2.utils import htmlsafe_json_dumps
from matplotlib.colors import to_hex

from graphkit.communities.evaluate import evaluate
from graphkit.model.errors import NotConverged
from graphkit.model.formatting import counted, shortened
from graphkit.model.graph import Graph, Nodes
from graphkit.model.result import Result
from graphkit.spectral.bottleneck import Bottleneck, bottleneck
from graphkit.viz.pictures.style import group_colours
from graphkit.viz.pictures.subject import Groups, leaders, name_of, strengths

_Result = TypeVar("_Result", bound=Result)

_MOST_GROUPS = 1_000
_MOST_EDGES = 20
_NAME_LENGTH = 40
_ID_LENGTH = 200
_NODES_AT_A_TIME = 500
_VECTOR_LENGTH = 3


class GroupRow(NamedTuple):
    label: int
    colour: str
    size: int
    conductance: float | None = None
    connectivity: float | None = None
    members: str = ""


class GroupTable(NamedTuple):
    groups: Groups
    rows: list[GroupRow]
    left_out: str


class WeakSpot(NamedTuple):
    found: Bottleneck
    members: str
    edges: list[tuple[str, str]]


class NodeIndex(NamedTuple):
    columns: list[str]
    batches: list[str]
    """Rows as JSON that is safe inside a script element."""
    left_out: str


def group_table(graph: Graph | None, groups: Groups) -> GroupTable:
    sizes, colours = groups.sizes, group_colours(graph, groups)
    shown = np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]
    rows = [GroupRow(label, to_hex(colours[label].tolist()), int(sizes[label])) for label in np.sort(shown).tolist()]
    if graph and rows:
        # The others are scored as lone nodes, which costs nothing.
        labels = np.where(np.isin(groups.labels, shown), groups.labels, len(sizes) + np.arange(graph.node_count))
        scores, best = _or_best(lambda: evaluate(graph, labels)), leaders(graph, groups, 3)
        places = {label: place for place, label in enumerate(scores.groups)}
        rows = [
            row._replace(
                conductance=scores.conductances[places[row.label]],
                connectivity=scores.connectivities[places[row.label]],
                members=_names(graph, best[row.label][best[row.label] >= 0].tolist(), row.size),
            )
            for row in rows
        ]
    rest = counted(len(sizes) - len(shown), f"smaller {groups.one}", f"smaller {groups.many}")
    nodes = counted(int(sizes.sum() - sizes[shown].sum()), "node")
    return GroupTable(groups, rows, f"Left out: {rest}, with {nodes}." if len(shown) < len(sizes) else "")


def bottleneck_of(graph: Graph, result: Result) -> WeakSpot:
    found = result if isinstance(result, Bottleneck) else _or_best(lambda: bottleneck(graph))
    side = np.flatnonzero(found.labels == 1)
    best = side[np.argsort(-strengths(graph)[side], kind="stable")[:6]].tolist()
    ends = {node for edge in found.edges[:_MOST_EDGES] for node in edge}
    places = {node: place for place, node in enumerate(graph.ids) if node in ends}
    edges = (
        sorted(map(places.__getitem__, edge), key=lambda end: -found.labels[end]) for edge in found.edges[:_MOST_EDGES]
    )
    return WeakSpot(
        found, _names(graph, best, len(side)), [(_name(graph, one), _name(graph, other)) for one, other in edges]
    )


def node_index(result: Result, graph: Graph | None, room: int) -> NodeIndex:
    """Return as many nodes as `room` bytes hold, the best connected first."""
    nodes, columns = result.source, result.columns()
    order = np.argsort(-strengths(graph), kind="stable") if graph else np.arange(nodes.node_count)
    columns = {"edges": np.diff(graph.indptr)} | columns if graph else columns
    batches: list[str] = []
    for first in range(0, len(order) if room > 0 else 0, _NODES_AT_A_TIME):
        some = order[first : first + _NODES_AT_A_TIME]
        cells = ([_cell(value) for value in values[some].tolist()] for values in columns.values())
        rows = list(zip((_full_name(nodes, node) for node in some.tolist()), *cells, strict=True))
        batch = htmlsafe_json_dumps(rows, ensure_ascii=False, separators=(",", ":"))
        if (room := room - len(batch.encode()) - 1) < 0:
            break
        batches.append(batch)
    kept = min(len(batches) * _NODES_AT_A_TIME, len(order))
    which = "best-connected" if graph else "first"
    note = (
        f"To keep the page small, it has only the {kept:,} {which} of the {len(order):,} nodes. A node table has all."
    )
    return NodeIndex(
        ["node", *(name.replace("_", " ") for name in columns)], batches, note if kept < len(order) else ""
    )


def _or_best(run: Callable[[], _Result]) -> _Result:
    """The page shows three digits, so a missed sixth need not stop it."""
    try:
        return run()
    except NotConverged as miss:
        best: _Result = miss.best
        return best


def _name(nodes: Nodes, node: int) -> str:
    return shortened(name_of(nodes, node), _NAME_LENGTH)


def _names(nodes: Nodes, some: list[int], total: int) -> str:
    return ", ".join(_name(nodes, node) for node in some) + (",\N{NO-BREAK SPACE}…" if total > len(some) else "")


def _full_name(nodes: Nodes, node: int) -> str:
    name, own = (shortened(each, _ID_LENGTH) for each in (name_of(nodes, node), nodes.ids[node]))
    return own if name == own else f"{name} ({own})"


def _cell(value: Any) -> object:
    if isinstance(value, list):
        shown = ", ".join(f"{entry:.3g}" for entry in value[:_VECTOR_LENGTH])
        return f"{shown}, …" if len(value) > _VECTOR_LENGTH else shown
    return (
        float(f"{value:.3g}")
        if isinstance(value, float)
        else ["no", "yes"][value]
        if isinstance(value, bool)
        else value
    )
