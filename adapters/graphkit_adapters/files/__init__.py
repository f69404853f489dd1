"""Files: graphs and meshes in; node tables, partitions, meshes and graphs out."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from graphkit.adapter import NodeRows, NodeTable, Request, Rows, StoredValues
from graphkit.io import atomic
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput, InvalidOption, StoreError, listing
from graphkit.model.graph import Graph
from graphkit.model.numbering import is_label, whole_number
from graphkit.model.points import Vectors
from graphkit.model.subdomain import Subdomain
from graphkit_adapters.files import formats, nodes
from graphkit_adapters.files.meshes import rank_files
from graphkit_adapters.files.record import Format, InputFile
from graphkit_adapters.meshes import CommonPoints, MeshGraph

_Store = str | os.PathLike[str]
_Separator = Literal["comma", "semicolon", "tab", "blanks", "bar"]
_Decimal = Literal["point", "comma"]


def accepts(store: object) -> bool:
    return isinstance(store, os.PathLike) or (isinstance(store, str) and not re.match(r"[\w+.-]{2,}://", store))


def read(
    store: _Store,
    request: Request,
    *,
    format: formats.InputFormat | None = None,
    ends: Sequence[str] | None = None,
    header: bool | None = None,
    separator: _Separator | None = None,
    decimal: _Decimal | None = None,
    comment: str | None = None,
    sheet: str | None = None,
    key: str | None = None,
    mesh_graph: MeshGraph | None = None,
    common_points: CommonPoints | None = None,
    periodic: bool | None = None,
    tab: str | None = None,
) -> Edges:
    """Read a graph or a mesh.

    Args:
        format: The file's format, if its name does not show it.
        ends: The columns of an edge's source and target, if they are not detected.
        header: Whether the table's first row holds the column names. By default this is detected.
        separator: The table's delimiter. By default it is detected.
        decimal: The decimal mark of the weights. By default it is detected.
        comment: The characters that start a comment line, or "" for none. The default is # and %, except in ids.
        sheet: Excel: the sheet to read, if several hold data.
        key: A unique node property to use as the node id, instead of the file's or database's own id.
        mesh_graph: Meshes: join cells that share a face (dual), or points that share a cell (nodal).
        common_points: Meshes: join cells that share this many points, in place of a face.
        periodic: Meshes: whether cells across a periodic boundary are neighbours, as they are by default.
        tab: The tab file that holds the labels of a native mcl matrix.
    """
    options = _given(ends=ends, header=header, separator=separator, decimal=decimal, sheet=sheet, key=key, tab=tab)
    options |= _given(comment=comment, mesh_graph=mesh_graph, common_points=common_points, periodic=periodic)
    with _reading(store) as path:
        chosen = formats.FORMATS[format] if format else formats.input_format(path)
        if foreign := [name for name in options if name not in chosen.options]:
            raise InvalidOption(f"{listing(foreign)} does not apply to a file in the format {chosen.name!r}.")
        if chosen.read is None:
            raise InvalidOption(f"A graph cannot be read from a file in the format {chosen.name!r}.")
        return chosen.read(path, request, **options)


def read_points(
    store: _Store,
    features: Sequence[str] | None,
    *,
    header: bool | None = None,
    separator: _Separator | None = None,
    decimal: _Decimal | None = None,
    comment: str | None = None,
    sheet: str | None = None,
) -> Vectors:
    with _reading(store) as path:
        if (reader := formats.input_format(path).read_points) is None:
            raise InvalidInput("points are read from a table: a CSV, Excel or Parquet file.")
        options = _given(header=header, separator=separator, decimal=decimal, comment=comment, sheet=sheet)
        return reader(path, features, **options)


def check_ranks_source(evidence: object) -> None:
    rank_files.checked_source(evidence)


def write_ranks(folder: Path, evidence: object, subdomains: Sequence[Subdomain]) -> None:
    rank_files.save_ranks(folder, evidence, subdomains)


def read_values(store: _Store) -> StoredValues:
    with _reading(store) as path:
        return nodes.node_values(InputFile(path))


def read_nodes(store: _Store, header: bool) -> NodeRows:
    with _reading(store) as path:
        return nodes.node_rows(InputFile(path), header)


def write(
    store: _Store, table: NodeTable, *, output_format: formats.OutputFormat | None = None, only_subgraph: bool = False
) -> None:
    """Save a result.

    Args:
        output_format: The output file's format, if its name does not show it.
        only_subgraph: Leave the nodes outside a subgraph out of a GraphML, GEXF or partition file.
    """
    if only_subgraph and table.positions is not None:
        table = replace(table, source=replace(table.source, origin=replace(table.source.origin, evidence=None)))
    path = Path(store).expanduser()
    save = _table_saver(path, output_format)
    with atomic.replacing(path, table.overwrite) as temporary:
        if path.is_file() and _output_format(path, output_format).write_rows:
            _check_replacing(path, table)
        save(temporary, table)


def check_target(
    store: _Store, *, output_format: formats.OutputFormat | None = None, only_subgraph: bool = False
) -> None:
    _table_saver(Path(store), output_format)


def write_rows(
    store: _Store, rows: Rows, *, output_format: formats.OutputFormat | None = None, only_subgraph: bool = False
) -> None:
    path = Path(store).expanduser()
    save = _row_saver(path, output_format)
    with atomic.replacing(path, rows.overwrite) as temporary:
        save(temporary, rows)


def check_rows_target(
    store: _Store, *, output_format: formats.OutputFormat | None = None, only_subgraph: bool = False
) -> None:
    _row_saver(Path(store), output_format)


def write_graph(
    store: _Store, graph: Graph, overwrite: bool, *, output_format: formats.OutputFormat | None = None
) -> None:
    path = Path(store).expanduser()
    if (save := _output_format(path, output_format).write_graph) is None:
        names = [name for name, each in formats.FORMATS.items() if each.write_graph]
        raise InvalidOption(f"A Graph can be saved in the formats {listing(names)}.")
    with atomic.replacing(path, overwrite) as temporary:
        save(temporary, graph)


def _check_replacing(path: Path, table: NodeTable) -> None:
    """Raise if a faulty seed would have the table replace other labels in the node table at `path`."""
    faults = {name: numbering.fault for name, numbering in table.labels.items() if numbering.fault}
    if not faults:
        return
    try:
        columns = read_nodes(path, header=True).columns
    except InvalidInput:  # A file that is no table, such as an empty one, holds no labels.
        return
    for name, fault in faults.items():
        stored = columns.get(name, ())
        is_repeat = list(map(whole_number, stored)) == table.columns[name]
        if any(map(is_label, stored)) and not is_repeat:
            raise StoreError(
                f"previous {fault}, so the labels in the column {name!r} of {path} would not be kept; nothing was "
                "written. Write to another file, or leave previous out to number the groups afresh."
            )


def _table_saver(path: Path, output_format: formats.OutputFormat | None) -> Callable[[Path, NodeTable], None]:
    chosen = _output_format(path, output_format)
    if chosen.write_table is None:
        raise InvalidOption(f"A {chosen.name} file holds a graph but no results. For a mesh, write a .vtu file.")
    return chosen.write_table


def _row_saver(path: Path, output_format: formats.OutputFormat | None) -> Callable[[Path, Rows], None]:
    if (save := _output_format(path, output_format).write_rows) is None:
        names = [name for name, each in formats.FORMATS.items() if each.write_rows]
        raise InvalidOption(f"A table of edges or groups can be saved in the formats {listing(names)}.")
    return save


def _output_format(path: Path, name: formats.OutputFormat | None) -> Format:
    return formats.FORMATS[name] if name else formats.output_format(path)


@contextmanager
def _reading(store: _Store) -> Iterator[Path]:
    """Yield the path, and put it in the message of any error that reading raises."""
    path = Path(store).expanduser()
    try:
        yield path
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {os.strerror(error.errno) if error.errno else error}.") from None


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}
