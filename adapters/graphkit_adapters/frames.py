"""Data frames of pandas, and tables with the Arrow interface, with a row for each edge, or for each point."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import Default, Request, is_instance
from graphkit.model.arrow import from_arrow, is_arrow
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput
from graphkit.model.graph import Ids
from graphkit.model.network import Network
from graphkit.model.points import Vectors
from graphkit.model.snapshots import Snapshot, detached
from graphkit_adapters.headers import are_default_names, column_notes, edge_columns, feature_columns
from graphkit_adapters.ordering import in_id_order, numbered_integers
from graphkit_adapters.squares import is_adjacency, labels_are_ids, matrix_edges

if TYPE_CHECKING:
    import pandas as pd


def accepts(store: object) -> bool:
    return is_instance(store, "pandas", "DataFrame") or is_arrow(store)


def read(store: "pd.DataFrame", request: Request, *, ends: Sequence[str] | None = None) -> Edges:
    """Read a data frame of edges, or an adjacency matrix.

    Args:
        ends: The columns of an edge's source and target, if they are not detected.
    """
    if isinstance(store := from_arrow(store), list):
        raise InvalidInput("This is a single column. Edges need a table, with columns for the source and the target.")
    if ends is None and (matrix := _matrix(store, request)):
        return matrix
    names, numeric = [str(name) for name in store.columns], _numeric_columns(store)
    by_position = are_default_names(names)
    if by_position and ends is None and isinstance(request.weight, Default) and len(numeric) == len(names) > 3:
        raise InvalidInput(
            f"A data frame of {len(names)} unnamed columns of numbers is no edge list, and is no adjacency matrix. "
            "Name an edge's columns with the option ends, or give points to read_points."
        )
    source, target, weight = used = edge_columns(names, numeric, request, ends, by_position)
    ids, sources, targets = _numbered(store, source, target)
    if weight is not None and request.missing_weight is None and (is_empty := store.iloc[:, weight].isna()).any():
        row = int(is_empty.argmax())
        raise InvalidInput(
            f"Row {store.index[row]}: edge {ids[sources[row]], ids[targets[row]]} has weight nan. "
            "Say what an empty weight stands for with the option missing_weight."
        )
    row_labels = store.index  # The frame itself may be freed before the graph is built.
    return Edges(
        ids=ids,
        sources=sources,
        targets=targets,
        weights=None if weight is None else store.iloc[:, weight].to_numpy(),
        place=lambda record: f"Row {row_labels[record]}",
        notes=column_notes(names, numeric, used),
        original=Snapshot(
            partial(_network, ids, sources, targets, _other_columns(store, source, target)), has_node_attributes=False
        ),
    )


def _matrix(store: "pd.DataFrame", request: Request) -> Edges | None:
    """The rows' labels are the index, or the first column, as `read_csv` leaves them."""
    if has_label_column := store.shape[1] == len(store) + 1:
        store = store.iloc[:, 1:].set_axis(store.iloc[:, 0].tolist())
    if not 0 < len(store) == store.shape[1] == len(_numeric_columns(store)):
        return None
    values = store.to_numpy(np.float64, na_value=np.nan)
    names, labels = list(map(str, store.columns)), list(map(str, store.index))
    if has_label_column and store.index.dtype.kind in "iuf" and names != labels:
        return None
    # pandas' own numbering is a range, so equal labels of another type were chosen, as networkx chooses them.
    is_labelled = names == labels and not any(is_instance(axis, "pandas", "RangeIndex") for axis in store.axes)
    if not (is_labelled or is_adjacency(values, names, labels)):
        return None
    ids = store.index if labels_are_ids(names, labels) else store.columns
    return matrix_edges(values, names, labels, tuple(ids.tolist()), request)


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
    if all(isinstance(end.dtype, np.dtype) and end.dtype.kind in "iu" for end in (sources, targets)):
        common = np.promote_types(cast(Any, sources.dtype), cast(Any, targets.dtype))
        if common.kind != "f":
            ids, ends = numbered_integers([sources.to_numpy(common), targets.to_numpy(common)])
            return ids, ends[0], ends[1]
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
