"""The command `graphkit compile`."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile

import click

from graphkit.model.errors import StoreError
from graphkit.runtime import kernel_cache
from graphkit.runtime.threads import usable_cores

_READABLE_BY_ALL = 0o022


@click.command(name="compile")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
def compile_command(folder: Path | None) -> None:
    """Compile all kernels ahead of first use.

    They go to your cache, or to FOLDER. Anyone on a like machine can then use that, read-only, as NUMBA_CACHE_DIR.
    """
    cache = kernel_cache.folder(folder or os.environ.get("NUMBA_CACHE_DIR")).expanduser().absolute()
    earlier_mask = os.umask(_READABLE_BY_ALL) if folder else None
    try:
        _check_writable(cache / "kernels")
        _run_jobs(cache)
    finally:
        if earlier_mask is not None:
            os.umask(earlier_mask)
    click.echo(f"The kernels are compiled in {cache}.")


def _check_writable(folder: Path) -> None:
    """The compiler itself says nothing when it cannot save a kernel."""
    try:
        kernel_cache.check_writable(folder)
    except OSError as error:
        raise StoreError(f"Cannot write kernels to {folder}: {error.strerror}.") from None


def _run_jobs(cache: Path) -> None:
    """Numba compiles one function at a time, so each core gets a process."""
    from graphkit.cli.warmup import JOBS

    count = min(usable_cores(), len(JOBS))
    # Kernels that are compiled for debugging would be of no use to an ordinary run.
    switches = ("GRAPHKIT_DEBUG", "NUMBA_DISABLE_JIT", "NUMBA_BOUNDSCHECK")
    environment = {name: value for name, value in os.environ.items() if name not in switches}
    environment["NUMBA_CACHE_DIR"] = str(cache)
    with ExitStack() as stack:
        started = []
        for first in range(count):
            command = [sys.executable, "-P", "-m", "graphkit.cli.warmup", *list(JOBS)[first::count]]
            errors = stack.enter_context(TemporaryFile("w+", errors="replace"))
            process = stack.enter_context(subprocess.Popen(command, env=environment, stderr=errors))
            stack.callback(process.kill)
            started.append((process, errors))
        for process, errors in started:
            if status := process.wait():
                errors.seek(0)
                raise StoreError(f"Compiling failed with exit status {status}.\n{errors.read()[-2000:].strip()}")
