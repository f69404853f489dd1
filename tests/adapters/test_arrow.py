"""polars, DuckDB and Arrow tables go wherever a data frame does."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import graphkit as gk
from tests.stores import both_ways, edges_of

EDGES = {"source": list("abcdefc"), "target": list("bcaefdd")}
GROUPS = {"id": list("fedcba"), "community": list("yyyxxx")}


@pytest.fixture(params=["polars", "lazy", "duckdb", "arrow", "stream"])
def table(request):
    pl, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    convert = {
        "polars": pl.DataFrame,
        "lazy": pl.LazyFrame,
        "duckdb": duckdb.from_arrow,
        "arrow": pa.table,
        "stream": pa.Table.to_reader,
    }[request.param]
    return lambda columns: convert(pa.table(columns))


def test_nodes_and_their_weights(table):
    nodes = {"id": list("gfedcba"), "load": range(7), "tags": [["t"]] * 7, "long": [None, *[2**60 + 1] * 6]}
    graph = gk.read(table(EDGES), nodes=table(nodes), node_weight="load")
    loads = dict(zip("gfedcba", range(7), strict=True))
    assert dict(zip(graph.ids, graph.node_weights, strict=True)) == loads
    assert set(graph.node_attributes["long"]) == {None, 2**60 + 1}
    by_id = gk.read(table(EDGES), node_weight=table({"id": list("fedcba"), "load": range(1, 7)}))
    in_order = gk.read(table(EDGES), node_weight=table({"load": range(6, 0, -1)}))
    assert by_id.node_weights.tolist() == in_order.node_weights.tolist() == [6, 5, 4, 3, 2, 1]


def test_labels_go_by_id_or_in_order(table):
    for labels in table(GROUPS), pd.DataFrame(GROUPS), table({"kind": list("xxxyyy")}), pa.array(list("xxxyyy")):
        assert gk.evaluate(table(EDGES), labels).modularity == pytest.approx(5 / 14)
    earlier = table({"id": list("fedcba"), "community": [7, 7, 7, 4, 4, 4]})
    result = gk.leiden(table(EDGES), previous=earlier)
    assert result.labels.tolist() == [4, 4, 4, 7, 7, 7]
    assert result.to_pandas("groups", by=table(GROUPS)).equals(result.to_pandas("groups", by=list("xxxyyy")))


def test_row_numbers_are_not_taken_for_ids():
    path, labels = [(0, 1), (1, 2), (2, 3)], pd.DataFrame({"gene": [0, 2, 1, 3], "community": [5, 6, 5, 6]})
    assert gk.evaluate(path, labels.sort_values("gene")).modularity == pytest.approx(1 / 6)
    with pytest.raises(gk.InvalidOption, match="Name it 'id'"):
        gk.evaluate(path, labels[["community", "gene"]])


def test_a_column_of_ids_is_a_subgraph(table):
    assert gk.read(table(EDGES), subgraph=table({"id": list("cab")})).ids == ("a", "b", "c")


def test_points(table):
    cloud = np.random.default_rng(0).random((30, 2))
    columns = {"id": [f"p{row}" for row in range(30)], "x": cloud[:, 0], "y": cloud[:, 1]}
    result = gk.spectral_clustering(table(columns), 2)
    assert list(result.ids) == columns["id"]
    assert result.labels.tolist() == gk.spectral_clustering(cloud, 2).labels.tolist()
    vectors = pa.FixedSizeListArray.from_arrays(cloud.ravel(), 2)
    assert gk.read_points(table({"vector": vectors}), features="vector").features.tolist() == cloud.tolist()


def test_an_empty_weight_is_refused_or_filled(table):
    edges = {"source": [1, 2], "target": [2, 3], "count": [4, None]}
    with pytest.raises(gk.InvalidInput, match=r"Row 1.*missing_weight"):
        gk.read(table(edges))
    assert edges_of(gk.read(table(edges), missing_weight=2)) == both_ways({(1, 2): 4, (2, 3): 2})


def test_the_libraries_own_types():
    pl, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    for weight, value in ("sum(3)", 3), ("0.3", 0.3):
        assert edges_of(gk.read(duckdb.sql(f"select 1 src, 2 dst, {weight} score"))) == both_ways({(1, 2): value})
    categories = pl.DataFrame(EDGES, {"source": pl.Categorical, "target": pl.Enum(list("fedcba"))})
    assert gk.read(categories).ids == tuple("abcdef")
    assert edges_of(gk.read(pl.DataFrame([(0, 1, 2.5)], orient="row"))) == both_ways({(0, 1): 2.5})
    assert gk.read_points(pa.table(pd.DataFrame({"x": [0.5, 1]}, ["p", "q"]))).ids == ("p", "q")


def test_a_used_stream_and_a_lone_column_are_refused():
    gk.read(stream := pa.table(EDGES).to_reader())
    with pytest.raises(gk.InvalidInput, match="no rows left"):
        gk.read(stream)
    with pytest.raises(gk.InvalidInput, match="An edge is"):
        gk.read(pa.array([1, 2]))
