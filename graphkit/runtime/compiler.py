"""With `instructions` and `loop_compiler`, all that graphkit asks of Numba and llvmlite.

Some of it is private, so pyproject.toml caps their versions.
"""

import gc
import hashlib
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult, Flags
from numba.extending import typeof_impl

from graphkit.runtime import checks, instructions, kernel_cache, loop_compiler
from graphkit.runtime.arrays import StridedWeights

# Without Numba's runtime nothing can be allocated, and no array's references are counted in a hot loop.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINED = {"no_cpython_wrapper": True, "forceinline": True}
_OPTIONS_BY_ROLE: dict[str, dict[str, Any]] = {
    "kernel": {},
    "loop": {},
    "step": _INLINED,
    "reordering_step": {"no_cpython_wrapper": True, "fastmath": {"reassoc", "contract"}},
}

_CHECKS_BOUNDS = bool(checks.ENABLED or numba.config.BOUNDSCHECK)
_CACHE_FOLDER = kernel_cache.folder(numba.config.CACHE_DIR) / "kernels"
_DEFAULT_FLAGS = Flags().values()


def compile_as(role: str, function: Callable[..., Any]) -> Any:
    if role == "loop" and (numba.config.DISABLE_JIT or _CHECKS_BOUNDS):
        return loop_compiler.plain_launcher(compile_as("kernel", function))
    if numba.config.DISABLE_JIT:
        # Compiled code wraps round and divides by zero without a warning, and kernels rely on that.
        return np.errstate(all="ignore")(function) if role == "kernel" else function
    if role == "intrinsic":
        return instructions.compile_intrinsic(function)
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
    """Numba's compiler, without the work that kernels do not need."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.flags = _Flags(self.state.flags)
        is_step = self.state.flags.no_cpython_wrapper
        self.state.library = (_StepLibrary if is_step else _KernelLibrary)(self.state.targetctx.codegen(), "graphkit")
        self.state.library.enable_object_caching()

    def compile_extra(self, function: Any) -> Any:
        """Compile with the garbage collector paused, which would scan Numba's growing graphs again and again."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code with its steps, which is optimised in one run.

    Numba's earlier runs serve to prune reference counts, and kernels have none.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _StepLibrary(_KernelLibrary):
    """A step's code. It runs only as part of a kernel, so it is neither optimised nor translated by itself."""

    codegen = SimpleNamespace(set_env=lambda *_: None)  # No machine code exists that could be told its environment.

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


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
    own = b"".join(Path(file).read_bytes() for file in (__file__, instructions.__file__, loop_compiler.__file__))
    return hashlib.sha256(own + source + "".join(map(_source_digest, imported)).encode()).hexdigest()
