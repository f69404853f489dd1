"""The plugin's procedures as Java source, generated from the worker's description of the catalog."""

import json
from collections.abc import Mapping
from typing import Any

_CLASS = """package graphkit;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.*;

public class Procedures {{
    static final String VERSION = {version};

    @Context public Transaction transaction;
    @Context public TerminationGuard guard;

    @Procedure(name = "graphkit.list")
    @Description("List graphkit's algorithms, with their options and defaults.")
    public Stream<Calls.Entry> list() {{
        return new Calls(transaction, guard).list();
    }}
{algorithms}}}
"""
_ALGORITHM = """
    public record {name}Row(Node node, {fields}) {{}}

    @Procedure(name = "graphkit.{name}.stream")
    @Description({description} + " Returns a row for each node.")
    public Stream<{name}Row> {name}Stream({config}) {{
        Outcome outcome = new Calls(transaction, guard).run("{name}", "stream", config);
        return outcome.rows(row -> new {name}Row(outcome.nodes().get(row), {values}));
    }}

    @Procedure(name = "graphkit.{name}.stats")
    @Description({description} + " Returns a summary.")
    public Stream<Calls.Stats> {name}Stats({config}) {{
        return new Calls(transaction, guard).stats("{name}", config);
    }}

    @Procedure(name = "graphkit.{name}.write", mode = Mode.WRITE, eager = true)
    @Description({description} + " Writes node properties.")
    public Stream<Writer.Written> {name}Write({config}) {{
        return new Calls(transaction, guard).write("{name}", config);
    }}
"""
_CONFIG = '@Name(value = "configuration", defaultValue = "{}") Map<String, Object> config'
_JAVA_TYPES = {"int": "Long", "float": "Double", "bool": "Boolean", "list": "List<Double>"}


def java_source(catalog: Mapping[str, Any]) -> str:
    algorithms = "".join(map(_procedures, catalog["algorithms"]))
    return _CLASS.format(version=json.dumps(catalog["version"]), algorithms=algorithms)


def _procedures(algorithm: Mapping[str, Any]) -> str:
    columns = algorithm["columns"].items()
    return _ALGORITHM.format(
        name=algorithm["name"],
        description=json.dumps(algorithm["description"]),  # a JSON string is a Java string
        config=_CONFIG,
        fields=", ".join(f"{_JAVA_TYPES[kind]} {name}" for name, kind in columns),
        values=", ".join(
            f'outcome.vector("{name}", row)'
            if kind == "list"
            else f'({_JAVA_TYPES[kind]}) outcome.value("{name}", row)'
            for name, kind in columns
        ),
    )
