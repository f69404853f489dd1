"""A cluster reads the graph that one machine reads, or refuses the file."""

import pytest

import graphkit as gk
from tests.adapters.files.dialects.test_dialects import SAMPLES
from tests.adapters.files.tables.test_parquet_datasets import FRAME
from tests.stores import edges_of


@pytest.mark.parametrize("name", ["hits.m8", "x.mitab"])
def test_tables_keep_their_formats_rules(client, tmp_path, name):
    (path := tmp_path / name).write_text(SAMPLES[name][0])
    spread, local = gk.read(path, client=client).gather(), gk.read(path)
    assert (edges_of(spread), spread.ids, spread.origin.notes) == (edges_of(local), local.ids, local.origin.notes)


@pytest.mark.parametrize("name", ["blanks.sif", "d3.json", "apoc.csv"])
def test_other_formats_are_refused(client, tmp_path, name):
    (path := tmp_path / name).write_text(SAMPLES[name][0])
    with pytest.raises(gk.InvalidInput, match="without a client"):
        gk.read(path, client=client)


def test_partitions_of_a_parquet_folder(client, tmp_path):
    FRAME.assign(weight=[0.5, None, None]).to_parquet(tmp_path, partition_cols=["source", "weight"])
    spread = gk.read(tmp_path, client=client, missing_weight=2).gather()
    assert edges_of(spread) == edges_of(gk.read(FRAME))
    assert spread.origin.notes["missing_weights_filled"] == 2


def test_two_unicode_forms_in_two_files_are_refused(client, tmp_path):
    for number, name in enumerate(["caf\u00e9", "cafe\u0301"]):
        (tmp_path / f"{number}.csv").write_text(f"source,target\n{name},tea\n", encoding="utf-8")
    with pytest.raises(gk.InvalidInput, match="two Unicode forms"):
        gk.read(tmp_path / "*.csv", client=client)


@pytest.mark.parametrize("directed", [None, True])
def test_edges_without_a_direction_add_up_either_way(client, tmp_path, directed):
    (path := tmp_path / "out.small").write_text("% sym positive\n1 2 3\n2 1 4\n2 3 1\n")
    spread, local = gk.read(path, client=client, directed=directed).gather(), gk.read(path, directed=directed)
    assert edges_of(spread) == edges_of(local)
    assert max(spread.weights) == 7
