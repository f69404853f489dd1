"""Excel workbooks in, through openpyxl. A sheet is read as the CSV file that it would be saved as."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import openpyxl
import pyarrow as pa

from graphkit.model.errors import InvalidInput, listing
from graphkit_adapters.files.parsing import parsing
from graphkit_adapters.files.text import Lines
from graphkit_adapters.files.unpacking import check_ratio

MAX_ROWS = 2**20
MAX_CELLS = 50_000_000

_SHEET_NAMES = {
    "edges": r"edges?|links?|relationships?|edge ?list",
    "points": r"points?|nodes?",
    "values": r"nodes?|labels?",
}
_ROWS_A_BLOCK = 50_000


def lines_of_sheet(path: Path, sheet: str | None, content: str) -> Iterator[Lines]:
    """`content` is what the rows are: edges, points or values."""
    with path.open("rb") as file, parsing("an Excel workbook (.xlsx)"):
        check_ratio(sum(member.file_size for member in ZipFile(file).infolist()), path.stat().st_size)
        texts = list(_rows_as_csv(file, sheet, content))
    for first in range(0, len(texts), _ROWS_A_BLOCK):
        block = texts[first : first + _ROWS_A_BLOCK]
        yield Lines(pa.array(block, pa.string()), np.arange(len(block)) + first + 1)


def _rows_as_csv(file: io.BufferedReader, wanted: str | None, content: str) -> Iterator[str]:
    book = openpyxl.load_workbook(file, read_only=True)
    name, results, cell_count = _pick_sheet(book, wanted, content), None, 0
    for number, row in enumerate(_rows(book[name]), start=1):
        if (cell_count := cell_count + len(row)) > MAX_CELLS or number > MAX_ROWS:
            raise InvalidInput(f"the sheet is past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")
        if results is None and any(cell.data_type == "f" for cell in row):  # their values take a second pass
            results = islice(
                _rows(openpyxl.load_workbook(file, read_only=True, data_only=True)[name]), number - 1, None
            )
        shown = row if results is None else next(results)
        for cell, result in zip(row, shown, strict=True):
            if cell.data_type == "f" and result.value is None and result.data_type == "n":
                raise InvalidInput(f"the formula in {cell.coordinate} has no value yet. Open and save the workbook.")
        line = io.StringIO()
        csv.writer(line).writerow(map(_text, shown))
        yield line.getvalue().removesuffix("\r\n")


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    yield from sheet.iter_rows()


def _pick_sheet(book: Any, wanted: str | None, content: str) -> str:
    widths = {
        sheet.title: max((sum(cell.value is not None for cell in row) for row in islice(_rows(sheet), 1000)), default=0)
        for sheet in book.worksheets
    }
    names: list[str] = [name for name, width in widths.items() if width]
    if not names:
        raise InvalidInput("the workbook is empty.")
    pattern = _SHEET_NAMES[content] if wanted is None else re.escape(wanted)
    fitting = [name for name in names if re.fullmatch(pattern, name.strip(), re.IGNORECASE)]
    if wanted is None and not fitting:
        fitting = [name for name in names if widths[name] > 1] or names  # a single column is a page of notes
    if len(fitting) != 1 and content == "values":
        raise InvalidInput(f"of the sheets {listing(names)}, name the one that holds the values 'nodes'.")
    if len(fitting) != 1:
        raise InvalidInput(f"say which of the sheets {listing(names)} holds the {content}, with the option sheet.")
    return fitting[0]


def _text(cell: Any) -> str:
    value = int(cell.value) if isinstance(cell.value, float) and cell.value.is_integer() else cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format):  # 7, shown as 007
        return f"{value:0{len(cell.number_format)}d}"
    return "" if value is None else str(value)
