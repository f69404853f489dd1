import networkx as nx
import numpy as np
import pytest
from neo4j.exceptions import ClientError

import graphkit as gk

CHAIN = """UNWIND range(0, $count - 1) AS number CREATE (node:Stop {number: number}) WITH collect(node) AS stops
    FOREACH (i IN range(1, size(stops) - 1) | FOREACH (a IN [stops[i - 1]] | FOREACH (b IN [stops[i]] |
        CREATE (a)-[:NEXT]->(b))))"""
PAIRS = "MATCH (a:Stop)-->(b) WITH graphkit.graph(a, b) AS g "
GROUPS = """YIELD node, component WITH component, node.number AS number ORDER BY number
    WITH component, collect(number) AS numbers RETURN numbers ORDER BY numbers"""


def test_a_derived_graph_equals_the_stored_one_in_several_calls(club, cypher):
    [[first, second, counts]] = cypher("""
        MATCH (a)-[link]->(b) WITH graphkit.graph(a, b, link.weight) AS g
        CALL graphkit.mcl.stats({graph: g}) YIELD summary AS first
        CALL graphkit.mcl.stats({graph: g, relationshipWeightProperty: null}) YIELD summary AS second
        RETURN first.modularity, second.modularity, [g.nodeCount, g.relationshipCount]""")
    assert counts == [34, 78]
    assert first == gk.mcl(gk.read(club.driver)).modularity
    assert second == gk.mcl(gk.read(club.driver, weight=None)).modularity != first


def test_weights_stay_with_their_edges_across_chunks(cypher):
    """The first chunk has no weights, and the later ones lack a third of theirs."""
    count = 200
    cypher(CHAIN, count=count)
    [[summary]] = cypher("""
        MATCH (a:Stop), (b:Stop) WITH a, b ORDER BY a.number, b.number
        WITH graphkit.graph(a, b, CASE WHEN a.number >= 100 AND b.number % 3 > 0 THEN a.number + b.number END) AS g
        CALL graphkit.connectivity.stats({graph: g, reciprocal: 'sum'}) YIELD summary RETURN summary""")
    a, b = np.indices((count, count))
    weights = np.where((a >= 100) & (b % 3 > 0), a + b, 1)
    laplacian = nx.laplacian_matrix(nx.from_numpy_array(weights + weights.T)).toarray()
    assert summary["algebraic_connectivity"] == pytest.approx(np.linalg.eigvalsh(laplacian)[1])


@pytest.mark.parametrize(
    ("gather", "key"), [("graphkit.graph({})", "graph"), ("collect([{}])", "edges")], ids=["graph", "edges"]
)
def test_a_null_weight_is_told_from_no_weight(cypher, gather, key):
    def read(edge, more=""):
        [[notes]] = cypher(f"""MATCH (a)-[link]->(b) WITH {gather.format(edge)} AS g
            CALL graphkit.components.stats({{{key}: g{more}}}) YIELD summary RETURN summary.input""")
        return notes["weight"], notes.get("missing_weights_filled")

    cypher("CREATE ()-[:NEXT {weight: 2}]->()-[:NEXT]->()-[:NEXT]->()")
    assert read("a, b") == (None, None)
    assert read("a, b, link.weight") == ("weight", 2)
    assert read("a, b, link.wieght", ", relationshipWeightProperty: null") == (None, None)
    assert read("a, null, null") == (None, None)
    with pytest.raises(ClientError, match="null for every edge"):
        read("a, b, link.wieght")


def test_a_null_target_adds_a_lone_node_and_uncommitted_nodes_count(cypher):
    rows = cypher(f"""
        CREATE (a {{number: 0}}), (b {{number: 1}}), (c {{number: 2}})
        WITH [[a, b], [c, null], [null, null]] AS pairs UNWIND pairs AS pair
        WITH graphkit.graph(pair[0], pair[1]) AS g CALL graphkit.components.stream({{graph: g}}) {GROUPS}""")
    assert rows == [[[0, 1]], [[2]]]


def test_each_group_gets_its_own_graph(cypher):
    cypher(CHAIN, count=10)
    rows = cypher("""
        MATCH (a:Stop)-->(b) WITH a.number < 3 AS early, graphkit.graph(a, b) AS g
        CALL graphkit.components.stats({graph: g}) YIELD nodeCount RETURN early, nodeCount ORDER BY early""")
    assert rows == [[False, 7], [True, 4]]


