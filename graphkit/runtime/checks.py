"""The debug switch. With GRAPHKIT_DEBUG=1, kernels check their arguments and indices, and drivers their invariants."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

ENABLED = os.environ.get("GRAPHKIT_DEBUG", "0") not in ("", "0")

_hints = cache(get_type_hints)


def require(holds: object, invariant: str) -> None:
    """Unlike `assert`, this also runs under `python -O`. Call it only `if checks.ENABLED`."""
    if not holds:
        raise AssertionError(f"This invariant does not hold: {invariant}.")


def check_arguments(kernel: Callable[..., Any], arguments: Sequence[object]) -> None:
    """Each array must have the type that the kernel declares. A record may check more in a method `validate`."""
    for (name, hint), value in zip(_hints(kernel).items(), arguments, strict=False):
        _check(value, hint, f"{name} of {kernel.__name__}")


def _check(value: Any, hint: Any, name: str) -> None:
    choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if kinds := [get_args(get_args(each)[1])[0] for each in choices if get_origin(each) is np.ndarray]:
        is_declared = isinstance(value, np.ndarray) and any(np.issubdtype(value.dtype, kind) for kind in kinds)
        require(
            is_declared, f"{name} is an array of {kinds[0].__name__}, not of {getattr(value, 'dtype', type(value))}"
        )
    elif hasattr(hint, "_fields"):
        require(isinstance(value, hint), f"{name} is a {hint.__name__}")
        for field, field_hint in _hints(hint).items():
            _check(getattr(value, field), field_hint, f"{field} in {name}")
        if hasattr(value, "validate"):
            value.validate()
