"""Every public algorithm, reader and writer, through each interface, beside a peer or a stated baseline."""

import os
import re
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import header, row
from benchmarks.survey import algorithms, commands, cypher, stores
from benchmarks.survey.rows import SIZES

PARTS = algorithms, stores, commands, cypher


def worst_first():
    """A small graph has 90 nodes and a large one about 150,000 edges; a large file has a third as many.

    The ratio is our time over the peer's. Both sides are warm, except in a command, which is timed from start to exit
    and whose memory is the whole process's. Other memory is the peak above the job's start.
    Run `graphkit compile` first. A peer is stopped after a few seconds, and "<" marks the ratio then.
    GRAPHKIT_BENCHMARK_ROWS is a regular expression that selects rows by "interface job size", as "Python leiden large".
    """
    pattern = re.compile(os.environ.get("GRAPHKIT_BENCHMARK_ROWS", ""))
    algorithms.check_complete()
    stores.check_complete()
    rows, start = [], time.perf_counter()
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for part in PARTS:
            named = [(job, size) for size in SIZES for job in part.JOBS]
            chosen = [(job, size) for job, size in named if pattern.search(f"{part.INTERFACE} {job} {size}")]
            for each in part.measured(chosen, Path(folder)) if chosen else ():
                rows.append((part.INTERFACE, each))
                progress = f"{time.perf_counter() - start:4.0f} s", part.INTERFACE, each.job, each.input
                print(*progress, *each.ratio_cells(), each.ours, sep=" | ", file=sys.stderr)
    header("ratio", "in CPU time", "interface", "job", "input", "graphkit", "threads", "peer", "", "threads")
    for interface, each in sorted(rows, key=lambda pair: -pair[1].ratio):
        row(*each.ratio_cells(), interface, *each.cells())


TABLES = [worst_first]
