"""The input rules and the write rules, on every store."""

import math

import networkx as nx
import pytest
from scipy import sparse

import graphkit as gk
from tests.graphs import groups
from tests.reference.spectra import connectivity_by_node
from tests.stores import (
    AdjacencyList,
    AnnData,
    Arrow,
    File,
    Frame,
    Igraph,
    Matrix,
    Neo4j,
    Networkx,
    Tuples,
    both_ways,
    edges_of,
)

MAKERS = {
    "Graph": lambda _: Networkx(nx.Graph),
    "DiGraph": lambda _: Networkx(nx.DiGraph),
    "MultiGraph": lambda _: Networkx(nx.MultiGraph),
    "MultiDiGraph": lambda _: Networkx(nx.MultiDiGraph),
    "igraph": lambda _: Igraph(directed=False),
    "igraph-directed": lambda _: Igraph(directed=True),
    "neo4j": lambda request: Neo4j(request.getfixturevalue("driver")),
    "frame": lambda _: Frame(),
    "file": lambda request: File(request.getfixturevalue("tmp_path")),
    "coo_array": lambda _: Matrix(sparse.coo_array),
    "csc_matrix": lambda _: Matrix(sparse.csc_matrix),
    "lil_array": lambda _: Matrix(sparse.lil_array),
    "ndarray": lambda _: Matrix(sparse.coo_array.toarray),
    "tuples": lambda _: Tuples(),
    "adjacency-list": lambda _: AdjacencyList(),
    "arrow": lambda _: Arrow(lambda table: table),
    "polars": lambda _: Arrow(pytest.importorskip("polars").DataFrame),
    "polars-lazy": lambda _: Arrow(pytest.importorskip("polars").LazyFrame),
    "duckdb": lambda _: Arrow(pytest.importorskip("duckdb").from_arrow),
    "anndata": lambda _: AnnData(pytest.importorskip("anndata")),
}
ARROW = ["arrow", "polars", "polars-lazy", "duckdb"]
WRITABLE = [*list(MAKERS)[:7], "anndata"]
WITH_TEXT = [*list(MAKERS)[:9], "tuples", "adjacency-list"]
WITH_PARALLELS = [*list(MAKERS)[2:9], "coo_array", "tuples", "adjacency-list", *ARROW]
SQUARE = [("a", "b", 1), ("b", "c", 2), ("c", "d", 1), ("d", "a", 2)]


def on(names):
    marked = [pytest.param(name, marks=[pytest.mark.neo4j] * (name == "neo4j")) for name in names]
    return pytest.mark.parametrize("store", marked, indirect=True)


@pytest.fixture
def store(request):
    return MAKERS[request.param](request)


def read(store, records, **options):
    return gk.read(store.load(records), **store.options, **options)


@on(MAKERS)
def test_a_missing_weight_is_one_and_zero_is_no_edge(store):
    options = {"missing_weight": 1} if isinstance(store, File) else {}  # In a table, an empty cell needs the option.
    graph = read(store, [(0, 1, 2.5), (2, 3, None), (1, 2, 0.5), (3, 4, 0)], **options)
    assert sorted(graph.ids) == [0, 1, 2, 3, 4]
    assert edges_of(graph) == both_ways({(0, 1): 2.5, (1, 2): 0.5, (2, 3): 1})
    assert graph.edge_count == 3


@on(MAKERS)
def test_weights_can_be_ignored(store):
    assert edges_of(read(store, [(0, 1, 2.5), (1, 2, 7)], weight=None)) == both_ways({(0, 1): 1, (1, 2): 1})


@on(MAKERS)
@pytest.mark.parametrize("option", ["weight", "node_weight"])
def test_an_absent_attribute_is_refused(store, option):
    with pytest.raises(gk.InvalidInput, match=r"'strength'.*Present"):
        read(store, [(0, 1, 2.5)], **{option: "strength"})


@on(MAKERS)
@pytest.mark.parametrize("weight", [-3, math.nan, math.inf])
def test_a_bad_weight_names_its_edge(store, weight):
    with pytest.raises(gk.InvalidInput, match=r"edge \(1, 2\) has weight"):
        read(store, [(0, 1, 1.0), (1, 2, weight)])


@on(WITH_TEXT)
def test_a_text_weight_names_its_edge(store):
    with pytest.raises(gk.InvalidInput, match=r"edge \(1, 2\) has weight 'NA'"):
        read(store, [(0, 1, 1.0), (1, 2, "NA")])


@on([*WITH_TEXT, *ARROW, "anndata"])
def test_ids_come_back_untouched(store):
    assert set(read(store, [("007", "NA", 1), ("NA", "서울", 1), ("7", "007", 1)]).ids) == {"007", "7", "NA", "서울"}


@on(WITH_PARALLELS)
def test_parallel_edges_add_up_and_loops_go(store):
    graph = read(store, [(0, 1, 2), (0, 1, 3), (1, 1, 9), (1, 2, 1)])
    assert edges_of(graph) == both_ways({(0, 1): 5, (1, 2): 1})
    notes = gk.mcl(graph).summary()["input"]
    assert (notes["parallel_edges_merged"], notes["self_loops_dropped"]) == (1, 1)


