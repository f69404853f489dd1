"""The user that Neo4j runs as, and what that user can do."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from graphkit.model.errors import StoreError
from graphkit_adapters.neo4j.plugin.layout import Layout

_READ_FILES = "import pathlib, sys; [pathlib.Path(name).open('rb').close() for name in sys.argv[1:]]"


@dataclass(frozen=True)
class Account:
    name: str
    user: int
    group: int
    groups: list[int]

    @property
    def can_be_checked(self) -> bool:
        return sys.platform != "win32" and os.geteuid() == 0

    def check_python(self) -> None:
        advice = "Install graphkit where every user can read it and its Python, such as a virtual environment in /opt."
        worker = ["-m", "graphkit_adapters.neo4j.plugin.worker", "--describe"]
        self._check(worker, f"run graphkit with {sys.executable}", advice)

    def check_readable(self, files: list[Path], what: str) -> None:
        self._check(["-c", _READ_FILES, *map(str, files)], f"read {what}", "Let that user read it, and install again.")

    def _check(self, arguments: list[str], action: str, advice: str) -> None:
        """Try it as the user, with as bare an environment as the worker's: permission bits do not tell everything."""
        try:
            run = subprocess.run(
                [sys.executable, "-P", *arguments],
                user=self.user,
                group=self.group,
                extra_groups=self.groups,
                env={name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ},
                cwd="/",
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                check=False,
            )
        except OSError as error:
            cause = str(error.strerror)
        else:
            if not run.returncode:
                return
            cause = run.stderr.strip().rpartition("\n")[2]
        raise StoreError(f"Neo4j's user, {self.name}, cannot {action} ({cause}). {advice}")


def other_account(layout: Layout, name: str | None) -> Account | None:
    """Return the named user, or else the owner of the server's data, unless that is the present user."""
    if sys.platform == "win32":
        return None
    import pwd

    if name is None:
        status = next(path for path in (layout.data, layout.home, *layout.home.parents) if path.exists()).stat()
        name = str(status.st_uid)
    try:
        entry = pwd.getpwuid(int(name)) if name.isdecimal() else pwd.getpwnam(name)
        account = Account(entry.pw_name, entry.pw_uid, entry.pw_gid, os.getgrouplist(entry.pw_name, entry.pw_gid))
    except KeyError:
        if not name.isdecimal():
            raise StoreError(f"There is no user named {name!r}.") from None
        account = Account(name, int(name), int(name), [])  # Containers often run under a bare number.
    return None if account.user == os.geteuid() else account
