import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import path_of
from benchmarks.measure import header, measure_program, row


def whole_process():
    """The `graphkit` command from start to exit. The first run has an empty kernel cache."""
    program = Path(sys.executable).with_name("graphkit")
    example = "analyze", "example:les-miserables", "--parts", 4
    network = "analyze", path_of("ca-CondMat"), "--parts", 8
    header("run", "graphkit")
    for name, arguments in (("the README's example", example), ("analyze ca-CondMat, 8 parts", network)):
        with TemporaryDirectory() as cache:
            for run in ("first", "second"):
                row(f"{name}, {run} run", measure_program(program, *arguments, NUMBA_CACHE_DIR=cache))


TABLES = [whole_process]
