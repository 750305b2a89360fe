"""Weights, projection, tables and the estimators, from Python."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
import tenfold
import xarray
from reference import cp_tensor, distance
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from tenfold.estimators import CP, Tucker


def planted(rng, shape=(20, 7, 9)):
    factors = [rng.random((n, 2)) for n in shape]
    return cp_tensor(factors) + 0.01 * rng.standard_normal(shape), factors


def test_weights_are_paired_by_name(rng):
    values, weights = planted(rng)[0], rng.random(7) + 0.1
    x = xarray.DataArray(values, dims=["sample", "marker", "hour"], coords={"marker": list("abcdefg")})
    named = xarray.DataArray(weights, dims="marker", coords={"marker": x.marker})[::-1]
    for given in weights[:, None], named:
        model = tenfold.cp(x, 2, weights=given)
        deviance = np.sum(weights[:, None] * (values - model.to_array()) ** 2)
        assert model.summary["deviance"] == pytest.approx(deviance) == model.compare(x, weights=given)["deviance"]


def test_a_model_of_log_odds_says_so(rng):
    model = tenfold.cp(planted(rng)[0] > 0.3, 1, loss="bernoulli")
    assert model.loss == "bernoulli" and 0 < model.to_array().min() < model.to_array().max() < 1
    with pytest.warns(tenfold.TenfoldWarning, match="log-odds"):
        model.to_tensorly()


def test_new_samples_of_any_form(rng):
    values = planted(rng)[0]
    x = xarray.DataArray(values, dims=["sample", "marker", "hour"], coords={"sample": np.arange(20)})
    model = tenfold.cp(x[3:], 2, center="sample")
    scored = model.project(x[:3].transpose("hour", "sample", "marker"), along="sample")
    assert distance(scored.to_array(), values[:3]) < 0.05 and scored.summary["leverage"].shape == (3,)
    assert np.allclose(model.project(x[1]).factors[0], scored.factors[0][1]) and scored.labels[0] == [0, 1, 2]
    listed = tenfold.Entries(np.argwhere(values[:3] < 9), values[:3].ravel())
    assert np.allclose(model.project(listed, unlisted="missing").factors[0], scored.factors[0])
    assert scored.plot("outliers").axes[0].get_ylabel() == "Mean squared residual"


def test_the_frame_is_the_table(rng):
    days = pandas.date_range("2024-02-27", periods=7)
    x = xarray.DataArray(planted(rng)[0], dims=["sample", "day", "hour"], coords={"day": days})
    model = tenfold.cp(x, 2, bootstrap=20)
    model.save("m.csv")
    frame, table = model.to_frame(), pandas.read_csv("m.csv", float_precision="round_trip")
    pandas.testing.assert_frame_equal(frame.drop(columns="label"), table.drop(columns="label"), check_dtype=False)
    assert list(frame.label[40:47]) == list(days) == list(pandas.to_datetime(table.label[40:47]))
    assert np.all(model.intervals[1][0] < model.intervals[1][1]) and 0 not in model.intervals


@pytest.mark.filterwarnings("ignore::tenfold.TenfoldWarning")
@parametrize_with_checks([CP(1), Tucker(1)])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("step", [CP(2, center=0), Tucker(2, center=0)])
def test_scores_predict_in_a_pipeline(rng, step):
    x, factors = planted(rng)
    x[rng.random(x.shape) < 0.1] = np.nan
    assert cross_val_score(make_pipeline(step, LinearRegression()), x, factors[0][:, 0], cv=3).min() > 0.95


def test_estimators_need_no_scikit_learn():
    script = """
import sys; sys.modules["sklearn"] = None
import numpy; from tenfold.estimators import CP
print(CP().set_params(rank=1).fit_transform(numpy.ones((2, 3, 3))).round(6).tolist())"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[[3.0], [3.0]]\n"


def test_pip_brings_the_program():
    assert tenfold.__version__ in subprocess.check_output(
        [Path(sys.executable).with_name("tenfold"), "--version"], text=True
    )
