"""The methods on points, with every option drawn over its valid range."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, pdist

import graphkit as gk
from graphkit.embedding.config import SyncConfig
from graphkit.embedding.space import Space, unit_rows

EXAMPLES = 30

counts = st.integers(1, 12) | st.sampled_from([50, 10**9])
lengths = st.floats(0.1, 10) | st.sampled_from([1e-300, 1e-9, 1e-3, 1e3, 1e9, 1e300])
seeds = st.integers(0, 2**31 - 1)


@st.composite
def point_sets(draw, least=1):
    """A few blobs, perhaps with copies."""
    random = np.random.default_rng(draw(seeds))
    count, dimensions = draw(st.integers(least, 45)), draw(st.sampled_from([1, 2, 3, 14]))
    centres = random.normal(0, draw(st.sampled_from([1, 20])), (3, dimensions))
    points = centres[random.integers(3, size=count)] + random.normal(size=(count, dimensions))
    return points[random.integers(draw(st.integers(1, count)), size=count)] if draw(st.booleans()) else points


@settings(max_examples=EXAMPLES)
@given(
    point_sets(),
    st.fixed_dictionaries(
        {
            "neighbors": counts,
            "bandwidth": st.none() | lengths,
            "kind": st.sampled_from(["knn", "mutual", "epsilon", "full"]),
            "scale_neighbor": st.none() | counts,
            "metric": st.sampled_from(["euclidean", "cosine"]),
            "standardize": st.booleans(),
            "pca": st.none() | counts,
        }
    ),
    lengths,
)
def test_similarity_graphs_have_the_kernels_weights(points, options, radius):
    radius = radius if options["kind"] == "epsilon" else None
    placed = Space.fit(points, options["standardize"], options["pca"]).place(points)
    if options["metric"] == "cosine" and not placed.any(axis=1).all():
        with pytest.raises(gk.InvalidInput, match="zero vector"):
            gk.similarity_graph(points, radius=radius, **options)
        return
    graph = gk.similarity_graph(points, radius=radius, **options)
    placed = unit_rows(placed) if options["metric"] == "cosine" else placed
    weights, distances = graph.adjacency.toarray(), cdist(placed, placed)
    assert (weights == weights.T).all()
    assert not weights.diagonal().any()
    assert (distances[weights > 0] <= (radius or np.inf) + 1e-12).all()
    is_plain = (weights > 0) & (distances > 1e-6)
    scales = graph.kernel.scales
    exponents = (distances / scales)[is_plain] * (distances / scales[:, None])[is_plain]
    assert weights[is_plain] == pytest.approx(np.exp(-exponents), rel=1e-6)
    ones, copies = np.nonzero(cdist(points, points) == 0)
    if not options["pca"]:  # which may round copies apart
        pieces = connected_components(weights > 0)[1]
        assert (pieces[ones] == pieces[copies]).all()


@settings(max_examples=EXAMPLES)
@given(
    point_sets(),
    st.data(),
    st.fixed_dictionaries(
        {
            "variant": st.sampled_from(["ng_jordan_weiss", "shi_malik", "unnormalized"]),
            "regularization": st.none() | st.just(0) | lengths,
            "max_clusters": counts.filter(lambda count: count > 1),
            "neighbors": st.none() | counts,
            "bandwidth": st.none() | lengths,
            "landmarks": st.none() | counts,
            "seed": seeds,
        }
    ),
)
def test_spectral_clusters_are_as_many_as_asked_and_connected(points, data, options):
    fitted = min(options["landmarks"] or len(points), len(points))
    clusters = data.draw(st.none() | st.integers(1, fitted))
    try:
        result = gk.spectral_clustering(gk.read_points(points), clusters, **options)
    except gk.InvalidInput as error:
        if options["bandwidth"] and "no two are joined" in str(error):
            return
        raise
    labels = result.labels
    assert result.count == (clusters or result.count)
    assert set(labels) - {-1} == set(range(result.count))
    assert result.set_aside == (labels < 0).sum()
    assert np.isfinite(result.eigenvalues).all()
    if fitted == len(points):
        pieces = connected_components(result.model.graph.adjacency)[1]
        assert all(len(set(pieces[labels == label])) == 1 for label in range(result.count))


@settings(max_examples=EXAMPLES)
@given(
    point_sets(least=2),
    st.integers(1, 44),
    st.sampled_from([0, 1e-9, 0.5, 1, 3, 1e3, 1e300]),
    st.floats(0, 1),
    st.none() | counts,
    st.none() | lengths,
    seeds,
)
def test_diffusion_maps_hold_the_walks_eigenpairs(points, dimensions, time, alpha, neighbors, bandwidth, seed):
    points = gk.read_points(points)
    options = {"time": time, "alpha": alpha, "neighbors": neighbors, "bandwidth": bandwidth, "seed": seed}
    graph = gk.similarity_graph(points, neighbors or 10, bandwidth=bandwidth)
    if not graph.edge_count:
        with pytest.raises(gk.InvalidInput, match="bandwidth"):
            gk.diffusion_map(points, **options)
        return
    count, pieces = connected_components(graph.adjacency)
    is_largest = pieces == np.bincount(pieces).argmax()
    dimensions = min(dimensions, int(is_largest.sum()) - 1)
    result = gk.diffusion_map(points, dimensions, each_component=count > 1, root=None if count > 1 else 0, **options)
    weights = graph.adjacency.toarray()[is_largest][:, is_largest]
    weights /= np.outer(weights.sum(axis=1), weights.sum(axis=1)) ** alpha
    degrees = weights.sum(axis=1)
    values = (1 + np.linalg.eigvalsh(weights / np.sqrt(np.outer(degrees, degrees)))[-2::-1]) / 2
    assert result.eigenvalues == pytest.approx(values[:dimensions], abs=1e-7)
    assert result.stationary[is_largest] == pytest.approx(degrees / degrees.sum())
    axes = result.coordinates[is_largest] * np.sqrt(result.stationary[is_largest, None])
    assert axes.T @ axes == pytest.approx(np.diag(result.eigenvalues ** (2 * time)), abs=1e-6)
    assert np.isfinite(result.coordinates).all()
    assert 0 <= result.retained <= 1
    assert count > 1 or result.pseudotime[0] == 0 <= result.pseudotime.min() <= result.pseudotime.max() <= 1


@settings(max_examples=EXAMPLES)
@given(point_sets(), st.sampled_from(["local", "global"]), counts, lengths, lengths, lengths, lengths, seeds)
def test_synchronisation_follows_its_equation(points, coupling, min_size, strength, step, tolerance, epsilon, seed):
    options = {"min_size": min_size, "strength": strength, "step": step, "tolerance": tolerance, "epsilon": epsilon}
    if coupling == "global" and strength * step > 50:
        with pytest.raises(gk.InvalidOption, match="strength times step"):
            gk.sync_clustering(points, coupling, **options)
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("graphkit.embedding.global_coupling.SYNC", SyncConfig(max_steps=3))
        try:
            result = gk.sync_clustering(points, coupling, seed=seed, **options)
        except gk.NotConverged as error:
            # The equation itself must show that none of the three steps met the rule for stopping.
            changes = np.diff([exact_order(points, strength * step * number) for number in range(4)])
            assert coupling == "global"
            assert ((changes[1:] > tolerance - 1e-6) | (np.diff(changes) > -1e-6)).all()
            result = error.best
    sizes = np.bincount(result.labels[result.labels >= 0])
    assert (len(sizes), sizes.sum() + result.outliers) == (result.count, len(points))
    assert (sizes >= min(min_size, len(points))).all()
    ones, copies = np.nonzero(cdist(points, points) == 0)
    assert (result.labels[ones] == result.labels[copies]).all()
    if coupling == "global":
        assert result.order_parameter == pytest.approx(exact_order(points, strength * result.stop_time), abs=1e-4)


def exact_order(points, time):
    """Return |R| after this time at unit strength."""

    def pull(_, flat):
        now = unit_rows(flat.reshape(points.shape))
        return (now.mean(axis=0) - (now @ now.mean(axis=0))[:, None] * now).ravel()

    end = solve_ivp(pull, (0, time), unit_rows(points).ravel(), rtol=1e-8, atol=1e-10).y
    return np.linalg.norm(unit_rows(end[:, -1].reshape(points.shape)).mean(axis=0))


@pytest.mark.parametrize(("centre", "tolerance"), [(0, 1e-5), (3, 1e-12)])
def test_synchronisation_gives_up_at_once_where_the_steps_cannot_suffice(centre, tolerance):
    points = np.random.default_rng(0).normal(centre, size=(200, 3))
    with pytest.raises(gk.NotConverged, match="Raise the step") as caught:
        gk.sync_clustering(points, "global", step=1e-6, tolerance=tolerance)
    assert caught.value.best.stop_time == 1e-6


def test_synchronisation_ends_at_the_rounding_of_its_order():
    points = np.random.default_rng(0).normal(size=(50, 3))
    result = gk.sync_clustering(points, "global", step=0.5, tolerance=1e-300)
    assert result.order_parameter == pytest.approx(1)
    assert result.stop_time < 50


@pytest.mark.parametrize("shape", [(60, 20), (20, 60)])
@pytest.mark.parametrize("small_side", [0, 100], ids=["Lanczos", "dense"])
def test_principal_components_agree_with_lapack(shape, small_side, monkeypatch):
    monkeypatch.setattr("graphkit.embedding.space._SMALL_SIDE", small_side)
    points = np.random.default_rng(0).normal(size=shape)
    left, values, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    assert pdist(Space.fit(points, False, 3).place(points)) == pytest.approx(pdist((left * values)[:, :3]))


@pytest.mark.parametrize("scale", [1e-200, 1e90])
@pytest.mark.parametrize("standardize", [False, True])
def test_the_points_unit_changes_no_weight(scale, standardize):
    points = np.random.default_rng(0).normal(size=(40, 3))
    plain, scaled = (gk.similarity_graph(rows, standardize=standardize) for rows in (points, points * scale))
    assert scaled.adjacency.toarray() == pytest.approx(plain.adjacency.toarray())
