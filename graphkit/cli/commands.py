"""Build an algorithm's subcommand from its signature, and from those of the adapters."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from graphkit import dispatch
from graphkit.adapter import TargetChecker, Writer
from graphkit.catalog import Algorithm
from graphkit.cli.compile_ahead import compiling_ahead
from graphkit.cli.display import format_summary, show
from graphkit.cli.parameters import (
    CLUSTER_OPTIONS,
    INPUT_OPTIONS,
    cluster_parameters,
    flag_of,
    given_rules,
    input_parameters,
    offered_options,
    output_parameters,
    parameter_for,
    present,
)
from graphkit.cli.protection import protect_inputs
from graphkit.cli.supervision import supervised
from graphkit.cli.tables import chosen_table, format_head, lists_rows_of, rows_for_json, table_parameters
from graphkit.io import atomic, stores
from graphkit.model.errors import InvalidOption, StoreError
from graphkit.model.graph import Graph
from graphkit.model.options import Option, check_options, named_attributes
from graphkit.model.read_options import DRILL_DOWN
from graphkit.model.result import Result
from graphkit.model.snapshots import serves_exports_alone
from graphkit.model.tables import TableName
from graphkit.runtime.threads import Workers
from graphkit.runtime.timers import timed

_FILE_OPTIONS = ("output", "report", "plot")
_SOURCE_HELP = (
    "SOURCE is a file, a bolt:// or neo4j:// URI, or an example such as example:karate; left out, it "
    "is NEO4J_URI. Neo4j's credentials come from NEO4J_USERNAME and NEO4J_PASSWORD."
)


def algorithm_command(algorithm: Algorithm) -> click.Command:
    own = [
        click.Argument(["source"], envvar="NEO4J_URI"),
        *map(parameter_for, algorithm.options.values()),
        *output_parameters(),
        *table_parameters(algorithm),
        *input_parameters(),
    ]
    taken = {"help", "verbose", "previous", *(parameter.name for parameter in [*own, *cluster_parameters()])}
    read_options = offered_options(map(stores.read_options, stores.adapters()), taken)
    writers = [adapter for adapter in stores.adapters() if isinstance(adapter, Writer)]
    write_options = offered_options(map(stores.write_options, writers), taken)

    def callback(source: str, **given: Any) -> None:
        options = check_options(algorithm.options, present(given, algorithm.options), algorithm.name)
        if given["write"]:
            _check_writable(source)
        given |= {name: path.expanduser() for name, path in present(given, _FILE_OPTIONS).items()}
        table = chosen_table(given)
        declared = algorithm.result_type.column_types(table, given["by"])
        _check_files(source, given, options | present(given, ["by", *INPUT_OPTIONS, *read_options]))
        stores.stored_names(list(algorithm.columns if table == "nodes" else declared), _properties(given["properties"]))
        looks: dict[str, Any] = {"pos": given["pos"], "color": given["color"]}
        if present(given, looks) and not present(given, ["plot", "report"]):
            raise InvalidOption("--pos and --color go with --plot or --report.")
        if given["pos"] and "," in given["pos"]:
            looks["pos"] = _pos_names(given)
        reading, features = present(given, read_options), options.pop("features", None)
        if features or algorithm.needs_points:
            if given["nodes"] is not None:
                raise InvalidOption("--nodes goes with a graph. A table of points is its own node table.")
            if choice := present(given, DRILL_DOWN):
                raise InvalidOption(f"{flag_of(min(choice))} goes with a graph, not with points.")
            read: Callable[..., object] = partial(stores.read_points, source, features=features, **reading)
        else:
            previous = stores.previous_option(source, options.get("previous"))
            others = {name: value for name, value in options.items() if name not in previous}
            read = partial(dispatch.read, source, **reading, **previous, **_input_rules(algorithm, others, given))
        with compiling_ahead(algorithm.name, options):
            result = supervised(lambda: _run(algorithm, read, options, given))
        # These are drawn before anything is written, so that Ctrl-C here leaves no half of the outputs.
        if given["plot"]:
            from graphkit.viz.pictures import figure_of, save_figure

            figure = supervised(lambda: timed("plot")(figure_of)(result, **looks))
        if given["report"]:
            from graphkit.viz.reporting import page_of, save_page

            page = supervised(lambda: timed("report")(page_of)(result, **looks))
        summary = supervised(lambda: _summary(algorithm, result, given))
        with atomic.together() as files:
            if given["output"]:
                _write(result, given["output"], table, given, write_options)
            if given["plot"]:
                save_figure(figure, given["plot"], given["overwrite"])
            if given["report"]:
                save_page(page, given["report"], given["overwrite"])
            if given["write"]:
                files.publish()  # The database comes last, because only files can be put back.
                _write(result, source, "nodes", given, write_options)
        try:
            _show(summary, result, given)
        except StoreError as error:
            if given["write"] or present(given, _FILE_OPTIONS):
                raise StoreError(f"{error} The results themselves were saved.") from None
            raise

    return click.Command(
        algorithm.name.replace("_", "-"),
        callback=callback,
        params=[*own, *map(parameter_for, (read_options | write_options).values()), *cluster_parameters()],
        short_help=algorithm.description,
        help=f"{algorithm.description}\n\nColumns: {', '.join(algorithm.columns)}.\n\n{_SOURCE_HELP}",
    )


def _run(
    algorithm: Algorithm, read: Callable[..., object], options: Mapping[str, Any], given: Mapping[str, Any]
) -> Result:
    cluster_options = present(given, CLUSTER_OPTIONS)
    if given["scheduler"] is None:
        if cluster_options:
            raise InvalidOption(f"{' and '.join(map(flag_of, CLUSTER_OPTIONS))} go with --scheduler.")
        with Workers(options.get("threads")):
            return algorithm.run(_without_unused_records(read(), given["output"]), **options)
    with dispatch.connect(given["scheduler"], algorithm.name) as client:
        return algorithm.run(read(client=client, **cluster_options), **options)


def _without_unused_records(source: object, output: Path | None) -> object:
    """Free a graph's copy of its table's rows, which is as large as the graph, unless the output may export them."""
    if not (isinstance(source, Graph) and serves_exports_alone(source.origin.original)):
        return source
    try:
        if output:
            stores.row_writer_for(output, "edges", {})
    except InvalidOption:  # It is no table.
        return source
    return replace(source, origin=replace(source.origin, original=None))


def _input_rules(algorithm: Algorithm, options: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the input rules that the flags give, and those that the algorithm and its options need."""
    rules = given_rules(given)
    if algorithm.follows_arcs:
        rules.setdefault("directed", True)
    rules["node_attributes"] = [*given["node_attributes"], *named_attributes(algorithm.options, options)]
    if isinstance(given["by"], str) and given["by"] not in algorithm.result_type.columns_to_group_by():
        rules["node_attributes"].append(given["by"])
    drawn = [*_pos_names(given), given["color"]]
    rules["node_attributes"] += [name for name in drawn if name and name not in algorithm.columns]
    return rules


