"""Every algorithm's result can be reported, plotted, printed and written, whatever the graph's shape."""

import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import graphkit as gk
from graphkit.catalog import CATALOG
from graphkit.cli.display import format_summary
from graphkit.cli.tables import format_head
from graphkit.viz.pictures import figure_of, views_of


def tree(size, random):
    return nx.from_prufer_sequence(random.integers(size + 2, size=size).tolist())


def tiny_components(size, random):
    return nx.disjoint_union_all([nx.complete_graph(nodes) for nodes in [3, *random.integers(1, 4, size // 2)]])


def with_loops(size, random):
    graph = nx.disjoint_union(tree(1 + size // 2, random), nx.empty_graph(2))
    graph.add_edges_from((node, node) for node in list(graph)[::2])
    return graph


def directed(size, random):
    graph = nx.gnm_random_graph(size + 2, size, seed=random, directed=True)
    graph.add_edges_from([(0, 1), (1, 1), (2, 1)])
    return graph


SHAPES = {
    "tree": tree,
    "star": lambda size, random: nx.star_graph(size + 1),
    "clique": lambda size, random: nx.complete_graph(3 + size // 4),
    "no node": lambda size, random: nx.empty_graph(0),
    "one node": lambda size, random: nx.empty_graph(1),
    "one edge": lambda size, random: nx.path_graph(2),
    "isolated nodes": lambda size, random: nx.empty_graph(size + 2),
    "tiny components": tiny_components,
    "loops": with_loops,
    "directed": directed,
}


OPTIONS = {"parts": 2, "count": 2, "each_component": True, "dead_ends": "stay"}
REFUSALS = {
    "one node": {
        "analyze",
        "bottleneck",
        "critical_edges",
        "suggest_edges",
        "spectrum",
        "bisect",
        "partition",
        "diffusion_map",
    },
    "no node": set(CATALOG) - {"components", "connectivity", "strong_components", "critical_nodes", "leiden", "mcl"},
    "one edge": {"diffusion_map"},
    "isolated nodes": {"bottleneck", "critical_edges", "diffusion_map"},
}
"""These algorithms need more nodes, or an edge. Every other must give a result."""


def result_of(algorithm, graph):
    """Run the algorithm on the graph. One that needs points gets them from the nodes' degrees."""
    if algorithm.needs_points:
        return algorithm.run(np.array([[degree, 1 + node % 3] for node, degree in graph.degree], float).reshape(-1, 2))
    offered = OPTIONS | {"labels": np.arange(len(graph)) % 2}
    options = {name: value for name, value in offered.items() if name in algorithm.options}
    return algorithm.run(gk.read(graph, directed=graph.is_directed() or algorithm.follows_arcs), **options)


def assert_is_printed(result):
    assert type(result).__name__ in repr(result)
    assert "<table" in result._repr_html_()
    summary = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert format_summary("result", summary).startswith(f"result: {len(result.ids):,} nodes")
    for table in result.table_types():
        assert format_head(result, table, None, 0).startswith(f"\n{table}")


def assert_is_written(result, graph, folder):
    readers = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": pd.read_excel, "json": pd.read_json}
    for table in result.table_types():
        for suffix, read in readers.items():
            path = folder / f"{table}.{suffix}"
            gk.write(result, path, table=table)
            if (table, suffix) != ("nodes", "json"):
                assert len(read(path)) == len(result.to_pandas(table))
    if isinstance(result.source, gk.Graph):
        gk.write(result, graph)
        assert all(result.columns().keys() <= values.keys() for values in graph.nodes.values())
        gk.write(result, folder / "graph.graphml")
        assert len(nx.read_graphml(folder / "graph.graphml")) == len(graph)


def assert_is_reported(result, folder):
    gk.report(result, folder / "report.html")
    page = (folder / "report.html").read_text("utf-8")
    words = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", page)
    assert f"{len(result.ids):,} node" in words
    assert not re.search(r"\b(nan|None)\b", words)


def assert_is_plotted(result):
    for view in views_of(result):
        figure = figure_of(result, view, (5, 4))
        figure.draw_without_rendering()
        assert figure.axes[0].get_title("left")


def assert_is_usable(result, graph, folder):
    assert_is_printed(result)
    assert_is_reported(result, folder)
    assert_is_plotted(result)
    assert_is_written(result, graph, folder)


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", CATALOG)
def test_every_result_is_usable(name, shape, tmp_path):
    random = np.random.default_rng(list(f"{name} {shape}".encode()))
    graph = SHAPES[shape](int(random.integers(1, 80)), random)
    if name in REFUSALS.get(shape, ()):
        with pytest.raises(gk.InvalidInput, match=r"needs? .*; the graph has|no points"):
            result_of(CATALOG[name], graph)
    else:
        assert_is_usable(result_of(CATALOG[name], graph), graph, tmp_path)


@settings(max_examples=5)
@given(st.sampled_from(["tree", "star"]), st.integers(1, 200), st.integers(0, 999))
@example("star", 59, 0)
def test_an_analysis_of_a_graph_without_a_2_core_is_usable(tmp_path_factory, shape, size, seed):
    graph = SHAPES[shape](size, np.random.default_rng(seed))
    assert_is_usable(gk.analyze(graph), graph, tmp_path_factory.mktemp("analysis"))
