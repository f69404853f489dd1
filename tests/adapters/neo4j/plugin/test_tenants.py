"""Tenants with no node label in common keep their values when one transaction or query writes them all."""

import pytest
from neo4j.exceptions import ClientError

TENANTS = ["Acme", "Globex", "Initech"]
CONFIG = {"seedProperty": "ring", "writeProperty": "ring", "overwrite": True, "clearStale": True}
ROWS = "MATCH (a)-[:PAID]-(b) WHERE a.tenant = tenant AND b.tenant = tenant"
GROUPED = f"UNWIND $tenants AS tenant {ROWS} WITH tenant, graphkit.graph(a, b) AS g"
WRITE = "CALL graphkit.leiden.write(config {.*, graph: g}) YIELD staleNodeCount AS stale, sparedNodeCount AS spared"
WRITE = f"WITH *, $config AS config {WRITE}"
ONE_TENANT = f"{ROWS} WITH graphkit.graph(a, b) AS g {WRITE} RETURN stale, spared"
EACH = "UNWIND $tenants AS tenant CALL (tenant) {{ {} }} {} RETURN stale, spared"
BY_LABEL = """WITH tenant, $config AS config CALL graphkit.leiden.write(config {.*, nodeLabels: [tenant]})
    YIELD staleNodeCount AS stale, sparedNodeCount AS spared RETURN stale, spared"""
IN_ONE_TRANSACTION = {
    "grouped": f"{GROUPED} {WRITE} RETURN stale, spared",
    "grouped, then subqueries": f"{GROUPED} CALL (g) {{ {WRITE} RETURN stale, spared }} RETURN stale, spared",
    "subqueries": EACH.format(ONE_TENANT, ""),
    "labels": EACH.format(BY_LABEL, ""),
}
BATCHES = "IN TRANSACTIONS OF 1 ROW"
IN_BATCHES = {
    "grouped, then batches": f"{GROUPED} CALL (g) {{ {WRITE} RETURN stale, spared }} {BATCHES} RETURN stale, spared",
    "batches": EACH.format(ONE_TENANT, BATCHES),
}
QUERIES = IN_ONE_TRANSACTION | IN_BATCHES
CLOSE = "MATCH (node {name: $name}) REMOVE node:Acme:Globex:Initech, node.tenant SET node:Closed"


def add_ring(cypher, tenant, ring):
    query = f"""UNWIND range(1, 4) AS number CREATE (node:{tenant} {{tenant: $tenant, name: $ring + number}})
        WITH collect(node) AS nodes UNWIND nodes AS a UNWIND nodes AS b
        WITH a, b WHERE a.name < b.name CREATE (a)-[:PAID]->(b)"""
    cypher(query, tenant=tenant, ring=ring)


@pytest.fixture(autouse=True)
def _rings(cypher):
    for tenant, rings in zip(TENANTS, ["ab", "cd", "ef"], strict=True):
        for ring in rings:
            add_ring(cypher, tenant, ring)


@pytest.fixture
def night(driver):
    def run(query, tenants=TENANTS, **config):
        with driver.session() as session:
            return session.run(query, tenants=tenants, config=CONFIG | config).values()

    return run


def held(cypher):
    return dict(cypher("MATCH (node) WHERE node.ring IS NOT NULL RETURN node.name, node.ring"))


def number_rings(cypher, numbers):
    cypher(
        "MATCH (node) SET node.ring = $numbers[left(node.name, 1)]", numbers=dict(zip("abcdef", numbers, strict=True))
    )
    return held(cypher)


def assert_rings_are_apart(numbers, count):
    assert len({(name[0], number) for name, number in numbers.items()}) == len(set(numbers.values())) == count


@pytest.mark.parametrize("form", QUERIES)
def test_numbers_last_over_two_nights(night, cypher, form):
    night(QUERIES[form])
    first = held(cypher)
    assert len(first) == 24
    assert_rings_are_apart(first, 6)
    cypher(CLOSE, name="c1")
    add_ring(cypher, "Acme", "g")
    add_ring(cypher, "Globex", "h")
    night(QUERIES[form])
    second = held(cypher)
    if form in IN_ONE_TRANSACTION:
        del first["c1"]
    assert {name: number for name, number in second.items() if name < "g"} == first
    assert len(second) == len(first) + 8
    assert_rings_are_apart(second, 8)


