"""Functions that are imported at their first call."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any


def deferred(name: str) -> Callable[..., Any]:
    """Return a stand-in for the function `name`, which is given as in "package.module:function"."""
    return partial(_call, name)


def _call(name: str, /, *arguments: object, **options: object) -> Any:
    return resolve_name(name)(*arguments, **options)
