import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from neo4j.exceptions import ClientError
from neo4j.graph import Node

import graphkit as gk
from graphkit.model.errors import InvalidInput
from graphkit.model.tables import cells_of
from graphkit_adapters.neo4j.plugin.worker.interface import ALGORITHMS, camel_case, cypher_keys
from graphkit_adapters.neo4j.plugin.worker.spelling import in_cypher
from graphkit_adapters.neo4j.plugin.worker.tables import edge_table
from tests.contracts.test_algorithms import REQUIRED
from tests.stores import Neo4j

TABLES = [(name, table) for name, algorithm in ALGORITHMS.items() for table in algorithm.tables if table != "nodes"]


def as_in_python(cell):
    if isinstance(cell, list):
        return "; ".join(map(as_in_python, cell))
    return cell.element_id if isinstance(cell, Node) else cell


@pytest.mark.parametrize(("name", "table"), TABLES)
def test_rows_equal_the_tables_of_python(club, cypher, name, table):
    algorithm = ALGORITHMS[name]
    options = {option: value for option, value in REQUIRED.items() if option in algorithm.options}
    options |= {"features": ["place"]} if algorithm.needs_points else {}
    cypher("MATCH (node) SET node.club = node.name % 3, node.place = [1.0, node.name % 3]")
    result = algorithm.run(club.driver, **options)
    config = {camel_case(option): value for option, value in options.items()}
    rows = club.driver.execute_query(f"CALL graphkit.{name}.{table}($config)", config=config).records
    assert rows
    for column, values in result.table(table).items():
        expected = [None if cell == "" else cell for cell in cells_of(values)]
        assert [as_in_python(row[column]) for row in rows] == expected, column
    for row in rows:
        if table == "groups":
            members = np.array(result.ids)[result.group_labels() == row["group"]].tolist()
            assert [node.element_id for node in row["members"]] == members
        else:
            ends = [{node.element_id for node in each.nodes} for each in row["relationships"]]
            assert ends == [{row["source"].element_id, row["target"].element_id}] * (name != "suggestEdges")


def test_an_edge_has_all_the_selected_relationships_that_merged_into_it(cypher):
    cypher("""CREATE (a {name: 'a'})-[:LINE {n: 1}]->(b {name: 'b'}), (a)-[:LINE {n: 2}]->(b), (b)-[:LINE {n: 3}]->(a),
              (a)-[:ROAD {n: 4}]->(b), (a)-[:LINE {n: 5}]->(a), (b)-[:LINE {n: 6}]->({name: 'c'})""")
    query = """CALL graphkit.partition.edges($config) YIELD source, target, relationships
               UNWIND relationships AS each WITH source, target, each ORDER BY each.n
               WITH source, target, collect(each.n) AS numbers RETURN numbers ORDER BY numbers"""
    assert cypher(query, config={"parts": 3, "relationshipTypes": ["LINE"]}) == [[[1, 2, 3]], [[6]]]
    assert cypher(query, config={"parts": 3, "directed": True}) == [[[1, 2, 3, 4]], [[6]]]


def test_derived_and_suggested_edges_have_no_relationships(cypher):
    cypher("CREATE (a)-[:LINE]->()-[:LINE]->(c), (a)-[:LINE {weight: 0}]->(c)")
    assert cypher("CALL graphkit.suggestEdges.edges() YIELD relationships RETURN relationships") == [[[]]]
    derived = """MATCH (a)-[line]->(b) WHERE line.weight IS NULL WITH graphkit.graph(a, b) AS graph
                 CALL graphkit.connectivity.edges({graph: graph}) YIELD relationships RETURN relationships"""
    assert cypher(derived) == [[[]], [[]]]


def test_tables_are_whole_where_a_summary_is_cut_short(driver, cypher):
    Neo4j(driver).load_networkx(nx.star_graph(150))
    rows = cypher(
        "CALL graphkit.connectivity.edges() YIELD source, target, relationships, cut_off "
        "RETURN source.name + target.name, size(relationships), cut_off"
    )
    assert sorted(rows) == [[leaf, 1, 1] for leaf in range(1, 151)]


def test_tables_may_be_empty(cypher):
    cypher("CREATE (a)-[:LINE]->()-[:LINE]->()-[:LINE]->(a)")
    assert cypher("CALL graphkit.connectivity.edges()") == []
    assert cypher("CALL graphkit.leiden.groups({minSize: 4, maxDepth: 2})") == []


def test_a_hub_is_not_scanned_and_a_table_past_the_heap_is_refused():
    result, order = gk.connectivity(nx.star_graph(50)), np.arange(51)
    assert edge_table(result, {}, order, False, 50)["scanned"].tolist() == list(range(1, 51))
    with pytest.raises(InvalidInput, match="50 rows"):
        edge_table(result, {}, order, False, 49)