@pytest.mark.parametrize("form", QUERIES)
def test_tenants_that_hold_the_same_numbers_keep_them(night, cypher, form):
    first = number_rings(cypher, [1, 0, 0, 1, 1, 0])
    for tenants in (TENANTS, TENANTS[::-1]):
        night(QUERIES[form], tenants)
        assert held(cypher) == first


@pytest.mark.parametrize("form", QUERIES)
def test_a_write_without_a_seed_leaves_every_tenant_numbered(night, cypher, form):
    for _ in range(2):
        night(QUERIES[form], seedProperty=None)
        assert len(held(cypher)) == 24
        assert_rings_are_apart(held(cypher), 6)


@pytest.mark.parametrize("form", ["grouped", "grouped, then batches"])
def test_a_graph_s_nodes_are_spared_even_if_they_look_departed(night, cypher, form):
    cypher("MATCH (node) SET node:Account")
    cypher("MATCH (a {name: 'a1'}), (c {name: 'c1'}) CREATE (a)-[:KNOWS]->(c)")
    first = number_rings(cypher, [1, 0, 1, 2, 3, 4])
    assert night(QUERIES[form]) == [[0, 16]] * 3
    assert held(cypher) == first


@pytest.mark.parametrize("form", ["grouped", "subqueries"])
@pytest.mark.parametrize("skipped", TENANTS)
def test_a_tenant_that_is_passed_over_keeps_its_numbers(night, cypher, form, skipped):
    first = number_rings(cypher, range(6))
    query = QUERIES[form].replace(" AS g ", f" AS g WHERE tenant <> '{skipped}' ")
    assert len(night(query)) == 2
    assert held(cypher) == first


def test_statements_of_one_transaction_spare_each_other(driver, cypher):
    first = number_rings(cypher, range(6))
    with driver.session() as session, session.begin_transaction() as transaction:
        for tenant in TENANTS:
            transaction.run(QUERIES["grouped"], tenants=[tenant], config=CONFIG).consume()
    assert held(cypher) == first


def test_a_value_that_was_set_or_deleted_since_is_not_put_back(driver, cypher):
    first = number_rings(cypher, range(6))
    with driver.session() as session, session.begin_transaction() as transaction:
        transaction.run(QUERIES["grouped"], tenants=["Acme"], config=CONFIG).consume()
        transaction.run(f"{GROUPED} RETURN g.nodeCount", tenants=TENANTS).consume()
        transaction.run("MATCH (c {name: 'c1'}), (d {name: 'd1'}) SET c.ring = 9 DETACH DELETE d").consume()
    del first["d1"]
    assert held(cypher) == first | {"c1": 9}


@pytest.mark.parametrize("ending", ["commit", "rollback", "failure"])
def test_a_transaction_s_graphs_spare_nothing_in_another(driver, night, cypher, ending):
    first = number_rings(cypher, range(6))
    with driver.session() as session, session.begin_transaction() as transaction:
        transaction.run(QUERIES["grouped"], tenants=["Acme"], config=CONFIG).consume()
        transaction.run(f"{GROUPED} RETURN g.nodeCount", tenants=TENANTS).consume()
        if ending == "failure":
            with pytest.raises(ClientError, match="by zero"):
                transaction.run("RETURN 1 / $zero", zero=0).consume()
            transaction.close()
        else:
            getattr(transaction, ending)()
    assert held(cypher) == first
    cypher("MATCH (node:!Acme) REMOVE node:Globex:Initech SET node:Closed")
    assert night(QUERIES["grouped"], ["Acme"]) == [[16, 0]]


def test_a_subset_clears_the_rest_of_its_own_graph(night, cypher):
    first = number_rings(cypher, range(6))
    query = "MATCH (node:Acme) WITH collect(node) AS nodes MATCH (a)--(b) WITH nodes, graphkit.graph(a, b) AS g"
    assert night(f"{query} {WRITE.replace('graph: g', 'graph: g, nodes: nodes')} RETURN stale, spared") == [[16, 0]]
    assert held(cypher) == {name: number for name, number in first.items() if name < "c"}


def test_a_write_of_another_property_spares_nothing(night, cypher):
    first = number_rings(cypher, range(6))
    cypher(CLOSE, name="c1")
    night(f"CALL graphkit.components.write({{}}) YIELD nodeCount {QUERIES['grouped']}")
    del first["c1"]
    assert held(cypher) == first
