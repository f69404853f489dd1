"""Each command, from start to exit."""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import graphkit as gk
from benchmarks.measure import measure_program
from benchmarks.survey import algorithms
from benchmarks.survey.mesh_samples import mesh_sample
from benchmarks.survey.rows import CORES, Row
from benchmarks.survey.samples import sample
from graphkit.catalog import CATALOG

INTERFACE = "command"
JOBS = [*CATALOG, "decompose", "graphkit-gpmetis", "graphkit-mpmetis", "graphkit-mcl"]

_PROGRAMS = Path(sys.executable).parent
_ONE_KERNEL = "import numba\n\n@numba.njit(cache=True)\ndef add(x):\n    return x + 1\n\nadd(1)\n"
_READ_AND_WRITE = """
import sys, numpy, pandas, pyarrow.csv, scipy.sparse.csgraph
table = pyarrow.csv.read_csv(sys.argv[1])
codes, ids = pandas.factorize(numpy.append(table[0], table[1]))
scipy.sparse.csr_array((numpy.ones(len(table)), tuple(codes.reshape(2, -1))), shape=(len(ids), len(ids)))
pandas.DataFrame({"id": ids, "value": numpy.arange(len(ids))}).to_csv(sys.argv[2], index=False)
"""


def measured(chosen, folder):
    """An algorithm reads a CSV file and writes one. Its peer is a script that does so, plus the peer's warm time."""
    for name, size in chosen:
        if name.startswith("graphkit-"):
            yield _drop_in(name, size, folder)
            continue
        case = algorithms.JOBS[name]
        given, arguments = _decomposition(size, folder) if name == "decompose" else _analysis(name, size, folder)
        ours = measure_program(_PROGRAMS / "graphkit", name.replace("_", "-"), *arguments, "--overwrite")
        if size == "small":
            yield Row(
                name, str(given), ours, "baseline: importing Numba and calling a cached kernel", _one_kernel(folder)
            )
        elif name == "decompose":
            yield Row(name, str(given), ours, "baseline: mpmetis", measure_program("mpmetis", *_mesh_job(size, folder)))
        else:
            peer = _script(folder) + algorithms.peer_of(name, size)
            yield Row(name, str(given), ours, f"a pyarrow script, plus {case.peer_name}", peer, case.peer_threads)


def _analysis(name, size, folder):
    case = algorithms.JOBS[name]
    given = sample(case.family, size)
    arguments = [_saved(given, CATALOG[name].follows_arcs, folder), "--output", folder / "result.csv"]
    arguments += [f"--{option.replace('_', '-')}={value}" for option, value in case.options.items()]
    if name in algorithms.TAKES_LABELS:
        gk.write(given.communities, folder / "labels.csv", overwrite=True)
        arguments += ["--labels", folder / "labels.csv"]
    return given, arguments


def _decomposition(size, folder):
    given = mesh_sample(size)
    return given, [given.saved(folder / f"{size}.vtu"), "--parts=8", "--output", folder / f"ranks-{size}"]


@cache
def _saved(given, follows_arcs, folder):
    path = folder / f"{given} {follows_arcs}.csv"
    if given.family == "points":
        given.frame.to_csv(path, index=False)
    else:
        ends = np.column_stack(given.arcs.nonzero()) if follows_arcs else given.ends
        pd.DataFrame(ends, columns=["source", "target"]).to_csv(path, index=False)
    return path


def _drop_in(name, size, folder):
    original, threads = name.removeprefix("graphkit-"), 1
    if original == "mpmetis":
        given, arguments = mesh_sample(size), _mesh_job(size, folder)
    elif original == "gpmetis":
        given = sample("tetrahedra", size)
        gk.write(given.graph, path := folder / f"{size}.graph", overwrite=True)
        arguments = path, 16
    else:
        given, threads = sample("knn", size), CORES
        gk.write(given.graph, path := folder / f"{size}.abc", overwrite=True)
        arguments = path, "--abc", "-te", CORES, "-o", folder / "clusters"
    ours = measure_program(_PROGRAMS / name, *arguments)
    return Row(name, str(given), ours, original, measure_program(original, *arguments, limit=4), threads)


def _mesh_job(size, folder):
    return "-ncommon=3", mesh_sample(size).as_metis(folder / f"{size}-metis.mesh"), 8


@cache
def _one_kernel(folder):
    (script := folder / "one_kernel.py").write_text(_ONE_KERNEL)
    measure_program(sys.executable, script)
    return measure_program(sys.executable, script)


@cache
def _script(folder):
    edges = _saved(sample("coauthorship", "large"), False, folder)
    return measure_program(sys.executable, "-c", _READ_AND_WRITE, edges, folder / "script.csv")
