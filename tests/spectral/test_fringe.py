import networkx as nx
import numpy as np
import pytest

import graphkit as gk


def with_a_tail(count):
    core = nx.gnm_random_graph(count, 8 * count, seed=1)
    graph = core.copy()
    nx.add_path(graph, [0, "a", "b", "c"])
    graph.add_edge("far", "away")
    return core, graph


@pytest.mark.parametrize("count", [100, 400])
@pytest.mark.parametrize("run", [gk.fiedler, gk.connectivity])
def test_a_tail_is_named_beside_the_cores_value(run, count):
    core, graph = with_a_tail(count)
    result = run(graph)
    assert result.fringe.nodes == ("c", "b", "a")
    assert "fringe_size=3" in repr(result)
    assert result.summary()["core_connectivity"] == pytest.approx(nx.laplacian_spectrum(core)[1])


def test_the_core_has_its_own_degrees():
    core, graph = with_a_tail(100)
    expected = np.sort(nx.normalized_laplacian_spectrum(core))[1]
    assert gk.fiedler(graph, "symmetric").fringe.core_connectivity == pytest.approx(expected)


@pytest.mark.parametrize("run", [gk.fiedler, gk.connectivity])
def test_a_grid_has_no_fringe_and_a_tree_no_core(run):
    summary = run(nx.grid_2d_graph(20, 30)).summary()
    assert (summary["fringe_size"], "core_connectivity" in summary) == (0, False)
    assert run(nx.path_graph(30)).fringe.core_connectivity is None


def with_equal_tails(count):
    """Tails of two nodes hang on hubs that are all alike, so λ2 has a copy for each tail but one."""
    graph = nx.complete_bipartite_graph(12, 488)
    graph.add_edges_from((tail, 500 + tail) for tail in range(count))
    graph.add_edges_from((500 + tail, 500 + count + tail) for tail in range(count))
    return graph


@pytest.mark.parametrize("run", [gk.fiedler, gk.connectivity])
@pytest.mark.parametrize(("tails", "size"), [(3, 6), (8, 16), (12, 0)])
def test_a_repeated_value_has_one_fringe_whichever_vector_is_found(run, tails, size):
    graph = gk.read(with_equal_tails(tails))
    expected = [*range(500 + tails, 500 + 2 * tails), *range(500, 500 + tails)][:size]
    for seed in range(3):
        assert list(run(graph, seed=seed).fringe.nodes) == expected


@pytest.mark.parametrize("run", [gk.fiedler, gk.connectivity])
@pytest.mark.parametrize("leaves", [60, 250, 2_000])
def test_a_star_has_no_fringe(run, leaves):
    assert run(nx.star_graph(leaves)).summary()["fringe_size"] == 0
