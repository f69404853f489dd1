"""pandas data frames with a row for each edge, or for each point."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from graphkit.adapter import Default, Request, is_instance
from graphkit.edges import Edges
from graphkit.errors import InvalidInput
from graphkit.points import Vectors
from graphkit_adapters.headers import column_notes, end_columns, feature_columns, weight_column
from graphkit_adapters.ordering import in_id_order

if TYPE_CHECKING:
    import pandas as pd


def accepts(store: object) -> bool:
    return is_instance(store, "pandas", "DataFrame")


def read(store: "pd.DataFrame", request: Request, *, ends: Sequence[str] | None = None) -> Edges:
    """Read a data frame of edges.

    Args:
        ends: The columns of an edge's source and target, where their names do not tell.
    """
    import pandas as pd

    names = [str(name) for name in store.columns]
    numeric = _numeric_columns(store)
    weight = weight_column(names, request)
    if len(names) >= 2 and store.columns.equals(pd.RangeIndex(len(names))):  # no header: read as a file is
        ends = ends or names[:2]
        weight = 2 if len(names) > 2 and isinstance(request.weight, Default) else weight
    source, target = end_columns(names, numeric, ends)

    sources, targets = store.iloc[:, source], store.iloc[:, target]
    if sources.dtype != targets.dtype:  # a common type would turn the id 1 into 1.0
        sources, targets = sources.astype(object), targets.astype(object)
    try:
        codes, distinct = pd.factorize(pd.concat([sources, targets]))
    except TypeError as error:
        raise InvalidInput(f"A node's id must be hashable: {error}.") from None
    if (codes < 0).any():
        raise InvalidInput(f"Row {store.index[int(codes.argmin()) % len(store)]} lacks one of its two nodes.")
    ids, positions = in_id_order(distinct.tolist())
    return Edges(
        ids=ids,
        sources=positions[codes[: len(store)]],
        targets=positions[codes[len(store) :]],
        weights=None if weight is None else store.iloc[:, weight].to_numpy(),
        place=lambda record: f"Row {store.index[record]}",
        notes=column_notes(names, numeric, (source, target, weight)),
    )


def read_points(store: "pd.DataFrame", features: Sequence[str] | None) -> Vectors:
    """Ids are the column `id`, or else the index. A cell may hold a vector."""
    names = [str(name) for name in store.columns]
    id_place, places, notes = feature_columns(names, _numeric_columns(store), features)
    ids = store.index if id_place is None else store.iloc[:, id_place]
    for node in ids[ids.duplicated()][:1]:
        raise InvalidInput(f"The id {node!r} comes twice.")
    return Vectors(
        tuple(ids.tolist()),
        {f"column {place} ({names[place]!r})": store.iloc[:, place].to_numpy() for place in places},
        notes,
    )


def _numeric_columns(store: "pd.DataFrame") -> list[int]:
    return [place for place, dtype in enumerate(store.dtypes) if dtype.kind in "biuf"]
