"""When the priority setting gives a call to graphkit. `python -m benchmarks backend` measures the gains."""

# A function runs on graphs with at least so many edges. Smaller graphs gain too, but not enough to be worth loading
# graphkit. For functions that are not listed, networkx stops early or is about as fast as reading the graph.
LEAST_EDGES = {
    "algebraic_connectivity": 1_000,
    "fiedler_vector": 1_000,
    "spectral_bisection": 1_000,
    "spectral_ordering": 1_000,
    "leiden_communities": 1_000,
    "leiden_partitions": 1_000,
    "bridges": 10_000,
    "has_bridges": 10_000,
    "pagerank": 10_000,
    "modularity": 50_000,
    "articulation_points": 100_000,
    "number_strongly_connected_components": 100_000,
    "strongly_connected_components": 100_000,
}
