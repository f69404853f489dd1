"""When the priority setting gives a call to graphkit. `python -m benchmarks backend` measures the gains."""

# A function runs on graphs with at least so many edges. Those that are not listed run only when the call names the
# back end, because networkx answers in about the time that reading the graph takes, or stops early.
LEAST_EDGES = {
    "algebraic_connectivity": 200,
    "fiedler_vector": 200,
    "spectral_bisection": 200,
    "spectral_ordering": 200,
    "leiden_communities": 200,
    "leiden_partitions": 200,
    "bridges": 2_000,
    "has_bridges": 2_000,
    "articulation_points": 20_000,
    "pagerank": 2_000,
    "modularity": 2_000,
    "conductance": 2_000,
    "normalized_cut_size": 2_000,
}

# networkx visits only the edges at a cut's sides, so those must hold this share of the nodes.
LEAST_SHARE_IN_SIDES = 0.5
