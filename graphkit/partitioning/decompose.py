"""What each process of a parallel job needs to know of a partition."""

import os
from pathlib import Path
from typing import Annotated

import numpy as np
from scipy.sparse import csr_array

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import undirected_graph
from graphkit.arguments.node_values import part_numbers
from graphkit.io import rank_folders
from graphkit.model.errors import InvalidOption
from graphkit.model.options import NodeValues, Range
from graphkit.model.subdomain import Subdomain
from graphkit.runtime.arrays import Longs
from graphkit.sparse.groups import group_count, members_by_group


@checked
def decompose(
    graph: object,
    labels: NodeValues,
    *,
    depth: Annotated[int, Range(at_least=0)] = 1,
    output: object = None,
    overwrite: bool = False,
) -> list[Subdomain]:
    """Give each part its owned nodes, its halo, a local numbering, and matching send and receive lists.

    Args:
        labels: Each node's part, such as the result of `partition`.
        depth: The number of layers of ghost nodes in each part's halo.
        output: For a mesh, a folder to create, with the files that each rank of a solver reads.
        overwrite: Replace an earlier decomposition in that folder.

    >>> import networkx as nx
    >>> left, right = decompose(nx.path_graph(4), [0, 0, 1, 1])
    >>> left.nodes.tolist(), left.send[1].tolist(), right.receive[0].tolist()
    ([0, 1, 2], [1], [2])
    """
    folder = Path(output).expanduser() if isinstance(output, str | os.PathLike) else None
    if folder:
        rank_folders.check_folder(folder, overwrite)
    elif output is not None:
        raise InvalidOption(f"output must be a folder's path, not a {type(output).__name__}.")
    graph = undirected_graph(graph, needs=[labels])
    parts = part_numbers(graph, labels, "labels", graph.node_count, may_lack=False)
    count, adjacency = group_count(parts), graph.adjacency
    starts, members, ranks = members_by_group(parts, count)
    local = np.full(graph.node_count, -1)  # reset after each part, so that no part costs a pass over all nodes
    sends: list[dict[int, Longs]] = [{} for _ in range(count)]
    subdomains = []
    for part in range(count):
        layers = _layers(adjacency, members[starts[part] : starts[part + 1]].astype(np.int64), depth, local)
        nodes = np.concatenate(layers)
        local[nodes] = np.arange(len(nodes))
        halo = nodes[len(layers[0]) :]
        receive = {other: local[halo[parts[halo] == other]] for other in np.unique(parts[halo]).tolist()}
        for other, places in receive.items():
            sends[other][part] = ranks[nodes[places]].astype(np.int64)
        distances = np.repeat(np.arange(len(layers), dtype=np.int32), [len(layer) for layer in layers])
        subdomains.append(
            Subdomain(part, nodes, len(layers[0]), distances, _among(adjacency, nodes, local), sends[part], receive)
        )
        local[nodes] = -1
    if folder:
        rank_folders.write_ranks(graph, subdomains, folder, overwrite)
    return subdomains


def _layers(adjacency: "csr_array[np.float64]", owned: Longs, depth: int, local: Longs) -> list[Longs]:
    layers = [owned]
    while len(layers) <= depth and len(layers[-1]):
        local[layers[-1]] = 0
        reached = adjacency[layers[-1]].indices
        layers.append(np.unique(reached[local[reached] < 0]).astype(np.int64))
    return layers


def _among(adjacency: "csr_array[np.float64]", nodes: Longs, local: Longs) -> "csr_array[np.float64]":
    rows = adjacency[nodes].tocoo()
    kept = local[rows.col] >= 0
    return csr_array((rows.data[kept], (rows.row[kept], local[rows.col[kept]])), shape=(len(nodes), len(nodes)))
