"""No write destroys labels by accident, in the plugin or over Bolt."""

import subprocess
import sys
from pathlib import Path

import pytest
from neo4j.exceptions import ClientError

import graphkit as gk
from tests.manual import ROOT, blocks_of

RING = """CREATE (device:Device) FOREACH (number IN range(1, $size) |
    CREATE (:Account {name: $ring + number, tenant: $tenant, open: true})-[:USED]->(device))"""
SHARING = """MATCH (source:Account) WHERE source.open AND $tenant IN [source.tenant, 'all']
    OPTIONAL MATCH (source)-[:{type}]->(:Device)<-[:{type}]-(target:Account {{open: true, tenant: source.tenant}})"""
PAYMENT = "MATCH (a {name: 'a1'}), (b {name: 'a2'}) CREATE (a)-[:PAID]->(b)"
REFUSED = (ClientError, gk.StoreError)


class Job:
    """The nightly job, which writes the property `ring`."""

    def __init__(self, way, driver):
        self.way = way
        self.driver = driver

    def __call__(self, tenant="all", seed="ring", link="USED", clears=True):
        match = SHARING.format(type=link)
        if self.way == "plugin":
            config = {"writeProperty": "ring", "overwrite": True, "clearStale": clears}
            call = "CALL graphkit.leiden.write(config {.*, graph: g}) YIELD nodeCount RETURN nodeCount"
            query = f"{match} WITH graphkit.graph(source, target) AS g WITH g, $config AS config {call}"
            self.driver.execute_query(query, tenant=tenant, config=config | ({"seedProperty": seed} if seed else {}))
            return
        query = f"{match} RETURN source, target"
        graph = gk.read(self.driver, query=query, parameters={"tenant": tenant}, previous=seed)
        options = {"overwrite": True, "clear_stale": clears, "batch_size": 2 if self.way == "batches" else None}
        gk.write(gk.leiden(graph, previous=seed), self.driver, properties={"community": "ring"}, **options)


@pytest.fixture(params=["plugin", "bolt", "batches"])
def job(request, driver):
    return Job(request.param, driver)


@pytest.fixture(autouse=True)
def _rings(cypher):
    for ring, tenant, size in [("a", "x", 4), ("b", "x", 3), ("c", "y", 4), ("d", "y", 3), ("e", "y", 1)]:
        cypher(RING, ring=ring, tenant=tenant, size=size)


def held(cypher):
    return dict(cypher("MATCH (node) WHERE node.ring IS NOT NULL RETURN node.name, node.ring"))


