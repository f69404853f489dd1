"""graphkit-gpmetis and graphkit-mpmetis: the arguments and output files of METIS's programs."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any

import click

from graphkit.cli.display import show
from graphkit.cli.metis_report import framed, graph_report, mesh_report
from graphkit.cli.metis_shares import read_shares
from graphkit.cli.protection import protect_inputs
from graphkit.cli.supervision import supervised
from graphkit.cli.verbosity import with_verbose
from graphkit.io import atomic, stores
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph
from graphkit.partitioning.metis_options import (
    ITERATIONS,
    NOT_CONTIGUOUS,
    MetisOptions,
    constraints_of,
    partition_graph,
    partition_mesh,
)
from graphkit.runtime.arrays import Longs
from graphkit.runtime.timers import timed

_ONLY_IN_METIS_5_2 = {"niparts", "ondisk", "dropedges"}


class _AbbreviatingCommand(click.Command):
    """As with getopt_long_only, any start of a flag will do that fits no other."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {
            flag.lstrip("-"): each for each in self.params if isinstance(each, click.Option) for flag in each.opts
        }
        words, expanded = iter(args), []
        for word in words:
            if word == "--":
                expanded += [word, *words]
            elif match := re.fullmatch(r"--?([a-z]\w*)(=.*)?", word):
                name = _flag_meant(match[1], list(options), ctx)
                expanded.append(f"--{name}{match[2] or ''}")
                if not (match[2] or options[name].is_flag) and (value := next(words, None)) is not None:
                    expanded.append(value)
            else:
                expanded.append(word)
        return super().parse_args(ctx, expanded)


def _flag_meant(start: str, names: list[str], context: click.Context) -> str:
    fits = [name for name in names if name.startswith(start)]
    # A script for METIS 5.1 may use an abbreviation that later flags made ambiguous.
    fits = [name for name in fits if name not in _ONLY_IN_METIS_5_2] or fits
    if not fits:
        raise click.NoSuchOption(f"-{start}", ctx=context)
    if len(fits) > 1:
        raise click.UsageError(f"-{start} is ambiguous: it fits {', '.join(f'-{name}' for name in fits)}.", context)
    return fits[0]


