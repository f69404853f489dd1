"""Each output format's writer. Slow imports wait until their format is written."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from graphkit.adapter import NodeTable
from graphkit.model.errors import StoreError
from graphkit.model.graph import Graph
from graphkit_adapters.files.formats import OutputFormat
from graphkit_adapters.files.graphs import mcl, metis
from graphkit_adapters.files.meshes import labels
from graphkit_adapters.files.tables import node_table
from graphkit_adapters.meshes.fields import source_of

_TableSaver = Callable[[Path, NodeTable], None]


def _later(module: str, function: str) -> _TableSaver:
    return lambda path, table: getattr(import_module(f"{__package__}.{module}"), function)(path, table)


def _save_mesh(path: Path, table: NodeTable) -> None:
    if source_of(table).was_pickled:
        raise StoreError(
            "A pickle does not hold the result's mesh. Write the result to the meshio mesh, and save that."
        )
    _later("mesh_files", "save_mesh")(path, table)


def _without_results(name: OutputFormat) -> Callable[[Path, Graph], None]:
    return lambda path, graph: TABLE_SAVERS[name](path, NodeTable({}, overwrite=False, source=graph))


TABLE_SAVERS: dict[OutputFormat, _TableSaver] = {
    "csv": partial(node_table.save_delimited, delimiter=","),
    "tsv": partial(node_table.save_delimited, delimiter="\t"),
    "json": node_table.save_json,
    "excel": node_table.save_excel,
    "parquet": node_table.save_parquet,
    "graphml": _later("graph_export", "save_graphml"),
    "gexf": _later("graph_export", "save_gexf"),
    "clusters": mcl.save_clusters,
    "mci": mcl.save_native_clusters,
    "png": _later("images", "save_label_picture"),
    "parts": labels.save_parts,
    "cell-parts": labels.save_cell_parts,
    "point-parts": labels.save_point_parts,
    "openfoam": labels.save_openfoam,
    "mesh": _save_mesh,
}

GRAPH_SAVERS: dict[OutputFormat, Callable[[Path, Graph], None]] = {
    "graphml": _without_results("graphml"),
    "gexf": _without_results("gexf"),
    "metis": metis.save_metis_graph,
    "metis-mesh": metis.save_metis_mesh,
    "abc": mcl.save_abc,
    "mci": mcl.save_native_graph,
    "tab": mcl.save_tab,
}
