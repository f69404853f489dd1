"""The nodes and the picture, as compressed JSON for the page's script."""

import base64
import json
import zlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.model.formatting import shortened
from graphkit.model.graph import Graph, Nodes
from graphkit.model.result import Result
from graphkit.viz.pictures import networks
from graphkit.viz.pictures.scene import MAX_NODES, Scene
from graphkit.viz.pictures.subject import name_of, strengths

_MOST_EDGES = 250_000
_BYTES_AN_EDGE = 4  # at most, once packed
_NAME_LENGTHS = (200, 60, 30, 15, 8, 4)
_NAMES_SHARE = 0.8  # of the room
_GRID = 2**17
_VECTOR_LENGTH = 3


class Payload(NamedTuple):
    parts: dict[str, str]
    columns: list[str]
    left_out: str
    picture_note: str


def packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 3)).decode()


def payload_of(result: Result, graph: Graph | None, scene: Scene | None, color: str | None, room: int) -> Payload:
    """Fill `room` bytes: first with places and names, then with the main columns, edges, and the other columns."""
    count, notes = len(result.ids), list[str]()
    kept = np.arange(min(count, MAX_NODES))
    if count > MAX_NODES:
        kept = np.argsort(-strengths(graph), kind="stable")[:MAX_NODES] if graph else kept
        which = "best-connected" if graph else "first"
        notes.append(f"The page has only the {MAX_NODES:,} {which} of the {count:,} nodes.")
    parts = {"scene": _json(_scene(scene))} if scene else {}

    def free() -> int:
        return room - sum(map(len, parts.values()))

    names = [_full_name(result.source, node) for node in kept.tolist()]
    for length in _NAME_LENGTHS:
        if len(text := _json([shortened(name, length) for name in names])) <= _NAMES_SHARE * free():
            break
    parts["names"] = text
    if length < _NAME_LENGTHS[0]:
        notes.append(f"Names are cut to {length} characters.")
    columns = ({"edges": np.diff(graph.indptr)} if graph else {}) | result.columns()
    if graph and color and color in graph.node_attributes:
        columns[f"{color} " if color in columns else color] = np.fromiter(graph.node_attributes[color], object, count)
    edge_room = min(min(scene.graph.edge_count, _MOST_EDGES) * _BYTES_AN_EDGE, free() // 2) if scene else 0
    shown: list[str] = []
    for name, values in columns.items():
        if len(text := _json(_cells(values[kept]))) <= free() - edge_room:
            parts[f"column{len(shown)}"] = text
            shown.append(name.replace("_", " "))
        else:
            notes.append(f"The column {name} is left out.")
    picture_note = ""
    if scene:
        ends = networks.drawn_edges(scene.graph, min(_MOST_EDGES, free() // _BYTES_AN_EDGE))
        # Small numbers pack well, so each node has its count of edges, and each edge the step from the last end.
        is_first = np.diff(ends[:, 0], prepend=-1) > 0
        steps = ends[:, 1] - np.where(is_first, ends[:, 0], np.roll(ends[:, 1], 1))
        parts["edges"] = _json([np.bincount(ends[:, 0], minlength=count).tolist(), steps.tolist()])
        picture_note = networks.note_on(scene, len(ends))
    return Payload(parts, ["node", *shown], " ".join([*notes, "A node table has all."] if notes else []), picture_note)


def _scene(scene: Scene) -> dict[str, object]:
    grid = (scene.places - scene.places.min(axis=0)) * (_GRID / (np.ptp(scene.places, axis=0).max() or 1))
    x, y = grid.round().astype(int).T.tolist()
    return {
        "x": x,
        "y": y,
        "degrees": np.diff(scene.graph.indptr).tolist(),
        "palette": scene.colouring.palette,
        "colours": scene.colouring.choices.tolist(),
        "named": networks.worth_naming(scene).tolist(),
        "markedNodes": scene.marked_nodes.tolist(),
        "markedEdges": scene.marked_edges.tolist(),
        "mark": networks.MARK,
    }


def _json(value: object) -> str:
    return packed(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))


def _full_name(nodes: Nodes, node: int) -> str:
    name, own = str(name_of(nodes, node)), str(nodes.ids[node])
    return own if name == own else f"{name} ({own})"


def _cells(values: NDArray[Any]) -> list[Any]:
    if values.ndim > 1:
        more = ", …" * (values.shape[1] > _VECTOR_LENGTH)
        return [", ".join(f"{entry:.3g}" for entry in row) + more for row in values[:, :_VECTOR_LENGTH].tolist()]
    match values.dtype.kind:
        case "f":
            return [f"{value:.3g}" for value in values.tolist()]
        case "b":
            return list(np.where(values, "yes", "no").tolist())
        case "O":
            return ["" if value is None else shortened(value, 60) for value in values]
    return list(values.tolist())
