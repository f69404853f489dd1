"""Every option of the spectral and partitioning methods, drawn over its whole valid range."""

import json
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import eigvalsh

import graphkit as gk
from graphkit.robustness.config import ShortlistConfig
from tests.graphs import random_graphs, with_weights
from tests.robustness.brute_force import worst_losses

SEEDS = st.sampled_from([0, 2**32, 2**62 - 1, 2**63 - 1, 2**63, 2**64, 10**40]) | st.integers(0)
COMMON = st.fixed_dictionaries({"seed": SEEDS, "threads": st.sampled_from([None, 1, 3, 10**30])})
LAPLACIANS = st.sampled_from(["combinatorial", "symmetric", "random_walk"])
COUNTS = st.integers(1, 6) | st.just(10**30)
FLOATS = st.sampled_from([5e-324, 1e-300, 1e-20, 1e-3, 1.0, 1e3, 1e20, 1e300, 1.7e308]) | st.floats(0.01, 100)


def eigenvalues(graph, laplacian="combinatorial"):
    weights = nx.to_numpy_array(graph)
    degrees = np.diag(weights.sum(axis=1))
    return eigvalsh(degrees - weights, None if laplacian == "combinatorial" else degrees)


def value_with(graph, edge, weight):
    changed = graph.copy()
    changed.add_edge(*edge, weight=weight)
    return eigenvalues(changed)[1]


def cut_weight(graph, labels):
    return sum(weight for one, other, weight in graph.edges(data="weight", default=1) if labels[one] != labels[other])


@settings(max_examples=12)
@given(random_graphs(max_nodes=250, connected=True), LAPLACIANS, COMMON, st.data())
def test_fiedler_and_spectrum(graph, laplacian, common, data):
    count, truth = data.draw(st.integers(1, len(graph))), eigenvalues(graph, laplacian)
    assert gk.fiedler(graph, laplacian, **common).value == pytest.approx(truth[1])
    assert gk.spectrum(graph, count, laplacian=laplacian, **common).values == pytest.approx(truth[:count], abs=1e-9)


@pytest.mark.parametrize("graph", [nx.cycle_graph(1_281), nx.star_graph(1_250)], ids=["cycle", "star"])
def test_many_values_of_a_large_graph(graph):
    result = gk.spectrum(graph, 200)
    assert result.values == pytest.approx(eigenvalues(graph)[:200], abs=1e-9)
    assert np.abs(nx.laplacian_matrix(graph) @ result.vectors - result.vectors * result.values).max() < 1e-9
    assert np.abs(result.vectors.T @ result.vectors - np.eye(200)).max() < 1e-9


