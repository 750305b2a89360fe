"""Tensors with NaN for their missing entries."""

import numpy as np
import pytest
from program import complaint, tenfold
from reference import TYPES, cp_tensor, distance, model_tensor, noise, read_model, write_cp

SOLVERS = [("cp", "--rank", 3), ("tucker", "--ranks", "3,3,3")]
LARGE = (101, 103, 107)


def save_with_gaps(whole, gaps):
    tensor = np.where(gaps, np.nan, whole)
    np.save("x.npy", tensor)
    return tensor


def planted(rng, shape, rank=3, dtype="float64"):
    return cp_tensor([noise(rng, (length, rank), dtype) for length in shape]).astype(dtype)


def fluorescence(rng):
    """Overlapping peaks, unseen wherever the emission is below the excitation."""
    emission, excitation = np.linspace(0, 1, 40)[:, None], np.linspace(0, 1, 30)[:, None]
    peaks = [
        np.exp(-(((emission - [0.45, 0.6, 0.75]) / 0.2) ** 2)),
        np.exp(-(((excitation - [0.25, 0.4, 0.55]) / 0.2) ** 2)),
    ]
    return cp_tensor([rng.random((10, 3)), *peaks]), emission < excitation.T - 0.05


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_tenth_of_the_entries_gives_the_whole(rng, solver):
    whole = planted(rng, (30, 31, 32))
    save_with_gaps(whole, rng.random(whole.shape) < 0.9)
    summary = tenfold(solver[0], "x.npy", *solver[1:], "-o", "m.npz")
    assert summary["stop"] == "tol" and distance(model_tensor("m.npz"), whole) < 1e-9


@pytest.mark.parametrize("words", [(), ("--constraint", "nonneg"), ("--method", "als")])
def test_whole_bands_are_recovered(rng, words):
    whole, band = fluorescence(rng)
    save_with_gaps(whole, band)
    summary = tenfold("cp", "x.npy", "--rank", 3, *words, "-o", "m.npz")
    assert summary["stop"] == "tol" and distance(model_tensor("m.npz"), whole) < 1e-9


@pytest.mark.parametrize("dtype", TYPES)
def test_the_count_and_the_error_are_those_of_the_observed_entries(rng, dtype):
    whole = planted(rng, (7, 6, 5, 8), 2, dtype)
    tensor = save_with_gaps(whole + noise(rng, whole.shape, dtype) / 100, rng.random(whole.shape) < 0.6)
    summary = tenfold("cp", "x.npy", "--rank", 2, "-o", "m.npz")
    assert summary["missing"] == np.isnan(tensor).sum() and summary["relative_error"] < distance(whole, tensor)
    assert summary["relative_error"] == pytest.approx(distance(model_tensor("m.npz"), tensor), rel=1e-4)


def test_a_high_rank_is_fitted_by_filling(rng):
    factors = [noise(rng, (length, 33)) for length in (24, 25, 26)]
    whole = cp_tensor(factors)
    save_with_gaps(whole, rng.random(whole.shape) < 0.3)
    write_cp("near.npz", [factor + 0.2 * noise(rng, factor.shape) for factor in factors])
    tenfold("cp", "x.npy", "--rank", 33, "--init", "near.npz", "--target-error", 1e-8, "-o", "m.npz")
    assert distance(model_tensor("m.npz"), whole) < 1e-6


@pytest.mark.parametrize(("method", "share"), [("auto", 0.5), ("als", 0.9)])
def test_scattered_gaps_in_a_large_tensor_are_filled_alike_on_any_grid(rng, method, share):
    whole = planted(rng, LARGE)
    save_with_gaps(whole, rng.random(whole.shape) < share)
    words = ("cp", "x.npy", "--rank", 3, "--method", method, "--target-error", 1e-9)
    alone, shared = tenfold(*words), tenfold(*words, "-o", "m.npz", processes=3)
    assert shared["history"] == pytest.approx(alone["history"], rel=1e-3)
    assert distance(model_tensor("m.npz"), whole) < 1e-8 and alone["iterations"] < 20


@pytest.mark.parametrize(("kind", "share"), [("collinear", 0.3), ("collinear", 0.5), ("spiky", 0.5), ("uneven", 0.9)])
def test_scattered_gaps_are_recovered_where_they_are_seen_unevenly(rng, kind, share):
    factors = [rng.standard_t(2 if kind == "spiky" else 100, (length, 4)) for length in LARGE]
    whole = cp_tensor([factor + 2 * (kind == "collinear") * noise(rng, (len(factor), 1)) for factor in factors])
    gaps = rng.random(LARGE) < share
    if kind == "uneven":
        gaps[:2], gaps[2] = False, rng.random(LARGE[1:]) < 0.998
    save_with_gaps(whole, gaps)
    history = tenfold("cp", "x.npy", "--rank", 4, "--target-error", 1e-7, "-o", "m.npz")["history"]
    assert distance(model_tensor("m.npz"), whole) < 1e-6 and all(np.diff(history) <= 0)


