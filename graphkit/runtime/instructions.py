"""The LLVM instructions that stand for each function marked `@intrinsic`, and the operators of vectors and masks.

To add an intrinsic, write its plain form beside its users, and an emitter of the same name here. LLVM maps the vectors
to whatever registers the processor has.
"""

import inspect
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

from graphkit.runtime.lanes import LANES

_Emitter = Callable[..., Any]

_I32 = ir.IntType(32)
_I64 = ir.IntType(64)
_ADDRESS = ir.IntType(8).as_pointer()
_SINGLE_LANES = ir.VectorType(ir.FloatType(), LANES)
_I32_LANES = ir.VectorType(_I32, LANES)
_TWO_SINGLES = ir.VectorType(ir.FloatType(), 2)
_TWO_DOUBLES = ir.VectorType(ir.DoubleType(), 2)
_EXPONENT_SHIFT = _I32_LANES([23] * LANES)
_EXPONENT_BIAS = _I32_LANES([127] * LANES)

CHUNK_ENTRY = ir.FunctionType(ir.VoidType(), [_I64] * 5)
"""A loop's entry takes the addresses of the arguments, the spans and the outcomes, a chunk's number and a thread's."""


class _LanesType(types.Type):  # type: ignore[misc]
    """A vector, a mask or a pair."""


_VECTOR = _LanesType("vector")
_MASK = _LanesType("mask")
_PAIR = _LanesType("pair")
_MACHINE_TYPES = {_VECTOR: _SINGLE_LANES, _MASK: ir.VectorType(ir.IntType(1), LANES), _PAIR: _TWO_DOUBLES}
_WORD = types.int64
_ARRAY = None  # An array keeps its own type.


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _MACHINE_TYPES[kind])


@lower_cast(types.Number, _LanesType)  # type: ignore[untyped-decorator]
def _number_to_vector(context: Any, builder: Any, kind: Any, wanted: Any, number: Any) -> Any:
    """Spread a number over the lanes, wherever it stands for a vector or a pair."""
    lanes = _MACHINE_TYPES[wanted]
    number = context.cast(builder, number, kind, types.float64 if wanted == _PAIR else types.float32)
    first = builder.insert_element(lanes(None), number, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, lanes.count)(None))


class _Array:
    """An array operand, whose positions count along its first axis."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self._context = context
        self._builder = builder
        self._kind = kind
        self._fields = context.make_array(kind)(context, builder, value)

    def unchecked_entry(self, position: Any) -> Any:
        """Return the address of an entry, which may lie outside the array."""
        if self._kind.layout != "A":
            return self._builder.gep(self._fields.data, [position])
        stride = self._builder.extract_value(self._fields.strides, 0)
        return cgutils.pointer_add(self._builder, self._fields.data, self._builder.mul(position, stride))

    def entry(self, position: Any) -> Any:
        """Return the address of an entry."""
        self._check(position)
        return self.unchecked_entry(position)

    def row(self, position: Any) -> Any:
        """Return the address of a row of LANES single-precision numbers."""
        self._check(position)
        return self._builder.gep(self._builder.bitcast(self._fields.data, _SINGLE_LANES.as_pointer()), [position])

    def narrow(self, word: Any) -> Any:
        """Convert a 64-bit integer to the type of the entries."""
        return self._context.cast(self._builder, word, _WORD, self._kind.dtype)

    def widen(self, entry: Any) -> Any:
        """Convert an entry to a 64-bit integer."""
        return self._context.cast(self._builder, entry, self._kind.dtype, _WORD)

    def _check(self, position: Any) -> None:
        if self._context.enable_boundscheck:
            length = self._builder.extract_value(self._fields.shape, 0)
            cgutils.do_boundscheck(self._context, self._builder, position, length)


class _Instruction(NamedTuple):
    emit: _Emitter
    returned: Any
    operands: tuple[Any, ...]
    """The type that each argument is converted to."""


_INSTRUCTIONS: dict[str, _Instruction] = {}


def _instruction(*operands: Any, returns: Any = types.void) -> Callable[[_Emitter], _Emitter]:
    """Register an emitter, which takes a builder and the operands, under its name without the underscore."""

    def register(emit: _Emitter) -> _Emitter:
        _INSTRUCTIONS[emit.__name__.removeprefix("_")] = _Instruction(emit, returns, operands)
        return emit

    return register


def compile_intrinsic(plain: Callable[..., Any]) -> Any:
    """Return what kernels call in place of an intrinsic's plain form."""
    emit, returned, operands = _INSTRUCTIONS[plain.__name__]

    def declare(typing_context: object, *given: Any) -> tuple[Any, Any]:
        kinds = [own if wanted is _ARRAY else wanted for wanted, own in zip(operands, given, strict=True)]
        return returned(*kinds), partial(_generate, emit)

    # Numba matches a call against the Python signature, and would pack the arguments of `*given` in a tuple.
    declare.__signature__ = inspect.signature(emit)  # type: ignore[attr-defined]
    declare.__name__ = plain.__name__
    return intrinsic(declare)


