"""What a cluster's owner cares about: what moves, what stays, and what happens when things stop."""

import gc
import json
import signal
import subprocess
import time

import dask.dataframe as dd
import networkx as nx
import numpy as np
import pandas as pd
import psutil
import pytest
from dask.sizeof import sizeof

import graphkit as gk
from graphkit.runtime import progress
from tests.commands import graphkit, script
from tests.distributed.conftest import frame_of
from tests.graphs import delaunay

CALLS = {
    "mcl": gk.mcl,
    "connectivity": gk.connectivity,
    "bisect": gk.bisect,
    "partition": lambda graph: gk.partition(graph, 4),
}


def held(client):
    """Keys that are in memory or on their way there."""
    return client.run_on_scheduler(
        lambda dask_scheduler: {key for key, task in dask_scheduler.tasks.items() if task.state != "released"}
    )


def assert_only(client, keys):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline and not (
        held(client) == keys == set().union(*client.run(lambda dask_worker: list(dask_worker.data)).values())
    ):
        time.sleep(0.05)
    assert held(client) == keys
    assert set().union(*client.run(lambda dask_worker: list(dask_worker.data)).values()) == keys


@pytest.fixture(autouse=True)
def _empty_cluster(client):
    gc.collect()
    assert_only(client, set())


def test_the_cluster_is_on_loopback(client):
    for process in (psutil.Process(), *map(psutil.Process, client.run(lambda: psutil.Process().pid).values())):
        assert {each.laddr.ip for each in process.net_connections("inet")} == {"127.0.0.1"}


def test_the_client_gets_no_more_than_a_few_numbers_a_node(client, monkeypatch, tmp_path):
    count, sizes, gather = 3000, [], client.gather
    nodes = np.repeat(np.arange(count), 100)
    pd.DataFrame({"source": nodes, "target": (nodes + np.tile(np.arange(1, 101), count)) % count}).to_parquet(
        tmp_path / "a.parquet"
    )

    def watched(futures):
        sizes.append(sum(map(sizeof, values := gather(futures))))
        return values

    monkeypatch.setattr(client, "gather", watched)
    graph = gk.read(tmp_path, client=client, gather_edges=500)
    for call in CALLS.values():
        call(graph)
    assert max(sizes) < 40 * count < graph.edge_count


def test_finished_failed_and_cancelled_calls_leave_nothing(client, both):
    graph, _ = both(delaunay(2000))
    blocks, results = {block.key for block in graph.arcs.blocks}, []
    assert_only(client, blocks)
    for call in CALLS.values():
        results.append(call(graph))
        assert_only(client, blocks)
    with pytest.raises(gk.InvalidInput) as failed:
        gk.mcl(graph, memory_budget=1e-6)
    assert_only(client, blocks)

    def cancel(stage, share):
        if stage.endswith("round 3"):
            raise KeyboardInterrupt

    with progress.listening(cancel), pytest.raises(KeyboardInterrupt) as cancelled:
        gk.mcl(graph)
    assert_only(client, blocks)
    del graph, failed, cancelled
    gc.collect()
    results.append(gk.mcl(dd.from_pandas(frame_of(nx.karate_club_graph()), npartitions=2)))
    assert_only(client, set())
    assert results[-1].count == 3


@pytest.mark.parametrize(("name", "stage"), [("mcl", "round 3"), ("bisect", "eigenvectors"), ("partition", "Refining")])
def test_a_killed_worker_changes_nothing(client, both, name, stage):
    graph, _ = both(delaunay(2000))
    expected, victims = CALLS[name](graph), []

    def kill_one(current, share):
        if stage in current and not victims and (name != "partition" or share == 1 / 12):
            fullest = max(client.has_what().items(), key=lambda pair: len(pair[1]))[0]
            victims.append(client.run(lambda: psutil.Process().pid, workers=[fullest])[fullest])
            psutil.Process(victims[0]).kill()

    with progress.listening(kill_one):
        result = CALLS[name](graph)
    client.wait_for_workers(2, timeout=120)
    assert victims
    np.testing.assert_array_equal(result.labels, expected.labels)


def test_the_command(client, tmp_path):
    frame_of(nx.ring_of_cliques(30, 5)).to_parquet(edges := tmp_path / "edges.parquet")
    cluster = "--scheduler", client.scheduler.address
    run = graphkit(
        "mcl",
        edges,
        *cluster,
        "--gather-edges",
        20,
        "--json",
        "-o",
        tmp_path / "out.parquet",
        "--report",
        tmp_path / "out.html",
    )
    assert json.loads(run.stdout)["count"] == 30
    assert pd.read_parquet(tmp_path / "out.parquet")["community"].tolist() == (np.arange(150) // 5).tolist()
    assert "<strong>30</strong> communities" in (tmp_path / "out.html").read_text("utf-8")
    assert "Leave out --scheduler" in graphkit("analyze", edges, *cluster).stderr
    assert_only(client, set())


def test_ctrl_c_clears_the_cluster(client, tmp_path):
    frame_of(delaunay(30_000)).to_parquet(edges := tmp_path / "edges.parquet")
    command = [script(), "mcl", edges, "--inflation", "1.2", "--scheduler", client.scheduler.address]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while process.poll() is None and not any("_product" in str(key) for key in held(client)):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert_only(client, set())