def _flag(name: str, **settings: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(f"-{name}", f"--{name}", **settings)


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("file", type=click.Path(path_type=Path)),
        click.argument("nparts", type=click.IntRange(1, 2**24)),
        _flag("objtype", type=click.Choice(["cut", "vol"]), default="cut", help="Minimise the cut or the volume."),
        _flag("ptype", type=click.Choice(["kway", "rb"]), default="kway", help="rb tightens the default of -ufactor."),
        _flag("ufactor", type=click.IntRange(min=0), help="The imbalance, in thousandths.  [default: 30; 1 with rb]"),
        _flag("seed", type=int, default=-1, help="The random seed."),
        _flag("contig", is_flag=True, help="Make every part connected."),
        _flag("minconn", is_flag=True, help="Reduce the largest number of neighbouring parts."),
        _flag(
            "niter",
            type=click.IntRange(min=0),
            default=ITERATIONS,
            help="Below 10, refine less. Otherwise refinement runs until it gains nothing.",
        ),
        _flag("ncuts", type=click.IntRange(min=1), default=1, help="Keep the best of this many runs."),
        _flag("tpwgts", type=click.Path(path_type=Path), help="A file of the parts' target weights."),
        _flag("nooutput", is_flag=True, help="Write no file."),
        # These choose among METIS's heuristics and traces, and have no effect here.
        _flag("ctype", type=click.Choice(["rm", "shem"]), default="shem", hidden=True),
        _flag("iptype", type=click.Choice(["grow", "random", "rb"]), hidden=True),
        _flag("rtype", type=click.Choice(["fm", "greedy"]), hidden=True),
        *(_flag(name, type=int, default=0, hidden=True) for name in ("dbglvl", "niparts")),
        *(_flag(name, is_flag=True, hidden=True) for name in ("no2hop", "ondisk", "dropedges")),
        click.help_option("-help", "--help"),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@with_verbose
@click.command(cls=_AbbreviatingCommand, add_help_option=False)
@_shared_options
@_flag("ubvec", help='Each constraint\'s imbalance, such as "1.02 1.05".')
def gpmetis(file: Path, **flags: Any) -> None:
    """Partition a METIS graph FILE into NPARTS parts, and write FILE.part.NPARTS."""
    job = _Job(file, flags, ["part"])
    graph = supervised(lambda: stores.read(file, format="metis"))
    job.read_target_weights(graph)
    job.lap("io")
    parts = supervised(lambda: partition_graph(graph, job.options, job.warn))
    job.finish([parts.labels], lambda: graph_report(file, graph, job.options, job.flags, parts))


@with_verbose
@click.command(cls=_AbbreviatingCommand, add_help_option=False)
@_shared_options
@_flag("gtype", type=click.Choice(["dual", "nodal"]), default="dual", help="The graph to partition.")
@_flag("ncommon", type=click.IntRange(min=1), default=1, help="The points that neighbouring cells share.")
def mpmetis(file: Path, **flags: Any) -> None:
    """Partition a METIS mesh FILE into NPARTS parts, and write FILE.epart.NPARTS and FILE.npart.NPARTS."""
    job, gtype = _Job(file, flags, ["epart", "npart"]), flags["gtype"]
    common_points = flags["ncommon"] if gtype == "dual" else None
    graph = supervised(lambda: stores.read(file, format="metis-mesh", mesh_graph=gtype, common_points=common_points))
    job.read_target_weights(graph)
    job.lap("io")
    mesh: Any = graph.origin.evidence
    parts = supervised(lambda: partition_mesh(graph, mesh.cells.incidence(), gtype, job.options, job.warn))
    job.finish([parts.cells, parts.points], lambda: mesh_report(file, job.options, job.flags, parts))


class _Job:
    """What both commands do before and after they partition."""

    def __init__(self, file: Path, flags: dict[str, Any], outputs: list[str]) -> None:
        self.flags, parts = flags, flags["nparts"]
        given: dict[str, Any] = flags | {"ubvec": _ubvec(flags.get("ubvec")), "tpwgts": None}
        self.options = MetisOptions(**{field.name: given[field.name] for field in fields(MetisOptions)})
        self._targets = [] if flags["nooutput"] else [Path(f"{file}.{kind}.{parts}").expanduser() for kind in outputs]
        inputs = {"the input itself": file, "the file of -tpwgts": flags["tpwgts"]}
        protect_inputs({str(target): target for target in self._targets}, inputs)
        self._warnings: list[str] = []
        self._seconds: dict[str, float] = defaultdict(float)
        self._lap_start = perf_counter()

    def read_target_weights(self, graph: Graph) -> None:
        """Add the file of -tpwgts to the options. Its meaning depends on how many constraints the graph has."""
        if path := self.flags["tpwgts"]:
            shares = read_shares(path, self.options.nparts, constraints_of(graph).shape[1])
            self.options = replace(self.options, tpwgts=shares)

    def lap(self, phase: str) -> None:
        start, self._lap_start = self._lap_start, perf_counter()
        self._seconds[phase] += self._lap_start - start

    def warn(self, message: str) -> None:
        self._warnings += [f"***{line}" for line in message.splitlines()]
        if message == NOT_CONTIGUOUS:
            self.flags["contig"] = False

    def finish(self, labels: list[Longs], report: Callable[[], list[str]]) -> None:
        self.lap("partitioning")
        with timed("write"), atomic.together():
            for target, column in zip(self._targets, labels, strict=False):
                with atomic.replacing(target, overwrite=True) as draft:
                    draft.write_text("".join(map(cache("{}\n".format), column.tolist())), encoding="utf-8")
        self.lap("io")
        lines = report()
        self.lap("reporting")
        show("\n".join([*self._warnings, framed(lines, **self._seconds)]))


def _ubvec(text: str | None) -> list[float]:
    try:
        factors = [float(word) for word in (text or "").split()]
    except ValueError:
        factors = [math.nan]
    if not all(1 <= factor < math.inf for factor in factors):
        raise InvalidOption(f'-ubvec must be numbers of at least 1, such as "1.02 1.05", not {text!r}.')
    return factors