@on(WITH_PARALLELS)
def test_parallel_edges_can_merge_by_maximum(store):
    assert edges_of(read(store, [(0, 1, 2), (0, 1, 3)], parallel="max")) == both_ways({(0, 1): 3})


@on(list(MAKERS)[1:])
def test_opposite_arcs_keep_the_larger_weight(store):
    source = store.load([(0, 1, 2), (1, 0, 3)])
    graph = gk.read(source, **store.options)
    assert edges_of(graph) == both_ways({(0, 1): 3 if store.oriented else 5})
    assert graph.origin.notes["reciprocal_edges_merged"] == store.oriented
    assert edges_of(gk.read(source, reciprocal="sum", **store.options)) == both_ways({(0, 1): 5})


@on(MAKERS)
def test_directed_keeps_arcs_and_loops(store):
    arcs = {(0, 1): 2, (2, 1): 3, (2, 2): 4}
    graph = read(store, [(*arc, weight) for arc, weight in arcs.items()], directed=True)
    assert edges_of(graph) == (arcs if store.oriented else both_ways(arcs))


@on(["neo4j", "frame", "file", "tuples", *ARROW])
def test_rows_are_put_in_id_order(store):
    assert list(read(store, [(10, 9, 1), (2, 10, 1)]).ids) == [2, 9, 10]


@on(WRITABLE)
def test_isolated_nodes_and_node_weights_are_read(store):
    source = store.load(SQUARE, nodes=["alone"])
    store.set("b", "load", 2.5)
    graph = gk.read(source, node_weight="load", **store.options)
    assert dict(zip(graph.ids, graph.node_weights, strict=True)) == {"alone": 1, "a": 1, "b": 2.5, "c": 1, "d": 1}


@on(WRITABLE)
def test_plain_values_are_written(store):
    source = store.load(SQUARE)
    result = gk.analyze(gk.read(source, **store.options), parts=2)
    gk.write(result, source)
    stored = store.properties()
    for name, values in result.columns().items():
        assert [stored[node][name] for node in result.ids] == values.tolist()
        assert {type(stored[node][name]) for node in result.ids} == {result.COLUMNS[name].type}


@on(WRITABLE)
def test_columns_are_picked_and_renamed(store):
    source = store.load(SQUARE)
    gk.write(gk.analyze(gk.read(source, **store.options)), source, properties={"component": "piece `1`"})
    assert store.properties() == {node: {"piece `1`": 0} for node in "abcd"}


@on(WRITABLE)
def test_an_existing_property_stops_the_whole_write(store):
    source = store.load(SQUARE)
    store.set("d", "side", "port")
    result, before = gk.analyze(gk.read(source, **store.options)), store.properties()
    with pytest.raises(gk.StoreError, match=r"'side'.*overwrite"):
        gk.write(result, source)
    assert store.properties() == before
    gk.write(result, source, overwrite=True)
    assert store.properties()["d"]["side"] in (0, 1)


@on(WRITABLE)
def test_a_node_that_has_gone_stops_the_whole_write(store):
    source = store.load(SQUARE)
    result = gk.analyze(gk.read(source, **store.options))
    store.delete("d")
    with pytest.raises(gk.StoreError, match="'d'"):
        gk.write(result, source)
    assert store.properties() == {node: {} for node in "abc"}


@on(["MultiDiGraph", "igraph-directed", "neo4j"])
@pytest.mark.parametrize("name", ["email-Eu-core.txt", "yeast/krogan2006_core.txt"])
@pytest.mark.slow
def test_real_networks_make_the_round_trip(store, data, name):
    path = data / "networks" / name
    rows = [line.split() for line in path.read_text().splitlines()]
    node = int if rows[0][0].isdigit() else str
    source = store.load([(node(row[0]), node(row[1]), float(row[2]) if row[2:] else None) for row in rows])
    graph, from_file = gk.read(source, **store.options), gk.read(path)
    assert set(graph.ids) == set(from_file.ids)
    assert edges_of(graph) == edges_of(from_file)

    result = gk.analyze(graph, parts=4)
    gk.write(result, source)
    stored, plain = store.properties(), nx.Graph()
    plain.add_nodes_from(graph.ids)
    plain.add_weighted_edges_from((*edge, weight) for edge, weight in edges_of(graph).items())
    for column, members in [
        ("algebraic_connectivity", nx.connected_components(plain)),
        ("community_connectivity", groups(result, "community")),
    ]:
        written = {node: properties[column] for node, properties in stored.items()}
        assert written == pytest.approx(connectivity_by_node(plain, members), rel=1e-6)


def test_a_networkx_subclass_may_yield_neighbours_without_their_edges():
    class Bare(nx.Graph):
        def adjacency(self):
            return ((node, set(self[node])) for node in self)

    network = Bare()
    network.add_weighted_edges_from(SQUARE)
    assert edges_of(gk.read(network)) == both_ways({(a, b): weight for a, b, weight in SQUARE})
