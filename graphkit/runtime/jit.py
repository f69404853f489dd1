"""The decorators that make kernels. Numba is not imported until the first kernel is called.

With NUMBA_DISABLE_JIT=1, kernels run as plain Python, so that a debugger can step through them.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from types import FunctionType
from typing import Any, Literal, TypeVar, cast

import numpy as np

from graphkit.runtime import checks

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Role = Literal["kernel", "loop", "step", "reordering_step", "intrinsic"]

# These conversions are typed as what they give inside a kernel: plain numbers of a fixed width.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)
index = cast(Callable[[Any], int], np.uint32)
single = cast(Callable[[Any], float], np.float32)


def kernel(function: _Function) -> _Function:
    """Mark a function that Python calls. It is compiled at its first call, and cached on disk."""
    return cast(_Function, Deferred(function, "kernel"))


def step(function: _Function) -> _Function:
    """Mark a function that only kernels call. It is inlined, so naming it costs nothing at run time."""
    return cast(_Function, Deferred(function, "step"))


def reordering_step(function: _Function) -> _Function:
    """Mark a step whose sums may be reordered to use SIMD. The order is the same in every run."""
    return cast(_Function, Deferred(function, "reordering_step"))


def intrinsic(function: _Function) -> _Function:
    """Mark the plain form of a step for which `instructions` emits machine instructions under the same name."""
    return cast(_Function, Deferred(function, "intrinsic"))


class Deferred:
    """A function that is compiled when it is first needed."""

    def __init__(self, function: Any, role: _Role) -> None:
        update_wrapper(self, function)
        self._function, self._role = function, role

    def __call__(self, *arguments: object) -> Any:
        if checks.ENABLED and self._role == "kernel":
            checks.check_arguments(self._function, arguments)
        return self.compiled(*arguments)

    @cached_property
    def compiled(self) -> Any:
        from graphkit.runtime import compiler

        # Numba looks a function's steps up among its globals, so it gets a copy in which those are compiled too.
        function, names = self._function, dict(self._function.__globals__)
        for name in function.__code__.co_names:
            if isinstance(names.get(name), Deferred) and names[name] is not self:  # As in `where` and `np.where`.
                names[name] = names[name].compiled
        linked = FunctionType(function.__code__, names, argdefs=function.__defaults__)
        return compiler.compile_as(self._role, linked)
