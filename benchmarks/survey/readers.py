"""For each store and format, a function of a folder and a size that makes the input and returns both sides' jobs."""

import json
from functools import partial
from pathlib import Path

import anndata
import igraph
import meshio
import networkit
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import scipy.io
from PIL import Image
from scipy.sparse import csr_array
from sklearn.feature_extraction.image import img_to_graph

import graphkit as gk
from benchmarks.survey.mesh_samples import MESH_POINTS, mesh_sample
from benchmarks.survey.rows import CORES, Pair
from benchmarks.survey.samples import sample

FILE_EDGES = 50_000
_ARROW = "pyarrow with factorize"


def file_sample(size, edges=FILE_EDGES):
    return sample("coauthorship", size, edges)


def _factorized(table, ends=(0, 1)):
    codes, ids = pd.factorize(pd.concat([table[end].to_pandas() for end in ends]))
    matrix = csr_array((np.ones(len(table)), tuple(codes.reshape(2, -1))), shape=(len(ids), len(ids)))
    return matrix.maximum(matrix.T)


def _arrow(path, separator=",", skipped=0, ends=(0, 1)):
    reading = pyarrow.csv.ReadOptions(skip_rows=skipped, autogenerate_column_names=True)
    parsing = pyarrow.csv.ParseOptions(delimiter=separator, quote_char=False)
    return _factorized(pyarrow.csv.read_csv(path, reading, parsing), ends)


def _write_lines(path, frame, line, top=""):
    path.write_text(top + "".join(map(f"{line}\n".format, *(frame[column].tolist() for column in frame))))


def _lines(name, suffix, line, top="", separator="\t", ends=(0, 1), numbered=False):
    """A format with a line for each edge, in which {0} and {1} are the ends and {2} is the weight."""

    def make(folder, size):
        given, path = file_sample(size), folder / f"{name}-{size}{suffix}"
        frame = (
            given.frame.assign(source=given.ends[:, 0] + 1, target=given.ends[:, 1] + 1) if numbered else given.frame
        )
        _write_lines(path, frame, line, top)
        peer = partial(_arrow, path, separator, top.count("\n"), ends)
        return Pair(given, partial(gk.read, path, format=name), _ARROW, peer, CORES)

    return make


def _file(name, suffix, write, peer_name, peer, edges=FILE_EDGES, peer_threads=1):
    def make(folder, size):
        given, path = file_sample(size, edges), folder / f"{name}-{size}{suffix}"
        write(given, path)
        return Pair(given, partial(gk.read, path, format=name), peer_name, lambda: peer(str(path)), peer_threads)

    return make


def _by_igraph(name, suffix):
    def write(given, path):
        given.igraph.write(str(path), name)

    return _file(name, suffix, write, "igraph", partial(igraph.read, format=name))


def _by_graphkit(given, path):
    gk.write(given.graph, path, overwrite=True)


def _beside_edge_list(name, suffix, write):
    """No quick library reads the format, so the baseline reads the same edges from a CSV file."""

    def make(folder, size):
        write(file_sample(size), path := folder / f"{name}-{size}{suffix}")
        table = READERS["table"](folder, size)
        return Pair(table.input, partial(gk.read, path, format=name), f"baseline: {_ARROW} on CSV", table.peer, CORES)

    return make


def _write_apoc(given, path):
    nodes = "".join(f'"{node}",":Node",,,\n' for node in range(given.graph.node_count))
    _write_lines(
        path, pd.DataFrame(given.ends), ',,"{0}","{1}","LINK"', '"_id","_labels","_start","_end","_type"\n' + nodes
    )


def _write_node_link(given, path):
    nodes = [{"id": f"n{node}"} for node in range(given.graph.node_count)]
    path.write_text(json.dumps({"directed": False, "nodes": nodes, "links": given.frame.to_dict("records")}))


def _read_node_link(path):
    return _factorized(pyarrow.Table.from_pylist(json.loads(Path(path).read_bytes())["links"]))


