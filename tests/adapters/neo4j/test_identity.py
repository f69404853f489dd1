"""No value lands on a node that was not read, and no value that another transaction set is lost."""

import time

import neo4j
import pytest
from neo4j.exceptions import ClientError

import graphkit as gk
from graphkit.runtime import progress
from graphkit_adapters.neo4j import sandbox
from tests.overlap import behind, reuse_ids

GRAPH = """CREATE (a:P {name: 'a', age: 1}), (b:P {name: 'b', age: 1}), (c:P {name: 'c', age: 1}),
  (leaf:P {name: 'leaf', age: 1}), (:P {name: 'lone', age: 1, place: [1.5, 2.5], born: date('2000-01-01')}),
  (a)-[:L]->(b)-[:L]->(c)-[:L]->(a)-[:L]->(leaf)"""


@pytest.fixture
def people(driver, cypher):
    cypher(GRAPH)
    return driver


def written(cypher):
    return cypher("MATCH (node) RETURN count(node.community)")[0][0]


def test_replacements_with_the_same_ids_labels_and_neighbours_get_nothing(driver, cypher):
    cases = {"Lone": [], "Leaf": [0], "Inner": [0, 1], "Bare": [0], "Unique": [], "Keyed": [0]}
    cypher("CREATE CONSTRAINT unique FOR (node:Unique) REQUIRE node.id IS UNIQUE")
    results = []
    for label, neighbours in cases.items():
        cypher(
            f"CREATE (a:{label} {{id: 0}})-[:L]->(b:{label} {{id: 1}}), (old:{label}:Old {{id: $id}}) "
            "FOREACH (other IN [place IN $places | [a, b][place]] | CREATE (old)-[:L]->(other))",
            id=None if label == "Bare" else 2,
            places=neighbours,
        )
        query = "MATCH (a:Keyed)-->(b) RETURN a AS source, b AS target"
        options = {"query": query, "key": "id"} if label == "Keyed" else {"node_labels": [label]}
        results.append(gk.mcl(gk.read(driver, **options)))
    old = cypher("MATCH (node:Old) RETURN elementId(node), labels(node), [(node)--(other) | elementId(other)]")
    reuse_ids(cypher, "MATCH (node:Old)", "")
    for element, labels, others in old:
        cypher(
            "MATCH (node) WHERE elementId(node) = $element SET node:$($labels), node.id = $id "
            "WITH node MATCH (other) WHERE elementId(other) IN $others CREATE (node)-[:L]->(other)",
            element=element,
            labels=["Invoice"] if "Keyed" in labels else labels,
            id=2 if "Keyed" in labels else None if "Bare" in labels else 3,
            others=others,
        )
    cypher("DROP CONSTRAINT unique")
    for result in results:
        for options in ({}, {"batch_size": 1}):
            with pytest.raises(gk.StoreError, match="nothing was written"):
                gk.write(result, driver, **options)
    assert written(cypher) == 0


def test_a_constraint_lets_a_write_pass_any_other_edit(people, cypher):
    cypher("CREATE CONSTRAINT names FOR (node:P) REQUIRE (node.name, node.age) IS UNIQUE")
    result = gk.mcl(people)
    cypher("MATCH (a {name: 'lone'}), (b {name: 'leaf'}) CREATE (a)-[:L]->(b) SET a:Extra, a.place = 0")
    try:
        gk.write(result, people)
    finally:
        cypher("DROP CONSTRAINT names")
    assert written(cypher) == 5


def test_lone_nodes_and_leaves_are_known_by_their_properties(people, cypher):
    result = gk.mcl(people)
    cypher("MATCH (node) SET node.age = 2, node.city = 'Oslo'")
    gk.write(result, people)
    assert written(cypher) == 5


def test_nodes_without_properties_take_one_write_after_another(people, cypher):
    cypher("MATCH (node) SET node = {}")
    graph = gk.read(people)
    gk.write(gk.connectivity(graph), people, batch_size=2)
    gk.write(gk.bisect(graph), people)
    gk.write(gk.mcl(graph), people)
    assert written(cypher) == 5


def test_a_key_may_repeat_under_another_label(people, cypher):
    cypher("CREATE (:Invoice {name: 'a'}), ({name: 'bare'})-[:L]->(:P {name: 'd'})")
    gk.write(gk.mcl(gk.read(people, query="MATCH (a)-->(b) RETURN a AS source, b AS target", key="name")), people)
    assert written(cypher) == 6
    assert cypher("MATCH (node:Invoice) RETURN node.community") == [[None]]


@pytest.mark.parametrize("reading", [{"key": "name"}, {}])
def test_a_plain_value_does_not_reach_a_node_of_another_kind(people, cypher, reading):
    query = "MATCH (a:P)-->(b) RETURN a.name AS source, b.name AS target"
    result = gk.mcl(gk.read(people, query=query, **reading))
    gk.write(result, people, key="name", properties={"community": "earlier"})
    assert cypher("MATCH (node) RETURN count(node.earlier)") == [[4]]
    cypher("MATCH (node {name: 'leaf'}) DETACH DELETE node CREATE (:Invoice {name: 'leaf'})")
    with pytest.raises(gk.StoreError, match="nothing was written"):
        gk.write(result, people, key="name")
    assert written(cypher) == 0


@pytest.mark.parametrize("way", ["plugin", "whole", "batches"])
def test_a_value_that_commits_while_the_write_waits_is_kept(people, cypher, way):
    result = gk.mcl(people)

    def write():
        if way == "plugin":
            cypher("CALL graphkit.mcl.write()")
        else:
            gk.write(result, people, batch_size=10 if way == "batches" else None)

    with pytest.raises((gk.StoreError, ClientError), match="already have 'community'"):
        behind(people, "MATCH (node {name: 'b'}) SET node.community = 99", write)
    assert cypher("MATCH (node) RETURN collect(node.community)") == [[[99]]]


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_node_deleted_during_a_procedure_gets_a_clear_error(people, cypher, overwrite):
    with pytest.raises(ClientError, match=r"node was deleted .* Run the call again"):
        behind(
            people,
            "MATCH (node {name: 'lone'}) DELETE node",
            lambda: cypher("CALL graphkit.mcl.write({overwrite: $overwrite})", overwrite=overwrite),
        )
    assert written(cypher) == 0


def test_a_write_moves_the_drivers_bookmarks(people):
    result = gk.mcl(people)
    before = set(people.execute_query_bookmark_manager.get_bookmarks())
    gk.write(result, people)
    assert set(people.execute_query_bookmark_manager.get_bookmarks()) - before


def test_batches_outlast_the_servers_transaction_timeout(release):
    settings = {"db.transaction.timeout": "5s", "db.transaction.monitor.check.interval": "100ms"}
    with (
        sandbox.running(release, settings=settings) as server,
        neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver,
    ):
        driver.execute_query(neo4j.Query(GRAPH, timeout=0))
        result = gk.mcl(driver)
        with progress.listening(lambda *_: time.sleep(1)):
            gk.write(result, driver, batch_size=1)
        assert driver.execute_query("MATCH (node) RETURN count(node.community)").records[0][0] == 5
