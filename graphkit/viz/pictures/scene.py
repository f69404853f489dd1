"""Where a result's nodes lie, their colours, and what is marked. A plot and a report draw the same scene."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from graphkit.arguments.graphs import rows_of
from graphkit.io.node_files import as_number, in_node_order
from graphkit.io.value_tables import table_rows
from graphkit.model.errors import InvalidOption, listing
from graphkit.model.formatting import readable, shortened
from graphkit.model.graph import Graph
from graphkit.model.palette import COLOURS, GREY
from graphkit.model.result import Result
from graphkit.runtime.arrays import Floats, Longs
from graphkit.sparse.labels import distinct_labels
from graphkit.viz.layout import node_places
from graphkit.viz.pictures import style
from graphkit.viz.pictures.subject import Groups, graph_of, groups_of, marked_edges, marked_nodes

MAX_NODES = 100_000

_SHADES = 64
_MOST_NUMBERED_KINDS = 50  # Whole numbers with more distinct values are amounts, not labels.


class Colouring(NamedTuple):
    name: str
    palette: list[str]
    choices: Longs
    """Each node's place in the palette."""
    legend: list[tuple[str, str]]
    """Colours, with what each stands for."""


class Scene(NamedTuple):
    graph: Graph
    groups: Groups | None
    places: Floats
    colouring: Colouring
    marked_edges: Longs
    marked_nodes: Longs


def scene_of(result: Result, graph: Graph, pos: object, color: str | None, *, by_group: bool = True) -> Scene:
    """`by_group` lets the layout draw each group together."""
    groups, colouring = groups_of(result), colouring_of(result, color)
    labels = groups.labels if groups and by_group else None
    places = node_places(rows_of(graph), labels) if pos is None else given_places(result, pos)
    return Scene(graph, groups, places, colouring, marked_edges(result), marked_nodes(result))


def given_places(result: Result, pos: Any) -> Floats:
    """Return the coordinates from a mapping, an array with a row for each node, or the names of two attributes."""
    forms = "pos must be a mapping from nodes to (x, y), an array with a row for each node, or two attributes' names"
    if isinstance(pos := table_rows(pos), str):
        rows = list(_values(result, pos, "pos"))
    elif isinstance(pos, list | tuple) and pos and all(isinstance(name, str) for name in pos):
        rows = list(zip(*(_values(result, name, "pos") for name in pos), strict=True))
    elif isinstance(pos, Mapping):  # It may have more nodes, as it does for a result on a subgraph.
        rows = [pos.get(node) for node in result.ids]
    elif hasattr(pos, "itertuples"):
        by_node = {node: row for node, *row in pos.itertuples()}
        rows = [by_node.get(node) for node in result.ids]
    elif hasattr(pos, "__len__"):
        rows = in_node_order(np.fromiter(pos, object, len(pos)), result.ids, "pos", is_from_file=False)
    else:
        raise InvalidOption(f"{forms}, not a {type(pos).__name__}.")
    places = np.array([_point(row) for row in rows]).reshape(-1, 2)
    if len(lacking := np.flatnonzero(~np.isfinite(places).all(axis=1))):
        raise InvalidOption(
            f"pos lacks two finite numbers for {len(lacking):,} of the {len(rows):,} nodes: "
            f"node {result.ids[lacking[0]]!r} has {rows[lacking[0]]!r}."
        )
    return places


def _point(row: Any) -> tuple[float, float]:
    is_point = isinstance(row, list | tuple | np.ndarray) and len(row) in (2, 3)
    return (as_number(row[0]), as_number(row[1])) if is_point else (np.nan, np.nan)


def colouring_of(result: Result, color: str | None) -> Colouring:
    """Colour by the attribute or column given; else by the result's groups, or by its first column."""
    graph, groups, columns = graph_of(result), groups_of(result), result.columns()
    if color is not None:
        return _by_values(color, _values(result, color, "color"), graph)
    if groups:
        return _by_groups(groups, graph, [])
    name = next(iter(columns))
    if columns[name].dtype == bool or columns[name].ndim > 1 or len(marked_nodes(result)):
        return Colouring("", [COLOURS[4]], np.zeros(len(result.ids), np.int64), [])
    return _by_amounts(name.replace("_", " "), columns[name].astype(float))


def _values(result: Result, name: str, option: str) -> Sequence[Any]:
    attributes = result.source.node_attributes if isinstance(result.source, Graph) else {}
    if not isinstance(name, str):
        raise InvalidOption(f"{option} must be the name of a node attribute, not a {type(name).__name__}.")
    if name in attributes:
        return attributes[name]
    if name in (columns := result.columns()):
        return list(columns[name].tolist())
    raise InvalidOption(
        f"{option} names {name!r}, but the nodes have only {listing([*attributes, *columns])}. "
        f"Give read node_attributes=[{name!r}]."
    )


def _by_values(name: str, values: Sequence[Any], graph: Graph | None) -> Colouring:
    keys = [str(value) if not isinstance(value, Hashable) else value if value == value else None for value in values]
    kinds = [kind for kind, _ in Counter(keys).most_common() if kind is not None]
    numbers = np.array([as_number(kind) for kind in kinds if isinstance(kind, Real)])
    if 0 < len(numbers) == len(kinds) and (len(kinds) > _MOST_NUMBERED_KINDS or (numbers != numbers.round()).any()):
        return _by_amounts(name, np.array([as_number(key) for key in keys]))
    codes = {kind: code for code, kind in enumerate(kinds)}
    labels = np.array([codes.get(key, -1) for key in keys], np.int32)
    return _by_groups(
        Groups(labels, distinct_labels(labels).sizes, name, name),
        graph,
        [shortened(kind, 24) for kind in kinds[: len(COLOURS)]],
    )


def _by_groups(groups: Groups, graph: Graph | None, names: list[str]) -> Colouring:
    palette, choices = [*COLOURS, GREY], style.colour_choices(graph, groups)
    legend = [(palette[choice], name) for choice, name in zip(choices.tolist(), names, strict=False)]
    if names and (groups.labels < 0).any():
        legend.append((GREY, "no value"))
    return Colouring(groups.one, palette, choices[groups.labels], legend)


def _by_amounts(name: str, values: Floats) -> Colouring:
    """The scale leaves out the extreme hundredths, since a few outliers would give all other nodes one colour."""
    palette, is_known = [*style.shades(_SHADES), GREY], np.isfinite(values)
    known = values[is_known] if is_known.any() else np.zeros(1)
    low, high = np.quantile(known, [0.01, 0.99], method="nearest")
    if low == high:
        low, high = known.min(), known.max()
    shades = np.clip((values - low) / (high - low or 1) * (_SHADES - 1), 0, _SHADES - 1).round()
    legend = [
        (palette[round(share * (_SHADES - 1))], readable(float(f"{low + share * (high - low):.3g}")))
        for share in np.linspace(0, 1, 5 if high > low else 1).tolist()
    ]
    return Colouring(name, palette, np.where(is_known, shades, _SHADES).astype(np.int64), legend)
