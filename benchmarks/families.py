"""Generated graphs by family. Seed 1 makes the tuning set; seed 2 makes the checking set, which nothing is tuned on."""

import itertools

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, eye_array, kron, triu
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import Delaunay, KDTree

from benchmarks.inputs import CHECKING, TUNING, chosen_set, kept

__all__ = ["CHECKING", "FAMILIES", "MESHES", "TUNING", "chosen_set", "drawn", "generated"]


def generated(family, edges, seed):
    """Return the graph of `drawn`, which is cached on disk."""
    return kept(f"{family}-{int(edges)}-{seed}", lambda: drawn(family, edges, seed))


def drawn(family, edges, seed):
    """Return the largest component of a graph of the family, with roughly so many edges, as an upper triangle."""
    matrix = csr_array(FAMILIES[family](int(edges), np.random.default_rng([seed, int(edges)]))).astype(bool)
    matrix = triu(matrix + matrix.T, 1, format="csr")
    labels = connected_components(matrix, directed=False)[1]
    nodes = np.flatnonzero(labels == np.bincount(labels).argmax())
    return matrix[nodes][:, nodes]


def _from_pairs(sources, targets):
    size = int(max(sources.max(), targets.max())) + 1
    return coo_array((np.ones(len(sources), bool), (sources, targets)), shape=(size, size))


def _dual(points):
    neighbours = Delaunay(points).neighbors
    cells, faces = np.nonzero(neighbours >= 0)
    return _from_pairs(cells, neighbours[cells, faces])


def _triangles(edges, rng):
    return _dual(rng.random((edges // 3, 2)) ** 1.5)


def _tetrahedra(edges, rng):
    return _dual(rng.random((edges // 13, 3)))


def _grid_factors(nodes, rng):
    shape = rng.uniform(0.7, 1.4, 3)
    sides = np.round(shape * (nodes / shape.prod()) ** (1 / 3)).astype(int)
    return [diags_array([1.0, 1.0], offsets=[-1, 1], shape=(side, side)) for side in sides]


def _hexahedra(edges, rng):
    x, y, z = _grid_factors(edges / 3, rng)
    one = [eye_array(each.shape[0]) for each in (x, y, z)]
    return kron(kron(x, one[1]), one[2]) + kron(kron(one[0], y), one[2]) + kron(kron(one[0], one[1]), z)


def _stiffness(edges, rng):
    """Hexahedral elements with three unknowns at each point."""
    x, y, z = (each + eye_array(each.shape[0]) for each in _grid_factors(edges / 110, rng))
    return kron(kron(kron(x, y), z), np.ones((3, 3)))


def _roads(edges, rng):
    """A planar spanning tree with a few short cycles, and most roads cut into chains."""
    points = rng.random((edges // 3, 2))
    starts, ends = Delaunay(points).vertex_neighbor_vertices
    begins = np.repeat(np.arange(len(points)), np.diff(starts))
    lengths = np.linalg.norm(points[begins] - points[ends], axis=1)
    tree = minimum_spanning_tree(csr_array((lengths, ends, starts))).tocoo()
    is_extra = (begins < ends) & (rng.random(len(ends)) < 0.2)
    sources, targets = np.append(tree.row, begins[is_extra]), np.append(tree.col, ends[is_extra])
    middles = len(points) + np.arange(len(sources))
    return _from_pairs(np.append(sources, middles), np.append(middles, targets))


def _power_law(count, size, rng, exponent=0.7):
    """Draw `size` of `count` items, the item of rank r with a chance proportional to r to the power -exponent."""
    return rng.permutation(count)[(count * rng.random(size) ** (1 / (1 - exponent))).astype(int)]


def _coauthorship(edges, rng):
    """Cliques of two to six authors, most of whom come from one field."""
    papers, authors, field = edges // 6, edges // 5, 200
    sizes, fields = rng.integers(2, 7, papers), rng.integers(0, max(authors // field, 1), papers)
    members = fields[:, None] * field + _power_law(field, (papers, 6), rng, 0.5)
    members = np.where(rng.random((papers, 6)) < 0.08, _power_law(authors, (papers, 6), rng, 0.4), members)
    pairs = np.vstack([members[sizes > second][:, [first, second]] for first, second in _PAIRS_OF_SIX])
    return _from_pairs(*pairs.T)


_PAIRS_OF_SIX = list(itertools.combinations(range(6), 2))


def _email(edges, rng):
    """A dense core with departments, and many outsiders who each write to a few of its members."""
    staff, inner = edges // 40, edges * 7 // 10
    senders = _power_law(staff, inner, rng, 0.5)
    colleagues = senders // 100 * 100 + rng.integers(0, 100, inner)
    receivers = np.where(rng.random(inner) < 0.5, colleagues, _power_law(staff, inner, rng, 0.5))
    outsiders = staff + 100 + rng.integers(0, edges // 5, edges - inner)
    return _from_pairs(np.append(senders, outsiders), np.append(receivers, _power_law(staff, edges - inner, rng)))


def _user_item(edges, rng):
    users, items = edges // 12, edges // 50
    return _from_pairs(_power_law(users, edges, rng, 0.3), users + _power_law(items, edges, rng, 0.6))


def _knn(edges, rng):
    count = edges // 7
    points = rng.normal(size=(count, 5)) + 1.5 * rng.normal(size=(20, 5))[rng.integers(0, 20, count)]
    return _from_pairs(np.repeat(np.arange(count), 11), KDTree(points).query(points, 11)[1].ravel())


def _hub(edges, rng):
    """A random graph of mean degree 4, with one node joined to all."""
    count = edges // 3
    sources, targets = rng.integers(0, count, (2, 2 * count))
    return _from_pairs(np.append(sources, np.zeros(count, int)), np.append(targets, np.arange(count)))


def _by_networkit(generator):
    def make(edges, rng):
        import networkit

        # One thread draws the same graph on any machine, and OpenMP's threads would not survive the fork in `measure`.
        networkit.setNumberOfThreads(1)
        networkit.setSeed(int(rng.integers(2**31)), False)
        graph = generator(networkit.generators, edges).generate()
        return _from_pairs(*np.fromiter(graph.iterEdges(), np.dtype((np.int32, 2))).T)

    return make


def _lfr(generators, edges):
    generator = generators.LFRGenerator(edges // 17)
    generator.generatePowerlawDegreeSequence(20, 100, -2)
    generator.generatePowerlawCommunitySizeSequence(20, 500, -1)
    generator.setMu(0.35)
    return generator


FAMILIES = {
    "triangles": _triangles,
    "tetrahedra": _tetrahedra,
    "hexahedra": _hexahedra,
    "stiffness": _stiffness,
    "roads": _roads,
    "coauthorship": _coauthorship,
    "email": _email,
    "hyperbolic": _by_networkit(lambda kinds, edges: kinds.HyperbolicGenerator(edges // 8, 16, 2.6, 0.4)),
    "rmat": _by_networkit(
        lambda kinds, edges: kinds.RmatGenerator(round(np.log2(edges / 10)), 10, 0.57, 0.19, 0.19, 0.05)
    ),
    "attachment": _by_networkit(lambda kinds, edges: kinds.BarabasiAlbertGenerator(5, edges // 5)),
    "lfr": _by_networkit(_lfr),
    "user-item": _user_item,
    "knn": _knn,
    "hub": _hub,
}
MESHES = ("triangles", "tetrahedra", "hexahedra", "stiffness")
