"""scikit-learn transformers. A sample is a slice of mode 0, and its features are its scores.

>>> make_pipeline(CP(rank=3, center=0), LinearRegression()).fit(samples, targets)
"""

from typing import Any

import numpy as np

import tenfold
from tenfold._library import Array, Summary
from tenfold._packing import ma

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.utils.validation import check_array, check_is_fitted
except ImportError:
    from tenfold._without_sklearn import BaseEstimator, TransformerMixin, check_array, check_is_fitted

__all__ = ["CP", "Tucker"]


class Decomposition(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """After `fit`, `model_` is the Tenfold model."""

    options: Summary | None

    def _decompose(self, X: Array, keywords: Summary) -> tenfold.Model:
        raise NotImplementedError

    def _scores(self, X: Array) -> Array:
        raise NotImplementedError

    def _check(self, X: Any, is_fit: bool) -> Array:
        values = ma.filled(X.astype(float), np.nan) if ma.isMaskedArray(X) else X
        gaps = "ensure_all_finite" if "ensure_all_finite" in check_array.__code__.co_varnames else "force_all_finite"
        array: Array = check_array(values, dtype=[np.float64, np.float32], allow_nd=True, **{gaps: "allow-nan"})
        if is_fit:
            self.n_features_in_ = array.shape[1]
            return array
        check_is_fitted(self)
        if array.shape[1] != self.n_features_in_:
            wanted = f"{type(self).__name__} is expecting {self.n_features_in_} features as input"
            raise ValueError(f"X has {array.shape[1]} features, but {wanted}")
        return array

    def fit(self, X: Any, y: Any = None) -> Any:
        named = {key: value for key, value in self.get_params().items() if key != "options"}
        seed = named.pop("random_state")
        named["seed"] = seed.randint(2**31 - 1) if isinstance(seed, np.random.RandomState) else seed
        self.model_ = self._decompose(self._check(X, True), {"progress": False, **named, **(self.options or {})})
        self.n_iter_ = max(1, self.model_.summary["iterations"])
        return self

    def transform(self, X: Any) -> Array:
        """Each sample's scores, by the model's centring, loss and constraints. They do not depend on the others'."""
        array = self._check(X, False)
        return self._scores(array).astype(array.dtype)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the relative error of the projected samples, so that higher is better."""
        array = self._check(X, False)
        return -self.model_.project(array).relative_error

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        count = self.model_.factors[0].shape[1]
        return np.array([f"{type(self).__name__.lower()}{r}" for r in range(count)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _more_tags(self) -> Summary:
        """The same, up to scikit-learn 1.5."""
        return {"allow_nan": True, "X_types": ["2darray", "3darray"], "preserves_dtype": [np.float64, np.float32]}


class CP(Decomposition):
    """The scores of a CP model, with its weights in them. `options` has any other keywords of tenfold.cp."""

    def __init__(
        self,
        rank: int = 2,
        *,
        center: Any = None,
        scale: Any = None,
        constraint: Any = None,
        loss: str | None = None,
        starts: int | None = None,
        random_state: Any = None,
        options: Summary | None = None,
    ) -> None:
        self.rank, self.center, self.scale, self.constraint, self.loss = rank, center, scale, constraint, loss
        self.starts, self.random_state, self.options = starts, random_state, options

    def _decompose(self, X: Array, keywords: Summary) -> tenfold.Model:
        return tenfold.cp(X, **keywords)

    def _scores(self, X: Array) -> Array:
        scored: Any = self.model_.project(X)
        return np.asarray(scored.factors[0] * scored.weights)


class Tucker(Decomposition):
    """The scores of a Tucker model, in the units of the data. A single number is the rank of every mode, as far as the
    shape allows. `options` has any other keywords of tenfold.tucker."""

    def __init__(
        self,
        ranks: Any = 2,
        *,
        center: Any = None,
        scale: Any = None,
        constraint: Any = None,
        random_state: Any = None,
        options: Summary | None = None,
    ) -> None:
        self.ranks, self.center, self.scale, self.constraint = ranks, center, scale, constraint
        self.random_state, self.options = random_state, options

    def _decompose(self, X: Array, keywords: Summary) -> tenfold.Model:
        if np.ndim(self.ranks) == 0:
            lengths = np.minimum(self.ranks, X.shape)
            keywords["ranks"] = np.minimum(lengths, lengths.prod() // lengths)
        return tenfold.tucker(X, **keywords)

    def _scores(self, X: Array) -> Array:
        scored: Any = self.model_.project(X)
        return np.asarray(scored.factors[0] * np.linalg.norm(scored.core.reshape(len(scored.core), -1), axis=1))
