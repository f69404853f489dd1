"""The algorithms that the front ends offer, each described by its own signature and docstring."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import graphkit as gk
from graphkit.model.options import Option, options_of
from graphkit.model.result import Column, Result
from graphkit.model.tables import TableName


@dataclass(frozen=True)
class Algorithm:
    name: str
    """The name of its public function, which is imported only when the algorithm is run or described."""
    follows_arcs: bool = False
    """Whether its input is read with `directed=True` unless the user says otherwise."""
    needs_points: bool = False
    """Whether its input is always points. Other algorithms take points only when given the option `features`."""

    @property
    def run(self) -> Callable[..., Result]:
        function: Callable[..., Result] = getattr(gk, self.name)
        return function

    @property
    def run_without_files(self) -> Callable[..., Result]:
        """Return the form that never takes text for a path. A database's clients must not read the server's files."""
        function: Callable[..., Result] = vars(self.run)["declared"]
        return function

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.run) or "").partition("\n")[0]

    @property
    def options(self) -> dict[str, Option]:
        """Return the options that a front end can offer, which are all but callbacks."""
        return {name: option for name, option in options_of(self.run).items() if option.kind is not Callable}

    @property
    def columns(self) -> Mapping[str, Column]:
        return self.result_type.COLUMNS

    @property
    def tables(self) -> Mapping[TableName, Mapping[str, type]]:
        """Return the type of each column of each of its tables. The type `object` stands for node ids."""
        return self.result_type.table_types()

    @property
    def main_column(self) -> str | None:
        return next(iter(self.columns)) if self.result_type.HAS_MAIN_COLUMN else None

    @property
    def result_type(self) -> type[Result]:
        returned: type[Result] = self.run.__annotations__["return"]
        return returned


CATALOG = {
    algorithm.name: algorithm
    for algorithm in (
        Algorithm("analyze"),
        Algorithm("components"),
        Algorithm("connectivity"),
        Algorithm("strong_components", follows_arcs=True),
        Algorithm("bottleneck"),
        Algorithm("critical_edges"),
        Algorithm("critical_nodes"),
        Algorithm("suggest_edges"),
        Algorithm("fiedler"),
        Algorithm("spectrum"),
        Algorithm("bisect"),
        Algorithm("partition"),
        Algorithm("leiden"),
        Algorithm("mcl"),
        Algorithm("random_walk", follows_arcs=True),
        Algorithm("spectral_clustering"),
        Algorithm("diffusion_map"),
        Algorithm("sync_clustering", needs_points=True),
        Algorithm("evaluate"),
        Algorithm("roles"),
    )
}
