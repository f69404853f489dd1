"""Teaches Numba the vectors and masks of `vectors`. LLVM maps them to whatever registers the processor has."""

import inspect
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from graphkit.runtime.lanes import LANES

_WORD = ir.IntType(32)
_SINGLES, _WORDS, _BITS = (ir.VectorType(element, LANES) for element in (ir.FloatType(), _WORD, ir.IntType(1)))
_EXPONENT_SHIFT, _EXPONENT_BIAS = _WORDS([23] * LANES), _WORDS([127] * LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    """A vector or a mask."""


_VECTOR, _MASK = _LanesType("vector"), _LanesType("mask")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _SINGLES if kind == _VECTOR else _BITS)


def compile_step(plain: Callable[..., Any], checks_bounds: bool) -> Any:
    """Return the instructions that stand for a step of `vectors`."""
    emit, returned = _STEPS[plain.__name__]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not isinstance(signature.args[0], types.Array):
            return _generate(emit, context, builder, signature, arguments)
        rows = context.make_array(signature.args[0])(context, builder, arguments[0])
        row = context.cast(builder, arguments[1], signature.args[1], types.int64)
        if checks_bounds:
            cgutils.do_boundscheck(context, builder, row, builder.extract_value(rows.shape, 0))
        return emit(builder, builder.gep(builder.bitcast(rows.data, _SINGLES.as_pointer()), [row]), *arguments[2:])

    def declare(typing_context: object, *given: Any) -> tuple[Any, Any]:
        return returned(*given), generate

    # Numba matches a call against the Python signature, and would pack the arguments of `*given` in a tuple.
    context = inspect.Parameter("typing_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = context, *inspect.signature(plain).parameters.values()
    declare.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    declare.__name__ = plain.__name__
    return intrinsic(declare)


def _generate(emit: Callable[..., Any], context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit an operation on vectors and masks. A number among its operands is first spread over the lanes."""

    def operand(kind: Any, value: Any) -> Any:
        if isinstance(kind, _LanesType):
            return value
        first = builder.insert_element(_SINGLES(None), context.cast(builder, value, kind, types.float32), _WORD(0))
        return builder.shuffle_vector(first, first, _WORDS(None))

    return emit(builder, *map(operand, signature.args, arguments))


def _add_operator(function: Any, emit: Callable[..., Any], returned: Any, *forms: tuple[Any, ...]) -> None:
    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, given: Any, _: object) -> Any:
            fits = any(all(map(isinstance, given, form)) for form in forms)
            return returned(*map(types.unliteral, given)) if fits else None

    infer_global(function, types.Function(Template))
    for form in forms:
        lower_builtin(function, *form)(partial(_generate, emit))


def _compare(relation: str, builder: Any, one: Any, other: Any) -> Any:
    return builder.fcmp_ordered(relation, one, other)


def _pick(relation: str, builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(relation, one, other), one, other)


def _call(builder: Any, name: str, returned: Any, vector: Any) -> Any:
    kind = ir.FunctionType(returned, [vector.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


def _store(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, address, align=4)


def _exponent_of(builder: Any, vector: Any) -> Any:
    biased = builder.ashr(builder.bitcast(vector, _WORDS), _EXPONENT_SHIFT)
    return builder.sitofp(builder.sub(biased, _EXPONENT_BIAS), _SINGLES)


def _two_to(builder: Any, exponents: Any) -> Any:
    biased = builder.add(builder.fptosi(exponents, _WORDS), _EXPONENT_BIAS)
    return builder.bitcast(builder.shl(biased, _EXPONENT_SHIFT), _SINGLES)


def _largest_lane(builder: Any, vector: Any) -> Any:
    """Numbers that are not negative are in the order of their bits, whose maximum needs no care for NaN."""
    largest = _call(builder, f"llvm.vector.reduce.smax.v{LANES}i32", _WORD, builder.bitcast(vector, _WORDS))
    return builder.bitcast(largest, ir.FloatType())


def _bits_of(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))


# Each step has an emitter and a return type.
_STEPS: dict[str, tuple[Callable[..., Any], Any]] = {
    "load": (lambda builder, address: builder.load(address, align=4), _VECTOR),
    "store": (_store, types.void),
    "spread": (lambda _, vector: vector, _VECTOR),
    "where": (ir.IRBuilder.select, _VECTOR),
    "larger": (partial(_pick, ">"), _VECTOR),
    "smaller": (partial(_pick, "<"), _VECTOR),
    "square_root": (lambda builder, vector: _call(builder, f"llvm.sqrt.v{LANES}f32", _SINGLES, vector), _VECTOR),
    "exponent_of": (_exponent_of, _VECTOR),
    "two_to": (_two_to, _VECTOR),
    "largest_lane": (_largest_lane, types.float32),
    "bits_of": (_bits_of, types.int64),
}


def _add_operators() -> None:
    pairs = (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)
    for name, instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
        _add_operator(getattr(operator, name), getattr(ir.IRBuilder, instruction), _VECTOR, *pairs)
    for name, relation in {"lt": "<", "le": "<=", "eq": "==", "ge": ">=", "gt": ">"}.items():
        _add_operator(getattr(operator, name), partial(_compare, relation), _MASK, *pairs)
    _add_operator(operator.and_, ir.IRBuilder.and_, _MASK, pairs[0])
    _add_operator(operator.or_, ir.IRBuilder.or_, _MASK, pairs[0])
    _add_operator(operator.invert, ir.IRBuilder.not_, _MASK, (_LanesType,))


_add_operators()
