"""Every released function, option, result field, command and flag is still there."""

import inspect
import json
import pkgutil

import click
import pytest

import graphkit as gk
from graphkit import cli
from graphkit.adapter import Writer
from graphkit.catalog import CATALOG
from graphkit.cli.mcl_command import mcl_command
from graphkit.cli.metis_commands import gpmetis, mpmetis
from graphkit.io import stores
from graphkit.model.options import options_of
from tests.released import RELEASES

DROP_INS = {"graphkit-mcl": mcl_command, "graphkit-gpmetis": gpmetis, "graphkit-mpmetis": mpmetis}


def cases(section):
    """Return each release's entries in one section of its names."""
    return [
        pytest.param(name, entry, id=f"{release.name}-{name}")
        for release in RELEASES
        for name, entry in json.loads((release / "names.json").read_bytes())[section].items()
    ]


def members(kind):
    """A dataclass's fields without defaults are only annotations."""
    return {*dir(kind), *(name for base in kind.__mro__ for name in inspect.get_annotations(base))}


def options_today(name):
    if name in CATALOG:
        return [CATALOG[name].options]
    if name == "read":
        return [options_of(gk.read, 1), *map(stores.read_options, stores.adapters())]
    writers = [each for each in stores.adapters() if isinstance(each, Writer)]
    return [options_of(gk.write, 2), *map(stores.write_options, writers)]


@pytest.mark.parametrize(("name", "released"), cases("python"))
def test_python_names(name, released):
    today = pkgutil.resolve_name(name)
    if "members" in released:
        assert set(released["members"]) <= members(today)
    if "positional" in released:
        signature, positional = inspect.signature(today), released["positional"]
        assert list(signature.parameters)[: len(positional)] == positional
        signature.bind(*positional, **dict.fromkeys(released["keywords"]))


@pytest.mark.parametrize(("name", "released"), cases("reference"))
def test_the_reference(name, released):
    options = {key: option for group in options_today(name) for key, option in group.items()}
    for key, choices in released["options"].items():
        assert set(choices) <= set(options[key].choices or ())
    if "fields" in released:
        assert set(released["properties"]) <= set(CATALOG[name].columns)
        assert set(released["fields"]) <= members(inspect.signature(getattr(gk, name)).return_annotation)
    for table, columns in released.get("tables", {}).items():
        assert set(columns) <= set(CATALOG[name].tables[table])


@pytest.fixture(scope="module")
def programs():
    return {"graphkit": cli.build(), **DROP_INS}


@pytest.mark.parametrize(("line", "released"), cases("commands"))
def test_commands_and_flags(line, released, programs):
    program, *words = line.split()
    command = programs[program]
    for word in words:
        command = command.get_command(click.Context(command), word)
    flags = {flag for option in command.params for flag in option.opts + option.secondary_opts}
    assert set(released) <= flags
