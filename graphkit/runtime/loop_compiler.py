"""Makes the body of a parallel loop callable by address, so that any thread can run its chunks."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from graphkit.runtime.chunk import ARGUMENT_BYTES, Chunk
from graphkit.runtime.instructions import CHUNK_ENTRY

_WORD = ir.IntType(64)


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
    entry = ir.Function(module, CHUNK_ENTRY, module.get_unique_name("entry"))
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
