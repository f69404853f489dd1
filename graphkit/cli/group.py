"""The subcommands of `graphkit`. Each is built when it is asked for, since that imports its algorithm."""

from collections.abc import Callable, Iterator, MutableMapping
from functools import partial
from importlib.metadata import entry_points

import click

from graphkit.catalog import CATALOG
from graphkit.cli.commands import algorithm_command
from graphkit.cli.verbosity import with_verbose
from graphkit.io.stores import skipping_if_broken

_Builder = Callable[[], click.Command]


def group() -> click.Group:
    builders: dict[str, _Builder] = {
        **{name.replace("_", "-"): partial(algorithm_command, algorithm) for name, algorithm in CATALOG.items()},
        "decompose": _decompose,
        "compile": _compile,
    }

    @click.group(
        commands=_Subcommands(builders),
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    @click.version_option(package_name="graphkit-analytics")
    def graphkit() -> None:
        """Analyse a graph from a file or from Neo4j. Try: graphkit analyze example:karate --parts 4"""

    return graphkit


def main() -> None:
    group()()


def _decompose() -> click.Command:
    from graphkit.cli.decompose import decompose_command

    return decompose_command()


def _compile() -> click.Command:
    from graphkit.cli.precompile import compile_command

    return compile_command


class _Subcommands(MutableMapping[str, click.Command]):
    """Our own commands, and those of the entry-point group `graphkit.commands`, which outweigh them."""

    def __init__(self, builders: dict[str, _Builder]) -> None:
        self._builders = builders
        self._points = {point.name: point for point in entry_points(group="graphkit.commands")}
        self._built: dict[str, click.Command] = {}

    def __getitem__(self, name: str) -> click.Command:
        self._load_point(name)
        if name not in self._built:
            self[name] = self._builders[name]()
        return self._built[name]

    def __setitem__(self, name: str, command: click.Command) -> None:
        self._built[name] = with_verbose(command)

    def __delitem__(self, name: str) -> None:
        del self._built[name]

    def __iter__(self) -> Iterator[str]:
        for name in list(self._points):
            self._load_point(name)
        return iter({**self._builders, **self._built})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _load_point(self, name: str) -> None:
        if point := self._points.pop(name, None):
            with skipping_if_broken(f"The command {name!r}"):
                self[name] = point.load()
