"""The `graphkit` command: a subcommand for each algorithm in the catalog, and those that adapters add."""

import sys
from importlib.metadata import entry_points

import click

from graphkit.cli.display import discard_standard_output
from graphkit.cli.verbosity import with_verbose
from graphkit.io.stores import skipping_if_broken
from graphkit.model.errors import GraphkitError


def build() -> click.Group:
    # The drop-in commands share this package, and need none of these.
    from graphkit.catalog import CATALOG
    from graphkit.cli.commands import algorithm_command
    from graphkit.cli.decompose import decompose_command
    from graphkit.cli.precompile import compile_command

    @click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
    @click.version_option(package_name="graphkit-analytics")
    def graphkit() -> None:
        """Analyse a graph from a file or from Neo4j. Try: graphkit analyze example:karate --parts 4"""

    for algorithm in CATALOG.values():
        graphkit.add_command(algorithm_command(algorithm))
    graphkit.add_command(decompose_command())
    graphkit.add_command(compile_command)
    for point in entry_points(group="graphkit.commands"):
        with skipping_if_broken(f"The command {point.name!r}"):
            graphkit.add_command(point.load(), point.name)
    with_verbose(graphkit)
    return graphkit


def main() -> None:
    run(build())


def run(command: click.Command) -> None:
    """Run a command, and turn a user's mistake into one message and exit status 1."""
    try:
        command()
    except GraphkitError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(1)
    except OSError as error:  # Help that is sent to a full disk ends here, for one.
        discard_standard_output()
        click.echo(f"Error: {error}.", err=True)
        sys.exit(1)
