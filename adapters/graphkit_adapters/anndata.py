"""AnnData objects. The nodes are the observations, and results go where scanpy keeps its own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, issparse, triu

from graphkit.adapter import (
    Edges,
    Ids,
    InvalidInput,
    Network,
    NodeTable,
    Request,
    Snapshot,
    StoreError,
    Vectors,
    is_instance,
    listing,
)
from graphkit_adapters import matrices

if TYPE_CHECKING:
    import pandas as pd

_GRAPH = "connectivities"
_EMBEDDING = "X_pca"


def accepts(store: object) -> bool:
    return is_instance(store, "anndata", "AnnData")


def read(store: Any, request: Request) -> Edges:
    """The matrices in `obsp` are the edge attributes, so the option weight names one."""
    key = request.weight if isinstance(request.weight, str) else _GRAPH
    if key not in store.obsp:
        raise InvalidInput(
            f"There is no graph {key!r} in obsp. Present: {listing(store.obsp)}. Name one with the option weight, "
            f"or make one with scanpy.pp.neighbors, or with graphkit.similarity_graph from an embedding."
        )
    ids, matrix = _ids(store), coo_array(store.obsp[key], copy=True)
    edges = matrices.read(matrix, Request(weight=None) if request.weight is None else Request())
    return replace(
        edges,
        ids=ids,
        node_attributes={name: _cells(store.obs[name]) for name in request.pick_node_attributes(store.obs.columns)},
        notes={"weight": None if request.weight is None else key},
        original=Snapshot(partial(_network, ids, matrix, store.obs.copy())),
    )


def _ids(store: Any) -> Ids:
    names = store.obs_names
    if not names.is_unique:
        raise InvalidInput(f"The name {names[names.duplicated()][0]!r} comes twice. Call obs_names_make_unique().")
    return tuple(names.tolist())


def _cells(column: "pd.Series[Any]") -> list[Any]:
    return column.astype(object).where(column.notna(), None).tolist()


def _network(ids: Ids, matrix: Any, obs: "pd.DataFrame") -> Network:
    is_directed = bool((matrix != matrix.T).nnz)
    entries = matrix if is_directed else triu(matrix)
    return Network(
        ids=ids,
        sources=entries.row,
        targets=entries.col,
        directed=is_directed,
        node_attributes={str(name): _cells(column) for name, column in obs.items()},
        edge_attributes={"weight": entries.data.tolist()},
    )


def read_points(store: Any, features: Sequence[str] | None) -> Vectors:
    """A feature is a key of `obsm`, a layer, a column of `obs`, or X. The default is X_pca, or else X."""
    if features is None or list(features) == ["*"]:
        features = [_EMBEDDING if _EMBEDDING in store.obsm else "X"]
    return Vectors(_ids(store), {repr(name): _feature(store, name) for name in features}, {"features": list(features)})


def _feature(store: Any, name: str) -> Any:
    holder = next((each for each in (store.obsm, store.layers, store.obs) if name in each), None)
    values = holder[name] if holder is not None else store.X if name == "X" else None
    if values is None:
        raise InvalidInput(f"There is no {name!r} in obsm, layers or obs. obsm has {listing(store.obsm)}.")
    if hasattr(values, "to_memory"):  # This is a sparse matrix in the file of a backed object.
        values = values.to_memory()
    return values if issparse(values) else np.asarray(values)


def write(store: Any, table: NodeTable) -> None:
    """Vectors go to `obsm`, under X_ and their name. Observations outside the result keep what they have."""
    _ids(store)
    rows = store.obs_names.get_indexer(list(table.ids))
    table.refuse_missing([node for node, row in zip(table.ids, rows, strict=True) if row < 0])
    keys = {
        name: name if name.startswith("X_") else f"X_{name}"
        for name, values in table.columns.items()
        if values and isinstance(values[0], list)
    }
    stored = {keys.get(name, name): values for name, values in table.columns.items()}
    holders = {keys.get(name, name): store.obsm if name in keys else store.obs for name in table.columns}
    taken = [key for key, holder in holders.items() if key in holder and _has_values(holder[key], rows)]
    replace(table, columns=stored).refuse_existing(taken)
    table = table.fitted(
        inside=lambda name: _stored(store.obs, name)[rows],
        outside=lambda name: np.delete(_stored(store.obs, name), rows),
    )

    vectors = {key: _vectors(store, key, rows, stored[key]) for key in keys.values()}
    obs = store.obs.copy()
    for name in (name for name in table.columns if name not in keys):
        obs[name] = _column(obs, name, rows, table.columns[name], name in table.labels)
    store.obs = obs
    store.obsm.update(vectors)


def _stored(obs: "pd.DataFrame", name: str) -> NDArray[np.object_]:
    """Return a column's cells, with None where there is no value or no such column."""
    return np.array(_cells(obs[name]) if name in obs else [None] * len(obs), object)


def _has_values(held: Any, rows: NDArray[np.intp]) -> bool:
    import pandas as pd

    return issparse(held) or bool(pd.notna(np.asarray(held)[rows]).any())


def _vectors(store: Any, key: str, rows: NDArray[np.intp], values: list[Any]) -> NDArray[np.float64]:
    full = np.full((store.n_obs, len(values[0])), np.nan)
    if key in store.obsm and len(rows) < store.n_obs:
        if issparse(store.obsm[key]) or store.obsm[key].shape != full.shape:
            raise StoreError(
                f"The other observations' vectors in obsm[{key!r}] have another form; nothing was written. "
                "Write under another name."
            )
        full[:] = store.obsm[key]
    full[rows] = values
    return full


def _category(cell: object) -> str:
    """Return a cell as text. A column with gaps holds its labels as floats, and 3.0 is the label 3."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _column(obs: "pd.DataFrame", name: str, rows: NDArray[np.intp], values: list[Any], is_label: bool) -> Any:
    """Labels become categories of text, like scanpy's clusters. Every type here can be saved as h5ad."""
    import pandas as pd

    cells = _stored(obs, name)
    cells[rows] = values
    kinds = set(map(type, cells))
    if is_label or str in kinds:
        texts = [None if cell is None else _category(cell) for cell in cells]
        return pd.Categorical(texts, sorted(filter(None, set(texts)), key=lambda text: (len(text), text)))
    if float in kinds:
        return cells.astype(float)
    return pd.array(cells.tolist()) if type(None) in kinds else np.array(cells.tolist())
