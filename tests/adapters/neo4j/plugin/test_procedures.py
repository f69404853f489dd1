import networkx as nx
import pytest
from neo4j import READ_ACCESS
from neo4j.exceptions import ClientError

import graphkit as gk
from graphkit_adapters.neo4j.plugin.worker.interface import ALGORITHMS, camel_case, modes_of
from tests.contracts.test_algorithms import REQUIRED
from tests.stores import Neo4j


def test_every_procedure_is_listed_and_described(cypher):
    shown = dict(cypher("SHOW PROCEDURES YIELD name, description WHERE name STARTS WITH 'graphkit.'"))
    generated = {f"graphkit.{name}.{mode}" for name, algorithm in ALGORITHMS.items() for mode in modes_of(algorithm)}
    assert shown.keys() == {"graphkit.list", *generated}
    assert shown["graphkit.mcl.stream"].startswith(ALGORITHMS["mcl"].description)
    listed = dict(cypher("CALL graphkit.list() YIELD name, options RETURN name, options"))
    assert listed.keys() == ALGORITHMS.keys()
    assert (listed["mcl"]["inflation"], listed["bisect"]["minShare"], listed["mcl"]["randomSeed"]) == (2.0, 0.25, 0)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_all_modes_equal_python(club, cypher, name):
    algorithm = ALGORITHMS[name]
    options = {option: value for option, value in REQUIRED.items() if option in algorithm.options}
    options |= {"features": ["place"]} if algorithm.needs_points else {}
    options |= {"dead_ends": "stay"} if "dead_ends" in algorithm.options else {}
    config = {camel_case(option): value for option, value in options.items()}
    cypher("MATCH (node) SET node.club = node.name % 3, node.place = [1.0, node.name % 3]")
    before = club.properties()
    result = algorithm.run(club.driver, **options)
    columns = {column: values.tolist() for column, values in result.columns().items()}
    expected = dict(zip(result.ids, map(list, zip(*columns.values(), strict=True)), strict=True))

    yielded = ", ".join(columns)
    rows = cypher(
        f"CALL graphkit.{name}.stream($c) YIELD node, {yielded} RETURN elementId(node), [{yielded}]", c=config
    )
    assert dict(rows) == expected
    [[summary]] = cypher(f"CALL graphkit.{name}.stats($c) YIELD summary RETURN summary", c=config)
    assert summary | {"input": None} == result.summary() | {"input": None}
    assert club.properties() == before

    counts = cypher(f"CALL graphkit.{name}.write($c) YIELD nodeCount, nodePropertiesWritten", c=config)
    assert counts == [[34, 34 * len(columns)]]
    from_cypher = club.properties()
    gk.write(result, club.driver, overwrite=True)
    assert repr(sorted(club.properties()[0].items())) == repr(sorted(from_cypher[0].items()))
    assert club.properties() == from_cypher


@pytest.mark.parametrize(
    ("config", "value"),
    [
        ("", 1.187107302),
        ("{relationshipWeightProperty: null}", 0.468525227),
        ("{relationshipWeightProperty: 'double', nodeLabels: 'Node', relationshipTypes: ['*']}", 2 * 1.187107302),
        ("{relationshipTypes: ['LINK'], randomSeed: 3, concurrency: 1}", 1.187107302),
    ],
)
def test_weights(club, cypher, config, value):
    cypher("MATCH ()-[link]->() SET link.double = 2 * link.weight")
    assert cypher(f"CALL graphkit.fiedler.stats({config}) YIELD summary RETURN summary.value") == [
        [pytest.approx(value)]
    ]


def test_labels_and_types_select(club, cypher):
    cypher("MATCH (a {name: 0}), (b {name: 33}) CREATE (a)-[:LINK]->(:Dog), (a)-[:HATES]->(b), (:Cat)")
    query = "CALL graphkit.mcl.stats($config) YIELD nodeCount, relationshipCount"
    assert cypher(query, config={}) == [[36, 80]]
    assert cypher(query, config={"nodeLabels": ["Node", "Cat"], "relationshipTypes": ["LINK"]}) == [[35, 78]]


def test_node_weights(driver, cypher):
    store = Neo4j(driver)
    store.load_networkx(nx.path_graph(6))
    store.set(0, "load", 5)
    query = "CALL graphkit.bisect.stream({cut: 'median', nodeWeightProperty: 'load'}) YIELD node, side WHERE side = 1"
    assert cypher(f"{query} RETURN node.name") == [[0]]


def test_listed_edges(driver, cypher):
    cypher(
        "UNWIND [['a', 'b', 'c'], ['a', 'b', 'c'], ['c', 'd'], ['d', 'e', 'f'], ['d', 'e', 'f']] AS cast "
        "CREATE (film:Film) FOREACH (name IN cast | MERGE (p:Person {name: name}) CREATE (p)-[:ACTED_IN]->(film))"
    )
    rows = cypher("""
        MATCH (a:Person)-[:ACTED_IN]->()<-[:ACTED_IN]-(b) WHERE a <> b
        WITH a, b, count(*) AS films WITH collect([a, b, films]) AS edges
        CALL graphkit.bisect.stream({edges: edges}) YIELD node, side
        WITH side, node.name AS name ORDER BY name WITH side, collect(name) AS names RETURN names""")
    assert sorted(rows) == [[["a", "b", "c"]], [["d", "e", "f"]]]


