"""How much memory a job may count on."""

import psutil

from graphkit.runtime.container import memory_left

_SHARE = 0.75


def usable_bytes() -> float:
    """Return most of what is free now, on the machine and in the container."""
    free, left = psutil.virtual_memory().available, memory_left()
    return _SHARE * float(free if left is None else min(free, left))
