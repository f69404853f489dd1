"""A missed tolerance is an error that carries the best result."""

from typing import TypeVar

from graphkit.errors import NotConverged
from graphkit.graph import Graph
from graphkit.numerics.eigen.lobpcg import VALUE_TOLERANCE
from graphkit.numerics.eigen.spectra import Spectra
from graphkit.result import Result

_Result = TypeVar("_Result", bound=Result)


def require_converged(result: _Result, graph: Graph, spectra: Spectra) -> _Result:
    if spectra.converged.all():
        return result
    node = graph.ids[int(spectra.converged[spectra.labels].argmin())]
    raise NotConverged(
        f"λ2 around node {node!r} did not reach a relative error of {VALUE_TOLERANCE:g}. The weights run from "
        f"{graph.weights.min():.3g} to {graph.weights.max():.3g}: if the lightest are noise, set them to zero; "
        "otherwise try another seed.",
        best=result,
    )
