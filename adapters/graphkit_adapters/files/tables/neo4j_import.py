"""The CSV files of `neo4j-admin database import`: a file of relationships, or a folder of them and their nodes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network
from graphkit_adapters.files.tables.cells import parse_ids, typed_values
from graphkit_adapters.files.tables.table import TableOptions, open_table
from graphkit_adapters.files.unpacking import plain_suffix

# name:TYPE(id space){options}
_FIELD = re.compile(r"(?P<name>.*?)(?::(?P<kind>\w+(?:\[])?)(?:\((?P<space>.*?)\))?(?:\{.*})?)?", re.DOTALL)
_NUMBERS = {"BYTE", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE"}
_UNNAMED = {"LABEL": "labels", "TYPE": "type"}


class _ImportFile(NamedTuple):
    keys: list[tuple[str, pa.ChunkedArray]]
    """The id space and the ids: of the nodes, or of the relationships' starts and ends."""
    properties: dict[str, list[Any]]


def is_import_header(names: Sequence[str]) -> bool:
    return bool(_key_places([_field(name)[1] for name in names]))


def load_import_files(path: Path, options: TableOptions) -> Network:
    if path.is_dir():
        paths = [each for each in sorted(path.iterdir()) if plain_suffix(each) in (".csv", ".tsv")]
        files = [_load_named(each, options) for each in paths if not each.name.startswith(".")]
    else:
        files = [_load(path, options)]
    nodes, links = ([file for file in files if len(file.keys) == count] for count in (1, 2))
    if not links:
        raise InvalidInput("there is no :START_ID and :END_ID. Give the folder that holds the relationships' files.")
    has_spaces = len({space for file in files for space, _ in file.keys}) > 1

    def joined(group: list[_ImportFile], place: int) -> list[pa.Array]:
        """Each id space has its own ids, so with several an id is Space:id."""
        keys = (file.keys[place] for file in group)
        texts = (pc.binary_join_element_wise(space, ids, ":") if has_spaces else ids for space, ids in keys)
        return [chunk for column in texts for chunk in column.chunks]

    ids, (sources, targets, listed) = parse_ids(joined(links, 0), joined(links, 1), joined(nodes, 0))
    mentions = np.bincount(listed, minlength=len(ids))
    if nodes and (mentions != 1).any():
        node = np.argmax(mentions != 1)
        raise InvalidInput(f"the node {ids[node]!r} is in {mentions[node]} rows of the node files, not in one.")
    order = np.argsort(listed).tolist()
    return Network(
        ids=ids,
        sources=sources,
        targets=targets,
        directed=True,
        node_attributes={name: [values[row] for row in order] for name, values in _stacked(nodes).items()},
        edge_attributes=_stacked(links),
    )


def _load_named(path: Path, options: TableOptions) -> _ImportFile:
    try:
        return _load(path, options)
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None


def _load(path: Path, options: TableOptions) -> _ImportFile:
    table = open_table(path, options._replace(header=True), "rows")
    fields = [_field(name) for name in table.names]
    if not (keys := _key_places([kind for _, kind, _ in fields])):
        raise InvalidInput(
            "a folder is read as neo4j-admin's import files, whose header has :ID, or :START_ID and :END_ID."
        )
    kept = [place for place, (name, kind, _) in enumerate(fields) if name and kind != "IGNORE" and place not in keys]
    columns, lines, _ = table.columns([*keys, *kept], has_ends=len(keys) == 2)
    properties = {
        fields[place][0]: typed_values(texts, options.decimal, lines, may_be_numbers=fields[place][1] in _NUMBERS)
        for place, texts in zip(kept, columns[len(keys) :], strict=True)
    }
    return _ImportFile([(fields[place][2], ids) for place, ids in zip(keys, columns, strict=False)], properties)


def _field(header: str) -> tuple[str, str, str]:
    """Return the property's name, its kind in capitals, and its id space."""
    found: Any = _FIELD.fullmatch(header)
    kind = (found["kind"] or "").upper()
    return found["name"] or _UNNAMED.get(kind, ""), kind, found["space"] or ""


def _key_places(kinds: list[str]) -> list[int]:
    for wanted in (["START_ID", "END_ID"], ["ID"]):
        if all(kinds.count(kind) == 1 for kind in wanted):
            return [kinds.index(kind) for kind in wanted]
    return []


def _stacked(files: list[_ImportFile]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for file in files for name in file.properties)
    return {
        name: [value for file in files for value in file.properties.get(name) or [None] * len(file.keys[0][1])]
        for name in names
    }
