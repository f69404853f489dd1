"""Excel and Parquet."""

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import graphkit as gk
from tests.stores import both_ways, edges_of

ROWS = [["007", "NA", 1.5], ["NA", "서울, 한국", 2], ["서울, 한국", 12, 1]]
CLEAN = both_ways({("007", "NA"): 1.5, ("NA", "서울, 한국"): 2, ("서울, 한국", "12"): 1})


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Source", "TARGET", "Weight"], *ROWS],
        [["Who knows whom"], [], [None, "from", "to", "weight", "note"], *([None, *row, "a\nb"] for row in ROWS), []],
        [["from", "to", "weight"], ["007", "NA", "1,5"], ROWS[1], [], ROWS[2]],
    ],
    ids=["no header", "header", "title and margins", "text with a decimal comma"],
)
def test_sheets_as_people_save_them(tmp_path, rows):
    assert edges_of(gk.read(workbook(tmp_path, data=rows))) == CLEAN


def test_which_sheet(tmp_path):
    assert edges_of(gk.read(workbook(tmp_path, Nodes=[["id"], ["x"]], Edges=ROWS))) == CLEAN
    assert edges_of(gk.read(workbook(tmp_path, About=[["Made in May"]], Sheet1=ROWS))) == CLEAN
    path = workbook(tmp_path, May=[["a", "b"]], June=ROWS)
    with pytest.raises(gk.InvalidInput, match=r"'May', 'June'.*option sheet"):
        gk.read(path)
    assert edges_of(gk.read(path, sheet="june")) == CLEAN


def test_errors_name_the_row(tmp_path):
    with pytest.raises(gk.InvalidInput, match=r"line 4: .*'#DIV/0!'"):
        gk.read(workbook(tmp_path, data=[*ROWS[:2], [], ["a", "b", "#DIV/0!"]]))
    with pytest.raises(gk.InvalidInput, match="formula in C4 has no value"):
        gk.read(workbook(tmp_path, data=[*ROWS, ["a", "b", "=1+1"]]))


def test_numbers_shown_with_leading_zeros(tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path, data=[[7, 12]]))
    book["data"]["A1"].number_format = "000"
    book.save(path)
    assert gk.read(path).ids == ("007", "12")


def test_parquet_in_pieces(tmp_path):
    large = 2**60 + 1
    pq.write_table(pa.table({"Weight": [2.5], "dst": [2], "src": [1]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"Weight": [3], "dst": [large], "src": [2]}), tmp_path / "b.parquet")
    for source in (tmp_path, tmp_path / "*.parquet"):
        assert edges_of(gk.read(source)) == both_ways({(1, 2): 2.5, (2, large): 3})


def test_a_null_weight_is_refused_since_pandas_saves_nan_as_one(tmp_path):
    pd.DataFrame({"src": [1], "dst": [2], "weight": [float("nan")]}).to_parquet(tmp_path / "edges.parquet")
    with pytest.raises(gk.InvalidInput, match=r"edge \(1, 2\) has weight nan"):
        gk.read(tmp_path / "edges.parquet")


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet"])
def test_frames_that_pandas_saves(tmp_path, name):
    def saved(frame):
        (frame.to_excel if name.endswith("xlsx") else frame.to_parquet)(tmp_path / name)
        return tmp_path / name

    edges = pd.DataFrame(ROWS, columns=["source", "target", "weight"]).astype({"target": str}).fillna(1)
    assert edges_of(gk.read(saved(edges))) == CLEAN
    points = gk.read_points(saved(pd.DataFrame({"id": ["a", "b"], "x": [1, 2], "y": [0.5, 3]})))
    assert (points.ids, points.features.tolist()) == (("a", "b"), [[1, 0.5], [2, 3]])
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-30])
    with pytest.raises(gk.InvalidInput, match="cannot be read as"):
        gk.read(tmp_path / name)