def _pos_names(given: Mapping[str, Any]) -> list[str]:
    return [name.strip() for name in given["pos"].split(",")] if given["pos"] else []


def _write(
    result: Result, target: object, table: TableName, given: Mapping[str, Any], offered: Mapping[str, Option]
) -> None:
    own = present(given, stores.write_options(stores.writer_for(target)).keys() & offered.keys())
    by = given["by"] if table == "groups" else None
    stores.write(
        result,
        target,
        table=table,
        by=by,
        properties=_properties(given["properties"]),
        overwrite=given["overwrite"],
        **own,
    )


def _check_writable(source: str) -> None:
    adapter = stores.adapter_for(source)
    if adapter is stores.adapter_for(Path()) or not isinstance(adapter, Writer):
        raise InvalidOption("--write stores node properties in a database. To save a file, use --output FILE.")


def _check_files(source: str, given: Mapping[str, Any], options: Mapping[str, object]) -> None:
    """Refuse an output that cannot be written, before the work starts."""
    files = present(given, _FILE_OPTIONS)
    if len({path.resolve() for path in files.values()}) < len(files):
        raise InvalidOption("--output, --report and --plot each need a file of their own.")
    inputs = {"the source itself": source} | {f"the file of {flag_of(name)}": value for name, value in options.items()}
    protect_inputs({flag_of(name): path for name, path in files.items()}, inputs)
    for path in files.values():
        if path.exists() and not given["overwrite"]:
            raise StoreError(f"{path} already exists; nothing was written. Add --overwrite to replace it.")
        atomic.check_target(path, given["overwrite"])
    if "output" in files and isinstance(adapter := stores.writer_for(files["output"]), TargetChecker):
        adapter.check_target(files["output"], **present(given, stores.write_options(adapter)))
    if "output" in files and (table := chosen_table(given)) != "nodes":
        own = present(given, stores.write_options(stores.writer_for(files["output"])))
        stores.row_writer_for(files["output"], table, own)
    if "plot" in files:
        from graphkit.viz.pictures import check_picture_name

        check_picture_name(files["plot"])


def _properties(entries: Sequence[str]) -> dict[str, str] | None:
    pairs = (entry.partition("=") for entry in entries)
    return {column: name if equals else column for column, equals, name in pairs} or None


def _summary(algorithm: Algorithm, result: Result, given: Mapping[str, Any]) -> str:
    figures, is_chosen = result.summary(), bool(present(given, ["table", "by"]))
    if given["json"]:
        rows = {"table": rows_for_json(result, given)} if is_chosen and not given["output"] else {}
        return json.dumps(figures | rows, indent=2, allow_nan=False)
    table = chosen_table(given) if is_chosen else result.main_table()
    if table == "nodes" and not is_chosen:
        return format_summary(algorithm.name, figures)
    # The head takes the place of the summary's own lists of the table's rows. Edges were asked for by their count.
    repeated = [name for name, value in figures.items() if lists_rows_of(table, name, value)]
    listed = sum(len(figures.pop(name)) for name in repeated)
    head = format_head(result, table, given["by"], least_rows=listed if table == "edges" else 0)
    return f"{format_summary(algorithm.name, figures)}\n{head}"


def _show(summary: str, result: Result, given: Mapping[str, Any]) -> None:
    show(summary)
    if given["json"]:
        return
    table = chosen_table(given)
    properties = _properties(given["properties"]) if table == "nodes" else None
    names = ", ".join(stores.stored_names(list(result.columns()), properties).values())
    if given["output"]:
        show(f"\nSaved {names if table == 'nodes' else f'the {table}'} to {given['output']}.")
    for option, path in present(given, ["plot", "report"]).items():
        show(f"\nSaved the {option} to {path}.")
    if given["write"]:
        show(f"\nWrote {names} to {len(result.ids):,} nodes.")
