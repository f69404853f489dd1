"""With `vector_compiler` and `loop_compiler`, all that graphkit asks of Numba and llvmlite.

Some of it is private, so pyproject.toml caps their versions.
"""

import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import ir
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import Compiler, CompileResult, Flags
from numba.extending import intrinsic, typeof_impl

from graphkit.runtime import checks, kernel_cache, loop_compiler, vector_compiler
from graphkit.runtime.arrays import StridedWeights
from graphkit.runtime.lanes import LANES

# Without Numba's runtime nothing can be allocated, and no array's references are counted in a hot loop.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINED = {"no_cpython_wrapper": True, "forceinline": True}
_OPTIONS_BY_ROLE: dict[str, dict[str, Any]] = {
    "kernel": {},
    "loop": {},
    "step": _INLINED,
    "intrinsic": _INLINED,
    "reordering_step": {"no_cpython_wrapper": True, "fastmath": {"reassoc", "contract"}},
}

_CHECKS_BOUNDS = bool(checks.ENABLED or numba.config.BOUNDSCHECK)
_CACHE_FOLDER = kernel_cache.folder(numba.config.CACHE_DIR) / "kernels"
_DEFAULT_FLAGS = Flags().values()
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, [0.0] * LANES)


def compile_as(role: str, function: Callable[..., Any]) -> Any:
    if role == "loop" and (numba.config.DISABLE_JIT or _CHECKS_BOUNDS):
        return loop_compiler.plain_launcher(compile_as("kernel", function))
    if numba.config.DISABLE_JIT:
        # Compiled code wraps round and divides by zero without a warning, and kernels rely on that.
        return np.errstate(all="ignore")(function) if role == "kernel" else function
    if role == "vector_step":
        return vector_compiler.compile_step(function, _CHECKS_BOUNDS)
    if role == "intrinsic" and not _CHECKS_BOUNDS:
        return _intrinsic(function)
    source = loop_compiler.launcher(compile_as("step", function)) if role == "loop" else function
    compiled = numba.njit(
        source, boundscheck=_CHECKS_BOUNDS, pipeline_class=_Compiler, **_OPTIONS, **_OPTIONS_BY_ROLE[role]
    )
    if role in ("kernel", "loop"):
        compiled._cache = _KernelCache(function)
    return compiled


@typeof_impl.register(StridedWeights)  # type: ignore[untyped-decorator]
def _record_type(record: Any, context: Any) -> Any:
    """Return one type for a record whatever the stride of its weights, so that its kernels compile once."""
    kinds = {name: typeof_impl(value, context) for name, value in record._asdict().items()}
    kinds["weights"] = kinds["weights"].copy(layout="A")
    return numba.types.NamedTuple(list(kinds.values()), type(record))


class _Flags(Flags):  # type: ignore[misc]
    """Type inference compares the flags at every operator, and Numba's way to list them takes a tenth of its time."""

    def values(self) -> Any:
        return _DEFAULT_FLAGS | self._values


class _Compiler(Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.flags = _Flags(self.state.flags)


class _KernelCache(NullCache):  # type: ignore[misc]
    """A file for each compiled form of a kernel, which starts with a checksum.

    Numba's own cache hands damaged code to LLVM, which aborts. It also misses a change in a step's file, and will not
    read a folder that it cannot write.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__name__

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return None, which makes Numba compile and save again, unless the file is whole.

        The context is not refreshed. That imports most of Numba and scipy.linalg, which only compiling needs.
        """
        path = self._path(signature, context.codegen())
        try:
            checksum, _, code = path.read_bytes().partition(b"\n")
        except OSError:
            checksum = code = b""
        if checksum == _checksum(path, code):
            return CompileResult._rebuild(context, *pickle.loads(code))
        kernel_cache.report_miss(path.parent)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # Such code holds addresses that are valid in this process alone.
            return
        path, code = self._path(signature, compiled.codegen), serialize.dumps(compiled._reduce())
        with suppress(OSError):  # A kernel that cannot be cached still runs.
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.write_bytes(_checksum(path, code) + b"\n" + code)

    def _path(self, signature: Any, codegen: Any) -> Path:
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, codegen.magic_tuple()
        form = repr((versions, _CHECKS_BOUNDS, _source_digest(self._module), [str(each) for each in signature]))
        return _CACHE_FOLDER / f"{self._module}.{self._name}-{hashlib.sha256(form.encode()).hexdigest()[:16]}.nbc"


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).hexdigest().encode()


