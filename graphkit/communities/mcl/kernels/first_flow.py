"""The first flow: M[i, j] = A[i, j] / Σ_k A[k, j], where A is the graph's matrix with loops as its diagonal."""

from graphkit.communities.mcl.kernels.expansion import Flow
from graphkit.runtime import checks
from graphkit.runtime.arrays import Longs
from graphkit.runtime.jit import signed, unsigned
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.runtime.primitives import offsets
from graphkit.sparse.csr import Csr

_HEAVIEST = -1.0  # This stands for the weight of a node's heaviest edge.
_LOOP_WEIGHTS = {"heaviest": _HEAVIEST, "one": 1.0, "none": 0.0}


def first_flow(rows: Csr, first: int, loops: str) -> Flow:
    """Return the first flow's columns for these rows of the graph, which begin at node `first`."""
    pieces = row_chunks(rows.indptr)
    starts = offsets(_count_entries(pieces, rows, first, _LOOP_WEIGHTS[loops]))
    flow = Flow.empty(rows.node_count, starts[-1])
    _add_loops_and_normalise(pieces, rows, first, _LOOP_WEIGHTS[loops], starts, flow)
    if checks.ENABLED:
        flow.require_stochastic()
    return flow


@parallel
def _count_entries(chunk: Chunk, graph: Csr, first: int, loop_weight: float) -> float:
    entries = 0
    for row in range(chunk.first, chunk.stop):
        outlets = 0
        for edge in range(graph.indptr[row], graph.indptr[row + 1]):
            outlets += signed(graph.indices[edge]) != first + row
        entries += outlets + (loop_weight != 0 or outlets == 0)
    return entries


@parallel
def _add_loops_and_normalise(
    chunk: Chunk, graph: Csr, first: int, loop_weight: float, starts: Longs, flow: Flow
) -> None:
    """Write the columns, each with its loop first. A node whose flow has nowhere else to go always gets a loop."""
    used = starts[chunk.number]
    for row in range(chunk.first, chunk.stop):
        node = first + row
        edges = range(graph.indptr[row], graph.indptr[row + 1])
        heaviest = 0.0
        for edge in edges:
            heaviest = max(heaviest, graph.weights[edge] if graph.indices[edge] != node else 0.0)
        loop = 1.0 if heaviest == 0 else heaviest if loop_weight == _HEAVIEST else loop_weight
        unit = max(heaviest, loop)  # In this unit, no sum overflows.
        total = loop / unit
        for edge in edges:
            total += graph.weights[edge] / unit if graph.indices[edge] != node else 0.0
        if loop > 0:
            flow.rows[unsigned(used)] = node
            flow.values[unsigned(used)] = loop / unit / total
            used += 1
        for edge in edges:
            if graph.indices[edge] != node:
                flow.rows[unsigned(used)] = graph.indices[edge]
                flow.values[unsigned(used)] = graph.weights[edge] / unit / total
                used += 1
        flow.peaks[row] = 1 / total
        flow.indptr[row + 1] = used
