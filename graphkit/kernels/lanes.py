"""SIMD on rows of LANES single-precision numbers. LLVM maps them to whatever vectors the processor has."""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

from graphkit.kernels.arrays import Singles

LANES = 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_VECTOR, [0.0] * LANES)


class _Rows:
    """Emits loads and stores of an array's rows."""

    def __init__(self, context: Any, builder: Any, array_type: Any, array: Any) -> None:
        self._builder = builder
        self._rows = builder.bitcast(context.make_array(array_type)(context, builder, array).data, _VECTOR.as_pointer())

    def __getitem__(self, row: Any) -> Any:
        return self._builder.load(self._address(row), align=4)

    def __setitem__(self, row: Any, value: Any) -> None:
        self._builder.store(value, self._address(row), align=4)

    def _address(self, row: Any) -> Any:
        return self._builder.gep(self._rows, [ir.IntType(64)(row) if isinstance(row, int) else row])


def _operands(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    pairs = zip(signature.args, arguments, strict=True)
    return [
        _Rows(context, builder, kind, value) if isinstance(kind, numba.types.Array) else value for kind, value in pairs
    ]


def _add_scaled(typing_context: object, target: Any, row: Any, source: Any, source_row: Any, factor: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, row, source, source_row, factor = _operands(context, builder, signature, arguments)
        first = builder.insert_element(_ZEROS, factor, ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, _ZEROS, ir.Constant(ir.VectorType(ir.IntType(32), LANES), [0] * LANES))
        target[row] = builder.fadd(target[row], builder.fmul(source[source_row], spread))

    return numba.void(target, numba.int64, source, numba.int64, numba.float32), emit


def _tally(typing_context: object, sums: Any, row: Any, tallies: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, row, tallies = _operands(context, builder, signature, arguments)
        values, peaks = sums[row], tallies[PEAK]
        is_above = builder.fcmp_ordered(">=", values, tallies[FLOOR])
        tallies[PEAK] = builder.select(builder.fcmp_ordered(">", values, peaks), values, peaks)
        tallies[MASS] = builder.fadd(tallies[MASS], builder.select(is_above, values, _ZEROS))
        tallies[COUNT] = builder.fadd(tallies[COUNT], builder.uitofp(is_above, _VECTOR))

    return numba.void(sums, numba.int64, tallies), emit


def _above_floor(typing_context: object, sums: Any, row: Any, tallies: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, row, tallies = _operands(context, builder, signature, arguments)
        is_above = builder.fcmp_ordered(">=", sums[row], tallies[FLOOR])
        return builder.zext(builder.bitcast(is_above, ir.IntType(LANES)), ir.IntType(64))

    return numba.int64(sums, numba.int64, tallies), emit


def _clear(typing_context: object, sums: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, row = _operands(context, builder, signature, arguments)
        sums[row] = _ZEROS

    return numba.void(sums, numba.int64), emit


def _lowest_bit(typing_context: object, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return numba.int64(numba.int64), emit


FLOOR, PEAK, MASS, COUNT = range(4)
"""The rows of `tallies`."""

add_scaled = cast(Callable[[Singles, int, Singles, int, float], None], intrinsic(_add_scaled))
"""target[row] += source[source_row] × factor."""
tally = cast(Callable[[Singles, int, Singles], None], intrinsic(_tally))
"""Take sums[row] into each lane's peak, and into its mass and count where it reaches the lane's floor."""
above_floor = cast(Callable[[Singles, int, Singles], int], intrinsic(_above_floor))
"""A bit for each lane of sums[row] that reaches its floor."""
clear = cast(Callable[[Singles, int], None], intrinsic(_clear))
lowest_bit = cast(Callable[[int], int], intrinsic(_lowest_bit))
