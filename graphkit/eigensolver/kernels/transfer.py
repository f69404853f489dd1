"""The passes of a multigrid cycle for Lx = b, each on a pair of vectors."""

from graphkit.eigensolver.kernels.pairs import Pair, Pairs, TwoRows, load_pair, pair_of, read_rows, store_pair
from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.jit import index, step
from graphkit.runtime.parallel import Chunk, parallel
from graphkit.runtime.primitives import Buckets
from graphkit.runtime.simd import prefetch
from graphkit.sparse.csr import Csr

_LOOKAHEAD = 64


@parallel
def pack(chunk: Chunk, rows: TwoRows, pairs: Pairs) -> None:
    for node in range(index(chunk.first), index(chunk.stop)):
        store_pair(pairs, node, read_rows(rows, node))


@step
def _residual_at(graph: Csr, rhs: Pairs, solution: Pairs, node: int) -> Pair:
    own = load_pair(solution, node)
    total = load_pair(rhs, node)
    for edge in range(graph.indptr[node], graph.indptr[node + index(1)]):
        total = total + (load_pair(solution, graph.indices[edge]) - own) * graph.weights[edge]
    return total


@parallel
def relax_from_zero(chunk: Chunk, degrees: Floats, rhs: Pairs, damping: float, target: Pairs) -> None:
    """Write ωD⁻¹b, which is what `relax` makes of zeros."""
    for node in range(index(chunk.first), index(chunk.stop)):
        store_pair(target, node, load_pair(rhs, node) * (damping / degrees[node]))


@parallel
def relax(chunk: Chunk, graph: Csr, degrees: Floats, rhs: Pairs, damping: float, source: Pairs, target: Pairs) -> None:
    """Write x + ωD⁻¹(b − Lx), a sweep of Jacobi's method with the damping ω."""
    for node in range(index(chunk.first), index(chunk.stop)):
        change = _residual_at(graph, rhs, source, node) * (damping / degrees[node])
        store_pair(target, node, load_pair(source, node) + change)


@parallel
def find_residual(chunk: Chunk, graph: Csr, rhs: Pairs, solution: Pairs, residual: Pairs) -> None:
    """Write b − Lx."""
    for node in range(index(chunk.first), index(chunk.stop)):
        store_pair(residual, node, _residual_at(graph, rhs, solution, node))


@parallel
def restrict(chunk: Chunk, members: Buckets, owners: Ints, residual: Pairs, coarse_rhs: Pairs) -> None:
    """Add up the residual over each aggregate. `owners` has the aggregate of each of the members, in their order.

    One loop runs over all the members, as the processor cannot foresee where an aggregate ends.
    """
    total = pair_of(0.0, 0.0)
    latest = -1
    last_place = index(len(owners) - 1)
    for place in range(members.starts[chunk.first], members.starts[chunk.stop]):
        prefetch(residual, members.items[min(index(place + _LOOKAHEAD), last_place)])
        is_same = 1 - min(owners[place] - latest, 1)
        total = total * is_same + load_pair(residual, members.items[place])
        latest = owners[place]
        store_pair(coarse_rhs, index(latest), total)


@parallel
def prolong(chunk: Chunk, parents: Ints, coarse: Pairs, scale: float, solution: Pairs) -> None:
    """Add to each node a multiple of its aggregate's entry."""
    for node in range(index(chunk.first), index(chunk.stop)):
        store_pair(solution, node, load_pair(solution, node) + load_pair(coarse, index(parents[node])) * scale)
