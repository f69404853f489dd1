import graphkit as gk


def test_cypher_takes_every_option(club, cypher):
    cypher("MATCH (node) SET node.size = node.name % 3, node.team = CASE WHEN node.name IN [0, 33] THEN 'leaders' END")
    config = (
        "{parts: 4, objective: 'volume', nodeSize: 'size', hierarchy: [2, 2], together: 'team', fewNeighbors: true}"
    )
    options = {"objective": "volume", "node_size": "size", "hierarchy": [2, 2], "together": "team"}
    expected = gk.partition(club.driver, 4, few_neighbors=True, **options)
    rows = cypher(f"CALL graphkit.partition.stream({config}) YIELD node, part RETURN node.name, elementId(node), part")
    assert {id_: part for _, id_, part in rows} == dict(zip(expected.ids, expected.labels.tolist(), strict=True))
    assert len({part for name, _, part in rows if name in (0, 33)}) == 1
    [[summary]] = cypher(f"CALL graphkit.partition.stats({config}) YIELD summary RETURN summary")
    assert summary["hierarchy_cuts"] == list(expected.hierarchy_cuts)
