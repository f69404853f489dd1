"""A run's outputs change together or not at all, and never replace an input."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import graphkit as gk
from graphkit.cli import build
from graphkit.cli.mcl_command import mcl_command
from graphkit.cli.metis_commands import gpmetis, mpmetis
from graphkit.io import atomic
from tests.commands import script, without_compile_notice

EDGES = "source,target\n1,2\n2,3\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text(EDGES)
    return tmp_path


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def run(command, line):
    command.main(line.split(), standalone_mode=False)


@pytest.mark.parametrize(
    "line",
    [
        "evaluate edges.csv --labels x.csv -o x.csv",
        "evaluate edges.csv --labels edges.csv --truth x.csv -o link.csv",
        "partition edges.csv --parts 2 --initial link.csv --report x.csv",
        "partition edges.csv --parts 2 --pinned x.csv -o hard.csv",
        "mcl graph.mci --tab x.csv -o x.csv",
        "mcl pieces -o pieces/0.parquet",
        "mcl pieces/*.parquet -o pieces/0.parquet",
        "mcl . -o x.csv",
    ],
)
def test_no_input_is_replaced(line):
    Path("x.csv").write_text("id,part\n1,0\n2,0\n3,1\n")
    Path("link.csv").symlink_to("x.csv")
    Path("hard.csv").hardlink_to("x.csv")
    Path("pieces").mkdir()
    pd.read_csv("edges.csv").to_parquet("pieces/0.parquet")
    before = contents()
    with pytest.raises(gk.InvalidOption, match="would replace"):
        run(build(), f"{line} --overwrite")
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "line"),
    [
        (mcl_command, "graph.mci -use-tab g.part.2 -o g.part.2"),
        (gpmetis, "g 2 -tpwgts g.part.2"),
    ],
)
def test_no_input_of_a_drop_in_is_replaced(command, line):
    Path("g.part.2").write_text("0 = 0.5\n")
    with pytest.raises(gk.InvalidOption, match="would replace"):
        run(command, line)


def test_mpmetis_writes_both_files_or_neither():
    Path("m").write_text("2\n1 2 3\n2 3 4\n")
    Path("m.epart.2").write_text("earlier")
    Path("m.npart.2").mkdir()
    before = contents()
    with pytest.raises(gk.StoreError, match="not a regular file"):
        run(mpmetis, "m 2")
    assert contents() == before


def test_a_report_that_fails_leaves_the_table(monkeypatch):
    """The report's folder goes while the command is at work."""
    Path("a.csv").write_text("earlier")
    before = contents()
    Path("pages").mkdir()
    monkeypatch.setattr("graphkit.viz.reporting.page_of", lambda _, **looks: Path("pages").rmdir() or b"page")
    with pytest.raises(gk.StoreError, match="Cannot write pages"):
        run(build(), "strong-components edges.csv -o a.csv --report pages/a.html --overwrite")
    assert contents() == before


@pytest.mark.parametrize("fails", [False, True])
def test_a_late_error_brings_the_files_back(fails):
    before = contents()
    with suppress(KeyboardInterrupt), atomic.together() as files:
        for name in ("edges.csv", "new.csv"):
            with atomic.replacing(Path(name), overwrite=True) as draft:
                draft.write_text("new")
        files.publish()
        if fails:
            raise KeyboardInterrupt
    assert contents() == (before if fails else {Path("edges.csv"): b"new", Path("new.csv"): b"new"})


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing_behind(number):
    program = f"""
import pathlib, signal
from graphkit.io import atomic
signal.signal({number}, signal.SIG_DFL)
with atomic.together() as files:
    with atomic.replacing(pathlib.Path("edges.csv"), True) as draft:
        draft.write_text("new")
    files.publish()
    with atomic.replacing(pathlib.Path("other.csv"), True) as draft:
        draft.write_text("half")
        signal.raise_signal({number})
"""
    before = contents()
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == -number
    assert contents() == before


@pytest.mark.parametrize(
    ("sink", "line"),
    [("full", "strong-components edges.csv"), ("pipe", "strong-components edges.csv"), ("full", "--help")],
)
@pytest.mark.slow
def test_a_broken_standard_output_is_one_message(sink, line):
    if sink == "full":
        output = os.open("/dev/full", os.O_WRONLY)
    else:
        unread, output = os.pipe()
        os.close(unread)
    outcome = subprocess.run([script(), *line.split()], stdout=output, stderr=subprocess.PIPE, text=True, check=False)
    os.close(output)
    [message] = without_compile_notice(outcome.stderr).splitlines()
    assert outcome.returncode == 1
    assert ("No space left" if sink == "full" else "Broken pipe") in message


@pytest.mark.parametrize("flag", ["-o", "--report", "--plot"])
def test_a_repeated_output_is_refused(flag):
    outcome = CliRunner().invoke(build(), ["mcl", "edges.csv", flag, "a.csv", flag, "b.csv"])
    assert outcome.exit_code == 2
    assert "takes one file" in outcome.output
