"""graphkit-mcl: the arguments and output files of the program `mcl`.

A flag that would change the result is honoured or refused.
"""

import re
import shutil
import sys
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np

from graphkit.cli.display import show
from graphkit.cli.protection import protect_inputs
from graphkit.cli.supervision import supervised
from graphkit.cli.verbosity import with_verbose
from graphkit.communities.mcl.mcl import mcl
from graphkit.io import atomic, stores
from graphkit.io.termination import cleaning_up
from graphkit.model.errors import InvalidOption

# P, S and R, as `mcl --show-schemes` lists them. Every scheme has the same pct.
_SCHEMES = {
    1: (3_000, 400, 500),
    2: (4_000, 500, 600),
    3: (5_000, 600, 700),
    4: (6_000, 700, 800),
    5: (7_000, 800, 900),
    6: (10_000, 1_100, 1_400),
    7: (10_000, 1_200, 1_600),
}
_PERCENTAGE = 90
_NO_CEILING = 324.0  # −log10 of the least float
_WARNINGS = {
    "lines_without_two_labels": "lines without two labels are skipped",
    "weights_that_are_no_numbers": "weights that are no numbers, as in a header, count as their leading digits or 1",
    "lines_with_further_columns": "lines are read only up to their third column",
}


class _Command(click.Command):
    """Notes the order of the flags, as a scheme overrides the pruning flags before it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        ctx.params["order"] = [flag.name for flag in given]
        return super().parse_args(ctx, args)


@with_verbose
@click.command(cls=_Command, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("file")
@click.option("-I", "inflation", type=float, default=2.0, show_default=True, help="The inflation.")
@click.option("-o", "output", help="The output file, or - for standard output.  [default: out.FILE.I20]")
@click.option("--abc", is_flag=True, help="FILE is a list of labelled edges, not a native matrix.")
@click.option("--abc-neg-log10", is_flag=True, help="The weights are E-values: take −log10.")
@click.option("-abc-tf", "transform", help="Only ceil(X) is supported.")
@click.option("-use-tab", "tab", type=click.Path(), help="Write the labels of this tab file, for a native matrix.")
@click.option("-te", "threads", type=click.IntRange(min=0), default=0, help="How many threads; all cores if not given.")
@click.option("-scheme", type=click.IntRange(1, 7), default=6, help="A preset for -P, -S, -R and -pct.")
@click.option("-P", "precision", type=click.IntRange(min=0), help="Drop entries below 1/P; 0 drops none.")
@click.option("-S", "select", type=click.IntRange(min=0), help="Keep at most this many entries a column; 0 keeps all.")
@click.option("-R", "recover", type=click.IntRange(min=0), help="Keep up to this many if too little mass is left.")
@click.option("-pct", type=click.FloatRange(0, 100), help="The percentage of mass to survive pruning.")
@click.option("-V", "-v", "-q", multiple=True, expose_value=False, help="Verbosity; has no effect.")
def mcl_command(file: str, output: str | None, **flags: Any) -> None:
    """Cluster FILE, or standard input for -, by Markov clustering."""
    reading = _reading(flags)
    options: dict[str, Any] = _pruning(flags) | {"threads": flags["threads"] or None}
    output = output or _default_name(file, flags["inflation"])
    if output != "-":
        inputs = {"the input itself": "/dev/stdin" if file == "-" else file, "the tab file": flags["tab"]}
        protect_inputs({"-o": Path(output).expanduser()}, inputs)
        atomic.check_target(Path(output).expanduser(), overwrite=True)
    scratch = TemporaryDirectory()
    with cleaning_up(scratch.cleanup):
        folder = scratch.name
        source = Path(folder, "standard input") if file == "-" else Path(file)
        if file == "-":
            with source.open("wb") as spool:
                shutil.copyfileobj(sys.stdin.buffer, spool)
        result = supervised(lambda: mcl(stores.read(source, **reading), flags["inflation"], **options), folder)
        for note, warning in _WARNINGS.items():
            if count := result.origin.notes.get(note):
                click.echo(f"Warning: {warning}, as in mcl: {count:,}.", err=True)
        target = Path(folder, "clusters") if output == "-" else Path(output)
        stores.write(
            result, target, overwrite=True, output_format="clusters" if flags["abc"] or flags["tab"] else "mci"
        )
        if output == "-":
            show(target.read_bytes())


def _pruning(flags: dict[str, Any]) -> dict[str, Any]:
    """Return the pruning options of `mcl`. Of a flag and a scheme, the later one wins."""
    precision, select, recover = _SCHEMES[flags["scheme"]]
    values = {"precision": precision, "select": select, "recover": recover, "pct": _PERCENTAGE}
    after_scheme = takewhile(lambda name: name != "scheme", reversed(flags["order"]))
    values |= {name: flags[name] for name in after_scheme if name in values}
    return {
        "cutoff": 1 / values["precision"] if values["precision"] else 0.0,
        "select": values["select"],
        "recover": values["recover"],
        "least_mass": values["pct"] / 100,
    }


def _default_name(file: str, inflation: float) -> str:
    """`mcl` rounds the inflation in single precision, so 1.45 gives I15 and 1.15 gives I11."""
    return f"out.{Path(file).name}.I" + f"{np.float32(inflation):.1f}".replace(".", "")


def _reading(flags: dict[str, Any]) -> dict[str, Any]:
    if not flags["abc"]:
        if flags["abc_neg_log10"] or flags["transform"]:
            raise InvalidOption("--abc-neg-log10 and -abc-tf need --abc.")
        return {"format": "mci", "directed": True, "parallel": "max", "tab": flags["tab"]}
    if flags["tab"]:
        raise InvalidOption("-use-tab labels a native matrix; with --abc the file has its own labels.")
    reading: dict[str, Any] = {"format": "abc"}
    if flags["abc_neg_log10"]:
        reading |= {"transform": "neg-log10", "ceiling": _NO_CEILING}
    if flags["transform"]:
        if not (match := re.fullmatch(r"\s*ceil\(\s*(\d+\.?\d*)\s*\)\s*", flags["transform"])):
            raise InvalidOption(f"-abc-tf {flags['transform']!r} is not supported: only ceil(X) is.")
        reading["ceiling"] = float(match[1])
    return reading
