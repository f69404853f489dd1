"""The entry points of graphkit-gpmetis and graphkit-mpmetis."""

from graphkit.cli.process import run


def gpmetis() -> None:
    run("graphkit.cli.metis_commands:gpmetis")


def mpmetis() -> None:
    run("graphkit.cli.metis_commands:mpmetis")
