"""Runs the manual's code blocks and the examples, beside files like those that they name."""

import doctest
import gzip
import io
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import meshio
import neo4j
import networkx as nx
import pytest

import graphkit as gk
from graphkit_adapters.neo4j import sandbox
from tests.graphs import triangle_mesh

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
INSTALLING = "python3 -m venv .venv && .venv/bin/pip install -qe "


class Block(NamedTuple):
    language: str
    code: str
    shown: str | None = None
    """The output that the page shows, in which `...` stands for any text."""


def blocks_of(page):
    """Return a page's code blocks, each with the block of text that follows it.

    Where a sentence stands between the two, as in "The summary ends like this", the text is an excerpt.
    """
    blocks = []
    for prose, language, content in re.findall(r"(?ms)(.*?)^```(\w*)\n(.*?)^```", page.read_text("utf-8")):
        if language == "text":
            assert blocks[-1].shown is None, f"{page.name} shows two outputs for one block"
            blocks[-1] = blocks[-1]._replace(shown=f"...{content.strip()}..." if prose.strip() else content)
        else:
            blocks.append(Block(language, content))
    return blocks


def runs_the_tests(code):
    return code.startswith(INSTALLING) and code.endswith("pytest\n")


def page_case(name, blocks):
    """The marks keep the tests that need one server in one process."""
    marks = [pytest.mark.neo4j] * _needs_neo4j(blocks) + [pytest.mark.dask] * _needs_dask(blocks)
    return pytest.param(blocks, id=name, marks=marks)


def example_case(path):
    return pytest.param(path, id=path.name, marks=[pytest.mark.neo4j] * path.name.startswith("neo4j"))


def run_blocks(blocks, request):
    """Run a page's blocks, which share their names and their folder, and compare what they print with the page."""
    monkeypatch = _enter_empty_folder(request)
    _make_files(monkeypatch)
    driver = _database_for(blocks, request) if _needs_neo4j(blocks) else None
    if _needs_dask(blocks):
        monkeypatch.setenv("SCHEDULER", request.getfixturevalue("client").scheduler.address)
    names = {}
    for language, code, shown in blocks:
        if language == "python":
            printed = _run_python(code, names)
        elif language == "cypher":
            printed = _run_cypher(code, driver)
        else:
            assert language == "sh"
            printed = "" if runs_the_tests(code) else _run_commands(code)
        if shown is not None:
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, printed, flags), f"{code}\n{printed}\n{shown}"


def _database_for(blocks, request):
    """Return a driver for an empty database.

    A page that shows output gets a new server, as its reader has. A used one gives the ids of deleted nodes to new
    ones, which changes the order of the rows.
    """
    if all(block.shown is None for block in blocks):
        return request.getfixturevalue("driver")
    stack = ExitStack()
    request.addfinalizer(stack.close)
    server = stack.enter_context(sandbox.running(request.getfixturevalue("release")))
    monkeypatch = request.getfixturevalue("monkeypatch")
    monkeypatch.delenv("NEO4J_DATABASE", raising=False)
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return stack.enter_context(neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)))


def _run_python(code, names):
    for library in re.findall(r"(?m)^import (anndata|duckdb|polars)", code):
        pytest.importorskip(library)
    with redirect_stdout(io.StringIO()) as printed:
        exec(code, names)
    return printed.getvalue()


def _run_cypher(code, driver):
    """Return the rows as `graphkit neo4j query` prints them."""
    with driver.session() as session:
        result = session.run(code)
        columns = result.keys()
        rows = [[json.dumps(value, ensure_ascii=False, default=str) for value in row.values()] for row in result]
        statuses = result.consume().gql_status_objects
    assert not [status for status in statuses if status.raw_classification == "DEPRECATION"]
    assert rows or not columns, code
    return "".join("\t".join(row) + "\n" for row in [columns, *rows])


def _run_commands(code):
    code = code.removeprefix(f"{INSTALLING}. && .venv/bin/")  # The package is installed already.
    run = subprocess.run(["sh", "-ec", code], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert run.returncode == 0, code + run.stdout
    return run.stdout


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
    return any(block.language == "cypher" or "graphkit neo4j" in block.code for block in blocks)


def _needs_dask(blocks):
    return any("SCHEDULER" in block.code for block in blocks)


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
