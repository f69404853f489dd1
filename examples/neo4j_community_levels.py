"""Build community nodes at two nested levels, as graph retrieval pipelines do before they summarise each one.

Start `graphkit neo4j sandbox`, and export the three lines that it prints.
"""

import os

import neo4j
import networkx as nx

LOAD = """
UNWIND $pairs AS pair
MERGE (a:Character {name: pair[0]}) MERGE (b:Character {name: pair[1]})
MERGE (a)-[:MEETS {weight: pair[2]}]->(b)
"""
# Depth 0 holds the communities and depth 1 their subgroups. A parent's row comes before those of its subgroups.
BUILD = """
CALL graphkit.leiden.groups({nodeLabels: ['Character'], relationshipTypes: ['MEETS'], maxDepth: 1})
YIELD depth, group, parent, size, members, leading_members
CREATE (community:Community {depth: depth, number: group, size: size, leaders: [each IN leading_members | each.name]})
FOREACH (member IN members | CREATE (member)-[:IN_COMMUNITY]->(community))
WITH community, depth, parent
MATCH (above:Community {depth: depth - 1, number: parent})
CREATE (community)-[:PART_OF]->(above)
"""
OUTLINE = """
MATCH (top:Community {depth: 0})
OPTIONAL MATCH (part:Community)-[:PART_OF]->(top)
WITH top, part ORDER BY part.number
RETURN top.size AS size, top.leaders, collect(part {.size, .leaders}) ORDER BY size DESC
"""

auth = os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"]
with neo4j.GraphDatabase.driver(os.environ["NEO4J_URI"], auth=auth) as driver:
    driver.execute_query(LOAD, pairs=list(nx.les_miserables_graph().edges(data="weight")))
    driver.execute_query("MATCH (:Character)-[:IN_COMMUNITY]->(earlier:Community) DETACH DELETE earlier")
    driver.execute_query(BUILD)
    outline = driver.execute_query(OUTLINE).records

for size, leaders, parts in outline:
    print(f"{size} around {', '.join(leaders)}")
    for part in parts:
        print(f"    {part['size']} around {', '.join(part['leaders'])}")
subgroups = [part["size"] for _, _, parts in outline for part in parts]
print(f"{sum(subgroups)} characters in {len(subgroups)} subgroups of {len(outline)} communities")
