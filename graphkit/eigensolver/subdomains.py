"""Approximate Cholesky in subdomains, for large graphs with small separators, such as road networks.

A subdomain is a range of consecutive nodes. Its interior, the nodes with no neighbour outside it, is eliminated without
touching any other subdomain, so the threads share both the factorisation and the solves. The Schur complement on the
remaining nodes, the interface, is then factorised in the same way.
"""

from typing import NamedTuple

import numpy as np

from graphkit.eigensolver.cholesky import exact_degree
from graphkit.eigensolver.config import CONFIG
from graphkit.eigensolver.kernels.block_algebra import copy_in_order
from graphkit.eigensolver.kernels.factorisation import (
    KEPT,
    NONE,
    DegreeQueue,
    Factor,
    SchurComplement,
    Star,
    add_potentials,
    eliminate,
    load,
    substitute_forward,
    workspace,
)
from graphkit.eigensolver.preconditioners import Solve, cholesky
from graphkit.runtime import progress
from graphkit.runtime.arrays import CACHE_LINE, Floats, Indices, Ints, Longs, read_only
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, Chunks, chunks, parallel
from graphkit.runtime.primitives import offsets
from graphkit.runtime.threads import stop_if_abandoned
from graphkit.sparse.contraction import contract
from graphkit.sparse.csr import Csr, Level, as_csr
from graphkit.sparse.regions import order_by_regions

_EDGES_AN_ARC = 2  # A subdomain has room for this many edges for each of its arcs,
_ENTRIES_AN_ARC = 2  # and for this many entries of the factor. Where those run out, the interface takes the rest.
_MAX_EXACT_DEGREE = 8  # Larger exact steps would fill the interface with edges.
_STEPS_AN_ARC = 4  # A solve takes as long as this many passes over the arcs.
_SUBDOMAINS_A_CALL = 512  # These are few enough for Ctrl-C to be seen promptly.
_SAMPLE = 1_024  # So many arcs show how large the interface would be.


class _Columns(NamedTuple):
    """The subdomains' factors. Each uses its own range of every array."""

    factor: Factor
    """Past a subdomain's columns, `order` lists its nodes of the interface."""
    counts: Longs
    """By subdomain: its number of columns."""
    first_arcs: Longs
    """By subdomain, and for one more: where its arcs begin."""
    subdomain_nodes: int


class _Rows(NamedTuple):
    """The Schur complement, which may have parallel edges."""

    indptr: Indices
    indices: Indices
    weights: Floats


def cholesky_in_subdomains(graph: Csr, seed: int) -> Solve:
    """Return an approximate Cholesky solver, in subdomains if the graph is large and few of its edges join them."""
    if _is_large(graph) and _crossing_share(graph) <= CONFIG.max_crossing_share:
        return _SubdomainCholesky(graph, seed).solve
    return cholesky(graph, seed)


def _is_large(graph: Csr) -> bool:
    return graph.node_count >= CONFIG.least_subdomains * CONFIG.subdomain_nodes


