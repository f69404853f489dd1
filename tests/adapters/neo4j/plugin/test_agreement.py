"""The plugin and Bolt accept and refuse what Python does, and give the same answers."""

from math import inf, nan

import networkx as nx
import pytest
from neo4j.exceptions import ClientError

import graphkit as gk
from graphkit_adapters.neo4j.plugin.worker.interface import camel_case
from tests.stores import Neo4j

REFUSED = "refused"
NODES = list("abcdef")
BARBELL = [("a", "b", 2), ("b", "c", 2), ("c", "a", 2), ("d", "e", 2), ("e", "f", 2), ("f", "d", 2)]
LOOPS = [(node, node, 3) for node in NODES]
READ_OPTIONS = {"weight", "missing_weight", "transform", "ceiling", "parallel", "reciprocal", "directed", "node_weight"}
PAIRS = "MATCH (a:Node) OPTIONAL MATCH (a)-[link]->(b)"


def bridge(weight):
    return [*BARBELL, ("c", "d", weight)]


def case(name, records, is_accepted, values=None, **options):
    """`values` are the nodes' property `value`."""
    return pytest.param(records, values or [], options, is_accepted, id=name)


CASES = [
    case("plain", bridge(0.5), True),
    case("a null weight", bridge(None), True),
    case("a null weight, filled", bridge(None), True, missing_weight=9),
    case("a null weight, filled with 0", bridge(None), True, missing_weight=0),
    case("a zero weight", bridge(0), True),
    case("only zero weights", [(a, b, 0) for a, b, _ in BARBELL], False),
    case("a negative weight", bridge(-1), False),
    case("a negative weight, abs", bridge(-9), True, transform="abs"),
    case("a negative weight, pattern", bridge(-9), True, transform="pattern"),
    case("an infinite weight", bridge(inf), False),
    case("an infinite weight, capped", bridge(inf), False, ceiling=5),
    case("NaN", bridge(nan), False),
    case("NaN, filled", bridge(nan), True, missing_weight=9),
    case("text", bridge("heavy"), False),
    case("text that spells a number", bridge("2"), False),
    case("the text unweighted", bridge("unweighted"), False),
    case("text, unread", bridge("heavy"), True, weight=None),
    case("NaN, unread", bridge(nan), True, weight=None),
    case("a list", bridge([1, 2]), False),
    case("a truth value", bridge(True), True),
    case("a 64-bit weight", bridge(2**63 - 1), True),
    case("weights that overflow", [(a, b, 1e308) for a, b, _ in BARBELL], False),
    case("E-values", [(a, b, 1e-9) for a, b, _ in BARBELL], True, transform="neg-log10"),
    case("no E-values", BARBELL, False, transform="neg-log10"),
    case("a misspelt weight", BARBELL, False, weight="wieght"),
    case("repeats", bridge(3) * 2 + [("d", "c", 5)], True),
    case("repeats, other rules", bridge(3) * 2 + [("d", "c", 5)], True, parallel="max", reciprocal="sum"),
    case("no edges", [], True),
    case("loops", bridge(2) + LOOPS + LOOPS[:1], True),
    case("loops, directed", bridge(2) + LOOPS, True, directed=True),
    case("only loops", LOOPS, False),
    case("only loops, directed", LOOPS, True, directed=True),
    case("only loops of weight 0", [(node, node, 0) for node in NODES], True),
    case("an unknown option", BARBELL, False, resolutoin=2),
    case("an unknown transform", BARBELL, False, transform="log"),
    case("an option out of range", BARBELL, False, resolution=0),
    case("an option that is text", BARBELL, False, resolution="high"),
    case("an option that is NaN", BARBELL, False, resolution=nan),
    case("a fraction for a count", BARBELL, False, min_size=1.5),
    case("a truth value for a count", BARBELL, False, min_size=True),
    case("a negative random seed", BARBELL, False, seed=-1),
    case("no threads", BARBELL, False, threads=0),
    case("a negative missing weight", BARBELL, False, missing_weight=-1),
    case("node weights", BARBELL, True, [1, 2, None, 4, 5, 6], node_weight="value"),
    case("a negative node weight", BARBELL, False, [1, -2, 3, 4, 5, 6], node_weight="value"),
    case("a node weight that is text", BARBELL, False, [1, "2", 3, 4, 5, 6], node_weight="value"),
    case("absent node weights", BARBELL, False, node_weight="value"),
    case("seeds with gaps", BARBELL, True, [7, None, 7, -1, None, None], previous="value"),
    case("seeds that are all negative", BARBELL, True, [-1] * 6, previous="value"),
    case("seeds as floats and text", BARBELL, True, [7.0, 7, "7", "north", "north", 0.5], previous="value"),
    case("seeds that are truth values", BARBELL, True, [True] * 3 + [False] * 3, previous="value"),
    case("a seed that is NaN", BARBELL, True, [7, 7, nan, 3, 3, 3], previous="value"),
    case("seeds that are all NaN", BARBELL, False, [nan] * 6, previous="value"),
    case("seeds of 64 bits", BARBELL, True, [2**62 + 1] * 3, previous="value"),
    case("seeds that leave no room", BARBELL, False, [2**63 - 1] * 3, previous="value"),
    case("seeds that are lists", BARBELL, False, [[1, 2]] * 6, previous="value"),
    case("a number for the seeds", BARBELL, False, previous=3),
]


