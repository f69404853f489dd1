"""A missed tolerance is an error that carries the best result."""

from typing import TypeVar

from graphkit.eigensolver.components import Spectra
from graphkit.eigensolver.config import CONFIG
from graphkit.model.errors import NotConverged
from graphkit.model.graph import Graph, Remote
from graphkit.model.result import Result
from graphkit.runtime.arrays import Longs

_Result = TypeVar("_Result", bound=Result)


def require_converged(result: _Result, graph: Graph | Remote, spectra: Spectra, nodes: Longs | None = None) -> _Result:
    """Return `result`, or raise `NotConverged`. `nodes` are those that `spectra` covers, if not all."""
    if spectra.converged.all():
        return result
    place = int(spectra.converged[spectra.labels].argmin())
    node = graph.ids[place if nodes is None else int(nodes[place])]
    lightest, heaviest = graph.weight_range
    way_out = "try another seed" if isinstance(graph, Graph) else "raise gather_edges, so that one worker solves it"
    raise NotConverged(
        f"An eigenvalue around node {node!r} did not reach a relative error of {CONFIG.value_tolerance:g}. "
        f"The weights run from {lightest:.3g} to {heaviest:.3g}: if the lightest are noise, "
        f"set them to zero; otherwise {way_out}.",
        best=result,
    )
