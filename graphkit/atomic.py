"""Files appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from graphkit.errors import StoreError


@contextmanager
def replacing(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a draft to write, which takes `path`'s place if no error occurs."""
    try:
        check_target(path, overwrite)
        real = path.resolve()
        with TemporaryDirectory(dir=real.parent, prefix=".graphkit-") as folder:
            draft = Path(folder, path.name)
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            check_target(path, overwrite)
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror or error}.") from None


def check_target(path: Path, overwrite: bool) -> None:
    if not path.resolve().parent.is_dir():
        raise StoreError(f"Cannot write {path}: No such file or directory, {path.parent}.")
    if path.exists() and not path.is_file():
        raise StoreError(f"{path} is not a regular file; nothing was written.")
    if path.exists() and not overwrite:
        raise StoreError(f"{path} already exists; nothing was written. Set overwrite to replace it.")
