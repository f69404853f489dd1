"""Square SciPy sparse and NumPy matrices. Entry (i, j) is the weight from node i to node j."""

from typing import Any, cast

import numpy as np
from scipy.sparse import issparse

from graphkit.adapter import Request
from graphkit.model.edges import Edges, check_size
from graphkit.model.errors import InvalidInput


def accepts(store: object) -> bool:
    return issparse(store) or isinstance(store, np.ndarray)


def read(store: Any, request: Request) -> Edges:
    if store.ndim != 2 or store.shape[0] != store.shape[1]:
        raise InvalidInput(
            f"An adjacency matrix is square, but this has shape {store.shape}. "
            "Give edges as a data frame, and points to similarity_graph."
        )
    if store.dtype.kind not in "biuf":
        raise InvalidInput(f"An adjacency matrix holds real numbers, but this holds {store.dtype}.")
    check_size(store.shape[0], 0)
    weight = request.pick_weight(["weight"])
    request.pick_node_attributes([])
    if issparse(store):
        entries = cast(Any, store).tocoo()
        sources, targets, values = entries.row, entries.col, entries.data
    else:
        matrix = np.asarray(np.ma.filled(store, 0))
        sources, targets = np.nonzero(matrix)
        values = matrix[sources, targets]
    return Edges(
        ids=range(store.shape[0]),
        sources=sources,
        targets=targets,
        weights=values != 0 if weight is None else values,
        notes={"weight": weight},
    )
