import pandas as pd
import pytest

import graphkit as gk

WITH_A_FORM = {"bisect", "components", "connectivity", "critical_nodes", "fiedler", "mcl", "partition"}


def frame_of(source):
    arcs = gk.read(source, directed=True).adjacency.tocoo()
    return pd.DataFrame({"source": arcs.row, "target": arcs.col, "weight": arcs.data})


@pytest.fixture(scope="session")
def both(client):
    """A graph on the cluster, with a budget far below its size, and the same graph here."""

    def both(source, gather_edges=500, blocks=3, **options):
        frame = source if isinstance(source, pd.DataFrame) else frame_of(source)
        return gk.read(frame, client=client, gather_edges=gather_edges, blocks=blocks, **options), gk.read(
            frame, **options
        )

    return both
