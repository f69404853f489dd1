"""A result as one page that works offline."""

import os
from pathlib import Path

from graphkit.io import atomic
from graphkit.model.result import Result, require_result


def report(result: Result, path: str | os.PathLike[str], *, title: str | None = None, overwrite: bool = False) -> None:
    """Write a self-contained HTML page about a result, for a colleague to read.

    It holds what was read, the findings in plain words, pictures, the groups, the graph's bottleneck, a search for
    nodes, and the options that reproduce the run. It stays under 5 MB, and says what it leaves out.

    Args:
        result: What an algorithm returned.
        path: The page's file.
        title: The page's heading; by default the source's name.
        overwrite: Replace a file that already exists.
    """
    atomic.check_target(path := Path(path).expanduser(), overwrite)
    save_page(page_of(result, title), path, overwrite)


def page_of(result: Result, title: str | None = None) -> bytes:
    from graphkit.viz.reporting.page import filled_page

    return filled_page(require_result(result), title)


def save_page(page: bytes, path: Path, overwrite: bool) -> None:
    with atomic.replacing(path, overwrite) as draft:
        draft.write_bytes(page)
