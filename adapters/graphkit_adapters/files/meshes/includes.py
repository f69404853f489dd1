"""Solver decks that are spread over several files."""

import re
from pathlib import Path

import numpy as np

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes.numbers import check_bytes, text_content_of
from graphkit_adapters.meshes.cells import Cells

_MAX_INCLUDES = 10_000


def with_includes(path: Path, statement: re.Pattern[bytes]) -> bytes:
    """Return the text, after a line break, with each statement replaced by the file that its group `name` names.

    Its groups `kept` and `rest` stay before that. A name starts from the main file's folder, or else the naming one's.
    """
    size = count = 0

    def text_of(file: Path, parents: tuple[Path, ...]) -> bytes:
        nonlocal size, count
        content = b"\n" + text_content_of(file)
        size, count = size + len(content), count + 1
        check_bytes(size)
        if count > _MAX_INCLUDES:
            raise InvalidInput(f"it includes over {_MAX_INCLUDES:,} files, past the limit.")

        def included(match: re.Match[bytes]) -> bytes:
            name = re.sub(r"\s*\n\s*", "", match["name"].decode()).strip().strip("\"'").replace("\\", "/")
            found = next((each for each in (path.parent / name, file.parent / name) if each.is_file()), None)
            if found is None:
                raise InvalidInput(f"it includes {name!r}, which is missing.")
            if found.resolve() in parents:
                raise InvalidInput(f"{name!r} includes itself.")
            kept = match.groupdict().get("kept")
            return (b"\n" + kept + match["rest"] if kept else b"") + text_of(found, (*parents, found.resolve()))

        return statement.sub(included, content)

    return text_of(path, (path.resolve(),))


def check_last_line(text: bytes, cells: Cells) -> None:
    """Check a deck that ends in an element. It states no counts, so only unused points tell that more should follow."""
    if text.endswith((b"\n", b"\r")):
        return
    is_unused = np.ones(cells.point_count, np.bool_)
    for block in cells.blocks:
        is_unused[block.points] = False
    if is_unused.any():
        raise InvalidInput(
            f"it stops within an element's line, and no element uses {is_unused.sum():,} of its points. "
            "Is the file cut short? If it is whole, end it with a line break."
        )
