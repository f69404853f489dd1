"""The loops over the bytes and numbers of the files of METIS and `mcl`."""

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.jit import kernel, signed, unsigned

_ZERO, _SPACE, _TAB, _LINE_FEED, _COLON, _POINT, _DOLLAR = b"0 \t\n:.$"
_LARGEST = 2**31 - 1
_EXACT_DIGITS = 15  # A float holds these and their power of ten, so their quotient is rounded correctly.


@kernel
def scan_whole_numbers(text: NDArray[np.uint8], numbers: Ints, widths: Longs) -> int:
    """List the numbers and how many each line has. Return their count, or -1 if the text holds anything else."""
    count, line, line_start, number, is_in_number = 0, 0, 0, 0, False
    for place in range(len(text)):
        character = signed(text[place])
        if _ZERO <= character <= _ZERO + 9:
            number, is_in_number = 10 * number + character - _ZERO, True
            if number > _LARGEST:
                return -1
            continue
        if is_in_number:
            numbers[count] = number
            count, number, is_in_number = count + 1, 0, False
        if character == _LINE_FEED:
            widths[line] = count - line_start
            line, line_start = line + 1, count
        elif character != _SPACE and character != _TAB:
            return -1
    return count


@kernel
def hash_arcs(sources: Ints, targets: Ints, weights: Longs) -> int:
    """Return a sum of the arcs' hashes that is the same in any order. `weights` may be empty."""
    total = unsigned(0)
    for arc in range(len(sources)):
        bits = unsigned(sources[arc]) << unsigned(32) | unsigned(targets[arc])
        for addend in (unsigned(weights[arc] if len(weights) else 0), unsigned(0), unsigned(0)):
            bits = ((bits ^ (bits >> unsigned(31))) * unsigned(0xBF58476D1CE4E5B9)) + addend
        total += bits ^ (bits >> unsigned(31))
    return signed(total >> unsigned(1))


@kernel
def scan_entries(text: NDArray[np.uint8], indices: Longs, values: Floats, lines: Longs, is_head: Flags) -> int:
    """List a native matrix's entries, with lines counted from 0. Return their count, or -1 unless all are plain.

    A plain entry is an index, or index:weight, without a sign, an exponent or more digits than are exact.
    """
    count, line, starts_column = 0, 0, True
    number, digits, scale, has_colon, has_point = 0, 0, 1.0, False, False
    for place in range(len(text)):
        character = signed(text[place])
        if _ZERO <= character <= _ZERO + 9 and digits < _EXACT_DIGITS:
            number, digits = 10 * number + character - _ZERO, digits + 1
            scale *= 10.0 if has_point else 1.0
        elif character == _COLON and digits and not has_colon:
            indices[count], number, digits, has_colon = number, 0, 0, True
        elif character == _POINT and has_colon and not has_point:
            has_point = True
        elif character in (_SPACE, _TAB, _LINE_FEED, _DOLLAR) and (digits or not has_colon):
            if digits:
                if not has_colon:
                    indices[count], number = number, 1
                values[count], lines[count], is_head[count] = number / scale, line, starts_column
                count, starts_column = count + 1, False
                number, digits, scale, has_colon, has_point = 0, 0, 1.0, False, False
            starts_column |= character == _DOLLAR
            line += character == _LINE_FEED
        else:
            return -1
    return count if starts_column and not digits and not has_colon else -1
