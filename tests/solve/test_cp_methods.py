"""CP's gradient methods, its default, several starts and the choice of rank."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import ROOT, TENFOLD, attempt, complaint, tenfold
from reference import TYPES, cp_tensor, distance, model_tensor, noise, write_cp


def fitted(tensor, *words, **settings):
    np.save("x.npy", tensor)
    summary = tenfold("cp", "x.npy", *words, "-o", "m.npz", **settings)
    slack = 1e-6 if tensor.dtype.char in "fF" else 1e-13
    assert summary["relative_error"] == pytest.approx(distance(model_tensor("m.npz"), tensor), rel=1e-4, abs=slack)
    return summary


def planted(rng, shape, rank, level=0, dtype="float64"):
    clean = cp_tensor([noise(rng, (length, rank), dtype) for length in shape])
    return (clean + level * clean.std() * noise(rng, shape, dtype)).astype(dtype), clean


@pytest.mark.parametrize("dtype, unit, processes", [("float64", 1, 1), ("complex128", 1, 3), ("float64", 1e60, 1)])
def test_descent_takes_the_textbooks_steps_on_the_starts_own_scaling(rng, dtype, unit, processes):
    tensor = unit * noise(rng, (4, 5, 3), dtype)
    factors = [0.5 * unit ** (1 / 3) * noise(rng, (length, 2), dtype) for length in tensor.shape]
    weights, rate = np.array([2, -0.5]), 0.004 / unit ** (4 / 3)
    write_cp("start.npz", factors, weights)
    words = ("--method", "gd", "--learning-rate", rate, "--init", "start.npz", "--max-iters", 15, "--tol", 0)
    fitted(tensor, "--rank", 2, *words, processes=processes)
    a, b, c = factors[0] * weights, *factors[1:]
    for _ in range(15):
        residual = rate * (tensor - cp_tensor([a, b, c]))
        a, b, c = (
            a + np.einsum("ijk,jr,kr->ir", residual, b.conj(), c.conj()),
            b + np.einsum("ijk,ir,kr->jr", residual, a.conj(), c.conj()),
            c + np.einsum("ijk,ir,jr->kr", residual, a.conj(), b.conj()),
        )
    assert distance(model_tensor("m.npz"), cp_tensor([a, b, c])) < 1e-12


@pytest.mark.parametrize("rate, iterations", [(10, 1), (1e300, 100)])
def test_divergence_fails_with_advice_even_before_it_overflows(rng, rate, iterations):
    np.save("x.npy", 50 * noise(rng, (6, 6, 6)))
    words = ("--method", "gd", "--learning-rate", rate, "--max-iters", iterations, "-o", "m.npz")
    assert "--learning-rate" in complaint("cp", "x.npy", "--rank", 2, *words, status=1)
    assert not Path("m.npz").exists()


def test_descent_shows_its_loss(rng):
    tensor = noise(rng, (6, 6, 6))
    np.save("x.npy", tensor)
    words = attempt("cp", "x.npy", "--rank", 2, "--method", "gd", "--max-iters", 1).stderr.split()
    error, loss = (float(words[words.index(name) + 1]) for name in ("error", "loss"))
    assert loss == pytest.approx((error * np.linalg.norm(tensor)) ** 2 / 2, rel=1e-4)


@pytest.mark.parametrize("method", ["gd", "lbfgs", "gn"])
@pytest.mark.parametrize("dtype, unit", [("float32", 1e-8), ("complex128", 1e200)])
def test_each_method_descends_to_the_noise_in_any_units(rng, method, dtype, unit):
    tensor, clean = planted(rng, (9, 8, 7), 2, 0.05, dtype)
    summary = fitted(unit * tensor, "--rank", 2, "--method", method)
    assert summary["relative_error"] < distance(clean, tensor) and summary["stop"] == "tol"
    assert np.diff(summary["history"]).max() < 1e-6


@pytest.mark.parametrize("method", ["lbfgs", "gn"])
def test_missing_entries_are_recovered_to_rounding_level(rng, method):
    tensor, _ = planted(rng, (12, 11, 10), 2)
    fitted(np.where(rng.random(tensor.shape) < 0.5, np.nan, tensor), "--rank", 2, "--method", method)
    assert distance(model_tensor("m.npz"), tensor) < 1e-12


@pytest.mark.parametrize("dtype", TYPES)
def test_the_algebraic_start_alone_fits_exact_data(rng, dtype):
    tensor, _ = planted(rng, (15, 3, 14, 4), 5, dtype=dtype)
    summary = fitted(tensor, "--rank", 5, "--method", "als", "--init", "algebraic", "--max-iters", 0)
    assert summary["relative_error"] < 1000 * np.finfo(dtype).eps


def test_collinear_components_take_few_passes():
    job = ("--shape", "90x90x90", "--rank", 10, "--collinearity", 0.9, "--noise", 0.01)
    tenfold("generate", "cp", *job, "-o", "x.npy", "--truth", "truth.npz")
    summary = tenfold("cp", "x.npy", "--rank", 10, "-o", "m.npz", processes=2)
    assert summary["iterations"] <= 3 and tenfold("compare", "m.npz", "truth.npz")["match_score"] > 0.999


@pytest.mark.parametrize("shape, rank", [((14, 15, 16), 3), ((9, 8), 3), ((5, 4, 3, 4), 6), ((1, 7, 1), 2)])
def test_the_default_is_no_worse_than_plain_als_where_there_is_nothing_to_find(rng, shape, rank):
    tensor = noise(rng, shape)
    plain = fitted(tensor, "--rank", rank, "--method", "als")["relative_error"]
    assert fitted(tensor, "--rank", rank)["relative_error"] <= plain * (1 + 1e-5) + 1e-14


def test_extrapolation_leaves_a_swamp_sooner_and_never_climbs(rng):
    tenfold("generate", "cp", "--shape", "20x20x20", "--rank", 4, "--collinearity", 0.9, "--noise", 0.01, "-o", "x.npy")
    write_cp("start.npz", [noise(rng, (20, 4)) for _ in range(3)])
    job = ("cp", "x.npy", "--rank", 4, "--init", "start.npz")
    plain, ahead = tenfold(*job, "--method", "als"), tenfold(*job)
    assert ahead["relative_error"] <= plain["relative_error"] and ahead["iterations"] < plain["iterations"] / 3
    assert np.diff(ahead["history"]).max() < 1e-12


def test_too_many_components_do_not_spoil_an_exact_fit_in_single_precision(rng):
    tensor, _ = planted(rng, (30, 7, 35), 3, dtype="float32")
    assert fitted(tensor, "--rank", 5)["relative_error"] < 2e-6


def test_starts_are_reported_and_agree_only_where_the_model_is_unique(rng):
    tensor, _ = planted(rng, (20, 21, 22), 3, 0.1)
    right, excessive = (fitted(tensor, "--rank", rank, "--starts", 3) for rank in (3, 7))
    assert [row["start"] for row in right["starts"]] == [0, 1, 2]
    assert excessive["relative_error"] == min(row["relative_error"] for row in excessive["starts"])
    assert right["agreement"] > 0.9999 and excessive["agreement"] < 0.95


@pytest.mark.parametrize(
    "level, dtype, words", [(0, "float32", ()), (0.5, "complex128", ()), (0.1, "float64", ("--method", "als"))]
)
def test_the_planted_rank_is_suggested_and_its_model_written(rng, level, dtype, words):
    tensor, clean = planted(rng, (14, 15, 16), 3, level, dtype)
    np.save("x.npy", tensor)
    summary = tenfold("rank", "x.npy", "--max-rank", 5, *words, "-o", "m.npz")
    assert [row["rank"] for row in summary["candidates"]] == [1, 2, 3, 4, 5]
    assert summary["suggested"] == summary["rank"] == 3 and ("noise" if level else "vanishes") in summary["reason"]
    assert summary["candidates"][2]["core_consistency"] > 99 and summary["candidates"][2]["agreement"] > 0.999
    assert distance(model_tensor("m.npz"), clean) < 0.25 * distance(tensor, clean) + 1e-6


@pytest.mark.parametrize("start", ["random", "svd", "algebraic"])
def test_a_rank_is_suggested_from_each_kind_of_start(start):
    tenfold("generate", "cp", "--shape", "30x20x25", "--rank", 3, "--noise", 0.05, "-o", "x.npy")
    assert tenfold("rank", "x.npy", "--max-rank", 5, "--init", start)["suggested"] == 3


def test_a_rank_is_suggested_with_constraints_and_missing_entries(rng):
    clean = cp_tensor([rng.random((length, 2)) ** 3 for length in (12, 13, 14)])
    tensor = clean + 0.05 * clean.std() * noise(rng, clean.shape)
    np.save("x.npy", np.where(rng.random(clean.shape) < 0.3, np.nan, tensor))
    summary = tenfold("rank", "x.npy", "--max-rank", 3, "--constraint", "nonneg")
    assert summary["suggested"] == 2 and summary["candidates"][1]["core_consistency"] > 99


@pytest.mark.parametrize(
    "line, cause",
    [
        ("cp --rank 2 --learning-rate 0.1", "--method gd"),
        ("cp --rank 2 --method hooi", "hooi"),
        ("cp --rank 5 --init algebraic", "two modes"),
        ("rank", "--max-rank"),
        ("rank --max-rank 2 --init start.npz", "cannot start from a model"),
        ("rank --max-rank 5 --init algebraic", "two modes"),
        ("cp --rank 2 --checkpoint-every 1 --dry-run", "needs --checkpoint"),
        ("rank --max-rank 2 --method gn --constraint nonneg", "cannot honour"),
    ],
)
def test_what_a_method_cannot_do_is_refused(rng, line, cause):
    np.save("x.npy", noise(rng, (3, 4, 9)))
    assert cause in complaint(*line.split(), "x.npy")


def test_the_recovery_table_counts_what_was_found():
    words = "--shape 20x20x20 --size 4 --trials 1 --collinearity 0.9 --noise 0.01 --methods auto gd"
    table = subprocess.check_output([ROOT / "scripts" / "recovery", "--program", TENFOLD, *words.split()], text=True)
    assert re.fullmatch(r"\| 0.9 \| 0.01 \| 1/1, [\d.]+ ms \(\d+\) \| 0/1 \|", table.splitlines()[2])


@pytest.mark.parametrize("method", ["gd", "lbfgs", "gn", "auto"])
def test_a_methods_memory_survives_a_checkpoint(rng, method):
    np.save("x.npy", noise(rng, (9, 8, 7), "complex128"))
    write_cp("start.npz", [noise(rng, (length, 4)) for length in (9, 8, 7)])
    job = ("cp", "x.npy", "--rank", 4, "--method", method, "--init", "start.npz", "--tol", 0, "--max-iters")
    unbroken = tenfold(*job, 20)
    tenfold(*job, 13, "--checkpoint", "state.npz")
    resumed = tenfold(*job, 20, "--checkpoint", "state.npz")
    assert resumed["resumed_from"] == 13 and resumed["history"] == pytest.approx(unbroken["history"], rel=1e-11)
