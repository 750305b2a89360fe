"""Fits under a loss or weights, against the textbook's deviance and a general optimiser."""

import json
from pathlib import Path

import numpy as np
import pytest
from losses import LOSSES, deviances, draw
from program import attempt, complaint, tenfold
from reference import cp_tensor, distance, model_tensor, read_model
from scipy.optimize import minimize
from scipy.special import expit


def factors_of(path="m.npz"):
    return read_model(path)["factors"]


def deviance_of(loss, x, path="m.npz", weights=1):
    return np.nansum(weights * deviances(loss, x, model_tensor(path)))


def polished(loss, x, weights=1):
    """What L-BFGS-B makes of the model, with derivatives by differences in each entry."""
    factors = factors_of()
    factors[0] *= read_model("m.npz")["weights"]
    ends = np.cumsum([factor.size for factor in factors])[:-1]

    def objective(numbers):
        a, b, c = (part.reshape(factor.shape) for part, factor in zip(np.split(numbers, ends), factors, strict=True))
        m = cp_tensor([a, b, c])
        h = 1e-6 * np.maximum(abs(m), 1e-100)
        slopes = np.nan_to_num(weights * (deviances(loss, x, m + h) - deviances(loss, x, m - h)) / (2 * h))
        specs = ("ijk,jr,kr->ir", b, c), ("ijk,ir,kr->jr", a, c), ("ijk,ir,jr->kr", a, b)
        gradient = np.concatenate([np.einsum(spec, slopes, *others).ravel() for spec, *others in specs])
        return np.nansum(weights * deviances(loss, x, m)), gradient

    start = np.concatenate([factor.ravel() for factor in factors])
    bounds = None if loss.startswith(("huber", "squares", "bern")) else [(1e-12, None)] * len(start)
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}).fun


@pytest.mark.parametrize(
    ("loss", "gaps", "storage", "dtype", "processes"),
    [
        (loss, 0.2 * (n % 2), ("dense", "stream", "sparse")[(n + turn) % 3], ("float64", "float32")[turn], 1 + 3 * turn)
        for n, loss in enumerate(LOSSES)
        for turn in (0, 1)
    ],
)
def test_a_fit_is_a_minimum_of_the_deviance(rng, loss, gaps, storage, dtype, processes):
    x = draw(rng, loss).astype(dtype)
    x[rng.random(x.shape) < gaps] = np.nan
    np.save("x.npy", np.asfortranarray(x) if processes > 1 else x)
    source = ["x.npy", "--storage", storage, "--unlisted", "missing" if gaps else "zero"]
    rank = 1 if loss == "bernoulli" else 2
    found = tenfold("cp", *source, "--rank", rank, "--loss", loss, "--ridge", 0, "-o", "m.npz", processes=processes)
    assert found["deviance"] == pytest.approx(deviance_of(loss, x), rel=1e-4) and found["loss"] == loss
    assert polished(loss, x.astype(float)) > found["deviance"] * (1 - 3e-4)
    by_slice = tenfold("compare", "m.npz", *source, "--by", 1)["slice_deviances"]
    assert by_slice == pytest.approx(np.nansum(deviances(loss, x, model_tensor("m.npz")), (0, 2)), rel=1e-4)


@pytest.mark.parametrize("loss", ["poisson", "bernoulli"])
def test_no_grid_or_storage_changes_the_answer(rng, loss):
    np.save("x.npy", draw(rng, loss, (3, 7, 5, 4)))
    job = ["cp", "x.npy", "--rank", 2, "--loss", loss, "--method", "als", "--max-iters", 8, "--tol", 0]
    runs = [tenfold(*job), tenfold(*job, "--grid", "5x1x1x1", processes=5), tenfold(*job, "--storage", "stream")]
    assert [run["deviance"] for run in runs] == pytest.approx([runs[0]["deviance"]] * 3, rel=1e-8)


