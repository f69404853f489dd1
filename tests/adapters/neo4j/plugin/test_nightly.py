"""Writing the same property night after night, in the plugin and over Bolt."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import neo4j
import networkx as nx
import pytest
from neo4j.vector import Vector

import graphkit as gk
from graphkit.viz.reporting.recipe import program_of
from graphkit_adapters.neo4j import sandbox
from graphkit_adapters.neo4j.bolt.reader import plain_values
from tests.manual import ROOT, blocks_of

NIGHTLY = {"nodeLabels": ["Account"], "seedProperty": "ring", "writeProperty": "ring", "overwrite": True}
TRIANGLE = """CREATE (a:Account {name: $name + 1})-[:PAID]->(:Account {name: $name + 2})
-[:PAID]->(:Account {name: $name + 3})-[:PAID]->(a)"""
CLOSE = "MATCH (n:Account) WHERE n.name STARTS WITH $name REMOVE n:Account SET n:Closed"


@pytest.fixture(autouse=True)
def _rings(cypher):
    for name in "ab":
        cypher(TRIANGLE, name=name)


def write(cypher, algorithm="leiden", **config):
    query = f"CALL graphkit.{algorithm}.write($c) YIELD nodePropertiesChanged, staleNodeCount"
    return cypher(query, c=NIGHTLY | config)[0]


def held(cypher, name="ring"):
    query = "MATCH (n) WHERE n[$name] IS NOT NULL RETURN left(n.name, 1), collect(DISTINCT n[$name])"
    return {ring: value for ring, (value,) in cypher(query, name=name)}


@pytest.mark.parametrize("algorithm", ["leiden", "mcl"])
def test_numbers_last_and_those_held_outside_are_not_reused(cypher, algorithm):
    assert write(cypher, algorithm) == [6, 0]
    first = held(cypher)  # Which ring is 0 depends on the ids that Neo4j reuses.
    assert sorted(first.values()) == [0, 1]
    assert write(cypher, algorithm) == [0, 0]
    cypher(CLOSE, name=max(first, key=first.get))
    cypher(TRIANGLE, name="c")
    assert write(cypher, algorithm) == [3, 3]
    assert held(cypher) == first | {"c": 2}
    cypher(CLOSE, name="")
    cypher(TRIANGLE, name="d")
    assert write(cypher, algorithm) == [3, 9]
    assert held(cypher) == first | {"c": 2, "d": 3}


@pytest.mark.parametrize("algorithm", [gk.leiden, gk.mcl])
@pytest.mark.parametrize(
    "selection",
    [
        {"node_labels": ["Account"]},
        {"node_labels": ["Account"], "key": "name"},
        {"query": "MATCH (source:Account)-->(target) RETURN source, target"},
        {"subgraph": "state=open"},
    ],
)
def test_numbers_last_over_bolt_as_in_the_plugin(driver, cypher, algorithm, selection):
    def night():
        cypher("MATCH (n) SET n.state = CASE WHEN n:Account THEN 'open' ELSE 'closed' END")
        result = algorithm(gk.read(driver, previous="ring", **selection), previous="ring")
        query = f"CALL graphkit.{algorithm.__name__}.stats($c) YIELD summary RETURN summary.history"
        [[history]] = cypher(query, c={"nodeLabels": ["Account"], "seedProperty": "ring"})
        assert result.summary().get("history") == history
        gk.write(result, driver, properties={"community": "ring"}, overwrite=True)
        return held(cypher)

    first = night()
    assert sorted(first.values()) == [0, 1]
    cypher(CLOSE, name=max(first, key=first.get))
    cypher(TRIANGLE, name="c")
    assert night() == first | {"c": 2}
    cypher(CLOSE, name="")
    cypher(TRIANGLE, name="d")
    assert night() == first | {"c": 2, "d": 3}


@pytest.mark.parametrize("algorithm", [gk.leiden, gk.mcl, gk.analyze, gk.spectral_clustering])
def test_a_first_night_straight_from_a_driver(driver, caplog, algorithm):
    assert algorithm(driver, previous="ring").labels.tolist() == algorithm(driver).labels.tolist()
    assert caplog.text.count("No node has 'ring' yet") == 1
    with pytest.raises(gk.InvalidOption, match="previous='ring' for Neo4j"):
        algorithm(gk.read(driver), previous="ring")


def test_a_report_s_program_keeps_the_earlier_labels(driver):
    assert program_of(gk.leiden(driver, previous="ring")).count("previous='ring'") == 2


def test_nights_on_the_command_line(cypher):
    flags = "--node-labels Account --previous ring --write --properties community=ring --overwrite --clear-stale"
    command = [Path(sys.executable).with_name("graphkit"), "leiden", *flags.split()]
    subprocess.run(command, capture_output=True, check=True)
    first = held(cypher)
    cypher(CLOSE, name=max(first, key=first.get))
    cypher(TRIANGLE, name="c")
    subprocess.run(command, capture_output=True, check=True)
    assert held(cypher) == {min(first, key=first.get): 0, "c": 2}


def test_seeds_may_be_text_or_in_another_property(cypher):
    cypher("MATCH (n) SET n.old = CASE WHEN n.name < 'b' THEN 7.0 ELSE 'north' END")
    write(cypher, seedProperty="old")
    assert held(cypher) == {"a": 7, "b": 8}


def test_clearing_removes_only_what_was_written_and_rolls_back(driver, cypher):
    cypher("MATCH (n) SET n.ring = 5, n.community = 5")
    cypher(CLOSE, name="b")
    with driver.session() as session, session.begin_transaction() as transaction:
        transaction.run("CALL graphkit.leiden.write($c)", c=NIGHTLY | {"clearStale": True}).consume()
        transaction.rollback()
    with pytest.raises(neo4j.exceptions.ClientError, match="already have 'ring'"):
        write(cypher, clearStale=True, overwrite=False)
    assert held(cypher) == {"a": 5, "b": 5}
    assert write(cypher, clearStale=True) == [0, 3]
    assert (held(cypher), held(cypher, "community")) == ({"a": 5}, {"a": 5, "b": 5})


def test_a_value_about_to_commit_is_not_taken_for_unchanged(driver, cypher):
    write(cypher)
    first = held(cypher)
    with ThreadPoolExecutor(1) as pool, driver.session() as session, session.begin_transaction() as other:
        other.run("MATCH (n {name: 'a1'}) SET n.ring = 99").consume()
        writing = pool.submit(write, cypher)
        while not writing.done() and not cypher("SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked'"):
            pass
        other.commit()
        assert writing.result() == [1, 0]
    assert held(cypher) == first


@pytest.mark.parametrize("batch_size", [None, 2])
def test_stale_nodes_over_bolt(driver, cypher, caplog, batch_size):
    name = "ri`ng \\u0060"
    cypher("MATCH (n) SET n[$name] = 5, n.community = 5", name=name)
    cypher(CLOSE, name="b")
    result = gk.leiden(gk.read(driver, node_labels=["Account"]))
    options = {"properties": {"community": name}, "overwrite": True, "batch_size": batch_size}
    gk.write(result, driver, **options)
    assert "still hold" in caplog.text
    assert ": 3." in caplog.text
    assert held(cypher, name) == {"a": 0, "b": 5}
    gk.write(result, driver, clear_stale=True, **options)
    assert (held(cypher, name), held(cypher, "community")) == ({"a": 0}, {"a": 5, "b": 5})


def test_stale_nodes_on_the_command_line(cypher):
    cypher("MATCH (n) SET n.community = 5")
    cypher(CLOSE, name="b")
    command = [
        Path(sys.executable).with_name("graphkit"),
        "leiden",
        "--node-labels",
        "Account",
        "--write",
        "--overwrite",
    ]
    run = subprocess.run([*command, "--clear-stale"], capture_output=True, text=True, check=True)
    assert "held 'community': 3." in run.stderr
    assert held(cypher, "community") == {"a": 0}


def test_missing_weights_are_counted_in_derived_graphs(driver, cypher):
    cypher("MATCH ({name: 'a1'})-[link]->() SET link.weight = 2")
    graph = gk.read(driver, query="MATCH (source)-[link]->(target) RETURN source, target, link.weight AS weight")
    [[summary]] = cypher("""MATCH (a)-[link]->(b) WITH collect([a, b, link.weight]) AS edges
        CALL graphkit.leiden.stats({edges: edges}) YIELD summary RETURN summary""")
    assert graph.origin.notes["missing_weights_filled"] == summary["input"]["missing_weights_filled"] == 5


def test_vectors_become_lists():
    """Community Edition cannot store a VECTOR, so this starts from the driver's value."""
    assert plain_values([Vector([0.5, 2.0], "f32"), Vector([1, 2], "i8"), None]) == [[0.5, 2.0], [1, 2], None]


