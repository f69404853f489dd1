"""What holds for every algorithm in the catalog."""

import dataclasses
import json
import pickle
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.catalog import CATALOG
from tests.graphs import delaunay, with_weights

REQUIRED = {"parts": 2, "count": 2, "labels": "club"}

pytestmark = pytest.mark.parametrize("algorithm", CATALOG.values(), ids=CATALOG)


def run(algorithm, graph, **options):
    needed = {name: value for name, value in REQUIRED.items() if name in algorithm.options}
    if "labels" in needed:
        needed["labels"] = np.arange(gk.read(graph).node_count) % 2
    if algorithm.needs_points:
        ids = gk.read(graph).ids
        graph = pd.DataFrame({"id": pd.Series(list(ids), dtype=object), "x": 1.0, "y": np.arange(len(ids)) % 3})
    return algorithm.run(graph, **needed | options)


def assert_same_columns(one, other):
    np.testing.assert_equal(one.columns(), other.columns())


def test_is_public_and_documented(algorithm):
    assert getattr(gk, algorithm.name) is algorithm.run
    assert algorithm.description.endswith(".")
    assert all(option.help for option in algorithm.options.values())
    assert {"seed", "threads"} <= algorithm.options.keys()


def test_result_has_the_declared_shape(algorithm):
    graph = nx.relabel_nodes(nx.karate_club_graph(), {0: (1, 2), 1: "007", 2: 2.5, 3: frozenset()})
    result = run(algorithm, graph)
    assert list(result.ids) == list(graph)
    assert list(result.columns()) == [name for name in algorithm.columns if name != "pseudotime"]
    for name, values in result.columns().items():
        assert len(values) == 34
        assert type(values.tolist()[0]) is algorithm.columns[name].type
        assert not values.flags.writeable
    assert json.loads(json.dumps(result.summary(), allow_nan=False)) == result.summary()
    assert list(result.to_pandas().columns) == ["id", *result.columns()]
    assert result.to_pandas()["id"].tolist() == list(graph)
    assert len(repr(result)) < 300
    assert_same_columns(pickle.loads(pickle.dumps(result)), result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.ids = ()


@pytest.mark.slow
def test_thread_count_changes_nothing(algorithm):
    graph = gk.read(delaunay(40_000), directed=algorithm.follows_arcs)
    assert_same_columns(run(algorithm, graph, threads=1), run(algorithm, graph, threads=3))


@pytest.mark.parametrize("count", [0, 1, 2])
def test_tiny_graphs_get_an_answer_or_a_reason(algorithm, count):
    for graph in (nx.empty_graph(count), nx.path_graph(count)):
        try:
            outcome = run(algorithm, graph)
        except gk.InvalidInput as error:
            outcome = error
        if isinstance(outcome, gk.InvalidInput):
            assert not graph.edges or algorithm.name == "diffusion_map"  # Its two axes need three nodes.
            assert re.search(rf"the graph has {count}|no points|sizes 1, 1", str(outcome))
        else:
            assert all(len(values) == count and np.isfinite(values).all() for values in outcome.columns().values())
            json.dumps(outcome.summary(), allow_nan=False)


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_labels_do_not_depend_on_the_weights_scale(algorithm, scale):
    graph = gk.read(delaunay(400), weight=None)
    heavier = {"new_weight": scale} if "new_weight" in algorithm.options else {}
    plain, scaled = (
        run(algorithm, graph.adjacency).columns(),
        run(algorithm, graph.adjacency * scale, **heavier).columns(),
    )
    for name, values in plain.items():
        assert np.isfinite(scaled[name]).all()
        if values.dtype.kind == "i":
            np.testing.assert_equal(values, scaled[name])


def test_the_source_is_left_alone(algorithm):
    graph = with_weights(nx.petersen_graph(), 2)
    before = graph.copy()
    run(algorithm, graph)
    assert nx.utils.graphs_equal(graph, before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 0}, "threads must be a whole number, at least 1, not 0"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"seed": True}, "seed must be a whole number"),
        ({"sead": 1}, "no option 'sead'. Did you mean 'seed'"),
    ],
)
def test_bad_options_are_named(algorithm, options, message):
    with pytest.raises(gk.InvalidOption, match=message):
        run(algorithm, nx.path_graph(4), **options)
