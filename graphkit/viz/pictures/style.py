"""Colours, titles and labels."""

import textwrap
from collections.abc import Iterable

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.patheffects import withStroke
from scipy.sparse import csr_array

from graphkit.model.formatting import shortened
from graphkit.model.graph import Graph
from graphkit.model.palette import COLOURS, GREY, INK
from graphkit.runtime.arrays import Floats, Longs
from graphkit.viz.pictures.subject import Groups, links_between

SCALE = "viridis"

_MOST_COLOURED = 5_000
_LABEL_POINTS = 8.5
_NOTE_LETTER_POINTS = 4.6  # This is the mean width of a letter in a note.


def group_colours(graph: Graph | None, groups: Groups, links: "csr_array[np.float64] | None" = None) -> Floats:
    """Return a colour for each group, then grey for -1."""
    return np.asarray(to_rgba_array([*COLOURS, GREY])[colour_choices(graph, groups, links)])


def shades(count: int) -> list[str]:
    return [to_hex(colour) for colour in colormaps[SCALE](np.linspace(0, 1, count))]


def colour_choices(graph: Graph | None, groups: Groups, links: "csr_array[np.float64] | None" = None) -> Longs:
    """Return each group's place in the palette. Past its end, each takes the colour that it touches least.

    `links` are those between the groups, if the caller has them already.
    """
    sizes = groups.sizes
    kinds = len(COLOURS)
    choices = np.arange(len(sizes) + 1) % kinds
    if graph is not None and len(sizes) > kinds:
        links = links_between(graph, groups) if links is None else links
        for group in range(kinds, min(len(sizes), _MOST_COLOURED)):
            row = slice(links.indptr[group], links.indptr[group + 1])
            is_done = links.indices[row] < group
            touching = np.bincount(choices[links.indices[row][is_done]], links.data[row][is_done], kinds)
            choices[group] = (group + np.roll(touching, -group).argmin()) % kinds
    is_lone = (sizes == 1) & (len(sizes) > kinds)
    choices[np.append(is_lone, True)] = kinds
    return choices


def entitle(ax: Axes, title: str, note: str = "") -> None:
    """Set the title, and a note below it. The note is wrapped, since a wide one would squeeze the axes to nothing."""
    width = ax.bbox.width * 72 / ax.figure.dpi
    lines = textwrap.wrap(note, max(int(width / _NOTE_LETTER_POINTS), 20))
    ax.set_title(title, loc="left", color=INK, fontsize=12, pad=8 + 12 * len(lines))
    ax.annotate("\n".join(lines), (0, 1), (0, 6), "axes fraction", "offset points", color="#555555", fontsize=9)


def as_canvas(ax: Axes) -> None:
    ax.set_aspect("equal", "datalim")
    ax.set_axis_off()
    ax.margins(0.04)
    ax.autoscale_view()


def as_chart(ax: Axes, across: str, up: str) -> None:
    ax.set(xlabel=across, ylabel=up)
    ax.spines[["top", "right"]].set_visible(False)


def points_per_unit(ax: Axes, places: Floats) -> float:
    """Return about how large a unit of the data will be on paper, once `places` fill the axes."""
    room = np.array([ax.bbox.width, ax.bbox.height]) * 72 / ax.figure.dpi
    return float((room / np.maximum(np.ptp(places, axis=0), 1)).min())


def label(ax: Axes, places: Floats, names: Iterable[object], scale: float, rise: float = 0) -> None:
    """Write each name at its place, unless an earlier one is in the way. Names are never taken as mathematics."""
    boxes: list[tuple[float, float, float]] = []
    for (x, y), name in zip(places.tolist(), names, strict=True):
        text = shortened(name, 24)
        width = 0.62 * _LABEL_POINTS * len(text) + 2
        if all(abs(x - u) * scale > (width + w) / 2 or abs(y - v) * scale > 1.3 * _LABEL_POINTS for u, v, w in boxes):
            boxes.append((x, y, width))
            halo = withStroke(linewidth=2.5, foreground="white")
            written = ax.annotate(text, (x, y), (0, rise), textcoords="offset points", ha="center", va="center")
            written.set(fontsize=_LABEL_POINTS, color=INK, parse_math=False, path_effects=[halo], gid="name")
