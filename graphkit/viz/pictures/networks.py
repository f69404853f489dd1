"""A network node by node, or a large one as a graph of its groups."""

from collections.abc import Hashable, Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from scipy.sparse import csr_array, triu

from graphkit.model.formatting import counted, shortened
from graphkit.model.graph import Graph
from graphkit.model.palette import COLOURS, INK
from graphkit.runtime.arrays import Floats, Longs
from graphkit.viz.pictures import style
from graphkit.viz.pictures.layout import node_places, without_overlap
from graphkit.viz.pictures.subject import Groups, leaders, links_between, name_of, strengths

MAX_NODES = 1_500
MAX_EDGES = 30_000

_ALL_NAMED = 40
_MOST_NAMES = 16
_GROUPS_WITH_A_NAME = 5
_MOST_GROUPS = 120
_LINKS_A_GROUP = 3
_FILLED_SHARE = 0.22  # of the picture, by the groups' discs


def is_small(graph: Graph) -> bool:
    return graph.node_count <= MAX_NODES and graph.edge_count <= MAX_EDGES


def draw_nodes(
    ax: Axes, graph: Graph, groups: Groups | None, values: Floats | None, marked: Iterable[tuple[Hashable, ...]]
) -> None:
    """Draw the nodes, coloured by group or else by value. `marked` edges stand out."""
    places = node_places(graph.adjacency, groups.labels if groups else None)
    edges, scale = triu(graph.adjacency).tocoo(), style.points_per_unit(ax, places)
    faintness = float(np.clip(12 / np.sqrt(edges.nnz + 1), 0.1, 0.6))
    ends = np.column_stack([edges.row, edges.col])
    ax.add_collection(LineCollection(list(places[ends]), colors="#777777", linewidths=0.6, alpha=faintness))
    positions = {node: position for position, node in enumerate(graph.ids)}
    if lines := [places[[positions[node] for node in edge]] for edge in marked]:
        ax.add_collection(LineCollection(lines, colors=INK, linewidths=2 if len(lines) < 50 else 0.8, gid="marked"))
    ties = np.diff(graph.indptr)
    areas = 4 + np.clip(5000 / graph.node_count, 7, 90) * np.sqrt((ties + 0.5) / (ties.mean() + 0.5))
    dots = ax.scatter(
        places[:, 0], places[:, 1], s=areas, color=COLOURS[0], edgecolors="white", linewidths=0.3, zorder=2
    )
    if groups:
        dots.set_facecolor(style.group_colours(graph, groups)[groups.labels].tolist())
    elif values is not None:
        dots.set(array=values, cmap=style.SCALE, facecolor=None)
        ax.figure.colorbar(dots, ax=ax, shrink=0.6)
    named = _worth_naming(graph, groups)
    style.label(ax, places[named], (name_of(graph, node) for node in named.tolist()), scale, rise=10)
    style.as_canvas(ax)


def draw_groups(ax: Axes, graph: Graph, groups: Groups) -> str:
    """Draw a disc for each of the largest groups, and lines for its strongest links. Returns what was left out."""
    shown = np.argsort(-groups.sizes, kind="stable")[:_MOST_GROUPS]
    sizes, links = groups.sizes[shown], _strongest(links_between(graph, groups)[shown][:, shown].toarray())
    places = node_places(csr_array(links))
    area = np.prod(np.maximum(np.ptp(places, axis=0), 1))
    radii = np.sqrt(np.maximum(_FILLED_SHARE * area * sizes / sizes.sum(), area / 20_000) / np.pi)
    places, ends = without_overlap(places, radii), np.argwhere(np.triu(links))
    widths = 0.3 + 3 * np.sqrt(links[tuple(ends.T)] / (links.max() or 1))
    ax.add_collection(LineCollection(list(places[ends]), colors="#777777", linewidths=widths, alpha=0.45, zorder=1))
    discs = EllipseCollection(2 * radii, 2 * radii, 0, units="xy", offsets=places, offset_transform=ax.transData)
    discs.set(facecolor=style.group_colours(graph, groups)[shown], edgecolor="white", zorder=2)
    ax.add_collection(discs)
    ax.update_datalim(extent := np.vstack([places - radii[:, None], places + radii[:, None]]))
    named, hubs = shown[: 2 * _MOST_NAMES].tolist(), leaders(graph, groups)[:, 0]
    names = [str(group) for group in named]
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


def _worth_naming(graph: Graph, groups: Groups | None) -> Longs:
    by_strength = np.argsort(-strengths(graph), kind="stable")
    if graph.node_count <= _ALL_NAMED:
        return by_strength
    hubs = leaders(graph, groups)[groups.sizes > 2, 0] if groups else by_strength
    return np.array(list(dict.fromkeys([*hubs[:_MOST_NAMES], *by_strength[:_MOST_NAMES]]))[:_MOST_NAMES])


def _strongest(links: Floats) -> Floats:
    is_kept = np.zeros(links.shape, bool)
    np.put_along_axis(is_kept, np.argsort(-links, kind="stable")[:, :_LINKS_A_GROUP], True, axis=1)
    return np.asarray(links * (is_kept | is_kept.T))
