"""The decorator that validates every algorithm's options."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import wraps
from typing import ParamSpec, TypeVar

import numpy as np

from graphkit.io import stores
from graphkit.model.arrow import from_arrow
from graphkit.model.errors import InvalidOption
from graphkit.model.options import check_options, options_of
from graphkit.model.provenance import Call
from graphkit.model.read_options import InputRules
from graphkit.model.result import Result
from graphkit.runtime.threads import Workers, single_threaded
from graphkit.runtime.timers import timed

_Parameters = ParamSpec("_Parameters")
_Returned = TypeVar("_Returned")


def checked(function: Callable[_Parameters, _Returned]) -> Callable[_Parameters, _Returned]:
    """Validate the options against the signature before any work starts, and note them in the result.

    The call is a timed phase, whose parallel loops run on its `threads`. BLAS is held to one thread, so that no result
    depends on the number of cores.
    """
    signature, name = inspect.signature(function), function.__name__
    input_name = next(iter(signature.parameters))

    @wraps(function)
    def call(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Returned:
        given = signature.bind_partial(*args).arguments
        if repeated := given.keys() & kwargs.keys():
            raise InvalidOption(f"{name} got {min(repeated)!r} twice.")
        given.update(kwargs)
        source = [from_arrow(given.pop(input_name))] if input_name in given else []
        if input_name == "graph" and (unknown := [each for each in given if each not in options_of(function)]):
            _refuse_read_options(name, unknown)
        options = check_options(options_of(function), given, name)
        used = options | {"seed": _in_range(options["seed"])} if "seed" in options else options
        with timed(name), single_threaded("blas"), Workers(options.get("threads")):
            outcome = function(*source, **used)
        return replace(outcome, call=Call.of(name, options)) if isinstance(outcome, Result) else outcome

    return call


def _refuse_read_options(algorithm: str, unknown: Collection[str]) -> None:
    known = set(options_of(InputRules, skip=0)).union(*map(stores.read_options, stores.adapters()))
    # Reading earlier labels is of use only to the algorithms that have the option previous themselves.
    if misplaced := [name for name in unknown if name in known - {"previous"}]:
        arguments = ", ".join(f"{name}=..." for name in misplaced)
        raise InvalidOption(
            f"{algorithm} has no option {misplaced[0]!r}. It is an option of read: "
            f"call graphkit.{algorithm}(graphkit.read(source, {arguments}))."
        )


def _in_range(seed: int) -> int:
    """Kernels take 64-bit seeds and add to them, so a larger seed is hashed to one that leaves room."""
    return seed if seed < 2**62 else int(np.random.default_rng(seed).integers(2**62))
