import numpy as np
import pyamg
from scipy.sparse import csgraph, csr_array, linalg

import graphkit as gk
from benchmarks.inputs import giant, load
from benchmarks.measure import header, measure, row


def lobpcg_pyamg(graph, value):
    laplacian = csr_array(csgraph.laplacian(graph.adjacency))
    preconditioner = pyamg.smoothed_aggregation_solver(laplacian).aspreconditioner()
    start, constant = np.random.default_rng(0).normal(size=(graph.node_count, 1)), np.ones((graph.node_count, 1))
    values, vectors = linalg.lobpcg(
        laplacian, start, M=preconditioner, Y=constant, tol=1e-4 * value, maxiter=2000, largest=False
    )
    return np.linalg.norm(laplacian @ vectors - values * vectors) / values[0]


def beside_pyamg():
    """Set-up included, to a residual of 1e-4·λ2. The peer is told λ2 to set its tolerance."""
    header("graph", "graphkit", "residual/λ2", "LOBPCG + PyAMG", "residual/λ2", "speed-up")
    for name in ("copter2", "mdual", "ca-CondMat"):
        graph = giant(load(name))
        result = gk.fiedler(graph)
        ours = measure(lambda graph=graph: gk.fiedler(graph).value)
        peer = measure(lambda graph=graph, result=result: lobpcg_pyamg(graph, result.value))
        row(name, ours, result.residual / result.value, peer, peer.value, peer.seconds / ours.seconds)


TABLES = [beside_pyamg]
