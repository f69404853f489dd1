"""The files that one path stands for."""

from glob import glob
from pathlib import Path


def matching_files(path: Path) -> list[Path]:
    """Return the Parquet files under a folder, the files that a pattern matches, or else the path itself."""
    if path.is_dir():
        return sorted(path.rglob("[!._]*.parquet"))
    return [path] if path.exists() else sorted(map(Path, glob(str(path), recursive=True))) or [path]  # noqa: PTH207