def test_make_up_by_a_property_or_a_column(cypher):
    cypher("CREATE ({name: 'x; y'})-[:L]->({name: 'x; y'})-[:L]->({name: 'z'})-[:L]->(), ({age: 1})-[:L]->({age: 2})")
    query = "YIELD commonest, commonest_share, leading_members RETURN commonest, commonest_share, size(leading_members)"
    assert cypher(f"CALL graphkit.components.groups({{by: 'name'}}) {query}") == [["x; y", 0.5, 3], [None, None, 2]]
    assert cypher(f"CALL graphkit.components.groups() {query}") == [[None, None, 3], [None, None, 2]]
    assert cypher(f"CALL graphkit.analyze.groups({{by: 'component'}}) {query}")[0][1] == 1
    leaders = """CALL graphkit.roles.groups({labels: 'name'}) YIELD label, leading_members
                 RETURN label, leading_members[0].name"""
    assert cypher(leaders) == [["x; y", "x; y"], ["z", "z"]]


def test_leidens_levels_nest(driver, cypher):
    Neo4j(driver).load_networkx(nx.grid_graph([400]))
    result = gk.leiden(driver)
    levels = dict(zip(result.ids, np.column_stack(result.levels).tolist(), strict=True))
    assert len(result.levels) > 2
    config = "{includeIntermediateCommunities: true}"
    assert (
        dict(cypher(f"CALL graphkit.leiden.stream({config}) YIELD node, levels RETURN elementId(node), levels"))
        == levels
    )
    assert cypher("CALL graphkit.leiden.stream() YIELD levels RETURN DISTINCT levels") == [[None]]
    rows = cypher("""CALL graphkit.leiden.groups({maxDepth: 99}) YIELD depth, group, parent, members
                     UNWIND members AS member RETURN elementId(member), depth, group, parent""")
    assert len(rows) == 400 * len(result.levels)
    for node, depth, group, parent in rows:
        assert [parent, group] == [None, *levels[node][::-1]][depth : depth + 2]
    cypher(f"CALL graphkit.leiden.write({config})")
    assert dict(cypher("MATCH (node) RETURN elementId(node), node.levels")) == levels
    again = "CALL graphkit.leiden.groups({seedProperty: 'community', maxDepth: 1}) YIELD depth, jaccard"
    assert cypher(f"{again} RETURN DISTINCT depth, jaccard IS NULL") == [[0, False], [1, True]]


def test_a_column_that_was_not_computed_is_null(club, cypher):
    assert cypher("CALL graphkit.analyze.stream() YIELD part RETURN DISTINCT part") == [[None]]
    assert cypher("CALL graphkit.mcl.groups() YIELD history, jaccard RETURN DISTINCT history, jaccard") == [
        [None, None]
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("randomWalk.stream({deadEnds: 'restart'})", "deadEnds: 'restart' needs"),
        ("randomWalk.stream()", "with deadEnds: stay"),
        ("mcl.stream({inflation: true})", "not true"),
        ("mcl.stream({inflation: null})", "not null"),
        ("mcl.stream({relationshipWeightProperty: 'min_share=True'})", "'min_share=True'"),
        ("mcl.stream({min_share: 1})", "no option 'min_share'"),
        ("mcl.stream({by: 'name'})", r"by belongs to graphkit\.mcl\.groups"),
        ("leiden.stream({maxDepth: 1})", "maxDepth belongs to"),
        ("mcl.groups({by: 'nam'})", "Did you mean 'name'"),
    ],
)
def test_errors_are_spelled_as_in_cypher(club, cypher, call, message):
    with pytest.raises(ClientError, match=message):
        cypher(f"CALL graphkit.{call}")


@given(st.lists(st.sampled_from(["min_share", "=", "True", "seed", " ", "'", '"', "\\", "\n"])).map("".join))
def test_users_text_is_never_respelled(text):
    message = "The graph's node {!r} has a weight: set {}."
    respelled = in_cypher(message.format(text, "weight=None or directed=True"), cypher_keys())
    assert respelled == message.format(text, "relationshipWeightProperty: null or directed: true")
    assert in_cypher(f"It is not {repr(text)[:-1]}", cypher_keys()) == f"It is not {repr(text)[:-1]}"
    assert in_cypher("It has 1 in min_size.", cypher_keys(), {"features": ["min_size"]}) == "It has 1 in min_size."


def test_rings_and_critical_lines(cypher):
    cypher("""UNWIND [['a', 'b', 'c'], ['d', 'e', 'f']] AS names CREATE (device:Device)
              FOREACH (name IN names | CREATE (:Account {name: name, active: true})-[:USED]->(device))""")
    rings = """MATCH (a:Account)-[:USED]->(:Device)<-[:USED]-(b:Account) WHERE a <> b AND a.active
               WITH graphkit.graph(a, b) AS shared
               CALL graphkit.leiden.write({graph: shared, seedProperty: 'ring', writeProperty: 'ring', overwrite: true})
               YIELD nodeCount RETURN nodeCount"""
    assert cypher(rings) == cypher(rings) == [[6]]
    cypher("MATCH (a {name: 'a'}), (d {name: 'd'}) CREATE (a)-[:LINE]->(d)")
    [[source, target, cut_off]] = cypher("""
        CALL graphkit.criticalEdges.edges({relationshipTypes: ['LINE']}) YIELD source, target, relationships, cut_off
        RETURN source.name, target.name, cut_off""")
    assert ({source, target}, cut_off) == ({"a", "d"}, 1)
