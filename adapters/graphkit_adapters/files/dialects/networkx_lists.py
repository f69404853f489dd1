"""The text files that networkx writes: edge lists with a dictionary of attributes, and adjacency lists."""

import ast
import json
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network, by_attribute
from graphkit_adapters.files.dialects import recognition
from graphkit_adapters.files.dialects.lines import (
    SAMPLE,
    filled_cells,
    load_lines,
    matches,
    refuse_first,
    without_comments,
)
from graphkit_adapters.files.tables.cells import parse_ids
from graphkit_adapters.files.tables.networks import edges_of
from graphkit_adapters.files.text import Lines, flags

_NUMPY_SCALAR = r"np\.(?:float|u?int)\d+\(([^()]*)\)"
_BLANKS_IN_NAMES = "If names hold blanks, write the file with a tab as the delimiter."


def read_edge_list(path: Path, request: Request) -> Edges:
    every_line = load_lines(path)
    # networkx writes no comment here, so "#tag x {}" is an edge.
    lines = every_line.where(~matches(every_line.items, "^#") | matches(every_line.items, r"^#[^\s#].*\}$"))
    if not len(lines.numbers):
        raise InvalidInput("there are no edges.")
    refuse_first(matches(lines.items, r"\{[^}]*$"), lines.numbers, "the attributes lack their closing brace.")
    names, records = _split_off_attributes(lines)
    sample = names.items[:SAMPLE].to_pylist()
    fitting = (mark for mark in "\t ,;|" if all(len(recognition.cells_of(text, mark)) == 2 for text in sample))
    cells = filled_cells(names, next(fitting, " "))
    refuse_first(cells.widths != 2, cells.lines, f"an edge needs two nodes before its attributes. {_BLANKS_IN_NAMES}")
    if len(cells.lines) != len(records):
        raise InvalidInput("a line has attributes but no nodes.")
    ids, (sources, targets) = parse_ids([cells.column(0)], [cells.column(1)])
    return _edges(ids, sources, targets, records, request, len(every_line.numbers) - len(lines.numbers))


def read_adjacency_list(path: Path, request: Request) -> Edges:
    every_line = load_lines(path)
    if matches(every_line.items[1:2], recognition.NETWORKX_STAMP).any():  # The line above holds the command.
        lines = every_line.where(~matches(every_line.items, r"^#(\s|$)") & (every_line.numbers > every_line.numbers[0]))
    else:
        lines = without_comments(every_line)
    if not len(lines.numbers):
        raise InvalidInput("there are no nodes.")
    sample, comment_count = lines.items[:SAMPLE].to_pylist(), len(every_line.numbers) - len(lines.numbers)
    if recognition.is_multiline_adjacency_list(sample):
        return _read_multiline(lines, request, comment_count)
    cells = filled_cells(lines, recognition.adjacency_separator(sample))
    rows, positions = cells.tails(1)
    nodes, neighbours = cells.column(0), cells.texts.take(positions)
    if matches(nodes, ":$").all():
        nodes = pc.utf8_rtrim(nodes, ":")
    is_cut_tuple = matches(nodes, r"^\([^)]*$")
    refuse_first(is_cut_tuple, cells.lines, f"a name is cut in two. {_BLANKS_IN_NAMES}")
    is_no_name = matches(neighbours, r"^(\{|->$|[:-]$|-?\d*\.\d+$)|[,:]\d") & ~flags(pc.is_in(neighbours, nodes))
    if not matches(nodes, r"[.,:]\d").any():
        problem = "an adjacency list holds only names. For a table with weights, set format to edges."
        refuse_first(is_no_name, cells.lines[rows], problem)
    ids, (heads, targets) = parse_ids([nodes], [neighbours])
    return _edges(ids, heads[rows], targets, [], request, comment_count)


def _read_multiline(lines: Lines, request: Request, comment_count: int) -> Edges:
    is_node = ~matches(lines.items, r"\}$")
    neighbours, records = _split_off_attributes(lines.where(~is_node))
    node_lines = lines.where(is_node)
    found = pc.extract_regex(node_lines.items, r"^(?P<name>.*\S)\s+(?P<degree>\d{1,9})$")
    refuse_first(flags(found.is_null()), node_lines.numbers, "a node and its degree are expected.")
    names, degrees = found.flatten()
    listed = np.diff(np.flatnonzero(is_node), append=len(is_node)) - 1
    is_miscounted = listed != pc.cast(degrees, pa.int64()).to_numpy()
    refuse_first(is_miscounted, node_lines.numbers, "the node's degree differs from the neighbours below it.")
    ids, (heads, targets) = parse_ids([names], [neighbours.items])
    return _edges(ids, np.repeat(heads, listed), targets, records, request, comment_count)


def _edges(ids: Any, sources: Any, targets: Any, records: list[Any], request: Request, comment_count: int) -> Edges:
    """These files do not say whether the graph was directed."""
    attributes = by_attribute(records)
    network = Network(
        ids=ids, sources=sources, targets=targets, directed=None, node_attributes={}, edge_attributes=attributes
    )
    return edges_of(network, request, comment_lines_skipped=comment_count)


def _split_off_attributes(lines: Lines) -> tuple[Lines, list[dict[Any, Any]]]:
    """Return what stands before each line's dictionary, and the dictionaries."""
    halves = pc.split_pattern(lines.items, "{", max_splits=1)
    names = pc.utf8_rtrim(pc.list_element(halves, 0), " \t,;|")
    bodies = pc.binary_join(pc.list_slice(halves, 1), "")
    texts = pc.binary_join_element_wise("{", pc.if_else(pc.equal(bodies, ""), "}", bodies), "")
    encoded = pc.replace_substring_regex(texts, _NUMPY_SCALAR, r"\1").dictionary_encode()
    distinct, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    records = _as_json(distinct) or [_as_python(text) for text in distinct]
    is_bad = np.array([not isinstance(record, dict) for record in records], bool)[codes]
    refuse_first(is_bad, lines.numbers, "the attributes are not a Python dictionary.")
    return Lines(names, lines.numbers), [records[code] for code in codes.tolist()]


def _as_json(texts: list[str]) -> list[Any] | None:
    """Most dictionaries are JSON but for their quotes, and JSON's parser is far quicker than Python's."""
    joined = ",".join(texts)
    if not re.search(r'["\\]', joined):
        with suppress(ValueError, RecursionError):
            records: list[Any] = json.loads("[" + joined.replace("'", '"') + "]")
            return records if len(records) == len(texts) else None
    return None


def _as_python(text: str) -> dict[Any, Any] | None:
    """Nothing is run: a value that is no literal, such as a date, is kept as its text."""
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):  # Python warns of unknown escapes, which it keeps.
            tree = ast.parse(text, mode="eval").body
        if isinstance(tree, ast.Dict):
            pairs = zip(tree.keys, tree.values, strict=True)
            return {ast.literal_eval(key or ""): _literal(value) for key, value in pairs}
    return None


def _literal(value: ast.expr) -> object:
    try:
        return ast.literal_eval(value)
    except ValueError:
        return ast.unparse(value)
