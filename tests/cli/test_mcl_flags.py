"""The pruning flags of graphkit-mcl, against the program `mcl`."""

import networkx as nx
import numpy as np
import pytest

from tests.adapters.files.graphs.test_mcl_files import both_programs


@pytest.mark.parametrize(
    "flags",
    [
        "-P 50 -R 10",
        "-S 3 -scheme 1",
        "-S 9 -scheme 1 -S 3 -R 0",
        "-pct 10 -scheme 2 -S 3",
        "-S 0 -P 30 -pct 50",
        "-P 0 -S 6 -R 2",
    ],
)
def test_pruning_flags_give_the_clusters_of_the_mcl_program(tmp_path, flags):
    graph = nx.planted_partition_graph(8, 25, 0.3, 0.03, seed=0)
    rng = np.random.default_rng(0)
    (tmp_path / "edges.abc").write_text("".join(f"{a} {b} {rng.uniform(0.2, 5)}\n" for a, b in graph.edges))
    ours, theirs = both_programs(tmp_path, "edges.abc", "--abc", *flags.split(), "-o", "-")
    assert ours == theirs
