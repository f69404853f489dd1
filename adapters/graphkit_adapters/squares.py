"""Square tables, in a file or a data frame: which are adjacency matrices, and their edges."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit.model.graph import Ids
from graphkit_adapters.headers import are_default_names, named_ends, names_weight, numbered_ends


def is_adjacency(values: NDArray[np.float64], names: Sequence[str] | None, labels: Sequence[str] | None) -> bool:
    """Return whether a square of numbers, with these labels on its columns and rows, is an adjacency matrix.

    Its shape alone does not tell, since three edges with their weights are a square too.
    """
    size, values = len(values), np.nan_to_num(values)
    if names is not None and are_default_names(names):
        names = labels = None
    if names is not None and labels is not None and matching_columns(names, labels):
        return True
    if names is not None and (named_ends(names) or numbered_ends(names) or names_weight(names)):
        return False
    is_hollow, is_symmetric = not values.diagonal().any(), np.array_equal(values, values.T)
    if names is not None or labels is not None:
        return is_hollow + is_symmetric + (size > 3) >= 2 and size > 2
    if size > 3:
        return is_hollow or is_symmetric or not (np.diff(values[:, 0]) == 1).all()  # or its rows start with their ids
    if (values[:, :2] % 1).any():
        return is_hollow or is_symmetric
    if size == 3 and (np.isin(values, (0, 1)).all() or (is_hollow and is_symmetric)):
        return True
    if size == 3 and is_hollow:
        raise InvalidInput(
            "These three rows may be edges or an adjacency matrix. For edges, name their columns with the option "
            "ends. For a matrix, give a NumPy array, or a file with the format adjacency-matrix."
        )
    return False


def matching_columns(names: Sequence[str], labels: Sequence[str]) -> list[int] | None:
    """Return the column of each row's label, or None unless the rows and columns have the same labels."""
    places = {name: place for place, name in enumerate(names)}
    if len(places) == len(labels) and places.keys() == set(labels):
        return [places[label] for label in labels]
    # R's read.csv turns the column "1 a" into "X1.a".
    plain = [re.sub(r"^X(?=[\d.])|\W", "", label) for label in (*names, *labels)]
    return list(range(len(names))) if plain[: len(names)] == plain[len(names) :] else None


def matrix_edges(
    values: NDArray[np.float64], names: Sequence[str] | None, labels: Sequence[str] | None, ids: Ids, request: Request
) -> Edges:
    """Rows are sources. An empty cell, which is NaN here, is no edge unless the user gave it a weight."""
    if names is not None and labels is not None and not are_default_names(names):
        if order := matching_columns(names, labels):
            values = values[:, order]
        elif not (are_default_names(labels) or list(labels) == [str(row + 1) for row in range(len(labels))]):
            stray = next((label for label in labels if label not in names), labels[0])
            raise InvalidInput(f"An adjacency matrix has the same labels on its rows and columns, unlike {stray!r}.")
    if len(set(ids)) < len(ids):
        raise InvalidInput("Two rows of the adjacency matrix have the same label.")
    weight = request.pick_weight(["weight"])
    request.pick_node_attributes([])
    is_empty = np.isnan(values) & (request.missing_weight is None)
    sources, targets = np.nonzero((values != 0) & ~is_empty)
    notes = {"read_as": "adjacency matrix", "weight": weight, "empty_cells_skipped": int(is_empty.sum())}
    return Edges(
        ids=ids, sources=sources, targets=targets, weights=values[sources, targets] if weight else None, notes=notes
    )


def labels_are_ids(names: Sequence[str] | None, labels: Sequence[str] | None) -> bool:
    """Return whether the rows' labels name the nodes. Row numbers give way to the columns' names."""
    if labels is None or names is None or are_default_names(names):
        return labels is not None
    return matching_columns(names, labels) is not None
