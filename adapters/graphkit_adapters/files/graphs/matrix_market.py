"""Matrix Market files, parsed by SciPy. Nodes are numbered from 1, as in the file."""

import io
import re
from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import Path

from graphkit.adapter import Request
from graphkit.model.edges import Edges, check_size
from graphkit.model.errors import InvalidInput
from graphkit_adapters import matrices
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.unpacking import check_claim, whole_file

MAX_BYTES = 2**33

_WHOLE, _REAL = rb"[+-]?\d+", rb"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|(?i:nan|inf(?:inity)?))"


def read_matrix_market(path: Path, request: Request) -> Edges:
    from scipy.io import mminfo, mmread

    content = whole_file(path, MAX_BYTES).removeprefix(BOM_UTF8).rstrip() + b"\n"
    with parsing("Matrix Market"):
        rows, columns, entries, layout, field, symmetry = mminfo(io.BytesIO(content))
    if rows != columns or field == "complex":
        raise InvalidInput(f"a graph's matrix is square and real, but this is {rows:,}x{columns:,} and {field}.")
    check_claim(rows, len(content))
    check_size(rows, entries)
    is_sparse = layout == "coordinate"
    listed = entries if is_sparse or symmetry == "general" else rows * (rows - 1) // 2
    if (lines := content.count(b"\n")) < listed + 2:
        raise InvalidInput(f"line {lines}: the header promises {listed:,} entries. Is the file cut short?")
    value = [] if field == "pattern" else [_WHOLE if "integer" in field else _REAL]
    _refuse_odd_lines(content, [_WHOLE, _WHOLE, *value] if is_sparse else value, field)
    with parsing("Matrix Market"):
        matrix = mmread(io.BytesIO(content))
    return replace(matrices.read(matrix, request), ids=range(1, rows + 1))


def _refuse_odd_lines(content: bytes, cells: list[bytes], field: str) -> None:
    """SciPy stops at the first character that it does not expect, so it would read 0,5 as 0."""
    entry = rb"[ \t]*+(?:" + rb"[ \t]++".join(cells) + rb")?[ \t\r]*+\n"
    sound = re.match(rb"(?:\s*+%.*\n)*+\s*+.*\n(?:" + entry + rb")*+", content)
    if (end := sound.end() if sound else 0) < len(content):
        line, text = content.count(b"\n", 0, end) + 1, content[end : content.index(b"\n", end)]
        raise InvalidInput(f"line {line}: {text.decode().strip()!r:.60} is no entry of a {field} matrix.")
