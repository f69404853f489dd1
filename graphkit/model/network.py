"""A store's graph with all its attributes: what graph files hold, and what an export keeps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Attributes = Mapping[str, Sequence[Any]]
"""A value for each node or edge, with None where it has none."""


@dataclass(frozen=True, kw_only=True)
class Network:
    ids: Sequence[Any]
    sources: NDArray[np.integer[Any]]
    """Positions in `ids`, as are `targets`."""
    targets: NDArray[np.integer[Any]]
    directed: bool | None
    """None where the store does not say, as a table does not."""
    node_attributes: Attributes
    edge_attributes: Attributes


def by_attribute(records: Iterable[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    """Turn a mapping for each node or edge into a column for each attribute."""
    records = list(records)
    names = dict.fromkeys(name for record in records for name in record)
    return {str(name): [record.get(name) for record in records] for name in names}