def _crossing_share(graph: Csr) -> float:
    sample = np.random.default_rng(0).integers(len(graph.indices), size=_SAMPLE, dtype=np.uint32)
    sources = np.searchsorted(graph.indptr, sample, side="right") - 1
    return float(np.mean(sources // CONFIG.subdomain_nodes != graph.indices[sample] // CONFIG.subdomain_nodes))


class _SubdomainCholesky:
    """The factors of the subdomains' interiors, and a solver for the interface."""

    def __init__(self, graph: Csr, seed: int) -> None:
        nodes = graph.node_count
        bounds = np.append(np.arange(0, nodes, CONFIG.subdomain_nodes), nodes)
        self._subdomains = Chunks.between(bounds, _STEPS_AN_ARC * len(graph.indices))
        self._columns, interface, complement = _eliminate(graph, self._subdomains, seed)
        size = len(interface)
        order = order_by_regions(complement) if _is_large(complement) else np.arange(size)
        ranks = np.empty(size, np.int32)
        ranks[order] = np.arange(size)
        # Contraction renumbers the nodes, and merges the parallel edges.
        merged = contract(Level.unpinned(complement), ranks, size).coarse.graph
        self._interface = interface.take(order)
        self._interface_chunks = chunks(size)
        self._solve_interface = (cholesky_in_subdomains if size < nodes / 2 else cholesky)(merged, seed + 1)

    def solve(self, rhs: Floats, solution: Floats) -> float:
        energy = float(_substitute_forward(self._subdomains, self._columns, rhs, solution).sum())
        interface_rhs, interface_solution = np.empty((2, len(self._interface)))
        copy_in_order(self._interface_chunks, read_only(solution), self._interface, False, interface_rhs)
        energy += self._solve_interface(interface_rhs, interface_solution)
        copy_in_order(self._interface_chunks, read_only(interface_solution), self._interface, True, solution)
        _substitute_back(self._subdomains, self._columns, solution)
        return energy


def _eliminate(graph: Csr, subdomains: Chunks, seed: int) -> tuple[_Columns, Indices, Csr]:
    """Eliminate the interiors. Return their factors, the nodes of the interface, and the Schur complement on those."""
    nodes = graph.node_count
    firsts, stops = subdomains.spans.T
    count = len(firsts)
    remaining, queue, star, factor = workspace(graph, _EDGES_AN_ARC * len(graph.indices))
    remaining = remaining._replace(used=np.zeros(CACHE_LINE * count, np.int64))
    star = star._replace(suffix_sums=np.empty(nodes + count))
    factor = factor._replace(starts=np.empty(nodes + count, np.int64))
    first_arcs = graph.indptr[np.append(firsts, nodes)].astype(np.int64)
    columns = _Columns(factor, np.empty(count, np.int64), first_arcs, CONFIG.subdomain_nodes)
    arcs = np.empty(count)
    for done in range(0, count, _SUBDOMAINS_A_CALL):
        stop_if_abandoned()
        progress.report("Factorising the Laplacian", done / count)
        some = slice(done, done + _SUBDOMAINS_A_CALL)
        arguments = graph, remaining, queue, star, min(exact_degree(graph), _MAX_EXACT_DEGREE), seed, columns
        arcs[some] = _eliminate_interior(subdomains.some(some), *arguments)

    ends = zip((firsts + columns.counts).tolist(), stops.tolist(), strict=True)
    interface = np.concatenate([factor.order[first:stop] for first, stop in ends])
    numbers = np.empty(nodes, np.uint32)
    numbers[interface] = np.arange(len(interface))
    starts = offsets(arcs)
    rows = _Rows(np.zeros(len(interface) + 1, np.uint32), np.empty(starts[-1], np.uint32), np.empty(starts[-1]))
    _write_interface(subdomains, graph, remaining, queue.degree, columns, numbers, starts, rows)
    return columns, interface, as_csr(*rows)


@step
def _own_factor(chunk: Chunk, columns: _Columns, count: int) -> Factor:
    """Return the first `count` columns of a subdomain's factor."""
    factor = columns.factor
    number = chunk.first // columns.subdomain_nodes
    first_entry = _ENTRIES_AN_ARC * columns.first_arcs[number]
    stop_entry = _ENTRIES_AN_ARC * columns.first_arcs[number + 1]
    return Factor(
        factor.order[chunk.first : chunk.first + count],
        factor.pivots[chunk.first :],
        factor.starts[chunk.first + number :],
        factor.neighbours[first_entry:stop_entry],
        factor.multipliers[first_entry:stop_entry],
    )


@step
def _own_edges(number: int, columns: _Columns, remaining: SchurComplement) -> SchurComplement:
    first = _EDGES_AN_ARC * columns.first_arcs[number]
    stop = _EDGES_AN_ARC * columns.first_arcs[number + 1]
    return SchurComplement(
        remaining.head,
        remaining.following[2 * first :],
        remaining.target[2 * first :],
        remaining.weight[first:stop],
        remaining.used[CACHE_LINE * number :],
    )


@parallel
def _eliminate_interior(
    chunk: Chunk,
    graph: Csr,
    remaining: SchurComplement,
    queue: DegreeQueue,
    star: Star,
    exact_up_to: int,
    seed: int,
    columns: _Columns,
) -> float:
    """Factorise a subdomain's interior, and list its other nodes. Return how many arcs those have."""
    first = chunk.first
    size = chunk.stop - first
    number = first // columns.subdomain_nodes
    edges = _own_edges(number, columns, remaining)
    own_queue = DegreeQueue(queue.degree, queue.bucket[first : chunk.stop], queue.before, queue.after)
    own_star = Star(
        star.slot, star.halves[first:], star.weights[first:], star.suffix_sums[first + number :], star.edges[first:]
    )
    factor = _own_factor(chunk, columns, size)
    factor.starts[0] = 0
    load(graph, edges, own_queue, own_star, first, chunk.stop)
    place = eliminate(edges, own_queue, own_star, exact_up_to, factor, signed(0), size, seed + (number << 32))
    columns.counts[number] = place
    arcs = 0
    for node in own_queue.bucket:
        while node != NONE:
            factor.order[place] = node
            place += 1
            arcs += queue.degree[node] & (KEPT - 1)
            node = queue.after[node]
    return arcs


@parallel
def _write_interface(
    chunk: Chunk,
    graph: Csr,
    remaining: SchurComplement,
    degrees: Ints,
    columns: _Columns,
    numbers: Indices,
    starts: Longs,
    rows: _Rows,
) -> None:
    """Write the rows of a subdomain's interface: the edges that leave it, and those that elimination has left in it."""
    edges = _own_edges(chunk.number, columns, remaining)
    arc = starts[chunk.number]
    for node in columns.factor.order[chunk.first + columns.counts[chunk.number] : chunk.stop]:
        stop = arc + (degrees[node] & (KEPT - 1))
        for edge in range(graph.indptr[node], graph.indptr[node + 1]):
            if not chunk.first <= graph.indices[edge] < chunk.stop:
                rows.indices[arc] = numbers[graph.indices[edge]]
                rows.weights[arc] = graph.weights[edge]
                arc += 1
        half = edges.head[node]
        while half != NONE:
            if edges.weight[half >> 1] > 0.0:
                rows.indices[arc] = numbers[edges.target[half]]
                rows.weights[arc] = edges.weight[half >> 1]
                arc += 1
            half = edges.following[half]
        # An edge whose weight underflowed still counts in the degree. A loop, which `contract` drops, takes its place.
        while arc < stop:
            rows.indices[arc] = numbers[node]
            rows.weights[arc] = 0.0
            arc += 1
        rows.indptr[numbers[node] + 1] = arc


@parallel
def _substitute_forward(chunk: Chunk, columns: _Columns, rhs: Floats, solution: Floats) -> float:
    """Substitute in the interior, which leaves the interface its own right-hand side. Return the interior's energy."""
    for node in range(index(chunk.first), index(chunk.stop)):
        solution[node] = rhs[node]
    return substitute_forward(_own_factor(chunk, columns, columns.counts[chunk.number]), solution)


@parallel
def _substitute_back(chunk: Chunk, columns: _Columns, solution: Floats) -> None:
    add_potentials(_own_factor(chunk, columns, columns.counts[chunk.number]), solution)
