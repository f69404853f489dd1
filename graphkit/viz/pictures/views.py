"""Each view: what it takes from a result, and which drawing suits the result's size and source."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array

from graphkit.adapter import Drawable, Surface
from graphkit.analysis import Analysis
from graphkit.communities.mcl.mcl import MarkovClustering
from graphkit.communities.spectral.spectral_clustering import SpectralClustering
from graphkit.embedding.diffusion_map import DiffusionMap
from graphkit.embedding.similarity_graph import SimilarityGraph
from graphkit.embedding.space import Space, dense
from graphkit.model.errors import InvalidInput, InvalidOption
from graphkit.model.formatting import counted
from graphkit.model.graph import Graph
from graphkit.model.palette import COLOURS
from graphkit.model.points import PointRows, Points
from graphkit.model.result import Result
from graphkit.runtime.arrays import Floats
from graphkit.spectral.fiedler import Fiedler, fiedler
from graphkit.spectral.spectrum import Spectrum
from graphkit.viz.pictures import charts, flow, meshes, networks, style
from graphkit.viz.pictures.geometry import principal_axes
from graphkit.viz.pictures.scene import MAX_NODES, colouring_of, given_places, scene_of
from graphkit.viz.pictures.subject import graph_of, groups_of, name_of

_MOST_NAMED = 80


def draw_network(ax: Axes, result: Result, pos: object = None, color: str | None = None) -> None:
    graph, groups, (column, values) = graph_of(result), groups_of(result), next(iter(result.columns().items()))
    name, values, note = column.replace("_", " "), values.astype(float), ""
    points = _points_of(result)
    if not len(values):
        ax.set_axis_off()
    elif graph and is_drawn_by_node(result, pos):
        note = networks.draw_nodes(ax, scene_of(result, graph, pos, color))
    elif pos is not None:
        note = charts.draw_points(ax, given_places(result, pos), _colours(ax, result, color))
        style.as_canvas(ax)
    elif points:
        note = _points(ax, points.features, _colours(ax, result, color))
    elif surface := _surface_of(result):
        meshes.draw_mesh(ax, surface, _colours(ax, result, color), groups.labels if groups else None)
        note = "Dark lines are the cut." if groups else "From the lowest value, dark, to the highest, light."
    elif color is not None:
        raise InvalidOption(f"color needs pos here: up to {MAX_NODES:,} nodes on this machine are laid out.")
    elif graph and groups:
        note = networks.draw_groups(ax, graph, groups)
    else:
        charts.draw_ranked(
            ax, groups.sizes[groups.labels].astype(float) if groups else values, f"size of {name}" if groups else name
        )
        note = "The graph is not drawn node by node: it is too large, or not on this machine."
    is_dual = result.origin.notes.get("mesh_graph") == "dual"
    nodes = counted(len(values), "point" if isinstance(points, Points) else "cell" if is_dual else "node")
    style.entitle(ax, f"{nodes} in {groups}" if groups else nodes, note)


def is_drawn_by_node(result: Result, pos: object) -> bool:
    """Points and meshes have places of their own, unless `pos` gives others."""
    if not isinstance(result.source, Graph) or not 0 < len(result.ids) <= MAX_NODES:
        return False
    return pos is not None or not (_points_of(result) or _surface_of(result))


def _points_of(result: Result) -> Points | None:
    source = result.source.points if isinstance(result.source, SimilarityGraph) else result.source
    return source if isinstance(source, Points) else None


def _surface_of(result: Result) -> Surface | None:
    surface = result.origin.evidence.surface() if isinstance(result.origin.evidence, Drawable) else None
    return surface if surface and len(surface.polygons) <= meshes.MAX_POLYGONS else None


def _points(ax: Axes, features: PointRows, colours: Floats) -> str:
    is_reduced = features.shape[1] > 2
    if not isinstance(features, np.ndarray):
        features = dense(Space.fit(features, standardize=False, components=2).place(features))
    note = charts.draw_points(ax, _two_columns(principal_axes(features) if is_reduced else features), colours)
    style.as_chart(ax, *(f"{'principal component' if is_reduced else 'feature'} {axis}" for axis in (1, 2)))
    return note


def _fiedler(ax: Axes, result: Result) -> None:
    graph = graph_of(result)
    found = result.fiedler if isinstance(result, Analysis) else result
    vector = (found if isinstance(found, Fiedler) else fiedler(_graph_at_hand(graph))).vector
    if graph and graph.edge_count:
        charts.draw_fiedler(ax, graph, vector)
    else:
        charts.draw_ranked(ax, vector, "Fiedler value")
        reason = "the graph has no edge" if graph else "the edges are not on this machine"
        style.entitle(ax, "The Fiedler vector", f"There is no sweep curve, since {reason}.")


def _eigengap(ax: Axes, result: Spectrum | SpectralClustering) -> None:
    if isinstance(result, Spectrum):
        charts.draw_eigengap(ax, result.values, None)
    else:
        charts.draw_eigengap(ax, result.eigenvalues, result.count)


def _embedding(ax: Axes, result: DiffusionMap) -> None:
    places, count = _two_columns(result.coordinates), len(result.ids)
    if result.pseudotime is None:
        note = charts.draw_points(ax, places, np.tile(to_rgba(COLOURS[0], 0.7), (count, 1)))
    else:
        note = charts.draw_points(ax, places, result.pseudotime, "pseudotime")
    if count <= _MOST_NAMED:
        magnified = 100 / (np.ptp(places, axis=0).max() or 1)
        names = (name_of(result.source, node) for node in range(count))
        style.label(ax, places, names, style.points_per_unit(ax, places * magnified) * magnified, rise=8)
    style.as_chart(ax, "diffusion coordinate 1", "diffusion coordinate 2")
    style.entitle(ax, f"Diffusion map at time {result.time:g}", f"Nodes lie close where their walks are alike. {note}")


def _sweep(ax: Axes, result: MarkovClustering) -> None:
    columns = np.array([(trial.inflation, trial.clusters, trial.modularity) for trial in result.sweep]).T
    charts.draw_sweep(ax, columns[0], columns[1], columns[2], result.inflation)


def _flow(ax: Axes, result: Analysis | MarkovClustering) -> None:
    found = result.mcl if isinstance(result, Analysis) else result
    groups = groups_of(found)
    assert groups is not None
    flow.draw_flow(ax, _graph_at_hand(found.source), found, groups)


def _colours(ax: Axes, result: Result, color: str | None) -> Floats:
    networks.add_legend(ax, colouring := colouring_of(result, color))
    return np.asarray(to_rgba_array(colouring.palette)[colouring.choices])


def _two_columns(places: Floats) -> Floats:
    return np.pad(places[:, :2], ((0, 0), (0, max(2 - places.shape[1], 0))))


def _graph_at_hand(source: object) -> Graph:
    if not isinstance(source, Graph):
        raise InvalidInput("This view needs the graph's edges on this machine.")
    return source


DRAWINGS: dict[str, Callable[[Axes, Any], None]] = {
    "network": draw_network,
    "fiedler": _fiedler,
    "eigengap": _eigengap,
    "embedding": _embedding,
    "sweep": _sweep,
    "flow": _flow,
}
