"""A graph on a cluster stays the graph that was read."""

import pandas as pd
import pytest
from distributed import Client

import graphkit as gk


def test_arcs_merge_by_the_rule_that_they_were_read_with(client):
    arcs = pd.DataFrame({"source": [0, 1], "target": [1, 0], "weight": [2, 3]})
    spread = gk.read(arcs, client=client, directed=True, reciprocal="sum")
    assert spread.weight_range == (5, 5)
    assert gk.fiedler(spread.gather()).value == pytest.approx(10)


@pytest.mark.parametrize("last_weight", [1, 2])
def test_a_lost_worker_never_brings_in_a_changed_file(tmp_path, last_weight):
    (path := tmp_path / "edges.csv").write_text("source,target,weight\na,b,1\nb,c,1\n")
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with Client(
        processes=False, protocol="tcp://", n_workers=1, threads_per_worker=1, set_as_default=False, **private
    ) as own:
        spread = gk.read(path, client=own)
        path.write_text(f"source,target,weight\nb,c,1\na,b,{last_weight}\n")
        own.cluster.sync(own.cluster.workers[0].close)
        own.cluster.scale(2)
        if last_weight == 1:
            assert spread.gather().weights.tolist() == [1] * 4
        else:
            with pytest.raises(gk.StoreError, match="has changed"):
                spread.gather()
