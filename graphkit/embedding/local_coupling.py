"""Every point is pulled by those near it, over a widening range. The grouping that lasts longest wins."""

from itertools import combinations, groupby

import numpy as np

from graphkit.embedding.config import SYNC
from graphkit.embedding.neighbours import distinct_rows, nearest
from graphkit.embedding.small_clusters import dense_pieces, small_clusters
from graphkit.embedding.space import unit_rows
from graphkit.runtime import progress
from graphkit.runtime.arrays import Flags, Floats, Ints, Longs
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import as_csr
from graphkit.sparse.groups import totals
from graphkit.sparse.pieces import pieces_of

LEAST_CLUSTER = 5


def local_clusters(points: Floats, seed: int) -> Ints:
    """Return labels, with -1 for an outlier. Small clusters are taken out first, as landmarks would miss them."""
    if len(points) <= SYNC.landmarks:
        return _by_landmarks(points, seed)
    firsts, copies = distinct_rows(points)
    if len(firsts) <= SYNC.neighbours:
        return _by_landmarks(points, seed)
    distinct = points if len(firsts) == len(points) else points[firsts]
    distances, found = nearest(distinct, distinct, SYNC.neighbours + 1, rough=True)
    is_dense = distances[:, -1] <= _outlier_radius(distances[:, -1], SYNC.neighbours, points.shape[1])
    most = SYNC.few_landmarks * len(distinct) // SYNC.landmarks
    pieces = dense_pieces(found, is_dense)
    labels = small_clusters(distinct, pieces, found, is_dense, LEAST_CLUSTER, most)[copies]
    if labels.max() < 0:
        return _by_landmarks(points, seed, pieces[copies])
    is_left = (labels < 0) & is_dense[copies]
    if is_left.sum() >= 2 * LEAST_CLUSTER:
        large = _by_landmarks(points[is_left], seed, pieces[copies][is_left])
        labels[is_left] = np.where(large < 0, -1, large + labels.max() + 1)
    return labels


