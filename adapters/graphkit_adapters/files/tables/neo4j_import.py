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
from graphkit_adapters.files.record import InputFile
from graphkit_adapters.files.tables.cells import parse_ids, typed_values
from graphkit_adapters.files.tables.neo4j_headers import field_of, key_places, sources_of
from graphkit_adapters.files.tables.table import TableOptions, open_table
from graphkit_adapters.files.text import Lines, split

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|"}
_NUMBERS = {"BYTE", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE"}


class _ImportFile(NamedTuple):
    keys: list[tuple[str, list[pa.ChunkedArray]]]
    """The id space and the ids' columns: of the nodes, or of the relationships' starts and ends."""
    properties: dict[str, list[Any]]


def is_import_header(names: Sequence[str]) -> bool:
    return bool(key_places([field_of(name) for name in names]))


def load_import_files(path: Path, options: TableOptions) -> Network:
    files = [(_load if data == path else _load_named)(data, header, options) for data, header in sources_of(path)]
    nodes, links = ([file for file in files if len(file.keys) == count] for count in (1, 2))
    if not links:
        raise InvalidInput("there is no :START_ID and :END_ID. Give the folder that holds the relationships' files.")
    has_spaces = len({space for file in files for space, _ in file.keys}) > 1
    # A relationship may name a composite id in one column, with the parts run together.
    concatenated = {space for file in links for space, parts in file.keys if len(parts) == 1}

    def joined(group: list[_ImportFile], place: int) -> list[pa.Array]:
        """Each id space has its own ids, so with several an id is Space:id."""
        in_parts = (file.keys[place] for file in group)
        keys = ((space, _composed(parts, space in concatenated)) for space, parts in in_parts)
        texts = (pc.binary_join_element_wise(space, ids, ":") if has_spaces else ids for space, ids in keys)
        return [chunk for column in texts for chunk in column.chunks]

    ids, (sources, targets, listed) = parse_ids(joined(links, 0), joined(links, 1), joined(nodes, 0))
    mentions = np.bincount(listed, minlength=len(ids))
    if nodes and (mentions != 1).any():
        node = int(np.argmax(mentions != 1))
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


def _load_named(path: Path, header: Path | None, options: TableOptions) -> _ImportFile:
    try:
        return _load(path, header, options)
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None


def _load(path: Path, header: Path | None, options: TableOptions) -> _ImportFile:
    table = open_table(path, _with_header(header, options) if header else options._replace(header=True), "rows")
    fields = [field_of(name) for name in table.names]
    if not (keys := key_places(fields)):
        raise InvalidInput(
            "a folder is read as neo4j-admin's import files, whose header has :ID, or :START_ID and :END_ID. "
            f"A header in a file of its own is named like {path.name.split('.')[0]}-header.csv."
        )
    if table.options.names and len(fields) > len(table.options.names) and len(fields) - 1 in table.layout.filled:
        raise InvalidInput("its rows have more cells than its header's file names.")
    in_keys = [places[0] for places in keys] + [place for places in keys for place in places[1:]]
    kept = [place for place, field in enumerate(fields) if field.name and field.kind != "IGNORE"]
    kept = [place for place in kept if place not in in_keys and not (header and table.names[place].isdigit())]
    texts, lines, *_ = table.columns([*in_keys, *kept], has_ends=len(keys) == 2)
    columns = dict(zip([*in_keys, *kept], texts, strict=True))
    properties = {
        fields[place].name: typed_values(
            columns[place], options.decimal, lines, may_be_numbers=fields[place].kind in _NUMBERS
        )
        for place in kept
    }
    for place in in_keys:
        if fields[place].is_integer_id:  # 007 and 7 are then one id.
            columns[place] = pc.replace_substring_regex(columns[place], r"^(?:\+|(-))?0*(\d+)$", r"\1\2")
    return _ImportFile([(fields[places[0]].space, [columns[place] for place in places]) for places in keys], properties)


def _with_header(header: Path, options: TableOptions) -> TableOptions:
    line = InputFile(header).head[0]
    bare = re.sub(r"\{.*?}", lambda found: found[0].replace(",", " "), line)  # Options in braces hold commas.
    separator = options.separator or max(_SEPARATORS, key=lambda name: bare.count(_SEPARATORS[name]))
    names = split(Lines(pa.array([bare]), np.ones(1, np.int64)), _SEPARATORS.get(separator, " ")).items[0].as_py()
    return options._replace(names=tuple(names), separator=separator)


def _composed(parts: list[pa.ChunkedArray], is_concatenated: bool) -> pa.ChunkedArray:
    if len(parts) == 1:
        return parts[0]
    if is_concatenated:
        return pc.binary_join_element_wise(*parts, "")
    return pc.binary_join_element_wise(*(pc.replace_substring_regex(part, r"[|\\]", r"\\\0") for part in parts), "|")


def _stacked(files: list[_ImportFile]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for file in files for name in file.properties)
    return {
        name: [value for file in files for value in file.properties.get(name) or [None] * len(file.keys[0][1][0])]
        for name in names
    }
