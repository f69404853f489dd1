"""How kernels are compiled and cached."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.extending
import numpy as np
from llvmlite import ir
from platformdirs import user_cache_path

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Without Numba's runtime nothing can be allocated, and no array's references are counted in a hot loop.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


# Conversions inside kernels, typed as what they are there: plain numbers of a fixed width.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)
index = cast(Callable[[Any], int], np.uint32)
single = cast(Callable[[Any], float], np.float32)


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, at its first call, and cache it on disk."""
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_CACHE_FOLDER)
    try:
        compiled: Any = numba.njit(function, cache=_CACHE_FOLDER is not None, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = users_folder
    compiled._cache.save_overload = _unless_disk_is_full()(compiled._cache.save_overload)
    return cast(_Function, compiled)


@contextmanager
def _unless_disk_is_full() -> Iterator[None]:
    """A kernel that cannot be cached still runs."""
    with suppress(OSError):
        yield


def step(function: _Function) -> _Function:
    """Compile a step that only kernels call. It is inlined, so naming it costs nothing at run time."""
    return cast(_Function, numba.njit(function, no_cpython_wrapper=True, forceinline=True, **_OPTIONS))


def reordering_step(function: _Function) -> _Function:
    """A step whose sums may be reordered to use SIMD. The order is the same in every run."""
    options = {**_OPTIONS, "fastmath": {"reassoc", "contract"}}
    return cast(_Function, numba.njit(function, no_cpython_wrapper=True, **options))


def _prefetch(typing_context: object, array: Any, position: Any) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
            [address, word(0), word(3), word(1)],
        )

    return numba.void(array, numba.int64), emit


prefetch = cast(Callable[[Any, int], None], numba.extending.intrinsic(_prefetch))
"""Start loading `array[position]` into the cache. The position may be out of range."""


def _cache_folder() -> Path | None:
    """A folder for exactly these sources: Numba alone would miss a change in a step's file."""
    digest = hashlib.sha256(f"bounds checks: {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    root = Path(numba.config.CACHE_DIR or user_cache_path("graphkit"))
    folder = root / "kernels" / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


_CACHE_FOLDER = _cache_folder()
