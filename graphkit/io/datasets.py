"""A folder of Parquet files as one table, as Spark and Hive write it and `pandas.read_parquet` sees it."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from graphkit.model.errors import InvalidInput

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")

_HIDDEN = (".", "_")
_NULL = "__HIVE_DEFAULT_PARTITION__"
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def is_parquet_file(path: Path) -> bool:
    """Hive's files have no suffix. PAR1 alone is also a gene's name, so the byte after it counts too."""
    if path.suffix.lower() in PARQUET_SUFFIXES:
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(5) == b"PAR1\x15"


def visible_files(folder: Path) -> list[Path]:
    """Return the files under a folder, but for hidden ones and a writer's own, such as _temporary and _SUCCESS."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        above = {each.resolve() for each in (here, *here.parents)}  # A link may lead back up.
        folders[:] = [name for name in folders if not name.startswith(_HIDDEN) and (here / name).resolve() not in above]
        found += [here / name for name in names if not name.startswith(_HIDDEN)]
    return sorted(found)


def dataset_pieces(path: Path, files: Sequence[Path]) -> dict[Path, dict[str, Any]]:
    """Return the files of a folder or a pattern that hold rows, each with the columns that its folders' names give."""
    if list(files) == [path]:
        return {path: {}}
    root = path if path.is_dir() else Path(*takewhile(lambda part: not re.search(r"[*?[]", part), path.parts))
    for log, kind in _LOGS.items():
        if (root / log).is_dir():
            raise InvalidInput(f"this is a {kind} table, whose folder keeps deleted rows. Load it as a data frame.")
    folders = {file: file.parent.relative_to(root).parts for file in files}
    texts = {
        file: dict(_key_and_value(part) for part in parts if "=" in part)
        for file, parts in folders.items()
        if not any(part.startswith(_HIDDEN) for part in parts)
    }
    names = {name for keys in texts.values() for name in keys}
    kinds = {name: _kind({keys.get(name, _NULL) for keys in texts.values()} - {_NULL}) for name in names}
    return {
        file: {name: None if keys.get(name, _NULL) == _NULL else kinds[name](keys[name]) for name in sorted(names)}
        for file, keys in texts.items()
    }


def with_partition_columns(table: Any, columns: dict[str, Any]) -> Any:
    """Return an Arrow table with those of the columns that it lacks."""
    import pyarrow as pa

    for name, value in columns.items():
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(value, len(table)))
    return table


def _key_and_value(folder: str) -> tuple[str, str]:
    key, _, value = folder.partition("=")
    return unquote(key), unquote(value)


def _kind(texts: set[str]) -> type:
    if all(map(_INTEGER.fullmatch, texts)):
        return int
    return float if all(map(_DECIMAL.fullmatch, texts)) else str
