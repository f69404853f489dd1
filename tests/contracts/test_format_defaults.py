"""An adapter's edges may carry their format's transform and merge rule, and weights that are missing."""

import igraph as ig
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.model.edges import Edges, assemble
from graphkit.model.read_options import InputRules


@pytest.mark.parametrize(
    ("options", "weight"),
    [
        ({}, 20),
        ({"transform": "neg-log10"}, 20),
        ({"transform": "none"}, 1e-10),
        ({"transform": "pattern"}, 1),
        ({"parallel": "sum"}, 30),
        ({"ceiling": 15}, 15),
    ],
)
def test_the_users_options_replace_the_formats_own(options, weight):
    ends = {"sources": np.array([0, 0]), "targets": np.array([1, 1])}
    hits = Edges(ids="ab", **ends, weights=[1e-10, 1e-20], transform="neg-log10", parallel="max")
    assert assemble(hits, InputRules(**options)).weights == pytest.approx([weight, weight])


@pytest.mark.parametrize("dtype", [float, "Float64", "Int64", "float32", object])
def test_missing_weight_fills_a_frames_empty_cells(dtype):
    frame = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "weight": pd.array([2, None], dtype)})
    graph = gk.read(frame, missing_weight=0.1)
    assert graph.weights.tolist() == [2, 2, 0.1, 0.1]
    assert graph.origin.notes["missing_weights_filled"] == 1


@pytest.mark.parametrize("convert", [nx.Graph, ig.Graph.from_networkx])
@pytest.mark.parametrize(("missing_weight", "filled"), [(None, 1), (0.5, 0.5)])
def test_a_missing_attribute_is_filled_and_counted(convert, missing_weight, filled):
    graph = gk.read(convert(nx.Graph([(0, 1, {"weight": 3}), (1, 2)])), missing_weight=missing_weight)
    assert graph.weights.tolist() == [3, 3, filled, filled]
    assert graph.origin.notes["missing_weights_filled"] == 1


@pytest.mark.parametrize(
    ("edge", "options", "cause"),
    [
        ((0, 1, {"weight": 98.5}), {"transform": "neg-log10"}, "E-values"),
        ((0, 1, {"weight": 0}), {}, "weight 0"),
        ((0, 0), {}, "self-loops"),
    ],
)
def test_a_rule_may_not_remove_every_edge(edge, options, cause):
    with pytest.raises(gk.InvalidInput, match=f"No edge is left.*{cause}"):
        gk.read(nx.Graph([edge]), **options)