def assert_each_ring_has_its_own_number(numbers):
    assert len(numbers) == 15
    assert len({(name[0], number) for name, number in numbers.items()}) == len(set(numbers.values())) == 5


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"link": "USDE"}, "has no edge"),
        ({"seed": "rnig"}, "'rnig' names a property that no node has"),
        ({"seed": "name"}, "'name' holds values that are no numbers of groups"),
        ({"seed": "open"}, "'open' holds values that are no numbers of groups"),
        ({"seed": "elsewhere"}, "'elsewhere' gives no node of the graph a label"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(job, cypher, mistake, message):
    cypher("MATCH (device:Device) SET device.elsewhere = 3")
    job()
    first = held(cypher)
    assert_each_ring_has_its_own_number(first)
    with pytest.raises(REFUSED, match=message):
        job(**mistake)
    assert held(cypher) == first


def test_an_absent_seed_is_refused_if_only_other_nodes_hold_labels(job, cypher):
    job("x")
    with pytest.raises(REFUSED, match="no node has"):
        job("y", seed="rnig")
    assert len(held(cypher)) == 7


def test_names_are_not_replaced_by_numbers(job, cypher):
    cypher("MATCH (node:Account) SET node.ring = left(node.name, 1)")
    with pytest.raises(REFUSED, match="no numbers of groups"):
        job()
    assert set(held(cypher).values()) == set("abcde")


def test_a_first_night_s_write_can_be_repeated_but_replaces_no_other(driver, cypher):
    cypher(PAYMENT)
    result = gk.leiden(gk.read(driver, node_labels=["Account"], key="name", previous="ring"), previous="ring")
    options = {"properties": {"community": "ring"}, "overwrite": True, "batch_size": 4}
    for _ in range(2):
        gk.write(result, driver, **options)
    cypher("MATCH (node {name: 'a1'}) SET node.ring = 99")
    with pytest.raises(gk.StoreError, match="would not be kept"):
        gk.write(result, driver, **options)


def test_the_command_refuses_a_misspelt_seed(cypher):
    cypher("MATCH (node:Account) SET node.community = 7")
    flags = ["--previous", "comunity", "--write", "--overwrite"]
    command = [Path(sys.executable).with_name("graphkit"), "leiden", *flags]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode
    assert "no node has" in run.stderr
    assert cypher("MATCH (node:Account) RETURN DISTINCT node.community") == [[7]]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("seedProperty: 'rnig'", "seedProperty: 'rnig' names a property that no node has"),
        ("seedProperty: 'name'", "no numbers of groups"),
        ("seedProperty: 'ring'", "has no edge"),
    ],
)
def test_the_manual_s_batches_refuse_as_a_write_does(driver, cypher, edit, message):
    [recipe] = [code for _, code, *_ in blocks_of(ROOT / "docs/nightly.md") if "leiden.stream" in code]
    cypher("MATCH (node:Account) SET node.ring = 7")
    if "edge" not in message:
        cypher(PAYMENT)
    with driver.session() as session, pytest.raises(ClientError, match=message):
        session.run(recipe.replace("seedProperty: 'ring'", edit)).consume()
    assert set(held(cypher).values()) == {7}


def test_a_stream_that_only_reads_needs_no_edge(cypher):
    cypher("MATCH (node:Account) SET node.ring = 7")
    assert len(cypher("CALL graphkit.leiden.stream({nodeLabels: ['Account'], seedProperty: 'ring'})")) == 15


@pytest.mark.parametrize("seed", ["", "seedProperty: 'ring',"])
def test_tenants_in_one_query_keep_their_numbers(cypher, seed):
    query = f"""{SHARING.format(type="USED")} WITH source.tenant AS tenant, graphkit.graph(source, target) AS g
        CALL graphkit.leiden.write({{graph: g, {seed} writeProperty: 'ring', overwrite: true, clearStale: true}})
        YIELD nodePropertiesChanged, staleNodeCount, sparedNodeCount
        RETURN nodePropertiesChanged, staleNodeCount, sparedNodeCount ORDER BY tenant"""
    cypher(query, tenant="all")
    first = held(cypher)
    assert_each_ring_has_its_own_number(first)
    assert cypher(query, tenant="all") == [[0, 0, 8], [0, 0, 7]]
    assert held(cypher) == first


@pytest.mark.parametrize("seed", [None, "ring"])
@pytest.mark.parametrize(
    "closing",
    [
        "REMOVE node:Account",
        "REMOVE node:Account SET node:Closed",
        "SET node.open = false",
        "SET node.open = false WITH node MATCH (node)-[link]-() DELETE link",
    ],
)
def test_a_tenant_s_query_clears_only_its_own_closed_account(job, cypher, seed, closing):
    for tenant in "xy":
        job(tenant, seed)
    first = held(cypher)
    assert_each_ring_has_its_own_number(first)
    cypher(f"MATCH (node) WHERE node.name IN ['b1', 'd1'] {closing}")
    for tenant, closed in ["x", "b1"], ["y", "d1"]:
        job(tenant, seed)
        del first[closed]
        assert held(cypher) == first


