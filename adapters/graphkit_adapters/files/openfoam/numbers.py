"""Long lists of numbers in text, and the rows of varying length that they hold."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphkit.model.errors import InvalidInput
from graphkit_adapters.meshes.ragged import Integers

_BLOCK_BYTES = 2**20
_HEX_DIGITS = bytes.maketrans(b"0123456789abcdefABCDEF \t\r\n", bytes([*range(16), *range(10, 16), *[16] * 4]))


def decimal_numbers(text: bytes, dtype: type[np.number[Any]]) -> NDArray[Any]:
    if text.isspace():  # NumPy would make a number of it.
        return np.empty(0, dtype)
    try:
        with warnings.catch_warnings(action="error", category=DeprecationWarning):  # before NumPy 2.3
            return np.fromstring(text, dtype, sep=" ")
    except (ValueError, DeprecationWarning):
        kind = "whole numbers" if issubclass(dtype, np.integer) else "numbers"
        raise InvalidInput(f"a list of {kind} holds something else.") from None


def hexadecimal_numbers(text: bytes) -> NDArray[np.int64]:
    if stray := text.translate(None, b"0123456789abcdefABCDEF \t\r\n"):
        raise InvalidInput(f"a list of hexadecimal numbers holds {chr(stray[0])!r}.")
    digits, pieces, first = (text + b" ").translate(_HEX_DIGITS), [], 0
    while first < len(digits):
        last = digits.index(16, min(first + _BLOCK_BYTES, len(digits) - 1)) + 1
        block = np.frombuffer(digits[first:last], np.uint8)
        starts, stops = np.flatnonzero(np.diff(block < 16, prepend=False)).reshape(-1, 2).T
        lengths, numbers = stops - starts, np.zeros(len(starts), np.int64)
        if (longest := int(lengths.max(initial=0))) > 15:
            raise InvalidInput(f"a hexadecimal number has {longest:,} digits.")
        for place in range(longest, 0, -1):
            numbers = numbers << 4 | block.take(stops - place, mode="clip") * (lengths >= place)
        pieces.append(numbers)
        first = last
    return np.concatenate(pieces)


def row_starts(numbers: Integers, count: int, trailing: int) -> Integers:
    """Return where each of `count` rows starts. A row is a length, that many numbers, and `trailing` more."""
    from scipy.sparse.csgraph import breadth_first_order

    size = len(numbers)
    if not count and not size:
        return np.empty(0, np.int64)
    if size and numbers[0] >= 0:
        step = int(numbers[0]) + 1 + trailing
        if count * step == size and (numbers[::step] == numbers[0]).all():
            return np.arange(0, size, step)
    # Were a number a row's length, it would point to the next row. The rows are the path from the first number.
    successors = np.arange(1 + trailing, size + 1 + trailing) + np.clip(numbers, 0, size)
    arrows = np.ones(size), np.minimum(successors, size + 1), np.minimum(np.arange(size + 3), size)
    path = breadth_first_order(csr_array(arrows, shape=(size + 2, size + 2)), 0, return_predecessors=False)
    if path[-1] != size or len(path) != count + 1 or (numbers[path[:-1]] < 0).any():
        raise InvalidInput(f"it promises {count:,} faces, but its numbers do not make up that many.")
    return path[:-1].astype(np.int64)
