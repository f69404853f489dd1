import socket
import threading
import traceback

import networkx as nx
import pytest

import graphkit as gk
from tests.stores import Neo4j, both_ways, edges_of

FILMS = """
CREATE (a:Person {name: 'a', age: 30}), (b:Person:Director {name: 'b'}), (c:Person {name: 'c'}),
  (:Person {name: 'd'}), (x:Film {name: 'x'}), (y:Film {name: 'y'}),
  (a)-[:KNOWS {strength: 2}]->(b), (b)-[:KNOWS]->(c), (a)-[:OWES]->(c),
  (a)-[:ACTED_IN]->(x), (b)-[:ACTED_IN]->(x), (a)-[:ACTED_IN]->(y), (b)-[:ACTED_IN]->(y)
"""
CO_ACTORS = """
MATCH (a:Person) WHERE a.name <> $left_out
OPTIONAL MATCH (a)-[:ACTED_IN]->()<-[:ACTED_IN]-(b)
RETURN a AS source, b AS target, count(b) AS weight
"""
ODD_NAMES = ["a`b", "two words", "사람", "x`) DETACH DELETE node //", r"\u0060", r"\u005Cu0060) //", "back\\", "{a}$b"]


@pytest.fixture
def films(driver, cypher):
    cypher(FILMS)
    return driver


def test_labels_and_types_select(films):
    graph = gk.read(films, node_labels=["Person"], relationship_types="KNOWS", weight="strength", key="name")
    assert graph.ids == ("a", "b", "c", "d")
    assert edges_of(graph) == both_ways({("a", "b"): 2, ("b", "c"): 1})
    assert gk.read(films, node_labels=["Director", "Film"], key="name").ids == ("b", "x", "y")


def test_ids_are_element_ids_by_default(films, cypher, server):
    expected = {row[0] for row in cypher("MATCH (node) RETURN elementId(node)")}
    for source in (films, server.uri, server.uri.replace("bolt", "neo4j"), "neo4j:"):
        assert set(gk.read(source).ids) == expected


def test_a_query_derives_a_graph_and_keeps_isolated_nodes(films):
    graph = gk.read(films, query=CO_ACTORS, parameters={"left_out": "d"}, key="name", node_weight="age")
    assert (graph.ids, graph.node_weights.tolist()) == (("a", "b", "c"), [30, 1, 1])
    assert edges_of(graph) == both_ways({("a", "b"): 2})


def test_a_query_may_return_plain_values(films):
    graph = gk.read(films, query="MATCH (a)-[:KNOWS]->(b) RETURN a.name AS source, b.name AS target")
    assert edges_of(graph) == both_ways({("a", "b"): 1, ("b", "c"): 1})


def test_a_query_cannot_write(films, cypher):
    with pytest.raises(gk.StoreError, match="read mode"):
        gk.read(films, query="MATCH (a) DETACH DELETE a RETURN 1 AS source, 2 AS target")
    assert cypher("MATCH (node) RETURN count(*)") == [[6]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"node_labels": ["person"]}, "No node has the label 'person'. Did you mean 'Person'"),
        ({"relationship_types": ["KNOW"]}, "No relationship has the type 'KNOW'. Did you mean 'KNOWS'"),
        ({"node_labels": ["Film"], "relationship_types": ["KNOWS"]}, "selection is empty"),
        ({"node_labels": []}, "selects nothing"),
        ({"weight": "score"}, "'score'. Present: 'strength'"),
        ({"key": "age"}, "has no value for the key 'age'"),
        ({"key": "nom"}, "No node has the key 'nom'. Present: 'age', 'name'"),
        ({"query": "RETURN 1 AS a"}, "source and target; it returns 'a'"),
        ({"query": "MATCH (a:Absent) RETURN a AS source, a AS target"}, "selection is empty"),
        ({"query": "RETURN RETURN RETURN"}, "SyntaxError"),
        ({"database": "absent"}, "absent"),
        ({"labels": ["Person"]}, "Did you mean 'node_labels'"),
    ],
)
def test_mistakes_get_one_clear_message(films, options, message):
    with pytest.raises(gk.GraphkitError, match=message) as caught:
        gk.read(films, **options)
    assert "\n" not in str(caught.value)