@cache
def _source_digest(module: str) -> str:
    """Hash a module with those of graphkit that it imports, which hold its steps, records and constants."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    imported = [name.decode() for name in re.findall(rb"(?m)^from (graphkit[\w.]*) import", source)]
    own = b"".join(Path(file).read_bytes() for file in (__file__, vector_compiler.__file__, loop_compiler.__file__))
    return hashlib.sha256(own + source + "".join(map(_source_digest, imported)).encode()).hexdigest()


def _intrinsic(plain: Callable[..., Any]) -> Any:
    """Return the instructions that stand for a step that is marked as an intrinsic."""
    emit, returned, scalars = _INSTRUCTIONS[plain.__name__]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [
            _Array(builder, context.make_array(kind)(context, builder, value), kind)
            if isinstance(kind, numba.types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        return emit(builder, *operands)

    def declare(typing_context: object, *given: Any) -> tuple[Any, Any]:
        return returned(*(scalar or kind for scalar, kind in zip(scalars, given, strict=True))), generate

    # Numba matches a call against the Python signature, and would pack the arguments of `*given` in a tuple.
    declare.__signature__ = inspect.signature(emit)  # type: ignore[attr-defined]
    declare.__name__ = plain.__name__
    return intrinsic(declare)


class _Array:
    """An array operand. Indexing emits a load or a store of a row of lanes, in whatever vectors the processor has."""

    def __init__(self, builder: Any, array: Any, kind: Any) -> None:
        self._builder = builder
        self.data = array.data
        self.element = kind.dtype
        self.stride = builder.extract_value(array.strides, 0) if kind.layout == "A" else None

    def __getitem__(self, row: Any) -> Any:
        return self._builder.load(self._address(row), align=4)

    def __setitem__(self, row: Any, value: Any) -> None:
        self._builder.store(value, self._address(row), align=4)

    def _address(self, row: Any) -> Any:
        rows = self._builder.bitcast(self.data, _VECTOR.as_pointer())
        return self._builder.gep(rows, [row])


def _prefetch(builder: Any, array: _Array, position: Any) -> None:
    word = ir.IntType(32)
    byte_address = ir.IntType(8).as_pointer()
    if array.stride is None:
        address = builder.bitcast(builder.gep(array.data, [position]), byte_address)
    else:
        address = builder.gep(builder.bitcast(array.data, byte_address), [builder.mul(position, array.stride)])
    kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
    prefetch = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
    builder.call(prefetch, [address, word(0), word(3), word(1)])


def _add_scaled(builder: Any, target: _Array, row: Any, source: _Array, source_row: Any, factor: Any) -> None:
    first = builder.insert_element(_ZEROS, factor, ir.IntType(32)(0))
    spread = builder.shuffle_vector(first, _ZEROS, ir.Constant(ir.VectorType(ir.IntType(32), LANES), [0] * LANES))
    target[row] = builder.fadd(target[row], builder.fmul(source[source_row], spread))


def _lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))


# Each step has an emitter, a return type, and the types that its scalar operands are cast to. None marks an array.
_INSTRUCTIONS: dict[str, tuple[Callable[..., Any], Any, tuple[Any, ...]]] = {
    "prefetch": (_prefetch, numba.void, (None, numba.int64)),
    "add_scaled": (_add_scaled, numba.void, (None, numba.int64, None, numba.int64, numba.float32)),
    "lowest_bit": (_lowest_bit, numba.int64, (numba.int64,)),
    "atomic_load": (loop_compiler.atomic_load, numba.int64, (None, numba.int64)),
    "atomic_add": (loop_compiler.atomic_add, numba.int64, (None, numba.int64, numba.int64)),
    "compare_and_swap": (loop_compiler.compare_and_swap, numba.boolean, (None, *[numba.int64] * 3)),
    "acquire_lock": (loop_compiler.acquire_lock, numba.void, (numba.int64,)),
    "release_lock": (loop_compiler.release_lock, numba.void, (numba.int64,)),
    "pause": (loop_compiler.pause, numba.void, ()),
    "call_chunk": (loop_compiler.call_chunk, numba.void, (numba.int64,) * 6),
}
