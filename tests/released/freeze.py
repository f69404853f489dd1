"""Records a release for the tests in this folder. Run it in a checkout of the release, with that release installed:

python -m tests.released.freeze tests/released/VERSION
"""

import inspect
import json
import pkgutil
import re
import sys
from pathlib import Path

import click
import networkx as nx

import graphkit as gk
from graphkit import cli
from graphkit.adapter import Writer
from graphkit.catalog import CATALOG
from graphkit.cli.mcl_command import mcl_command
from graphkit.cli.metis_commands import gpmetis, mpmetis
from graphkit.io import stores
from graphkit.model.options import options_of
from tests.released.samples import PARTS, RANKS, TABLES, barbell, beam, pinned_partition

PAGES = [Path("README.md"), *sorted(Path("docs").glob("*.md"))]
MANUAL = "".join(page.read_text("utf-8") for page in PAGES)
SHOWN_WORDS = set(re.findall(r"\w+", " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", MANUAL))))


def save_code(folder):
    """Save the code blocks of each page, and each example."""
    folder.mkdir(parents=True)
    for page in PAGES:
        blocks = re.findall(r"(?ms)^```\w*\n.*?^```\n", page.read_text("utf-8"))
        if code := "\n".join(block for block in blocks if not block.startswith("```text")):
            (folder / f"{page.name}.txt").write_text(code, "utf-8")
    for example in Path("examples").glob("*.py"):
        (folder / f"{example.name}.txt").write_text(example.read_text("utf-8"), "utf-8")
    for notebook in Path("examples").glob("*.ipynb"):
        cells = [cell for cell in json.loads(notebook.read_bytes())["cells"] if cell["cell_type"] == "code"]
        code = "".join(f"```python\n{''.join(cell['source'])}\n```\n" for cell in cells)
        (folder / f"{notebook.name}.md.txt").write_text(code, "utf-8")


def save_names(path):
    """Save the public names, with a line for each function, class and command."""
    sections = {"reference": reference(), "commands": commands(), "python": python_names()}
    bodies = {
        section: ",\n".join(f"  {json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
        for section, entries in sections.items()
    }
    path.write_text("{\n" + ",\n".join(f' "{section}": {{\n{body}\n }}' for section, body in bodies.items()) + "\n}\n")


def reference():
    entries = {
        name: {
            "options": choices([algorithm.options]),
            "properties": list(algorithm.columns),
            "fields": shown_members(algorithm.result_type),
            "tables": {table: list(columns) for table, columns in algorithm.tables.items()},
        }
        for name, algorithm in CATALOG.items()
    }
    writers = [each for each in stores.adapters() if isinstance(each, Writer)]
    entries["read"] = {"options": choices([options_of(gk.read, 1), *map(stores.read_options, stores.adapters())])}
    entries["write"] = {"options": choices([options_of(gk.write, 2), *map(stores.write_options, writers)])}
    return entries


def choices(groups):
    return {name: list(option.choices or ()) for group in groups for name, option in group.items()}


def shown_members(kind):
    """Return the members of a class that the manual names."""
    names = {*dir(kind), *(name for base in kind.__mro__ for name in inspect.get_annotations(base))}
    return sorted(name for name in names & SHOWN_WORDS if not name.startswith("_"))


def commands():
    flags = {}
    waiting = [("graphkit", cli.build()), ("graphkit-mcl", mcl_command)]
    waiting += [("graphkit-gpmetis", gpmetis), ("graphkit-mpmetis", mpmetis)]
    for line, command in waiting:
        options = [each for each in command.params if isinstance(each, click.Option)]
        flags[line] = sorted(flag for option in options for flag in option.opts + option.secondary_opts)
        if isinstance(command, click.Group):
            context = click.Context(command)
            waiting += [
                (f"{line} {name}", command.get_command(context, name)) for name in command.list_commands(context)
            ]
    return flags


def python_names():
    names = [f"{module.__name__}:{name}" for module in (gk, gk.adapter, gk.metis) for name in module.__all__]
    names += [f"graphkit.estimators:{name}" for name in ("SpectralClustering", "DiffusionMap", "SyncClustering")]
    return {name: described(pkgutil.resolve_name(name)) for name in names}


def described(value):
    entry = {}
    if inspect.isclass(value) and value.__module__.startswith("graphkit"):
        entry["members"] = shown_members(value)
    if inspect.isfunction(value) or getattr(value, "__module__", None) == "graphkit.estimators":
        parameters = inspect.signature(value).parameters.values()
        entry["positional"] = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]
        entry["keywords"] = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    return entry


def save_files(folder):
    """Save a file of each kind in which users keep results."""
    folder.mkdir()
    graph = barbell()
    nx.set_node_attributes(graph, dict(zip(graph, PARTS, strict=True)), "team")
    communities = gk.leiden(graph)
    for suffix in TABLES:
        gk.write(communities, folder / f"nodes.{suffix}")
        gk.write(communities, folder / f"groups.{suffix}", table="groups", by="team")
        gk.write(pinned_partition(graph), folder / f"edges.{suffix}", table="edges")
    for suffix in ("graphml", "gexf"):
        gk.write(communities, folder / f"export.{suffix}")
    gk.decompose(beam(), RANKS, output=folder / "ranks")


if __name__ == "__main__":
    release = Path(sys.argv[1])
    save_code(release / "code")
    save_names(release / "names.json")
    save_files(release / "files")
