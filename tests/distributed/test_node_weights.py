"""METIS files and node weights give the graph that they give on one machine."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigh

import graphkit as gk
from tests.stores import edges_of

METIS = "% Node 5 is alone.\n5 3 011 2\n1 2 2 7\n3 1 1 7 3 1\n2 2 2 1 4 5\n1 1 3 5\n1 2\n"
EDGES = pd.DataFrame({"source": ["b", "c", "d"], "target": ["c", "d", "e"]})


def read_both_ways(client, source, **options):
    spread, local = gk.read(source, client=client, blocks=2, **options), gk.read(source, **options)
    gathered = spread.gather()
    assert (gathered.ids, edges_of(gathered), gathered.origin.notes) == (local.ids, edges_of(local), local.origin.notes)
    assert gathered.node_attributes == local.node_attributes
    np.testing.assert_array_equal(gathered.node_weights, local.node_weights)
    return spread


def test_a_metis_graph(client, tmp_path):
    (path := tmp_path / "a.graph").write_text(METIS)
    assert read_both_ways(client, path).node_weights.tolist() == [[1, 2], [3, 1], [2, 2], [1, 1], [1, 2]]
    result = gk.partition(read_both_ways(client, path, node_weight="weight1"), 2, imbalance=0)
    gk.write(result, written := tmp_path / "a.graph.part.2")
    assert written.read_text().split() in (list("00111"), list("11000"))
    (tmp_path / "b.graph").write_text(METIS)
    with pytest.raises(gk.InvalidInput, match="Read it alone"):
        gk.read(tmp_path / "*.graph", client=client)
    path.write_text(METIS.replace("1 2 2 7", "1 2 2 8"))
    with pytest.raises(gk.InvalidInput, match="line 3: node 1 lists 2, but 2 does not list 1 with the same weight"):
        gk.read(path, client=client)


def test_matrix_market_is_read_and_a_mesh_is_not(client, tmp_path):
    (path := tmp_path / "a.mtx").write_text("%%MatrixMarket matrix coordinate real symmetric\n4 4 2\n2 1 3\n3 2 1\n")
    assert read_both_ways(client, path).node_count == 4
    (path := tmp_path / "a.mesh").write_text("2\n1 2 3\n2 3 4\n")
    with pytest.raises(gk.InvalidInput, match="without a client"):
        gk.read(path, client=client)


def test_weights_from_a_node_table_or_a_file(client, tmp_path):
    nodes = pd.DataFrame({"id": list("edcba"), "hours": [5, 4, 3, 2, 1], "team": list("xxyyz")})
    spread = read_both_ways(client, EDGES, nodes=nodes, node_weight="hours")
    assert dict(zip(spread.ids, spread.node_weights, strict=True)) == dict(zip("abcde", range(1, 6), strict=True))
    gk.write(gk.components(spread), tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["team"].tolist() == list("zyyxx")
    (path := tmp_path / "loads.csv").write_text("id,weight\ne,9\nb,2\nc,3\nd,4\n")
    assert read_both_ways(client, EDGES, node_weight=path).node_weights.tolist() == [2, 3, 4, 9]
    with pytest.raises(gk.InvalidInput, match="node 'c' has weight -1"):
        gk.read(EDGES, client=client, node_weight=[1, -1, 1, 1])


def test_node_weights_are_masses_and_shares(both):
    weights = np.where(np.arange(60) < 10, 5, 1)
    spread, _ = both(nx.path_graph(60), gather_edges=20, blocks=2, node_weight=weights)
    values = eigh(nx.laplacian_matrix(nx.path_graph(60)).toarray(), np.diag(weights), eigvals_only=True)
    assert gk.fiedler(spread, "random_walk").value == pytest.approx(values[1], rel=1e-6)
    assert gk.bisect(spread, "median").labels.tolist() == [1] * 10 + [0] * 50
