"""The plugin's procedures as Java source, generated from the worker's description of the catalog."""

import json
from collections.abc import Mapping
from typing import Any

_CLASS = """package graphkit;

import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Relationship;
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
_TABLE = """
    public record {method}Row({fields}) {{}}

    @Procedure(name = "graphkit.{name}.{mode}")
    @Description({description} + " Returns a row for each {item}.")
    public Stream<{method}Row> {method}({config}) {{
        Calls calls = new Calls(transaction, guard);
        Outcome outcome = calls.rows("{name}", "{mode}", config);
        Table table = outcome.rows();
{readers}
        return table.rows(row -> new {method}Row({values}));
    }}
"""
_ITEMS = {"stream": "node", "edges": "edge", "groups": "group"}
_CONFIG = '@Name(value = "configuration", defaultValue = "{}") Map<String, Object> config'
_KINDS = {
    "int": ("Long", 'table.integers("{}")'),
    "label": ("Long", 'table.labels("{}")'),
    "float": ("Double", 'table.floats("{}")'),
    "bool": ("Boolean", 'table.flags("{}")'),
    "str": ("String", 'table.texts("{}")'),
    "list": ("List<Double>", 'table.floatLists("{}")'),
    "ints": ("List<Long>", 'table.integerLists("{}")'),
    "node": ("Node", 'table.nodes("{}")'),
    "nodes": ("List<Node>", 'table.nodeLists("{}")'),
    "own node": ("Node", "outcome.nodes()::get"),
    "relationships": ("List<Relationship>", "calls.relationships(outcome)"),
}
"""The Java type of each kind of column, and the expression that makes its reader."""


def java_source(catalog: Mapping[str, Any]) -> str:
    algorithms = "".join(map(_procedures, catalog["algorithms"]))
    return _CLASS.format(version=json.dumps(catalog["version"]), algorithms=algorithms)


def _procedures(algorithm: Mapping[str, Any]) -> str:
    # A JSON string is a Java string.
    shared = {"name": algorithm["name"], "description": json.dumps(algorithm["description"]), "config": _CONFIG}
    tables = (_table(mode, kinds, shared) for mode, kinds in algorithm["tables"].items())
    return "".join(tables) + _ALGORITHM.format(**shared)


def _table(mode: str, kinds: Mapping[str, str], shared: Mapping[str, str]) -> str:
    kinds = {"node": "own node", **kinds} if mode == "stream" else kinds
    columns = [(name, *_KINDS[kind]) for name, kind in kinds.items()]
    return _TABLE.format(
        **shared,
        mode=mode,
        item=_ITEMS[mode],
        method=shared["name"] + mode.title(),
        fields=", ".join(f"{java_type} {name}" for name, java_type, _ in columns),
        readers="\n".join(
            f"        IntFunction<{java_type}> {name}Column = {reader.format(name)};"
            for name, java_type, reader in columns
        ),
        values=", ".join(f"{name}Column.apply(row)" for name in kinds),
    )
