import shutil
import subprocess

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import graphkit as gk
from tests.commands import graphkit
from tests.graphs import random_graphs
from tests.stores import edges_of

HEADER = "(mclheader\nmcltype matrix\ndimensions 3x3\n)\n"
BLAST = ["--abc", "--abc-neg-log10", "-abc-tf", "ceil(200)"]


def both_programs(folder, *arguments, stdin=None):
    """The clusters that `mcl` and its replacement print."""
    if not shutil.which("mcl"):
        pytest.skip("the program mcl is not installed")
    theirs = subprocess.run(
        ["mcl", *map(str, arguments)], cwd=folder, input=stdin, capture_output=True, text=True, check=True
    )
    ours = graphkit(*arguments, program="graphkit-mcl", cwd=folder, stdin=stdin)
    return [{frozenset(line.split("\t")) for line in run.stdout.splitlines()} for run in (ours, theirs)]


@given(random_graphs())
def test_graphs_make_the_round_trip(tmp_path, graph):
    before = gk.read(nx.relabel_nodes(graph, "gene {}".format))
    for name in ("a.mci", "a.tab", "a.abc"):
        gk.write(before, tmp_path / name, overwrite=True)
    for after in (gk.read(tmp_path / "a.mci", tab=str(tmp_path / "a.tab")), gk.read(tmp_path / "a.abc", header=False)):
        assert (set(after.ids), edges_of(after)) == (set(before.ids), edges_of(before))


@pytest.mark.parametrize("name", ["a.clusters", "a.mci"])
def test_clusterings_make_the_round_trip(tmp_path, name):
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: 3 * node)
    result = gk.mcl(graph)
    gk.write(result, tmp_path / name)
    assert gk.evaluate(graph, result, truth=tmp_path / name).adjusted_rand == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b 1\n", r"no \(mclheader"),
        (HEADER + "(mclmatrix\nbegin\n0 1 $\n1 0", "line 8: .*cut short"),
        (HEADER + "(mclmatrix\nbegin\n0 1:x $\n)", "line 7: '1:x' is not"),
        (HEADER + "(mclmatrix\nbegin\n0 1 $\n1 7 $\n)", "line 8: the index 7"),
        (HEADER + "(mclmatrix\nbegin\n0 1:-2 $\n)", "line 7: .*weight -2"),
        (HEADER + "(mclmatrix\nbegin\n0 1:2:3 $\n)", "line 7: '1:2:3' is not"),
        (HEADER + "(mclmatrix\nbegin\n0 1: 2 $\n)", "line 7: '1:' is not"),
        (HEADER + "(mclmatrix\nbegin\n0 1 $\n1 0\n)", r"line 8: .*no \$ ends"),
        (HEADER + "(mclmatrix\nbegin\n0 1 $\n)\n1 2 $\n", "line 9: .*outside"),
        (2 * (HEADER + "(mclmatrix\nbegin\n0 1 $\n)\n"), "2 matrices"),
        (HEADER + "(mclrows 0 x 2 $ )(mclmatrix begin )", "must list indices"),
        (HEADER.replace("3x3", f"{10**12}x{10**12}") + "(mclmatrix begin )", "past the limit"),
    ],
)
def test_bad_native_files(tmp_path, text, message):
    (tmp_path / "a.mci").write_text(text)
    with pytest.raises(gk.InvalidInput, match=message):
        gk.read(tmp_path / "a.mci")


def test_e_values(tmp_path):
    (tmp_path / "hits.abc").write_text("a b 0\nb c 1e-5\nc d 10\nd e 1e-250\n")
    graph = gk.read(tmp_path / "hits.abc", transform="neg-log10", directed=True)
    assert edges_of(graph) == pytest.approx({("a", "b"): 200, ("b", "c"): 5, ("d", "e"): 200})


def test_repeats_merge_by_the_maximum_as_in_mcl(tmp_path):
    text = "a b 9\nb c 9\na c 9\nx y 9\ny z 9\nx z 9\nm x 3\n" + "m a 1\n" * 20
    ours, theirs = both_programs(tmp_path, "-", "--abc", "-I", 2, "-te", 2, "-scheme", 7, "-o", "-", stdin=text)
    assert ours == theirs == {frozenset("abc"), frozenset("mxyz")}


def test_a_native_matrix_with_a_tab_file(tmp_path):
    for name in ("a.mci", "a.tab"):
        gk.write(gk.read(nx.les_miserables_graph()), tmp_path / name)
    ours, theirs = both_programs(tmp_path, "a.mci", "-use-tab", "a.tab", "-I", 1.5, "-V", "all", "-o", "-")
    assert ours == theirs


def test_the_default_output_name_and_refused_flags(tmp_path):
    (tmp_path / "hits.abc").write_text("a b\n")
    assert both_programs(tmp_path, "hits.abc", "--abc", "-I", 1.4) == [set(), set()]
    assert {path.name for path in tmp_path.iterdir()} == {"hits.abc", "out.hits.abc.I14"}
    for flags in (["-pi", 2], ["-abc-tf", "gq(0.5)"], ["-I", 1]):
        assert graphkit("hits.abc", "--abc", *flags, "-o", "x", program="graphkit-mcl", cwd=tmp_path).returncode != 0
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize(
    ("source", "flags", "published"),
    [
        ("blastp_evalues.abc", [*BLAST, "-I", 6], "blastp_mcl_I60.txt"),
        ("orthofinder_graph.mci", ["-I", 1.5, "-te", 2, "-V", "all"], "orthofinder_mcl_I15.mci"),
    ],
)
@pytest.mark.slow
def test_published_clusterings_are_reproduced(data, tmp_path, source, flags, published):
    folder = data / "networks/protein_similarity"
    graphkit(folder / source, *flags, "-o", tmp_path / "out", program="graphkit-mcl")
    assert gk.evaluate(folder / source, tmp_path / "out", truth=folder / published).adjusted_rand >= 0.995


def test_published_counts(data):
    folder = data / "networks/protein_similarity"
    graphs = gk.read(folder / "blastp_evalues.abc", transform="neg-log10"), gk.read(folder / "enright_proteins.mci")
    np.testing.assert_equal([(graph.node_count, graph.edge_count) for graph in graphs], [(7844, 10027), (312, 10025)])