def test_an_empty_database(driver):
    with pytest.raises(gk.InvalidInput, match="selection is empty"):
        gk.read(driver)


def test_a_repeated_key(films, cypher):
    cypher("CREATE (:Person {name: 'a'})")
    with pytest.raises(gk.InvalidInput, match="not unique: 2 nodes have the value 'a'"):
        gk.read(films, key="name")


def test_the_database_comes_from_the_environment(films, monkeypatch):
    monkeypatch.setenv("NEO4J_DATABASE", "absent")
    with pytest.raises(gk.StoreError, match="absent"):
        gk.read(films)
    assert gk.read(films, database="neo4j").node_count == 6


def test_a_wrong_password_is_never_shown(driver, server, monkeypatch):
    secret = "not-the" + "-password"
    monkeypatch.setenv("NEO4J_PASSWORD", secret)
    for uri, message in [
        (server.uri, "user name or password"),
        (server.uri.replace("//", f"//neo4j:{secret}@"), "credentials"),
    ]:
        with pytest.raises(gk.GraphkitError, match=message) as caught:
            gk.read(uri)
        assert secret not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_unreachable_server(scheme):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(gk.StoreError, match="Cannot reach Neo4j"):
            gk.read(f"{scheme}://127.0.0.1:{unused.getsockname()[1]}")


@pytest.mark.parametrize("name", ODD_NAMES)
def test_names_stay_names(driver, cypher, name):
    cypher(
        "CREATE (a:$($name)), (b:$($name)), (a)-[link:$($name)]->(b), (a)-[:OTHER]->(:Other) "
        "SET link[$name] = 3, a[$name] = 1, b[$name] = 2",
        name=name,
    )
    graph = gk.read(driver, node_labels=[name], relationship_types=[name], weight=name, node_weight=name, key=name)
    assert edges_of(graph) == both_ways({(1, 2): 3})
    gk.write(gk.mcl(graph), driver, properties={"community": name + "!"})
    assert cypher("MATCH (node) RETURN count(*), count(node[$name])", name=name + "!") == [[3, 2]]


def test_edits_during_a_read_are_survived_and_reported(driver):
    Neo4j(driver).load_networkx(nx.cycle_graph(20_000))
    stop = threading.Event()

    def churn():
        while not stop.is_set():
            driver.execute_query("MATCH (a:Node) WITH a LIMIT 50 CREATE (a)-[:LINK]->(:Node:Passing)-[:LINK]->(a)")
            driver.execute_query("MATCH (node:Passing) DETACH DELETE node")

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        graphs = [gk.read(driver) for _ in range(8)]
    finally:
        stop.set()
        thread.join()
    assert any(graph.origin.notes["database_changed_during_read"] for graph in graphs)
    for graph in graphs:
        assert len(set(graph.ids)) == graph.node_count
        assert 20_000 <= graph.edge_count <= 20_100


@pytest.mark.parametrize(("missing_weight", "filled"), [(None, 1), (0.5, 0.5)])
def test_missing_weights_are_filled_and_counted(films, cypher, missing_weight, filled):
    graph = gk.read(films, relationship_types="KNOWS", weight="strength", key="name", missing_weight=missing_weight)
    assert edges_of(graph) == both_ways({("a", "b"): 2, ("b", "c"): filled})
    assert graph.origin.notes["missing_weights_filled"] == 1
    config = {"relationshipTypes": ["KNOWS"], "relationshipWeightProperty": "strength", "missingWeight": missing_weight}
    [[summary]] = cypher("CALL graphkit.mcl.stats($c) YIELD summary RETURN summary", c=config)
    assert summary["input"]["missing_weights_filled"] == 1
    assert summary["modularity"] == pytest.approx(gk.mcl(graph).modularity)
