"""pandas data frames with a row for each edge, or for each point."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import Default, Request, is_instance
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit.model.graph import Ids
from graphkit.model.network import Network
from graphkit.model.points import Vectors
from graphkit.model.snapshots import Snapshot, detached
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
    source, target, weight = used = _columns_in_use(store, request, ends)
    ids, sources, targets = _numbered(store, source, target)
    return Edges(
        ids=ids,
        sources=sources,
        targets=targets,
        weights=None if weight is None else store.iloc[:, weight].to_numpy(),
        place=lambda record: f"Row {store.index[record]}",
        notes=column_notes([str(name) for name in store.columns], _numeric_columns(store), used),
        original=Snapshot(partial(_network, ids, sources, targets, _other_columns(store, source, target))),
    )


def _columns_in_use(store: "pd.DataFrame", request: Request, ends: Sequence[str] | None) -> tuple[int, int, int | None]:
    """Return the places of the source, the target and the weight."""
    names = [str(name) for name in store.columns]
    weight = weight_column(names, request)
    if len(names) >= 2 and names == [str(place) for place in range(len(names))]:  # no header: read as a file is
        ends = ends or names[:2]
        weight = 2 if len(names) > 2 and isinstance(request.weight, Default) else weight
    return *end_columns(names, _numeric_columns(store), ends), weight


def network_of(store: "pd.DataFrame", source: int, target: int) -> Network:
    """Results that were pickled with their data frame name this function."""
    return _network(*_numbered(store, source, target), _other_columns(store, source, target))


def _other_columns(store: "pd.DataFrame", source: int, target: int) -> "list[pd.Series[Any]]":
    """The columns are copied, since the frame may change before an export."""
    import pandas as pd

    others = (column for place, (_, column) in enumerate(store.items()) if place not in (source, target))
    return [
        pd.Series(detached(column.tolist()), dtype=object, name=column.name)
        if column.dtype == object
        else column.copy()
        for column in others
    ]


def _network(
    ids: Ids, sources: NDArray[np.int32], targets: NDArray[np.int32], others: "list[pd.Series[Any]]"
) -> Network:
    attributes: dict[str, list[Any]] = {}
    for column in others:
        name = str(column.name)
        while name in attributes:  # A frame's columns may share a name.
            name += "_"
        attributes[name] = column.astype(object).where(column.notna(), None).tolist()
    return Network(
        ids=ids, sources=sources, targets=targets, directed=None, node_attributes={}, edge_attributes=attributes
    )


def _numbered(store: "pd.DataFrame", source: int, target: int) -> tuple[Ids, NDArray[np.int32], NDArray[np.int32]]:
    import pandas as pd

    sources, targets = store.iloc[:, source], store.iloc[:, target]
    if sources.dtype != targets.dtype:  # a common type would turn the id 1 into 1.0
        sources, targets = sources.astype(object), targets.astype(object)
    try:
        has_one_type = sources.dtype.kind in "iuf" or isinstance(sources.dtype, pd.StringDtype)
        codes, distinct = pd.factorize(pd.concat([sources, targets]), sort=has_one_type)
    except TypeError as error:
        raise InvalidInput(f"A node's id must be hashable: {error}.") from None
    if (codes < 0).any():
        raise InvalidInput(f"Row {store.index[int(codes.argmin()) % len(store)]} lacks one of its two nodes.")
    if has_one_type:
        return tuple(distinct.tolist()), codes[: len(store)].astype(np.int32), codes[len(store) :].astype(np.int32)
    ids, positions = in_id_order(distinct.tolist())
    return ids, positions[codes[: len(store)]], positions[codes[len(store) :]]


def read_points(store: "pd.DataFrame", features: Sequence[str] | None) -> Vectors:
    """Ids are the column `id`, or else the index. A cell may hold a vector."""
    names = [str(name) for name in store.columns]
    id_place, places, notes = feature_columns(names, _numeric_columns(store), features)
    ids = store.index if id_place is None else store.iloc[:, id_place]
    if repeated := ids[ids.duplicated()].tolist():
        raise InvalidInput(f"The id {repeated[0]!r} comes twice.")
    return Vectors(
        tuple(ids.tolist()),
        {f"column {place} ({names[place]!r})": store.iloc[:, place].to_numpy() for place in places},
        notes,
    )


def _numeric_columns(store: "pd.DataFrame") -> list[int]:
    return [place for place, dtype in enumerate(store.dtypes) if dtype.kind in "biuf"]
