"""The `graphkit neo4j` commands."""

import json
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from graphkit.cli.parameters import given_rules, input_parameters, parameter_for, present
from graphkit.io import stores
from graphkit.model.errors import StoreError
from graphkit_adapters.neo4j.plugin.install import install
from graphkit_adapters.neo4j.release import DEFAULT_VERSION, Release
from graphkit_adapters.neo4j.sandbox import failure_from_log, running


@click.group()
def neo4j() -> None:
    """Install the plugin, or try it on a server."""


@neo4j.command(name="install")
@click.argument("home", metavar="[NEO4J_HOME]", required=False, type=click.Path(path_type=Path))
@click.option("--user", metavar="NAME", help="The user that Neo4j runs as. By default, the owner of its data folder.")
@click.option("--compile/--no-compile", "compiles", default=True, help="Compile the kernels now, or at first use.")
def install_command(home: Path | None, user: str | None, compiles: bool) -> None:
    """Put the plugin's JAR and settings where the server reads them. Safe to repeat. Needs a JDK.

    Left out, NEO4J_HOME is the variable of that name, or /var/lib/neo4j as in the packages and the Docker image.

    To remove the plugin, delete the two files that this names, and restart Neo4j.
    """
    for line in install(home, user, compiles):
        click.echo(line)


def _named_values(context: click.Context, parameter: click.Parameter, lines: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in line for line in lines):
        raise click.BadParameter("it takes NAME=VALUE.")
    return {name.strip(): value.strip() for name, value in (line.split("=", 1) for line in lines)}


@neo4j.command()
@click.option("--version", default=DEFAULT_VERSION, show_default=True, help="The Neo4j release.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=7687, show_default=True, help="Bolt's port; 0 picks a free one."
)
@click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the data here. Without it the data is deleted on exit.",
)
@click.option(
    "--heap", metavar="SIZE", help="The largest heap, such as 512m or 4g. Java's default is a quarter of memory."
)
@click.option(
    "--setting",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_named_values,
    help="A line for neo4j.conf, unless it could make the server less private. May be repeated.",
)
@click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Another plugin: a JAR, or a folder of them. May be repeated.",
)
def sandbox(
    version: str, port: int, home: Path | None, heap: str | None, settings: dict[str, str], plugins: tuple[Path, ...]
) -> None:
    """Run a private Neo4j server, with the plugin, until Ctrl-C. Needs a JDK and Maven."""
    release = Release(version)
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    click.echo(f"{'Starting' if release.folder.is_dir() else 'Fetching and starting'} Neo4j {version}...", err=True)
    starting = running(release, port, home, settings=settings, heap=heap, plugins=plugins)
    with suppress(KeyboardInterrupt), starting as server:
        for name, value in server.environment.items():
            click.echo(f"{name}={value}")
        fate = f"The data stays in {server.home}." if home else "Its data is then deleted; --home keeps it."
        click.echo(f"Ready. Ctrl-C stops the server. {fate}", err=True)
        server.process.wait()
        raise StoreError(f"Neo4j stopped. {failure_from_log(server)}")


_FILE_OPTIONS = stores.read_options(stores.adapter_for(Path()))


@neo4j.command(params=[*input_parameters(), *map(parameter_for, _FILE_OPTIONS.values())])
@click.argument("source")
@click.option("--label", default="Node", show_default=True, help="The new nodes' label, which no node may have yet.")
@click.option("--type", "type_", default="LINK", show_default=True, help="The new relationships' type.")
def load(source: str, label: str, type_: str, **given: Any) -> None:
    """Create the graph of a file in the database at NEO4J_URI. Ids become the property name."""
    graph = stores.read(source, **given_rules(given), **present(given, _FILE_OPTIONS))
    stores.write(graph, "neo4j:", label=label, relationship_type=type_)
    click.echo(f"Created {graph.node_count:,} nodes and {graph.edge_count:,} relationships.")


@neo4j.command()
@click.argument("cypher")
def query(cypher: str) -> None:
    """Run a Cypher query in the database at NEO4J_URI, and print its rows. With -, it is read from standard input."""
    from graphkit_adapters.neo4j.bolt.connection import connected

    with connected("neo4j:", None) as database, database.session("WRITE") as session:
        rows = session.run(sys.stdin.read() if cypher == "-" else cypher)
        columns, records = rows.keys(), rows.data()  # A query that fails must not leave a header in the output.
        if columns:
            click.echo("\t".join(columns))
        for row in records:
            cells = (json.dumps(value, ensure_ascii=False, default=str) for value in row.values())
            click.echo("\t".join(cells))
