"""How a graph or a result was asked for, so that a report can say how to get it again."""

import os
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

_LONGEST_LIST = 64


class Call(NamedTuple):
    name: str
    """The name of the function, or of the source. An object in memory has an empty name."""
    options: Mapping[str, Any]
    """The options given. An Ellipsis stands for a value that cannot be typed on a command line."""

    @classmethod
    def of(cls, name: str, options: Mapping[str, object]) -> "Call":
        return cls(name, {option: _typeable(value) for option, value in options.items()})


def source_name(source: object) -> str:
    """Return only a path's last part or an address's scheme, since the rest may be private."""
    if not isinstance(source, str | os.PathLike):
        return ""
    address = re.match(r"([\w+.-]{2,})://", text := os.fspath(source))
    return f"{address[1]}://…" if address else PurePath(text).name


def _typeable(value: object) -> object:
    if isinstance(value, os.PathLike):
        return PurePath(PurePath(value).name)
    if isinstance(value, list | tuple) and len(value) <= _LONGEST_LIST:
        return list(value) if all(isinstance(item, str | int | float) for item in value) else ...
    return value if isinstance(value, str | int | float | None) else ...
