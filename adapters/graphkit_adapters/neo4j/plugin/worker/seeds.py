"""Turn the labels that Seeds.java read into the option `previous`."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.options import NodeValues


def previous_labels(seeds: Mapping[str, Any], ids: Sequence[Hashable], order: NDArray[np.int64]) -> NodeValues | None:
    """Return None on a first run, when no node has the property. `order` gives each id's place among the seeds."""
    if not seeds:
        return None
    inside, outside = seeds["inside"], seeds["outside"].tolist()
    if isinstance(inside, np.ndarray) and not outside:
        return inside[order].astype(np.int64)
    labels = inside[order].tolist() if isinstance(inside, np.ndarray) else [inside[node] for node in order.tolist()]
    # A label of a node that the graph lacks is never given to a new group.
    return dict(zip(ids, labels, strict=True)) | {f"outside {label}": label for label in outside}
