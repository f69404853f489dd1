"""The files of the program `mcl`: native matrices, tab files, abc lists and clusterings."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import NodeTable, Request, StoredValues
from graphkit.model.edges import Edges, matrix_with_loops
from graphkit.model.errors import InvalidInput, StoreError
from graphkit.model.graph import Graph
from graphkit_adapters.files.columns import single_column
from graphkit_adapters.files.graphs import kernels
from graphkit_adapters.files.graphs.words import NoNumber, numbers, pieces, refuse_zero_bytes, whole_lines, word_borders
from graphkit_adapters.files.record import InputFile
from graphkit_adapters.files.tables.values import by_id, from_clusters
from graphkit_adapters.files.unpacking import check_claim, open_text

_BINARY = b"\x1b\xc2\x4d\xe8"
SIGNATURE = rb"(?:#.*\s++)*+\(mclheader\s|" + _BINARY

_HEADER = "(mclheader\nmcltype matrix\ndimensions {}x{}\n)\n"
_NO_ENDS = bytes.maketrans(b"$\n\t", b"   ")


class NativeMatrix(NamedTuple):
    row_ids: NDArray[np.int64]
    column_ids: NDArray[np.int64]
    rows: NDArray[np.int64]
    """Positions in `row_ids`, as `columns` are in `column_ids`."""
    columns: NDArray[np.int64]
    values: NDArray[np.float64]
    lines: NDArray[np.int64]
    notes: dict[str, int]


class _Entries(NamedTuple):
    indices: NDArray[np.int64]
    values: NDArray[np.float64]
    lines: NDArray[np.int64]
    is_head: NDArray[np.bool_]
    """Whether the entry names a column."""


def read_native_graph(path: Path, request: Request, tab: str | None = None) -> Edges:
    """A column lists the arcs that leave its node."""
    matrix = read_native(path)
    if not np.array_equal(matrix.row_ids, matrix.column_ids):
        raise InvalidInput(f"a graph's matrix is square, but this is {len(matrix.row_ids)}x{len(matrix.column_ids)}.")
    request.pick_node_attributes([])
    weight, ids = request.pick_weight(["weight"]), tuple(matrix.row_ids.tolist())
    return Edges(
        ids=ids if tab is None else _labelled(ids, Path(tab)),
        sources=matrix.columns,
        targets=matrix.rows,
        weights=matrix.values if weight else matrix.values != 0,
        place=lambda record: f"{path}: line {matrix.lines[record]}",
        notes={"weight": weight, **matrix.notes},
    )


def read_native_clusters(file: InputFile) -> StoredValues:
    matrix = read_native(file.path)
    ids, clusters = map(str, matrix.row_ids[matrix.rows]), map(str, matrix.columns)
    return by_id(zip(matrix.lines, ids, clusters, strict=True), "line")


def read_clusters(file: InputFile) -> StoredValues:
    """mcl's files have no quotes, comments or header."""
    return from_clusters((number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(file.lines, 1))


def read_native(path: Path) -> NativeMatrix:
    refuse_binary(content := b"".join(whole_lines(path)))
    text, comment_count = re.subn(rb"#.*", b"", content)
    refuse_zero_bytes(text)
    if not (header := re.search(rb"\(mclheader\s[^()]*?dimensions\s+(\d{1,18})x(\d{1,18})", text)):
        raise InvalidInput("there is no (mclheader with dimensions. Is it a list of edges, to be read as abc?")
    if not (body := re.search(rb"\(mclmatrix\s+begin([^()]*+)\)", text)):
        last_line = text.count(b"\n")
        raise InvalidInput(f"line {last_line}: the (mclmatrix is missing or never closed. Is the file cut short?")
    notes = {"comment_lines_skipped": comment_count + _free_lines(text, body)}
    row_ids, column_ids = _domain(text, "mclrows", int(header[1])), _domain(text, "mclcols", int(header[2]))
    listed, first_line = body[1], text.count(b"\n", 0, body.start(1)) + 1
    indices, values, lines, is_head = _plain_entries(listed, first_line) or _any_entries(listed, first_line)
    columns = _positions(column_ids, indices[is_head], lines[is_head])[np.cumsum(is_head)[~is_head] - 1]
    rows = _positions(row_ids, indices[~is_head], lines[~is_head])
    notes["column_values_ignored"] = int(np.count_nonzero(values[is_head] != 1))
    return NativeMatrix(row_ids, column_ids, rows, columns, values[~is_head], lines[~is_head], notes)


def _plain_entries(body: bytes, first_line: int) -> _Entries | None:
    """Return the entries several times as fast as `_any_entries`, if all are in their usual form."""
    room = len(body) // 2 + 1
    found = _Entries(np.empty(room, np.int64), np.empty(room), np.empty(room, np.int64), np.empty(room, bool))
    if (count := kernels.scan_entries(np.frombuffer(body, np.uint8), *found)) < 0:
        return None
    return _Entries(
        found.indices[:count], found.values[:count], found.lines[:count] + first_line, found.is_head[:count]
    )


def _any_entries(body: bytes, first_line: int) -> _Entries:
    def refuse(position: int, problem: str) -> NoReturn:
        line = first_line + body.count(b"\n", 0, position)
        word = body[:position][-40:].translate(_NO_ENDS).rsplit(b" ", 1)[-1] + body[position:][:40].split()[0]
        raise InvalidInput(f"line {line}: {word.decode(errors='replace')!r:.40} {problem}.")

    text, borders = np.frombuffer(body, np.uint8), word_borders(body.translate(_NO_ENDS).replace(b":", b" "))
    is_value = text[borders[:, 0] - 1] == ord(":")
    index_borders, value_borders = borders[~is_value], borders[is_value]
    has_value = text.take(index_borders[:, 1], mode="clip") == ord(":")
    colons, problem = np.flatnonzero(text == ord(":")), "is not an index, or index:weight"
    for expected in (index_borders[has_value, 1], value_borders[:, 0] - 1):
        if not np.array_equal(colons, expected):
            refuse(np.setdiff1d(colons, expected)[0], problem)
    parsed = []
    for own, dtype in ((index_borders, np.int64), (value_borders, np.float64)):
        try:
            parsed.append(numbers(pieces(body, own), dtype))
        except NoNumber as error:
            refuse(own[error.position, 0], problem)
    values, starts = np.ones(len(index_borders)), index_borders[:, 0]
    values[has_value] = parsed[1]
    ends = np.flatnonzero(text == ord("$"))
    columns = ends.searchsorted(starts)
    if len(starts) and columns[-1] == len(ends):
        refuse(starts[-1], "is the last entry, but no $ ends its column")
    lines = np.flatnonzero(text == ord("\n")).searchsorted(starts) + first_line
    return _Entries(parsed[0], values, lines, np.diff(columns, prepend=-1) > 0)


def refuse_binary(content: bytes) -> None:
    if content.startswith(_BINARY):
        raise InvalidInput("this is a binary mcl matrix. Make it text with: mcx convert FILE NEW_FILE")


def _free_lines(text: bytes, body: re.Match[bytes]) -> int:
    """Count the lines outside the sections. `mcl` allows any text there, but a column would be lost."""
    outside = text[: body.start()] + b"\n" * text.count(b"\n", *body.span()) + text[body.end() :]
    if count := outside.count(b"(mclmatrix"):
        raise InvalidInput(f"it holds {count + 1} matrices. Give a file with one.")
    outside = re.sub(rb"\(mcl[a-z]+\s[^()]*+\)", lambda section: b"\n" * section[0].count(b"\n"), outside)
    if stray := re.search(rb"(?m)^[ \t]*+\d[-+.:\deE \t]*+\$", outside):
        line = outside.count(b"\n", 0, stray.start()) + 1
        raise InvalidInput(f"line {line}: {stray[0].decode(errors='replace')!r:.40} is outside the matrix's sections.")
    return sum(map(bool, map(bytes.strip, outside.splitlines())))


def save_native_graph(path: Path, graph: Graph) -> None:
    """Nodes are numbered in their order; a tab file holds their ids."""
    matrix = matrix_with_loops(graph)
    spans = zip(matrix.indptr, matrix.indptr[1:], strict=False)
    columns = (
        map("{}:{!r}".format, matrix.indices[start:stop].tolist(), matrix.data[start:stop].tolist())
        for start, stop in spans
    )
    _save_native(path, _HEADER.format(graph.node_count, graph.node_count), columns)


def save_tab(path: Path, graph: Graph) -> None:
    path.write_text("".join(f"{number}\t{_label(node)}\n" for number, node in enumerate(graph.ids)), encoding="utf-8")


def save_abc(path: Path, graph: Graph) -> None:
    """A lone node is written with an edge of weight zero to itself."""
    names = [_label(node) for node in graph.ids]
    arcs = matrix_with_loops(graph).tocoo()
    lone = np.setdiff1d(np.arange(graph.node_count), np.concatenate([arcs.row, arcs.col]))
    triples = zip(arcs.row.tolist(), arcs.col.tolist(), arcs.data.tolist(), strict=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{names[a]}\t{names[b]}\t{weight!r}\n" for a, b, weight in triples if graph.directed or a <= b)
        file.writelines(f"{names[node]}\t{names[node]}\t0\n" for node in lone.tolist())


def save_clusters(path: Path, table: NodeTable) -> None:
    text = "".join("\t".join(map(_label, members)) + "\n" for members in _clusters(table))
    path.write_text(text, encoding="utf-8", errors="surrogateescape")


def save_native_clusters(path: Path, table: NodeTable) -> None:
    indices = [node for node in table.ids if isinstance(node, int) and node >= 0]
    if len(indices) < len(table.ids):
        raise StoreError("A native matrix names nodes by whole numbers; for other ids, use the format clusters.")
    clusters, indices = _clusters(table), sorted(indices)
    domain = "" if indices == list(range(len(indices))) else f"(mclrows\n{' '.join(map(str, indices))} $\n)\n"
    _save_native(path, _HEADER.format(len(indices), len(clusters)) + domain, map(sorted, clusters))


def _save_native(path: Path, header: str, columns: Iterable[Iterable[object]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{header}(mclmatrix\nbegin\n")
        file.writelines(f"{number:<4} {' '.join(map(str, entries))} $\n" for number, entries in enumerate(columns))
        file.write(")\n")


def _clusters(table: NodeTable) -> list[list[Any]]:
    members: dict[int, list[Any]] = {}
    for node, label in zip(table.ids, single_column(table, "community"), strict=True):
        members.setdefault(label, []).append(node)
    return [members[label] for label in sorted(members)]


def _label(node: object) -> str:
    if re.search(r"[\t\r\n]", text := str(node)):
        raise StoreError(f"The id {node!r} holds a tab or a line break, which mcl's files cannot.")
    return text


def _labelled(ids: tuple[int, ...], tab: Path) -> tuple[str, ...]:
    labels = {}
    try:
        with open_text(tab) as file:
            lines = list(file)
    except OSError:
        raise StoreError(f"Cannot read the tab file {tab}.") from None
    for number, line in enumerate(lines, start=1):
        if match := re.fullmatch(r"\s*(\d{1,18})\s+(\S.*?)\s*", line):
            labels[int(match[1])] = match[2]
        elif line.strip() and not line.lstrip().startswith("#"):
            raise InvalidInput(f"{tab}: line {number} must be an index, a tab and a label.")
    for node in ids:
        if node not in labels:
            raise InvalidInput(f"{tab} has no label for node {node}.")
    if len({labels[node] for node in ids}) < len(ids):
        raise InvalidInput(f"{tab} gives two nodes the same label.")
    return tuple(labels[node] for node in ids)


def _domain(text: bytes, section: str, size: int) -> NDArray[np.int64]:
    check_claim(size, len(text))
    listed = re.search(rb"\((?:%b|mcldoms)\s([^()]*+)" % section.encode(), text)
    if listed and not re.fullmatch(rb"(?:\s*+\d{1,18}+\b)*+\s*+\$\s*+", listed[1]):
        raise InvalidInput(f"({section} must list indices, and end in $.")
    ids = np.unique(np.array(re.findall(rb"\d+", listed[1]), np.int64)) if listed else np.arange(size)
    if len(ids) != size:
        raise InvalidInput(f"the header promises {size:,} nodes, but ({section} lists {len(ids):,}.")
    return ids


def _positions(domain: NDArray[np.int64], indices: NDArray[np.int64], lines: NDArray[np.int64]) -> NDArray[np.int64]:
    has_gaps = len(domain) and domain[-1] >= len(domain)
    places = np.searchsorted(domain, indices) if has_gaps else indices.clip(0, len(domain))
    if (is_outside := np.append(domain, -1)[places] != indices).any():
        bad = is_outside.argmax()
        raise InvalidInput(f"line {lines[bad]}: the index {indices[bad]} is outside the header's dimensions.")
    return places
