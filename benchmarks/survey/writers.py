"""For each store and format, a function of a folder and a size that makes a result and returns both sides' jobs."""

from dataclasses import replace
from functools import cache, partial

import meshio
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow.csv
from PIL import Image

import graphkit as gk
from benchmarks.survey import peers
from benchmarks.survey.mesh_samples import mesh_sample
from benchmarks.survey.readers import FILE_EDGES, file_sample
from benchmarks.survey.rows import Pair


def _table(name, peer_name, peer, edges=FILE_EDGES):
    def make(folder, size):
        given = file_sample(size, edges)
        frame = pd.DataFrame({"id": given.parts.ids, "part": given.parts.labels})
        ours = partial(gk.write, given.parts, folder / name, overwrite=True)
        return Pair(given, ours, peer_name, partial(peer, frame, folder / f"peer-{name}"))

    return make


def _arrow(frame, path):
    pyarrow.csv.write_csv(pyarrow.table(frame), path)


def _graph(name, peer_format):
    def make(folder, size):
        given = file_sample(size)
        peer_name = "igraph" if name.endswith(peer_format) else f"baseline: igraph, as {peer_format}"
        ours = partial(gk.write, given.graph, folder / name, overwrite=True)
        return Pair(given, ours, peer_name, partial(given.igraph.write, str(folder / "peer"), peer_format))

    return make


def _gexf(folder, size):
    """graphkit gives the nodes positions, which Gephi needs."""
    pair, layout = _graph("out.gexf", "graphml")(folder, size), peers.eigenpairs(file_sample(size), 2)
    return replace(pair, peer_name=f"{pair.peer_name}, and a spectral layout", peer=lambda: (pair.peer(), layout()))


@cache
def _mesh_parts(size):
    return gk.partition(mesh_sample(size).mesh, 8)


def _mesh_labels(name):
    def make(folder, size):
        ours = partial(gk.write, _mesh_parts(size), folder / name, overwrite=True)
        frame = pd.DataFrame({"part": _mesh_parts(size).labels})
        return Pair(
            mesh_sample(size), ours, "baseline: pyarrow, a label a cell", partial(_arrow, frame, folder / "peer")
        )

    return make


def _mesh(folder, size):
    given, parts = mesh_sample(size), _mesh_parts(size)
    mesh = meshio.Mesh(given.points, given.mesh.cells, cell_data={"part": [parts.labels]})
    ours = partial(gk.write, parts, folder / "out.vtu", overwrite=True)
    return Pair(given, ours, "meshio", partial(mesh.write, folder / "peer.vtu"))


def _metis_mesh(folder, size):
    given = mesh_sample(size)
    ours = partial(gk.write, gk.read(given.mesh), folder / "out.mesh", overwrite=True)
    return Pair(given, ours, "pyarrow", partial(_arrow, pd.DataFrame(given.cells + 1), folder / "peer"))


def _png(folder, size):
    side = 220 if size == "large" else 9
    Image.new("L", (side, side)).save(source := folder / "blank.png")
    parts = gk.partition(source, 8)
    picture = Image.fromarray(np.uint8(30 * parts.labels).reshape(side, side)).convert("RGB")
    ours = partial(gk.write, parts, folder / "out.png", overwrite=True)
    return Pair(f"{side}² pixels", ours, "Pillow", partial(picture.save, folder / "peer.png"))


def _networkx(_folder, size):
    graph = file_sample(size).networkx.copy()
    result = gk.components(graph)
    return Pair(
        file_sample(size),
        partial(gk.write, result, graph, overwrite=True),
        "set_node_attributes",
        lambda: nx.set_node_attributes(graph, dict(enumerate(result.labels.tolist())), "component"),
    )


def _igraph(_folder, size):
    graph = file_sample(size).igraph.copy()
    result = gk.components(graph)
    return Pair(
        file_sample(size),
        partial(gk.write, result, graph, overwrite=True),
        "set_attribute_values",
        lambda: graph.vs.set_attribute_values("component", result.labels.tolist()),
    )


WRITERS = {
    "csv": _table("out.csv", "pyarrow", _arrow),
    "tsv": _table("out.tsv", "pyarrow", _arrow),
    "json": _table("out.json", "pandas", lambda frame, path: frame.to_json(path, orient="records")),
    "excel": _table("out.xlsx", "pandas", lambda frame, path: frame.to_excel(path, index=False), 5000),
    "parquet": _table("out.parquet", "pandas", pd.DataFrame.to_parquet),
    "parts": _table("out.part.8", "baseline: pyarrow, as CSV", _arrow),
    "clusters": _table("out.clusters", "baseline: pyarrow, as CSV", _arrow),
    "graphml": _graph("out.graphml", "graphml"),
    "gexf": _gexf,
    "mci": _graph("out.mci", "edgelist"),
    "abc": _graph("out.abc", "edgelist"),
    "metis": _graph("out.graph", "edgelist"),
    "tab": _graph("out.tab", "edgelist"),
    "mesh": _mesh,
    "metis-mesh": _metis_mesh,
    "cell-parts": _mesh_labels("out.epart.8"),
    "point-parts": _mesh_labels("out.npart.8"),
    "openfoam": _mesh_labels("cellDecomposition"),
    "png": _png,
    "networkx": _networkx,
    "igraph": _igraph,
}
