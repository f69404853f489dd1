"""Every public algorithm either runs on a cluster or says why not."""

import inspect

import networkx as nx
import pytest

import graphkit as gk
from graphkit.spectral.fiedler import fiedler
from tests.distributed.conftest import WITH_A_FORM

FUNCTIONS = {name for name in gk.__all__ if inspect.isfunction(getattr(gk, name))}


def test_an_algorithm_without_a_form_says_so(both):
    spread, _ = both(nx.karate_club_graph())
    for name in FUNCTIONS - WITH_A_FORM - {"plot", "read", "read_points", "report", "write"}:
        first, *options = inspect.signature(getattr(gk, name)).parameters.values()
        required = {option.name: 1 for option in options if option.default is option.empty}
        with pytest.raises(gk.InvalidOption, match=f"{name} has no distributed form"):
            getattr(gk, name)(**{first.name: spread}, **required)


def test_options_are_checked_and_noted_as_on_one_machine(both):
    spread, local = both(nx.karate_club_graph())
    assert gk.fiedler(spread, seed=1).call == fiedler(local, seed=1).call
    with pytest.raises(gk.InvalidOption, match="seed must be a whole number"):
        gk.fiedler(spread, seed=0.5)


def test_a_graph_is_not_read_again(both, client):
    spread, local = both(nx.karate_club_graph())
    assert gk.read(spread) is spread
    for graph, options in ((spread, {"weight": None}), (spread, {"directed": True}), (local, {"client": client})):
        with pytest.raises(gk.InvalidOption, match="already read"):
            gk.read(graph, **options)
