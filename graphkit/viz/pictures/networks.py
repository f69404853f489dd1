"""A network node by node, or a large one as a graph of its groups."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from scipy.sparse import csr_array, triu

from graphkit.arguments.graphs import rows_of
from graphkit.model.formatting import counted, shortened
from graphkit.model.graph import Graph
from graphkit.runtime.arrays import Floats, Longs
from graphkit.sparse.csr import as_csr, as_matrix
from graphkit.viz.layout import node_places
from graphkit.viz.pictures import style
from graphkit.viz.pictures.geometry import without_overlap
from graphkit.viz.pictures.scene import Colouring, Scene
from graphkit.viz.pictures.subject import Groups, leaders, links_between, name_of, strengths

MARK = "#d7191c"

_MOST_EDGES = 150_000
_MOST_STROKES = 500
_MOST_OUTLINED = 1_500
_ALL_NAMED = 40
_MOST_NAMES = 16
_GROUPS_WITH_A_NAME = 5
_MOST_GROUPS = 120
_LINKS_A_GROUP = 3
_FILLED_SHARE = 0.22  # of the picture, by the groups' discs


def draw_nodes(ax: Axes, scene: Scene) -> str:
    """Draw every node. Returns a note on the marks, and on what was left out."""
    graph, places, colouring = scene.graph, scene.places, scene.colouring
    ends, is_large = drawn_edges(graph, _MOST_EDGES), graph.node_count > _MOST_OUTLINED
    faintness = float(np.clip(12 / np.sqrt(len(ends) + 1), 0.04, 0.6))
    # A line that NaN breaks into many edges is far quicker to draw than an object for each.
    broken = np.pad(places[ends], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    strokes = [each.reshape(-1, 2) for each in np.array_split(broken, min(len(ends), _MOST_STROKES) or 1)]
    ax.add_collection(LineCollection(strokes, colors="#777777", linewidths=0.6, alpha=faintness, rasterized=is_large))
    if len(lines := places[scene.marked_edges]):
        width = 2 if len(lines) < 50 else 0.8
        ax.add_collection(LineCollection(list(lines), colors=MARK, linewidths=width, gid="marked", zorder=2.5))
    ties = np.diff(graph.indptr)
    areas = np.clip(9000 / graph.node_count, 0.6, 90) * np.sqrt((ties + 0.5) / (ties.mean() + 0.5))
    colours = to_rgba_array(colouring.palette)[colouring.choices]
    dots = ax.scatter(places[:, 0], places[:, 1], s=areas, c=colours, zorder=2)
    dots.set(edgecolor="white", linewidth=0 if is_large else 0.3, rasterized=is_large)
    if len(rings := places[scene.marked_nodes]):
        ax.plot(*rings.T, "o", markersize=11, markerfacecolor="none", color=MARK, gid="marked")
    add_legend(ax, colouring)
    named, magnified = worth_naming(scene), 100 / (np.ptp(places, axis=0).max() or 1)
    scale = style.points_per_unit(ax, places * magnified) * magnified
    style.label(ax, places[named], (name_of(graph, node) for node in named.tolist()), scale, rise=10)
    style.as_canvas(ax)
    return note_on(scene, len(ends))


def add_legend(ax: Axes, colouring: Colouring) -> None:
    if colouring.legend:
        colours, names = zip(*colouring.legend, strict=True)
        dots = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in colours]
        legend = ax.legend(dots, names, title=colouring.name, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        for text in (legend.get_title(), *legend.get_texts()):
            text.set_parse_math(False)


def drawn_edges(graph: Graph, most: int) -> Longs:
    """Return the ends of all edges, or of a sample that favours those of nodes with few, in the matrix's order."""
    edges = triu(as_matrix(rows_of(graph))).tocoo()
    ties = np.diff(graph.indptr)
    ends = np.column_stack([edges.row, edges.col]).astype(np.int64)
    if len(ends) <= most:
        return ends
    ranks = np.random.default_rng(0).random(len(ends)) * np.minimum(ties[edges.row], ties[edges.col])
    return ends[np.sort(np.argpartition(ranks, most)[:most])]


