"""Self-loops count in modularity, as in networkx and igraph, and in nothing else."""

import pickle

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphkit as gk
from tests.graphs import groups, random_graphs

FLOWS = [*((node, node, 50) for node in "abcd"), ("a", "b", 3), ("c", "d", 3), ("b", "c", 1)]


def flows(kind=nx.Graph):
    graph = kind()
    graph.add_weighted_edges_from(FLOWS)
    return graph


def flows_file(folder):
    path = folder / "flows.csv"
    path.write_text("from,to,weight\n" + "".join(f"{a},{b},{weight}\n" for a, b, weight in FLOWS))
    return path


SOURCES = {
    "file": flows_file,
    "list": lambda _: FLOWS,
    "networkx": lambda _: flows(),
    "igraph": lambda _: igraph.Graph.TupleList(FLOWS, weights=True),
    "frame": lambda _: nx.to_pandas_edgelist(flows()),
    "matrix": lambda _: nx.to_scipy_sparse_array(flows()),
    "arcs": lambda _: gk.read(flows(nx.DiGraph), directed=True),
    "arcs that add up": lambda _: gk.read(flows(nx.DiGraph), reciprocal="sum"),
    "undirected": lambda folder: gk.read(flows_file(folder), directed=False),
    "pickled": lambda _: pickle.loads(pickle.dumps(gk.read(FLOWS))),
    "converted": lambda _: gk.read(FLOWS).to_igraph(),
}


@pytest.mark.parametrize("source", SOURCES)
def test_heavy_loops_keep_nodes_apart(source, tmp_path):
    result = gk.leiden(SOURCES[source](tmp_path))
    assert result.count == 4
    assert result.modularity == pytest.approx(nx.community.modularity(flows(), "abcd"))


@pytest.mark.parametrize(("parallel", "weight"), [("sum", 5), ("max", 3)])
def test_repeated_loops_merge_as_edges_do(parallel, weight):
    graph = gk.read([(0, 0, 2), (0, 1, 1), (0, 0, 3), (1, 1, 0)], parallel=parallel)
    assert graph.loops.tolist() == [weight, 0]


def test_loops_that_add_up_past_a_float_are_refused():
    with pytest.raises(gk.InvalidInput, match="more than a float holds"):
        gk.read([(0, 0, 1e308), (0, 1, 1)])


@settings(max_examples=30)
@given(random_graphs(connected=True), st.integers(0, 99))
def test_loops_change_only_the_modularity(plain, seed):
    rng = np.random.default_rng(seed)
    looped = plain.copy()
    looped.add_weighted_edges_from((node, node, rng.uniform(0.1, 20)) for node in list(plain)[::2])
    found = gk.leiden(looped)
    expected = nx.community.modularity(looped, groups(found, "community"))
    scores = gk.evaluate(looped, found)
    assert (found.modularity, scores.modularity) == pytest.approx((expected, expected), abs=1e-12)

    without = gk.evaluate(plain, found)
    for name in ("edge_cut", "normalized_cut", "conductances", "connectivities"):
        assert getattr(scores, name) == pytest.approx(getattr(without, name))

    markov = gk.mcl(looped, "auto")
    assert markov.labels.tolist() == gk.mcl(plain, "auto").labels.tolist()
    assert markov.modularity == pytest.approx(nx.community.modularity(looped, groups(markov, "community")), abs=1e-12)


@pytest.mark.parametrize("nodes", ["abc", "ad"])
def test_a_subgraph_keeps_its_loops(nodes):
    result = gk.leiden(gk.read(FLOWS).subgraph(list(nodes)))
    assert result.modularity == pytest.approx(nx.community.modularity(flows().subgraph(nodes), nodes))


def test_an_analysis_counts_loops():
    assert gk.analyze(FLOWS).leiden.modularity == pytest.approx(nx.community.modularity(flows(), "abcd"))


def test_the_self_hits_of_a_sequence_search_do_not_count(tmp_path):
    hits = [(name, name, "0.0") for name in "abcd"] + [("a", "b", "1e-30"), ("b", "c", "1e-20"), ("c", "d", "1e-30")]
    path = tmp_path / "hits.tsv"
    path.write_text("".join(f"{a}\t{b}\t60.0\t200\t80\t0\t1\t200\t1\t200\t{value}\t100\n" for a, b, value in hits))
    assert gk.read(path).loops is None
    for source in (path, gk.read(path, directed=True)):
        assert gk.leiden(source).labels.tolist() == [0, 0, 1, 1]
