"""Each input format's reader, and the options that it takes. Slow imports wait until their format is read."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from graphkit.adapter import Request
from graphkit.model.edges import Edges
from graphkit.model.network import Network
from graphkit_adapters import meshes
from graphkit_adapters.files.formats import InputFormat
from graphkit_adapters.files.graphs import graph_formats, mcl, metis
from graphkit_adapters.files.graphs.networks import edges_of, keyed
from graphkit_adapters.files.tables.edge_list import read_edge_list
from graphkit_adapters.files.tables.neo4j_import import is_import_header, load_import_files
from graphkit_adapters.files.tables.parquet import read_parquet
from graphkit_adapters.files.tables.table import TableOptions, open_table
from graphkit_adapters.files.unpacking import whole_file


def _table(path: Path, request: Request, ends: Sequence[str] | None = None, **options: Any) -> Edges:
    table = open_table(path, TableOptions(**options), "edges")
    if ends is None and is_import_header(table.layout.header or table.layout.rows[0].cells):
        return _import_files(path, request, **options)
    return read_edge_list(table, request, ends)


def _import_files(path: Path, request: Request, key: str | None = None, **options: Any) -> Edges:
    network = load_import_files(path, TableOptions(**options))
    return edges_of(keyed(network, key, prefers_labels=False)[0] if key else network, request)


def _graph_format(
    load: Callable[[bytes], Network], own_weight: str, path: Path, request: Request, key: str | None = None
) -> Edges:
    """In GML and Pajek files an id is a mere row number, and the label is the node's name."""
    prefers_labels = load in (graph_formats.load_gml, graph_formats.load_pajek)
    network, key = keyed(load(whole_file(path, graph_formats.MAX_BYTES)), key, prefers_labels)
    return edges_of(network, request, own_weight, ids=key)


def _matrix_market(path: Path, request: Request) -> Edges:
    from graphkit_adapters.files.graphs.matrix_market import read_matrix_market

    return read_matrix_market(path, request)


def _mesh(path: Path, request: Request, **options: Any) -> Edges:
    from graphkit_adapters.files.meshes.mesh_files import load_mesh

    return meshes.read(load_mesh(path), request, **options)


def _image(path: Path, request: Request) -> Edges:
    from graphkit_adapters.files.graphs.images import read_image

    return read_image(path, request)


_MESH_OPTIONS = {"mesh_graph", "common_points"}

READERS: dict[InputFormat, tuple[Callable[..., Edges], set[str]]] = {
    "edges": (_table, {"ends", "header", "separator", "decimal"}),
    "excel": (partial(_table, is_workbook=True), {"ends", "header", "decimal", "sheet"}),
    "parquet": (read_parquet, {"ends"}),
    "neo4j-admin": (_import_files, {"key", "separator", "decimal"}),
    "graphml": (partial(_graph_format, graph_formats.load_graphml, "weight"), {"key"}),
    "gexf": (partial(_graph_format, graph_formats.load_gexf, "weight"), {"key"}),
    "gml": (partial(_graph_format, graph_formats.load_gml, "value"), {"key"}),
    "pajek": (partial(_graph_format, graph_formats.load_pajek, "weight"), {"key"}),
    "matrix-market": (_matrix_market, set()),
    "mci": (mcl.read_native_graph, {"tab"}),
    "metis": (metis.read_metis_graph, set()),
    "metis-mesh": (metis.read_metis_mesh, _MESH_OPTIONS),
    "mesh": (_mesh, _MESH_OPTIONS),
    "image": (_image, set()),
}
