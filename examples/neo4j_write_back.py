"""Load a network into Neo4j, write an analysis back, and query it.

Start `graphkit neo4j sandbox`, and export the three lines that it prints.
"""

import os

import neo4j
import networkx as nx

import graphkit as gk

auth = os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"]
with neo4j.GraphDatabase.driver(os.environ["NEO4J_URI"], auth=auth) as driver:
    driver.execute_query(
        """UNWIND $pairs AS pair
        MERGE (a:Character {name: pair[0]}) MERGE (b:Character {name: pair[1]})
        MERGE (a)-[:MEETS {weight: pair[2]}]->(b)""",
        pairs=list(nx.les_miserables_graph().edges(data="weight")),
    )

    graph = gk.read(driver, node_labels=["Character"], relationship_types=["MEETS"])
    gk.write(gk.analyze(graph), driver, overwrite=True)

    query = "MATCH (c:Character) RETURN c.community AS community, count(*), collect(c.name)[..3] ORDER BY community"
    for community, size, names in driver.execute_query(query).records:
        print(f"Community {community}: {size} characters, such as {', '.join(names)}")