def test_what_was_never_seen_is_still_possible(rng):
    counts, events = draw(rng, "poisson"), 1.0 * (cp_tensor([rng.standard_normal((n, 2)) for n in (9, 8, 7)]) > 0)
    counts[2], counts[:, 3, 5:], events[0] = 0, np.nan, 1
    for loss, x in ("poisson", counts), ("bernoulli", events):
        np.save("x.npy", x)
        tenfold("cp", "x.npy", "--rank", 3, "--loss", loss, "-o", "m.npz")
        tenfold("reconstruct", "m.npz", "-o", "means.npy")
        assert np.load("means.npy").min() > 0
    assert np.load("means.npy").max() < 1 and np.allclose(np.load("means.npy"), expit(model_tensor("m.npz")))
    assert json.loads(read_model("m.npz")["meta"].item())["format_version"] == 3


def test_huber_finds_its_threshold_and_ignores_spikes(rng):
    clean = cp_tensor([rng.standard_normal((n, 2)) for n in (12, 13, 14)])
    np.save("x.npy", clean + 0.01 * rng.standard_normal(clean.shape) + 20 * (rng.random(clean.shape) < 0.04))
    threshold = float(tenfold("cp", "x.npy", "--rank", 2, "--loss", "huber", "-o", "m.npz")["loss"].split("=")[1])
    assert 0.01 < threshold < 0.02 and distance(model_tensor("m.npz"), clean) < 0.01


@pytest.mark.parametrize(
    ("job", "storage", "processes"),
    [
        ("cp --rank 2", "sparse", 1),
        ("cp --rank 2 --loss poisson", "sparse", 2),
        ("tucker --ranks 2,3,2", "stream", 1),
        ("tucker --ranks 2,2,2 --constraint nonneg", "dense", 3),
        ("btd --blocks 2x2x1,1x1x1", "dense", 2),
        ("ll1 --blocks 2,1", "dense", 1),
    ],
)
def test_whole_weights_count_as_repeats(rng, job, storage, processes):
    x, repeats = draw(rng, "poisson"), rng.integers(1, 4, 7)
    np.save("x.npy", x)
    np.save("repeated.npy", np.repeat(x, repeats, 1))
    np.save("w.npy", repeats.reshape(7, 1))
    command, *options = *job.split(), "--ridge", 0
    weighted = ["x.npy", "--weights", "w.npy", "--storage", storage]
    found = tenfold(command, *weighted, *options, "-o", "m.npz", processes=processes)
    assert found["deviance"] == pytest.approx(deviance_of(found["loss"], x, weights=np.load("w.npy")), rel=1e-6)
    assert found["deviance"] < 1.003 * tenfold(command, "repeated.npy", *options)["deviance"]
    assert tenfold("compare", "m.npz", *weighted)["deviance"] == pytest.approx(found["deviance"], rel=1e-6)


def test_a_weight_of_zero_is_a_gap(rng):
    x, weights = draw(rng, "squares"), rng.random((11, 7, 13)) * (rng.random((11, 7, 13)) > 0.2)
    np.save("x.npy", np.where(weights > 0, x, 1e9))
    np.save("w.npy", weights)
    found = tenfold("cp", "x.npy", "--rank", 2, "--weights", "w.npy", "--ridge", 0, "-o", "m.npz")
    assert found["missing"] == np.sum(weights == 0) and polished("squares", x, weights) > found["deviance"] * 0.9999


@pytest.mark.parametrize("loss", ["poisson", "huber=0.5"])
def test_constraints_and_fixed_factors_hold(rng, loss):
    np.save("x.npy", draw(rng, loss))
    job = ["cp", "x.npy", "--rank", 2, "--loss", loss]
    free = tenfold(*job, "-o", "free.npz")
    tenfold(*job, "--constraint", "0:unimodal,1:sparse=0.3,2:smooth=5", "-o", "m.npz", processes=2)
    peaked, sparse, smooth = factors_of()
    assert all(np.all(np.diff(np.sign(steps[abs(steps) > 1e-12])) <= 0) for steps in np.diff(peaked, axis=0).T)
    assert np.any(sparse == 0) and np.all(read_model("m.npz")["weights"] > 1)
    assert np.sum(np.diff(smooth, 2, 0) ** 2) < 0.2 * np.sum(np.diff(factors_of("free.npz")[2], 2, 0) ** 2)
    again = tenfold(*job, "--init", "free.npz", "--fix", "1,2", "-o", "m.npz")
    assert np.allclose(factors_of()[2], factors_of("free.npz")[2]) and again["deviance"] < 1.001 * free["deviance"]


