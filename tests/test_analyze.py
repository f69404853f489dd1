import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.communities.mcl import cost
from graphkit.communities.mcl import mcl as markov
from graphkit.runtime import parallel, steps
from tests.graphs import groups, random_graphs, with_loads
from tests.reference.spectra import connectivity_by_node


def test_columns_equal_those_of_the_single_algorithms():
    graph = nx.les_miserables_graph()
    columns = gk.analyze(graph, 3).columns()
    for single in (
        gk.connectivity(graph),
        gk.fiedler(graph),
        gk.bisect(graph),
        gk.leiden(graph),
        gk.partition(graph, 3),
    ):
        for name in single.columns().keys() - {"articulation", "cut_off"}:
            np.testing.assert_allclose(columns[name], single.columns()[name], rtol=1e-12)
    assert columns["mcl_community"].tolist() == gk.mcl(graph).labels.tolist()


def test_part_is_written_only_if_asked():
    expected = ["component", "algebraic_connectivity", "fiedler", "side", "community", "community_connectivity"]
    assert list(gk.analyze(nx.path_graph(4)).columns()) == [*expected, "mcl_community"]


@given(random_graphs())
def test_community_connectivity_is_that_of_the_communitys_subgraph(graph):
    result = gk.analyze(graph)
    expected = connectivity_by_node(graph, groups(result, "community"))
    assert dict(enumerate(result.community_connectivity)) == pytest.approx(expected, rel=1e-6)


def test_a_missed_bound_carries_the_whole_analysis():
    graph = gk.read(with_loads(nx.path_graph(4), [9, 1, 1, 1]), node_weight="load")
    with pytest.raises(gk.NotConverged, match="Node 0 weighs 9") as caught:
        gk.analyze(graph, 2)
    assert "community" in caught.value.best.columns()


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({"resolution": 2}, "leiden"),
        ({"communities": "mcl"}, "mcl"),
        ({"inflation": 2}, "mcl"),
        ({"inflation": "auto"}, "mcl"),
        ({"inflation": 3, "communities": "leiden"}, "leiden"),
    ],
)
def test_which_method_gives_the_community(options, method):
    graph = nx.les_miserables_graph()
    single = {
        "leiden": gk.leiden(graph, options.get("resolution", 1)),
        "mcl": gk.mcl(graph, options.get("inflation", 2)),
    }
    result = gk.analyze(graph, **options)
    assert result.columns()["community"].tolist() == single[method].labels.tolist()
    assert result.summary()["mcl"] == result.mcl.figures() == single["mcl"].figures()


@pytest.mark.parametrize("method", ["leiden", "mcl"])
def test_both_labellings_last(tmp_path, method):
    graph = nx.ring_of_cliques(5, 6)
    first = gk.analyze(graph, communities=method, previous={node: 1000 * (node // 6) for node in graph})
    gk.write(first, tmp_path / "first.csv")
    later = nx.Graph(list(graph.subgraph(range(6, 30)).edges)[::-1])
    for previous in first, tmp_path / "first.csv":
        result = gk.analyze(later, communities=method, previous=previous)
        for name in "community", "mcl_community":
            assert result.columns()[name].tolist() == first.columns()[name][list(later)].tolist()
        table = result.table("groups")
        assert (table["group"].tolist(), set(table["history"])) == ([1000, 2000, 3000, 4000], {"kept"})
        assert table["algebraic_connectivity"] == pytest.approx([6] * 4)


def test_the_edge_table_has_the_bridges():
    table = gk.analyze(nx.barbell_graph(4, 0)).table("edges")
    assert {*table["source"], *table["target"]} == {3, 4}


def test_a_slow_mcl_runs_only_when_asked_for(monkeypatch):
    graph = nx.star_graph(1200)
    assert not cost.is_slow(rows_of(gk.read(graph)))
    monkeypatch.setattr(cost, "CONFIG", cost.CONFIG._replace(quick_mcl_entries=1e5))
    result = pickle.loads(pickle.dumps(gk.analyze(graph)))
    assert "give an inflation" in result.summary()["mcl_left_out"]
    assert "mcl_community" not in result.columns()
    assert result.mcl.count == 1
    assert "mcl_community" in gk.analyze(graph, inflation=2).columns()


def test_an_mcl_over_budget_leaves_the_rest(monkeypatch):
    monkeypatch.setattr(markov, "usable_bytes", lambda: 100)
    cliques = nx.ring_of_cliques(4, markov.CONFIG.unbudgeted_nodes // 4 + 1)
    result = gk.analyze(cliques)
    assert result.communities.count == 4
    assert "memory budget" in result.mcl_left_out
    with pytest.raises(gk.InvalidInput, match="communities set to leiden"):
        gk.analyze(cliques, inflation=2)


def test_the_analysis_and_its_tables_are_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(steps, "_LEAST_SIZE", 0)
    monkeypatch.setattr(parallel, "_CHUNK_WORK", 64)
    monkeypatch.setattr(parallel, "_THREAD_WORK", 64)
    graph = gk.read(nx.disjoint_union_all([nx.grid_2d_graph(70, 70), nx.ring_of_cliques(9, 6), nx.path_graph(400)]))

    def outcome(threads):
        result = gk.analyze(graph, 3, resolution=0.3, threads=threads)
        scores = gk.evaluate(graph, result.labels, truth=result.mcl, threads=threads)
        tables = [result.table(), result.table("groups"), result.leiden.table("groups"), scores.table("groups")]
        return repr([[column.tolist() for column in table.values()] for table in tables]), scores.figures()

    first = outcome(1)
    assert all(outcome(threads) == first for threads in (2, 3, 16, 64))
