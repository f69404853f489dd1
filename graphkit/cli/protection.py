"""No output of a command replaces one of its inputs."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from graphkit.io.patterns import matching_files
from graphkit.model.errors import InvalidOption


def protect_inputs(outputs: Mapping[str, Path], inputs: Mapping[str, object]) -> None:
    """Raise if an output is an input's file. Both are keyed by what a message calls them."""
    existing = {name: path for name, path in outputs.items() if os.path.exists(path)}  # noqa: PTH110 (never raises)
    for role, given in inputs.items() if existing else ():
        for file in _files_of(given):
            for name, path in existing.items():
                with suppress(OSError):
                    if path.samefile(file):
                        raise InvalidOption(f"{name} would replace {role}, {file}; nothing was written.")


def _files_of(given: object) -> Iterable[Path]:
    if isinstance(given, tuple):  # A flag such as --node-weight may be repeated.
        return [file for each in given for file in _files_of(each)]
    if not isinstance(given, str | Path) or "://" in str(given):
        return []
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path's raises for an unknown user)
    try:
        tables = [each for each in path.iterdir() if _is_text_table(each)] if path.is_dir() else []
        return [*matching_files(path), *tables]
    except (OSError, ValueError):  # A query, for one, is too long to be a file's name.
        return []


def _is_text_table(path: Path) -> bool:
    """Return whether the file, packed or not, is one that is read from a folder of import files."""
    return any(suffix.lower() in (".csv", ".tsv") for suffix in path.suffixes)
