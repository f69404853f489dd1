"""Files that give each node a value: partition files, two-column tables and mcl's clusterings."""

from collections.abc import Iterable
from pathlib import Path

from graphkit.errors import InvalidInput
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
    rows = [(number, split_line(line, separator)) for number, line in lines]
    if len(rows) > 1 and len(rows[0][1]) == 1 and {len(row) for _, row in rows[1:]} == {2}:
        del rows[0]  # a title
    widths = {len(row) for _, row in rows}
    if widths <= {1}:
        return [row[0] for _, row in rows]
    if widths == {2}:
        return _by_id((number, node, value) for number, (node, value) in rows)
    return _by_id((number, node, str(cluster)) for cluster, (number, row) in enumerate(rows) for node in row if node)


def _by_id(entries: Iterable[tuple[int, str, str]]) -> dict[str, str]:
    values: dict[str, str] = {}
    for line, node, value in entries:
        if values.setdefault(node, value) != value:
            raise InvalidInput(
                f"line {line}: {node!r} comes twice. The file must have one value a line, an id and a value a line, "
                "or one cluster's ids a line."
            )
    return values
