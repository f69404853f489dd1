"""One file of OpenFOAM: a FoamFile header, and then lists in ASCII or binary."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.openfoam.numbers import decimal_numbers, row_starts
from graphkit_adapters.files.unpacking import check_claim, whole_file
from graphkit_adapters.meshes.ragged import Integers

MAX_BYTES = 2**34

_COMMENT = rb"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_GAP = rb"(?:\s++|" + _COMMENT + rb")*+"
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?" + _GAP + rb"FoamFile" + _GAP + rb"\{([^{}]*+)\}")
_LIST = re.compile(_GAP + rb"(\d{1,18})?" + _GAP + rb"([({])?")
_BINARY_END = re.compile(rb"\)" + _GAP + rb"(?:[;)]" + _GAP + rb")?(?:\d++\s*+[({]|0?" + _GAP + rb"\Z)")
_PARENTHESES = bytes.maketrans(b"()", b"  ")


def find_file(folder: Path, name: str) -> Path | None:
    """As in OpenFOAM, a plain file outweighs a gzipped one."""
    return next(filter(Path.is_file, (folder / name, folder / f"{name}.gz")), None)


@contextmanager
def opened(folder: Path, name: str) -> Iterator["FoamFile"]:
    """Yield the file, whose lists must all be read, and put its name in the message of any error."""
    if (path := find_file(folder, name)) is None:
        raise InvalidInput(f"the mesh has no file {name!r}.")
    try:
        file = FoamFile(whole_file(path, MAX_BYTES))
        yield file
        file.refuse_rest()
    except InvalidInput as error:
        raise InvalidInput(f"{path.name}: {error}") from None


class FoamFile:
    def __init__(self, content: bytes) -> None:
        if not (header := _HEADER.match(content)):
            hint = " It is a Git LFS pointer: run git lfs pull." if content.startswith(b"version https") else ""
            raise InvalidInput(f"it does not start with a FoamFile header.{hint}")
        self.header = _entries(_without_comments(header[1]).decode(errors="replace"))
        if self.header.get("class") == "decomposedBlockData":
            raise InvalidInput("it holds a decomposed mesh. Join that with reconstructParMesh.")
        self._content, self._position = content, header.end()
        self._is_binary = self.header.get("format") == "binary"

    def labels(self) -> Integers:
        return self._fixed_rows("label", 1)

    def points(self) -> NDArray[np.float64]:
        return self._fixed_rows("scalar", 3).reshape(-1, 3).astype(np.float64)

    def faces(self) -> tuple[Integers, Integers]:
        """Return each face's number of corners, and all corners."""
        if self.header.get("class") == "faceCompactList":
            offsets, corners = self.labels(), self.labels()
            if not len(offsets) or offsets[0] != 0 or offsets[-1] != len(corners):
                raise InvalidInput(f"the faces' offsets do not cover the {len(corners):,} corners.")
            return np.diff(offsets), corners
        count, _ = self._open_list()
        if self._is_binary:
            # Only OpenFOAM 1 and foam-extend write this, a short binary list for each face.
            faces = [self.labels() for _ in range(count or 0)]
            self._close_list()
            return np.array(list(map(len, faces)), np.int64), np.concatenate([np.empty(0, np.int32), *faces])
        text = self._text(is_nested=True)
        numbers = decimal_numbers(text.translate(_PARENTHESES), np.int64)
        starts = row_starts(numbers, text.count(b"(") if count is None else count, trailing=0)
        return numbers[starts], np.delete(numbers, starts)

    def dictionaries(self) -> list[tuple[str, dict[str, str]]]:
        """Return a list of named dictionaries, which is text even in a binary file."""
        count, _ = self._open_list()
        found, depth, name = [], 0, ""
        pieces = re.split(r"([{}])", self._text(is_nested=True).decode(errors="replace"))
        own: list[str] = []
        for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
            if depth == 0:
                name, own = text.strip().strip('"'), []
            elif depth == 1:
                own.append(text)
            depth += 1 if brace == "{" else -1
            if depth == 0:
                found.append((name, _entries(";".join(own))))
        if depth or pieces[-1].strip() or count not in (None, len(found)):
            raise InvalidInput(f"it promises {count} entries, but holds {len(found):,} whole ones.")
        return found

    def refuse_rest(self) -> None:
        if rest := _without_comments(self._content[self._position :]).strip(b"; \t\r\n"):
            raise InvalidInput(f"{rest[:30].decode(errors='replace')!r} follows the end of its list.")

    def _fixed_rows(self, kind: str, width: int) -> NDArray[Any]:
        count, bracket = self._open_list()
        dtype = np.int64 if kind == "label" else np.float64
        if bracket == b"{" and count is not None:  # All entries are equal.
            check_claim(count, len(self._content))
            end = self._content.find(b"}", self._position)
            text, self._position = self._content[self._position : end], max(end + 1, self._position)
            if len(row := decimal_numbers(text.translate(_PARENTHESES), dtype)) != width:
                raise InvalidInput("a uniform list must hold one entry.")
            return np.tile(row, count)
        if not bracket:
            return np.empty(0, dtype)
        if self._is_binary and count is not None:
            return self._binary(kind, count * width)
        numbers = decimal_numbers(self._text(is_nested=width > 1).translate(_PARENTHESES), dtype)
        if len(numbers) != (len(numbers) // width if count is None else count) * width:
            raise InvalidInput(f"it promises {count or 0:,} entries, but holds {len(numbers) / width:,.12g}.")
        return numbers

    def _open_list(self) -> tuple[int | None, bytes | None]:
        """Return the stated length and the opening bracket. An empty binary list has no brackets."""
        match = _LIST.match(self._content, self._position)
        if not match or not (match[2] or match[1] == b"0"):
            raise InvalidInput("there is no list. Is the file cut short?")
        self._position = match.end()
        return int(match[1]) if match[1] else None, match[2]

    def _close_list(self) -> None:
        if not (match := re.compile(_GAP + rb"\)").match(self._content, self._position)):
            raise InvalidInput("a list does not end where its length says. Is the file cut short?")
        self._position = match.end()

    def _text(self, is_nested: bool) -> bytes:
        """Return the rest of the open list. A nested list is the last in its file."""
        text = _without_comments(self._content[self._position :])
        end = text.rfind(b")") if is_nested else text.find(b")")
        if end < 0 or (is_nested and text.count(b"(", 0, end) != text.count(b")", 0, end)):
            raise InvalidInput("a list is never closed. Is the file cut short?")
        self._content, self._position = text[end + 1 :], 0
        return text[:end]

    def _binary(self, kind: str, count: int) -> NDArray[Any]:
        """Where the header does not give the width, as the Foundation's does not, the list's end tells it."""
        architecture = self.header.get("arch", "")
        stated = re.search(rf"{kind}=(32|64)", architecture)
        widths = [int(stated[1]) // 8] if stated else [4, 8]
        for width in widths:
            end = self._position + count * width
            # A byte of the data may look like a parenthesis, but it is not followed by another list or the end.
            if end < len(self._content) and _BINARY_END.match(self._content, end):
                dtype = f"{'>' if 'MSB' in architecture else '<'}{'i' if kind == 'label' else 'f'}{width}"
                numbers, self._position = np.frombuffer(self._content, dtype, count, self._position), end + 1
                return numbers.astype(dtype[1:], copy=False)
        raise InvalidInput(f"a binary list does not end after its {count:,} numbers. Is the file cut short?")


def _without_comments(text: bytes) -> bytes:
    """A search for the first slash is far quicker than the regular expression, and most files have one at the end."""
    first = text.find(b"/")
    return text if first < 0 else text[:first] + re.sub(_COMMENT, b" ", text[first:])


def _entries(text: str) -> dict[str, str]:
    entries = (entry.split(None, 1) for entry in re.findall(r'(?:"[^"]*+"|[^;"])++', text))
    return {words[0]: words[1].strip().strip('"') for words in entries if len(words) == 2}
