"""The gains of a sweep are compared with a recount on tiny graphs."""

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.partitioning.annealing import Annealer, Schedule
from graphkit.partitioning.balance import BalanceConstraint
from graphkit.partitioning.partitioned import PartitionedGraph
from graphkit.partitioning.refiners.volume import nets_of
from graphkit.sparse.csr import FREE, Level, as_csr

WHEEL = nx.wheel_graph(40)  # The hub's net is indexed directly, and the others are searched.
WHEEL.add_edges_from((node, 1 + (7 * node) % 39) for node in range(1, 20) if node != 1 + (7 * node) % 39)
LEVEL = Level(rows_of(gk.read(WHEEL)), np.ones((40, 1)), np.full(40, FREE, np.int32))
SIZES = np.arange(40.0) % 4
ONE_GROUP = np.zeros(8, np.int32)
HOT = Schedule(3, 2, 1)


@pytest.fixture(params=range(2))
def start(request):
    labels = np.random.default_rng(request.param).permutation(40) % 8
    return PartitionedGraph(
        LEVEL, labels.astype(np.int32), BalanceConstraint(*(np.full((8, 1), load) for load in (5.0, 7.0, 3.0)))
    )


def volume(labels):
    return sum(SIZES[node] * len(set(labels[list(WHEEL[node])]) - {labels[node]}) for node in WHEEL)


def test_volume_gains_are_exact(start):
    annealer = Annealer(nets_of(LEVEL.graph, SIZES, None, 8), ONE_GROUP)
    after, change = annealer.anneal(start, HOT, 0)
    assert annealer.cost(start) == volume(start.labels)
    assert change == volume(after.labels) - volume(start.labels) < 0
    assert set(np.bincount(after.labels)) <= {3, 4, 5, 6, 7}


def test_cut_contact_and_migration_gains_are_exact(start):
    ring = nx.to_scipy_sparse_array(nx.cycle_graph(8), dtype=float)

    def energy(labels):
        gaps = [(labels[u] - labels[v]) % 8 for u, v in WHEEL.edges if labels[u] != labels[v]]
        return len(gaps) + 5 * sum(gap not in (1, 7) for gap in gaps) + start.cut / 40 * sum(labels != start.labels)

    contacts = as_csr(ring.indptr, ring.indices, ring.data)
    after, change = Annealer(None, ONE_GROUP, homes=start.labels, migration_cost=1).anneal(start, HOT, 0, contacts, 5)
    assert change == pytest.approx(energy(after.labels) - energy(start.labels))
    assert change < 0
