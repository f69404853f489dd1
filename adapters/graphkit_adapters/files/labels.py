"""Files with one label for each node: METIS's partition files, and OpenFOAM's manual decomposition."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphkit.adapter import NodeTable
from graphkit.errors import InvalidInput, InvalidOption, listing
from graphkit_adapters.meshes.fields import majority, source_of

_FOAM_HEADER = """FoamFile
{{
    version 2.0;
    format ascii;
    class labelList;
    object {name};
}}

"""


def save_parts(path: Path, table: NodeTable) -> None:
    path.write_text(_lines(_labels(table)), encoding="utf-8")


def save_cell_parts(path: Path, table: NodeTable) -> None:
    source, labels = source_of(table), _labels(table)
    if source.kind == "nodal":
        labels = majority(source.cells.incidence(), np.array(labels)).tolist()
    path.write_text(_lines(labels), encoding="utf-8")


def save_point_parts(path: Path, table: NodeTable) -> None:
    source, labels = source_of(table), _labels(table)
    if source.kind == "dual":
        labels = majority(csr_array(source.cells.incidence().T), np.array(labels)).tolist()
    path.write_text(_lines(labels), encoding="utf-8")


def save_openfoam(path: Path, table: NodeTable) -> None:
    labels = _labels(table)
    name = "".join(letter for letter in path.stem if letter.isalnum()) or "cellDecomposition"
    path.write_text(f"{_FOAM_HEADER.format(name=name)}{len(labels)}\n(\n{_lines(labels)})\n", encoding="utf-8")


def load_values(path: Path) -> list[str] | dict[str, str]:
    """A value on each line, in the order of the nodes; or an id and a value on each, by id."""
    from graphkit_adapters.files.layout import find_separator, split_line
    from graphkit_adapters.files.text import open_text

    with open_text(path) as file:
        lines = [(number, line.strip()) for number, line in enumerate(file, start=1)]
    lines = [(number, line) for number, line in lines if line.strip(",;") and not line.startswith(("% ", "# ", "%%"))]
    separator = find_separator([line for _, line in lines[:400]])
    rows = [(number, split_line(line, separator)) for number, line in lines]
    width = len(rows[-1][1]) if rows else 1
    for number, row in rows:
        if len(row) != width or width > 2:
            raise InvalidInput(f"line {number}: every line must hold one value, or every line an id and a value.")
    if width == 1:
        return [row[0] for _, row in rows]
    values: dict[str, str] = {}
    for number, (node, value) in rows:
        if values.setdefault(node, value) != value:
            raise InvalidInput(f"line {number}: node {node!r} already has another value.")
    return values


def _labels(table: NodeTable) -> list[Any]:
    columns = [table.columns["part"]] if "part" in table.columns else list(table.columns.values())
    if len(columns) != 1 or not all(isinstance(label, int) for label in columns[0][:1]):
        raise InvalidOption(
            f"This file holds one column of labels; pick it from {listing(table.columns)} with properties."
        )
    return columns[0]


def _lines(labels: list[Any]) -> str:
    return "".join(f"{label:d}\n" for label in labels)