def test_a_large_fit_ends_at_the_constrained_minimum_of_the_observed_entries(rng):
    whole = cp_tensor([rng.random((length, 3)) - 0.3 for length in LARGE])
    tensor = save_with_gaps(whole + noise(rng, LARGE) / 100, rng.random(LARGE) < 0.8)
    tenfold("cp", "x.npy", "--rank", 3, "--constraint", "0:nonneg", "--ridge", 0, "--tol", 1e-13, "-o", "m.npz")
    factors = read_model("m.npz")["factors"]
    slopes = np.einsum("ijk,jr,kr->ir", np.nan_to_num(model_tensor("m.npz") - tensor), *factors[1:], optimize=True)
    assert (factors[0] == 0).any() and slopes.min() > -1e-6 and abs(slopes[factors[0] > 0]).max() < 1e-6


def test_empty_slices_are_named_and_smoothness_bridges_them(rng):
    whole = cp_tensor([np.linspace(1, 2, 12)[:, None], rng.random((5, 1)), rng.random((6, 1))])
    gaps = np.zeros(whole.shape, bool)
    gaps[[4, 9]] = gaps[:, :, 5] = True
    save_with_gaps(whole, gaps)
    first, second = tenfold("cp", "x.npy", "--rank", 1, "-o", "m.npz", processes=4)["warnings"]
    assert first.startswith("2 slices of mode 0 have no observed entry") and first.endswith("slice 4")
    assert second.startswith("slice 5 of mode 2 has no observed entry")
    assert np.all((model_tensor("m.npz") > 0) & (model_tensor("m.npz") < 2 * whole.max()))
    tenfold("cp", "x.npy", "--rank", 1, "--ridge", 0, "-o", "m.npz")
    assert not read_model("m.npz")["factors"][0][[4, 9]].any()
    tenfold("cp", "x.npy", "--rank", 1, "--constraint", "0:smooth", "-o", "m.npz")
    assert distance(model_tensor("m.npz")[:, :, :5], whole[:, :, :5]) < 1e-9


@pytest.mark.parametrize(("solver", "shape"), [*((solver, (12, 13, 14)) for solver in SOLVERS), (SOLVERS[0], LARGE)])
def test_a_resumed_run_fills_as_an_unbroken_one_does(rng, solver, shape):
    whole = planted(rng, shape, 5)
    save_with_gaps(whole, rng.random(whole.shape) < 0.7)
    words = (solver[0], "x.npy", *solver[1:], "--tol", 0)
    unbroken = tenfold(*words, "--max-iters", 12)
    tenfold(*words, "--max-iters", 6, "--checkpoint", "state.npz")
    resumed = tenfold(*words, "--max-iters", 12, "--checkpoint", "state.npz", processes=2)
    assert resumed["resumed_from"] == 6 and resumed["history"] == pytest.approx(unbroken["history"], rel=1e-9)


@pytest.mark.parametrize(("dtype", "scale", "processes"), [("float32", 1, 3), ("complex128", 1e200, 1)])
def test_fill_changes_the_gaps_alone(rng, dtype, scale, processes):
    factors = [noise(rng, (length, 2), dtype) for length in (5, 6, 7)]
    write_cp("m.npz", factors, np.full(2, scale))
    gaps = rng.random((5, 6, 7)) < 0.4
    tensor = save_with_gaps(np.asfortranarray(scale * noise(rng, gaps.shape, dtype)), gaps)
    summary = tenfold("reconstruct", "m.npz", "--fill", "x.npy", "-o", "y.npy", processes=processes)
    filled = np.load("y.npy")
    assert summary["filled"] == gaps.sum() and filled.dtype == dtype and np.array_equal(filled[~gaps], tensor[~gaps])
    assert distance(filled[gaps], model_tensor("m.npz")[gaps]) < 1e-6


def test_nothing_observed_and_another_shape_are_refused():
    np.save("x.npy", np.full((3, 4, 5), np.nan))
    write_cp("m.npz", [np.ones((length, 1)) for length in (3, 4, 6)])
    assert "every entry is missing" in complaint("cp", "x.npy", "--rank", 1)
    assert "3x4x6" in complaint("reconstruct", "m.npz", "--fill", "x.npy", "-o", "y.npy")
