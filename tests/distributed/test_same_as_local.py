"""A cluster accepts and refuses what one machine does, with the same answer or the same reason."""

from decimal import Decimal

import dask
import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.viz.pictures import figure_of
from tests.contracts.test_every_result import assert_is_printed, assert_is_reported, assert_is_written
from tests.distributed.conftest import WITH_A_FORM
from tests.stores import edges_of


def table(*rows, dtype=None, columns=("source", "target", "weight")):
    return pd.DataFrame(list(rows), columns=list(columns[: len(rows[0]) if rows else 2]), dtype=dtype)


PATH = table((1, 2), (2, 3), (3, 4))
CIRCUITS = table((0, 1), (1, 2), (1, 2), (2, 3), (3, 2), (3, 4), (4, 5), (5, 6), (5, 6), (6, 6), (6, 7), (0, 7), (7, 8))
RADIAL = CIRCUITS[(CIRCUITS["source"] != 0) | (CIRCUITS["target"] != 7)]
LOOPS = table(*[(a, b, 1.0) for a, b in nx.barbell_graph(4, 0).edges], (0, 0, 5.0), (0, 0, 2.0), (7, 7, 3.0))
NODES = pd.DataFrame({"id": [1, 2, 3, 4, 9], "load": [1, 2, 3, 4, 5]})

ACCEPTED = {
    "whole numbers as objects": (PATH.astype(object), {}),
    "text as objects": (table(("b", "a"), ("a", "10"), ("10", "9"), dtype=object), {}),
    "digits as text": (table(("1", "2"), ("2", "10")), {}),
    "nullable integers": (PATH.astype("Int64"), {}),
    "categories": (PATH.astype("category"), {}),
    "whole floats": (PATH.astype(float), {}),
    "fractions": (table((1.5, 2.0), (2.0, 3.0)), {}),
    "unsigned ids": (table((2**63 + 1, 2), (2, 2**64 - 1), dtype=np.uint64), {}),
    "ids past 2**53": (table((2**62 + 1, 2**62), (2**62, -5)), {}),
    "dates": (table(*pd.date_range("2020-01-01", periods=4).to_numpy().reshape(2, 2)), {}),
    "bytes": (table((b"a", b"b"), (b"b", b"c")), {}),
    "truth values": (table((True, False)), {}),
    "decimal weights": (table((1, 2, Decimal("1.5")), (2, 3, Decimal(2))), {}),
    "weights as objects": (table((1, 2, 2), (2, 3, 0.5), dtype=object), {}),
    "filled weights": (table((1, 2, np.nan), (2, 3, 2.0)), {"missing_weight": 7}),
    "parallel edges": (RADIAL, {}),
    "parallel edges by max": (RADIAL, {"parallel": "max"}),
    "summed reciprocals": (RADIAL, {"reciprocal": "sum"}),
    "parallel arcs": (RADIAL, {"directed": True}),
    "loops": (LOOPS, {}),
    "directed loops": (LOOPS, {"directed": True}),
    "only directed loops": (table((1, 1), (2, 2)), {"directed": True}),
    "lone nodes as loops of weight 0": (table((1, 1, 0), (2, 2, 0)), {}),
    "a node table": (PATH, {"nodes": NODES, "node_weight": "load"}),
    "a node table as objects": (PATH.astype(object), {"nodes": NODES.astype(object)}),
    "node weights by id": (PATH, {"node_weight": {1: 1, 2: 2, 3: 3, 4: 4}}),
    "no rows": (table(), {}),
    "no rows beside a node table": (table(), {"nodes": NODES}),
    "nanoseconds in a time zone": (
        table(*np.reshape(list(pd.date_range("2020", periods=4, freq="ns", tz="CET")), (2, 2))),
        {},
    ),
    "signs dropped": (table((1, 2, -1), (2, 3, 2)), {"transform": "abs"}),
}
REFUSED = {
    "one column": (PATH[["source"]], {}),
    "a missing id": (table((1, 2), (2, None)), {}),
    "a missing name": (table(("a", "b"), ("b", None)), {}),
    "a negative weight": (table((1, 2, 1), (2, 3, -1)), {}),
    "a missing weight": (table((1, 2, 1), (2, 3, np.nan)), {}),
    "an infinite weight": (table((1, 2, np.inf)), {}),
    "text as a weight": (table((1, 2, "heavy")), {}),
    "a total past the largest float": (table(*[(node, node + 1, 2e307) for node in range(6)]), {}),
    "only loops": (table((1, 1), (2, 2)), {}),
    "only zeros": (table((1, 2, 0)), {}),
    "no E-value below 1": (table((1, 2, 5)), {"transform": "neg-log10"}),
    "a transform without weights": (PATH, {"transform": "neg-log10"}),
    "an unknown weight column": (PATH, {"weight": "wieght"}),
    "an unknown end": (PATH, {"ends": ["source", "nowhere"]}),
    "an unknown option": (PATH, {"directd": True}),
    "an unknown node attribute": (PATH, {"node_attributes": ["colour"]}),
    "an unknown node weight": (PATH, {"node_weight": "load"}),
    "too few node weights": (PATH, {"node_weight": [1, 2]}),
    "a negative node weight": (PATH, {"node_weight": [1, 2, 3, -4]}),
    "a ceiling of 0": (PATH, {"ceiling": 0}),
}


