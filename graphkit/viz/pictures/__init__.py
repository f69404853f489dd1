"""Pictures of results. matplotlib loads when the first is drawn."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from graphkit.analysis import Analysis
from graphkit.communities.mcl.mcl import MarkovClustering
from graphkit.communities.spectral.spectral_clustering import SpectralClustering
from graphkit.embedding.diffusion_map import DiffusionMap
from graphkit.io import atomic
from graphkit.model.errors import InvalidOption, listing
from graphkit.model.result import Result, require_result
from graphkit.runtime import progress
from graphkit.spectral.bisect import Bisection
from graphkit.spectral.fiedler import Fiedler
from graphkit.spectral.spectrum import Spectrum

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

View = Literal["network", "fiedler", "eigengap", "embedding", "sweep", "flow"]

_INCHES = (9, 6)
_DOTS_AN_INCH = 130
_SUFFIXES = (".png", ".svg", ".pdf")


def plot(
    result: Result, view: View | None = None, *, pos: object = None, color: str | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw a result with matplotlib, and return the axes.

    Args:
        result: What an algorithm returned.
        view: Groups or values on the network, mesh or points (network); the sorted Fiedler vector with the sweep
            curve (fiedler); the eigenvalues (eigengap); the first two coordinates (embedding); MCL's inflation
            sweep (sweep); or its flow round by round (flow). By default, the one that suits the result.
        pos: The nodes' coordinates: a mapping from nodes to (x, y), an array with a row for each node, or the names
            of two node attributes. By default, up to 100,000 nodes are laid out by their edges.
        color: A node attribute, or a column of the result, to colour the nodes by.
        ax: Where to draw; a new figure if not given.
    """
    views = views_of(require_result(result))
    if is_styled := pos is not None or color is not None:
        if view not in (None, "network"):
            raise InvalidOption(f"pos and color go with the view 'network', not {view!r}.")
    elif view not in (None, *views):
        raise InvalidOption(f"This {type(result).__name__} has the views {listing(views)}, not {view!r}.")
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=_INCHES, layout="constrained")
    from graphkit.viz.pictures.views import DRAWINGS, draw_network

    progress.report("Drawing")
    if is_styled:
        draw_network(ax, result, pos, color)
    else:
        DRAWINGS[view or views[0]](ax, result)
    return ax


def views_of(result: Result) -> list[View]:
    """Return the views that fit, with the default first."""
    match result:
        case Analysis():
            return ["network", "fiedler", "flow"]
        case MarkovClustering():
            return ["sweep", "network", "flow"] if result.sweep else ["network", "flow"]
        case Fiedler():
            return ["fiedler", "network"]
        case Bisection():
            return ["network", "fiedler"]
        case Spectrum():
            return ["eigengap"]
        case SpectralClustering():
            return ["network", "eigengap"]
        case DiffusionMap():
            return ["embedding"]
    return ["network"]


def figure_of(
    result: Result,
    view: View | None = None,
    inches: tuple[float, float] = _INCHES,
    *,
    pos: object = None,
    color: str | None = None,
) -> "Figure":
    """Return a figure that needs no screen."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=inches, dpi=_DOTS_AN_INCH, layout="constrained")
    plot(result, view, pos=pos, color=color, ax=figure.add_subplot())
    return figure


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InvalidOption(f"A picture's name must end in one of {listing(_SUFFIXES)}, unlike {path.name!r}.")


def save_figure(figure: "Figure", path: Path, overwrite: bool) -> None:
    with atomic.replacing(path, overwrite) as draft:
        figure.savefig(draft)