def in_python(source, options, **selection):
    reading = {name: value for name, value in options.items() if name in READ_OPTIONS}
    own = {name: value for name, value in options.items() if name not in READ_OPTIONS}
    if isinstance(seed := own.get("previous"), str):
        reading |= {"previous": seed} if selection else {"node_attributes": [seed]}
    try:
        result = gk.leiden(gk.read(source, **reading, **selection), **own)
    except gk.GraphkitError:
        return REFUSED
    return answer(result.summary(), dict(zip(result.ids, result.labels.tolist(), strict=True)))


def in_cypher(cypher, options, gather, key):
    query = f"""{PAIRS} WITH {gather} AS g WITH $config AS given, g WITH given {{.*{key}}} AS config
        CALL graphkit.leiden.stats(config) YIELD summary
        CALL graphkit.leiden.stream(config) YIELD node, community RETURN summary, collect([node.name, community])"""
    try:
        [[summary, labels]] = cypher(query, config={camel_case(name): value for name, value in options.items()})
    except ClientError as error:
        if "graphkit.Refusal" not in error.message:
            raise
        return REFUSED
    return answer(summary, dict(labels))


def answer(summary, labels):
    """Without earlier labels, the numbers of groups of one size follow the order of the nodes in the store."""
    groups = {frozenset(node for node in labels if labels[node] == label) for label in labels.values()}
    return {
        "edges": summary["edge_count"],
        "modularity": round(summary["modularity"], 9),
        "history": summary.get("history"),
        "numbers": set(labels.values()),
        "groups": groups,
        "changes": {name: count for name, count in summary["input"].items() if count and type(count) is int},
    }


@pytest.mark.parametrize(("records", "values", "options", "is_accepted"), CASES)
def test_every_way_in_agrees_with_python(driver, cypher, records, values, options, is_accepted):
    network, store = nx.MultiDiGraph(), Neo4j(driver)
    network.add_nodes_from(NODES)
    network.add_weighted_edges_from(records)
    store.load(records, NODES)
    for node, value in zip(NODES, values, strict=False):
        network.nodes[node]["value"] = value
        store.set(node, "value", value)
    expected = in_python(network, options)
    assert (expected != REFUSED) == is_accepted
    query = f"{PAIRS} RETURN a AS source, b AS target, link.weight AS weight"
    answers = {
        "Bolt": in_python(driver, options, key="name"),
        "Bolt query": in_python(driver, options, key="name", query=query),
        "plugin": in_cypher(cypher, options, "count(*)", ""),
        "plugin graph": in_cypher(cypher, options, "graphkit.graph(a, b, link.weight)", ", graph: g"),
        "plugin edges": in_cypher(cypher, options, "collect([a, b, link.weight])", ", edges: g"),
    }
    if "weight" in options and records == bridge("heavy"):
        # The aggregation gets the text before any procedure can say that it wants no weights.
        assert answers.pop("plugin graph") == REFUSED
    assert {way: given for way, given in answers.items() if given != expected} == {}


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("link.wieght AS weight", {}, "null for every edge"),
        ("link.wieght AS weight", {"missing_weight": 2}, "null for every edge"),
        ("link.wieght AS strength", {"weight": "strength"}, "null for every edge"),
        ("link.weight AS wieght", {}, "returns 'wieght'.*no column 'weight'"),
    ],
)
def test_a_query_s_misspelt_weight_is_refused(driver, column, options, message):
    Neo4j(driver).load(BARBELL)
    query = f"MATCH (source)-[link]->(target) RETURN source, target, {column}"
    with pytest.raises(gk.InvalidInput, match=message):
        gk.read(driver, query=query, **options)
    assert set(gk.read(driver, query=query, weight=None).weights) == {1}
