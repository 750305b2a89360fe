"""New samples' scores, against least squares and a general optimiser on each sample alone."""

import csv
from pathlib import Path

import numpy as np
import pytest
from losses import deviances, draw
from program import complaint, tenfold
from reference import cp_tensor, distance, model_tensor, noise, read_model
from scipy.optimize import minimize, nnls


def basis(mode, path="old.npz"):
    """The tensor that each unit score gives, as rows."""
    model = {name: array for name, array in read_model(path).items() if name not in ("meta", "factors", "cores")}
    np.savez("basis.npz", **model | {f"factor_{mode}": np.eye(model[f"factor_{mode}"].shape[1])})
    return np.moveaxis(model_tensor("basis.npz"), mode, 0).reshape(model[f"factor_{mode}"].shape[1], -1)


def split(rng, mode, count, dtype="float64"):
    shape = [9, 11, 13]
    shape[mode] += 20 + count
    x = cp_tensor([noise(rng, (n, 3), dtype) for n in shape]) + 0.01 * noise(rng, shape, dtype)
    new, old = np.split(x.astype(dtype), [count], mode)
    np.save("old.npy", old)
    return new


@pytest.mark.parametrize(
    ("job", "mode", "dtype", "gaps", "storage", "processes"),
    [
        ("cp --rank 3", 1, "complex128", 0, "stream", 3),
        ("cp --rank 3", 0, "complex64", 0.3, "dense", 1),
        ("cp --rank 3", 2, "float64", 0.5, "sparse", 2),
        ("tucker --ranks 3,4,3", 1, "complex128", 0, "sparse", 1),
        ("tucker --ranks 3,3,3", 2, "float32", 0.2, "stream", 4),
        ("tucker --error 0.05 --pack", 0, "float64", 0, "dense", 2),
        ("btd --blocks 2x2x2,1x1x1", 1, "float64", 0, "dense", 1),
        ("ll1 --blocks 1,1,1", 2, "float64", 0.2, "dense", 1),
    ],
)
def test_scores_are_those_of_least_squares(rng, job, mode, dtype, gaps, storage, processes):
    new = split(rng, mode, 3, dtype)
    new[rng.random(new.shape) < gaps] = np.nan
    np.save("new.npy", new)
    command, *options = job.split()
    tenfold(command, "old.npy", *options, "-o", "fitted.npz")
    tenfold("convert", "fitted.npz", "-o", "old.npz")
    source = ["new.npy", "--storage", storage, "--unlisted", "missing" if gaps else "zero"]
    found = tenfold("project", "fitted.npz", *source, "--along", mode, "-o", "new.npz", processes=processes)
    design, trained = basis(mode), read_model("old.npz")[f"factor_{mode}"]
    samples = np.moveaxis(new, mode, 0).reshape(3, -1)
    meant = np.array([np.linalg.lstsq(design[:, x == x].T, x[x == x], rcond=None)[0] for x in samples])
    assert distance(read_model("new.npz")[f"factor_{mode}"], meant) < (1e-3 if gaps else 1e-5)
    assert found["slice_residuals"] == pytest.approx(np.nansum(abs(samples - meant @ design) ** 2, 1), rel=2e-3)
    assert found["leverage"] == pytest.approx(np.sum(abs(meant @ np.linalg.pinv(trained)) ** 2, 1), rel=2e-3)
    assert np.array_equal(
        read_model("new.npz")[f"factor_{(mode + 1) % 3}"], read_model("old.npz")[f"factor_{(mode + 1) % 3}"]
    )


@pytest.mark.parametrize(
    "options", ["--center 0 --scale 2", "--center 1 --scale 0", "--constraint nonneg,0:sparse,2:smooth", "--ridge 0.2"]
)
def test_the_trained_samples_get_their_own_scores(rng, options):
    np.save("old.npy", draw(rng, "squares"))
    fitted = tenfold("cp", "old.npy", "--rank", 2, *options.split(), "--tol", 1e-12, "-o", "old.npz")
    found = tenfold("project", "old.npz", "old.npy", "-o", "new.npz", processes=2)
    old, new = read_model("old.npz"), read_model("new.npz")
    assert distance(new["factor_0"], old["factor_0"]) < (0.03 if "sparse" in options else 1e-4)
    assert found["relative_error"] == pytest.approx(fitted["relative_error"], rel=0.01)
    assert all(np.allclose(new.get(name, 0), old.get(name, 0)) for name in ("offset", "scale"))


@pytest.mark.parametrize("loss", ["poisson", "gamma", "huber=0.5", "squares"])
def test_scores_follow_the_loss_and_the_sign(rng, loss):
    x = draw(rng, loss, (24, 7, 13))
    np.save("old.npy", x[4:])
    np.save("new.npy", new := x[:4] * ([[[-1]], [[1]], [[1]], [[1]]] if loss == "squares" else 1))
    tenfold("cp", "old.npy", "--rank", 3, "--loss", loss, "--constraint", "nonneg", "-o", "old.npz")
    tenfold("project", "old.npz", "new.npy", "-o", "new.npz", processes=2)
    design = basis(0)
    for sample, scores in zip(new.reshape(4, -1), read_model("new.npz")["factor_0"], strict=True):

        def deviance(a, sample=sample):
            return deviances(loss, sample, a @ design).sum()

        start = nnls(design.T, sample)[0] + 0.01
        assert scores.min() >= 0 and deviance(scores) < minimize(deviance, start, bounds=[(1e-9, None)] * 3).fun * (
            1 + 1e-7
        )


