"""The headers of neo4j-admin's import files: their fields, and the data files that a header in its own file heads."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from graphkit.io.patterns import matching_files
from graphkit_adapters.files.record import InputFile
from graphkit_adapters.files.unpacking import plain_suffix

# name:TYPE(id space){options}, where an id may have a type of its own before or after its space.
_KEY = re.compile(
    r"(?P<name>.*?):(?P<kind>(?:START_|END_)?ID)(?::\w+)?(?:\((?P<space>.*?)\))?(?::\w+)?(?:\{.*})?", re.I | re.DOTALL
)
_FIELD = re.compile(r"(?P<name>.*?)(?::(?P<kind>\w+(?:\[])?)(?:\((?P<space>.*?)\))?(?:\{.*})?)?", re.DOTALL)
_INTEGER_ID = re.compile(r"(?i):\s*(int|integer|long|short|byte)\b")
_HAS_KEY = re.compile(r"(?i):(START_|END_)?ID\b")
_HEADER_WORD = re.compile(r"(?i)[-_. ]?headers?|^headers?[-_. ]")
_UNNAMED = {"LABEL": "labels", "TYPE": "type"}


class Field(NamedTuple):
    name: str
    kind: str
    """The type or the role, in capitals."""
    space: str
    is_integer_id: bool


def field_of(header: str) -> Field:
    key = _KEY.fullmatch(header)
    found: Any = key or _FIELD.fullmatch(header)
    kind = (found["kind"] or "").upper()
    is_integer_id = bool(key and _INTEGER_ID.search(header, key.end("kind")))
    return Field(found["name"] or _UNNAMED.get(kind, ""), kind, found["space"] or "", is_integer_id)


def key_places(fields: Sequence[Field]) -> list[list[int]]:
    """Return the columns of the start and of the end, or else of the node's id. A composite id has several."""
    for wanted in (["START_ID", "END_ID"], ["ID"]):
        places = [[place for place, field in enumerate(fields) if field.kind == kind] for kind in wanted]
        if all(places):
            return places
    return []


def is_import_path(path: Path) -> bool:
    """A folder of Parquet files is a table. A file counts here if it is a lone header, or has one beside it."""
    if path.is_dir():
        return not matching_files(path)
    return any(header for _, header in sources_of(path))


def sources_of(path: Path) -> list[tuple[Path, Path | None]]:
    """Return the data files that a folder or a file stands for, each with its header's file, if it has one."""
    if not path.is_dir() and not (_is_table(path) and path.is_file()):
        return [(path, None)]
    folder = path if path.is_dir() else path.parent
    try:
        headers = [each for each in sorted(folder.glob("*[Hh]eader*")) if _is_table(each) and _is_lone_header(each)]
    except PermissionError:  # A folder may let a file be read without letting itself be listed.
        headers = []
    tables = filter(_is_table, sorted(folder.iterdir())) if path.is_dir() or path in headers else [path]
    sources = [(each, _header_of(each, headers)) for each in tables if each not in headers]
    return [source for source in sources if source[1] == path] if path in headers else sources


def _header_of(path: Path, headers: list[Path]) -> Path | None:
    """roles-header.csv heads roles.csv and roles-part1.csv, unless they have a header of their own."""
    stems = {header: _HEADER_WORD.sub("", _stem(header)) for header in headers}
    fitting = [
        header
        for header, stem in stems.items()
        if re.fullmatch(rf"{re.escape(stem)}([-_. ]?(part|data|body))?([-_. ]?\d+)*", _stem(path))
    ]
    if not fitting or any(map(_HAS_KEY.search, InputFile(path).head[:1])):
        return None
    return max(fitting, key=lambda header: len(stems[header]))


def _is_lone_header(path: Path) -> bool:
    head = InputFile(path).head
    return len(head) == 1 and bool(_HAS_KEY.search(head[0]))


def _is_table(path: Path) -> bool:
    return plain_suffix(path) in (".csv", ".tsv") and not path.name.startswith(".")


def _stem(path: Path) -> str:
    return path.name.casefold().rpartition(plain_suffix(path))[0]
