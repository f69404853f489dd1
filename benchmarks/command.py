"""Whole commands, from start to exit."""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial import Delaunay

import graphkit as gk
from benchmarks.families import chosen_set, generated
from benchmarks.measure import header, measure_program, row
from graphkit.runtime.threads import usable_cores

_ONE_KERNEL = """
import numba, numpy

@numba.njit(cache=True)
def first(values):
    return values[0]

first(numpy.ones(1))
"""
_EXAMPLE = "graphkit analyze example:les-miserables --parts 4"
_SMALL_JOBS = (
    _EXAMPLE,
    "graphkit leiden {0}/a.csv -o {0}/nodes.csv --overwrite",
    "graphkit spectral-clustering {0}/a.csv",
    "graphkit-gpmetis {0}/a.graph 4",
    "graphkit-mcl {0}/a.abc --abc -o -",
)


def first_run():
    """The README's example, with an empty kernel cache and then again."""
    header("run", "cores", "graphkit", "CPU seconds")
    with TemporaryDirectory() as cache:
        for name in ("first", "second"):
            run = _ours(_EXAMPLE, NUMBA_CACHE_DIR=cache)
            row(name, usable_cores(), run, run.cpu_seconds)


def small_inputs():
    """The quickest of three runs on 77 nodes, beside a process that imports Numba and calls one cached kernel."""
    header("command", "seconds", "multiple")
    with TemporaryDirectory() as folder:
        graph = gk.read("example:les-miserables")
        for name in ("a.graph", "a.abc"):
            gk.write(graph, Path(folder, name))
        Path(folder, "a.csv").write_text(Path(folder, "a.abc").read_text().replace("\t", ","))
        (script := Path(folder, "one_kernel.py")).write_text(_ONE_KERNEL)
        baseline = min(measure_program(sys.executable, script).seconds for _ in range(4))
        row("one cached kernel", baseline, 1.0)
        for job in _SMALL_JOBS:
            seconds = min(_ours(job.format(folder)).seconds for _ in range(3))
            row(f"`{job.replace('{0}/', '')}`", seconds, seconds / baseline)


def metis_programs():
    """Each program beside its drop-in, for 64 parts. METIS has one thread, and graphkit all cores."""
    header("command", "input", "METIS", "graphkit", "graphkit's threads", "time, as a multiple", "cut, as a multiple")
    with TemporaryDirectory() as folder:
        for name, points in (("large", 200_000), ("medium", 50_000)):
            cells = Delaunay(np.random.default_rng(chosen_set()).random((points, 3))).simplices + 1
            Path(folder, f"{name}.mesh").write_text(f"{len(cells)}\n" + "%d %d %d %d\n" * len(cells) % (*cells.flat,))
        measure_program("m2gmetis", "-ncommon=3", f"{folder}/large.mesh", f"{folder}/mesh.graph")
        gk.write(generated("attachment", 1e6, chosen_set()), Path(folder, "network.graph"))
        for command, name, about in (
            ("gpmetis", "mesh.graph", "1.3M tetrahedra"),
            ("gpmetis", "network.graph", "attachment, 1M edges"),
            ("mpmetis -ncommon=3", "large.mesh", "1.3M tetrahedra"),
            ("mpmetis", "medium.mesh", "0.3M tetrahedra"),
        ):
            line = f"{command} {folder}/{name} 64"
            peer, ours = measure_program(*line.split()), _ours(f"graphkit-{line}")
            row(f"`{command}`", about, peer, ours, usable_cores(), ours.seconds / peer.seconds, _cut(ours) / _cut(peer))


def _ours(line, **environment):
    program, *arguments = line.split()
    return measure_program(Path(sys.executable).with_name(program), *arguments, **environment)


def _cut(run):
    return int(re.search(r"Edgecut: (\d+)", run.value)[1])


TABLES = [first_run, small_inputs, metis_programs]
