"""Files with one label for each node: METIS's partition files, and OpenFOAM's manual decomposition."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from graphkit.adapter import NodeTable
from graphkit.model.errors import InvalidInput, StoreError
from graphkit.model.incidence import induced_parts
from graphkit_adapters.files.columns import single_column
from graphkit_adapters.files.record import InputFile
from graphkit_adapters.meshes.fields import source_of

_FOAM_HEADER = """FoamFile
{{
    version 2.0;
    format ascii;
    class labelList;
    object {name};
}}

"""


def save_parts(path: Path, table: NodeTable) -> None:
    path.write_text(_lines(single_column(table.padded())), encoding="utf-8")


def save_cell_parts(path: Path, table: NodeTable) -> None:
    source, labels = source_of(table), single_column(table.padded())
    if source.kind == "nodal":
        labels = induced_parts(source.cells.incidence(), np.array(labels)).tolist()
    path.write_text(_lines(labels), encoding="utf-8")


def save_point_parts(path: Path, table: NodeTable) -> None:
    source, labels = source_of(table), single_column(table.padded())
    if source.kind == "dual":
        labels = induced_parts(csr_array(source.cells.incidence().T), np.array(labels)).tolist()
    path.write_text(_lines(labels), encoding="utf-8")


def read_openfoam(file: InputFile) -> list[str]:
    if not (labels := re.search(r"(?m)^\d+\s*\(([\d\s]*)\)", "".join(file.lines))):
        raise InvalidInput("there is no list of labels. Is the file cut short, or binary?")
    return labels[1].split()


def save_openfoam(path: Path, table: NodeTable) -> None:
    if table.padded().source.node_count > len(table.ids):
        raise StoreError("OpenFOAM needs a processor for every cell, and this result is about a subgraph.")
    labels = single_column(table)
    name = "".join(letter for letter in path.stem if letter.isalnum()) or "cellDecomposition"
    path.write_text(f"{_FOAM_HEADER.format(name=name)}{len(labels)}\n(\n{_lines(labels)})\n", encoding="utf-8")


def _lines(labels: list[Any]) -> str:
    return "%d\n" * len(labels) % tuple(labels)
