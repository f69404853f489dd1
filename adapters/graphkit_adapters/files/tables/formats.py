"""The records of the table formats. The table parser needs Arrow, so it is imported when a table is read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from graphkit.adapter import Default, Request
from graphkit.model.edges import Edges
from graphkit.model.points import Vectors
from graphkit_adapters.files.record import Convention, Format
from graphkit_adapters.files.tables import konect, neo4j_headers, node_table, parquet, values

_EXCEL_SUFFIXES = (".xlsm", ".xlsx")
TABLE_OPTIONS = ("ends", "header", "separator", "decimal", "comment")


def read_table(
    path: Path, request: Request, convention: Convention, ends: Sequence[str] | None = None, **options: Any
) -> Edges:
    """Read a table whose columns a format defines. `options` are those of `TABLE_OPTIONS` that the user gave."""
    from graphkit_adapters.files.tables.edge_list import read_edge_list
    from graphkit_adapters.files.tables.table import TableOptions, open_table

    settled: dict[str, Any] = {
        "separator": convention.separator,
        "names": convention.names,
        "no_partner": convention.no_partner,
        "ends": ends or convention.ends,
    }
    table = open_table(path, TableOptions(**settled | options), "edges")
    if isinstance(request.weight, Default):
        request = replace(request, weight=convention.weight)
    edges = replace(read_edge_list(table, request, ends or convention.ends), parallel=convention.parallel)
    if convention.transform and edges.notes["weight"] == convention.weight:
        return replace(edges, transform=convention.transform)
    return edges


def _read_edges(
    path: Path, request: Request, ends: Sequence[str] | None = None, is_stated: bool = False, **options: Any
) -> Edges:
    from graphkit_adapters.files.tables.adjacency import is_matrix, read_matrix
    from graphkit_adapters.files.tables.edge_list import read_edge_list
    from graphkit_adapters.files.tables.neo4j_import import is_import_header
    from graphkit_adapters.files.tables.table import TableOptions, open_table

    table = open_table(path, TableOptions(ends=ends, **_for_file(path, options)), "edges")
    if ends is None and is_import_header(table.layout.header or table.layout.rows[0].cells):
        return _read_import_files(path, request, **options)
    if ends is None and not is_stated and is_matrix(table.layout):
        return read_matrix(table, request)
    return read_edge_list(table, request, ends, is_stated)


def _read_matrix(path: Path, request: Request, **options: Any) -> Edges:
    from graphkit_adapters.files.tables.adjacency import read_matrix
    from graphkit_adapters.files.tables.table import TableOptions, open_table

    return read_matrix(open_table(path, TableOptions(**_for_file(path, options)), "edges"), request)


def _for_file(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    return {"is_workbook": path.suffix.lower() in _EXCEL_SUFFIXES} | options


def _read_import_files(path: Path, request: Request, key: str | None = None, **options: Any) -> Edges:
    from graphkit_adapters.files.tables.neo4j_import import load_import_files
    from graphkit_adapters.files.tables.networks import edges_of, keyed
    from graphkit_adapters.files.tables.table import TableOptions

    network = load_import_files(path, TableOptions(**options))
    return edges_of(keyed(network, key, prefers_labels=False)[0] if key else network, request)


def _read_points(path: Path, features: Sequence[str] | None, **options: Any) -> Vectors:
    from graphkit_adapters.files.tables.point_tables import read_point_table
    from graphkit_adapters.files.tables.table import TableOptions

    return read_point_table(path, features, TableOptions(**options))


TABLE_FORMATS = (
    Format("table", read=_read_edges, options=TABLE_OPTIONS, read_points=_read_points),
    Format(
        "edges", read=partial(_read_edges, is_stated=True), options=(*TABLE_OPTIONS, "sheet"), read_points=_read_points
    ),
    Format("adjacency-matrix", read=_read_matrix, options=("header", "separator", "decimal", "comment", "sheet")),
    Format("konect", signature=konect.SIGNATURE, read=konect.read_konect, options=("separator", "decimal")),
    Format(
        "csv",
        read_values=values.read_delimited,
        output_name=r"\.csv",
        write_table=partial(node_table.save_delimited, delimiter=","),
        write_rows=partial(node_table.save_delimited, delimiter=","),
    ),
    Format(
        "tsv",
        output_name=r"\.tsv",
        write_table=partial(node_table.save_delimited, delimiter="\t"),
        write_rows=partial(node_table.save_delimited, delimiter="\t"),
    ),
    Format(
        "json",
        suffixes=(".json",),
        advice="Export the graph as GraphML or as a CSV file of edges.",
        holds_values=lambda file: file.suffix == ".json",
        read_values=values.read_json,
        output_name=r"\.json",
        write_table=node_table.save_json,
        write_rows=node_table.save_json,
    ),
    Format(
        "excel",
        suffixes=_EXCEL_SUFFIXES,
        read=partial(_read_edges, is_workbook=True),
        options=("ends", "header", "decimal", "comment", "sheet"),
        read_points=partial(_read_points, is_workbook=True),
        holds_values=lambda file: file.suffix in _EXCEL_SUFFIXES,
        read_values=values.read_workbook,
        output_name=r"\.xlsx",
        write_table=node_table.save_excel,
        write_rows=node_table.save_excel,
    ),
    Format(
        "parquet",
        claims_path=parquet.is_parquet,
        read=parquet.read_parquet,
        options=("ends",),
        read_points=parquet.read_points,
        holds_values=lambda file: file.suffix in parquet.SUFFIXES,
        read_values=values.read_parquet,
        output_name=r"\.parquet",
        write_table=node_table.save_parquet,
        write_rows=node_table.save_parquet,
    ),
    Format(
        "neo4j-admin",
        claims_path=neo4j_headers.is_import_path,
        read=_read_import_files,
        options=("key", "separator", "decimal"),
    ),
    Format("spreadsheet", suffixes=(".numbers", ".ods", ".xls", ".xlsb"), advice="Save it as .xlsx or .csv."),
    Format(
        "archive",
        suffixes=(".7z", ".rar", ".tar", ".tgz", ".zip", ".zst"),
        advice="Unpack it, and give the graph's file.",
    ),
)
