"""How much memory a job may count on."""

from contextlib import suppress
from pathlib import Path

import psutil

_SHARE = 0.75


def usable_bytes() -> float:
    """Most of what is free now, on the machine and in the container."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no container, or one whose limit is "max"
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_bytes()) - psutil.Process().memory_info().rss)
    return _SHARE * float(free)