def on_cluster(client, frame, options):
    return gk.read(frame, client=client, blocks=3, **options)


def assert_same_error(here, there):
    with pytest.raises(gk.GraphkitError) as expected:
        here()
    with pytest.raises(expected.type) as found:
        there()
    assert str(found.value) == str(expected.value)


@pytest.mark.parametrize(("frame", "options"), ACCEPTED.values(), ids=ACCEPTED)
def test_both_read(client, frame, options):
    local, gathered = gk.read(frame, **options), on_cluster(client, frame, options).gather()
    assert [(type(node), node) for node in gathered.ids] == [(type(node), node) for node in local.ids]
    assert edges_of(gathered) == edges_of(local)
    assert gathered.origin.notes == local.origin.notes
    np.testing.assert_equal((gathered.node_weights, gathered.loops), (local.node_weights, local.loops))
    assert gk.connectivity(gathered).bridge_count == gk.connectivity(local).bridge_count


@pytest.mark.parametrize(("frame", "options"), REFUSED.values(), ids=REFUSED)
def test_both_refuse_to_read(client, frame, options):
    assert_same_error(lambda: gk.read(frame, **options), lambda: on_cluster(client, frame, options))


def in_two_partitions(*rows):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(table(*rows, dtype=object), npartitions=2)


@pytest.mark.parametrize("last", [3, 2**63], ids=str)
def test_whole_numbers_stay_so_across_partitions(client, last):
    assert gk.read(in_two_partitions((1, 2), (2, last)), client=client).ids == (1, 2, last)


@pytest.mark.parametrize(
    "rows",
    [[(1, 2), ("1", "b")], [(1, "a"), (2, "b")], [(-1, 2), (2, 2**63)], [(1, 2**64)] * 2, [((0, 0), (0, 1))] * 2],
    ids=str,
)
def test_ids_that_no_one_type_holds_are_refused_and_never_merged(client, rows):
    with pytest.raises(gk.InvalidInput, match="all text, or all numbers"):
        gk.read(in_two_partitions(*rows), client=client)


@pytest.mark.parametrize(
    ("options", "bridges"),
    [({}, 6), ({"reciprocal": "sum"}, 5), ({"parallel": "max"}, 8), ({"directed": True}, 6)],
    ids=str,
)
def test_a_double_circuit_is_no_bridge(client, options, bridges):
    local, spread = gk.connectivity(gk.read(RADIAL, **options)), gk.connectivity(on_cluster(client, RADIAL, options))
    assert spread.bridge_count == bridges
    np.testing.assert_equal(spread.table("edges"), local.table("edges"))


def test_bridges_of_a_random_multigraph(client):
    frame = table(*np.random.default_rng(0).integers(0, 300, (280, 2)))
    frame = pd.concat([frame, frame[::3]])
    edges = gk.connectivity(on_cluster(client, frame, {"gather_edges": 50})).table("edges")
    expected = nx.bridges(nx.MultiGraph(frame.to_numpy().tolist()))
    assert set(map(frozenset, zip(edges["source"], edges["target"], strict=True))) == set(map(frozenset, expected))


@pytest.mark.parametrize("directed", [None, True])
def test_modularity_counts_loops(client, directed):
    result = gk.mcl(on_cluster(client, LOOPS, {"directed": directed}))
    graph = nx.from_pandas_edgelist(LOOPS, edge_attr=True, create_using=nx.MultiDiGraph if directed else nx.MultiGraph)
    groups = [np.flatnonzero(result.labels == label).tolist() for label in range(result.count)]
    assert result.modularity == pytest.approx(nx.community.modularity(graph, groups))