def test_loading_keeps_node_attributes(driver, cypher, tmp_path):
    network = nx.path_graph(["x", "y"])
    network.nodes["x"].update(name="Xavier", age=40)
    nx.write_graphml(network, tmp_path / "people.graphml")
    gk.write(gk.read(tmp_path / "people.graphml"), driver, label="Person")
    assert cypher("MATCH (n:Person) RETURN properties(n) ORDER BY n.name") == [
        [{"name": "x", "input_name": "Xavier", "age": 40}],
        [{"name": "y"}],
    ]


def test_a_write_too_large_says_so_and_the_guide_batches_it(release):
    with (
        sandbox.running(release, settings={"db.memory.transaction.max": "16m"}) as server,
        neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver,
        driver.session() as session,
    ):
        session.run("""UNWIND range(1, 20000) AS pair
            CALL () { CREATE (:Account)-[:PAID]->(:Account) } IN TRANSACTIONS OF 1000 ROWS""").consume()
        count = "MATCH (n) RETURN count(n.ring), count(DISTINCT n.ring)"
        with pytest.raises(neo4j.exceptions.ClientError, match="too large for one transaction"):
            session.run("CALL graphkit.leiden.write($c)", c=NIGHTLY).consume()
        with pytest.raises(gk.StoreError, match=r"too large for one transaction.*batch_size"):
            gk.write(gk.leiden(driver), driver, properties={"community": "ring"})
        assert session.run(count).values() == [[0, 0]]
        for _, code, *_ in blocks_of(ROOT / "docs/nightly.md"):
            if "IN TRANSACTIONS" in code:
                session.run(code).consume()
        assert session.run(count).values() == [[40_000, 20_000]]


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ({"gamma": 1.5}, "Did you mean 'resolution'"),
        ({"graphName": "accounts"}, "no named projections"),
        ({"orientation": "UNDIRECTED"}, "see 'directed'"),
        ({"seedProperty": 3}, "seedProperty must be a property's name, not 3"),
        ({"algorithm": "components"}, "no option 'seedProperty'. Only leiden, mcl"),
    ],
)
def test_habits_from_graph_data_science_get_advice(cypher, config, advice):
    with pytest.raises(neo4j.exceptions.ClientError, match=advice):
        write(cypher, **config)
