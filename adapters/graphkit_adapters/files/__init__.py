"""Files: graphs and meshes in; node tables, partitions, meshes and graphs out."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from graphkit.adapter import NodeTable, Request
from graphkit.edges import Edges
from graphkit.errors import InvalidInput, InvalidOption, StoreError, listing
from graphkit.graph import Graph
from graphkit.points import Vectors
from graphkit_adapters import meshes
from graphkit_adapters.files import formats, labels, node_table
from graphkit_adapters.files.atomic import replacing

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
    mesh_graph: meshes.MeshGraph | None = None,
    common_points: meshes.CommonPoints | None = None,
    tab: str | None = None,
) -> Edges:
    """Read a graph or a mesh.

    Args:
        format: The file's format, where its name does not tell.
        ends: The columns of an edge's source and target, where their names do not tell.
        header: Whether the table's first row names its columns, where that cannot be told.
        separator: What stands between a row's cells, where that cannot be told.
        decimal: The decimal mark of the weights, where that cannot be told.
        mesh_graph: Meshes: join cells that share a face (dual), or points that share a cell (nodal).
        common_points: Meshes: join cells that share this many points, in place of a face.
        tab: The tab file that holds the labels of a native mcl matrix.
    """
    from graphkit_adapters.files import edge_list, mcl, metis

    with _reading(store) as path:
        format = format or formats.input_format(path)
        if format != "edges":
            _refuse_options(format, ends=ends, header=header, separator=separator, decimal=decimal)
        if "mesh" not in format:
            _refuse_options(format, mesh_graph=mesh_graph, common_points=common_points)
        if format != "mci":
            _refuse_options(format, tab=tab)
        match format:
            case "image":
                from graphkit_adapters.files.images import read_image

                return read_image(path, request)
            case "mci":
                return mcl.read_native_graph(path, request, None if tab is None else Path(tab))
            case "edges":
                return edge_list.read_edge_list(path, request, ends, header, separator, decimal)
            case "metis":
                return metis.read_metis_graph(path, request)
            case "metis-mesh":
                return metis.read_metis_mesh(path, request, mesh_graph or "dual", common_points)
            case "mesh":
                from graphkit_adapters.files.mesh_files import load_mesh

                return meshes.read(
                    load_mesh(path), request, mesh_graph=mesh_graph or "dual", common_points=common_points
                )


def read_points(
    store: _Store,
    features: Sequence[str] | None,
    *,
    header: bool | None = None,
    separator: _Separator | None = None,
    decimal: _Decimal | None = None,
) -> Vectors:
    from graphkit_adapters.files.point_tables import read_point_table

    with _reading(store) as path:
        if formats.input_format(path) != "edges":
            raise InvalidInput("points are read from a table, such as a CSV file.")
        return read_point_table(path, features, header, separator, decimal)


def read_values(store: _Store) -> list[str] | dict[str, str]:
    from graphkit_adapters.files.values import load_values

    with _reading(store) as path:
        return load_values(path)


def write(store: _Store, table: NodeTable, *, output_format: formats.OutputFormat | None = None) -> None:
    """Save a result.

    Args:
        output_format: The output file's format, where its name does not tell.
    """
    path = Path(store).expanduser()
    output_format = output_format or formats.output_format(path)
    with replacing(path, table.overwrite) as draft:
        match output_format:
            case "csv" | "tsv":
                node_table.save_delimited(draft, table, "," if output_format == "csv" else "\t")
            case "json":
                node_table.save_json(draft, table)
            case "clusters" | "mci":
                from graphkit_adapters.files import mcl

                (mcl.save_clusters if output_format == "clusters" else mcl.save_native_clusters)(draft, table)
            case "png":
                from graphkit_adapters.files.images import save_label_picture

                save_label_picture(draft, table)
            case "parts":
                labels.save_parts(draft, table)
            case "cell-parts":
                labels.save_cell_parts(draft, table)
            case "point-parts":
                labels.save_point_parts(draft, table)
            case "openfoam":
                labels.save_openfoam(draft, table)
            case "mesh":
                from graphkit_adapters.files.mesh_files import save_mesh

                save_mesh(draft, table)
            case _:
                raise InvalidOption(
                    f"A {output_format} file holds a graph but no results. For a mesh, write a .vtu file."
                )


def write_graph(
    store: _Store, graph: Graph, overwrite: bool, *, output_format: formats.OutputFormat | None = None
) -> None:
    from graphkit_adapters.files import mcl, metis

    path = Path(store).expanduser()
    savers = {
        "metis": metis.save_metis_graph,
        "metis-mesh": metis.save_metis_mesh,
        "abc": mcl.save_abc,
        "mci": mcl.save_native_graph,
        "tab": mcl.save_tab,
    }
    if (save := savers.get(output_format or formats.output_format(path))) is None:
        raise InvalidOption(f"A Graph can be saved in the formats {listing(savers)}.")
    with replacing(path, overwrite) as draft:
        save(draft, graph)


@contextmanager
def _reading(store: _Store) -> Iterator[Path]:
    """Puts the file's name in every message."""
    path = Path(store).expanduser()
    try:
        yield path
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {os.strerror(error.errno) if error.errno else error}.") from None


def _refuse_options(format: str, **options: object) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise InvalidOption(f"{listing(given)} does not apply to a file in the format {format!r}.")
