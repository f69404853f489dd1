"""Small files of kinds that are easily misread give the graph that they hold, or an error that names the cause."""

import csv
from pathlib import Path

import pytest

import graphkit as gk

CASES = Path(__file__).with_name("cases")
with (CASES / "expected.tsv").open(encoding="utf-8") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t"))

# These are ambiguous. Each message must name the way out.
REFUSALS = {
    "empty_weight.csv": "missing_weight",
    "metis_as.txt": "metis",
    "road.gr": "DIMACS",
    "timestamps.txt": "weight",
}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_the_graph_is_the_one_in_the_file(row):
    if row["file"] in REFUSALS:
        assert row["refusal_will_do"] != "no"
        with pytest.raises(gk.GraphkitError, match=REFUSALS[row["file"]]):
            gk.read(CASES / row["file"])
        return
    graph = gk.read(CASES / row["file"])
    assert (graph.node_count, graph.edge_count) == (int(row["nodes"]), int(row["edges"]))
    assert graph.weights.sum() / 2 == pytest.approx(float(row["total_weight"]))
