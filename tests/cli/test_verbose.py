import logging
import re

import click
import pytest
from click.testing import CliRunner

from graphkit.cli import build
from graphkit.cli.mcl_command import mcl_command
from graphkit.cli.metis_commands import gpmetis, mpmetis
from graphkit.cli.verbosity import with_verbose


def outer_phases(text):
    return re.findall(r"(?m)^(\w+) +\d+\.\d{3} s$", text)


def commands_in(command):
    if not isinstance(command, click.Group):
        return [command]
    return [leaf for each in command.commands.values() for leaf in commands_in(each)]


def test_every_command_has_the_flag_once():
    build()
    for command in [*commands_in(build()), mcl_command, gpmetis, mpmetis]:
        assert sum("--verbose" in parameter.opts for parameter in command.params) == 1


@pytest.mark.parametrize(
    ("command", "arguments", "algorithm"),
    [
        (build(), "mcl edges.abc -o nodes.csv --overwrite", "mcl"),
        (mcl_command, "edges.abc --abc -o -", "mcl"),
        (gpmetis, "path.graph 2", "partition"),
    ],
    ids=["graphkit", "mcl", "gpmetis"],
)
def test_phases_go_to_standard_error_only_when_asked(command, arguments, algorithm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edges.abc").write_text("a b 1\nb c 1\n")
    (tmp_path / "path.graph").write_text("4 3\n2\n1 3\n2 4\n3\n")
    verbose, quiet = (CliRunner().invoke(command, f"{arguments} {flag}") for flag in ("--verbose", ""))
    assert outer_phases(verbose.stderr) == ["read", algorithm, "write"]
    measurements = re.compile(r" +[\d.]+ (sec|MB)")
    assert (measurements.sub("", quiet.stdout), quiet.stderr) == (measurements.sub("", verbose.stdout), "")
    assert not logging.getLogger("graphkit").handlers


def test_a_command_keeps_its_own_flag():
    own = click.Option(["--verbose", "-v"], count=True)
    assert with_verbose(click.Command("third", params=[own])).params == [own]
