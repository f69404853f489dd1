"""Files that give each node a value: partition files, two-column tables and mcl's clusterings."""

from collections.abc import Iterable
from pathlib import Path

from graphkit.errors import InvalidInput, listing
from graphkit_adapters.files.layout import find_separator, split_line
from graphkit_adapters.files.mcl import read_native
from graphkit_adapters.files.text import open_text


def load_values(path: Path) -> list[str] | dict[str, str]:
    """A value on each line, in the order of the nodes; an id and a value on each; or a cluster's ids on each."""
    with open_text(path) as file:
        lines = [(number, line.strip()) for number, line in enumerate(file, start=1)]
    if any(line.startswith("(mclheader") for _, line in lines):
        matrix = read_native(path)
        return _by_id(zip(matrix.lines, map(str, matrix.row_ids[matrix.rows]), map(str, matrix.columns), strict=True))
    lines = [(number, line) for number, line in lines if line.strip(",;") and not line.startswith(("% ", "# ", "%%"))]
    has_tabs = any("\t" in line for _, line in lines)
    separator = "\t" if has_tabs else find_separator([line for _, line in lines[:400]])
    rows = [(number, split_line(line.rstrip(separator), separator)) for number, line in lines]
    top = next((place for place, (_, row) in enumerate(rows) if len(row) > 1), None)
    if top is None:
        return [row[0] for _, row in rows]
    header = [cell.casefold() for cell in rows[top][1]]
    if "id" in header and len(header) > 2:
        raise InvalidInput(f"keep the column id and one other, of {listing(rows[top][1])}.")
    if "id" in header or all(len(row) == 2 for _, row in rows[top:]):  # what stands above is a title
        pairs = ((number, row[::-1] if header[1] == "id" else row) for number, row in rows[top:] if len(row) > 1)
        return _by_id((number, *_pair(number, row)) for number, row in pairs)
    return _by_id((number, node, str(cluster)) for cluster, (number, row) in enumerate(rows) for node in row if node)


def _pair(line: int, cells: list[str]) -> tuple[str, str]:
    if len(cells) > 2:
        raise InvalidInput(f"line {line}: there must be an id and one value, not {listing(cells)}.")
    return cells[0], cells[1]


def _by_id(entries: Iterable[tuple[int, str, str]]) -> dict[str, str]:
    values: dict[str, str] = {}
    for line, node, value in entries:
        if values.setdefault(node, value) != value:
            raise InvalidInput(
                f"line {line}: {node!r} comes twice. The file must have one value a line, an id and a value a line, "
                "or one cluster's ids a line."
            )
    return values
