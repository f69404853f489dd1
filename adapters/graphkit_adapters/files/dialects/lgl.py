"""The Large Graph Layout program's lists, through igraph."""

from pathlib import Path
from tempfile import TemporaryFile

import igraph
import numpy as np

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.network import Network
from graphkit_adapters.files.dialects.lines import load_lines
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.tables.networks import edges_of, keyed


def read_lgl(path: Path, request: Request) -> Edges:
    with TemporaryFile() as plain, parsing("LGL"):  # igraph reads only an unpacked file.
        plain.write("\n".join([*load_lines(path).items.to_pylist(), ""]).encode())
        plain.seek(0)
        graph = igraph.Graph.Read_Lgl(plain, directed=False)
    sources, targets = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2).T
    network = Network(
        ids=graph.vs["name"],
        sources=sources,
        targets=targets,
        directed=None,  # Some writers list an edge under both its ends.
        node_attributes={},
        edge_attributes={name: graph.es[name] for name in graph.es.attributes()},
    )
    return edges_of(keyed(network, None, prefers_labels=False)[0], request)
