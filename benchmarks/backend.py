import gc
import time
from collections.abc import Iterator
from functools import partial

import networkx as nx

from benchmarks.measure import header, row
from graphkit_networkx.interface import should_run

_EDGES = (300, 3_000, 30_000, 100_000)
_SLOWEST = 0.2  # A function that took networkx longer, in seconds, is not run there on the next size.


def against_networkx():
    """networkx's time over the back end's, which includes reading the graph, on weighted small-world graphs of mean
    degree 10. Times are CPU times, with the kernels loaded. A figure is in brackets where the priority setting leaves
    the call to networkx. A cell holds only the back end's time where networkx would take too long."""
    header("function", *(f"{edges:,} edges" for edges in _EDGES))
    calls_by_size = [_calls(edges) for edges in _EDGES]
    for function in calls_by_size[0]:
        cells, theirs = [], 0.0
        for calls in calls_by_size:
            args = calls[function]
            ours = _seconds(partial(function, *args, backend="graphkit"), least_runs=2)
            if theirs > _SLOWEST:
                cells.append(f"{ours * 1000:.0f} ms")
                continue
            theirs = _seconds(partial(function, *args, backend="networkx"), least_runs=1 if cells else 2)
            cell = f"{theirs / ours:.1f}×"
            cells.append(cell if should_run(function.__name__, args, {}) is True else f"({cell})")
        row(f"`{function.__name__}`", *cells)


def _calls(edges):
    graph = nx.connected_watts_strogatz_graph(edges // 5, 10, 0.1, seed=0)
    nx.set_edge_attributes(graph, {edge: 1.0 + sum(edge) % 3 for edge in graph.edges}, "weight")
    half, alone = set(range(len(graph) // 2)), (graph,)
    arcs = nx.DiGraph((u, v) if (u + v) % 3 else (v, u) for u, v in graph.edges)
    return {
        nx.fiedler_vector: alone,
        nx.bridges: alone,
        nx.articulation_points: alone,
        nx.pagerank: alone,
        nx.community.modularity: (graph, [set(range(start, start + 10)) for start in range(0, len(graph), 10)]),
        nx.conductance: (graph, half, None, "weight"),
        nx.cut_size: (graph, half, None, "weight"),
        nx.volume: (graph, half, "weight"),
        nx.connected_components: alone,
        nx.strongly_connected_components: (arcs,),
    }


def _seconds(call, least_runs):
    """Return the least time of as many runs as fit in 50 ms."""
    times = []
    gc.freeze()  # or a run could be charged for a collection of all the graphs
    while len(times) < least_runs or sum(times) < 0.05:
        start = time.process_time()
        if isinstance(result := call(), Iterator):
            list(result)
        times.append(time.process_time() - start)
    return min(times)


TABLES = [against_networkx]
