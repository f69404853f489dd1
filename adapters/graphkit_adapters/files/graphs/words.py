"""The words of a text, by their positions in its bytes, for the formats of METIS and `mcl`.

Arrow's conversions from Python objects import pandas, which takes longer than clustering a small graph. So arrays
pass to and from Arrow as buffers.
"""

from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.unpacking import open_bytes

if TYPE_CHECKING:
    import pyarrow as pa

MAX_LINE_BYTES = 2**24

_BLOCK_BYTES = 2**20


class NoNumber(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


def whole_lines(path: Path) -> Iterator[bytes]:
    """Yield blocks of lines, each ended by a line feed."""
    with open_bytes(path) as file:
        content = file.read(_BLOCK_BYTES).removeprefix(BOM_UTF8)
        while content:
            content += (rest := file.readline(MAX_LINE_BYTES))
            if len(rest) == MAX_LINE_BYTES:
                raise InvalidInput(f"a line is past the limit of {MAX_LINE_BYTES:,} bytes.")
            if b"\r" in content:
                content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield content.removesuffix(b"\n") + b"\n"
            content = file.read(_BLOCK_BYTES)


def refuse_zero_bytes(content: bytes) -> None:
    if b"\0" in content:
        raise InvalidInput("it holds a zero byte, so it is binary or UTF-16. Save it as UTF-8 text.")


def word_borders(content: bytes) -> NDArray[np.int64]:
    """Return a row for each word, with its start and stop."""
    text = np.frombuffer(content, np.uint8)
    is_space = (text == ord(" ")) | ((text >= ord("\t")) & (text <= ord("\r")))
    return np.flatnonzero(np.diff(is_space, prepend=True, append=True)).reshape(-1, 2)


def pieces(content: bytes, borders: NDArray[np.int64]) -> "pa.Array":
    """Return the pieces of the content between ascending starts and stops, which alternate."""
    import pyarrow as pa

    offsets, wanted = np.append(borders, len(content)), np.arange(0, borders.size, 2)
    every = pa.Array.from_buffers(pa.large_binary(), borders.size, [None, pa.py_buffer(offsets), pa.py_buffer(content)])
    return every.take(pa.Array.from_buffers(pa.int64(), len(wanted), [None, pa.py_buffer(wanted)]))


def numbers(words: "pa.Array", dtype: type[np.number[Any]]) -> NDArray[Any]:
    """Return the words as numbers, or raise `NoNumber` for the first that is none."""
    import pyarrow as pa

    try:
        array = words.cast(pa.from_numpy_dtype(dtype))
    except pa.ArrowInvalid:
        if half := len(words) // 2:
            numbers(words[:half], dtype)
            try:
                numbers(words[half:], dtype)
            except NoNumber as error:
                raise NoNumber(half + error.position) from None
        raise NoNumber(0) from None
    return np.frombuffer(array.buffers()[1] or b"", dtype)[array.offset : array.offset + len(array)]
