"""`graphkit decompose`: partition a mesh, and write the files that each rank of a solver reads."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from graphkit.catalog import CATALOG
from graphkit.cli.display import format_summary, show
from graphkit.cli.parameters import (
    ONE_PATH,
    flag_of,
    given_rules,
    input_parameters,
    offered_options,
    parameter_for,
    present,
)
from graphkit.cli.supervision import supervised
from graphkit.io import rank_folders, stores
from graphkit.model.errors import InvalidOption
from graphkit.model.graph import Graph
from graphkit.model.options import check_options, named_attributes, options_of
from graphkit.model.subdomain import Subdomain
from graphkit.partitioning.decompose import decompose

_DESCRIPTION = "Partition a mesh, and write each rank's sub-mesh with its ghost cells and its send and receive lists."


def decompose_command() -> click.Command:
    partition = CATALOG["partition"]
    own = {name: options_of(decompose)[name] for name in ("labels", "depth")}
    parameters = [
        click.Argument(["mesh"]),
        click.Option(["--output", "-o"], **ONE_PATH, required=True, metavar="FOLDER", help="The folder to create."),
        *(parameter_for(replace(option, required=False)) for option in (own | partition.options).values()),
        click.Option(["--overwrite"], is_flag=True, help="Replace an earlier decomposition in that folder."),
        click.Option(["--json"], is_flag=True, help="Print the summary as JSON."),
        *input_parameters(),
    ]
    taken = {parameter.name for parameter in parameters}
    read_options = offered_options([stores.read_options(stores.adapter_for(Path()))], taken)

    def callback(mesh: str, **given: Any) -> None:
        folder, options = given["output"].expanduser(), present(given, partition.options)
        if given["labels"] is None:
            if not options.keys() & {"parts", "hierarchy"}:
                raise InvalidOption("Give --parts or --hierarchy, or --labels for a partition that you have.")
            options = check_options(partition.options, options, "decompose")
        elif options:
            raise InvalidOption(f"{flag_of(min(options))} goes with a new partition, not with --labels.")
        layers = check_options({"depth": own["depth"]}, present(given, ["depth"]), "decompose")
        rank_folders.check_folder(folder, given["overwrite"])
        if Path(mesh).expanduser().resolve().is_relative_to(folder.resolve()):
            raise InvalidOption(f"--output would replace the mesh itself, {mesh}; nothing was written.")
        rules = given_rules(given)
        named = named_attributes(own | partition.options, options | present(given, ["labels"]))
        rules["node_attributes"] = [*given["node_attributes"], *named]

        def divide() -> tuple[Graph, list[Subdomain], dict[str, Any]]:
            graph = stores.read(mesh, **rules, **present(given, read_options))
            rank_folders.check_mesh(graph)
            if given["labels"] is None:
                labels = partition.run(graph, **options)
                return graph, decompose(graph, labels, **layers), labels.summary()
            figures = {"node_count": graph.node_count, "edge_count": graph.edge_count, "input": {**graph.origin.notes}}
            return graph, decompose(graph, given["labels"], **layers), figures

        graph, subdomains, figures = supervised(divide)
        figures["ranks"] = _figures(subdomains)
        rank_folders.write_ranks(graph, subdomains, folder, given["overwrite"])
        if given["json"]:
            show(json.dumps(figures, indent=2, allow_nan=False))
        else:
            show(f"{format_summary('decompose', figures)}\n\nSaved {len(subdomains):,} ranks to {folder}.")

    return click.Command(
        "decompose",
        callback=callback,
        params=[*parameters, *map(parameter_for, read_options.values())],
        short_help=_DESCRIPTION,
        help=f"{_DESCRIPTION}\n\nFOLDER gets rank_N.txt for the solver, and rank_N.vtu and mesh.pvtu for ParaView.",
    )


def _figures(subdomains: list[Subdomain]) -> dict[str, int]:
    owned = [domain.owned_count for domain in subdomains]
    return {
        "count": len(subdomains),
        "fewest_cells": min(owned),
        "most_cells": max(owned),
        "most_ghost_cells": max(len(domain.halo) for domain in subdomains),
        "most_neighbors": max(len(domain.receive) for domain in subdomains),
    }
