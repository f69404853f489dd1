"""The entry point of graphkit-mcl."""

from graphkit.cli.process import run


def main() -> None:
    run("graphkit.cli.mcl_command:mcl_command")
