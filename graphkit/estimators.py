"""The methods on points as scikit-learn estimators. Parameters are those of the functions, in scikit-learn's words."""

from typing import Any, Self

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from graphkit.communities.spectral.spectral_clustering import spectral_clustering
from graphkit.embedding.diffusion_map import diffusion_map
from graphkit.embedding.sync_clustering import sync_clustering
from graphkit.io.stores import read_points
from graphkit.model.points import Points
from graphkit.runtime.arrays import Floats, Ints

_RENAMED = {"n_clusters": "clusters", "n_components": "dimensions", "n_neighbors": "neighbors", "n_jobs": "threads"}


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _TAKES_SPARSE = True

    def _points(self, samples: Any, fitting: bool) -> Points:
        if not fitting:
            check_is_fitted(self)
        return read_points(
            validate_data(
                self, samples, accept_sparse=self._TAKES_SPARSE and "csr", reset=fitting, ensure_min_samples=1 + fitting
            )
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._TAKES_SPARSE
        return tags

    def _options(self) -> dict[str, Any]:
        options = {_RENAMED.get(name, name): value for name, value in self.get_params().items()}
        state = options.pop("random_state")
        options["seed"] = state if isinstance(state, int) else int(check_random_state(state).randint(2**31 - 1))
        return options | ({"threads": None} if options["threads"] == -1 else {})


class SpectralClustering(ClusterMixin, _Estimator):  # type: ignore[misc]
    """`graphkit.spectral_clustering`. After `fit`: `labels_`, and the whole result as `result_`."""

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        variant: str = "ng_jordan_weiss",
        n_neighbors: int = 10,
        bandwidth: float | None = None,
        landmarks: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters, self.variant, self.n_neighbors = n_clusters, variant, n_neighbors
        self.bandwidth, self.landmarks, self.random_state, self.n_jobs = bandwidth, landmarks, random_state, n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        self.result_ = spectral_clustering(self._points(X, fitting=True), **self._options())
        self.labels_ = self.result_.labels.copy()
        return self

    def predict(self, X: Any) -> Ints:
        points = self._points(X, fitting=False)
        return self.result_.predict(points)


class DiffusionMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    """`graphkit.diffusion_map`. After `fit`: `embedding_`, and the whole result as `result_`."""

    def __init__(
        self,
        n_components: int = 2,
        *,
        time: float = 1,
        alpha: float = 0.0,
        each_component: bool = False,
        n_neighbors: int = 10,
        bandwidth: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components, self.time, self.alpha, self.each_component = n_components, time, alpha, each_component
        self.n_neighbors, self.bandwidth, self.random_state, self.n_jobs = n_neighbors, bandwidth, random_state, n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        self.result_ = diffusion_map(self._points(X, fitting=True), **self._options())
        self.embedding_, self._n_features_out = self.result_.coordinates.copy(), self.n_components
        return self

    def transform(self, X: Any) -> Floats:
        points = self._points(X, fitting=False)
        return self.result_.transform(points)


class SyncClustering(ClusterMixin, _Estimator):  # type: ignore[misc]
    """`graphkit.sync_clustering`. After `fit`: `labels_`, and the whole result as `result_`."""

    _TAKES_SPARSE = False  # The method fills in every zero.

    def __init__(
        self,
        coupling: str = "local",
        *,
        min_size: int = 5,
        strength: float = 1.0,
        step: float = 0.01,
        tolerance: float = 1e-5,
        epsilon: float = 1.7e-4,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.coupling, self.min_size, self.strength, self.step = coupling, min_size, strength, step
        self.tolerance, self.epsilon, self.random_state, self.n_jobs = tolerance, epsilon, random_state, n_jobs

    def fit(self, X: Any, y: object = None) -> Self:
        self.result_ = sync_clustering(self._points(X, fitting=True), **self._options())
        self.labels_ = self.result_.labels.copy()
        return self
