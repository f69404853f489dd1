"""Files appear whole or not at all, and several of them together or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from graphkit.io.termination import cleaning_up
from graphkit.model.errors import StoreError


class _Replacement:
    """This keeps a file's new and earlier versions in a hidden folder beside it."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        self.path, self.overwrite, self.real = path, overwrite, path.resolve()
        self.folder = self.real.with_name(f".graphkit-{secrets.token_hex(8)}")
        self.temporary, self.backup = self.folder / "new" / path.name, self.folder / "backup"
        self.may_be_undone = self.existed = False

    def prepare_undo(self) -> None:
        self.existed = self.real.exists()
        if self.existed:
            try:
                self.backup.hardlink_to(self.real)
            except OSError:  # Some file systems have no hard links.
                shutil.copy2(self.real, self.backup)
        self.may_be_undone = True

    def publish(self, undoable: bool) -> None:
        with naming(self.path):
            check_target(self.path, self.overwrite)
            if self.real.exists():
                shutil.copymode(self.real, self.temporary)
            if undoable:
                self.prepare_undo()
            self.temporary.replace(self.real)

    def undo(self) -> None:
        """A signal may start this again at any point, so each step is safe to repeat."""
        if not self.may_be_undone or self.temporary.exists():
            return
        with naming(self.path):
            if not self.existed:
                self.real.unlink(missing_ok=True)
            elif self.backup.exists():
                self.backup.replace(self.real)


class Transaction:
    """This holds the files that are written inside one `together` block."""

    def __init__(self) -> None:
        self.replacements: list[_Replacement] = []
        self.is_committed = False

    def publish(self) -> None:
        """Put the new files in place. An error later in the block still brings the earlier files back."""
        for replacement in self.replacements:
            if not replacement.may_be_undone:
                replacement.publish(undoable=True)

    def close(self) -> None:
        for replacement in reversed(self.replacements):
            if not self.is_committed:
                replacement.undo()
            shutil.rmtree(replacement.folder, ignore_errors=True)


_current: ContextVar[Transaction | None] = ContextVar("transaction", default=None)


@contextmanager
def together() -> Iterator[Transaction]:
    """The files that `replacing` writes in this block all change when it ends, or none does."""
    token = _current.set(transaction := Transaction())
    try:
        with cleaning_up(transaction.close):
            yield transaction
            transaction.publish()
            transaction.is_committed = True
    finally:
        _current.reset(token)


@contextmanager
def replacing(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary file to write, which takes `path`'s place if no error occurs."""
    check_target(path, overwrite)
    replacement, transaction = _Replacement(path, overwrite), _current.get()

    def discard() -> None:
        if not (transaction and replacement in transaction.replacements):
            shutil.rmtree(replacement.folder, ignore_errors=True)

    with naming(path), cleaning_up(discard):
        replacement.folder.mkdir(mode=0o700)
        replacement.temporary.parent.mkdir()
        yield replacement.temporary
        with replacement.temporary.open("r+b") as file:
            os.fsync(file.fileno())
        if transaction:
            transaction.replacements.append(replacement)
        else:
            replacement.publish(undoable=False)


def check_target(path: Path, overwrite: bool) -> None:
    with naming(path):
        folder = path.resolve().parent
        if not folder.is_dir():
            raise StoreError(f"Cannot write {path}: No such file or directory, {path.parent}.")
        if path.exists() and not path.is_file():
            raise StoreError(f"{path} is not a regular file; nothing was written.")
        if path.exists() and not overwrite:
            raise StoreError(f"{path} already exists; nothing was written. Set overwrite to replace it.")
        if not os.access(folder, os.W_OK):
            raise StoreError(f"Cannot write {path}: Permission denied in its folder.")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror or error}.") from None
