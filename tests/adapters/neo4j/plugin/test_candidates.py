"""Candidates for new edges, as Cypher gives them."""

import networkx as nx
import pytest
from neo4j.exceptions import ClientError

from tests.stores import Neo4j


def test_candidates_are_pairs_of_nodes(driver, cypher):
    Neo4j(driver).load_networkx(nx.path_graph(6))
    rows = cypher(
        "MATCH (a {name: 0}), (b) WHERE b.name IN [2, 4] WITH collect([a, b]) AS pairs "
        "CALL graphkit.suggestEdges.stream({count: 1, candidates: pairs}) YIELD node, on_suggested_edge "
        "WHERE on_suggested_edge RETURN node.name ORDER BY node.name"
    )
    assert rows == [[0], [4]]


def test_text_is_a_property_and_never_a_file(club, cypher, tmp_path):
    (path := tmp_path / "new.csv").write_text("source,target\nx,y\n")
    with pytest.raises(ClientError, match=r"new\.csv") as caught:
        cypher("CALL graphkit.suggestEdges.stats({candidates: $path})", path=str(path))
    assert "'x'" not in str(caught.value)
    with pytest.raises(ClientError, match="not a node of the graph"):
        cypher("CALL graphkit.randomWalk.stats({start: $path})", path=str(path))
