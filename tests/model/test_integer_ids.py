"""Whole-number ids: their numbering, and the array that holds many of them."""

import pickle

import numpy as np
import pandas as pd
import pytest

import graphkit as gk
from graphkit.model import integer_ids
from graphkit_adapters import ordering

SPANS = {
    "from 0": (0, 30, np.int64),
    "negative": (-128, 127, np.int8),
    "far from 0": (2**62, 2**62 + 90, np.int64),
    "past 63 bits": (2**64 - 50, 2**64 - 1, np.uint64),
    "scattered": (-(2**63), 2**63 - 1, np.int64),
}


@pytest.mark.parametrize("span", SPANS)
def test_ids_are_numbered_in_rising_order(span, monkeypatch):
    monkeypatch.setattr(ordering, "_BLOCK", 16)
    least, most, dtype = SPANS[span]
    columns = np.random.default_rng(0).integers(least, most, (2, 100), dtype, endpoint=True)
    ids, codes = ordering.numbered_integers(columns)
    assert ids == tuple(sorted(set(columns.ravel().tolist())))
    assert [[ids[code] for code in column] for column in codes] == columns.tolist()


def test_many_ids_behave_as_a_tuple(monkeypatch, tmp_path):
    monkeypatch.setattr(integer_ids, "_FEWEST", 2)
    monkeypatch.setattr(integer_ids, "_BLOCK", 3)
    result = gk.components(pd.DataFrame({"source": [7, 3, 20], "target": [3, 11, 5]}))
    ids = result.ids
    assert ids == (3, 5, 7, 11, 20) == pickle.loads(pickle.dumps(ids))
    assert (ids[-1], ids[1:3], ids.index(11), 7 in ids, 8 in ids) == (20, (5, 7), 3, True, False)
    with pytest.raises(ValueError, match="8 is not among the ids"):
        ids.index(8)
    assert {type(node) for node in [*ids, ids[np.int32(0)]]} == {int}
    assert np.array(ids).tolist() == list(ids)
    gk.write(result, tmp_path / "nodes.parquet")
    assert pd.read_parquet(tmp_path / "nodes.parquet")["id"].tolist() == list(ids)
