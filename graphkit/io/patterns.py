"""The files that one path stands for."""

from glob import glob
from pathlib import Path

from graphkit.io.datasets import is_parquet_file, visible_files


def matching_files(path: Path) -> list[Path]:
    """Return the Parquet files under a folder, the files that a pattern matches, or else the path itself."""
    if path.is_dir():
        return list(filter(is_parquet_file, visible_files(path)))
    return [path] if path.exists() else sorted(map(Path, glob(str(path), recursive=True))) or [path]  # noqa: PTH207
