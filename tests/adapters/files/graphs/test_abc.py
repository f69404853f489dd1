"""`graphkit-mcl` reads what `mcl` reads."""

import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

import graphkit as gk
from graphkit.cli.mcl_command import _default_name
from graphkit_adapters.files.graphs import words
from tests.commands import graphkit
from tests.mutations import assert_survives_damage

LABELS = ["a", "A", "source", "target", "a,b", "c;d", "%e", "#f", "g#", '"h', '"i"', "'", "j|k", "007", "7", "7.0"]
LABELS += ["NA", "nan", "-", "\u00e9", "e\u0301", "\u00a0x", "=1+1", "two words", " padded ", "\\", "(", "$", "1:2"]
WEIGHTS = ["", "1", "2.5", ".5", "3.", "+4", "1e-3", "1E2", "0", "1,5", "2x", "score", "nan", "inf", "1e99", "0x1p2"]
GAPS = ["\t", "\t", " ", "  ", "\t\t", " \t", "\t "]


def run(folder, *arguments):
    if not shutil.which(arguments[0]):
        pytest.skip("the program mcl is not installed")
    return subprocess.run(arguments, cwd=folder, capture_output=True, check=True).stdout


def awkward_text(seed):
    chance, lines = random.Random(seed), ["first\tlast\n"]
    for _ in range(60):
        cells = [*chance.choices(LABELS, k=2), chance.choice(WEIGHTS), "more"][: chance.choice([0, 1, 2, 3, 3, 3, 4])]
        gaps = [chance.choice(["", "", "", "", " ", "\t"]), *chance.choices(GAPS, k=3)]
        lines.append("".join(gap + cell for gap, cell in zip(gaps, cells, strict=False)) + "\n")
    return "".join(lines).encode() + b"Latin-1\xe9 a"


@pytest.mark.parametrize("seed", range(25))
def test_the_graph_is_the_one_that_mcl_loads(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(words, "_BLOCK_BYTES", 3 + 40 * seed)
    (tmp_path / "a.abc").write_bytes(awkward_text(seed))
    run(tmp_path, "mcxload", "-abc", "a.abc", "--stream-mirror", "-o", "a.mci", "-write-tab", "a.tab")
    labels = [line.split(b"\t")[1] for line in (tmp_path / "a.tab").read_bytes().splitlines()]
    ours, theirs = gk.read(tmp_path / "a.abc", format="abc"), gk.read(tmp_path / "a.mci")
    assert [node.encode(errors="surrogateescape") for node in ours.ids] == labels
    np.testing.assert_allclose(ours.adjacency.toarray(), theirs.adjacency.toarray(), rtol=1e-6)


def test_the_output_is_that_of_mcl_and_pandas_stays_unloaded(tmp_path):
    cliques = [["a,b", "c;d", "%e", '"h', "two words"], ["007", "7", "7.0", "\udce9"], ["gene1", "gene2"]]
    lines = [f"{one}\t{other}\t0.9\n" for clique in cliques[::-1] for one in clique for other in clique if one < other]
    (tmp_path / "a.abc").write_text("".join(lines) + "alone\n", "utf-8", "surrogateescape")
    run(tmp_path, "mcxload", "-abc", "a.abc", "--stream-mirror", "-o", "a.mci")
    code = (
        "import sys; from graphkit.cli.mcl_command import mcl_command as mcl; "
        "mcl(['a.abc', '--abc', '-o', '-'], standalone_mode=False); "
        "mcl(['a.mci'], standalone_mode=False); assert 'pandas' not in sys.modules"
    )
    ours = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True)
    assert ours.stdout == run(tmp_path, "mcl", "a.abc", "--abc", "-o", "-")
    assert b"without two labels are skipped, as in mcl: 1." in ours.stderr


def test_a_file_from_windows_gives_the_same_graph(read):
    assert read("\ufeffa\tb\r\nb\ta\r\n", format="abc").ids == ("a", "b")


@pytest.mark.parametrize("inflation", ["1.05", "1.15", "1.25", "1.35", "1.45", "1.55", "2", "2.05", "12.34"])
def test_default_names(tmp_path, inflation):
    assert (
        _default_name("in/x", float(inflation)) == run(tmp_path, "mcl", "in/x", "-I", inflation, "-az").decode().strip()
    )


def test_a_binary_matrix_is_refused_as_such(tmp_path):
    (tmp_path / "a.abc").write_text("a b\n")
    run(tmp_path, "mcxload", "-abc", "a.abc", "--write-binary", "-o", "matrix")
    assert "binary mcl matrix" in graphkit("matrix", program="graphkit-mcl", cwd=tmp_path).stderr
    for options in ({}, {"format": "abc"}):
        with pytest.raises(gk.InvalidInput, match="binary mcl matrix"):
            gk.read(tmp_path / "matrix", **options)
    run(tmp_path, "mcx", "convert", "matrix", "text")
    assert gk.read(tmp_path / "text").edge_count == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [(b"a,b,1\n", "never commas"), (b"a b\nb c -1\n", "line 2: .*weight -1"), ("a b".encode("utf-16"), "UTF-16")],
)
def test_bad_files(read, text, message):
    with pytest.raises(gk.InvalidInput, match=message):
        read(text, format="abc")


@pytest.mark.parametrize(
    ("format", "sample"),
    [
        ("abc", b"# c\na b 1\nb\tc d\t2e1\n"),
        ("mci", b"(mclheader\ndimensions 3x3\n)\n(mcldoms 0 1 5 $)\n(mclmatrix\nbegin\n0 1:2.5 5 $\n1 0:1 $\n)\n"),
        ("metis", b"% c\n3 2 111 1\n1 2 2 5\n1 2 1 5 3 1\n1 2 2 1\n"),
        ("metis-mesh", b"2 1\n1 2 3\n2 3 4\n"),
        ("matrix-market", b"%%MatrixMarket matrix coordinate real symmetric\n3 3 3\n1 2 5\n2 1 5\n3 2 7\n"),
    ],
)
def test_damaged_files_raise_only_our_errors(read, format, sample):
    assert_survives_damage(lambda content: read(content, format=format), sample, 100)


@pytest.mark.parametrize("suffix", ["abc", "mci"])
def test_a_saved_graph_keeps_its_self_loops(tmp_path, suffix):
    graph = gk.read([(0, 1, 1.0), (1, 1, 2.5), (1, 2, 3.0), (3, 3, 4.0)])
    gk.write(graph, tmp_path / f"loops.{suffix}")
    saved = gk.read(tmp_path / f"loops.{suffix}")
    assert saved.loops.tolist() == [0, 2.5, 0, 4]
    assert (saved.adjacency != graph.adjacency).nnz == 0
