"""Which format a file is in, going by its name."""

import re
from pathlib import Path
from typing import Literal

from graphkit.errors import InvalidInput, InvalidOption

InputFormat = Literal["edges", "image", "mci", "metis", "metis-mesh", "mesh"]
OutputFormat = Literal[
    "csv",
    "tsv",
    "json",
    "parts",
    "cell-parts",
    "point-parts",
    "openfoam",
    "mesh",
    "metis",
    "metis-mesh",
    "clusters",
    "mci",
    "abc",
    "png",
    "tab",
]

_EDGE_SUFFIXES = {"", ".abc", ".csv", ".dat", ".edges", ".konect", ".tab", ".tsv", ".txt"}
_IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
_METIS_SUFFIXES = {".graph", ".info", ".metis", ".mgraph"}  # MPAS calls its file graph.info
# Read as an edge list, these would give another graph and no error.
_OTHER_SUFFIXES = {".gexf", ".gml", ".graphml", ".json", ".mtx", ".net", ".parquet", ".xls", ".xlsx", ".xml"}
_OUTPUT_NAMES: dict[str, OutputFormat] = {
    r"\.csv": "csv",
    r"\.tsv": "tsv",
    r"\.json": "json",
    r"\.png": "png",
    r"\.part(\.\d+)?": "parts",
    r"\.epart(\.\d+)?": "cell-parts",
    r"\.npart(\.\d+)?": "point-parts",
    r"^cell(decomposition|dist)": "openfoam",
    r"\.vt[uk]": "mesh",  # other mesh formats drop cell fields without a word
    r"\.(graph|metis)": "metis",
    r"\.mesh": "metis-mesh",
    r"\.(clusters|I\d+)": "clusters",
    r"\.mci": "mci",
    r"\.abc": "abc",
    r"\.tab": "tab",
}


def input_format(path: Path) -> InputFormat:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _OTHER_SUFFIXES:
        raise InvalidInput(f"graphkit does not read {suffix} files. Load it with networkx or igraph, and pass that.")
    if suffix in _EDGE_SUFFIXES:
        return "edges"
    if suffix in _IMAGE_SUFFIXES:
        return "image"
    if suffix == ".mci":
        return "mci"
    if suffix in _METIS_SUFFIXES:
        return "metis"
    if suffix == ".mesh" and re.match(r"\s*[\d%]", _start_of(path)):  # Medit's start with a word
        return "metis-mesh"
    from graphkit_adapters.files.mesh_files import is_mesh_name

    return "mesh" if is_mesh_name(path) else "edges"


def output_format(path: Path) -> OutputFormat:
    for pattern, name in _OUTPUT_NAMES.items():
        if re.search(f"{pattern}$", path.name, re.IGNORECASE):
            return name
    raise InvalidOption(
        f"Cannot tell a format from the name {path.name!r}. End it in .csv, .tsv, .json, .vtu or .part.K, "
        "or give the option output_format."
    )


def _start_of(path: Path) -> str:
    from graphkit_adapters.files.text import open_text

    with open_text(path) as file:
        return file.read(100)
