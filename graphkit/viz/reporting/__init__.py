"""A result as one page that works offline."""

import os
from pathlib import Path

from graphkit.io import atomic
from graphkit.model.result import Result, require_result


def report(
    result: Result,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    pos: object = None,
    color: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write a self-contained HTML page about a result, for a colleague to read.

    It holds the answer in plain words and in tables, a picture of the network to pan, zoom and search, what was read,
    and the options that reproduce the run. It stays under 5 MB, and says what it leaves out.

    Args:
        result: What an algorithm returned.
        path: The page's file.
        title: The page's heading; by default the source's name.
        pos: The nodes' coordinates, as for `plot`.
        color: A node attribute, or a column of the result, to colour the nodes by.
        overwrite: Replace a file that already exists.
    """
    atomic.check_target(path := Path(path).expanduser(), overwrite)
    save_page(page_of(result, title, pos=pos, color=color), path, overwrite)


def page_of(result: Result, title: str | None = None, *, pos: object = None, color: str | None = None) -> bytes:
    from graphkit.viz.reporting.page import filled_page

    return filled_page(require_result(result), title, pos, color)


def save_page(page: bytes, path: Path, overwrite: bool) -> None:
    with atomic.replacing(path, overwrite) as draft:
        draft.write_bytes(page)
