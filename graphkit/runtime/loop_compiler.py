"""Makes the body of a parallel loop callable by address, and emits the instructions that threads share work with."""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from graphkit.runtime.chunk import ARGUMENT_BYTES, Chunk

_WORD = ir.IntType(64)
_INT = ir.IntType(32)
_ADDRESS = ir.IntType(8).as_pointer()
# An entry takes the addresses of the arguments, the spans and the outcomes, a chunk's number and a thread's.
_ENTRY = ir.FunctionType(ir.VoidType(), [_WORD] * 5)


def launcher(body: Any) -> Callable[..., Any]:
    """Return a function to compile, by which Python reaches the compiled `body` of a loop.

    It copies the loop's arguments into a buffer, runs the chunks from `first` up to `end`, and returns the address of
    an entry by which any thread can run one chunk.
    """
    chunk = types.NamedUniTuple(types.int64, len(Chunk._fields), Chunk)

    @intrinsic  # type: ignore[untyped-decorator]
    def prepare(typing_context: Any, copy: Any, spans: Any, outcomes: Any, first: Any, end: Any, arguments: Any) -> Any:
        called = typing_context.resolve_function_type(types.Dispatcher(body), (chunk, *arguments), {})

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            layout = context.get_value_type(arguments)
            if context.get_abi_sizeof(layout) > ARGUMENT_BYTES:
                raise TypeError(f"The arguments of {body.__name__} do not fit in {ARGUMENT_BYTES} bytes.")
            arrays = zip(signature.args[:3], values, strict=False)
            starts = [context.make_array(kind)(context, builder, value).data for kind, value in arrays]
            builder.store(values[5], builder.bitcast(starts[0], layout.as_pointer()))
            entry = _entry(context, builder.module, body.overloads[called.args], layout)
            with cgutils.for_range_slice(builder, values[3], values[4], _WORD(1)) as (number, _):
                builder.call(entry, [*(builder.ptrtoint(start, _WORD) for start in starts), number, _WORD(0)])
            return builder.ptrtoint(entry, _WORD)

        return types.int64(copy, spans, outcomes, first, end, arguments), generate

    def launch(copy: Any, spans: Any, outcomes: Any, first: int, end: int, arguments: Any) -> Any:
        return prepare(copy, spans, outcomes, first, end, arguments)

    # Numba names the machine code after these, and no two loops may share a name.
    launch.__module__ = body.__module__
    launch.__qualname__ = f"{body.__name__}.launch"
    return launch


def plain_launcher(body: Any) -> Callable[..., None]:
    """Return a launcher that has no entry, and calls `body` from Python, where its errors can be raised."""

    def launch(_: Any, spans: Any, outcomes: Any, first: int, end: int, arguments: Any) -> None:
        for number, span in enumerate(spans[first:end].tolist(), first):
            outcomes[number] = body(Chunk(span[0], span[1], number, 0), *arguments) or 0

    return launch


def _entry(context: Any, module: Any, compiled: Any, layout: Any) -> Any:
    """Emit a function that loads the copied arguments, calls the compiled body on one chunk, and stores its outcome."""
    entry = ir.Function(module, _ENTRY, module.get_unique_name("entry"))
    entry.linkage = "internal"
    entry.attributes.add("noinline")
    builder = ir.IRBuilder(entry.append_basic_block())
    copy, spans, outcomes, number, thread = entry.args
    span = builder.gep(builder.inttoptr(spans, ir.ArrayType(_WORD, 2).as_pointer()), [number])
    first, stop = cgutils.unpack_tuple(builder, builder.load(span))
    signature = compiled.signature
    chunk = context.make_tuple(builder, signature.args[0], [first, stop, number, thread])
    arguments = cgutils.unpack_tuple(builder, builder.load(builder.inttoptr(copy, layout.as_pointer())))
    context.add_linking_libs([compiled.library])
    _, outcome = context.call_internal_no_propagate(builder, compiled.fndesc, signature, [chunk, *arguments])
    if signature.return_type != types.none:
        place = builder.gep(builder.inttoptr(outcomes, ir.DoubleType().as_pointer()), [number])
        builder.store(context.cast(builder, outcome, signature.return_type, types.float64), place)
    builder.ret_void()
    return entry


def call_chunk(
    builder: Any, function: Any, arguments: Any, spans: Any, outcomes: Any, number: Any, thread: Any
) -> None:
    builder.call(builder.inttoptr(function, _ENTRY.as_pointer()), [arguments, spans, outcomes, number, thread])


def acquire_lock(builder: Any, lock: Any) -> None:
    kind = ir.FunctionType(_INT, [_ADDRESS, _INT])
    acquire = cgutils.get_or_insert_function(builder.module, kind, "PyThread_acquire_lock")
    builder.call(acquire, [builder.inttoptr(lock, _ADDRESS), _INT(1)])


def release_lock(builder: Any, lock: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [_ADDRESS])
    release = cgutils.get_or_insert_function(builder.module, kind, "PyThread_release_lock")
    builder.call(release, [builder.inttoptr(lock, _ADDRESS)])


def pause(builder: Any) -> None:
    if binding.get_process_triple().startswith("x86"):
        kind = ir.FunctionType(ir.VoidType(), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.sse2.pause"), [])


def atomic_load(builder: Any, array: Any, position: Any) -> Any:
    entry = builder.gep(array.data, [position])
    return _widened(builder, array, builder.load_atomic(entry, "seq_cst", array.element.bitwidth // 8))


def atomic_add(builder: Any, array: Any, position: Any, amount: Any) -> Any:
    entry = builder.gep(array.data, [position])
    return _widened(builder, array, builder.atomic_rmw("add", entry, _narrowed(builder, array, amount), "seq_cst"))


def compare_and_swap(builder: Any, array: Any, position: Any, expected: Any, value: Any) -> Any:
    entry = builder.gep(array.data, [position])
    outcome = builder.cmpxchg(entry, _narrowed(builder, array, expected), _narrowed(builder, array, value), "seq_cst")
    return builder.extract_value(outcome, 1)


def _narrowed(builder: Any, array: Any, word: Any) -> Any:
    return builder.trunc(word, ir.IntType(array.element.bitwidth))


def _widened(builder: Any, array: Any, entry: Any) -> Any:
    return (builder.sext if array.element.signed else builder.zext)(entry, _WORD)
