"""The list of all formats, and the choice of one for a file."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from graphkit.io.patterns import matching_files
from graphkit.model.errors import InvalidInput, InvalidOption, listing
from graphkit_adapters.files.dialects.formats import DIALECT_FORMATS
from graphkit_adapters.files.graphs.formats import GRAPH_FORMATS
from graphkit_adapters.files.meshes.formats import MESH_FORMATS
from graphkit_adapters.files.openfoam.formats import FACE_MESH_FORMATS
from graphkit_adapters.files.record import Format, InputFile
from graphkit_adapters.files.tables.formats import TABLE_FORMATS

FORMATS = {
    each.name: each for each in (*FACE_MESH_FORMATS, *TABLE_FORMATS, *MESH_FORMATS, *GRAPH_FORMATS, *DIALECT_FORMATS)
}

# The mesh library is slow to load, so it is not asked about these.
_TEXT_SUFFIXES = ("", ".abc", ".csv", ".dat", ".edges", ".konect", ".tab", ".tsv", ".txt")

if TYPE_CHECKING:  # A type checker cannot follow a computed Literal.
    InputFormat = str
    OutputFormat = str
else:
    InputFormat = Literal[*(name for name, each in FORMATS.items() if each.read)]
    OutputFormat = Literal[*(name for name, each in FORMATS.items() if each.write_table or each.write_graph)]


def input_format(path: Path) -> Format:
    """Return the format of a file of edges or points."""
    file, formats = InputFile(path), FORMATS.values()
    if claimed := next((each for each in formats if each.claims_path and each.claims_path(path)), None):
        return claimed
    if matching_files(path) != [path]:
        raise InvalidInput("on one machine, a pattern can name only Parquet files. Join these into one file.")
    # The signature outweighs the suffix, which people choose freely.
    fitting = (
        [each for each in formats if each.signature and re.match(each.signature, file.start)][:1]
        or [each for each in formats if file.suffix in each.suffixes]
        or _recognised(file, MESH_FORMATS if file.suffix not in _TEXT_SUFFIXES else ())[:1]
        or _recognised(file, [each for each in formats if each not in MESH_FORMATS])
        or [FORMATS["table"]]  # Its reader checks the conditions of an edge list, since a pipe can be read only once.
    )
    if len(fitting) > 1:
        names = listing([each.name for each in fitting])
        raise InvalidInput(f"it fits the formats {names}. Say which it is with the option format.")
    if advice := fitting[0].advice:
        kind = file.suffix if file.suffix in fitting[0].suffixes else fitting[0].name
        raise InvalidInput(f"graphkit does not read {kind} files. {advice}")
    return fitting[0]


def _recognised(file: InputFile, formats: Iterable[Format]) -> list[Format]:
    return [each for each in formats if each.recognises and each.recognises(file)]


def values_format(file: InputFile) -> Format:
    """Return the format of a file that gives each node a value."""
    return next((each for each in FORMATS.values() if each.holds_values and each.holds_values(file)), FORMATS["csv"])


def output_format(path: Path) -> Format:
    """Return the format that an output file's name asks for."""
    for each in FORMATS.values():
        if each.output_name and re.search(f"{each.output_name}$", path.name, re.IGNORECASE):
            return each
    if path.suffix.lower() == ".html":
        raise InvalidOption("A page is written by --report, or in Python by graphkit.report(result, path).")
    raise InvalidOption(
        f"Cannot tell a format from the name {path.name!r}. End it in .csv, .tsv, .xlsx, .parquet, .json, .graphml, "
        ".gexf, .vtu or .part.K, or give the option output_format."
    )
