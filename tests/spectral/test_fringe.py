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