def test_write_property_names_picks_and_renames(club, cypher):
    cypher("CALL graphkit.fiedler.write({writeProperty: 'a `b`'})")
    cypher("CALL graphkit.analyze.write({writeProperty: {side: '쪽', community: 'group'}})")
    assert club.properties()[0].keys() == {"a `b`", "쪽", "group"}


def test_an_existing_property_stops_the_whole_write(club, cypher):
    club.set(33, "side", "port")
    before = club.properties()
    with pytest.raises(ClientError, match="already have 'side'"):
        cypher("CALL graphkit.analyze.write()")
    assert club.properties() == before
    cypher("CALL graphkit.analyze.write({overwrite: true})")
    assert club.properties()[33]["side"] in (0, 1)


def test_it_works_in_the_callers_transaction(club):
    with club.driver.session() as session, session.begin_transaction() as transaction:
        transaction.run("CREATE (:Fresh)-[:NEW]->(:Fresh)")
        call = "CALL graphkit.mcl.write({nodeLabels: ['Fresh', 'Node'], relationshipTypes: ['NEW']}) YIELD nodeCount"
        assert transaction.run(call).value() == [36]
        assert transaction.run("MATCH (node) RETURN count(node.community)").value() == [36]
        transaction.rollback()
    assert club.properties() == {node: {} for node in range(34)}


def test_a_reader_cannot_write(club):
    with club.driver.session(default_access_mode=READ_ACCESS) as session:
        assert len(session.run("CALL graphkit.mcl.stream()").values()) == 34
        with pytest.raises(ClientError, match=r"(?i)read"):
            session.run("CALL graphkit.mcl.write()").consume()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("mcl.stream({inflaton: 2})", "no option 'inflaton'. Did you mean 'inflation'"),
        ("mcl.stream({seed: 2})", "Did you mean 'randomSeed'"),
        ("mcl.stream({python: '/bin/sh'})", "no option 'python'"),
        ("mcl.stream({inflation: 'high'})", "inflation must be a number"),
        ("bisect.stream({minShare: 2})", "minShare must be"),
        ("partition.stats()", "needs the option 'parts'"),
        ("partition.stats({parts: 99})", "the graph has 34"),
        ("mcl.stream({nodeLabels: ['Nod']})", "Did you mean 'Node'"),
        ("mcl.stream({relationshipWeightProperty: 'score'})", "'score'. Present: 'odd', 'weight'"),
        ("mcl.stream({relationshipWeightProperty: 'odd'})", "has weight 'heavy'"),
        ("mcl.stream({nodeWeightProperty: 'load'})", "'load'. Present: 'name'"),
        ("mcl.stream({edges: [[1, 2]]})", r"edges\[0\] must be"),
        ("mcl.stream({edges: null})", "edges must be a list"),
        ("mcl.stream({edges: []})", "selection is empty"),
        ("analyze.write({writeProperty: 'x'})", "must be a map here"),
        ("mcl.write({writeProperty: {comunity: 'x'}})", "Did you mean 'community'"),
    ],
)
def test_mistakes_are_named(club, cypher, call, message):
    cypher("MATCH ()-[link]->() SET link.odd = 'heavy'")
    with pytest.raises(ClientError, match=message):
        cypher(f"CALL graphkit.{call}")
    assert cypher("CALL graphkit.mcl.stats() YIELD nodeCount") == [[34]]


@pytest.mark.parametrize(("key", "fits"), [("maxNodes", 34), ("maxRelationships", 78)])
def test_a_graph_past_the_limit_is_refused(club, cypher, configure, key, fits):
    configure(key, fits - 1)
    with pytest.raises(ClientError, match=f"past the limit of {fits - 1} .*{key}"):
        cypher("CALL graphkit.mcl.stats()")
    configure(key, fits)
    assert cypher("CALL graphkit.mcl.stats() YIELD nodeCount") == [[34]]


def test_an_explicit_directed_false_gives_the_undirected_walk(driver, cypher):
    cypher("CREATE (a {name: 0})-[:L]->({name: 1})-[:L]->(c {name: 2})-[:L]->(a), (a)-[:L]->({name: 3})")
    rows = cypher(
        "CALL graphkit.randomWalk.stream({directed: false}) YIELD node, stationary RETURN node.name, stationary"
    )
    assert dict(rows) == pytest.approx({0: 3 / 8, 1: 2 / 8, 2: 2 / 8, 3: 1 / 8})


def test_a_list_that_is_cut_short_says_so(driver, cypher):
    Neo4j(driver).load_networkx(nx.path_graph(102))
    [[summary]] = cypher("CALL graphkit.connectivity.stats() YIELD summary RETURN summary")
    assert (summary["bridge_count"], len(summary["bridges"]), summary["bridges_partial"]) == (101, 100, True)
    assert (len(summary["articulation_points"]), summary["articulation_points_partial"]) == (100, False)
