"""The loops over the bytes and numbers of METIS's files."""

import numpy as np
from numpy.typing import NDArray

from graphkit.runtime.arrays import Ints, Longs
from graphkit.runtime.jit import kernel, signed, unsigned

_ZERO, _SPACE, _TAB, _LINE_FEED = b"0 \t\n"
_LARGEST = 2**31 - 1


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
