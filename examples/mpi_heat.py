"""The heat equation in parallel, from the files of `graphkit decompose` alone.

    graphkit decompose mesh.msh --parts 4 --output ranks
    mpiexec -n 4 python examples/mpi_heat.py ranks

Without a folder, it decomposes a random triangle mesh first, and compares the answer with the serial one.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from mpi4py import MPI

STEPS, RATE = 200, 0.05
world = MPI.COMM_WORLD


def read_sections(path):
    """Return the lines of each section as lists of words, as docs/decompose.md describes them."""
    with path.open(encoding="utf-8") as file:
        header = {words[0]: list(map(int, words[1:])) for words in (next(file).split() for _ in range(4))}
        return header | {name: [next(file).split() for _ in range(int(count))] for name, count in map(str.split, file)}


def initial_heat(cell_ids):
    return np.where(cell_ids % 100 == 0, 1.0, 0.0)


def step(heat, one, other, weights):
    """Explicit finite volumes: heat flows across each face in proportion to the difference."""
    flow = RATE * weights * (heat[other] - heat[one])
    return heat + np.bincount(one, flow, len(heat)) - np.bincount(other, flow, len(heat))


def exchange(heat, send, receive):
    outgoing = {other: heat[places] for other, places in send.items()}
    incoming = {other: np.empty(len(places)) for other, places in receive.items()}
    sends = [world.Isend(values, other) for other, values in outgoing.items()]
    MPI.Request.Waitall(sends + [world.Irecv(values, other) for other, values in incoming.items()])
    for other, values in incoming.items():
        heat[receive[other]] = values


def solve(folder):
    """Return each cell's heat on rank 0, by global id."""
    if len(list(folder.glob("rank_*.txt"))) != world.size:
        sys.exit(f"{folder} is not a decomposition for {world.size} ranks.")
    own = read_sections(folder / f"rank_{world.rank}.txt")
    cell_ids, owned = np.array([int(words[0]) for words in own["cells"]]), own["owned"][1]
    one, other, weights = np.array(own["edges"], float).reshape(-1, 3).T
    send, receive = (
        {int(words[0]): np.array(words[2:], int) for words in own[name]} for name in ("send_cells", "receive_cells")
    )
    heat = initial_heat(cell_ids)
    for _ in range(STEPS):
        heat = step(heat, one.astype(int), other.astype(int), weights)
        exchange(heat, send, receive)
    whole = np.zeros(own["mesh"][2])
    for ids, values in world.gather((cell_ids[:owned], heat[:owned])) or ():
        whole[ids] = values
    return whole


def prepare(folder):
    """Decompose a mesh into the folder, and return the serial solution."""
    import meshio
    from scipy.sparse import triu
    from scipy.spatial import Delaunay

    import graphkit as gk

    points = np.random.default_rng(0).random((3000, 2))
    graph = gk.read(meshio.Mesh(points, [("triangle", Delaunay(points).simplices)]))
    gk.decompose(graph, gk.partition(graph, world.size, contiguous=True), output=folder)
    heat, faces = initial_heat(np.arange(graph.node_count)), triu(graph.adjacency)
    for _ in range(STEPS):
        heat = step(heat, faces.row, faces.col, faces.data)
    return heat


if len(sys.argv) > 1:
    parallel = solve(Path(sys.argv[1]))
    if world.rank == 0:
        print(f"{world.size} ranks; total heat {parallel.sum():.6f}; norm {np.linalg.norm(parallel):.15f}")
else:
    with TemporaryDirectory() as scratch:
        serial = prepare(Path(scratch, "ranks")) if world.rank == 0 else None
        parallel = solve(world.bcast(Path(scratch, "ranks")))
    if world.rank == 0:
        print(f"{world.size} ranks; largest difference from the serial solution: {abs(parallel - serial).max():.1e}")
