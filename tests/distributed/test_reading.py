import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphkit as gk
from graphkit.distributed import shuffle
from tests.stores import edges_of

RULES = [
    {},
    {"directed": True},
    {"directed": False},
    {"parallel": "max", "reciprocal": "sum"},
    {"transform": "neg-log10", "ceiling": 1.5},
    {"weight": None},
]


def assert_same(spread, local):
    gathered = spread.gather()
    assert (gathered.ids, gathered.edge_count, gathered.directed) == (local.ids, local.edge_count, local.directed)
    assert edges_of(gathered) == edges_of(local)
    assert gathered.adjacency.has_sorted_indices
    assert (gathered.origin.notes, gathered.origin.lost_arcs) == (local.origin.notes, local.origin.lost_arcs)


@settings(max_examples=6)
@given(st.integers(0, 999), st.integers(1, 300), st.sampled_from(RULES), st.booleans())
def test_the_input_rules_hold_across_partitions(client, seed, count, rules, as_text):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.integers(-20, 1 + count // 3, (count, 2)), columns=["from", "to"])
    frame = frame.map("노드 {}".format) if as_text else frame
    frame["Weight"] = random.choice([0, 0.001, 0.1, 0.7, 3], count)
    frame.loc[count] = [*(["노드 0", "노드 1"] if as_text else [0, 1]), 0.5]  # A table with no edge left is refused.
    frame = frame if as_text else frame.astype({"from": int, "to": int})
    spread = gk.read(dd.from_pandas(frame, npartitions=3), client=client, gather_edges=seed % 20, **rules)
    assert_same(spread, gk.read(frame, **rules))


def test_parquet_files_by_pattern_or_folder(client, tmp_path):
    frame = pd.DataFrame({"a": np.arange(99), "b": np.arange(99) // 2, "score": 2.5, "year": 1999})
    for number, rows in enumerate([slice(50), slice(0), slice(50, None)]):
        frame[rows].to_parquet(tmp_path / f"part.{number}.parquet")
    options = {"ends": ["a", "b"], "weight": "score"}
    for source in (tmp_path, str(tmp_path / "*.parquet")):
        assert_same(gk.read(source, client=client, **options), gk.read(source, **options))


def test_text_files_ids_are_integers_only_if_all_are(client, tmp_path):
    (tmp_path / "a.csv").write_text("from,to\n7,8\n")
    (tmp_path / "b.csv").write_text("8;9\n")
    assert gk.read(tmp_path / "*.csv", client=client).ids == (7, 8, 9)
    (tmp_path / "c.csv").write_text("007,8\n")
    assert gk.read(tmp_path / "*.csv", client=client).ids == ("007", "7", "8", "9")


def test_mistakes_are_named(client, tmp_path):
    (tmp_path / "a.csv").write_text("1,2\n")
    (tmp_path / "b.csv").write_text("1,2,1\n2,3,-4\n")
    with pytest.raises(gk.InvalidInput, match=r"b\.csv: line 2: edge \(2, 3\) has weight -4"):
        gk.read(tmp_path / "*.csv", client=client)
    with pytest.raises(gk.InvalidInput, match="some have none"):
        gk.read(tmp_path / "*.csv", client=client, transform="abs")
    with pytest.raises(gk.StoreError, match="No such file"):
        gk.read(tmp_path / "*.parquet", client=client)
    with pytest.raises(gk.InvalidOption, match="gather_edges must be a whole number"):
        gk.read(tmp_path / "a.csv", client=client, gather_edges=-1)
    with pytest.raises(gk.InvalidOption, match=r"must be a distributed\.Client"):
        gk.read(tmp_path / "a.csv", client="tcp://somewhere")
    with pytest.raises(gk.InvalidInput, match="tables of edges"):
        gk.read(np.eye(2), client=client)


def test_nothing_else_imports_dask():
    program = (
        "import sys, graphkit as gk, graphkit.cli; graphkit.cli.build(); gk.analyze('example:karate', 2);"
        "print([name for name in sys.modules if name.split('.')[0] in ('dask', 'distributed')])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_more_blocks_than_a_stage_of_the_shuffle_reaches(client, monkeypatch):
    monkeypatch.setattr(shuffle, "_FAN_OUT", 2)
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 80, (300, 2)), columns=["from", "to"])
    frame["weight"] = np.concatenate([random.integers(250, 260, 100), np.ones(100), random.random(100)])
    assert_same(gk.read(dd.from_pandas(frame, npartitions=3), client=client, blocks=5), gk.read(frame))
