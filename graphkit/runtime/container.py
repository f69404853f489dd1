"""The limits that Linux control groups, of version 1 or 2, put on this process."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

_PROCESS = Path("/proc/self")


class _MemoryFiles(NamedTuple):
    """What one version of control groups calls its figures."""

    limits: tuple[str, ...]
    usage: str
    page_cache: tuple[str, ...]
    """The statistics of the cached files, which the kernel drops when the group needs the room."""


# Above `memory.high` a process is not killed, but throttled until it all but stands still.
_VERSIONS = (
    _MemoryFiles(("memory.max", "memory.high"), "memory.current", ("active_file", "inactive_file")),
    _MemoryFiles(("memory.limit_in_bytes",), "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
)


def cpu_limit(process: Path = _PROCESS) -> float | None:
    """Return how many cores' worth of time the process may use, or None where no group limits it."""
    limits = []
    for group in _groups(process, "cpu"):
        match _words(group / "cpu.max") or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us"):
            case [quota, period] if quota.isdigit():  # No limit is written as "max" or -1.
                limits.append(int(quota) / int(period))
    return min(limits, default=None)


def memory_left(process: Path = _PROCESS) -> int | None:
    """Return how many more bytes fit in the fullest of the process's groups, or None where none has a limit."""
    left = []
    for group in _groups(process, "memory"):
        statistics = _words(group / "memory.stat")
        amounts = dict(zip(statistics[::2], statistics[1::2], strict=True))
        for version in _VERSIONS:
            page_cache = sum(int(amounts.get(name, 0)) for name in version.page_cache)
            for limit_file in version.limits:
                match _words(group / limit_file) + _words(group / version.usage):
                    case [limit, usage] if limit.isdigit():
                        left.append(max(int(limit) - int(usage) + page_cache, 0))
    return min(left, default=None)


def _groups(process: Path, controller: str) -> Iterator[Path]:
    """Yield the folders of the process's group and of each visible group above it, as all their limits apply."""
    memberships = [line.split(":", 2) for line in _text(process / "cgroup").splitlines()]
    paths = {name: PurePosixPath(path) for _, names, path in memberships for name in names.split(",")}
    # A controller of version 1 is named in both files. Those of version 2 share one line, which has no name.
    wanted, path = ("cgroup", paths[controller]) if controller in paths else ("cgroup2", paths.get(""))
    for line in _text(process / "mountinfo").splitlines():
        _, _, _, root, folder, *_, kind, _, options = line.split(" ")
        if path and kind == wanted and (kind == "cgroup2" or controller in options.split(",")):
            inner = path.relative_to(root) if path.is_relative_to(root) else PurePosixPath()
            yield from (Path(folder, group) for group in (inner, *inner.parents))


def _words(file: Path) -> list[str]:
    return _text(file).split()


def _text(file: Path) -> str:
    """A file that cannot be read, as on another system, sets no limit."""
    try:
        return file.read_text(errors="surrogateescape")
    except OSError:
        return ""
