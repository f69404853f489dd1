"""One procedure call: check its configuration, gather the graph that the JAR sends, and run."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.adapter import Request, require_in_use
from graphkit.io.stores import graph_of, stored_names
from graphkit.model.edges import Edges
from graphkit.model.errors import InvalidInput, InvalidOption, listing
from graphkit.model.graph import Graph
from graphkit.model.numbering import edgeless_error
from graphkit.model.options import check_options, named_attributes
from graphkit.model.provenance import Call
from graphkit.model.read_options import InputRules
from graphkit.model.result import Result
from graphkit.runtime.threads import Workers, usable_cores
from graphkit_adapters.neo4j.plugin.worker.interface import ALGORITHMS, INPUT_OPTIONS, KEY_MODES, cypher_keys, keys_of
from graphkit_adapters.neo4j.plugin.worker.seeds import previous_labels
from graphkit_adapters.neo4j.plugin.worker.selection import check_selection, element_ids
from graphkit_adapters.neo4j.plugin.worker.spelling import errors_in_cypher, in_cypher
from graphkit_adapters.neo4j.plugin.worker.tables import (
    column_kinds,
    edge_table,
    group_table,
    node_columns,
    values_to_group_by,
)

_GDS_ADVICE = {
    "gamma": "Did you mean 'resolution'?",
    "graphName": "There are no named projections: give nodeLabels and relationshipTypes, or a derived graph.",
    "orientation": "Relationships are undirected unless the algorithm follows arcs; see 'directed'.",
    "seedProperty": "Only leiden, mcl, spectralClustering and analyze keep earlier numbers.",
}


class ProcedureCall:
    def __init__(self, message: Mapping[str, Any]) -> None:
        self._typed = message["config"]
        with errors_in_cypher(cypher_keys(), self._typed):
            self._configure(message)

    def _configure(self, message: Mapping[str, Any]) -> None:
        self._algorithm, self._mode = ALGORITHMS[message["algorithm"]], message["mode"]
        keys, owner = keys_of(self._algorithm), f"graphkit.{message['algorithm']}"
        config = {
            key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in message["config"].items()
        }
        for name in sorted(config.keys() - keys.keys()):
            if name in _GDS_ADVICE and (name != "gamma" or "resolution" in keys):
                raise InvalidOption(f"{owner} has no option {name!r}. {_GDS_ADVICE[name]}")
            if (key := cypher_keys().get(name)) in keys:  # Python's `seed` is not the nearest key, `seedProperty`.
                raise InvalidOption(f"{owner} has no option {name!r}. Did you mean {key!r}?")
        self._given = check_options(keys, config, owner)
        self._config = {option.name: option.default for option in keys.values()} | self._given
        if self._config["directed"] is None:
            self._config["directed"] = self._algorithm.follows_arcs
        check_selection(self._given)
        if self._mode == "stream" and "write_property" in self._given and "previous" not in self._given:
            raise InvalidOption(f"write_property belongs to {owner}.write, and to .stream only with seedProperty.")
        for name, modes in KEY_MODES.items():
            if name in self._given and self._mode not in modes:
                raise InvalidOption(f"{name} belongs to {owner}.{' and .'.join(modes)}, and not to .{self._mode}.")
        self._labels = self._selected("node_labels", "node has the label", message["labels"])
        self._types = self._selected("relationship_types", "relationship has the type", message["types"])
        self._options = {name: value for name, value in self._given.items() if name in self._algorithm.options}
        if isinstance(previous := self._options.get("previous"), int | float):
            raise InvalidOption(f"seedProperty must be a property's name, not {previous!r}. Did you mean 'randomSeed'?")
        self._seed = previous if isinstance(previous, str) else None
        if self._seed is not None:  # The JAR reads it apart, as no node need have it yet.
            del self._options["previous"]
        self._is_stored = self._mode == "write" or self._config["write_property"] is not None
        self._features = self._options.get("features") or []
        self._rules = InputRules(
            node_attributes=[*self._features, *named_attributes(self._algorithm.options, self._options)],
            **{name: self._config[name] for name in INPUT_OPTIONS},
        )
        self._request = Request.of(self._rules)
        self._includes_levels = self._config.get("include_intermediate_communities", False)
        self._max_rows = message["maxRows"]
        self._names([*self._algorithm.columns, *["levels"] * self._includes_levels])
        self._ids: list[NDArray[np.int64]] = []
        self._properties: dict[str, list[Any]] = {name: [] for name in self._request.node_attributes}
        if self._config.get("by") is not None:
            self._properties[self._config["by"]] = []
        self._ends: list[NDArray[np.int64]] = []
        self._weights: list[NDArray[np.float64]] = []

    def plan(self) -> dict[str, Any]:
        """Return what the JAR is to read."""
        return {
            "labels": self._labels,
            "types": self._types,
            "readsEdges": not self._features,
            "weight": self._request.weight_name,
            "missingWeight": self._request.filler,
            "fillsNaN": self._rules.missing_weight is not None,
            "nodeProperties": list(self._properties),
            "overwrite": self._config["overwrite"],
        }

    def add_nodes(self, message: Mapping[str, Any]) -> None:
        self._ids.append(message["ids"])
        for name, values in message["properties"].items():
            self._properties[name] += values

    def add_edges(self, message: Mapping[str, Any]) -> None:
        self._ends.append(message["ends"])
        self._weights.append(np.broadcast_to(message["weights"], len(message["ends"])))

    def run(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        with errors_in_cypher(cypher_keys(), self._typed):
            return self._run(facts)

    def _run(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        numbers = np.concatenate(self._ids)
        if not len(numbers):
            raise InvalidInput("The selection is empty: there are no such nodes.")
        # Nodes are ordered by the number that ends an element id, as over Bolt, so that both give the same result.
        order = np.argsort(numbers, kind="stable")
        positions = np.argsort(order).astype(np.int32)
        threads = min(self._config["threads"] or usable_cores(), usable_cores())
        with Workers(threads):
            graph = self._graph(facts, order, positions)
        options = self._options | {"threads": threads}
        if (previous := previous_labels(facts["seeds"], graph.ids, order)) is not None:
            options["previous"] = previous
        start = time.perf_counter()
        result = self._algorithm.run_without_files(graph, **options)
        compute_seconds = time.perf_counter() - start
        if self._seed is not None:
            result = replace(result, call=Call.of(self._algorithm.name, options | {"previous": self._seed}))
        if self._is_stored and result.is_seeded_without_edges():
            raise edgeless_error()
        return {
            # A summary can take an eigensolve, so only the modes that yield one ask for it.
            "summary": result.summary() if self._mode in ("stats", "write") else {},
            "computeMillis": round(1000 * compute_seconds),
            "columns": self._columns(result, positions) if self._mode in ("stream", "write") else {},
            "numberings": self._numberings(result) if self._is_stored else [],
            "table": self._table(result, order, facts) if self._mode in ("edges", "groups") else {},
        }

    def _columns(self, result: Result, positions: NDArray[np.int32]) -> dict[str, Any]:
        columns, kinds = node_columns(result, self._includes_levels), column_kinds(self._algorithm)["stream"]
        names = self._names(list(columns)) if self._mode == "write" else {name: name for name in columns}
        return {stored: {"type": kinds[name], "values": columns[name][positions]} for name, stored in names.items()}

    def _numberings(self, result: Result) -> list[dict[str, Any]]:
        """Describe each stored column of labels for Numbering.java."""
        names = self._names([*result.columns(), *["levels"] * self._includes_levels])
        described = []
        for column, numbering in result.numberings().items():
            # A selection is a whole graph of its own, whose parts and sides count from 0. `nodes` is a subgraph.
            if (
                column not in names
                or numbering.first_new is None
                or (numbering.is_index and "nodes" not in self._given)
            ):
                continue
            stored = names[column]
            columns = [column, *["levels"] * ("levels" in names)]
            described.append(
                {
                    "property": stored,
                    "columns": [names[name] for name in columns] if self._mode == "write" else columns,
                    "firstNew": numbering.first_new,
                    "isIndex": numbering.is_index,
                    "refusal": numbering.fault and in_cypher(numbering.refusal(stored), cypher_keys()),
                    "isSeedAbsent": numbering.is_first_run and stored != self._seed,
                }
            )
        return described

    def _table(self, result: Result, order: NDArray[np.int64], facts: Mapping[str, Any]) -> dict[str, Any]:
        kinds = column_kinds(self._algorithm)[self._mode]
        if self._mode == "edges":
            is_derived = bool(self._given.keys() & {"graph", "edges"})
            return edge_table(result, kinds, order, is_derived, self._max_rows) | {"types": self._types}
        if (by := self._config["by"]) is not None:
            stored = self._properties[by]
            by = values_to_group_by(result, by, [stored[node] for node in order.tolist()], facts["nodeKeys"])
        return group_table(result, kinds, order, by, self._config.get("max_depth", 0), self._max_rows)

    def _graph(self, facts: Mapping[str, Any], order: NDArray[np.int64], positions: NDArray[np.int32]) -> Graph:
        ends, weights = np.concatenate(self._ends), np.concatenate(self._weights, dtype=np.float64)
        self._ends, self._weights = [], []
        if self._types and not len(ends) and not self._features:
            raise InvalidInput(
                f"The selection is empty: no relationship of type {listing(self._types)} joins two selected nodes."
            )
        if facts["firstOddWeight"]:
            weights = weights.astype(object)
            weights[facts["firstOddWeight"][0]] = facts["firstOddWeight"][1]
        weight = self._request.pick_weight(
            [self._request.weight_name] if facts["hasWeights"] else facts["relationshipKeys"]
        )
        present = [name for name, values in self._properties.items() if any(value is not None for value in values)]
        attributes = self._request.pick_node_attributes({*present, *facts["nodeKeys"]})
        notes = {"weight": weight, "dangling_relationships_dropped": facts["dangling"]}
        if weight is not None and facts["missingWeights"]:
            notes["missing_weights_filled"] = facts["missingWeights"]
        edges = Edges(
            ids=element_ids(facts["idPrefix"], np.concatenate(self._ids)[order]),
            sources=positions[ends >> 32],
            targets=positions[ends & 0xFFFFFFFF],
            weights=None if weight is None else weights,
            node_attributes={name: [self._properties[name][node] for node in order.tolist()] for name in attributes},
            notes=notes,
        )
        return graph_of(edges, self._rules)

    def _selected(self, option: str, what: str, in_use: list[str]) -> list[str]:
        names = list(dict.fromkeys(self._config[option]))
        if not names:
            raise InvalidOption("An empty list of labels or types selects nothing. Leave it out to select all.")
        if "*" in names:
            return []
        require_in_use(what, names, in_use)
        return names

    def _names(self, columns: list[str]) -> dict[str, str]:
        wanted = self._config["write_property"]
        if isinstance(wanted, str):
            if self._algorithm.main_column is None:
                raise InvalidOption(f"writeProperty must be a map here, from any of {listing(columns)} to a name.")
            wanted = {self._algorithm.main_column: wanted}
        if not isinstance(wanted, dict | list | None):
            raise InvalidOption(f"writeProperty must be a name or a map, not {wanted!r}.")
        return stored_names(columns, wanted)
