"""`bisect` beside one unrefined sweep, and beside `partition` in two."""

import time

import graphkit as gk
from benchmarks.families import FAMILIES, chosen_set, generated
from benchmarks.measure import header, row
from graphkit.arguments.graphs import rows_of
from graphkit.eigensolver.components import component_spectra
from graphkit.runtime.threads import Workers
from graphkit.sparse.metrics import cut_scores
from graphkit.spectral.bisect import DEFAULT_RULE
from graphkit.spectral.components import Components
from graphkit.spectral.cuts import SweepGraph, spectral_sides


def one_sweep(graph):
    rows = rows_of(graph)
    with Workers(None):
        spectra = component_spectra(rows, 0)
        swept = SweepGraph.of(rows)
        components = Components.of(spectra.labels, spectra.count, None, swept.degrees)
        return spectral_sides(swept, spectra, components, DEFAULT_RULE)[0]


METHODS = {
    "one sweep": one_sweep,
    "refine=False": lambda graph: gk.bisect(graph, refine=False).labels,
    "default": lambda graph: gk.bisect(graph).labels,
    "partition in two": lambda graph: gk.partition(graph, 2).labels,
}


def compare(name, graph):
    cells = []
    for method in METHODS.values():
        start = time.process_time()
        labels = method(graph)
        seconds = time.process_time() - start
        cells.append(f"{cut_scores(rows_of(graph), labels).conductance:.4g}, {seconds:.2f} s")
    row(name, *cells)


def conductance(edges=1e5):
    """Conductance and CPU time, with a quarter of the nodes on each side at least."""
    graphs = {family: gk.read(generated(family, edges, chosen_set()), directed=False) for family in FAMILIES}
    for method in METHODS.values():  # This loads the kernels.
        for family in ("triangles", "email"):
            method(graphs[family])
    header("graph", *METHODS)
    for family, graph in graphs.items():
        compare(family, graph)


TABLES = [conductance]
