"""What a Python programmer expects: help(), paths as text, and errors that say where an option belongs."""

import inspect
import pydoc
from dataclasses import fields
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.catalog import CATALOG
from graphkit.model.options import entries_of

HALVES = [0, 0, 0, 1, 1, 1]
CALLS = {
    "labels": lambda graph, given: gk.evaluate(graph, given).labels,
    "truth": lambda graph, given: gk.evaluate(graph, HALVES, truth=given).adjusted_rand,
    "previous": lambda graph, given: gk.leiden(graph, previous=given).labels,
    "pinned": lambda graph, given: gk.partition(graph, 2, pinned=given).labels,
    "start": lambda graph, given: gk.random_walk(graph, start=given).distribution,
    "by": lambda graph, given: gk.components(graph).to_pandas("groups", by=given).to_dict(),
    "node_weight": lambda graph, given: gk.read(graph, node_weight=given).node_weights,
}


@pytest.fixture
def barbell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("values.csv", "values"):
        Path(name).write_text("id,value\n" + "".join(f"{node},{1 - side}\n" for node, side in enumerate(HALVES)))
    return nx.barbell_graph(3, 0)


@pytest.mark.parametrize("algorithm", CATALOG.values(), ids=CATALOG)
def test_help_shows_a_plain_signature_and_explains_every_option_and_field(algorithm):
    page, kind = pydoc.render_doc(algorithm.run, renderer=pydoc.plaintext), algorithm.result_type
    own = {field.name for field in fields(kind) if not field.name.startswith("_")} - {"source", "call"}
    assert set(entries_of(kind, "Attributes")) == own
    assert all(f" {name}: " in page for name in [*own, *inspect.signature(algorithm.run).parameters])
    assert ":" not in str(inspect.signature(algorithm.run))
    assert "dtype" not in str(inspect.signature(kind))


def test_help_gives_choices_bounds_and_defaults_as_they_are_typed():
    words = " ".join(gk.bisect.__doc__.split())
    assert "One of `sweep`, `sign`, `median`." in words
    assert "Must be at least 0 and at most 0.5." in words
    assert str(inspect.signature(gk.read)).startswith(
        "(source, *, client=None, threads=None, weight='weight', missing_weight=None"
    )


@pytest.mark.parametrize("name", ["values.csv", "values"])
@pytest.mark.parametrize("option", CALLS)
def test_a_path_may_be_text(option, name, barbell):
    for graph in [barbell] if option == "node_weight" else [barbell, gk.read(barbell)]:
        np.testing.assert_equal(CALLS[option](graph, name), CALLS[option](graph, Path(name)))


@pytest.mark.parametrize("name", ["values.csv", "values"])
def test_an_attribute_or_a_node_comes_before_a_file_of_its_name(name, barbell):
    nx.set_node_attributes(barbell, dict(enumerate(HALVES)), name)
    for graph in (barbell, gk.read(barbell, node_attributes=[name])):
        assert gk.evaluate(graph, name).labels.tolist() == HALVES
    assert gk.random_walk(nx.Graph([("a", name)]), 0, start=name).distribution.tolist() == [0, 1]


def test_a_missing_table_is_reported_as_a_file(barbell):
    with pytest.raises(gk.GraphkitError) as as_path:
        gk.evaluate(barbell, Path("absent.csv"))
    with pytest.raises(as_path.type) as as_text:
        gk.evaluate(barbell, "absent.csv")
    assert str(as_text.value) == str(as_path.value)


@pytest.mark.parametrize(("name", "option"), [("random_walk", "start"), ("suggest_edges", "candidates")])
def test_the_form_that_a_database_runs_opens_no_file(name, option, barbell):
    with pytest.raises(gk.InvalidOption, match=r"not a node of the graph|read without"):
        CATALOG[name].run_without_files(gk.read(barbell), **{option: "values.csv"})


@pytest.mark.parametrize("option", ["weight", "directed", "node_labels", "separator"])
def test_an_option_of_read_says_where_it_belongs(option):
    with pytest.raises(gk.InvalidOption) as failure:
        gk.leiden("edges.csv", **{option: "x"})
    assert f"graphkit.leiden(graphkit.read(source, {option}=...))" in str(failure.value)


def test_a_hierarchy_gives_the_number_of_parts():
    grid = gk.read(nx.grid_2d_graph(8, 8))
    assert np.array_equal(gk.partition(grid, hierarchy=[2, 4]).labels, gk.partition(grid, 8, hierarchy=[2, 4]).labels)
    for options, message in [({}, "needs the option 'parts'"), ({"hierarchy": [0, 2]}, "counts of 1 or more")]:
        with pytest.raises(gk.InvalidOption, match=message):
            gk.partition(grid, **options)
