import igraph as ig
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import graphkit as gk
from graphkit.embedding.config import NeighbourConfig
from tests.commands import graphkit

ROWS = [[0.0, 1.5], [2.0, 3.0], [4.0, -5.0]]


def test_points_come_from_any_store(tmp_path):
    plain = nx.empty_graph("abc")
    nx.set_node_attributes(plain, dict(zip("abc", ROWS, strict=True)), "place")
    frame = pd.DataFrame(ROWS, index=list("abc")).assign(label=1)
    (tmp_path / "a.csv").write_text("My points\nID;X;Y;Label;note\na;0;1,5;1;x\n\nb;2;3;1;y\nc;4;-5;2;z\n")
    sources = [
        (plain, "place"),
        (ig.Graph(3, vertex_attrs={"name": list("abc"), "place": ROWS}), "place"),
        (frame, None),
        (tmp_path / "a.csv", None),
    ]
    for source, features in sources:
        points = gk.read_points(source, features=features)
        assert (list(points.ids), points.features.tolist()) == (list("abc"), ROWS)


def test_embeddings_in_neo4j_get_labels_back(driver, cypher):
    vectors, truth = make_blobs(90, 8, centers=3, random_state=0)
    cypher(
        "UNWIND range(0, 89) AS i CREATE (:Doc {embedding: $vectors[i], truth: $truth[i]})",
        vectors=vectors.tolist(),
        truth=truth.tolist(),
    )
    gk.write(gk.spectral_clustering(gk.read_points(driver, features="embedding"), 3), driver)
    cypher("CALL graphkit.syncClustering.write({features: 'embedding', writeProperty: 'bunch'})")
    cypher("CALL graphkit.diffusionMap.write({features: 'embedding', eachComponent: true})")
    rows = cypher(
        "MATCH (doc) WITH doc.truth AS t, doc.community AS c, doc.bunch AS b, size(doc.diffusion) AS d, "
        "count(*) AS n RETURN d, n"
    )
    assert rows == [[2, 30]] * 3


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 2], [3, np.nan]], "Row 1 has nan"),
        ([[1, 2], [3]], "Row 1 has 1 numbers"),
        ([[1, 2], [3, "x"]], "Row 1 has 'x'"),
        ([[1, 2], None], "Row 1 has None"),
        ([[1, 2], [0, 0]], "Row 1 is a zero vector"),
    ],
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises(gk.InvalidInput, match=message):
        gk.similarity_graph(rows, metric="cosine")


def test_a_bad_cell_in_a_file_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n3,\n5,6\n")
    assert "line 3: '' in the column 'y'" in graphkit("sync-clustering", tmp_path / "a.csv").stderr


@given(
    st.integers(2, 40),
    st.sampled_from([2, 30]),
    st.integers(1, 8),
    st.sampled_from(["knn", "mutual", "epsilon", "full"]),
    st.booleans(),
)
def test_graphs_agree_with_the_dense_formula(count, dimensions, neighbors, kind, is_local):
    points = np.random.default_rng(count).random((count, dimensions)) / dimensions**0.5 + 1e6
    distances, last = cdist(points, points), min(neighbors, count - 1)
    reach = np.sort(distances, axis=1)[:, last]
    chosen = distances <= reach[:, None]
    joined = {"knn": chosen | chosen.T, "mutual": chosen & chosen.T, "epsilon": distances <= 0.4, "full": True}[kind]
    expected = joined * np.exp(-(distances**2) / (np.outer(reach, reach) if is_local else 0.25)) * (distances > 0)
    graph = gk.similarity_graph(
        points, neighbors, kind=kind, radius=0.4 if kind == "epsilon" else None, bandwidth=None if is_local else 0.5
    )
    np.testing.assert_allclose(graph.adjacency.toarray(), expected, atol=1e-9)


def test_cosine_standardising_and_pca():
    points = np.random.default_rng(0).normal(size=(50, 3))

    def weights(rows, **options):
        return gk.similarity_graph(rows, **options).adjacency.toarray()

    np.testing.assert_allclose(
        weights(points * np.arange(1, 51)[:, None], metric="cosine"), weights(points, metric="cosine")
    )
    np.testing.assert_allclose(weights(points * [1, 100, 7] + 5, standardize=True), weights(points, standardize=True))
    np.testing.assert_allclose(weights(np.hstack([points, points]), pca=3), weights(points))


def test_copies_of_a_point_stay_with_it_and_its_neighbours():
    points, truth = make_blobs(60, centers=2, cluster_std=0.3, random_state=1)
    result = gk.spectral_clustering(np.vstack([points, *[points[:1]] * 40]), 2)
    assert len(set(zip(result.labels, [*truth, *[truth[0]] * 40], strict=True))) == 2
    assert gk.similarity_graph(np.ones((5, 2))).edge_count == 4


def test_approximate_search_finds_nearly_all_neighbours(monkeypatch):
    points = make_blobs(12_000, 24, centers=30, random_state=0)[0]
    exact = gk.similarity_graph(points).adjacency
    monkeypatch.setattr("graphkit.embedding.neighbours.SEARCH", NeighbourConfig(exact_work=0))
    assert exact.multiply(gk.similarity_graph(points).adjacency).nnz > 0.97 * exact.nnz


def test_a_full_graph_too_large_is_refused():
    with pytest.raises(gk.InvalidInput, match="more than is free"):
        gk.similarity_graph(np.arange(10**6)[:, None], kind="full")


def test_an_empty_column_keeps_the_header_and_a_total_is_no_point(tmp_path):
    (path := tmp_path / "points.csv").write_text("id,x,note\na,1.5,\nb,2,\n")
    assert gk.read_points(path).ids == ("a", "b")
    path.write_text("id,x\na,1.5\nb,2\nTotal,3.5\n")
    with pytest.raises(gk.InvalidInput, match=r"line 4: .*sum of the others"):
        gk.read_points(path)


@pytest.mark.parametrize(
    ("value", "cause"), [(1e199, "too large"), (-1e199, "too large"), (np.inf, "finite"), (np.nan, "finite")]
)
def test_a_refused_feature_names_the_cause(value, cause):
    with pytest.raises(gk.InvalidInput, match=cause):
        gk.read_points(np.array([[0.0, 1], [value, 2], [3, 4]]))
