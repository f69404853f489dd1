"""How kernels are compiled and cached."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numba.extending
import numpy as np
from llvmlite import ir
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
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
    compiled: Any = numba.njit(function, **_OPTIONS)
    compiled._cache = _KernelCache(function)
    return cast(_Function, compiled)


class _KernelCache(NullCache):  # type: ignore[misc]
    """A file for each compiled form of a kernel, which starts with a checksum.

    Numba's own cache hands damaged code to LLVM, which aborts, and it will not read a folder that it cannot write.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return None, which makes Numba compile and save again, unless the file is whole."""
        context.refresh()
        path = self._path(signature, context.codegen())
        try:
            checksum, _, code = path.read_bytes().partition(b"\n")
        except OSError:
            return None
        return CompileResult._rebuild(context, *pickle.loads(code)) if checksum == _checksum(path, code) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # Such code holds addresses that are valid in this process alone.
            return
        path, code = self._path(signature, compiled.codegen), serialize.dumps(compiled._reduce())
        with suppress(OSError):  # A kernel that cannot be cached still runs.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.write_bytes(_checksum(path, code) + b"\n" + code)

    def _path(self, signature: Any, codegen: Any) -> Path:
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        form = repr((versions, codegen.magic_tuple(), [str(argument) for argument in signature]))
        return _CACHE_FOLDER / f"{self._name}-{hashlib.sha256(form.encode()).hexdigest()[:16]}.nbc"


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).hexdigest().encode()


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


def _cache_folder() -> Path:
    """A folder for exactly these sources: Numba alone would miss a change in a step's file."""
    digest = hashlib.sha256(f"bounds checks: {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    root = Path(numba.config.CACHE_DIR or user_cache_path("graphkit"))
    return root / "kernels" / digest.hexdigest()[:16]


_CACHE_FOLDER = _cache_folder()
