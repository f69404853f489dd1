import csv
import json
import subprocess
import sys

import networkx as nx
import openpyxl
import pyarrow.parquet as pq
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


def test_a_workbook_keeps_ids_as_text(result, tmp_path):
    gk.write(result, tmp_path / "nodes.xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "nodes.xlsx").active.iter_rows()
    assert [cell.value for cell in header] == ["id", "fiedler", "algebraic_connectivity"]
    assert [(row[0].value, row[0].data_type) for row in rows] == [(str(node), "s") for node in result.ids]
    assert [row[1].value for row in rows] == pytest.approx(result.vector, rel=1e-15)
    gk.write(gk.mcl(nx.path_graph([5, 10**17 + 1])), tmp_path / "long.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "long.xlsx").active["A"]] == [
        "id",
        5,
        str(10**17 + 1),
    ]


@pytest.mark.parametrize("ids", [[3, 1, 2**60], ["007", "NA", "=1+1"]])
def test_parquet_keeps_types_and_vectors(tmp_path, ids):
    result = gk.spectrum(nx.path_graph(ids), 2)
    gk.write(result, tmp_path / "nodes.parquet")
    assert pq.read_table(tmp_path / "nodes.parquet").to_pydict() == {"id": ids, "embedding": result.vectors.tolist()}


FULL_DISK = """
import resource, sys
import graphkit as gk
result = gk.mcl("example:grid")
sys.dont_write_bytecode = True  # Python would leave it cut short, and later imports would fail
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
for path in sys.argv[1:]:
    try:
        (gk.report if path.endswith("html") else gk.write)(result, path, overwrite=True)
    except gk.StoreError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the limit on file sizes is Linux's")
@pytest.mark.slow
def test_a_full_disk_leaves_the_old_files_whole(tmp_path):
    paths = [tmp_path / f"old.{suffix}" for suffix in ("csv", "json", "xlsx", "parquet", "graphml", "gexf", "html")]
    for path in paths:
        path.write_text("precious")
    run = subprocess.run([sys.executable, "-c", FULL_DISK, *paths], capture_output=True, text=True, check=True)
    assert [line.partition(": ")[0] for line in run.stdout.splitlines()] == [f"Cannot write {path}" for path in paths]
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "precious")
