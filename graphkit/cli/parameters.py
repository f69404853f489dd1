"""The flags of an algorithm's subcommand."""

import json
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import EnumType
from pathlib import Path
from typing import Any

import click

from graphkit.model.errors import InvalidOption
from graphkit.model.options import Node, NodeValues, Option, options_of
from graphkit.model.read_options import ClusterOptions, InputRules

INPUT_OPTIONS = options_of(InputRules, skip=0)
CLUSTER_OPTIONS = options_of(ClusterOptions, skip=0)


def _only_one(context: click.Context, parameter: click.Parameter, paths: Sequence[Path]) -> Path | None:
    """Click would keep the last one, and the other file would silently stay as it was."""
    if len(paths) > 1:
        raise click.BadParameter("it takes one file, and was given several.")
    return paths[0] if paths else None


ONE_PATH: dict[str, Any] = {"type": click.Path(path_type=Path), "multiple": True, "callback": _only_one}


def cluster_parameters() -> list[click.Option]:
    help_text = "Run on this Dask cluster, whose workers can see SOURCE."
    scheduler = click.Option(["--scheduler"], metavar="ADDRESS", help=help_text)
    return [scheduler, *map(parameter_for, CLUSTER_OPTIONS.values())]


def output_parameters() -> list[click.Option]:
    return [
        click.Option(["--write"], is_flag=True, help="Store the columns as node properties in SOURCE."),
        click.Option(
            ["--output", "-o"],
            **ONE_PATH,
            metavar="FILE",
            help="Save the result. The extension gives the format: .csv, .xlsx, .parquet, .gexf, .vtu and others.",
        ),
        click.Option(
            ["--report"],
            **ONE_PATH,
            metavar="FILE.html",
            help="Write an HTML report on the result, with pictures.",
        ),
        click.Option(["--plot"], **ONE_PATH, metavar="FILE", help="Draw the result, as .png, .svg or .pdf."),
        click.Option(["--pos"], metavar="X,Y", help="The node coordinates' attributes, for --plot and --report."),
        click.Option(
            ["--color"], metavar="NAME", help="The attribute or column that colours nodes in --plot and --report."
        ),
        click.Option(
            ["--properties"],
            multiple=True,
            metavar="COLUMN[=NAME]",
            help="Write only this column, under NAME if given. May be repeated.",
        ),
        click.Option(["--overwrite"], is_flag=True, help="Replace existing properties, or an existing file."),
        click.Option(["--json"], is_flag=True, help="Print the summary as JSON."),
    ]


def input_parameters() -> list[click.Option]:
    parameters = {name: parameter_for(option) for name, option in INPUT_OPTIONS.items()}
    parameters["directed"].secondary_opts.append("--undirected")
    parameters["nodes"] = click.Option(["--nodes"], **ONE_PATH, metavar="FILE", help=INPUT_OPTIONS["nodes"].help)
    parameters["subgraph"] = click.Option(
        ["--subgraph"],
        multiple=True,
        callback=_only_one,
        metavar="FILE|ATTRIBUTE=VALUE",
        help=INPUT_OPTIONS["subgraph"].help,
    )
    parameters["node_weight"].metavar = "NAME|FILE"
    return [*parameters.values(), click.Option(["--unweighted"], is_flag=True, help="Read every edge as 1.")]


def given_rules(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of `read` that the flags of `input_parameters` give."""
    rules = present(given, INPUT_OPTIONS)
    if given["unweighted"]:
        if "weight" in rules:
            raise InvalidOption("Give --weight or --unweighted, not both.")
        rules["weight"] = None
    return rules


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def _numbers(text: str | float) -> float | list[float]:
    return list(map(float, text.split(","))) if isinstance(text, str) and "," in text else float(text)


def parameter_for(option: Option) -> click.Option:
    """Return the option's flag. Its value is None unless the user gives it, so the function's own default applies."""
    flag = flag_of(option.name)
    is_shown = option.default is not None and option.default is not False
    help_text = option.help + (f"  [default: {option.shown_default}]" if is_shown else "")
    if option.kind is bool:
        return click.Option([f"{flag}/--no-{flag[2:]}", option.name], default=None, help=help_text)
    if option.kind is NodeValues:
        help_text += " Give a file, or the name of a node attribute."
        return click.Option(
            [flag, option.name], type=file_or_name, required=option.required, metavar="FILE|NAME", help=help_text
        )
    if option.kind is Sequence and option.item in (int, float):
        return click.Option(
            [flag, option.name],
            type=lambda text: list(map(option.item, text.split(","))),
            metavar="X,Y,...",
            help=help_text,
        )
    if option.takes_list:
        return click.Option([flag, option.name], type=_numbers, metavar="X[,Y,...]", help=help_text)
    if option.kind is Sequence:
        return click.Option(
            [flag, option.name], multiple=True, metavar="NAME", help=f"{help_text} Repeat it for each name."
        )
    if option.kind is Mapping:
        return click.Option([flag, option.name], type=json.loads, metavar="JSON", help=help_text)
    if option.kind is Node:
        return click.Option([flag, option.name], metavar="NODE", help=help_text)
    if option.choices and option.kind is not str:
        metavar = "|".join(["NUMBER", *option.choices])
        return click.Option(
            [flag, option.name],
            type=lambda text: text if text in option.choices else option.kind(text),
            metavar=metavar,
            help=help_text,
        )
    if isinstance(option.kind, EnumType):
        return click.Option([flag, option.name], type=click.Choice(option.kind, case_sensitive=False), help=help_text)
    kind = click.Choice(option.choices, case_sensitive=False) if option.choices else option.kind
    kind = str if kind is object else kind
    return click.Option([flag, option.name], type=kind, required=option.required, help=help_text)


def file_or_name(text: str) -> Path | str:
    return Path(text) if Path(text).is_file() else text


def offered_options(groups: Iterable[Mapping[str, Option]], taken: Container[str]) -> dict[str, Option]:
    """Merge the adapters' options into one set of flags. Each adapter checks its own, so none is required here."""
    offered: dict[str, Option] = {}
    for group in groups:
        for name, option in group.items():
            earlier = offered.get(name, option)
            choices = (
                tuple(dict.fromkeys(earlier.choices + option.choices)) if earlier.choices and option.choices else ()
            )
            offered[name] = replace(option, required=False, choices=choices)
    return {name: option for name, option in offered.items() if name not in taken}


def present(given: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Return those of the named flags that the user gave."""
    return {name: given[name] for name in names if given[name] is not None and given[name] != ()}
