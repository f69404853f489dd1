"""METIS's graph and mesh files. Nodes and points are numbered from 1."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from graphkit.adapter import Excerpt, Request
from graphkit.model.edges import MAX_NODES, Edges, check_size
from graphkit.model.errors import InvalidInput, StoreError
from graphkit.model.graph import Graph
from graphkit_adapters.files.graphs import kernels, words
from graphkit_adapters.meshes.cells import CellBlock, Cells
from graphkit_adapters.meshes.graphs import MeshSource, mesh_edges

_METIS_4_CORNERS = {1: 3, 2: 4, 3: 8, 4: 4}  # triangles, tetrahedra, hexahedra and quadrilaterals
_MAX_PADDING = 32
"""Every cell is held as wide as the widest."""
_MAX_SPARSITY = 16
"""Points may be numbered with gaps, but every number up to the largest takes memory and a line of output."""


class _Body(NamedTuple):
    """The numbers below the header, line after line."""

    numbers: NDArray[Any]
    """They are integers if the file has nothing else, and floats otherwise."""
    widths: NDArray[np.int64]
    lines: NDArray[np.int64]

    @property
    def rows(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(len(self.widths), dtype=np.int32), self.widths)

    def first_rows(self, count: int, what: str) -> "_Body":
        """Return exactly `count` rows; only blank lines may follow."""
        if len(self.widths) < count:
            raise InvalidInput(f"the header promises {count:,} {what}, but only {len(self.widths):,} lines follow it.")
        if self.widths[count:].any():
            extra = np.argmax(self.widths[count:] > 0)
            problem = f"line {self.lines[count + extra]}: the header promises only {count:,} {what}."
            if len(blank := self.lines[:count][self.widths[:count] == 0]):
                problem += f" A blank line, such as line {blank[0]}, counts as one of them."
            raise InvalidInput(problem)
        return _Body(self.numbers, self.widths[:count], self.lines[:count])

    def leading(self, count: int, what: str) -> tuple[NDArray[np.float64], "_Body"]:
        """Return the first `count` numbers of each row, and the rest."""
        self.refuse(self.widths < count, f"there must be {what}")
        if not count or not len(self.widths):
            return np.empty((len(self.widths), 0)), self
        places = (np.cumsum(self.widths) - self.widths)[:, None] + np.arange(count)
        rest = _Body(np.delete(self.numbers, places.ravel()), self.widths - count, self.lines)
        return self.numbers[places].astype(np.float64), rest

    def refuse(self, is_bad: NDArray[np.bool_], problem: str) -> None:
        if is_bad.any():
            raise InvalidInput(f"line {self.lines[is_bad.argmax()]}: {problem}.")

    def as_positions(self, count: int, what: str) -> NDArray[np.int32]:
        is_bad = (self.numbers < 1) | (self.numbers > count)
        if self.numbers.dtype.kind == "f":
            is_bad |= self.numbers != np.floor(self.numbers)
        if is_bad.any():
            place = is_bad.argmax()
            line, number = self.lines[self.rows[place]], self.numbers[place]
            raise InvalidInput(f"line {line}: there is no {what} {number:.15g}; they run from 1 to {count:,}.")
        return self.numbers.astype(np.int32, copy=False) - 1


def read_metis_graph(path: Path, request: Request) -> Edges:
    header, body, comments = _parse(path, "node count, edge count, and perhaps format and constraint count", 2, 4)
    node_count, edge_count, code, constraints = (*header, 0, 0)[:4]
    check_size(node_count, edge_count)
    if set(f"{code:03}") - set("01") or code > 111 or (constraints and not code // 10 % 10):
        raise InvalidInput(f"the header's format {code:03} must be three digits of 0 or 1, flagging any node weights.")
    has_sizes, has_loads, has_weights = (digit == "1" for digit in f"{code:03}")
    sizes, body = body.first_rows(node_count, "nodes").leading(int(has_sizes), "a node size")
    loads, body = body.leading(max(constraints, 1) if has_loads else 0, "a weight for each constraint")
    weights = None
    if has_weights:
        body.refuse(body.widths % 2 == 1, "each neighbour must have an edge weight")
        weights = body.numbers[1::2].astype(np.float64)
        body = _Body(body.numbers[::2], body.widths // 2, body.lines)
    sources, targets = body.rows, body.as_positions(node_count, "node")
    _refuse_asymmetry(body, sources, targets, weights)
    if 2 * edge_count not in (len(sources), listed := int(np.count_nonzero(sources != targets))):
        raise InvalidInput(f"the header promises {edge_count:,} edges, but the lines list {listed // 2:,}.")

    once = np.flatnonzero(sources <= targets)
    weight = request.pick_weight(["weight"] if has_weights else [])
    attributes = {f"weight{number}": column for number, column in enumerate(loads.T, start=1)}
    attributes |= {"size": sizes[:, 0]} if has_sizes else {}
    names = [*request.pick_node_attributes(attributes), *(["size"] if has_sizes else [])]
    return Edges(
        ids=range(1, node_count + 1),
        sources=sources[once],
        targets=targets[once],
        weights=weights[once] if weights is not None and weight else None,
        node_weights=loads if has_loads else None,
        node_attributes={name: attributes[name] for name in names},
        oriented=False,
        place=lambda record: f"{path}: line {body.lines[sources[once[record]]]}",
        notes={"weight": weight, "comment_lines_skipped": comments},
    )


def read_metis_mesh(path: Path, request: Request, mesh_graph: str = "dual", common_points: int | None = None) -> Edges:
    header, body, comments = _parse(path, "cell count, and perhaps the number of weights a cell", 1, 2)
    check_size(header[0], 0)
    if not header[0]:
        raise InvalidInput("the mesh has no cells.")
    body, code = body.first_rows(header[0], "cells"), (*header, 0)[1]
    loads, body = body.leading(0 if _names_element_type(code, body) else code, "a weight for each constraint")
    body.refuse(body.widths == 0, "a cell needs points")
    limit = min(max(_MAX_SPARSITY * len(body.numbers), 2**24), MAX_NODES)
    if (is_past := body.numbers > limit).any():
        line = body.lines[body.rows[is_past.argmax()]]
        raise InvalidInput(f"line {line}: a point's number is past the limit of {limit:,}.")
    points = body.as_positions(limit, "point")
    is_too_wide = body.widths > max(_MAX_PADDING * len(points), 2**24) // len(body.widths)
    body.refuse(is_too_wide, "this cell has far more points than the others, past the limit")
    starts, corners = np.cumsum(body.widths) - body.widths, np.arange(body.widths.max(initial=1))
    if (body.widths < len(corners)).any():
        points = points[starts[:, None] + np.minimum(corners, body.widths[:, None] - 1)]
    rows = points.reshape(-1, len(corners)).astype(np.int64)
    request.pick_weight([])
    request.pick_node_attributes([])
    cells = Cells([CellBlock("polygon", rows)], int(points.max(initial=0)) + 1, has_shapes=False)
    node_weights = loads if loads.size and mesh_graph == "dual" else None
    edges = mesh_edges(MeshSource(cells, mesh_graph), common_points, {}, node_weights)
    return replace(edges, ids=range(1, len(edges.ids) + 1), notes={**edges.notes, "comment_lines_skipped": comments})


def save_metis_graph(path: Path, graph: Graph) -> None:
    if graph.directed:
        raise StoreError("A METIS file holds an undirected graph; read this one without directed=True.")
    has_weights = bool((graph.weights != 1).any())
    loads = (
        np.empty((graph.node_count, 0))
        if graph.node_weights is None
        else graph.node_weights.reshape(graph.node_count, -1)
    )
    if any(((values != np.floor(values)) | (values >= 2**31)).any() for values in (loads, graph.weights)):
        raise StoreError("A METIS file holds only whole weights below 2³¹; scale and round these first.")
    entries = np.column_stack([graph.indices + 1.0, graph.weights])[:, : 1 + has_weights].astype(np.int64)
    constraints = loads.shape[1]
    header = [graph.node_count, graph.edge_count, f"0{constraints > 0:d}{has_weights:d}"]
    if constraints > 1:
        header.append(constraints)
    rows = (
        own + entries[start:stop].ravel().tolist()
        for own, start, stop in zip(loads.astype(np.int64).tolist(), graph.indptr, graph.indptr[1:], strict=False)
    )
    _save_rows(path, header, rows)


def save_metis_mesh(path: Path, graph: Graph) -> None:
    source = graph.origin.evidence
    if isinstance(source, Excerpt):
        raise StoreError("A subgraph cannot be written as a mesh. Save it as a METIS graph.")
    if not isinstance(source, MeshSource):
        raise StoreError("This graph was not read from a mesh, so it cannot be written as one.")
    rows = (dict.fromkeys(row) for block in source.cells.main for row in (block.points + 1).tolist())
    _save_rows(path, [source.cells.count], rows)


def _save_rows(path: Path, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        print(*header, file=file)
        file.writelines(" ".join(map(str, row)) + "\n" for row in rows)


def _parse(path: Path, header_names: str, least: int, most: int) -> tuple[list[int], _Body, int]:
    """Return the header, the body, and the number of comment lines."""
    blocks, line_count = [_Body(np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0, np.int64))], 0
    for content in words.whole_lines(path):
        text = np.frombuffer(content, np.uint8)
        lines = line_count + 1 + np.arange(np.count_nonzero(text == ord("\n")))
        blocks.append(_whole_numbers(text, lines) or _any_numbers(content, line_count + 1))
        line_count += len(lines)
    numbers, widths, lines = map(np.concatenate, zip(*blocks, strict=True))
    if not widths.any():
        raise InvalidInput("the file is empty.")
    top = int(np.argmax(widths > 0))
    header = numbers[: widths[top]]
    if (
        not least <= len(header) <= most
        or not (np.isfinite(header) & (header >= 0) & (header == np.floor(header))).all()
    ):
        raise InvalidInput(f"line {lines[top]}: the header must be the {header_names}.")
    body = _Body(numbers[len(header) :], widths[top + 1 :], lines[top + 1 :])
    return [int(number) for number in header], body, line_count - len(lines)


def _whole_numbers(text: NDArray[np.uint8], lines: NDArray[np.int64]) -> _Body | None:
    """Return the block several times as fast as `_any_numbers`, unless it has a comment, a sign or a fraction."""
    numbers, widths = np.empty(len(text) // 2, np.int32), np.empty(len(lines), np.int64)
    count = kernels.scan_whole_numbers(text, numbers, widths)
    return None if count < 0 else _Body(numbers[:count].copy(), widths, lines)


def _any_numbers(content: bytes, first_line: int) -> _Body:
    words.refuse_zero_bytes(content)
    content = re.sub(rb"%.*", b" %", content)  # As in METIS, a comment may follow a line's numbers.
    text, borders = np.frombuffer(content, np.uint8), words.word_borders(content)
    stops = borders[:, 0].searchsorted(np.flatnonzero(text == ord("\n")))
    widths = np.diff(stops, prepend=0)
    is_mark = text[borders[:, 0]] == ord("%")
    has_comment = (widths > 0) & np.append(is_mark, False)[stops - 1]
    borders, widths = borders[~is_mark], widths - has_comment
    is_comment = has_comment & (widths == 0)
    try:
        numbers = words.numbers(words.pieces(content, borders), np.float64)
    except words.NoNumber as error:
        start, stop = borders[error.position]
        line, word = first_line + content.count(b"\n", 0, start), content[start:stop].decode(errors="replace")
        raise InvalidInput(f"line {line}: {word!r:.40} is not a number.") from None
    return _Body(numbers, widths[~is_comment], np.flatnonzero(~is_comment) + first_line)


def _names_element_type(code: int, body: _Body) -> bool:
    """Return whether a mesh's header ends in an element type, as in METIS 4, and not in a number of weights."""
    if (body.widths != _METIS_4_CORNERS.get(code)).any():
        return False
    rows = body.numbers.reshape(len(body.widths), -1)
    if not _uses_every_point(rows) or (np.diff(np.sort(rows), axis=1) == 0).any():
        return False
    if _uses_every_point(rows[:, code:]):
        raise InvalidInput(
            f"the header's {code} fits two readings: METIS 4's element type, and METIS 5's number of weights a cell. "
            "If it is the element type, delete it."
        )
    return True


def _uses_every_point(rows: NDArray[np.float64]) -> bool:
    used = np.unique(rows)
    return rows.size > 0 and np.array_equal(used, np.arange(1, len(used) + 1))


def _refuse_asymmetry(
    body: _Body, sources: NDArray[np.int32], targets: NDArray[np.int32], weights: NDArray[np.float64] | None
) -> None:
    bits = np.empty(0, np.int64) if weights is None else weights.view(np.int64)
    if kernels.hash_arcs(sources, targets, bits) == kernels.hash_arcs(targets, sources, bits):
        return
    values = np.ones(len(sources)) if weights is None else np.nan_to_num(weights)
    matrix = coo_array((values, (sources, targets)), shape=(len(body.widths),) * 2).tocsr()
    surplus = coo_array(matrix > matrix.T)
    if surplus.nnz:
        node, other = surplus.row[0] + 1, surplus.col[0] + 1
        how = "" if weights is None else " with the same weight"
        raise InvalidInput(
            f"line {body.lines[node - 1]}: node {node} lists {other}, but {other} does not list {node}{how}."
        )
