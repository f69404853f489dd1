import networkx as nx
import pytest

import graphkit as gk
from graphkit_adapters.neo4j.bolt.cypher import Names
from graphkit_adapters.neo4j.bolt.identity import key_query
from graphkit_adapters.neo4j.bolt.writer import write_query
from tests.commands import graphkit
from tests.overlap import reuse_ids
from tests.relay import cutting_relay
from tests.stores import Neo4j, edges_of

EDGES = "MATCH (a:Node)-->(b:Node) RETURN a AS source, b AS target"


@pytest.fixture
def store(driver):
    store = Neo4j(driver)
    store.load_networkx(nx.karate_club_graph())
    return store


def written(store):
    return {node for node, properties in store.properties().items() if "community" in properties}


def operators(plan):
    return [plan["operatorType"], *(name for child in plan.get("children", []) for name in operators(child))]


def test_results_land_on_their_own_nodes(store, cypher):
    result = gk.fiedler(store.driver)
    gk.write(result, store.driver)
    assert dict(cypher("MATCH (node) RETURN elementId(node), node.fiedler")) == dict(
        zip(result.ids, result.vector, strict=True)
    )


def test_a_reused_id_is_refused(store, cypher):
    results = [gk.mcl(gk.read(store.driver, **options)) for options in ({}, {"query": EDGES}, {"key": "name"})]
    reuse_ids(cypher, "MATCH (node {name: 11})", "SET node:Node, node.name = 'impostor'")
    for result in results:
        for options in ({}, {"batch_size": 5}):
            with pytest.raises(gk.StoreError, match="nothing was written"):
                gk.write(result, store.driver, **options)
    assert not written(store)


@pytest.mark.parametrize(
    "edit",
    [
        "MATCH (node {name: 3}) SET node:Extra",
        "MATCH ({name: 0})-[link]-({name: 1}) DELETE link",
        "MATCH (node {name: 11}) DETACH DELETE node",
    ],
)
@pytest.mark.parametrize("options", [{}, {"query": EDGES}], ids=["stored", "query"])
def test_changed_labels_or_neighbours_are_refused(store, cypher, edit, options):
    result = gk.mcl(gk.read(store.driver, **options))
    cypher(edit)
    with pytest.raises(gk.StoreError, match="other labels or neighbours"):
        gk.write(result, store.driver)
    assert not written(store)


@pytest.mark.parametrize(
    "options", [{"node_labels": ["Node"], "relationship_types": ["LINK"]}, {"query": EDGES}], ids=["stored", "query"]
)
def test_unrelated_edits_and_earlier_writes_block_nothing(store, cypher, options):
    graph = gk.read(store.driver, **options)
    gk.write(gk.bisect(graph), store.driver)
    cypher("MATCH (node {name: 0}) SET node.age = 3 CREATE (node)-[:OWNS]->(:Dog {name: 'rex'}), (:Node {name: 'new'})")
    gk.write(gk.mcl(graph), store.driver)
    assert written(store) == set(range(34))


def test_a_result_from_elsewhere_needs_a_key(store, cypher):
    result = gk.mcl(nx.karate_club_graph())
    with pytest.raises(gk.InvalidOption, match="option key"):
        gk.write(result, store.driver)
    cypher("CREATE (:Dog {name: 0})")
    with pytest.raises(gk.StoreError, match="not unique"):
        gk.write(result, store.driver, key="name")
    gk.write(result, store.driver, key="name", node_labels=["Node"])
    assert dict(cypher("MATCH (node:Node) RETURN node.name, node.community")) == dict(enumerate(result.labels))


def test_the_key_is_never_overwritten(store):
    with pytest.raises(gk.InvalidOption, match="replace the key"):
        gk.write(
            gk.mcl(gk.read(store.driver, key="name")), store.driver, properties={"community": "name"}, overwrite=True
        )