def _generate(emit: _Emitter, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    operands = [
        _Array(context, builder, kind, value) if isinstance(kind, types.Array) else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]
    return emit(builder, *operands)


def _call(builder: Any, name: str, returned: Any, *arguments: Any) -> Any:
    """Emit a call of a function of LLVM's or of CPython's."""
    kind = ir.FunctionType(returned, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


# The intrinsics of simd.py.


@_instruction(_ARRAY, _WORD)
def _prefetch(builder: Any, array: _Array, position: Any) -> None:
    """Ask for data that is to be read, and kept in every cache."""
    address = builder.bitcast(array.unchecked_entry(position), _ADDRESS)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))


@_instruction(_WORD, returns=_WORD)
def _lowest_bit(builder: Any, bits: Any) -> Any:
    return builder.cttz(bits, ir.IntType(1)(0))


@_instruction(types.boolean, _WORD, _WORD, returns=_WORD)
def _select(builder: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    chosen = builder.select(condition, if_true, if_false)
    chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
    return chosen


# The intrinsics of atomics.py.


@_instruction(_ARRAY, _WORD, returns=_WORD)
def _atomic_load(builder: Any, array: _Array, position: Any) -> Any:
    entry = array.entry(position)
    return array.widen(builder.load_atomic(entry, "seq_cst", entry.type.pointee.width // 8))


@_instruction(_ARRAY, _WORD, _WORD, returns=_WORD)
def _atomic_add(builder: Any, array: _Array, position: Any, amount: Any) -> Any:
    return array.widen(builder.atomic_rmw("add", array.entry(position), array.narrow(amount), "seq_cst"))


@_instruction(_ARRAY, _WORD, _WORD, _WORD, returns=types.boolean)
def _compare_and_swap(builder: Any, array: _Array, position: Any, expected: Any, value: Any) -> Any:
    outcome = builder.cmpxchg(array.entry(position), array.narrow(expected), array.narrow(value), "seq_cst")
    return builder.extract_value(outcome, 1)


# The intrinsics of team.py.


@_instruction(_WORD)
def _acquire_lock(builder: Any, lock: Any) -> None:
    _call(builder, "PyThread_acquire_lock", _I32, builder.inttoptr(lock, _ADDRESS), _I32(1))


@_instruction(_WORD)
def _release_lock(builder: Any, lock: Any) -> None:
    _call(builder, "PyThread_release_lock", ir.VoidType(), builder.inttoptr(lock, _ADDRESS))


@_instruction()
def _pause(builder: Any) -> None:
    if binding.get_process_triple().startswith("x86"):
        _call(builder, "llvm.x86.sse2.pause", ir.VoidType())


@_instruction(*[_WORD] * 6)
def _call_chunk(builder: Any, entry: Any, arguments: Any, spans: Any, outcomes: Any, number: Any, thread: Any) -> None:
    builder.call(builder.inttoptr(entry, CHUNK_ENTRY.as_pointer()), [arguments, spans, outcomes, number, thread])


# The intrinsics of vectors.py.


@_instruction(_ARRAY, _WORD, returns=_VECTOR)
def _load(builder: Any, rows: _Array, row: Any) -> Any:
    return builder.load(rows.row(row), align=4)


@_instruction(_ARRAY, _WORD, _VECTOR)
def _store(builder: Any, rows: _Array, row: Any, vector: Any) -> None:
    builder.store(vector, rows.row(row), align=4)


@_instruction(_VECTOR, returns=_VECTOR)
def _spread(builder: Any, number: Any) -> Any:
    """Return the operand, which its conversion has spread."""
    return number


@_instruction(_MASK, _VECTOR, _VECTOR, returns=_VECTOR)
def _where(builder: Any, mask: Any, if_set: Any, otherwise: Any) -> Any:
    return builder.select(mask, if_set, otherwise)


@_instruction(_VECTOR, _VECTOR, returns=_VECTOR)
def _larger(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)


@_instruction(_VECTOR, _VECTOR, returns=_VECTOR)
def _smaller(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", one, other), one, other)


@_instruction(_VECTOR, returns=_VECTOR)
def _square_root(builder: Any, vector: Any) -> Any:
    return _call(builder, f"llvm.sqrt.v{LANES}f32", _SINGLE_LANES, vector)


@_instruction(_VECTOR, returns=_VECTOR)
def _exponent_of(builder: Any, vector: Any) -> Any:
    biased = builder.ashr(builder.bitcast(vector, _I32_LANES), _EXPONENT_SHIFT)
    return builder.sitofp(builder.sub(biased, _EXPONENT_BIAS), _SINGLE_LANES)


@_instruction(_VECTOR, returns=_VECTOR)
def _two_to(builder: Any, exponents: Any) -> Any:
    biased = builder.add(builder.fptosi(exponents, _I32_LANES), _EXPONENT_BIAS)
    return builder.bitcast(builder.shl(biased, _EXPONENT_SHIFT), _SINGLE_LANES)


@_instruction(_VECTOR, returns=types.float32)
def _largest_lane(builder: Any, vector: Any) -> Any:
    """Numbers that are not negative are in the order of their bits, whose maximum needs no care for NaN."""
    largest = _call(builder, f"llvm.vector.reduce.smax.v{LANES}i32", _I32, builder.bitcast(vector, _I32_LANES))
    return builder.bitcast(largest, ir.FloatType())


@_instruction(_MASK, returns=_WORD)
def _bits_of(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), _I64)


# The intrinsics of the eigensolver's pairs.py.


@_instruction(_ARRAY, _WORD, returns=_PAIR)
def _load_pair(builder: Any, pairs: _Array, position: Any) -> Any:
    singles = builder.load(builder.bitcast(pairs.entry(position), _TWO_SINGLES.as_pointer()), align=4)
    return builder.fpext(singles, _TWO_DOUBLES)


@_instruction(_ARRAY, _WORD, _PAIR)
def _store_pair(builder: Any, pairs: _Array, position: Any, pair: Any) -> None:
    address = builder.bitcast(pairs.entry(position), _TWO_SINGLES.as_pointer())
    builder.store(builder.fptrunc(pair, _TWO_SINGLES), address, align=4)


@_instruction(types.float64, types.float64, returns=_PAIR)
def _pair_of(builder: Any, first: Any, second: Any) -> Any:
    return builder.insert_element(builder.insert_element(_TWO_DOUBLES(None), first, _I32(0)), second, _I32(1))


@_instruction(_PAIR, _WORD, returns=types.float64)
def _entry_of(builder: Any, pair: Any, place: Any) -> Any:
    return builder.extract_element(pair, place)


def _add_operator(function: Any, emit: _Emitter, returned: Any, *operands: Any) -> None:
    """Teach Numba an operator on vectors or masks. One of two operands may be a number."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, given: Any, _: object) -> Any:
            fits = operands[0] in given and all(isinstance(kind, _LanesType | types.Number) for kind in given)
            return returned(*operands) if fits else None

    infer_global(function, types.Function(Template))
    lower_builtin(function, *operands)(partial(_generate, emit))


def _compare(relation: str, builder: Any, one: Any, other: Any) -> Any:
    return builder.fcmp_ordered(relation, one, other)


def _add_operators() -> None:
    for name, instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        for kind in (_VECTOR, _PAIR):
            _add_operator(getattr(operator, name), getattr(ir.IRBuilder, instruction), kind, kind, kind)
    for name, relation in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
        _add_operator(getattr(operator, name), partial(_compare, relation), _MASK, _VECTOR, _VECTOR)
    _add_operator(operator.and_, ir.IRBuilder.and_, _MASK, _MASK, _MASK)
    _add_operator(operator.or_, ir.IRBuilder.or_, _MASK, _MASK, _MASK)
    _add_operator(operator.invert, ir.IRBuilder.not_, _MASK, _MASK)


_add_operators()
