import json
import os
import pty
import signal
import subprocess
import time
from contextlib import suppress
from functools import partial

import networkx as nx
import pytest

import graphkit as gk
from graphkit.catalog import CATALOG
from graphkit.cli import build
from tests.commands import graphkit, script
from tests.stores import Neo4j


def test_every_algorithm_and_option_is_offered():
    commands = build().commands
    for name, algorithm in CATALOG.items():
        assert algorithm.options.keys() <= {parameter.name for parameter in commands[name.replace("_", "-")].params}


def test_the_summary_is_readable():
    outcome = graphkit("analyze", "example:karate", "--parts", 4)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    assert outcome.stdout.startswith("analyze: 34 nodes, 78 edges")
    assert "algebraic connectivity 1.18711" in " ".join(outcome.stdout.split())


def test_json_is_the_results_summary(tmp_path):
    path = tmp_path / "nodes.csv"
    outcome = graphkit(
        "mcl",
        "example:karate",
        "--unweighted",
        "--inflation",
        3,
        "--json",
        "-o",
        path,
        "--properties",
        "community=group",
    )
    assert json.loads(outcome.stdout) == gk.mcl(gk.read(nx.karate_club_graph(), weight=None), 3).summary()
    assert path.read_text().splitlines()[0] == "id,group"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mcl", "absent.csv"], "No such file"),
        (["mcl", "edges.csv", "--inflation", "1"], "inflation must be"),
        (["partition", "edges.csv", "--parts", "9"], "at least 9 nodes"),
        (["mcl", "edges.csv", "--write"], "--output"),
        (["mcl", "edges.csv", "--output", "edges.csv", "--overwrite"], "the source itself"),
        (["mcl", "edges.csv", "--node-labels", "A"], "no option 'node_labels'"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_one_line(tmp_path, arguments, message):
    (tmp_path / "edges.csv").write_text("1,2\n")
    outcome = graphkit(*arguments, cwd=tmp_path)
    assert (outcome.returncode, outcome.stdout) == (1, "")
    [line] = outcome.stderr.splitlines()
    assert message in line
    assert (tmp_path / "edges.csv").read_text() == "1,2\n"


def test_write_stores_properties_once(driver, server):
    store = Neo4j(driver)
    store.load_networkx(nx.karate_club_graph())
    outcome = graphkit("analyze", server.uri, "--node-labels", "Node", "--parts", 2, "--write")
    assert outcome.returncode == 0
    assert store.properties()[0]["algebraic_connectivity"] == pytest.approx(1.187107302)
    assert server.password not in outcome.stdout + outcome.stderr
    assert "already have" in graphkit("analyze", "--write").stderr


@pytest.mark.slow
def test_progress_shows_on_a_terminal_and_ctrl_c_stops_even_the_compiler(tmp_path):
    ours, theirs = pty.openpty()
    command = [script(), "analyze", "example:grid", "--parts", "4", "--output", tmp_path / "nodes.csv"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "TERM": "xterm"}
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits deafness to it
    with subprocess.Popen(command, stderr=theirs, env=environment, preexec_fn=heed_ctrl_c) as process:
        os.close(theirs)
        shown = b""
        while b"Finding communities" not in shown:
            shown += os.read(ours, 4096)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # a terminal that nobody reads would block the command
            while os.read(ours, 4096):
                pass
    os.close(ours)
    assert process.returncode == 130
    assert not (tmp_path / "nodes.csv").exists()


@pytest.mark.slow
def test_it_runs_with_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    outcome = graphkit("fiedler", "example:karate", "--json", NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"))
    assert json.loads(outcome.stdout)["value"] == pytest.approx(1.187107302)


def test_the_summary_says_how_to_use_a_column_that_was_not_taken_as_the_weight(tmp_path):
    (tmp_path / "emails.csv").write_text("from,to,emails\nAnn,Bo,3\nBo,Cy,5\n")
    assert "add --weight COLUMN" in graphkit("components", tmp_path / "emails.csv").stdout
    weighted = graphkit("components", tmp_path / "emails.csv", "--weight", "emails")
    assert weighted.returncode == 0
    assert "--weight" not in weighted.stdout
