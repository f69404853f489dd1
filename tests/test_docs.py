"""Every code block of the manual runs, beside files like those that it names."""

import gzip
import os
import re
import runpy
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
INSTALLING = "python3 -m venv .venv && .venv/bin/pip install -qe "


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))


def marked(page):
    needs_server = any(language == "cypher" or "graphkit neo4j" in code for language, code in blocks(page))
    marks = [pytest.mark.neo4j] * needs_server + [pytest.mark.dask] * (page.name == "dask.md")
    return pytest.param(page, needs_server, id=page.name, marks=marks)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("MPLBACKEND", "agg")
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
    monkeypatch.setenv("NEO4J_HOME", str(tmp_path / "neo4j"))


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(("page", "needs_server"), [marked(page) for page in PAGES if blocks(page)])
def test_code_blocks(page, needs_server, request, monkeypatch):
    cypher, names = request.getfixturevalue("cypher") if needs_server else None, {}
    if page.name == "dask.md":
        monkeypatch.setenv("SCHEDULER", request.getfixturevalue("client").scheduler.address)
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
        elif language == "cypher":
            assert cypher(code) or "RETURN" not in code, code
        elif code.startswith(INSTALLING) and code.endswith("pytest\n"):
            assert code.strip() in (ROOT / ".ci/run").read_text("utf-8")
        else:
            assert language == "sh"
            code = code.removeprefix(f"{INSTALLING}. && .venv/bin/")  # installed already
            run = subprocess.run(["sh", "-ec", code], capture_output=True, text=True, check=False)
            assert run.returncode == 0, code + run.stderr


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_up_to_date():
    maker = runpy.run_path(ROOT / "docs/make_reference.py")
    assert maker["PAGE"].read_text("utf-8") == maker["reference"](), "Run python docs/make_reference.py"
