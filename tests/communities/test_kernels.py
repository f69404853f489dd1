import networkx as nx
import pytest

import graphkit as gk
from graphkit.arguments.graphs import rows_of
from graphkit.sparse.cores import core_numbers


@pytest.mark.parametrize("edges", [0, 30, 120, 500])
def test_core_numbers_agree_with_networkx(edges):
    graph = nx.gnm_random_graph(60, edges, seed=edges)
    assert dict(enumerate(core_numbers(rows_of(gk.read(graph))))) == nx.core_number(graph)