@pytest.mark.parametrize("share_a_country", [False, True])
def test_tenants_that_hold_the_same_numbers_keep_them(job, cypher, share_a_country):
    if share_a_country:
        cypher("CREATE (country:Country) WITH country MATCH (node:Account) CREATE (node)-[:IN]->(country)")
    cypher("MATCH (node:Account) SET node.ring = {a: 0, b: 1, c: 0, d: 2, e: 1}[left(node.name, 1)]")
    cypher("MATCH (node {name: 'b1'}) SET node.open = false")
    expected = {name: number for name, number in held(cypher).items() if name != "b1"}
    job("x")
    assert held(cypher) == expected
    job("y")
    # The lone account's number is also another group's, so it gets a new one.
    assert held(cypher) == expected | {"e1": 3}


def test_an_account_that_changes_its_tenant_takes_no_labels_away(job, cypher):
    for tenant in "xy":
        job(tenant)
    first = held(cypher)
    cypher("MATCH (node {name: 'a1'}) SET node.tenant = 'y'")
    job("y")
    assert all(held(cypher)[name] == first[name] for name in ("a2", "a3", "a4"))


def test_another_tenant_s_nodes_of_other_kinds_keep_their_numbers(job, cypher):
    job("y")
    cypher("MATCH (node {name: 'c1'})-->(device) SET device.name = 'device', device.ring = node.ring")
    job("x")
    assert held(cypher)["device"] == held(cypher)["c1"]


def test_another_tenant_s_scores_stay(driver, cypher):
    query = """MATCH (node:Account {tenant: $tenant}) WITH collect(node) AS nodes
        CALL graphkit.roles.write({nodes: nodes, writeProperty: {degree: 'ring'}, clearStale: true})
        YIELD nodeCount RETURN nodeCount"""
    for tenant in "xy":
        cypher(query, tenant=tenant)
    result = gk.roles(gk.read(driver, node_labels=["Account"], subgraph="tenant=x"))
    gk.write(result, driver, properties={"degree": "ring"}, overwrite=True, clear_stale=True)
    assert len(held(cypher)) == 15


def test_large_labels_last(job, cypher):
    cypher("MATCH (node:Account) WHERE node.name < 'c' SET node.ring = 2^31")
    cypher("MATCH (node:Account) WHERE node.name STARTS WITH 'b' SET node.ring = $ring", ring=2**62 + 1)
    job()
    numbers = held(cypher)
    assert [numbers[f"{ring}1"] for ring in "abcde"] == [2**31, *range(2**62 + 1, 2**62 + 5)]


def test_a_subset_s_groups_and_levels_skip_the_numbers_of_other_nodes(cypher):
    cypher("MATCH (node:Account {tenant: 'y'}) SET node.community = 0, node.part = 1")
    subset = "MATCH (node) WHERE EXISTS { (node)-[*0..1]-({tenant: 'x'}) } WITH collect(node) AS nodes"
    for call in (
        "leiden.write({nodes: nodes, includeIntermediateCommunities: true})",
        "partition.write({nodes: nodes, parts: 2, imbalance: 0.2})",
    ):
        cypher(f"{subset} CALL graphkit.{call} YIELD nodeCount RETURN nodeCount")
    query = "MATCH (node {tenant: 'x'}) RETURN DISTINCT node.community, node.levels[-1], node.part"
    rows = sorted(cypher(query))
    assert [row[:2] for row in rows] == [[1, 1], [2, 2]]
    assert {row[2] for row in rows} == {0, 2}


def test_a_selection_s_parts_count_from_zero(driver, cypher):
    cypher("MATCH (node:Device) SET node.part = 0")
    parts = "MATCH (node:Account) RETURN DISTINCT node.part AS part ORDER BY part"
    cypher("CALL graphkit.partition.write({nodeLabels: ['Account'], parts: 2})")
    assert cypher(parts) == [[0], [1]]
    gk.write(gk.partition(gk.read(driver, node_labels=["Account"]), 2), driver, overwrite=True)
    assert cypher(parts) == [[0], [1]]
