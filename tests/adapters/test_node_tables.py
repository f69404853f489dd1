import csv
import json

import networkx as nx
import pytest

import graphkit as gk


@pytest.fixture
def result():
    return gk.fiedler(nx.path_graph(["007", "=1+1", "서울, 한국", -5]))


@pytest.mark.parametrize(("name", "separator"), [("nodes.csv", ","), ("nodes.TSV", "\t")])
def test_delimited_tables_keep_every_digit_and_run_no_formula(result, tmp_path, name, separator):
    gk.write(result, tmp_path / name)
    header, *rows = csv.reader((tmp_path / name).read_text("utf-8").splitlines(), delimiter=separator)
    assert header == ["id", "fiedler", "algebraic_connectivity"]
    assert [row[0] for row in rows] == ["007", "'=1+1", "서울, 한국", "-5"]
    assert [float(row[1]) for row in rows] == result.vector.tolist()


def test_json_keeps_ids_exactly(result, tmp_path):
    gk.write(result, tmp_path / "nodes.json")
    assert [row["id"] for row in json.loads((tmp_path / "nodes.json").read_bytes())] == list(result.ids)


def test_an_existing_file_is_kept_unless_told_otherwise(result, tmp_path):
    path = tmp_path / "nodes.csv"
    path.write_text("precious")
    path.chmod(0o600)
    with pytest.raises(gk.StoreError, match="already exists"):
        gk.write(result, path)
    assert path.read_text() == "precious"
    gk.write(result, path, overwrite=True)
    assert path.read_text("utf-8").startswith("id,")
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    class Interrupting:
        def __str__(self):
            raise KeyboardInterrupt

    path = tmp_path / "nodes.csv"
    path.write_text("precious")
    with pytest.raises(KeyboardInterrupt):
        gk.write(gk.mcl(nx.path_graph([1, Interrupting()])), path, overwrite=True)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"nodes.csv": "precious"}


@pytest.mark.parametrize(("name", "message"), [("nodes.doc", r"\.csv"), ("absent/nodes.csv", "No such file")])
def test_bad_targets(result, tmp_path, name, message):
    with pytest.raises(gk.GraphkitError, match=message):
        gk.write(result, tmp_path / name)
