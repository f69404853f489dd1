"""How each algorithm's time grows with its input, on shapes that trip up methods made for meshes and networks."""

import time
from functools import partial

import numpy as np
from scipy.sparse import coo_array

import graphkit as gk
from benchmarks.measure import header, measure, row
from graphkit.catalog import CATALOG

SIZES = 5_000, 50_000
_TIMEOUT = 20
_REPEAT_SECONDS = 0.02


def _path(nodes):
    return [(nodes[:-1], nodes[1:])]


def _star(nodes):
    return [(0, nodes[1:])]


def _wheel(nodes):
    return [*_star(nodes), (nodes[1:], np.roll(nodes[1:], 1))]


def _caterpillar(nodes):
    spine = len(nodes) // 5
    return [*_path(nodes[:spine]), (nodes[spine:] % spine, nodes[spine:])]


def _complete_bipartite(nodes):
    return [(hub, nodes[20:]) for hub in range(20)]


def _small_components(nodes):
    rings = nodes.reshape(-1, 10)
    return [(rings.ravel(), np.roll(rings, 1, axis=1).ravel()), (rings[:, 0], rings[:, 3])]


def _grid_with_a_hub(nodes):
    side = int(np.sqrt(len(nodes)))
    inner = nodes[1:-1][nodes[1:-1] % side != 0]
    return [(inner, inner + 1), (nodes[1:-side], nodes[1 + side :]), (0, nodes[1::3])]


SHAPES = {
    "path": _path,
    "star": _star,
    "wheel": _wheel,
    "caterpillar": _caterpillar,
    "K(20, n)": _complete_bipartite,
    "small components": _small_components,
    "grid with a hub": _grid_with_a_hub,
}


def shaped(shape, count):
    pairs = [np.broadcast_arrays(*ends) for ends in SHAPES[shape](np.arange(count))]
    sources, targets = np.concatenate(pairs, axis=1)
    arcs = coo_array((np.ones(len(sources)), (sources, targets)), shape=(count, count))
    return gk.read((arcs + arcs.T).tocsr())


def blobs(count):
    random = np.random.default_rng(0)
    return 10 * random.normal(size=(8, 3))[np.arange(count) % 8] + random.normal(size=(count, 3))


def tenfold():
    """The CPU time on 50,000 nodes as a multiple of that on 5,000, on one thread. The last column has the longest time
    on 50,000. The algorithms have their defaults, but those that rank edges are asked for one."""
    inputs = {shape: [shaped(shape, count) for count in SIZES] for shape in SHAPES}
    inputs["points"] = [blobs(count) for count in SIZES]
    header("algorithm", *inputs, "longest")
    for name, algorithm in CATALOG.items():
        kinds = [*([] if algorithm.needs_points else SHAPES), *(["points"] if "features" in algorithm.options else [])]
        for kind in kinds:  # Each run is forked, so the kernels are loaded here.
            call_of(name, blobs(300) if kind == "points" else shaped(kind, 300))()
        times = {kind: [_forked(call_of(name, each)) for each in inputs[kind]] for kind in kinds}
        ratios = (f"{times[kind][1] / times[kind][0]:.1f}" if kind in times else "" for kind in inputs)
        row(name, *ratios, f"{max(large for _, large in times.values()):.2g} s")


def call_of(name, source):
    labels = np.arange(source.node_count) // 50 if isinstance(source, gk.Graph) else None
    options = {
        "spectrum": {"count": 8},
        "partition": {"parts": 8},
        "critical_edges": {"count": 1},
        "suggest_edges": {"count": 1},
        "evaluate": {"labels": labels},
        "roles": {"labels": labels},
        "diffusion_map": {"each_component": True},
    }
    return partial(CATALOG[name].run, source, threads=1, **options.get(name, {}))


def cpu_seconds(call):
    """The least of a few runs. A slow call runs once."""
    times = []
    while sum(times) < _REPEAT_SECONDS:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def _forked(call):
    measurement = measure(partial(cpu_seconds, call), repeats=1, timeout=_TIMEOUT)
    return measurement.value if measurement.finished else np.inf


TABLES = [tenfold]
