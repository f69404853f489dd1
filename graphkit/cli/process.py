"""The start and end of a command's process. Nothing slow is imported until Ctrl-C is taken care of."""

import gc
import os
import sys
from pkgutil import resolve_name

INTERRUPTED = 130
"""The exit status after Ctrl-C."""

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def run(command: str) -> None:
    """Import and run a command, which is named as in "package.module:command"."""
    # Imports and the compiler make many objects and little garbage.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Every algorithm holds BLAS to one thread, so the threads that it starts on loading would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _run_reporting_errors(command)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()  # Python would otherwise search every object for cycles as it exits.


def _run_reporting_errors(command: str) -> None:
    """Turn a user's mistake into one message and exit status 1."""
    import click

    from graphkit.cli.display import discard_standard_output
    from graphkit.model.errors import GraphkitError
    from graphkit.runtime.kernel_cache import at_first_miss

    try:
        with at_first_miss(_explain_wait):
            resolve_name(command)()
    except GraphkitError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(1)
    except OSError as error:  # Help that is sent to a full disk ends here, for one.
        discard_standard_output()
        click.echo(f"Error: {error}.", err=True)
        sys.exit(1)


def _explain_wait(is_writable: bool) -> None:
    later = (
        "Later runs find them cached."
        if is_writable
        else "Their cache cannot be written, so every run waits. Set NUMBA_CACHE_DIR to a folder of yours."
    )
    print(f"Compiling kernels for this machine, which takes some seconds. {later}", file=sys.stderr, flush=True)
