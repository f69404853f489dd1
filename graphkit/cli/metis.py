"""graphkit-gpmetis and graphkit-mpmetis: the arguments and output files of METIS's programs.

A flag that would change the result is honoured or refused.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from graphkit.cli import run
from graphkit.cli.display import format_summary, show
from graphkit.cli.protection import protect_inputs
from graphkit.cli.supervision import supervised
from graphkit.cli.verbosity import with_verbose
from graphkit.io import atomic, stores
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph
from graphkit.partitioning.partition import Partition, partition

_METIS_ITERATIONS = 10
_METIS_IMBALANCE = 30  # thousandths
_REFUSED = {
    "ptype": ("kway", "graphkit always bisects recursively and then refines all parts together"),
    "objtype": ("cut", "graphkit minimises the edge cut"),
    "ctype": (None, "graphkit has its own coarsening"),
    "iptype": (None, "graphkit has its own initial partitioning"),
    "rtype": (None, "graphkit has its own refinement"),
}


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.argument("file", type=click.Path(path_type=Path)),
        click.argument("parts", type=click.IntRange(min=1)),
        click.option(
            "-ufactor", "--ufactor", type=click.IntRange(min=0), help="The imbalance, in thousandths.  [default: 30]"
        ),
        click.option("-seed", "--seed", type=int, default=0, help="Fixes every random choice."),
        click.option("-contig", "--contig", is_flag=True, help="Make every part connected."),
        click.option("-minconn", "--minconn", is_flag=True, help="Lower the most neighbours that a part has."),
        click.option(
            "-niter",
            "--niter",
            type=click.IntRange(min=1),
            default=_METIS_ITERATIONS,
            help="Below 10, refine less. Otherwise refinement runs until it gains nothing.",
        ),
        click.option(
            "-ncuts", "--ncuts", type=click.IntRange(min=1), default=1, help="Keep the best of this many runs."
        ),
        click.option("-tpwgts", "--tpwgts", type=click.Path(path_type=Path), help="A file of the parts' shares."),
        click.option("-nooutput", "--nooutput", is_flag=True, help="Write no file."),
        click.option("-dbglvl", "--dbglvl", type=int, expose_value=False, help="Has no effect on the result."),
        *(click.option(f"-{name}", f"--{name}", hidden=True) for name in _REFUSED),
        click.help_option("-help", "--help"),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@with_verbose
@click.command(add_help_option=False)
@_shared_options
@click.option("-ubvec", "--ubvec", help='Each constraint\'s imbalance, such as "1.02 1.05"; all are held to the least.')
def _gpmetis(file: Path, parts: int, **flags: Any) -> None:
    """Partition a METIS graph FILE into PARTS parts, and write FILE.part.PARTS."""
    _partition_file(lambda: stores.read(file, format="metis"), file, parts, flags, ["part"])


@with_verbose
@click.command(add_help_option=False)
@_shared_options
@click.option("-gtype", "--gtype", type=click.Choice(["dual", "nodal"]), default="dual", help="The graph to partition.")
@click.option(
    "-ncommon", "--ncommon", type=click.IntRange(min=1), default=1, help="The points that neighbouring cells share."
)
def _mpmetis(file: Path, parts: int, gtype: str, ncommon: int, **flags: Any) -> None:
    """Partition a METIS mesh FILE into PARTS parts, and write FILE.epart.PARTS and FILE.npart.PARTS."""
    options: dict[str, Any] = {"mesh_graph": gtype, "common_points": ncommon if gtype == "dual" else None}
    _partition_file(lambda: stores.read(file, format="metis-mesh", **options), file, parts, flags, ["epart", "npart"])


def gpmetis() -> None:
    run(_gpmetis)


def mpmetis() -> None:
    run(_mpmetis)


def _partition_file(
    read: Callable[[], Graph], file: Path, parts: int, flags: dict[str, Any], outputs: list[str]
) -> None:
    for name, (allowed, reason) in _REFUSED.items():
        if flags[name] not in (None, allowed):
            raise InvalidOption(f"-{name}={flags[name]} is not supported: {reason}. Leave the flag out.")
    options: dict[str, Any] = {
        "imbalance": _imbalance(flags),
        "effort": "fast" if flags["niter"] < _METIS_ITERATIONS else "default",
        "contiguous": flags["contig"],
        "few_neighbors": flags["minconn"],
        "shares": flags["tpwgts"] and _shares(flags["tpwgts"], parts),
    }

    def best_run() -> Partition:
        graph = read()
        runs = (
            partition(graph, parts, seed=flags["seed"] % 2**32 + number, **options) for number in range(flags["ncuts"])
        )
        return min(runs, key=lambda result: result.edge_cut)

    targets = [] if flags["nooutput"] else [Path(f"{file}.{kind}.{parts}").expanduser() for kind in outputs]
    inputs = {"the input itself": file, "the file of -tpwgts": flags["tpwgts"]}
    protect_inputs({str(target): target for target in targets}, inputs)
    result = supervised(best_run)
    with atomic.together():
        for target in targets:
            stores.write(result, target, overwrite=True)
    show(format_summary("partition", result.summary()))
    # The line that scripts look for.
    show(f"\n - Edgecut: {result.edge_cut:.15g}, communication volume: {result.communication_volume}.")


def _imbalance(flags: dict[str, Any]) -> float:
    if not flags.get("ubvec"):
        return float(_METIS_IMBALANCE if flags["ufactor"] is None else flags["ufactor"]) / 1000
    try:
        return min(map(float, flags["ubvec"].split())) - 1
    except ValueError:
        raise InvalidOption(f'-ubvec must be numbers such as "1.02 1.05", not {flags["ubvec"]!r}.') from None


def _shares(path: Path, parts: int) -> list[float]:
    """Read lines of `part = share` or `first-last = share`. Parts that no line names divide the rest evenly."""
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InvalidOption(f"Cannot read {path}: {error.strerror}.") from None
    given: dict[int, float] = {}
    for number, line in enumerate(lines, start=1):
        if not (text := "".join(line.split())):
            continue
        match = re.fullmatch(r"(\d+)(?:-(\d+))?(?::0)?=(\d*\.?\d+(?:[eE]-?\d+)?)", text)
        if not match or not int(match[1]) <= int(match[2] or match[1]) < parts:
            raise InvalidOption(
                f"{path}: line {number} must be `part = share` or `first-last = share`, for parts 0 to {parts - 1}. "
                "A share holds for every constraint."
            )
        given |= dict.fromkeys(range(int(match[1]), int(match[2] or match[1]) + 1), float(match[3]))
    rest = (1 - sum(given.values())) / max(parts - len(given), 1)
    if len(given) < parts and rest <= 0:
        raise InvalidOption(
            f"{path}: the shares sum to {sum(given.values()):.6g}, which leaves none for the other parts."
        )
    return [given.get(part, rest) for part in range(parts)]
