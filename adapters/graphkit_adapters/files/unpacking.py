"""A file's bytes, unpacked by its suffix, within limits on what a small file may make us hold."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from graphkit.model.edges import check_size
from graphkit.model.errors import InvalidInput

OPENERS: dict[str, Callable[[BinaryIO], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

_MAX_RATIO = 200  # endless repeats pack a thousandfold or more
_ANY_RATIO_BYTES = 2**25
_MAX_UNLISTED_NODES = 10_000_000


def plain_suffix(path: Path) -> str:
    """Return the suffix in lower case, ignoring that of a compression."""
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower()


def open_text(path: Path) -> io.TextIOWrapper:
    return io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig")


def open_bytes(path: Path) -> io.BufferedReader:
    opener, file = OPENERS.get(path.suffix.lower()), path.open("rb")
    return io.BufferedReader(_Unpacked(file, opener(file)), 2**20) if opener else file


def whole_file(path: Path, limit: int) -> bytes:
    """Return the unpacked content, for parsers that hold everything at once."""
    size, pieces = 0, list[bytes]()
    with open_bytes(path) as file:
        while max(size, path.stat().st_size) <= limit:
            if not (piece := file.read(2**22)):
                return b"".join(pieces)
            pieces.append(piece)
            size += len(piece)
    raise InvalidInput(f"it is past this format's limit of {limit // 2**20:,} MiB. Save it as CSV or Parquet.")


def check_ratio(unpacked_size: int, packed_size: int) -> None:
    if unpacked_size > max(_ANY_RATIO_BYTES, _MAX_RATIO * packed_size):
        raise InvalidInput(
            f"it unpacks to over {_MAX_RATIO} times its size, past the limit. If it is sound, save it as plain text."
        )


def check_claim(node_count: int, file_size: int) -> None:
    """Lone nodes need not be listed, so a few bytes can claim more than memory holds."""
    check_size(node_count, 0)
    if node_count > file_size + _MAX_UNLISTED_NODES:
        raise InvalidInput(f"the header claims {node_count:,} nodes, far more than a file of this size can name.")


class _Unpacked(io.RawIOBase):
    def __init__(self, packed: BinaryIO, stream: io.BufferedIOBase) -> None:
        self._packed, self._stream, self._size, self._line = packed, stream, 0, 1

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            piece = self._stream.read1(len(buffer))
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise InvalidInput(f"line {self._line}: the packed file is cut short or damaged ({error}).") from None
        self._size, self._line = self._size + len(piece), self._line + piece.count(b"\n")
        check_ratio(self._size, self._packed.tell())
        buffer[: len(piece)] = piece
        return len(piece)

    def close(self) -> None:
        self._packed.close()
        super().close()
