"""Which format a file is in, going by how it starts and by its name."""

import re
from codecs import BOM_UTF8
from itertools import chain
from pathlib import Path
from typing import Literal

from graphkit.io.patterns import matching_files
from graphkit.model.errors import InvalidInput, InvalidOption
from graphkit_adapters.files.unpacking import OPENERS, open_bytes

InputFormat = Literal[
    "edges",
    "excel",
    "parquet",
    "neo4j-admin",
    "graphml",
    "gexf",
    "gml",
    "pajek",
    "matrix-market",
    "mci",
    "metis",
    "metis-mesh",
    "mesh",
    "image",
]
OutputFormat = Literal[
    "csv",
    "tsv",
    "json",
    "excel",
    "parquet",
    "graphml",
    "gexf",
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

_INPUT_SUFFIXES: dict[InputFormat, set[str]] = {
    "edges": {"", ".abc", ".csv", ".dat", ".edges", ".konect", ".tab", ".tsv", ".txt"},
    "excel": {".xlsm", ".xlsx"},
    "parquet": {".parquet", ".pq"},
    "graphml": {".graphml"},
    "gexf": {".gexf"},
    "gml": {".gml"},
    "pajek": {".net", ".pajek"},
    "matrix-market": {".mm", ".mtx"},
    "mci": {".mci"},
    "metis": {".graph", ".info", ".metis", ".mgraph"},  # MPAS calls its file graph.info
    "image": {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"},
}
# How a file starts outweighs its name: read as an edge list, these would give another graph and no error.
_OPENINGS: dict[InputFormat, bytes] = {
    "matrix-market": rb"%%MatrixMarket",
    "graphml": rb"(?=<)(?s:.*)<graphml\b",
    "gexf": rb"(?=<)(?s:.*)<gexf\b",
    "gml": rb"(?:(?:#|Creator\b|Version\b).*\s++)*+graph\s*\[",
    "pajek": rb"(?i)(?:%.*\s++)*+\*(?:vertices|network)\s",
    "mci": rb"(?:#.*\s++)*+\(mclheader\s",
}
_ADVICE = {
    (".7z", ".rar", ".tar", ".tgz", ".zip", ".zst"): "Unpack it, and give the graph's file.",
    (".numbers", ".ods", ".xls", ".xlsb"): "Save it as .xlsx or .csv.",
    (".htm", ".html", ".json", ".xgmml"): "Export the graph as GraphML or as a CSV file of edges.",
}
_OUTPUT_NAMES: dict[str, OutputFormat] = {
    r"\.csv": "csv",
    r"\.tsv": "tsv",
    r"\.json": "json",
    r"\.xlsx": "excel",
    r"\.parquet": "parquet",
    r"\.graphml": "graphml",
    r"\.gexf": "gexf",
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


def plain_suffix(path: Path) -> str:
    """The suffix under any packing."""
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()


def input_format(path: Path) -> InputFormat:
    if path.is_dir() and not matching_files(path):
        return "neo4j-admin"
    if (suffix := plain_suffix(matching_files(path)[0])) in _INPUT_SUFFIXES["parquet"]:
        return "parquet"
    if matching_files(path) != [path]:
        raise InvalidInput("on one machine, a pattern can name only Parquet files. Join these into one file.")
    for suffixes, advice in _ADVICE.items():
        if suffix in suffixes:
            raise InvalidInput(f"graphkit does not read {suffix} files. {advice}")
    start = _start_of(path) if path.is_file() else b""  # a pipe can be read only once
    by_start = (name for name, opening in _OPENINGS.items() if re.match(opening, start))
    by_suffix = (name for name, suffixes in _INPUT_SUFFIXES.items() if suffix in suffixes)
    if name := next(chain(by_start, by_suffix), None):
        return name
    if suffix == ".mesh" and re.match(rb"[\d%]", start):  # Medit's start with a word
        return "metis-mesh"
    from graphkit_adapters.files.meshes.mesh_files import is_mesh_name

    return "mesh" if is_mesh_name(path) else "edges"


def output_format(path: Path) -> OutputFormat:
    for pattern, name in _OUTPUT_NAMES.items():
        if re.search(f"{pattern}$", path.name, re.IGNORECASE):
            return name
    if path.suffix.lower() == ".html":
        raise InvalidOption("A page is written by --report, or in Python by graphkit.report(result, path).")
    raise InvalidOption(
        f"Cannot tell a format from the name {path.name!r}. End it in .csv, .tsv, .xlsx, .parquet, .json, .graphml, "
        ".gexf, .vtu or .part.K, or give the option output_format."
    )


def _start_of(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read(8192).removeprefix(BOM_UTF8).lstrip()