def test_samples_that_do_not_belong_stand_out(rng):
    new = split(rng, 0, 6)
    new[1] += 0.2 * rng.standard_normal(new[1].shape)
    new[3] = 30 * model_tensor_of_first(new)
    new[4, 1:], new[4, 0, 1:], new[5] = np.nan, np.nan, np.nan
    np.save("new.npy", new)
    tenfold("cp", "old.npy", "--rank", 3, "-o", "old.npz")
    found = tenfold("project", "old.npz", "new.npy", "-o", "new.npz")
    assert found["outliers"] == [1, 3] and 0.7 < found["slice_ratios"][0] < 1.4 and found["slice_ratios"][1] > 100
    assert np.allclose(read_model("new.npz")["factor_0"][5], read_model("old.npz")["factor_0"].mean(0))


def model_tensor_of_first(new):
    u, s, v = np.linalg.svd(new[0], full_matrices=False)
    return u[:, :3] * s[:3] @ v[:3]


def write_table(path, x, patients, order=(0, 1, 2)):
    names, labels = ["patient", "marker", "hour"], [patients, [f"m{j:02}" for j in range(11)], range(13)]
    rows = [[*(labels[n][index[n]] for n in order), x[index]] for index in np.ndindex(x.shape)]
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([[*(names[n] for n in order), "level"], *rows])


def test_labels_pair_and_one_sample_needs_no_mode(rng):
    new = split(rng, 0, 2)
    write_table("old.csv", np.load("old.npy"), [f"p{i}" for i in range(29)])
    write_table("new.csv", new, ["p3", "q"], (2, 0, 1))
    np.save("lone.npy", new[1])
    tenfold("cp", "old.csv", "--rank", 3, "--center", "marker", "-o", "old.npz")
    assert tenfold("project", "old.npz", "new.csv", "--along", "patient", "-o", "new.npz")["labels"] == ["p3", "q"]
    tenfold("project", "old.npz", "lone.npy", "-o", "lone.npz", processes=2)
    both, lone = read_model("new.npz"), read_model("lone.npz")
    assert np.allclose(both["factor_0"][1:], lone["factor_0"]) and np.allclose(
        both["offset"], new.mean(1, keepdims=True)
    )
    Path("odd.csv").write_text(Path("new.csv").read_text().replace("m07", "other"))
    np.save("short.npy", new[:, 1:])
    assert "other" in complaint("project", "old.npz", "odd.csv")
    assert "short.npy: the shapes differ" in complaint("project", "old.npz", "short.npy", processes=2)
    assert "would replace" in complaint("project", "old.npz", "lone.npy", "-o", "old.npz")


@pytest.mark.parametrize("scaling", ["--standardize 0", "--scale 0", "--center 1"])
def test_an_entry_of_no_weight_is_left_out_of_its_sample_s_scaling(rng, scaling):
    new = split(rng, 0, 3)
    tenfold("cp", "old.npy", "--rank", 3, *scaling.split(), "-o", "old.npz")
    is_hidden = rng.random(new.shape) < 0.05
    np.save("weights.npy", 1.0 - is_hidden)
    np.save("spoilt.npy", np.where(is_hidden, 1e6, new))
    np.save("holed.npy", np.where(is_hidden, np.nan, new))
    tenfold("project", "old.npz", "spoilt.npy", "--weights", "weights.npy", "-o", "weighted.npz", processes=2)
    tenfold("project", "old.npz", "holed.npy", "-o", "holed.npz")
    found, expected = read_model("weighted.npz"), read_model("holed.npz")
    for name in {"factor_0", "offset", "scale"} & set(expected):
        assert found[name] == pytest.approx(expected[name], rel=1e-6), name


def test_a_model_that_is_saved_again_without_its_meta_keeps_its_scaling(rng):
    np.save("x.npy", 5 + rng.random((7, 6, 5)) * np.arange(1, 6))
    tenfold("cp", "x.npy", "--rank", 2, "--standardize", 2, "-o", "whole.npz")
    with np.load("whole.npz") as model:
        arrays = {name: model[name] for name in model.files if name != "meta"}
    np.savez("bare.npz", **arrays)
    np.savez("other.npz", **arrays | {"offset": 3.0, "scale": 2.0})
    for name in "whole", "bare", "other":
        tenfold("reconstruct", f"{name}.npz", "-o", f"{name}.npy")
    assert np.array_equal(np.load("bare.npy"), np.load("whole.npy"))
    assert np.allclose(arrays["offset"] + arrays["scale"] * np.load("other.npy"), np.load("whole.npy"))