def test_a_dropped_connection_writes_nothing(driver, server):
    store = Neo4j(driver)
    store.load_networkx(nx.path_graph(25_000))
    result = gk.mcl(driver)
    with (
        cutting_relay(server.uri, b"taken SET ", occurrence=3) as uri,
        pytest.raises(gk.StoreError, match="Nothing was written"),
    ):
        gk.write(result, uri)
    assert not written(store)


def test_a_batched_write_says_what_it_wrote_and_can_be_run_again(store, server):
    result = gk.mcl(gk.read(store.driver, key="name"))
    with (
        cutting_relay(server.uri, b"taken SET ", occurrence=3) as uri,
        pytest.raises(gk.PartialWrite, match="first 20 are written") as caught,
    ):
        gk.write(result, uri, batch_size=10)
    assert written(store) == set(caught.value.written) == set(range(20))
    gk.write(result, store.driver, batch_size=10)
    assert written(store) == set(range(34))


def test_a_batched_write_refuses_other_values_before_it_starts(store):
    store.set(33, "community", 99)
    with pytest.raises(gk.StoreError, match="already have 'community'"):
        gk.write(gk.mcl(store.driver), store.driver, batch_size=10)
    assert written(store) == {33}


def test_write_back_seeks_and_never_scans(store, cypher):
    cypher("CREATE INDEX names IF NOT EXISTS FOR (node:Node) ON (node.name)")
    cypher("CALL db.awaitIndexes()")
    queries = {
        write_query(Names(), ["a", "b"], sets=True, allows_same=False): "NodeByElementIdSeek",
        key_query(Names(), "name", ":Node"): "NodeIndexSeek",
    }
    for query, seek in queries.items():
        plan = store.driver.execute_query(
            f"EXPLAIN {query}", ids=["x"], keys=[1], column0=[1], column1=[1]
        ).summary.plan
        assert any(seek in name for name in operators(plan))
        assert not any("Scan" in name for name in operators(plan))
    cypher("DROP INDEX names")


def test_a_graph_is_created_whole_and_once(driver, cypher):
    novel, label = gk.read(nx.les_miserables_graph()), "a` {x: 1}) //\\u0060"
    gk.write(novel, driver, label=label, relationship_type="MET")
    with pytest.raises(gk.StoreError, match="already nodes with the label"):
        gk.write(novel, driver, label=label)
    assert edges_of(gk.read(driver, node_labels=[label], relationship_types=["MET"], key="name")) == edges_of(novel)
    assert cypher("MATCH ()-[link]->() RETURN count(link)") == [[254]]


def test_a_file_is_loaded_and_queried_from_the_command_line(driver, tmp_path):
    (tmp_path / "edges.csv").write_text("from;to;weight\n007;서울;1,5\n", encoding="utf-8")
    assert "Created 2 nodes and 1" in graphkit("neo4j", "load", tmp_path / "edges.csv", "--label", "Place").stdout
    rows = graphkit("neo4j", "query", "-", stdin="MATCH (a:Place)-[r]->(b) RETURN a.name AS a, b, r.weight AS w").stdout
    assert rows == 'a\tb\tw\n"007"\t{"name": "서울"}\t1.5\n'
    assert "SyntaxError" in graphkit("neo4j", "query", "MTCH").stderr
    refused = graphkit("neo4j", "query", "CALL graphkit.mcl.stats({nodes: []})")
    assert (refused.stdout, refused.stderr) == ("", "Error: The selection is empty: there are no such nodes.\n")


def test_load_takes_the_options_of_read(driver, cypher, tmp_path):
    (tmp_path / "hits.txt").write_text("a|b|1e-5\n")
    (tmp_path / "nodes.csv").write_text("id,name,age\na,Al,30\nc,Cy,\n")
    options = ["--separator", "bar", "--transform", "neg-log10", "--nodes", tmp_path / "nodes.csv"]
    graphkit("neo4j", "load", tmp_path / "hits.txt", *options)
    assert cypher("MATCH ()-[link]->() RETURN link.weight") == [[5]]
    rows = cypher("MATCH (node) RETURN node.name, node.input_name, node.age ORDER BY node.name")
    assert rows == [["a", "Al", 30], ["b", None, None], ["c", "Cy", None]]
