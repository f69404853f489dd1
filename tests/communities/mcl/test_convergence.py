"""The MCL process ends on every equilibrium and cycle, and gives up early where it cannot end."""

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.sparse import csr_array

import graphkit as gk
from graphkit.communities.mcl.convergence import Convergence


@pytest.mark.parametrize("inflation", [1.4, 2, 3])
def test_rounding_holds_no_column_on_an_unstable_equilibrium(inflation):
    """A node that keeps the share y, and sends the rest to a sink, keeps y² after expansion."""
    balance = brentq(lambda y: 1 / (1 + (y**-2 - 1) ** inflation) - y, 0.6, 0.99)
    weights = (1 / balance - 1) * np.linspace(1 - 2e-5, 1 + 2e-5, 201)
    nodes = 2 * np.arange(len(weights))
    graph = gk.read(csr_array((weights, (nodes, nodes + 1)), shape=(402, 402)), directed=True)
    flows = []
    result = gk.mcl(graph, inflation, loops="one", on_round=lambda _, flow: flows.append(flow))
    assert result.rounds < 60
    assert flows[-1].toarray().max(axis=0).min() > 0.999
    assert result.labels[0] != result.labels[1]
    assert result.labels[-2] == result.labels[-1]


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (nx.cycle_graph(3, nx.DiGraph), {}),
        (nx.cycle_graph(5, nx.DiGraph), {"inflation": 6, "expansion": 3}),
        (nx.cycle_graph(101, nx.DiGraph), {"inflation": 1.4, "select": 3, "recover": 3}),
        (nx.cycle_graph(12), {"inflation": 1.4, "select": 3, "recover": 3}),
        (nx.petersen_graph(), {"inflation": 1.4, "cutoff": 0.1, "recover": 0}),
        (nx.complete_graph(3), {"loops": "none"}),
    ],
)
def test_a_flow_that_repeats_itself_ends(graph, options):
    assert gk.mcl(gk.read(graph, directed=graph.is_directed()), **options).rounds < 100


def test_a_directed_triangle_is_one_cluster():
    assert gk.mcl(gk.read(nx.cycle_graph(3, nx.DiGraph), directed=True)).count == 1


def test_a_weak_inflation_gets_the_rounds_that_it_needs():
    result = gk.mcl(nx.karate_club_graph(), 1.003)
    assert result.rounds > 1_000
    assert result.count == 1


@pytest.mark.parametrize("inflation", [1.00001, 1.0003])
def test_a_hopeless_inflation_is_given_up_early(inflation):
    with pytest.raises(gk.NotConverged, match="Raise the inflation") as caught:
        gk.mcl(nx.karate_club_graph(), inflation)
    assert caught.value.best.rounds < 300
    assert not caught.value.best.converged


def outcome(chaos_in_round, columns):
    convergence = Convergence(np.array([0, columns]), 2.0)
    while not convergence.stopped_columns(np.float32(chaos_in_round(convergence.rounds))).all():
        pass
    return convergence.rounds, convergence.has_given_up


def test_columns_may_cycle_with_different_periods():
    periods = np.array([2, 3, 5, 7, 11])
    rounds, has_given_up = outcome(lambda done: 0.1 + 0.01 * (done % periods), len(periods))
    assert rounds < 160
    assert not has_given_up


def test_a_column_a_round_is_progress_only_if_the_rounds_suffice():
    assert outcome(lambda done: np.arange(500) >= done, 500) == (501, False)
    rounds, has_given_up = outcome(lambda done: np.arange(50_000) >= done, 50_000)
    assert rounds < 200
    assert has_given_up
