"""What the estimators need of scikit-learn, where that is not installed."""

import inspect
from typing import Any

import numpy as np


class BaseEstimator:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **given: Any) -> Any:
        vars(self).update(vars(type(self)(**self.get_params() | given)))
        return self


class TransformerMixin:
    def fit_transform(self: Any, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)


def check_array(X: Any, **_: Any) -> Any:
    array = np.asarray(X)
    return array if array.dtype.kind in "fc" else array.astype(float)


def check_is_fitted(estimator: Any) -> None:
    if not hasattr(estimator, "model_"):
        raise AttributeError(f"this {type(estimator).__name__} is not fitted yet")
