"""Runs the manual's code blocks and the examples, beside files like those that they name."""

import gzip
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import meshio
import networkx as nx
import pytest

import graphkit as gk
from tests.graphs import triangle_mesh

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
INSTALLING = "python3 -m venv .venv && .venv/bin/pip install -qe "


def blocks_of(page):
    """A block of text shows output, and is not run."""
    blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))
    return [(language, code) for language, code in blocks if language != "text"]


def runs_the_tests(code):
    return code.startswith(INSTALLING) and code.endswith("pytest\n")


def page_case(name, blocks):
    """The marks keep the tests that need one server in one process."""
    marks = [pytest.mark.neo4j] * _needs_neo4j(blocks) + [pytest.mark.dask] * _needs_dask(blocks)
    return pytest.param(blocks, id=name, marks=marks)


def example_case(path):
    return pytest.param(path, id=path.name, marks=[pytest.mark.neo4j] * path.name.startswith("neo4j"))


def run_blocks(blocks, request):
    """A page's blocks share their names and their folder."""
    monkeypatch = _enter_empty_folder(request)
    _make_files(monkeypatch)
    cypher, names = request.getfixturevalue("cypher") if _needs_neo4j(blocks) else None, {}
    if _needs_dask(blocks):
        monkeypatch.setenv("SCHEDULER", request.getfixturevalue("client").scheduler.address)
    for language, code in blocks:
        if language == "python":
            for library in re.findall(r"(?m)^import (anndata|duckdb|polars)", code):
                pytest.importorskip(library)
            exec(code, names)
        elif language == "cypher" and "IN TRANSACTIONS" in code:
            with request.getfixturevalue("driver").session() as session:  # Such a query needs an implicit transaction.
                session.run(code).consume()
        elif language == "cypher":
            assert cypher(code) or "RETURN" not in code, code
        elif not runs_the_tests(code):
            assert language == "sh"
            code = code.removeprefix(f"{INSTALLING}. && .venv/bin/")  # installed already
            run = subprocess.run(["sh", "-ec", code], capture_output=True, text=True, check=False)
            assert run.returncode == 0, code + run.stderr


def run_example(path, request):
    """Returns what the example prints."""
    monkeypatch = _enter_empty_folder(request)
    if path.name.startswith("mpi"):
        return run_on_three_ranks(path)
    if path.name.startswith("neo4j"):
        request.getfixturevalue("driver")
    capsys = request.getfixturevalue("capsys")
    monkeypatch.setattr(sys, "argv", [path.name])
    runpy.run_path(path, run_name="__main__")
    return capsys.readouterr().out


def _needs_neo4j(blocks):
    return any(language == "cypher" or "graphkit neo4j" in code for language, code in blocks)


def _needs_dask(blocks):
    return any("SCHEDULER" in code for _, code in blocks)


def _enter_empty_folder(request):
    monkeypatch = request.getfixturevalue("monkeypatch")
    monkeypatch.chdir(request.getfixturevalue("tmp_path"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MPLBACKEND", "agg")
    return monkeypatch


def _make_files(monkeypatch):
    edges = nx.to_pandas_edgelist(nx.les_miserables_graph())
    edges.to_csv("friends.csv", index=False)
    edges.assign(weight=10.0 ** -edges["weight"]).to_csv("hits.abc", sep="\t", header=False, index=False)
    string = edges.set_axis(["protein1", "protein2", "combined_score"], axis=1).to_csv(sep=" ", index=False)
    Path("511145.protein.links.v12.0.txt.gz").write_bytes(gzip.compress(string.encode()))
    for each in ("edges", "neo4j/plugins", "neo4j/conf"):
        Path(each).mkdir(parents=True)
    edges.to_parquet("edges/part.0.parquet")
    meshio.write("wing.msh", mesh := triangle_mesh(600), file_format="gmsh")
    gk.write(gk.read(mesh), "wing.graph")
    Path("neo4j/conf/neo4j.conf").touch()
    monkeypatch.setenv("NEO4J_HOME", str(Path.cwd() / "neo4j"))


def run_on_three_ranks(*arguments):
    # Open MPI's launcher listens on every interface, so it gets a network of its own, with loopback alone.
    private = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*private, "mpiexec", "--version"], capture_output=True, check=False).returncode
    ):
        pytest.skip("needs mpiexec, ip and unshare")
    open_mpi = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_btl": "self,vader",
    }
    command = [*private, "mpiexec", "-n", "3", sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | open_mpi).stdout
