"""Points: a vector for each node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, issparse

from graphkit.model.errors import InvalidInput
from graphkit.model.graph import Ids, Nodes, Origin

_LARGEST = 1e150  # Its square still fits a float.
_NARROW = 64  # Sparse features of up to this many columns are made dense, for the faster searches.
_WELL_FILLED = 0.25  # So are those with this share of their cells filled, which take little more memory that way.

SparseRows: TypeAlias = "csr_array[np.float64, tuple[int, int]]"
PointRows: TypeAlias = "NDArray[np.float64] | SparseRows"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Points(Nodes):
    """Immutable, finite vectors of one length. Make them with `graphkit.read_points`."""

    features: PointRows
    """A row for each point. A wide sparse matrix stays sparse."""

    def __repr__(self) -> str:
        return f"Points({len(self.ids):,} in {self.features.shape[1]:,} dimensions)"


@dataclass(frozen=True)
class Vectors:
    """What an adapter reads: for each feature, a number or a vector for each point, with nothing checked."""

    ids: Ids
    columns: Mapping[str, "Sequence[Any] | NDArray[Any] | SparseRows"]
    notes: Mapping[str, Any]
    evidence: object = None


def assemble_points(vectors: Vectors) -> Points:
    if not len(vectors.ids) or not vectors.columns:
        raise InvalidInput("There are no points, or no numeric features.")
    features = _joined(
        [
            (_sparse_block if issparse(values) else _block)(vectors.ids, name, values)
            for name, values in vectors.columns.items()
        ]
    )
    if not features.shape[1]:
        raise InvalidInput("The points' vectors are empty.")
    notes = {**vectors.notes, "dimensions": features.shape[1]}
    return Points(ids=vectors.ids, features=features, origin=Origin(len(vectors.ids), 0, notes, vectors.evidence))


def _joined(blocks: list[Any]) -> PointRows:
    if not any(map(issparse, blocks)):
        return np.hstack(blocks)
    rows: SparseRows = csr_array(hstack([csr_array(block) for block in blocks], format="csr"))
    count, width = rows.shape
    return rows.toarray() if width <= _NARROW or rows.nnz >= _WELL_FILLED * count * width else rows


def _sparse_block(ids: Ids, name: str, values: Any) -> SparseRows:
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise InvalidInput(f"A sparse matrix of points has two axes and real numbers, unlike {name}.")
    block: SparseRows = csr_array(values, dtype=np.float64, copy=True)
    block.sum_duplicates()
    block.eliminate_zeros()
    if not (is_valid := np.abs(block.data) < _LARGEST).all():
        entry = int(is_valid.argmin())
        row = int(block.indptr.searchsorted(entry, "right")) - 1
        _block([ids[row]], name, block.data[[entry]])  # This raises, and names the fault.
    return block


def _block(ids: Ids, name: str, values: Any) -> NDArray[np.float64]:
    try:
        block = np.asarray(values.tolist() if isinstance(values, np.ndarray) and values.dtype == object else values)
    except ValueError:  # ragged
        block = np.empty(0, object)
    if block.dtype.kind in "biuf" and block.ndim <= 2:
        block = block.astype(np.float64, copy=False).reshape(len(ids), -1)
        if (np.abs(block) < _LARGEST).all():
            return block
    rows = (list(value) if isinstance(value, list | tuple | np.ndarray) else [value] for value in values)
    length = None
    for node, row in zip(ids, rows, strict=True):
        for cell in row:
            shown = cell.item() if isinstance(cell, np.generic) else cell
            if not isinstance(cell, Real) or not abs(shown) < np.inf:
                raise InvalidInput(f"Row {node!r} has {shown!r:.40} in {name}; a feature must be a finite number.")
            if abs(shown) >= _LARGEST:
                raise InvalidInput(
                    f"Row {node!r} has {shown!r:.40} in {name}, which is too large: squared distances could overflow. "
                    f"Scale the features to below {_LARGEST:g}."
                )
        if (length := length or len(row)) != len(row):
            raise InvalidInput(f"Row {node!r} has {len(row)} numbers in {name}, but the rows before it have {length}.")
    raise InvalidInput(f"The rows of {name} must be all numbers, or all vectors of one length.")