def _by_landmarks(points: Floats, seed: int, pieces: Ints | None = None) -> Ints:
    """Cluster a sample of landmarks, and label the other points by a vote of the nearest ones."""
    count = len(points)
    chosen = np.random.default_rng(seed).choice(count, min(count, SYNC.landmarks), False)
    landmarks = points if count <= SYNC.landmarks else points[chosen]
    if count < 2 * LEAST_CLUSTER:
        return np.zeros(count, np.int32)
    neighbours = min(SYNC.neighbours, max(2, len(landmarks) // 8))
    distances, found = nearest(landmarks, landmarks, neighbours + 1)
    max_radius = _outlier_radius(distances[:, -1], neighbours, points.shape[1])
    is_dense = distances[:, -1] <= max_radius
    labels = np.full(len(landmarks), -1, np.int32)
    labels[is_dense] = _clusters(landmarks[is_dense], min(neighbours, int(is_dense.sum()) - 1))
    if landmarks is points:
        return labels
    extended = np.full(count, -1, np.int32) if pieces is None else _unanimous_labels(points, pieces, chosen, labels)
    if len(undecided := np.flatnonzero(extended < 0)):
        distances, found = nearest(landmarks, points[undecided], neighbours)
        votes = labels[found[:, : SYNC.voters]]
        support = ((votes[:, :, None] == votes[:, None, :]) & (votes[:, :, None] >= 0)).sum(axis=2)
        winners = votes[np.arange(len(votes)), support.argmax(axis=1)]
        extended[undecided] = np.where(distances[:, -1] <= max_radius, winners, -1)
    return extended


def _unanimous_labels(points: Floats, pieces: Ints, landmarks: Longs, labels: Ints) -> Ints:
    """Label the core of each piece whose landmarks all agree, which spares it a vote. Other points get -1."""
    extended, homes = np.full(len(points), -1, np.int32), pieces[landmarks]
    for piece in np.flatnonzero(np.bincount(homes) >= SYNC.few_landmarks):
        own, members = landmarks[homes == piece], np.flatnonzero(pieces == piece)
        if len(votes := np.unique(labels[homes == piece])) == 1:
            # A chain of neighbours may lead far from the landmarks, so the points beyond them still need a vote.
            cosines = points @ points[own].mean(axis=0)
            extended[members[cosines[members] >= cosines[own].min()]] = votes[0]
    return extended


def _outlier_radius(radii: Floats, neighbours: int, dimensions: int) -> float:
    """Past this distance to its last neighbour, a point's surroundings are about as empty as evenly spread points
    would be, and far emptier than the typical point's."""
    from scipy.special import betainc

    half = max(dimensions - 1, 1) / 2
    chords = np.append(np.geomspace(1e-9, 0.01, 400, endpoint=False), np.linspace(0.01, 2, 1_991))
    caps = np.maximum(betainc(half, half, chords**2 / 4), 1e-300)
    densities = np.log(neighbours / len(radii) / caps)
    typical = float(np.interp(np.median(radii), chords, densities))
    if typical < 0.7:  # The points are evenly spread.
        return np.inf
    return max(float(chords[densities >= min(typical / 4 - 1.5, 8)].max(initial=0)), float(np.median(radii)))


def _clusters(points: Floats, neighbours: int) -> Ints:
    found = nearest(points, points, neighbours + 1)[1]
    smooth = points
    for _ in range(2):  # In many dimensions, noise would otherwise hide the groups.
        smooth = unit_rows(smooth[found].sum(axis=1))
    radius = np.median(nearest(smooth, smooth, neighbours + 1)[0][:, -1])
    levels = _levels(smooth, max(float(radius) / 2, 1e-4))
    runs = [list(run) for count, run in groupby(levels, key=_cluster_count) if count >= 2]
    if not runs:
        return np.zeros(len(points), np.int32)
    longest = max(runs, key=len)
    labels = longest[len(longest) // 2]
    is_large = np.bincount(labels) >= LEAST_CLUSTER
    labels = np.where(is_large, np.cumsum(is_large) - 1, -1).astype(np.int32)[labels]
    return _without_false_splits(points, found, labels)


@timed("synchronisation")
def _levels(points: Floats, width: float) -> list[Ints]:
    """Return each point's group after each step of xᵢ ← Σⱼ mⱼ exp((⟨xᵢ, xⱼ⟩ − 1)/h²) xⱼ, scaled to unit length."""
    masses: Floats = np.ones(len(points))
    labels, levels = np.arange(len(points), dtype=np.int32), []
    cosines = points @ points.T
    while len(points) > 1 and width < 2:
        progress.report("Synchronising")
        points = unit_rows(np.exp(np.maximum((cosines - 1) / width**2, -60)) @ (masses[:, None] * points))
        cosines = points @ points.T
        have_met = cosines > 1 - (width / 4) ** 2 / 2
        if np.count_nonzero(have_met) > len(points):
            groups, count = _linked_groups(have_met)
            sums = np.zeros((count, points.shape[1]))
            np.add.at(sums, groups, masses[:, None] * points)
            points, masses, labels = unit_rows(sums), totals(groups, masses, count), groups[labels]
            cosines = points @ points.T
        width *= SYNC.widening
        levels.append(labels)
    return levels


def _linked_groups(is_linked: Flags) -> tuple[Ints, int]:
    ones, others = np.nonzero(is_linked | is_linked.T)
    links = as_csr(ones.searchsorted(np.arange(len(is_linked) + 1)), others, np.ones(len(others)))
    return pieces_of(links, np.zeros(len(is_linked), np.int32))


def _cluster_count(labels: Ints) -> int:
    sizes = np.bincount(labels)
    large = sizes[sizes >= LEAST_CLUSTER]
    return len(large) if large.sum() >= SYNC.min_coverage * len(labels) else 0


def _without_false_splits(points: Floats, found: Longs, labels: Ints) -> Ints:
    """Even featureless points bunch up for a while. Join groups that have no thinning of points between them."""
    count = int(labels.max()) + 1
    ends = np.broadcast_arrays(labels[:, None], labels[found[:, 1:]])
    links = np.zeros((count + 1, count + 1))
    np.add.at(links, tuple(ends), 1)
    same = np.zeros((count, count), bool)
    if 1 - links.trace() / links.sum() > SYNC.mixed_share + 0.1:
        return np.zeros(len(labels), np.int32)
    for one, other in combinations(range(count), 2):
        if crossing := links[one, other] + links[other, one]:
            is_mixed = crossing > 2 * SYNC.mixed_share * min(links[one].sum(), links[other].sum())
            same[one, other] = is_mixed or not _has_valley(points[labels == one], points[labels == other])
    return np.append(_linked_groups(same)[0], -1).astype(np.int32)[labels]


def _has_valley(ones: Floats, others: Floats) -> bool:
    """Tell whether some stretch of the line between two groups holds clearly fewer points than both their middles."""
    direction = others.mean(axis=0) - ones.mean(axis=0)
    low, high = np.median(ones @ direction), np.median(others @ direction)
    places = (np.concatenate([ones @ direction, others @ direction]) - low) / max(high - low, 1e-300)
    counts = np.array([np.count_nonzero(np.abs(places - middle) < 0.15) for middle in np.linspace(0, 1, 11)])
    peak, valley = min(counts[0], counts[-1]), counts[2:-2].min()
    return bool(valley == 0 < peak - 3 or (valley < 0.55 * peak and peak - valley > 3 * np.sqrt(peak + valley)))