@pytest.mark.parametrize("chosen", [[0, 1, 4], [0, 1, 2, 4, 6, 7, 8]])
@pytest.mark.parametrize("more", ["", ", relationshipTypes: ['NEXT']", ", graph: g"])
def test_nodes_selects_a_subset_with_its_lone_nodes(cypher, chosen, more):
    cypher(CHAIN, count=10)
    subset = "MATCH (n:Stop) WHERE n.number IN $chosen WITH g, collect(n) AS some"
    rows = cypher(
        f"{PAIRS} {subset} CALL graphkit.components.stream({{nodes: some + some{more}}}) {GROUPS}", chosen=chosen
    )
    pieces = nx.connected_components(nx.path_graph(10).subgraph(chosen))
    assert [numbers for [numbers] in rows] == sorted(map(sorted, pieces))


@pytest.mark.parametrize("key", ["maxNodes", "maxRelationships"])
def test_the_aggregation_obeys_the_operators_limits(cypher, configure, key):
    cypher(CHAIN, count=10)
    configure(key, 8)
    with pytest.raises(ClientError, match=key):
        cypher(f"{PAIRS} RETURN g.nodeCount")


def test_a_graph_from_an_earlier_query_is_refused(cypher):
    cypher(CHAIN, count=3)
    [[value]] = cypher(f"{PAIRS} RETURN g")
    with pytest.raises(ClientError, match="from the same query"):
        cypher("CALL graphkit.components.stats({graph: $value})", value=value)


@pytest.mark.parametrize(
    ("edge", "config", "message"),
    [
        ("a, b, 'heavy'", "graph: g", "weight 'heavy'"),
        ("a, b, 0.0 / 0.0", "graph: g", "weight 'NaN'"),
        ("a, b, -1", "graph: g", "has weight -1"),
        ("a, b, a.wieght", "graph: g", "null for every edge"),
        ("a, b, a.wieght", "graph: g, missingWeight: 2", "null for every edge"),
        ("null, b", "graph: g", "null source"),
        ("null, null", "graph: g", "selection is empty"),
        ("a, b", "graph: 'people'", "graph must be the value of graphkit.graph"),
        ("a, b", "graph: g, nodeLabels: ['Stop']", "graph brings its own nodes"),
        ("a, b", "graph: g, edges: []", "give one of them"),
        ("a, b", "nodes: [], nodeLabels: ['Stop']", "give one of them"),
        ("a, b", "nodes: [1]", "list of nodes.*one item is 1"),
        ("a, b", "nodes: []", "selection is empty"),
    ],
)
def test_mistakes_are_named(cypher, edge, config, message):
    cypher(CHAIN, count=3)
    with pytest.raises(ClientError, match=message):
        cypher(
            f"MATCH (a)-->(b) WITH graphkit.graph({edge}) AS g "
            f"CALL graphkit.mcl.stats({{{config}}}) YIELD nodeCount RETURN nodeCount"
        )


def test_embeddings_are_features(driver, release):
    """Community Edition cannot commit a VECTOR, but a transaction can hold one. Older releases have only lists."""
    point = "[number % 2 * 10 + rand(), rand()]"
    embedding = f"vector({point}, 2, FLOAT32)" if release.is_at_least(2025, 10) else point
    with driver.session() as session, session.begin_transaction() as transaction:
        transaction.run(f"UNWIND range(0, 299) AS number CREATE ({{number: number, embedding: {embedding}}})")
        rows = transaction.run("""
            CALL graphkit.spectralClustering.stream({features: ['embedding'], clusters: 2}) YIELD node, community
            RETURN community, collect(DISTINCT node.number % 2) AS sides""").value("sides")
        transaction.rollback()
    assert sorted(rows) == [[0], [1]]


@pytest.mark.parametrize(("types", "count"), [(["NEXT"], 29), (["a`b"], 1), (["c\\d"], 1), (["NEXT", "a`b"], 30)])
def test_common_and_rare_types_are_read_alike(cypher, types, count):
    cypher(CHAIN, count=30)
    cypher("CREATE ()-[:`a``b`]->()-[:`c\\d`]->()")
    query = "CALL graphkit.components.stats({relationshipTypes: $types}) YIELD relationshipCount RETURN *"
    assert cypher(query, types=types) == [[count]]


def test_ids_in_any_order_and_at_any_distance(cypher):
    """Runs of close ids and far jumps between them make the index of nodes change its layout several times."""
    cypher(CHAIN, count=3000)
    numbers = [*range(40), 2990, *range(1500, 1000, -1), *np.random.default_rng(0).integers(0, 2999, 900).tolist()]
    rows = cypher(
        f"""MATCH (n:Stop) WITH n ORDER BY n.number WITH collect(n) AS stops UNWIND $numbers AS i
        WITH graphkit.graph(stops[i], stops[i + 1]) AS g CALL graphkit.components.stream({{graph: g}}) {GROUPS}""",
        numbers=numbers,
    )
    pieces = nx.connected_components(nx.Graph((i, i + 1) for i in numbers))
    assert [members for [members] in rows] == sorted(map(sorted, pieces))