@given(
    random_graphs(),
    st.sampled_from(["sweep", "sign", "median"]),
    st.sampled_from([0, 0.5]) | st.floats(0, 0.5),
    st.sampled_from(["conductance", "ratio_cut", "normalized_cut"]),
    st.booleans(),
    COMMON,
)
def test_bisect(graph, cut, min_share, objective, refine, common):
    result = gk.bisect(graph, cut, min_share=min_share, objective=objective, refine=refine, **common)
    least = {"sweep": math.ceil(min_share * len(graph) - 1e-9), "sign": 1, "median": len(graph)}[cut]
    assert max(min(least, len(graph) // 2), 1) <= result.labels.sum() <= len(graph) / 2
    assert result.edge_cut == pytest.approx(cut_weight(graph, result.labels))


@given(random_graphs(connected=True), random_graphs(connected=True), st.floats(0.01, 5), COMMON)
def test_bottleneck(one, other, link, common):
    graph = nx.disjoint_union(nx.complement(one), other)
    graph.add_edges_from([(node, node + 1) for node in range(len(graph) - 1)] + [(0, len(graph) - 1)], weight=link)
    result = gk.bottleneck(graph, exact=True, **common)
    assert result.cheeger_lower * (1 - 1e-6) <= result.conductance <= result.cheeger_upper
    assert result.minimum_cut == pytest.approx(nx.stoer_wagner(graph)[0])
    graph.remove_edges_from(result.minimum_cut_edges)
    assert not nx.is_connected(graph)


@pytest.mark.parametrize("seed", range(20))
def test_the_minimum_cut_of_regular_graphs_joined_by_a_few_edges(seed):
    random = np.random.default_rng(seed)
    graph = nx.disjoint_union_all([nx.random_regular_graph(8, 24, seed=seed + part) for part in range(3)])
    with_weights(graph, {edge: random.uniform(1, 1 + seed % 2 / 20) for edge in graph.edges})
    for part in range(3):
        for one, other in random.integers(24, size=(4, 2)).tolist():
            graph.add_edge(24 * part + one, (24 * part + 24 + other) % 72, weight=random.uniform(0.8, 1.1))
    assert gk.bottleneck(graph, exact=True).minimum_cut == pytest.approx(nx.stoer_wagner(graph)[0])


def test_a_summary_counts_the_edges_that_it_leaves_out():
    summary = gk.bottleneck(nx.complete_graph(120), exact=True).summary()
    assert (summary["cut_edge_count"], len(summary["edges"])) == (3_600, 100)
    assert (summary["minimum_cut_edge_count"], len(summary["minimum_cut_edges"])) == (119, 100)


@settings(max_examples=25)
@given(random_graphs(max_nodes=10, connected=True), COUNTS, COMMON)
def test_critical_edges(graph, count, common):
    result = gk.critical_edges(graph, count, **common)
    assert result.values == pytest.approx([value_with(graph, edge, 0) for edge in result.edges], abs=1e-9)
    assert result.values[0] == pytest.approx(min(value_with(graph, edge, 0) for edge in graph.edges), abs=1e-9)


@settings(max_examples=30)
@given(random_graphs(max_nodes=7, connected=True), COUNTS, FLOATS, st.booleans(), COMMON)
def test_suggest_edges(graph, count, new_weight, together, common):
    try:
        result = gk.suggest_edges(graph, count, new_weight=new_weight, together=together, **common)
    except (gk.NotConverged, gk.InvalidOption) as error:
        assert new_weight > 1e9 and "new_weight" in str(error)  # noqa: PT017, PT018
        return
    missing = list(nx.non_edges(graph))
    assert len(set(result.edges)) == min(count, len(missing))
    assert not any(graph.has_edge(*edge) for edge in result.edges)
    assert (result.values >= result.algebraic_connectivity * (1 - 1e-6)).all()
    # λ2 has all but reached its limit at a weight of 1e7, beyond which LAPACK loses it.
    truth = sorted((value_with(graph, edge, min(new_weight, 1e7)) for edge in missing), reverse=True)
    compared = 1 if together else count
    assert result.values[:compared] == pytest.approx(truth[:compared], rel=1e-4)


def test_the_best_edges_are_found_where_the_gradient_misleads(monkeypatch):
    monkeypatch.setattr("graphkit.robustness.edge_changes.CONFIG", ShortlistConfig(solve_budget=0))
    for seed in range(3):
        graph = nx.connected_watts_strogatz_graph(24, 4, 0.2, seed=seed)
        with_weights(graph, dict(zip(graph.edges, np.random.default_rng(seed).lognormal(size=48), strict=True)))
        gains = sorted((value_with(graph, edge, 30) for edge in nx.non_edges(graph)), reverse=True)
        assert gk.suggest_edges(graph, 3, new_weight=30, together=False).values == pytest.approx(gains[:3])
        losses = worst_losses(graph)
        assert gk.critical_edges(graph, 3).values == pytest.approx(losses[:3], abs=1e-9)


@settings(max_examples=40)
@given(random_graphs(connected=True), st.just(0) | FLOATS, COMMON, st.data())
def test_partition(graph, imbalance, common, data):
    nodes, parts = len(graph), data.draw(st.integers(1, min(len(graph), 6)) | st.just(len(graph)))
    sizes = np.array(data.draw(st.lists(st.sampled_from([1, 1, 5, 1e-300]), min_size=parts, max_size=parts)))
    assignments = st.lists(st.integers(0, parts - 1), min_size=nodes, max_size=nodes)
    optional = {
        "effort": st.sampled_from(["fast", "default", "strong"]),
        "contiguous": st.booleans(),
        "method": st.sampled_from(["multilevel", "spectral"]),
        "shares": st.just((sizes / sizes.sum()).tolist()),
        "pinned": st.just({0: parts - 1}),
        "initial": assignments,
        "few_neighbors": st.booleans(),
    }
    options = data.draw(st.fixed_dictionaries({}, optional=optional))
    if "initial" in options:
        options.pop("method", None)
    shares = np.array(options.get("shares", [1 / parts] * parts))
    targets = np.ceil(shares * nodes * (1 - 1e-12))
    try:
        result = gk.partition(graph, parts, imbalance=imbalance, **options, **common)
    except gk.NotConverged:
        # A connected graph always splits into connected parts, so only a bound on their size can stand in the way.
        assert options.get("contiguous")
        assert 1 < parts < nodes
        assert (nodes - parts + 1) / targets.min() - 1 > imbalance
        return
    counts = np.bincount(result.labels, minlength=parts)
    assert counts.min() >= 1
    assert (counts / targets - 1 - 1e-9 <= imbalance).all()
    assert result.edge_cut == pytest.approx(cut_weight(graph, result.labels))
    assert "pinned" not in options or result.labels[0] == parts - 1
    if options.get("contiguous"):
        assert all(nx.is_connected(graph.subgraph(np.flatnonzero(result.labels == part))) for part in range(parts))


@settings(max_examples=20)
@given(random_graphs(), st.integers(0, 4) | st.just(10**30), COMMON, st.data())
def test_decompose_and_evaluate(graph, depth, common, data):
    labels = np.array(data.draw(st.lists(st.integers(0, len(graph) - 1), min_size=len(graph), max_size=len(graph))))
    subdomains = gk.decompose(graph, labels, depth=depth)
    for own in subdomains:
        layers = list(nx.bfs_layers(graph, np.flatnonzero(labels == own.part).tolist()))[: depth + 1]
        assert sorted(own.nodes) == sorted(node for layer in layers for node in layer)
        for part, places in own.receive.items():
            assert (subdomains[part].nodes[subdomains[part].send[own.part]] == own.nodes[places]).all()
    result = gk.evaluate(graph, labels, truth=labels, **common)
    assert result.edge_cut == pytest.approx(cut_weight(graph, labels))
    assert result.adjusted_rand == pytest.approx(1)
    if graph.edges:
        groups = [np.flatnonzero(labels == label) for label in set(labels)]
        assert result.modularity == pytest.approx(nx.community.modularity(graph, groups), abs=1e-12)


@settings(max_examples=20)
@given(random_graphs(), st.sampled_from([1.1, 2, 30]), COMMON, st.data())
def test_analyze(graph, inflation, common, data):
    parts = data.draw(st.none() | st.integers(1, len(graph)))
    result = gk.analyze(graph, parts, inflation=inflation, **common)
    columns = result.columns()
    assert result.fiedler.value == pytest.approx(eigenvalues(graph)[1], abs=1e-9)
    assert len(set(zip(columns["community"], columns["component"], strict=True))) == result.mcl.count
    assert parts is None or len(set(columns["part"])) == parts
    json.dumps(result.summary(), allow_nan=False)
