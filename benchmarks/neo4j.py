import os
import statistics
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import neo4j
import networkx as nx
import numpy as np
import psutil

import graphkit as gk
from benchmarks.measure import header, measure, row
from graphkit_adapters.neo4j import sandbox
from graphkit_adapters.neo4j.release import DEFAULT_VERSION, Release

NODES, DEGREE, BATCH = 1_000_000, 5, 10_000
SELECTION = {"nodeLabels": ["Person"], "relationshipTypes": ["KNOWS"]}


def live_server():
    """1M nodes and 5M weighted relationships; client and server share the machine.

    GRAPHKIT_BENCH_NEO4J_HOME keeps the loaded database between runs.
    """
    home = os.environ.get("GRAPHKIT_BENCH_NEO4J_HOME")
    with sandbox.running(Release(DEFAULT_VERSION), home=home and Path(home)) as server:
        os.environ.update(server.environment)
        with _driver() as driver:
            if not driver.execute_query("MATCH (node:Person) RETURN count(*)").records[0][0]:
                _load(driver)
            header("step", "graphkit", "peer", "peer's time / ours")
            graph = _reads(server.uri)
            _writes(driver, server.uri, gk.partition(graph, 8))
            _plugin(driver, server)


def _reads(uri):
    def read():
        return gk.read(uri, node_labels=["Person"], relationship_types=["KNOWS"])

    read()  # warms the page cache for both
    ours, peer = measure(lambda: read().edge_count), measure(_usual_read)
    row("read over Bolt; peer: a row per relationship into networkx", ours, peer, peer.seconds / ours.seconds)
    return read()


def _usual_read():
    query = "MATCH (a:Person)-[link:KNOWS]->(b:Person) RETURN elementId(a), elementId(b), link.weight"
    graph = nx.Graph()
    with _driver() as driver, driver.session() as session:
        for source, target, weight in session.run(query):
            graph.add_edge(source, target, weight=weight)
    return graph.number_of_edges()


def _writes(driver, uri, result):
    def by_hand():
        rows = [{"id": node, "part": part} for node, part in zip(result.ids, result.labels.tolist(), strict=True)]
        query = "UNWIND $rows AS row MATCH (node) WHERE elementId(node) = row.id SET node.part = row.part"
        with _driver() as own:
            for start in range(0, len(rows), BATCH):
                own.execute_query(query, rows=rows[start : start + BATCH])

    def timed(job):
        outcome = measure(job, repeats=1)
        _remove_parts(driver)
        return outcome

    timed(by_hand)  # warms the server's write path for both
    peer = timed(by_hand)
    checked = timed(lambda: gk.write(result, uri))
    fresh = gk.partition(gk.read(uri), 8)
    ours = timed(lambda: gk.write(fresh, uri))
    row("write over Bolt; peer: a batched UNWIND by hand", ours, peer, peer.seconds / ours.seconds)
    row("the same after other commits, so with the identity check", checked, "", "")


def _plugin(driver, server):
    call = "CALL graphkit.partition.{}($config) YIELD computeMillis"
    for mode in ("stats", "stats", "write"):
        seconds, [[compute]] = _seconds(driver, call.format(mode), config={"parts": 8, **SELECTION})
        row(f"plugin: {mode}, less the algorithm's own time", f"{seconds - compute / 1000:.3g} s", "", "")
    _remove_parts(driver)

    with suppress(neo4j.exceptions.Neo4jError):
        start = time.perf_counter()
        driver.execute_query(neo4j.Query("CALL graphkit.mcl.stats({inflation: 1.1})", timeout=12))
    psutil.wait_procs(psutil.Process(server.process.pid).children(), timeout=10)
    row("plugin: from a timeout to the worker's end", f"{time.perf_counter() - start - 12:.3g} s", "", "")

    load = "UNWIND $edges AS edge MERGE (a:Member {n: edge[0]}) MERGE (b:Member {n: edge[1]}) CREATE (a)-[:MEETS]->(b)"
    driver.execute_query(load, edges=list(nx.karate_club_graph().edges))
    times = [_seconds(driver, "CALL graphkit.analyze.stream({nodeLabels: ['Member']})")[0] for _ in range(30)]
    row("plugin: a warm analyze of the karate club", f"{1000 * statistics.median(times[5:]):.3g} ms", "", "")
    driver.execute_query("MATCH (node:Member) DETACH DELETE node")


def _load(driver):
    """Four in five relationships are between near neighbours, and the rest go anywhere."""
    random, count = np.random.default_rng(0), NODES * DEGREE
    create = "UNWIND range(1, $count) AS number CREATE (node:Person {number: number}) RETURN collect(elementId(node))"
    ids = [node for _ in range(NODES // BATCH) for node in driver.execute_query(create, count=BATCH).records[0][0]]
    sources = np.repeat(np.arange(NODES), DEGREE)
    steps = np.where(random.random(count) < 0.8, random.integers(1, 50, count), random.integers(1, NODES, count))
    links = np.rec.fromarrays([sources, (sources + steps) % NODES, random.random(count) + 0.1])
    connect = """UNWIND $rows AS row MATCH (a) WHERE elementId(a) = row[0] MATCH (b) WHERE elementId(b) = row[1]
        CREATE (a)-[:KNOWS {weight: row[2]}]->(b)"""
    for batch in np.split(links, count // BATCH):
        driver.execute_query(connect, rows=[[ids[a], ids[b], weight] for a, b, weight in batch.tolist()])


def _remove_parts(driver):
    driver.execute_query("MATCH (node:Person) REMOVE node.part")


def _seconds(driver, query, **parameters):
    start = time.perf_counter()
    records = driver.execute_query(query, parameters).records
    return time.perf_counter() - start, records


@contextmanager
def _driver():
    auth = os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"]
    with neo4j.GraphDatabase.driver(os.environ["NEO4J_URI"], auth=auth) as driver:
        yield driver


TABLES = [live_server]
