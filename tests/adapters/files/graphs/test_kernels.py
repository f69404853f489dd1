"""The kernels behind the files of METIS, mcl and XML, against plain Python."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.io import dual_graph


def edges_of(graph):
    arcs = graph.adjacency.tocoo()
    return {(one, other): weight for one, other, weight in zip(*arcs.coords, arcs.data, strict=True) if one < other}


@pytest.mark.parametrize("seed", range(12))
def test_cells_are_joined_where_they_share_enough_points(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(dual_graph, "_STEPS_A_TASK", 50)
    random, least = np.random.default_rng(seed), [None, 1, 2, 3][seed % 4]
    cells = [set(random.integers(1, 8 + 5 * seed, random.integers(1, 7)).tolist()) for _ in range(25)]
    (path := tmp_path / "a.mesh").write_text("25\n" + "".join(" ".join(map(str, cell)) + "\n" for cell in cells))
    shared = {(one, other): len(cells[one] & cells[other]) for one, other in combinations(range(25), 2)}
    asked = least or min(max(shared.values()), 3)
    expected = {
        pair for pair, count in shared.items() if count >= max(min(asked, *(len(cells[c]) - 1 for c in pair)), 1)
    }
    assert edges_of(gk.read(path, common_points=least)).keys() == expected


@pytest.mark.parametrize("weight", ["7", "007", "2147483647", "2147483648", "9" * 25, "0.5"])
def test_any_weight_and_any_blanks_are_read(weight, tmp_path):
    (path := tmp_path / "a.graph").write_text(f"4 2 1\n 2\t{weight}  4 1 \n1 {weight}\n\n1 1")
    assert edges_of(gk.read(path)) == {(0, 1): float(weight), (0, 3): 1}


@pytest.mark.parametrize("text", ["3 3\n2 2\n3 3\n1 1\n", "3 3 1\n2 1 3 2\n1 2 3 1\n1 1 2 2\n"])
def test_arcs_that_only_balance_each_other_are_refused(text, tmp_path):
    (path := tmp_path / "a.graph").write_text(text)
    with pytest.raises(gk.InvalidInput, match="does not list"):
        gk.read(path)


@pytest.mark.parametrize("seed", range(6))
def test_a_native_matrix_has_the_weights_that_python_reads(seed, tmp_path):
    random = np.random.default_rng(seed)
    weights = [f"{random.uniform(1, 999):.{random.integers(13)}f}" for _ in range(50)] + [".5", "5.", "007"]
    weights += [[], ["1e-3"], ["0.12345678901234567"]][seed % 3]
    entries = "".join(f"{node}:{weight}" + " \t\n"[node % 3] for node, weight in enumerate(weights, 2))
    header = f"(mclheader\nmcltype matrix\ndimensions {len(weights) + 2}x{len(weights) + 2}\n)\n"
    (path := tmp_path / "a.mci").write_text(f"{header}(mclmatrix\nbegin\n1 $ $\n0 1 {entries}$)\n")
    assert edges_of(gk.read(path)) == {(0, node): float(weight) for node, weight in enumerate(["1", *weights], 1)}


@pytest.mark.parametrize(("suffix", "write"), [("graphml", nx.write_graphml), ("gexf", nx.write_gexf)])
def test_the_tags_of_an_xml_file_give_its_edges(suffix, write, tmp_path):
    source = nx.Graph([("a<b", "c", {"weight": 2.0}), ("c", "d", {"weight": 0.5})])
    write(source, path := tmp_path / f"a.{suffix}")
    graph = gk.read(path)
    assert (graph.ids, edges_of(graph)) == (("a<b", "c", "d"), {(0, 1): 2, (1, 2): 0.5})
