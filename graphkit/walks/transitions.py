"""A graph's matrices, for going on in SciPy. Rows and columns are in the order of its `ids`."""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import directed_graph, rows_of
from graphkit.walks.stepping import chances


@checked
def transition_matrix(graph: object, lazy: bool = False) -> "csr_array[np.float64]":
    """Return a random walk's transition matrix, whose rows sum to 1. A node with no outgoing arc gets a self-loop.

    Args:
        lazy: At each step, stay at the same node with probability 1/2.

    >>> transition_matrix(np.array([[2, 3], [1, 4]])).toarray().tolist()
    [[0.4, 0.6], [0.2, 0.8]]
    """
    graph = directed_graph(graph)
    steps = csr_array(chances(rows_of(graph)) + diags_array(1.0 * (np.diff(graph.indptr) == 0)))
    return csr_array(steps + eye_array(graph.node_count)) * 0.5 if lazy else steps
