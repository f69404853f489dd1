"""Each store behind one interface: load records into it, and read node properties back."""

import igraph as ig
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import coo_array


class Store:
    """A record is (source, target, weight), with None for a missing weight."""

    oriented = True
    options = {}  # noqa: RUF012


class Networkx(Store):
    def __init__(self, graph_class):
        self.graph_class = graph_class
        self.oriented = graph_class().is_directed()

    def load(self, records, nodes=()):
        self.graph = self.graph_class()
        self.graph.add_nodes_from(nodes)
        self.graph.add_edges_from((a, b, {} if weight is None else {"weight": weight}) for a, b, weight in records)
        return self.graph

    def properties(self):
        return {node: dict(attributes) for node, attributes in self.graph.nodes.items()}

    def set(self, node, name, value):
        self.graph.nodes[node][name] = value

    def delete(self, node):
        self.graph.remove_node(node)


class Igraph(Store):
    def __init__(self, directed):
        self.oriented = directed

    def load(self, records, nodes=()):
        names = list(dict.fromkeys([*nodes, *(node for record in records for node in record[:2])]))
        index = {name: place for place, name in enumerate(names)}
        self.graph = ig.Graph(len(names), [(index[a], index[b]) for a, b, _ in records], directed=self.oriented)
        self.graph.vs["name"], self.graph.es["weight"] = names, [weight for _, _, weight in records]
        return self.graph

    def properties(self):
        return {
            vertex["name"]: {
                key: value for key, value in vertex.attributes().items() if key != "name" and value is not None
            }
            for vertex in self.graph.vs
        }

    def set(self, node, name, value):
        self.graph.vs[self.graph.vs["name"].index(node)][name] = value

    def delete(self, node):
        self.graph.delete_vertices(self.graph.vs["name"].index(node))


class Neo4j(Store):
    options = {"key": "name"}  # noqa: RUF012

    def __init__(self, driver):
        self.driver = driver

    def load(self, records, nodes=()):
        names = list(dict.fromkeys([*nodes, *(node for record in records for node in record[:2])]))
        index = {name: place for place, name in enumerate(names)}
        self.driver.execute_query(
            """UNWIND $names AS name CREATE (node:Node {name: name}) WITH collect(node) AS nodes
            UNWIND $records AS record WITH nodes[record[0]] AS a, nodes[record[1]] AS b, record[2] AS weight
            CREATE (a)-[:LINK {weight: weight}]->(b)""",
            names=names,
            records=[[index[a], index[b], weight] for a, b, weight in records],
        )
        return self.driver

    def load_networkx(self, graph):
        return self.load(list(graph.edges(data="weight")), graph)

    def properties(self):
        rows = self.driver.execute_query("MATCH (node) RETURN properties(node)").records
        return {row[0]["name"]: {key: value for key, value in row[0].items() if key != "name"} for row in rows}

    def set(self, node, name, value):
        self.driver.execute_query("MATCH (node {name: $node}) SET node += $new", node=node, new={name: value})

    def delete(self, node):
        self.driver.execute_query("MATCH (node {name: $node}) DETACH DELETE node", node=node)


class Frame(Store):
    def load(self, records):
        rows = [(a, b, 1 if weight is None else weight) for a, b, weight in records]
        return pd.DataFrame(rows, columns=["source", "target", "weight"])


class Arrow(Store):
    def __init__(self, convert):
        self.convert = convert

    def load(self, records):
        sources, targets, weights = zip(*records, strict=True)
        weights = [1.0 if weight is None else float(weight) for weight in weights]
        return self.convert(pa.table({"source": sources, "target": targets, "weight": weights}))


class Tuples(Store):
    def load(self, records):
        return [record[:2] if record[2] is None else record for record in records]


class AdjacencyList(Store):
    def load(self, records):
        neighbours = {}
        for a, b, weight in records:
            neighbours.setdefault(a, []).append((b, weight))
        return neighbours


class AnnData(Store):
    def __init__(self, anndata):
        self.anndata = anndata

    def load(self, records, nodes=()):
        names = list(dict.fromkeys([*nodes, *(node for record in records for node in record[:2])]))
        matrix = Matrix(coo_array.tocsr).load([(names.index(a), names.index(b), weight) for a, b, weight in records])
        self.data = self.anndata.AnnData(obs=pd.DataFrame(index=list(map(str, names))), obsp={"connectivities": matrix})
        self.data.obs.index = names  # The shared tests use numbers as ids, which the constructor turns into text.
        return self.data

    def properties(self):
        """Labels are stored as categories of text."""
        return {
            node: {name: int(cell) if str(cell).isdigit() else cell for name, cell in row.items() if pd.notna(cell)}
            for node, row in self.data.obs.assign(_=None).to_dict("index").items()
        }

    def set(self, node, name, value):
        self.data.obs.loc[node, name] = value

    def delete(self, node):
        self.data._inplace_subset_obs(self.data.obs_names != node)


class File(Store):
    def __init__(self, folder):
        self.path = folder / "edges.txt"

    def load(self, records):
        self.path.write_text("".join(f"{a} {b} {'' if weight is None else weight}\n" for a, b, weight in records))
        return self.path


class Matrix(Store):
    def __init__(self, convert):
        self.convert = convert

    def load(self, records):
        sources, targets, weights = zip(*records, strict=True)
        size = max(sources + targets) + 1
        values = np.array([1 if weight is None else weight for weight in weights], float)
        return self.convert(coo_array((values, (sources, targets)), shape=(size, size)))


def edges_of(graph):
    entries = graph.adjacency.tocoo()
    return {
        (graph.ids[a], graph.ids[b]): weight
        for a, b, weight in zip(entries.row, entries.col, entries.data.tolist(), strict=True)
    }


def both_ways(edges):
    return edges | {(b, a): weight for (a, b), weight in edges.items()}