def test_a_checkpoint_goes_on_exactly_and_knows_its_loss(rng):
    np.save("x.npy", draw(rng, "gamma"))
    job = ["cp", "x.npy", "--rank", 2, "--tol", 0, "--init", "random", "--loss"]
    tenfold(*job, "gamma", "--max-iters", 3, "--checkpoint", "state.npz")
    resumed = tenfold(*job, "gamma", "--max-iters", 7, "--checkpoint", "state.npz", processes=2)
    assert resumed["resumed_from"] == 3
    assert resumed["deviance_history"] == pytest.approx(tenfold(*job, "gamma", "--max-iters", 7)["deviance_history"])
    assert "its loss is gamma" in complaint(*job, "poisson", "--checkpoint", "state.npz")


def test_too_many_zeros_are_sampled_and_the_summary_says_so(rng):
    shape, places = (3000, 2000, 400), np.unique((rng.random((20000, 3)) ** 3 * (3000, 2000, 400)).astype(int), axis=0)
    np.savetxt("x.tns", np.c_[places + 1, np.ones(len(places))], "%d")
    job = ["cp", "x.tns", "--shape", "x".join(map(str, shape)), "--rank", 1, "--max-iters", 2, "--method", "als"]
    counted = tenfold(*job, "--loss", "poisson", "-o", "m.npz")
    assert "deviance_spread" not in counted
    sampled = tenfold("compare", "m.npz", "x.tns", "--loss", "negative-binomial=1e7")
    assert abs(sampled["deviance"] - counted["deviance"]) < 5 * sampled["deviance_spread"] < 0.02 * counted["deviance"]
    assert "estimate" in sampled["warnings"][0]


@pytest.mark.parametrize("loss", LOSSES[:4])
def test_generated_data_follow_their_model(loss):
    tenfold("generate", "cp", "--shape", "30x40x50", "--rank", 2, "--loss", loss, "-o", "x.npy", "--truth", "m.npz")
    tenfold("reconstruct", "m.npz", "-o", "means.npy")
    x, means = np.load("x.npy"), np.load("means.npy")
    variances = {"poisson": means, "bernoulli": means * (1 - means), "negative-binomial=2": means + means**2 / 2}
    assert abs(np.sum(x - means)) < 4 * np.linalg.norm(x - means)
    assert loss == "gamma" or np.sum((x - means) ** 2) == pytest.approx(variances[loss].sum(), rel=0.1)


@pytest.mark.parametrize(
    ("options", "entry", "cause"),
    [
        ("--loss poisson", -1, "the entry at (2, 1, 3) is -1"),
        ("--loss bernoulli", 0.5, "only 0 and 1"),
        ("--loss gamma", 0, "all above 0"),
        ("--loss poisson", 1j, "needs real data"),
        ("--loss poisson --center 0", 1, "--center"),
        ("--loss negative-binomial", 1, "negative-binomial"),
        ("--loss normal", 1, "poisson"),
        ("--weights negative.npy", 1, "negative.npy"),
        ("--weights short.npy", 1, "short.npy"),
    ],
)
def test_bad_input_is_refused(options, entry, cause):
    x = np.ones((3, 4, 5), np.result_type(entry, float))
    x[2, 1, 3] = entry
    np.save("x.npy", x)
    np.save("negative.npy", [1, 1, -1.0, 1, 1])
    np.save("short.npy", np.ones((4, 2)))
    words = ["cp", "x.npy", "--rank", 1, *options.split(), "-o", "m.npz"]
    assert cause in complaint(*words, processes=3 if entry == -1 else 1) and not Path("m.npz").exists()
    assert attempt("info", "x.npy").returncode == 0