def _image(folder, size):
    side, path = 220 if size == "large" else 9, folder / f"{size}.png"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(side, side), dtype=np.uint8)).save(path)
    return Pair(
        f"{side}² pixels",
        partial(gk.read, path),
        "Pillow, and scikit-learn's img_to_graph",
        lambda: img_to_graph(np.asarray(Image.open(path), float), return_as=csr_array),
    )


def _points(folder, size):
    given, path = sample("points", size), folder / f"points-{size}.csv"
    given.frame.to_csv(path, index=False)
    return Pair(
        given,
        partial(gk.read_points, path),
        "pyarrow",
        lambda: np.column_stack(pyarrow.csv.read_csv(path).columns),
        CORES,
    )


def _in_memory(form, peer_name, peer):
    def make(_folder, size):
        given = file_sample(size)
        return Pair(given, partial(gk.read, getattr(given, form)), peer_name, partial(peer, getattr(given, form)))

    return make


def _example(_folder, _size):
    return Pair("the karate club", partial(gk.read, "example:karate"), "networkx", nx.karate_club_graph)


def _by_meshio(name, suffix, points=MESH_POINTS, **options):
    def make(folder, size):
        given = mesh_sample(size, points)
        path = given.saved(folder / f"{name}-{size}{suffix}", **options)
        return Pair(
            given,
            partial(gk.read, path),
            "meshio, and METIS's dual graph",
            lambda: (meshio.read(path, options.get("file_format")), given.metis_dual()),
        )

    return make


def _beside_gmsh(method, name):
    def make(folder, size):
        path, gmsh = getattr(mesh_sample(size), method)(folder / f"{size}-{name}"), READERS["gmsh"](folder, size)
        return Pair(gmsh.input, partial(gk.read, path), f"baseline: {gmsh.peer_name}, on Gmsh's text", gmsh.peer)

    return make


def _mesh_in_memory(_folder, size):
    given = mesh_sample(size)
    return Pair(given, partial(gk.read, given.mesh), "METIS's dual graph", given.metis_dual)


_BIOGRID_TOP = "#BioGRID Interaction ID\tBioGRID ID Interactor A\tBioGRID ID Interactor B\tExperimental System Type\n"
_MITAB_LINE = "uniprotkb:{0}\tuniprotkb:{1}" + "\t-" * 7 + "\ttaxid:9606" * 2 + "\t-" * 4


def _lists(folder, size):
    given = file_sample(size)
    edges = list(given.frame.itertuples(index=False, name=None))
    return Pair(given, partial(gk.read, edges), "networkx", lambda: nx.Graph().add_weighted_edges_from(edges))


def _anndata(folder, size):
    given = file_sample(size)
    names = pd.DataFrame(index=list(map(str, range(given.matrix.shape[0]))))
    cells = anndata.AnnData(obs=names, obsp={"connectivities": given.matrix})
    baseline = "baseline: the larger of A and its transpose"
    return Pair(given, partial(gk.read, cells), baseline, lambda: given.matrix.maximum(given.matrix.T))


