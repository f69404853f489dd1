"""What gpmetis and mpmetis print. Scripts parse it, so the words, spaces and digits are METIS's."""

import sys
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from graphkit.arguments.graphs import rows_of
from graphkit.model.graph import Graph
from graphkit.partitioning.metis_options import GraphParts, MeshParts, MetisOptions, constraints_of
from graphkit.sparse.groups import components, group_count

_STARS = "*" * 78


def graph_report(
    file: Path, graph: Graph, options: MetisOptions, flags: Mapping[str, Any], parts: GraphParts
) -> list[str]:
    constraints, result = constraints_of(graph).shape[1], parts.result
    neighbours = np.zeros(options.nparts, np.int64)
    neighbours[: result.parts] = list(map(len, result.neighbors))
    return [
        _heading("Graph Information"),
        f" Name: {file}, #Vertices: {graph.node_count}, #Edges: {graph.edge_count}, #Parts: {options.nparts}",
        *([f" Balancing constraints: {constraints}"] if constraints > 1 else []),
        "",
        *_options(options, flags, constraints, ["no2hop", "minconn", "contig", "nooutput"]),
        *(
            [f" ubvec=({' '.join(f'{1 + each:.2e}' for each in options.imbalances(constraints))})"]
            * bool(options.ubvec)
        ),
        "",
        _method(options),
        f" - Edgecut: {result.edge_cut:.15g}, communication volume: {result.communication_volume:.15g}.",
        "",
        *_balance(graph, options, parts),
        f" - Subdomain connectivity: max: {neighbours.max()}, min: {neighbours.min()}, avg: {neighbours.mean():.2f}",
        "",
        *_contiguity(graph, options, parts),
    ]


def mesh_report(file: Path, options: MetisOptions, flags: Mapping[str, Any], parts: MeshParts) -> list[str]:
    return [
        _heading("Mesh Information"),
        f" Name: {file}, #Elements: {len(parts.cells)}, #Nodes: {len(parts.points)}, #Parts: {options.nparts}",
        "",
        *_options(options, flags, 1, ["minconn", "contig", "nooutput"]),
        f" gtype={flags['gtype']}, ncommon={flags['ncommon']}, niter={options.niter}, ncuts={options.ncuts}",
        "",
        _method(options),
        f" - {'Volume' if options.objtype == 'vol' else 'Edgecut'}: {options.objective_of(parts.result):.15g}.",
        "",
        "",
    ]


def framed(report: list[str], io: float, partitioning: float, reporting: float) -> str:
    """Put the banner above a report, and the seconds and the memory below it."""
    lines = [
        _STARS,
        f"graphkit {version('graphkit-analytics')}, in place of METIS 5",
        "",
        *report,
        _heading("Timing Information"),
        f"  I/O:          \t\t {io:7.3f} sec",
        f"  Partitioning: \t\t {partitioning:7.3f} sec   (METIS time)",
        f"  Reporting:    \t\t {reporting:7.3f} sec",
        "",
        _heading("Memory Information"),
        f"  Max memory used:\t\t {_peak_bytes() / 2**20:7.3f} MB",
        _STARS,
    ]
    return "\n".join(lines)


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _heading(title: str) -> str:
    return f"{title} ".ljust(77, "-")


def _method(options: MetisOptions) -> str:
    return _heading("Recursive Partitioning" if options.ptype == "rb" else "Direct k-way Partitioning")


def _options(options: MetisOptions, flags: Mapping[str, Any], constraints: int, switches: list[str]) -> list[str]:
    rtype, iptype = (
        ("greedy", "metisrb") if options.ptype == "kway" else ("fm", "random" if constraints > 1 else "grow")
    )
    if options.ptype == "rb":
        iptype = flags["iptype"] or iptype
    states = ", ".join(f"{name}={'YES' if flags[name] else 'NO'}" for name in switches)
    return [
        _heading("Options"),
        f" ptype={options.ptype}, objtype={options.objtype}, ctype={flags['ctype']}, "
        f"rtype={flags['rtype'] or rtype}, iptype={iptype}",
        f" dbglvl={flags['dbglvl']}, ufactor={1 + options.tolerance(constraints):.3f}, {states}",
        f" seed={options.seed}, niter={options.niter}, ncuts={options.ncuts}",
    ]


def _balance(graph: Graph, options: MetisOptions, parts: GraphParts) -> list[str]:
    lines, weights = [" - Balance:"], constraints_of(graph)
    for constraint, column in enumerate(weights.T):
        loads, targets = np.bincount(parts.labels, column, options.nparts), options.shares * column.sum()
        ratios = np.divide(loads, targets, out=np.ones(options.nparts), where=targets > 0)
        heaviest_node = options.nparts * column.max() / (column.sum() or 1)
        lines.append(f"     constraint #{constraint}:  {ratios.max():5.3f} out of {heaviest_node:5.3f}")
    if weights.shape[1] == 1:
        part = ratios.argmax()
        figures = f"actual: {loads[part]:.15g}, desired: {int(round(targets[part], 6))}, ratio: {ratios[part]:.2f}"
        lines += ["", " - Most overweight partition:", f"     pid: {part}, {figures}."]
    return [*lines, ""]


def _contiguity(graph: Graph, options: MetisOptions, parts: GraphParts) -> list[str]:
    pieces, total = parts.result.part_pieces, parts.result.piece_count
    if total == options.nparts:
        return [" - Each partition is contiguous.", ""]
    if (count := group_count(components(rows_of(graph)))) > 1:
        return [
            f" - The original graph had {count} connected components and the resulting",
            f"   partitioning after removing the cut edges has {total} components.",
        ]
    return [
        f" - There are {np.count_nonzero(pieces > 1)} non-contiguous partitions.",
        f"   Total components after removing the cut edges: {total},",
        f"   max components: {pieces.max()} for pid: {np.unique(parts.labels)[pieces.argmax()]}.",
        "",
    ]
