"""The `graphkit neo4j` commands."""

import signal
from contextlib import suppress
from pathlib import Path

import click

from graphkit.errors import StoreError
from graphkit_adapters.neo4j.plugin.install import install
from graphkit_adapters.neo4j.release import DEFAULT_VERSION, Release
from graphkit_adapters.neo4j.sandbox import last_words, running


@click.group()
def neo4j() -> None:
    """Install the plugin, or run a server to try it on."""


@neo4j.command(name="install")
@click.argument("home", metavar="NEO4J_HOME", type=click.Path(path_type=Path))
def install_command(home: Path) -> None:
    """Put the plugin's JAR and settings in NEO4J_HOME. Safe to repeat. Needs a JDK.

    To remove the plugin, delete the two files that this names, and restart Neo4j.
    """
    click.echo("\n".join(install(home)))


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
def sandbox(version: str, port: int, home: Path | None) -> None:
    """Run a private Neo4j server, with the plugin, until Ctrl-C. Needs a JDK and Maven."""
    release = Release(version)
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    click.echo(f"{'Starting' if release.folder.is_dir() else 'Fetching and starting'} Neo4j {version}...", err=True)
    with suppress(KeyboardInterrupt), running(release, port, home) as server:
        for name, value in server.environment.items():
            click.echo(f"{name}={value}")
        fate = f"The data stays in {server.home}." if home else "Its data is then deleted; --home keeps it."
        click.echo(f"Ready. Ctrl-C stops the server. {fate}", err=True)
        server.process.wait()
        raise StoreError(f"Neo4j stopped. {last_words(server)}")
