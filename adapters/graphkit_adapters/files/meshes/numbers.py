"""The numbers in a mesh file, read in bulk, and the checks that every reader makes of them."""

import re
import warnings
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.unpacking import open_bytes
from graphkit_adapters.meshes.ragged import Integers, Ragged

MAX_BYTES = 2**33


def content_of(path: Path) -> bytes:
    check_bytes(path.stat().st_size)
    with open_bytes(path) as file:
        content = file.read()
    check_bytes(len(content))
    return content.removeprefix(BOM_UTF8)


def text_content_of(path: Path) -> bytes:
    """Return the content with one kind of line end."""
    return content_of(path).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InvalidInput(f"it is past the limit of {MAX_BYTES // 2**30} GiB for a mesh.")


def check_count(what: str, stated: int, found: int) -> None:
    if stated != found:
        raise InvalidInput(f"it states {stated:,} {what}, but holds {found:,}. Is the file cut short, or edited?")


def numbers(text: bytes, dtype: Any = np.int64) -> NDArray[Any]:
    """Return the numbers that blanks separate."""
    if not text or text.isspace():
        return np.empty(0, dtype)
    is_float = np.dtype(dtype).kind == "f"
    if is_float and (b"D" in text or b"d" in text):
        text = text.replace(b"D", b"e").replace(b"d", b"e")  # Fortran marks a double's exponent so.
    try:
        with warnings.catch_warnings(action="error"):  # Before NumPy 2.3, a stray word is only a warning.
            return np.fromstring(text, dtype, sep=" ")
    except (ValueError, DeprecationWarning):
        number = rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?" if is_float else rb"[-+]?\d+"
        word = next((word for word in text.split() if not re.fullmatch(number, word)), b"").decode(errors="replace")
        raise InvalidInput(f"{word[:30]!r} stands where a {'' if is_float else 'whole '}number belongs.") from None


def lines_of_numbers(text: bytes, dtype: Any = np.int64) -> Ragged:
    """Return a row for each line that is not empty."""
    codes = np.frombuffer(b" " + text + b"\n", np.uint8)
    is_blank = codes <= ord(" ")
    starts = np.flatnonzero(is_blank[:-1] & ~is_blank[1:])
    widths = np.diff(np.searchsorted(starts, np.flatnonzero(codes == ord("\n"))), prepend=0)
    return Ragged.of(numbers(text, dtype), widths[widths > 0])


def whole(values: NDArray[Any]) -> NDArray[np.int64]:
    if values.dtype.kind == "f" and not ((np.abs(values) <= 2.0**53) & (values == np.trunc(values))).all():
        raise InvalidInput("a count or an id is not a whole number.")
    return values.astype(np.int64, copy=False)


def counted_rows(values: Integers) -> Ragged:
    """Return the rows of a list in which each row follows its length."""
    starts, place, view, end = [], 0, np.ascontiguousarray(values, np.int64).data, len(values)
    if end and 0 <= view[0] < end and end % (view[0] + 1) == 0 and (values[:: view[0] + 1] == view[0]).all():
        firsts = np.arange(0, end, view[0] + 1)
    else:
        while place < end:
            starts.append(place)
            place += abs(view[place]) + 1
        firsts = np.array(starts, np.int64)
    return Ragged.gathered(values, firsts + 1, values[firsts])


class Cursor:
    """The numbers of one section, in text or in binary, taken from the front."""

    def __init__(self, name: str, content: bytes, byte_order: str | None, text_type: Any = np.float64) -> None:
        """`byte_order` is "<" or ">", or None for text."""
        self._name, self._byte_order, self._place = name, byte_order, 0
        self._items = np.frombuffer(content, np.uint8) if byte_order else numbers(content, text_type)

    def take(self, count: int, code: str) -> NDArray[Any]:
        """Return `count` numbers, as int64 or float64. In binary, they have NumPy's type `code`."""
        size = count * (np.dtype(code).itemsize if self._byte_order else 1)
        if not 0 <= size <= len(self._items) - self._place:
            raise InvalidInput(f"{self._name} holds less than it states. Is the file cut short, or edited?")
        values = self._items[self._place : self._place + size]
        self._place += size
        if self._byte_order:
            values = values.view(self._byte_order + code)
        return values.astype(np.float64, copy=False) if code[0] == "f" else whole(values)

    def integers(self, count: int, code: str) -> list[int]:
        integers: list[int] = self.take(count, code).tolist()
        return integers

    def finish(self) -> None:
        rest = self._items[self._place :]
        if len(rest.tobytes().strip() if self._byte_order else rest):
            raise InvalidInput(f"{self._name} holds more than it states.")


class Numbering:
    """The ids that a file gives its points or its cells. Of two with one id, the later counts."""

    def __init__(self, what: str, ids: Integers, id_range: int | None = None) -> None:
        """With `id_range`, an id is the file's own plus a multiple of that, which messages leave out."""
        self._what, self._ids, self._range = what, ids, id_range
        self._is_dense = bool(ids.min(initial=0) >= 0 and ids.max(initial=0) <= 8 * len(ids))
        if self._is_dense:
            self._indices = np.full(ids.max(initial=0) + 2, -1)
            self._indices[ids] = np.arange(len(ids))
        else:
            self._indices = np.argsort(ids, kind="stable")
            self._ids = ids[self._indices]

    def find(self, ids: Integers) -> Integers:
        """Return the index of each id, or -1."""
        if self._is_dense:
            return self._indices[np.clip(ids, -1, len(self._indices) - 1)]
        places = np.searchsorted(self._ids, ids, side="right") - 1
        return np.where(self._ids[places] == ids, self._indices[places], -1)

    def indices(self, ids: Integers) -> Integers:
        found = self.find(ids)
        if found.min(initial=0) < 0:
            raise InvalidInput(f"it names {self.describe(ids[found < 0][0])}, which it does not define.")
        return found

    def describe(self, number: int) -> str:
        return f"{self._what} {number % self._range if self._range else number}"


def point_numbering(ids: Integers, points: NDArray[Any], id_range: int | None = None) -> Numbering:
    numbering = Numbering("node", ids, id_range)
    later = numbering.find(ids)
    repeated = np.flatnonzero(later != np.arange(len(ids)))
    if (differs := (points[repeated] != points[later[repeated]]).any(axis=1)).any():
        raise InvalidInput(f"it defines {numbering.describe(ids[repeated[differs][0]])} twice, in different places.")
    return numbering
