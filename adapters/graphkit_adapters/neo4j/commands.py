"""The `graphkit neo4j` commands."""

import signal
from contextlib import suppress
from pathlib import Path

import click

from graphkit.errors import StoreError
from graphkit_adapters.neo4j.release import DEFAULT_VERSION, Release
from graphkit_adapters.neo4j.sandbox import last_words, running


@click.group()
def neo4j() -> None:
    """Run a Neo4j server to try graphkit on."""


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
    """Run a private Neo4j server until Ctrl-C. Needs Java and Maven."""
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
