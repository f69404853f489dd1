import sys
import time
from concurrent.futures import ThreadPoolExecutor

import neo4j
import networkx as nx
import psutil
import pytest
from neo4j.exceptions import ClientError, Neo4jError

import graphkit as gk
from graphkit_adapters.neo4j import sandbox
from tests.stores import Neo4j

SLOW = "CALL graphkit.mcl.stats({inflation: 1.01})"  # minutes, on the graph of `load_slow`


def load_slow(driver):
    Neo4j(driver).load_networkx(nx.random_regular_graph(8, 12_000, seed=0))


def workers(server):
    return [child for child in psutil.Process(server.process.pid).children() if is_running(child)]


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def computing_worker(server):
    """An idle worker uses no processor time, and on a busy machine a computing one gets only part of a core."""
    return eventually(lambda: next((each for each in workers(server) if each.cpu_percent(1) > 5), None))


def test_the_worker_is_reused_and_has_no_port_or_password(club, cypher, server):
    cypher("CALL graphkit.mcl.stats()")
    before = workers(server)
    cypher("CALL graphkit.mcl.stats()")
    assert workers(server) == before != []
    for worker in before:
        assert worker.net_connections("inet") == []
        assert not [name for name in worker.environ() if name.startswith(("NEO4J", "PYTEST"))]


@pytest.mark.parametrize("how", ["timeout", "terminate"])
def test_a_stopped_query_stops_the_computation(driver, cypher, server, how):
    load_slow(driver)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(driver.execute_query, neo4j.Query(SLOW, timeout=4 if how == "timeout" else None))
        worker = computing_worker(server)
        if how == "terminate":
            [[found]] = cypher(
                "SHOW TRANSACTIONS YIELD transactionId, currentQuery WHERE currentQuery = $q RETURN transactionId",
                q=SLOW,
            )
            cypher("TERMINATE TRANSACTION $id", id=found)
        with pytest.raises(Neo4jError, match=r"(?i)terminated|timeout"):
            call.result(30)
    assert eventually(lambda: not is_running(worker))


def test_a_killed_worker_fails_one_call(driver, cypher, server):
    load_slow(driver)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(cypher, SLOW)
        computing_worker(server).kill()
        with pytest.raises(ClientError, match="worker stopped"):
            call.result(30)
    assert cypher("CALL graphkit.list() YIELD name RETURN count(*) > 0") == [[True]]
    for idle in workers(server):
        idle.kill()
    eventually(lambda: not psutil.Process(server.process.pid).children())
    assert cypher("CALL graphkit.list() YIELD name RETURN count(*) > 0") == [[True]]


def test_concurrent_calls_are_bounded_and_never_mixed(club, cypher, server):
    inflations = [1.3 + step / 10 for step in range(24)]

    def call(inflation):
        query = "CALL graphkit.mcl.stats({inflation: $inflation}) YIELD summary RETURN summary.modularity"
        return cypher(query, inflation=inflation)[0][0], len(workers(server))

    with ThreadPoolExecutor(8) as pool:
        modularities, counts = zip(*pool.map(call, inflations), strict=True)
    graph = gk.read(club.driver)
    assert list(modularities) == [gk.mcl(graph, inflation).modularity for inflation in inflations]
    assert max(counts) <= 2


def test_a_call_for_each_row_does_not_wait_for_itself(club, cypher, configure):
    configure("maxWorkers", 1)
    query = "CALL graphkit.mcl.stream() YIELD node CALL graphkit.mcl.stats({edges: [[node, null]]}) YIELD nodeCount"
    assert cypher(f"{query} RETURN sum(nodeCount)") == [[34]]


def test_no_worker_outlives_a_killed_server(release):
    with (
        sandbox.running(release) as own,
        neo4j.GraphDatabase.driver(own.uri, auth=(own.username, own.password)) as driver,
    ):
        load_slow(driver)
        with ThreadPoolExecutor() as pool, driver.session() as session:
            pool.submit(lambda: session.run(SLOW).consume())
            worker = computing_worker(own)
            own.process.kill()
            assert eventually(lambda: not is_running(worker))


def test_a_worker_of_another_version_says_so(club, cypher, configure, tmp_path):
    """The real worker, in an environment where the distribution has another version."""
    (tmp_path / "graphkit_analytics-9.9.dist-info").mkdir()
    (tmp_path / "graphkit_analytics-9.9.dist-info/METADATA").write_text("Name: graphkit-analytics\nVersion: 9.9\n")
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{tmp_path}" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    configure("python", python)
    with pytest.raises(ClientError, match=rf"JAR is version {gk.__version__}.*worker is version 9\.9"):
        cypher("CALL graphkit.mcl.stats()")


def test_a_missing_python_is_named(club, cypher, configure, tmp_path):
    configure("python", tmp_path / "absent")
    with pytest.raises(ClientError, match=r"Cannot start the Python named in graphkit\.properties"):
        cypher("CALL graphkit.mcl.stats()")
