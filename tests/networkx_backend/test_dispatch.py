"""Which calls reach the back end, what it loads, and networkx's own tests."""

import logging
import os
import pickle
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import pytest
from networkx.algorithms.approximation.kcomponents import _AntiGraph

from graphkit_networkx import MODULE_OF, config

NETWORKX_TESTS = [
    "algorithms.community.tests.test_leiden",
    "algorithms.community.tests.test_quality",
    "algorithms.components.tests.test_biconnected",
    "algorithms.components.tests.test_connected",
    "algorithms.components.tests.test_strongly_connected",
    "algorithms.components.tests.test_weakly_connected",
    "algorithms.link_analysis.tests.test_pagerank",
    "algorithms.tests.test_bridges",
    "algorithms.tests.test_cuts",
    "linalg.tests.test_algebraic_connectivity",
]


@pytest.fixture
def ran(caplog):
    """Set the priority, and give a function that says whether the back end was called."""
    caplog.set_level(logging.DEBUG, "networkx.utils.backends")
    with nx.config.backend_priority(algos=["graphkit"]):
        yield lambda name: f"Using backend 'graphkit' for call to '{name}'" in caplog.text


def test_the_priority_setting_takes_only_calls_that_gain(ran):
    small, large = nx.path_graph(5), nx.path_graph(config.LEAST_EDGES["bridges"] + 1)
    assert len(list(nx.bridges(small))) == 4
    assert nx.is_connected(large)
    assert nx.conductance(large, {1}, {2}) == 0.5
    large.add_edge("a", "b")
    assert nx.has_bridges(large, root="a")
    assert not any(map(ran, MODULE_OF))
    assert list(nx.bridges(large)) == list(large.edges)
    assert ran("bridges")


@pytest.mark.parametrize("weight", [Fraction(1, 3), 2**60 + 1, 10**400, float("inf")], ids=lambda each: str(each)[:9])
def test_weights_that_floats_would_change_are_left_to_networkx(weight, ran, monkeypatch):
    monkeypatch.setitem(config.LEAST_EDGES, "cut_size", 1)
    graph = nx.Graph([(0, 1, {"weight": weight})])
    with pytest.raises(NotImplementedError):
        nx.cut_size(graph, {0}, weight="weight", backend="graphkit")
    assert nx.cut_size(graph, {0}, weight="weight") == weight


@pytest.mark.parametrize(
    ("function", "graph", "options"),
    [
        (nx.fiedler_vector, nx.path_graph(3), {"method": "unknown"}),
        (nx.fiedler_vector, nx.path_graph(3), {"tol": 0}),
        (nx.fiedler_vector, nx.path_graph(3), {"tol": None}),
        (nx.pagerank, nx.path_graph(3), {"weight": max}),
        (nx.articulation_points, _AntiGraph(nx.path_graph(5)), {}),
        (nx.connected_components, nx.subgraph_view(nx.path_graph(3), filter_edge=lambda u, v: u < v), {}),
        (nx.community.leiden_communities, nx.path_graph(3), {"resolution": None}),
        (nx.cut_size, nx.path_graph(3), {"S": iter([0])}),
        (nx.cut_size, nx.DiGraph([(0, 1)]), {"S": {0}}),
        (nx.community.leiden_communities, nx.path_graph(3), {"resolution": 0}),
        (nx.community.leiden_partitions, nx.Graph([(0, 1, {"weight": -1})]), {}),
    ],
)
def test_calls_whose_answer_would_differ_are_declined(function, graph, options):
    with pytest.raises(NotImplementedError):
        function(graph, **options, backend="graphkit")


def test_an_undirected_view_runs_only_where_both_directions_agree(ran, monkeypatch):
    monkeypatch.setitem(config.LEAST_EDGES, "algebraic_connectivity", 1)
    arcs = nx.DiGraph()
    arcs.add_weighted_edges_from([(0, 1, 1), (1, 0, 5), (1, 2, 1), (2, 1, 9)])
    view = arcs.to_undirected(as_view=True)
    with pytest.raises(NotImplementedError):
        nx.algebraic_connectivity(view, backend="graphkit")
    assert nx.algebraic_connectivity(view, seed=0) == pytest.approx(nx.algebraic_connectivity(view, backend="networkx"))
    assert nx.algebraic_connectivity(view, weight=None, backend="graphkit") == pytest.approx(1)


@pytest.mark.filterwarnings("error")
def test_a_weight_that_is_changed_in_place_is_seen():
    graph = nx.Graph([(0, 1)])
    assert nx.algebraic_connectivity(graph, backend="graphkit") == pytest.approx(2)
    graph[0][1]["weight"] = 5
    assert nx.algebraic_connectivity(G=graph, backend="graphkit") == pytest.approx(10)
    assert b"graphkit" not in pickle.dumps(graph)


def test_importing_networkx_and_declining_a_call_load_nothing_heavy():
    program = """
import sys
def show():
    print(*sorted(name for name in sys.modules if name.startswith(("graphkit", "numba", "numpy", "scipy"))))
import networkx as nx
show()
nx.config.backend_priority = ["graphkit"]
list(nx.bridges(nx.path_graph(3)))
show()
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert run.stdout.splitlines() == [
        "graphkit_networkx",
        "graphkit_networkx graphkit_networkx.config graphkit_networkx.interface",
    ]


def test_networkx_passes_its_own_tests_on_the_back_end(tmp_path):
    log, modules = tmp_path / "dispatch.log", [f"networkx.{module}" for module in NETWORKX_TESTS]
    command = [sys.executable, "-m", "pytest", "-q", f"--log-file={log}", "--log-file-level=DEBUG", "--pyargs"]
    settings = {
        "NETWORKX_TEST_BACKEND": "graphkit",
        "NETWORKX_FALLBACK_TO_NX": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    run = subprocess.run(
        [*command, *modules], cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stdout + run.stderr
    # The tests fall back on networkx for other functions, so they would also pass if every call were declined.
    calls = log.read_text("utf-8")
    assert [name for name in MODULE_OF if f"Using backend 'graphkit' for call to '{name}'" not in calls] == []
