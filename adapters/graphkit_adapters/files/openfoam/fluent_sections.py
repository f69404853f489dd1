"""The sections of a Fluent mesh or case file: `(index (header) (body))`, in ASCII or little-endian binary."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.openfoam.numbers import decimal_numbers, hexadecimal_numbers
from graphkit_adapters.meshes.ragged import Integers

DIMENSION, NODES, CELLS, FACES, PERIODIC_FACES, CELL_TREE, FACE_TREE = 2, 10, 12, 13, 18, 58, 59
ZONES = (39, 45)

_WITH_NUMBERS = (NODES, CELLS, FACES, PERIODIC_FACES, CELL_TREE, FACE_TREE)
_START = re.compile(rb"\s*+\(\s*+(\d{1,4})(?!\d)")
_HEADER = re.compile(rb"\s*+\(([^()]*+)\)\s*+(\()?")
# Fluent's settings are Scheme, whose strings and character constants may hold a parenthesis.
_TOKEN = re.compile(rb'[()]|"(?:[^"\\]|\\.)*+"|#\\.', re.DOTALL)
_COMMENT = re.compile(rb'\s*+"[^"\n]*+"\s*+\)')
_BINARY_END = b"End of Binary Section"


class Section(NamedTuple):
    kind: int
    """The index of the ASCII form, to which the binary forms add 2000 or 3000."""
    offset: int
    header: list[bytes]
    body: bytes
    real_type: str | None
    """NumPy's name for the coordinates of a binary section."""

    def fields(self, count: int) -> list[int]:
        if len(self.header) < count:
            raise InvalidInput(f"its header must hold {count} numbers.")
        numbers: list[int] = hexadecimal_numbers(b" ".join(self.header[:count])).tolist()
        return numbers

    def integers(self) -> Integers:
        if self.real_type is None:
            return hexadecimal_numbers(self.body)
        return self._binary("<i4").astype(np.int64)

    def reals(self) -> NDArray[np.float64]:
        if self.real_type is None:
            return decimal_numbers(self.body, np.float64)
        with np.errstate(invalid="ignore"):
            return self._binary(self.real_type).astype(np.float64)

    def _binary(self, dtype: str) -> NDArray[Any]:
        """Some writers put a line end before the closing parenthesis."""
        count = len(self.body) // int(dtype[-1])
        if self.body[count * int(dtype[-1]) :].strip():
            raise InvalidInput("its binary data ends in the middle of a number.")
        return np.frombuffer(self.body, dtype, count)


def sections(content: bytes) -> Iterator[Section]:
    position = 0
    while start := _START.match(content, position):
        precision, index = divmod(int(start[1]), 1000)
        header = _HEADER.match(content, start.end())
        words, body, real_type = header[1].split() if header else [], b"", None
        if precision and header and header[2]:
            end = content.find(_BINARY_END, header.end())
            if end < 0 or (position := content.find(b")", end) + 1) == 0:
                raise InvalidInput(f"the binary section {int(start[1])} never ends. Is the file cut short?")
            body = content[header.end() : content.rfind(b")", header.end(), end)]
            real_type = f"<f{8 if precision == 3 else 4}"
        elif index in _WITH_NUMBERS and header and header[2]:
            end = content.find(b")", header.end())
            body, position = content[header.end() : end], _end(content, end + 1 if end > 0 else len(content), start)
        else:
            comment = _COMMENT.match(content, start.end())  # It may end in a backslash, as a folder's name does.
            position = comment.end() if comment else _end(content, start.end(), start)
            words = words or content[start.end() : position - 1].split()
        yield Section(index, start.start(1), words, body, real_type)
    if rest := content[position:].strip(b" \t\r\n\0\x1a"):
        line = line_of(content, content.index(rest[:1], position))
        raise InvalidInput(f"line {line}: {rest[:30].decode(errors='replace')!r} starts no section of a Fluent file.")


def line_of(content: bytes, offset: int) -> int:
    return content.count(b"\n", 0, offset) + 1


def _end(content: bytes, position: int, start: re.Match[bytes]) -> int:
    """Return the position after the parenthesis that closes the section."""
    depth = 1
    for token in _TOKEN.finditer(content, position):
        depth += (token[0] == b"(") - (token[0] == b")")
        if not depth:
            return token.end()
    line = line_of(content, start.start(1))
    raise InvalidInput(f"line {line}: the section {int(start[1])} is never closed. Is the file cut short?")
