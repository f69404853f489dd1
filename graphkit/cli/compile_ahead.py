"""On a first run of `analyze`, spare cores compile the kernels of its later methods.

Numba compiles one function at a time in a process. So other processes run those methods on a tiny graph, from the
last to the first, and the command finds their kernels in the cache when it gets there.
"""

import gc
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, Popen
from typing import Any

import graphkit as gk
from graphkit.runtime.kernel_cache import at_first_miss
from graphkit.runtime.threads import usable_cores


@contextmanager
def compiling_ahead(algorithm: str, options: Mapping[str, Any]) -> Iterator[None]:
    methods = [*(["partition"] if options.get("parts") else []), "connectivity", "bisect", "mcl"]

    def start(is_writable: bool) -> None:
        count = min(options.get("threads") or len(methods) + 1, usable_cores(), len(methods) + 1) - 1
        for first in range(count if is_writable and algorithm == "analyze" else 0):
            command = [sys.executable, "-P", "-m", __name__, *methods[first::count]]
            with suppress(OSError):  # The command compiles whatever it does not find.
                process = processes.enter_context(Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL))
                processes.callback(process.kill)

    with ExitStack() as processes, at_first_miss(start):
        yield


if __name__ == "__main__":
    gc.disable()
    from graphkit.cli.warmup import tiny_network

    for method in sys.argv[1:]:
        getattr(gk, method)(tiny_network(), **({"parts": 4} if method == "partition" else {}), threads=1)
