"""A method that takes both tells points from a graph only where one of them fits."""

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.arguments.points import holds_points

CLOUD = np.random.default_rng(0).random((30, 5))
SQUARE = CLOUD[:5]


@pytest.mark.parametrize(
    "points",
    [
        pd.DataFrame(CLOUD),
        pd.DataFrame(CLOUD[:, :3]),
        pd.DataFrame(CLOUD[:, :2], columns=["x", "y"]).assign(id=range(30)),
        pd.DataFrame((CLOUD * 9).round(), columns=list("vwxyz")),
        SQUARE - 0.5,
    ],
)
def test_points_where_nothing_else_fits(points):
    assert holds_points(points)


@pytest.mark.parametrize(
    "graph",
    [
        SQUARE + SQUARE.T,
        pd.DataFrame(SQUARE + SQUARE.T),
        pd.DataFrame(SQUARE, index=list("abcde"), columns=list("abcde")),
        pd.DataFrame({"source": [0.0, 1], "target": [1.0, 2], "weight": [0.5, 2]}),
        pd.DataFrame({"source": [0.0, 1], "target": [1.0, 2]}),
        pd.DataFrame({"x": [0, 1, 2], "y": [1, 2, 3]}),
    ],
)
def test_a_graph_stays_one(graph):
    assert not holds_points(graph)


@pytest.mark.parametrize("either", [SQUARE, pd.DataFrame(SQUARE), pd.DataFrame((CLOUD[:, :2] * 9).round())])
def test_what_fits_both_is_refused(either):
    with pytest.raises(gk.InvalidInput, match=r"graphkit\.read or graphkit\.read_points"):
        gk.spectral_clustering(either, 2)
