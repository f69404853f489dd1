"""MCL by other means than graphkit's: a dense, unpruned twin, and the program `mcl`."""

import shutil
import subprocess

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import triu


def dense_start(graph, loops="heaviest"):
    flow = nx.to_numpy_array(graph, sorted(graph)).T
    np.fill_diagonal(flow, 0)
    np.fill_diagonal(flow, np.where(flow.any(axis=0), {"heaviest": flow.max(axis=0), "one": 1, "none": 0}[loops], 1))
    return flow / flow.sum(axis=0)


def dense_round(flow, inflation, expansion):
    flow = np.linalg.matrix_power(flow, expansion) ** inflation
    return flow / flow.sum(axis=0)


def entries_kept(column, cutoff, select, recover, least_mass):
    """Return how many of a column's largest entries survive the cutoff, selection and recovery. One always does."""
    values = np.sort(column[column > 0])[::-1]
    above = values[values >= cutoff]
    if len(above) < recover and above.sum() < least_mass:
        return len(values[:recover])
    if select < recover and above[:select].sum() < least_mass:
        return len(above[:recover])
    return max(len(above[:select]), 1)


def dense_mcl(graph, inflation, expansion=2, loops="heaviest"):
    """Overlapping clusters come out joined."""
    flow = dense_start(graph, loops)
    for _ in range(200):
        flow = dense_round(flow, inflation, expansion)
        flow[flow < 1e-30] = 0
    return {frozenset(nodes) for nodes in nx.connected_components(nx.from_numpy_array(flow > 1e-6))}


def mcl_program(graph, inflation):
    if not shutil.which("mcl"):
        pytest.skip("the program mcl is not installed")
    edges = triu(graph.adjacency).tocoo()
    text = "".join(f"{a}\t{b}\t{w}\n" for a, b, w in zip(edges.row, edges.col, edges.data, strict=True))
    command = ["mcl", "-", "--abc", "-I", str(inflation), "-o", "-"]
    output = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    labels = -1 - np.arange(graph.node_count)
    for label, line in enumerate(output.splitlines()):
        labels[[int(node) for node in line.split()]] = label
    return labels
