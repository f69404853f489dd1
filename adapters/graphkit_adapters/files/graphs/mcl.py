"""The files of the program `mcl`: native matrices, tab files, abc lists and clusterings."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import NodeTable, Request, StoredValues
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput, StoreError
from graphkit.model.graph import Graph
from graphkit_adapters.files.columns import single_column
from graphkit_adapters.files.record import InputFile
from graphkit_adapters.files.tables.values import by_id, from_clusters
from graphkit_adapters.files.unpacking import check_claim, open_text

_HEADER = "(mclheader\nmcltype matrix\ndimensions {}x{}\n)\n"
_ENTRY = r"^(?P<index>[0-9]{1,18})(?::(?P<value>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?))?$"


class NativeMatrix(NamedTuple):
    row_ids: NDArray[np.int64]
    column_ids: NDArray[np.int64]
    rows: NDArray[np.int64]
    """Positions in `row_ids`, as `columns` are in `column_ids`."""
    columns: NDArray[np.int64]
    values: NDArray[np.float64]
    lines: NDArray[np.int64]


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
        notes={"weight": weight},
    )


def read_native_clusters(file: InputFile) -> StoredValues:
    matrix = read_native(file.path)
    ids, clusters = map(str, matrix.row_ids[matrix.rows]), map(str, matrix.columns)
    return by_id(zip(matrix.lines, ids, clusters, strict=True), "line")


def read_clusters(file: InputFile) -> StoredValues:
    """mcl's files have no quotes, comments or header."""
    return from_clusters((number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(file.lines, 1))


def read_native(path: Path) -> NativeMatrix:
    import pyarrow as pa
    import pyarrow.compute as pc

    from graphkit_adapters.files.text import flags

    with open_text(path) as file:
        text = re.sub(r"#.*", "", file.read())
    if not (header := re.search(r"\(mclheader\s[^()]*?dimensions\s+(\d{1,18})x(\d{1,18})", text)):
        raise InvalidInput("there is no (mclheader with dimensions. Is it a list of edges, to be read as abc?")
    if not (body := re.search(r"\(mclmatrix\s+begin([^()]*)\)", text)):
        raise InvalidInput(
            f"line {text.count(chr(10)) + 1}: the (mclmatrix is missing or never closed. Is the file cut short?"
        )
    row_ids, column_ids = _domain(text, "mclrows", int(header[1])), _domain(text, "mclcols", int(header[2]))
    by_line = pc.ascii_split_whitespace(
        pc.split_pattern(pa.array([body[1].replace("$", " $ ")], pa.large_string()), "\n").flatten()
    )
    is_word = flags(pc.not_equal(by_line.values, ""))
    words = by_line.values.filter(is_word)
    lines = pc.list_parent_indices(by_line).to_numpy()[is_word] + text.count("\n", 0, body.start(1)) + 1
    is_end, parsed = flags(pc.equal(words, "$")), pc.extract_regex(words, _ENTRY)
    if (is_bad := flags(parsed.is_null()) & ~is_end).any():
        place = is_bad.argmax()
        raise InvalidInput(f"line {lines[place]}: {words[place].as_py()!r:.40} is not an index, or index:weight.")
    if len(words) and not is_end[-1]:
        raise InvalidInput(f"line {lines[-1]}: the last column does not end in $.")
    is_head = np.concatenate([[True], is_end[:-1]])[: len(words)][~is_end]
    parsed, lines = parsed.filter(~is_end), lines[~is_end]
    indices = pc.cast(parsed.field("index"), pa.int64()).to_numpy()
    values = pc.cast(
        pc.if_else(pc.equal(parsed.field("value"), ""), "1", parsed.field("value")), pa.float64()
    ).to_numpy()
    columns = _positions(column_ids, indices[is_head], lines[is_head])[np.cumsum(is_head)[~is_head] - 1]
    rows = _positions(row_ids, indices[~is_head], lines[~is_head])
    return NativeMatrix(row_ids, column_ids, rows, columns, values[~is_head], lines[~is_head])


def save_native_graph(path: Path, graph: Graph) -> None:
    """Nodes are numbered in their order; a tab file holds their ids."""
    spans = zip(graph.indptr, graph.indptr[1:], strict=False)
    columns = (
        map("{}:{!r}".format, graph.indices[start:stop].tolist(), graph.weights[start:stop].tolist())
        for start, stop in spans
    )
    _save_native(path, _HEADER.format(graph.node_count, graph.node_count), columns)


def save_tab(path: Path, graph: Graph) -> None:
    path.write_text("".join(f"{number}\t{_label(node)}\n" for number, node in enumerate(graph.ids)), encoding="utf-8")


def save_abc(path: Path, graph: Graph) -> None:
    """A lone node is written with an edge of weight zero to itself."""
    names, arcs = [_label(node) for node in graph.ids], graph.adjacency.tocoo()
    lone = np.setdiff1d(np.arange(graph.node_count), np.concatenate([arcs.row, arcs.col]))
    triples = zip(arcs.row.tolist(), arcs.col.tolist(), arcs.data.tolist(), strict=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{names[a]}\t{names[b]}\t{weight!r}\n" for a, b, weight in triples if graph.directed or a < b)
        file.writelines(f"{names[node]}\t{names[node]}\t0\n" for node in lone.tolist())


def save_clusters(path: Path, table: NodeTable) -> None:
    path.write_text("".join("\t".join(map(_label, members)) + "\n" for members in _clusters(table)), encoding="utf-8")


def save_native_clusters(path: Path, table: NodeTable) -> None:
    numbers = [node for node in table.ids if isinstance(node, int) and node >= 0]
    if len(numbers) < len(table.ids):
        raise StoreError("A native matrix names nodes by whole numbers; for other ids, use the format clusters.")
    clusters, numbers = _clusters(table), sorted(numbers)
    domain = "" if numbers == list(range(len(numbers))) else f"(mclrows\n{' '.join(map(str, numbers))} $\n)\n"
    _save_native(path, _HEADER.format(len(numbers), len(clusters)) + domain, map(sorted, clusters))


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


def _domain(text: str, section: str, size: int) -> NDArray[np.int64]:
    check_claim(size, len(text))
    listed = re.search(rf"\((?:{section}|mcldoms)\s([\d\s]*)\$", text)
    ids = np.unique(np.array(listed[1].split(), np.int64)) if listed else np.arange(size)
    if len(ids) != size:
        raise InvalidInput(f"the header promises {size:,} nodes, but ({section} lists {len(ids):,}.")
    return ids


def _positions(domain: NDArray[np.int64], indices: NDArray[np.int64], lines: NDArray[np.int64]) -> NDArray[np.int64]:
    places = np.searchsorted(domain, indices)
    if (is_outside := np.append(domain, -1)[places] != indices).any():
        bad = is_outside.argmax()
        raise InvalidInput(f"line {lines[bad]}: the index {indices[bad]} is outside the header's dimensions.")
    return places