def note_on(scene: Scene, edge_count: int) -> str:
    note = "Dots grow with their number of edges."
    if len(scene.marked_edges) or len(scene.marked_nodes):
        note += " Red marks what was found."
    if edge_count < scene.graph.edge_count:
        note += f" Every node is drawn, with {edge_count:,} of the {scene.graph.edge_count:,} edges."
    return note


def draw_groups(ax: Axes, graph: Graph, groups: Groups) -> str:
    """Draw a disc for each of the largest groups, and lines for its strongest links. Returns what was left out."""
    shown = np.argsort(-groups.sizes, kind="stable")[:_MOST_GROUPS]
    sizes = groups.sizes[shown]
    all_links = links_between(graph, groups)
    links = _strongest(all_links[shown][:, shown].toarray())
    matrix = csr_array(links)
    places = node_places(as_csr(matrix.indptr, matrix.indices, matrix.data))
    area = np.prod(np.maximum(np.ptp(places, axis=0), 1))
    radii = np.sqrt(np.maximum(_FILLED_SHARE * area * sizes / sizes.sum(), area / 20_000) / np.pi)
    places, ends = without_overlap(places, radii), np.argwhere(np.triu(links))
    widths = 0.3 + 3 * np.sqrt(links[tuple(ends.T)] / (links.max() or 1))
    ax.add_collection(LineCollection(list(places[ends]), colors="#777777", linewidths=widths, alpha=0.45, zorder=1))
    discs = EllipseCollection(2 * radii, 2 * radii, 0, units="xy", offsets=places, offset_transform=ax.transData)
    discs.set(facecolor=style.group_colours(graph, groups, all_links)[shown], edgecolor="white", zorder=2)
    ax.add_collection(discs)
    ax.update_datalim(extent := np.vstack([places - radii[:, None], places + radii[:, None]]))
    named, hubs = shown[: 2 * _MOST_NAMES].tolist(), leaders(graph, groups)
    names = [str(groups.number_of(group)) for group in named]
    for place, group in enumerate(named[:_GROUPS_WITH_A_NAME]):
        hub = name_of(graph, hubs[group])
        if isinstance(hub, str):
            names[place] += f": {shortened(hub, 18)}"
    style.label(ax, places[: len(named)], names, style.points_per_unit(ax, extent))
    style.as_canvas(ax)
    note = f"A disc for each {groups.one}, by size, with its {_LINKS_A_GROUP} strongest links."
    if left_out := len(groups.sizes) - len(shown):
        note += f" Left out: {left_out:,} smaller ones, with {counted(int(groups.sizes.sum() - sizes.sum()), 'node')}."
    return note


def worth_naming(scene: Scene) -> Longs:
    """Return what is marked, or else the largest groups' hubs and then the other hubs."""
    graph, groups = scene.graph, scene.groups
    hubs = by_strength = np.argsort(-strengths(graph), kind="stable")
    if groups:
        largest = np.argsort(-groups.sizes, kind="stable")
        hubs = leaders(graph, groups)[largest[groups.sizes[largest] > 2]]
    count = graph.node_count if graph.node_count <= _ALL_NAMED else _MOST_NAMES
    marked = [*scene.marked_nodes[:count], *scene.marked_edges[:count, 0]]
    others = [*hubs[:count], *by_strength[:count]] if count == graph.node_count or not marked else []
    return np.array(list(dict.fromkeys([*marked, *others]))[:count], np.int64)


def _strongest(links: Floats) -> Floats:
    is_kept = np.zeros(links.shape, bool)
    np.put_along_axis(is_kept, np.argsort(-links, kind="stable")[:, :_LINKS_A_GROUP], True, axis=1)
    return np.asarray(links * (is_kept | is_kept.T))
