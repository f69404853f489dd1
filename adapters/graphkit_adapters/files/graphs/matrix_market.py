"""Matrix Market files, parsed by SciPy. Nodes are numbered from 1, as in the file."""

import io
import re
from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from graphkit.adapter import Request
from graphkit.model.edges import Edges, check_size
from graphkit.model.errors import InvalidInput
from graphkit_adapters import matrices
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.unpacking import check_claim, whole_file

MAX_BYTES = 2**33
SIGNATURE = rb"(?i)%%? ?MatrixMarket\s"  # Network Repository's files have a single percent sign.

_BANNER = b"%%MatrixMarket "
_TOP = re.compile(rb"(?:\s*+%.*\n)*+\s*+.*\n")
_WHOLE, _REAL = rb"[+-]?\d+", rb"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|(?i:nan|inf(?:inity)?))"
_PLAIN_FORMS = {_WHOLE: rb"[0-9]++", _REAL: rb"-?+[0-9]++\.?+[0-9]*+(?:[eE][+-]?+[0-9]++|)"}


def read_matrix_market(path: Path, request: Request) -> Edges:
    from scipy.io import mminfo, mmread

    content = whole_file(path, MAX_BYTES).removeprefix(BOM_UTF8).rstrip() + b"\n"
    if not content.startswith(_BANNER) and (banner := re.match(SIGNATURE, content[:100].lstrip())):
        content = _BANNER + content[content.index(banner[0]) + banner.end() :]
    with parsing("Matrix Market"):
        rows, columns, entries, layout, field, symmetry = mminfo(io.BytesIO(content))
    if rows != columns or field == "complex":
        raise InvalidInput(f"a graph's matrix is square and real, but this is {rows:,}x{columns:,} and {field}.")
    check_claim(rows, len(content))
    check_size(rows, entries)
    is_sparse = layout == "coordinate"
    triangle = rows * (rows - 1 if symmetry == "skew-symmetric" else rows + 1) // 2
    promised = entries if is_sparse or symmetry == "general" else triangle
    value = [] if field == "pattern" else [_WHOLE if "integer" in field else _REAL]
    cells = [_WHOLE, _WHOLE, *value] if is_sparse else value
    header = top[0] if (top := _TOP.match(content)) else b""
    if (listed := _count_entries(content, len(header), cells, field)) != promised:
        hint = " Is the file cut short?" if listed < promised else ""
        line = content.count(b"\n")
        raise InvalidInput(f"line {line}: the header promises {promised:,} entries, but there are {listed:,}.{hint}")
    notes = {"comment_lines_skipped": len(re.findall(rb"\n[ \t]*+%", header))}
    with parsing("Matrix Market"):
        matrix = mmread(io.BytesIO(content))
    if is_sparse and symmetry != "general":
        matrix, notes["mirrored_entries_merged"] = _without_mirrored(matrix, entries)
    edges = matrices.read(matrix, request)
    return replace(edges, ids=range(1, rows + 1), notes={**edges.notes, **notes})


def _without_mirrored(matrix: Any, listed: int) -> tuple[Any, int]:
    """A symmetric matrix should list one triangle. SciPy mirrors what is listed, and so doubles what is in both."""
    rows, columns = matrix.row[:listed], matrix.col[:listed]  # SciPy appends the mirror images.
    if (rows >= columns).all() or (rows <= columns).all():
        return matrix, 0
    keys = np.maximum(matrix.row, matrix.col).astype(np.int64) * matrix.shape[0] + np.minimum(matrix.row, matrix.col)
    is_image = np.arange(len(keys)) >= listed
    is_lower = (matrix.row > matrix.col) & ~is_image
    is_twice = np.isin(keys, np.intersect1d(keys[is_lower], keys[(matrix.row < matrix.col) & ~is_image]))
    own, images, kept = (
        coo_array((matrix.data[chosen], (matrix.row[chosen], matrix.col[chosen])), matrix.shape)
        for chosen in (is_twice & ~is_image, is_twice & is_image, ~(is_twice & is_image))
    )
    if (unequal := coo_array(own.tocsr() - images.tocsr())).nnz:
        one, other = unequal.row[0] + 1, unequal.col[0] + 1
        raise InvalidInput(f"the entries {one} {other} and {other} {one} differ, so the header must say general.")
    return kept, own.nnz // 2


def _count_entries(content: bytes, start: int, cells: list[bytes], field: str) -> int:
    """Refuse any other line: SciPy stops at the first character that it does not expect, and would read 0,5 as 0."""
    # Programs write lines of a few plain forms, which a pattern with few choices passes several times as fast.
    plain_entry = b" ".join(_PLAIN_FORMS[cell] for cell in cells) + rb"\r?+\n"
    unchecked = _end_of_run(plain_entry, content, start) if cells else start
    entry = rb"[ \t]*+(?:" + rb"[ \t]++".join(cells) + rb")?[ \t\r]*+\n"
    if (end := _end_of_run(entry, content, unchecked)) < len(content):
        line, text = content.count(b"\n", 0, end) + 1, content[end : content.index(b"\n", end)]
        raise InvalidInput(f"line {line}: {text.decode().strip()!r:.60} is no entry of a {field} matrix.")
    return content.count(b"\n", start) - len(re.findall(rb"\n(?=[ \t\r]*+\n)", b"\n" + content[unchecked:]))


def _end_of_run(line: bytes, content: bytes, start: int) -> int:
    run = re.compile(rb"(?:%b)*+" % line).match(content, start)
    return run.end() if run else start
