"""Node weights, both sides of the balance, and contiguity on a cluster, checked with networkx."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.distributed import contiguity
from graphkit.model.options import options_of
from tests.graphs import delaunay


def assert_balanced(result, weights, imbalance=0.03):
    columns = np.reshape(weights, (len(result.labels), -1)).T
    loads = np.array([np.bincount(result.labels, column, result.parts) for column in columns]).T
    shares, imbalance = loads.mean(axis=0), np.asarray(imbalance)
    assert (np.floor((1 - imbalance) * shares) <= loads).all()
    assert (loads <= (1 + imbalance) * np.ceil(shares)).all()
    assert result.lightest == pytest.approx((loads / shares).min())
    np.testing.assert_allclose(result.part_weights.reshape(loads.shape), loads)


def assert_contiguous(result, local):
    graph = nx.from_scipy_sparse_array(local.adjacency)
    for part in range(result.parts):
        assert nx.is_connected(graph.subgraph(np.flatnonzero(result.labels == part).tolist()))
    assert result.piece_count == result.parts


@pytest.mark.parametrize(
    ("weights", "parts", "imbalance"),
    [
        (np.where(np.arange(2000) < 400, 8, 1), 8, 0.03),
        (np.random.default_rng(0).random((2000, 2)) ** [1, 4], 5, [0.02, 0.1]),
        (np.random.default_rng(0).integers(0, 4, 2000), 100, 0.05),
    ],
    ids=["front", "two fractional", "more parts than coarse nodes"],
)
def test_node_weights_are_balanced(both, weights, parts, imbalance):
    spread, local = both(nx.grid_2d_graph(40, 50), gather_edges=1000, blocks=2, node_weight=weights)
    result = gk.partition(spread, parts, imbalance=imbalance)
    assert_balanced(result, weights, imbalance)
    assert result.edge_cut <= 1.25 * gk.partition(local, parts, imbalance=imbalance).edge_cut


def test_min_fill_keeps_a_part_from_starving(both):
    """Forty cliques fit in forty parts, which leaves the last part a single node."""
    spread, _ = both(nx.ring_of_cliques(40, 10), gather_edges=2000, blocks=2)
    bounded, lifted = (gk.partition(spread, 41, imbalance=0.1, min_fill=fill) for fill in (None, 0))
    assert_balanced(bounded, np.ones(400), 0.1)
    assert lifted.lightest < 0.5
    assert lifted.edge_cut < bounded.edge_cut


def test_a_node_too_heavy_for_any_part_is_named(both):
    spread, _ = both(nx.path_graph(61), gather_edges=20, blocks=2, node_weight=np.where(np.arange(61) == 7, 100, 1))
    with pytest.raises(gk.NotConverged, match="Node 7 weighs 100") as caught:
        gk.partition(spread, 4)
    assert sorted(caught.value.best.part_weights) == [20, 20, 20, 100]


def comb():
    """The teeth tempt a partitioner to give a part several of them without the spine."""
    graph = nx.grid_2d_graph(30, 60)
    graph.remove_edges_from(((x, y), (x, y + 1)) for x in range(8, 30) for y in range(4, 59, 5))
    return graph


@pytest.mark.parametrize(
    ("make", "parts"),
    [
        (comb, 5),
        (lambda: nx.barabasi_albert_graph(600, 3, seed=0), 24),
        (lambda: delaunay(2000), 100),
    ],
    ids=["comb", "power law", "many parts"],
)
def test_contiguous_parts(both, monkeypatch, make, parts):
    (spread, local), bands, gathered = both(make(), gather_edges=300, blocks=2), [], contiguity.subgraph
    monkeypatch.setattr(contiguity, "subgraph", lambda *given: bands.append(gathered(*given)) or bands[-1])
    result = gk.partition(spread, parts, contiguous=True, imbalance=0.05)
    assert_contiguous(result, local)
    assert_balanced(result, np.ones(local.node_count), 0.05)
    assert 0 < max(len(band.indices) // 2 for band in bands) <= local.node_count
    # From seed to seed, the comb's cut varies by a factor of two.
    allowance = 2 if make is comb else 1.3
    assert result.edge_cut <= allowance * gk.partition(local, parts, contiguous=True, imbalance=0.05).edge_cut


def test_small_components_get_parts_of_their_own_below_the_floor(both):
    graph = nx.disjoint_union_all([nx.grid_2d_graph(20, 30), nx.path_graph(70), nx.cycle_graph(80)])
    spread, local = both(graph, gather_edges=300, blocks=2)
    result = gk.partition(spread, 5, contiguous=True, imbalance=0.4)
    assert_contiguous(result, local)
    assert result.part_weights.max() <= 210
    assert result.lightest == pytest.approx(70 / 150)


def test_components_that_rule_out_contiguity_and_options_without_a_form(both):
    spread, _ = both(nx.disjoint_union_all([nx.path_graph(4)] * 3), blocks=1)
    with pytest.raises(gk.NotConverged, match="3 components need at least 3 parts"):
        gk.partition(spread, 2, contiguous=True)
    zeros = np.zeros(12, int)
    refused = {"pinned": zeros, "initial": zeros, "node_size": zeros, "together": [[0, 1]], "hierarchy": [1, 2]}
    refused |= {"method": "spectral", "objective": "volume", "few_neighbors": True, "migration_cost": 1}
    supported = {"parts", "imbalance", "min_fill", "effort", "contiguous", "shares", "seed", "threads"}
    for name in options_of(gk.partition).keys() - supported:
        with pytest.raises(gk.InvalidOption, match=rf"option {name} of partition has no distributed form.*gather"):
            gk.partition(spread, 2, **{name: refused[name]})
