"""PageRank by power iteration. `graphkit.random_walk` has a more accurate solver, but a program that calls networkx
relies on what `tol`, `max_iter` and `nstart` do, and on a large graph they change the ranks.
"""

from collections.abc import Hashable, Mapping

import networkx as nx
import numpy as np

from graphkit.runtime.arrays import Floats
from graphkit.sparse.csr import as_matrix, degrees
from graphkit_networkx.adjacency import Adjacency, NxGraph, read

Shares = Mapping[Hashable, float] | None


def pagerank(
    graph: NxGraph,
    alpha: float,
    personalization: Shares,
    max_iter: int,
    tol: float,
    nstart: Shares,
    weight: Hashable,
    dangling: Shares,
) -> dict[Hashable, float]:
    if not len(graph):
        return {}
    adjacency = read(graph, weight)
    restart = _amounts(adjacency, personalization)
    if not restart.sum():
        raise ZeroDivisionError("The personalization adds up to zero.")
    ranks, restart = _distribution(_amounts(adjacency, nstart)), _distribution(restart)
    from_dead_ends = restart if dangling is None else _distribution(_amounts(adjacency, dangling))
    rows = adjacency.rows()
    out_weights, inflow = degrees(rows), as_matrix(rows).T
    is_dead_end = out_weights == 0
    divisors = np.where(is_dead_end, np.inf, out_weights)
    for _ in range(max_iter):
        walked = inflow @ (ranks / divisors) + ranks[is_dead_end].sum() * from_dead_ends
        earlier, ranks = ranks, alpha * walked + (1 - alpha) * restart
        if np.abs(ranks - earlier).sum() < len(graph) * tol:
            return dict(zip(adjacency.nodes, ranks.tolist(), strict=True))
    raise nx.PowerIterationFailedConvergence(max_iter)


def _amounts(adjacency: Adjacency, shares: Shares) -> Floats:
    if shares is None:
        return np.ones(len(adjacency.nodes))
    return np.array([shares.get(node, 0) for node in adjacency.nodes], float)


def _distribution(amounts: Floats) -> Floats:
    return np.asarray(amounts / amounts.sum())
