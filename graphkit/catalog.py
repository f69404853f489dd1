"""The algorithms that the front ends offer, each described by its own signature and docstring."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from graphkit.analysis import analyze
from graphkit.communities.evaluate import evaluate
from graphkit.communities.mcl.mcl import mcl
from graphkit.communities.spectral.spectral_clustering import spectral_clustering
from graphkit.embedding.diffusion_map import diffusion_map
from graphkit.embedding.sync_clustering import sync_clustering
from graphkit.model.options import Option, options_of
from graphkit.model.result import Column, Result
from graphkit.partitioning.partition import partition
from graphkit.robustness.connectivity import connectivity
from graphkit.robustness.edge_impact import critical_edges, suggest_edges
from graphkit.robustness.strong_components import strong_components
from graphkit.spectral.bisect import bisect
from graphkit.spectral.bottleneck import bottleneck
from graphkit.spectral.fiedler import fiedler
from graphkit.spectral.spectrum import spectrum
from graphkit.walks.random_walk import random_walk


@dataclass(frozen=True)
class Algorithm:
    run: Callable[..., Result]
    follows_arcs: bool = False
    """Whether its input is read with `directed=True` unless the user says otherwise."""
    needs_points: bool = False
    """Others take points only when given the option `features`."""

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.run) or "").partition("\n")[0]

    @property
    def options(self) -> dict[str, Option]:
        """Those that a front end can offer: all but callbacks."""
        return {name: option for name, option in options_of(self.run).items() if option.kind is not Callable}

    @property
    def columns(self) -> Mapping[str, Column]:
        return self._result_type.COLUMNS

    @property
    def main_column(self) -> str | None:
        return next(iter(self.columns)) if self._result_type.HAS_MAIN_COLUMN else None

    @property
    def _result_type(self) -> type[Result]:
        returned: type[Result] = self.run.__annotations__["return"]
        return returned


CATALOG = {
    algorithm.name: algorithm
    for algorithm in (
        Algorithm(analyze),
        Algorithm(connectivity),
        Algorithm(strong_components, follows_arcs=True),
        Algorithm(bottleneck),
        Algorithm(critical_edges),
        Algorithm(suggest_edges),
        Algorithm(fiedler),
        Algorithm(spectrum),
        Algorithm(bisect),
        Algorithm(partition),
        Algorithm(mcl),
        Algorithm(random_walk, follows_arcs=True),
        Algorithm(spectral_clustering),
        Algorithm(diffusion_map),
        Algorithm(sync_clustering, needs_points=True),
        Algorithm(evaluate),
    )
}
