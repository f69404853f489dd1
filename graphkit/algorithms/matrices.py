"""A graph's matrices, for going on in SciPy. Rows and columns are in the order of its `ids`."""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from graphkit.algorithms._entry import checked
from graphkit.algorithms._input import directed_graph, rows_of, undirected_graph
from graphkit.algorithms._laplacians import Laplacian, masses_of
from graphkit.numerics.groups import degrees
from graphkit.numerics.walks.stepping import chances


@checked
def laplacian_matrix(graph: object, laplacian: Laplacian = "combinatorial") -> "csr_array[np.float64]":
    """The Laplacian. In the normalised ones, node weights take the place of the degrees that divide.

    Args:
        laplacian: D − W (combinatorial), I − D^-½ W D^-½ (symmetric) or I − D⁻¹W (random_walk).

    >>> import networkx as nx
    >>> laplacian_matrix(nx.path_graph(2)).toarray().tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    graph = undirected_graph(graph)
    matrix = diags_array(degrees(rows_of(graph))) - graph.adjacency
    if laplacian == "symmetric":
        scale = diags_array(masses_of(graph, laplacian) ** -0.5)
        return csr_array(scale @ matrix @ scale)
    return csr_array(matrix if laplacian == "combinatorial" else diags_array(1 / masses_of(graph, laplacian)) @ matrix)


@checked
def transition_matrix(graph: object, lazy: bool = False) -> "csr_array[np.float64]":
    """A random walk's step, with a row for each source. A walker at a node with no way out stays there.

    Args:
        lazy: Stay put half of the time.

    >>> transition_matrix(np.array([[2, 3], [1, 4]])).toarray().tolist()
    [[0.4, 0.6], [0.2, 0.8]]
    """
    graph = directed_graph(graph)
    steps = csr_array(chances(rows_of(graph)) + diags_array(1.0 * (np.diff(graph.indptr) == 0)))
    return csr_array(steps + eye_array(graph.node_count)) * 0.5 if lazy else steps
