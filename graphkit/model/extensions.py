"""What graphs and results offer as methods, and higher layers compute.

The model may import no kernel, solver or file reader. So it declares these functions, and `graphkit/__init__.py`
registers the one that does each job.
"""

from collections.abc import Collection
from functools import singledispatch
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray


@singledispatch
def group_table(result: object, columns: Collection[str], by: object) -> dict[str, NDArray[Any]]:
    """Return at least these columns of a result's group table."""
    raise NotImplementedError


@singledispatch
def drill_down(graph: object, **choice: object) -> Any:
    """Return the subgraph that `read`'s options `subgraph`, `core` and `largest_component` choose."""
    raise NotImplementedError


@singledispatch
def convert(graph: object, library: Literal["networkx", "igraph"]) -> Any:
    """Return the graph as an object of another library."""
    raise NotImplementedError


@singledispatch
def layout(graph: object, labels: NDArray[np.int32] | None) -> NDArray[np.float64] | None:
    """Return where a picture draws each node, or None if the graph is too large to draw."""
    return None