SCRAPS = {
    "no node": (table(), {}),
    "one edge": (table((1, 2)), {}),
    "one node": (table((1, 1)), {"directed": True}),
    "no edge": (table((1, 1), (2, 2), (3, 3)), {"directed": True}),
    "tiny components": (table((1, 2), (3, 4), (5, 6), (7, 7)), {}),
    "a star": (table(*[(0, leaf) for leaf in range(1, 9)]), {}),
    "weightless nodes": (PATH, {"node_weight": [0, 0, 0, 0]}),
    "a weightless node": (PATH, {"node_weight": [1, 0, 1, 2]}),
    "two constraints": (PATH, {"node_weight": np.array([[1, 2], [2, 1], [1, 2], [2, 1]])}),
}
CALLS = [
    *[(name, {"parts": 2} if name == "partition" else {}) for name in sorted(WITH_A_FORM)],
    ("partition", {}),
    ("partition", {"parts": 1}),
    ("partition", {"parts": 50}),
    ("partition", {"parts": 2, "contiguous": True}),
    ("partition", {"parts": 2, "shares": [0.5, 0.6]}),
    ("partition", {"parts": 2, "imbalance": [0.1, 0.1, 0.1]}),
    ("fiedler", {"laplacian": "normalized"}),
    ("bisect", {"objective": "normalized_cut"}),
    ("bisect", {"min_share": 0.5}),
    ("bisect", {"cut": "median", "min_share": 0.3}),
    ("mcl", {"inflation": 1}),
    ("mcl", {"inflation": "auto"}),
    ("mcl", {"select": 1}),
    ("mcl", {"sweep": [1.5, 3]}),
    ("critical_nodes", {"count": 0}),
]
FIGURES = ("count", "component_count", "bridge_count", "articulation_point_count", "value", "modularity", "parts")


def outcome_of(name, graph, options):
    """Return the figures that have one right value, or else the error's type and text."""
    try:
        figures = getattr(gk, name)(graph, **options).figures()
    except gk.NotConverged:
        return gk.NotConverged  # A cluster knows fewer proofs that a request cannot be met.
    except gk.GraphkitError as error:
        return type(error), str(error)
    return {figure: round(figures[figure], 6) for figure in FIGURES if figure in figures}


@pytest.mark.parametrize(("frame", "options"), SCRAPS.values(), ids=SCRAPS)
def test_both_answer_or_both_refuse(client, frame, options):
    local, spread = gk.read(frame, **options), on_cluster(client, frame, options)
    expected = {str(call): outcome_of(call[0], local, call[1]) for call in CALLS}
    assert {str(call): outcome_of(call[0], spread, call[1]) for call in CALLS} == expected
    assert sum(isinstance(outcome, dict) for outcome in expected.values()) >= 3


def blast_table(path, hits):
    path.write_text("".join(f"{a}\t{b}\t90\t100\t0\t0\t1\t100\t1\t100\t{e_value}\t200\n" for a, b, e_value in hits))
    return path


def test_a_blast_tables_self_hits_are_no_loops(client, tmp_path):
    pairs = [*nx.barbell_graph(4, 0).edges, (0, 0), (7, 7)]
    path = blast_table(tmp_path / "hits.m8", [(f"p{a}", f"p{b}", "1e-30") for a, b in pairs])
    assert gk.mcl(gk.read(path, client=client)).modularity == pytest.approx(gk.mcl(path).modularity)


def test_both_blame_the_formats_own_transform(client, tmp_path):
    path = blast_table(tmp_path / "hits.m8", [("a", "b", 5), ("b", "c", 2)])
    assert_same_error(lambda: gk.read(path), lambda: gk.read(path, client=client))


@pytest.mark.parametrize("name", sorted(WITH_A_FORM))
def test_a_clusters_result_is_reported_printed_and_written(client, name, tmp_path):
    star = nx.star_graph(60)
    options = {"parts": 2} if name == "partition" else {}
    result = getattr(gk, name)(on_cluster(client, table(*star.edges), {}), **options)
    assert_is_printed(result)
    assert_is_reported(result, tmp_path)
    assert_is_written(result, star, tmp_path)
    assert figure_of(result).axes[0].get_title("left")