READERS = {
    "table": _lines("table", ".csv", "{0},{1},{2}", "source,target,weight\n", ","),
    "edges": _lines("edges", ".txt", "{0} {1}", separator=" ", numbered=True),
    "konect": _lines("konect", ".konect", "{0} {1} {2}", "% sym weighted\n", " ", numbered=True),
    "abc": _lines("abc", ".abc", "{0}\t{1}\t{2}"),
    "blast": _lines("blast", ".m8", "{0}\t{1}\t90.0\t100\t10\t0\t1\t100\t1\t100\t{2}e-30\t200"),
    "biogrid": _lines("biogrid", ".tab3", "1\t{0}\t{1}\tphysical", _BIOGRID_TOP, ends=(1, 2), numbered=True),
    "mitab": _lines("mitab", ".mitab", _MITAB_LINE),
    "sif": _lines("sif", ".sif", "{0}\tpp\t{1}", ends=(0, 2)),
    "networkx-edges": _lines("networkx-edges", ".txt", "{0} {1} {{'weight': {2}}}", separator=" "),
    "neo4j-admin": _lines("neo4j-admin", ".csv", "{0},{1},{2},LINK", ":START_ID,:END_ID,weight:float,:TYPE\n", ","),
    "parquet": _file(
        "parquet",
        ".parquet",
        lambda given, path: given.frame.to_parquet(path),
        _ARROW,
        lambda path: _factorized(pyarrow.parquet.read_table(path)),
        peer_threads=CORES,
    ),
    "excel": _file(
        "excel", ".xlsx", lambda given, path: given.frame.to_excel(path, index=False), "pandas", pd.read_excel, 5000
    ),
    "adjacency-matrix": _file(
        "adjacency-matrix",
        ".csv",
        lambda given, path: np.savetxt(path, given.matrix.toarray(), "%d", ","),
        "NumPy",
        lambda path: csr_array(np.loadtxt(path, delimiter=",")),
        5000,
    ),
    "matrix-market": _file(
        "matrix-market",
        ".mtx",
        lambda given, path: scipy.io.mmwrite(path, given.matrix),
        "SciPy",
        lambda path: csr_array(scipy.io.mmread(path)),
        peer_threads=CORES,
    ),
    "graphml": _by_igraph("graphml", ".graphml"),
    "gml": _by_igraph("gml", ".gml"),
    "pajek": _by_igraph("pajek", ".net"),
    "lgl": _by_igraph("lgl", ".lgl"),
    "metis": _file("metis", ".graph", _by_graphkit, "NetworKit", networkit.graphio.METISGraphReader().read),
    "node-link": _file("node-link", ".json", _write_node_link, "json, and factorize", _read_node_link),
    "gexf": _beside_edge_list("gexf", ".gexf", _by_graphkit),
    "mci": _beside_edge_list("mci", ".mci", _by_graphkit),
    "apoc": _beside_edge_list("apoc", ".csv", _write_apoc),
    "adjacency-list": _beside_edge_list(
        "adjacency-list", ".adjlist", lambda given, path: nx.write_adjlist(given.networkx, path)
    ),
    "image": _image,
    "points": _points,
    "example": _example,
    "frames": _in_memory("frame", "factorize", lambda frame: _factorized(pyarrow.table(frame))),
    "igraph": _in_memory("igraph", "baseline: get_edgelist", igraph.Graph.get_edgelist),
    "networkx": _in_memory("networkx", "to_scipy_sparse_array", nx.to_scipy_sparse_array),
    "matrices": _in_memory(
        "matrix", "baseline: the larger of A and its transpose", lambda matrix: matrix.maximum(matrix.T)
    ),
    "lists": _lists,
    "anndata": _anndata,
    "meshes": _mesh_in_memory,
    "mesh": _by_meshio("mesh", ".xdmf"),
    "gmsh": _by_meshio("gmsh", ".msh", file_format="gmsh", binary=False),
    "vtu": _by_meshio("vtu", ".vtu"),
    "vtk": _by_meshio("vtk", ".vtk"),
    "abaqus": _by_meshio("abaqus", ".inp"),
    "nastran": _by_meshio("nastran", ".bdf", points=1500),
    "su2": _by_meshio("su2", ".su2"),
    "medit": _by_meshio("medit", ".mesh"),
    "exodus": _by_meshio("exodus", ".exo"),
    "med": _by_meshio("med", ".med"),
    "tecplot": _by_meshio("tecplot", ".tec"),
    "metis-mesh": _beside_gmsh("as_metis", "cells.mesh"),
    "polymesh": _beside_gmsh("as_polymesh", "polyMesh"),
    "fluent": _beside_gmsh("as_fluent", "fluent.msh"),
    "cgns": _beside_gmsh("as_cgns", "mesh.cgns"),
}
