"""The `graphkit` command: a subcommand for each algorithm in the catalog, and those that adapters add."""

from typing import TYPE_CHECKING

from graphkit.cli.process import run

if TYPE_CHECKING:
    import click


def build() -> "click.Group":
    from graphkit.cli.group import group

    return group()


def main() -> None:
    run("graphkit.cli.group:main")
