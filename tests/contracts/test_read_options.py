"""An option of `read` is declared once, and reaches every front end."""

import inspect
from dataclasses import fields

import networkx as nx
import pytest

import graphkit as gk
from graphkit.catalog import CATALOG
from graphkit.cli import build
from graphkit.model.options import options_of
from graphkit.model.read_options import NOT_IN_CYPHER, ClusterOptions, InputRules
from graphkit_adapters.neo4j.plugin.worker.interface import camel_case, keys_of


@pytest.mark.parametrize("field", [*fields(InputRules), *fields(ClusterOptions)], ids=lambda field: field.name)
def test_an_option_reaches_every_front_end(field):
    option = options_of(gk.read)[field.name]
    assert option.help.endswith(".")
    assert inspect.signature(gk.read).parameters[field.name].default == field.default
    [flag] = [each for each in build().commands["mcl"].params if each.name == field.name]
    assert flag.help.startswith(option.help)
    in_cypher = field in fields(InputRules) and field.metadata != NOT_IN_CYPHER
    # Cypher has a key `nodes` of its own.
    assert (keys_of(CATALOG["mcl"]).get(camel_case(field.name)) == option) == in_cypher


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": 3}, "weight must be text"),
        ({"node_weight": 1}, "node_weight must be a list of names"),
        ({"node_weight": [1, 2]}, "one value for each of the 3 nodes"),
        ({"directed": "yes"}, "directed must be true or false"),
        ({"parallel": "mean"}, "parallel must be one of 'sum', 'max'"),
        ({"ceiling": 0}, "ceiling must be a number above 0"),
        ({"blocks": 2}, "blocks goes with a Dask client"),
        ({"wieght": None}, "Did you mean 'weight'"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(gk.InvalidOption, match=message):
        gk.read(nx.path_graph(3), **options)


def test_defaults_may_be_spelled_out_for_a_graph_that_is_already_read():
    graph = gk.read(nx.path_graph(3))
    assert gk.read(graph, **vars(InputRules())) is gk.read(graph, node_attributes=()) is graph
