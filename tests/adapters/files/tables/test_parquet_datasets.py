"""A folder of Parquet files is the table that pandas sees."""

import pandas as pd
import pytest

import graphkit as gk
from tests.stores import both_ways, edges_of

FRAME = pd.DataFrame({"source": ["a/1", "b", "b"], "target": ["b", "c", "d"], "weight": [0.5, 2, 2]})


@pytest.mark.parametrize("columns", [["weight"], ["source"], ["source", "weight"]])
def test_partitions_are_columns_and_temporary_files_are_not_rows(tmp_path, columns):
    FRAME.to_parquet(tmp_path, partition_cols=columns)
    for name in ("_temporary/0", ".staging"):
        (tmp_path / name).mkdir(parents=True)
        FRAME.to_parquet(tmp_path / name / "part-0.parquet")
    for source in tmp_path, tmp_path / "**/*.parquet":
        assert edges_of(gk.read(source)) == edges_of(gk.read(FRAME))


def test_files_without_a_suffix_and_null_partitions(tmp_path):
    for value, rows in {"3": FRAME[:1], "__HIVE_DEFAULT_PARTITION__": FRAME[1:2]}.items():
        (tmp_path / f"weight={value}").mkdir()
        rows.drop(columns="weight").to_parquet(tmp_path / f"weight={value}" / "000000_0")
    with pytest.raises(gk.InvalidInput, match="weight"):
        gk.read(tmp_path)
    assert edges_of(gk.read(tmp_path, missing_weight=7)) == both_ways({("a/1", "b"): 3, ("b", "c"): 7})
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(gk.InvalidInput, match="Delta Lake"):
        gk.read(tmp_path)
