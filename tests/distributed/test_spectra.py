import networkx as nx
import pytest

import graphkit as gk
from tests.graphs import barbell
from tests.spectral.test_fringe import with_equal_tails


@pytest.mark.parametrize("run", [gk.fiedler, gk.connectivity])
@pytest.mark.parametrize("gather_edges", [500, 10**6], ids=["spread", "on one worker"])
def test_the_fringe_of_a_repeated_value_is_the_local_one(both, run, gather_edges):
    ours, theirs = map(run, both(with_equal_tails(3), gather_edges))
    assert ours.fringe.nodes == theirs.fringe.nodes == (503, 504, 505, 500, 501, 502)


def test_a_small_component_has_its_fringe(both):
    graph = nx.gnm_random_graph(100, 800, seed=1)
    nx.add_path(graph, [0, 100, 101, 102])
    assert gk.connectivity(both(graph, 10**6)[0]).fringe.nodes == (102, 101, 100)


def test_a_value_below_rounding_is_found_on_one_worker_and_refused_across_several(both):
    graph = barbell(1e-60, 40)
    assert gk.fiedler(both(graph, 10**6)[0]).value == pytest.approx(5e-62, rel=1e-6, abs=0)
    with pytest.raises(gk.NotConverged, match="gather_edges"):
        gk.fiedler(both(graph, 100)[0])
