"""Unimodal CP factors, and non-negative Tucker models."""

import numpy as np
import pytest
from program import complaint, tenfold
from reference import cp_tensor, distance, model_tensor, noise, read_model, tucker_tensor, unfolded, write_cp


def has_one_peak(factor):
    steps = np.diff(factor, axis=0)
    return np.all(np.where(np.arange(len(steps))[:, None] < factor.argmax(0), steps >= 0, steps <= 0))


def peaks(length, centres):
    return np.exp(-(((np.linspace(0, 1, length)[:, None] - centres) / 0.15) ** 2))


@pytest.mark.parametrize(
    ("options", "missing", "processes"),
    [
        ("", 0, 1),
        ("--constraint nonneg --grid 1x5x1", 0.3, 5),
        ("--constraint 1:smooth=0.01 --storage stream --dtype float32", 0.1, 2),
        ("--constraint nonneg --constraint 1:sparse=0.001 --storage sparse --unlisted missing", 0.6, 3),
    ],
)
def test_unimodal_profiles_are_nearer_the_truth_than_free_ones(rng, options, missing, processes):
    truth = [rng.random((9, 3)), peaks(41, [0.25, 0.5, 0.9]), rng.random((8, 3))]
    tensor = cp_tensor(truth) + 0.05 * noise(rng, (9, 41, 8))
    np.save("x.npy", np.where(rng.random(tensor.shape) < missing, np.nan, tensor))
    summary = tenfold(
        "cp",
        "x.npy",
        "--rank",
        3,
        "--constraint",
        "1:unimodal",
        *options.split(),
        "-o",
        "model.npz",
        processes=processes,
    )
    tenfold("cp", "x.npy", "--rank", 3, "-o", "free.npz")
    assert has_one_peak(read_model("model.npz")["factors"][1])
    assert summary["relative_error"] == pytest.approx(distance(model_tensor("model.npz"), np.load("x.npy")), rel=1e-5)
    assert distance(model_tensor("model.npz"), cp_tensor(truth)) < distance(model_tensor("free.npz"), cp_tensor(truth))


@pytest.mark.parametrize("missing", [0, 0.3])
def test_unimodal_sweeps_never_rise_on_noise_whatever_the_grid(rng, missing):
    np.save("x.npy", np.where(rng.random((7, 11, 3)) < missing, np.nan, noise(rng, (7, 11, 3))))
    write_cp("start.npz", [noise(rng, (n, 3)) for n in (7, 11, 3)])
    words = [
        "cp",
        "x.npy",
        "--rank",
        3,
        "--constraint",
        "unimodal",
        "--method",
        "als",
        "--init",
        "start.npz",
        "--tol",
        0,
        "--max-iters",
        9,
    ]
    alone, shared = tenfold(*words), tenfold(*words, "--grid", "1x1x4", "-o", "model.npz", processes=4)
    assert np.all(np.diff(alone["history"]) <= 1e-12) and shared["history"] == pytest.approx(alone["history"], rel=1e-7)
    assert all(map(has_one_peak, read_model("model.npz")["factors"]))


@pytest.mark.parametrize(
    ("shape", "ranks", "options", "missing", "processes"),
    [
        ((19, 17, 13), (3, 4, 2), "", 0, 1),
        ((19, 17, 13), (3, 4, 2), "--storage stream --dtype float32", 0.3, 3),
        ((11, 9, 3, 8), (2, 3, 2, 2), "--grid 1x1x5x1 --init random --starts 2", 0, 5),
        ((23, 19), (3, 3), "--storage sparse --unlisted missing", 0.2, 2),
    ],
)
def test_a_nonnegative_tucker_model_reaches_the_noise(rng, shape, ranks, options, missing, processes):
    signal = tucker_tensor(rng.random(ranks) ** 2, [rng.random(sides) ** 3 for sides in zip(shape, ranks, strict=True)])
    tensor = np.where(rng.random(shape) < missing, np.nan, signal + 0.02 * signal.std() * noise(rng, shape))
    np.save("x.npy", tensor)
    words = ["--ranks", ",".join(map(str, ranks)), "--constraint", "nonneg", *options.split()]
    summary = tenfold("tucker", "x.npy", *words, "-o", "model.npz", processes=processes)
    model = read_model("model.npz")
    assert min(part.min() for part in (model["core"], *model["factors"])) >= 0
    assert (
        distance(signal, tensor)
        > summary["relative_error"]
        == pytest.approx(distance(model_tensor("model.npz"), tensor), rel=1e-4)
    )


@pytest.mark.parametrize("modes", ["", "0:"])
def test_nonnegative_tucker_ends_where_no_feasible_step_descends(rng, modes):
    tensor = 0.5 + noise(rng, (8, 7, 9))
    np.save("x.npy", tensor)
    tenfold(
        "tucker",
        "x.npy",
        "--ranks",
        "2,3,2",
        "--constraint",
        modes + "nonneg",
        "--tol",
        1e-13,
        "-o",
        "model.npz",
        processes=2,
    )
    model = read_model("model.npz")
    core, factors, residual = model["core"], model["factors"], tensor - model_tensor("model.npz")
    descents = [(core, tucker_tensor(residual, [factor.T for factor in factors]), not modes)]
    for n, factor in enumerate(factors):
        others = tucker_tensor(core, [np.eye(core.shape[n]) if k == n else a for k, a in enumerate(factors)])
        descents.append((factor, unfolded(residual, n) @ unfolded(others, n).T, n == 0 or not modes))
    for part, descent, is_bounded in descents:
        assert not is_bounded or part.min() >= 0
        assert np.abs(np.where((part == 0) & is_bounded, np.maximum(descent, 0), descent)).max() < 1e-3
    assert not modes or min(core.min(), factors[1].min()) < 0


def test_nonnegative_tucker_goes_on_from_a_checkpoint_and_from_its_model(rng):
    np.save("x.npy", rng.random((9, 8, 7)))
    words = ["tucker", "x.npy", "--ranks", "3,3,2", "--constraint", "nonneg", "--tol", 0, "--max-iters"]
    start = ["--init", "svd"]
    early = tenfold(*words, 4, *start, "--checkpoint", "state.npz", "-o", "model.npz", processes=2)
    resumed = tenfold(*words, 9, *start, "--checkpoint", "state.npz", processes=3)
    assert resumed["history"] == pytest.approx(tenfold(*words, 9, *start)["history"], rel=1e-6)
    assert tenfold(*words, 1, "--init", "model.npz")["relative_error"] <= early["relative_error"]


@pytest.mark.parametrize(
    ("line", "naming"),
    [
        ("cp --rank 2 --constraint unimodal --dtype complex64", "no order"),
        ("cp --rank 2 --constraint 1:unimodal --constraint 1:orthogonal", "both orthogonal and unimodal"),
        ("cp --rank 2 --constraint 1:unimodal --constraint sparse", "nonneg too"),
        ("cp --rank 2 --constraint 1:unimodal --init start.npz --fix 1", "not unimodal"),
        ("ll1 --blocks 2 --constraint unimodal", "only: nonneg"),
        ("tucker --ranks 2,2,2 --constraint smooth", "only: nonneg"),
        ("tucker --error 0.1 --constraint nonneg", "needs --ranks"),
        ("tucker --ranks 2,2,2 --constraint nonneg --method hooi", "cannot honour"),
    ],
)
def test_refusals(rng, line, naming):
    np.save("x.npy", rng.random((5, 9, 4)))
    write_cp("start.npz", [noise(rng, (n, 2)) for n in (5, 9, 4)])
    assert naming in complaint(*line.split(), "x.npy")
