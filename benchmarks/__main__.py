import platform
from importlib import import_module

import click
import psutil

SUITES = [
    "survey",
    "fiedler",
    "bisection",
    "partition",
    "objectives",
    "repartition",
    "leiden",
    "mcl",
    "points",
    "files",
    "walks",
    "backend",
    "distributed",
    "command",
    "robustness",
    "scaling",
    "cores",
    "neo4j",
    "gds",
]


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
@click.option("--only", multiple=True, help="Run only the tables whose function has this name.")
def main(suites, only):
    """Run graphkit beside each peer, and print time, peak memory and quality. Use an idle Linux machine.

    GRAPHKIT_DATA names the folder of graphs.
    """
    memory = psutil.virtual_memory().total / 2**30
    click.echo(f"{psutil.cpu_count()} cores, {memory:.0f} GiB, Python {platform.python_version()}")
    for suite in suites or SUITES:
        for table in import_module(f"benchmarks.{suite}").TABLES:
            if not only or table.__name__ in only:
                click.echo(f"\n## {suite}: {table.__name__}\n\n{table.__doc__}\n")
                table()


if __name__ == "__main__":  # Dask's workers import this module again
    main()
