"""The heat equation on a triangle mesh, in parallel: mpiexec -n 4 python examples/mpi_heat.py"""

import meshio
import numpy as np
from mpi4py import MPI
from scipy.spatial import Delaunay

import graphkit as gk

STEPS, RATE = 200, 0.2
world = MPI.COMM_WORLD


def step(heat, adjacency):
    """Explicit finite volumes: heat flows across each face in proportion to the difference."""
    return heat + RATE * (adjacency @ heat - adjacency.sum(axis=1) * heat)


def exchange(heat, domain):
    outgoing = {other: heat[places] for other, places in domain.send.items()}
    incoming = {other: np.empty(len(places)) for other, places in domain.receive.items()}
    sends = [world.Isend(values, other) for other, values in outgoing.items()]
    MPI.Request.Waitall(sends + [world.Irecv(values, other) for other, values in incoming.items()])
    for other, values in incoming.items():
        heat[domain.receive[other]] = values


shares = None
if world.rank == 0:
    points = np.random.default_rng(0).random((3000, 2))
    cells = Delaunay(points).simplices
    graph = gk.read(meshio.Mesh(points, [("triangle", cells)]))
    start = np.exp(-40 * ((points[cells].mean(axis=1) - 0.5) ** 2).sum(axis=1))
    domains = gk.decompose(graph, gk.partition(graph, world.size, contiguous=True))
    shares = [(domain, start[domain.nodes]) for domain in domains]

domain, heat = world.scatter(shares)
for _ in range(STEPS):
    heat = step(heat, domain.adjacency)
    exchange(heat, domain)
pieces = world.gather(heat[: domain.owned_count])

if world.rank == 0:
    parallel, serial = np.empty_like(start), start
    for domain, piece in zip(domains, pieces, strict=True):
        parallel[domain.owned] = piece
    for _ in range(STEPS):
        serial = step(serial, graph.adjacency)
    print(f"{world.size} ranks; largest difference from the serial solution: {abs(parallel - serial).max():.1e}")
