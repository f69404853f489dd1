"""Each procedure on a real server, and reading and writing over Bolt."""

import math
import os
import time
from functools import partial
from zlib import crc32

import numpy as np

import graphkit as gk
from benchmarks import gds
from benchmarks.measure import Measurement
from benchmarks.survey import algorithms
from benchmarks.survey.rows import CORES, SIZES, Row
from benchmarks.survey.samples import LARGE_EDGES, sample
from graphkit.catalog import CATALOG
from graphkit_adapters.neo4j.plugin.worker.interface import camel_case

INTERFACE = "Cypher"
JOBS = [*CATALOG, "read over Bolt", "write over Bolt"]

_IN_GDS = {
    "components": "wcc.write('g', {writeProperty: 'theirs'})",
    "strong_components": "scc.write('g', {writeProperty: 'theirs'})",
    "leiden": "leiden.write('g', {writeProperty: 'theirs'})",
    "random_walk": "pageRank.write('g', {writeProperty: 'theirs', tolerance: 1e-9, maxIterations: 200})",
    "sync_clustering": "kmeans.write('g', {writeProperty: 'theirs', nodeProperty: 'vector', k: 8})",
}
_DEGREES = "degree.write('g', {writeProperty: 'theirs'})"


def measured(chosen, _folder):
    """Each procedure writes its main column. Where GDS lacks it, GDS writes degrees and the peer's time is added."""
    graphs = {_label(name, size): partial(_stored, name, size) for size in SIZES for name in CATALOG}
    key = crc32(repr((list(graphs), LARGE_EDGES)).encode())  # Other graphs need another database.
    with gds.serving(f"survey-{key:x}", graphs) as (server, session):
        for name, size in chosen:
            if name in CATALOG:
                yield _procedure(session, name, size)
            else:
                os.environ.update(server.environment)
                yield _over_bolt(server, session, name, size)


def _label(name, size):
    return f"{algorithms.JOBS[name].family}_{size}{'_arcs' * CATALOG[name].follows_arcs}".replace("-", "_")


def _stored(name, size):
    given = sample(algorithms.JOBS[name].family, size)
    if given.family == "points":
        return {"vector:double[]": [";".join(map(str, point)) for point in given.points]}, np.zeros((0, 2), int)
    ends = np.column_stack(given.arcs.nonzero()) if CATALOG[name].follows_arcs else given.ends
    return {"group:long": given.communities.labels}, ends


def _procedure(session, name, size):
    case, label = algorithms.JOBS[name], _label(name, size)
    options = {"nodeLabels": [label], "writeProperty": f"ours_{name}", "overwrite": True}
    options |= {camel_case(option): value for option, value in case.options.items()}
    if name in algorithms.TAKES_LABELS:
        options["labels"] = "group"
    if case.family == "points":
        options["features"] = "vector"
        projection = f"'{label}', '*', {{nodeProperties: 'vector'}}"
    else:
        options["relationshipTypes"] = [label]
        way = "NATURAL" if CATALOG[name].follows_arcs or name == "components" else "UNDIRECTED"
        projection = f"'{label}', {{{label}: {{orientation: '{way}'}}}}"
    if CATALOG[name].main_column is None:
        del options["writeProperty"]

    def theirs():
        session.run(f"CALL gds.graph.project('g', {projection})").consume()
        session.run(f"CALL gds.{_IN_GDS.get(name, _DEGREES)}").consume()
        session.run("CALL gds.graph.drop('g') YIELD graphName").consume()

    ours = _timed(
        lambda: session.run(f"CALL graphkit.{camel_case(name)}.write($options)", options=options).consume(), size
    )
    peer, peer_name = _timed(theirs, size), f"GDS's projection and {_IN_GDS.get(name, _DEGREES).partition('(')[0]}"
    if name not in _IN_GDS and size == "large":
        peer, peer_name = peer + algorithms.peer_of(name, size), f"{peer_name}, plus {case.peer_name}"
    return Row(name, str(sample(case.family, size)), ours, peer_name, peer, CORES)


def _over_bolt(server, session, name, size):
    label, given = _label("evaluate", size), str(sample(algorithms.JOBS["evaluate"].family, size))
    read = partial(gk.read, server.uri, node_labels=[label], relationship_types=[label])
    if name == "read over Bolt":
        query = f"MATCH (a:{label})-[:{label}]->(b:{label}) RETURN collect(a.number), collect(b.number)"
        peer = _timed(lambda: session.run(query).values(), size)
        return Row(name, given, _timed(read, size), "the driver, with the ends in two lists", peer)
    result = gk.components(read())
    rows = [*map(list, zip(result.ids, result.labels.tolist(), strict=True))]
    query = "UNWIND $rows AS row MATCH (node) WHERE elementId(node) = row[0] SET node.by_hand = row[1]"
    ours = _timed(partial(gk.write, result, server.uri, overwrite=True), size)
    return Row(name, given, ours, "UNWIND by hand", _timed(lambda: session.run(query, rows=rows).consume(), size))


def _timed(job, size):
    """The best of three runs on a small graph, which also warm the server for the one run on a large graph."""
    times = []
    for _ in range(3 if size == "small" else 1):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return Measurement(min(times), math.nan)
