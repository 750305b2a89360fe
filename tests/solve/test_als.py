"""CP-ALS from a file to a model, and the commands around it."""

import numpy as np
import pytest
from program import tenfold
from reference import TYPES, cp_tensor, distance, model_tensor, noise, read_model, write_cp

ALS = ("cp", "x.npy", "--method", "als", "-o", "model.npz")


def planted(rng, shape, rank, dtype="float64"):
    return cp_tensor([noise(rng, (length, rank), dtype) for length in shape]).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_an_exact_fit_is_followed_to_rounding_level_with_true_errors(rng, dtype):
    tensor = planted(rng, (13, 11, 7), 3, dtype)
    np.save("x.npy", np.asfortranarray(tensor))
    epsilon = np.finfo(dtype).eps
    summary = tenfold(*ALS, "--rank", 3, "--init", "svd")
    assert summary["stop"] == "tol" and summary["dtype"] == dtype
    assert distance(model_tensor("model.npz"), tensor) < 30 * epsilon
    for iterations in (summary["iterations"] // 3, summary["iterations"] * 2 // 3):
        tenfold(*ALS, "--rank", 3, "--init", "svd", "--max-iters", iterations)
        true = distance(model_tensor("model.npz"), tensor)
        assert summary["history"][iterations - 1] == pytest.approx(true, rel=1e-3, abs=4 * epsilon)


@pytest.mark.parametrize("start", ["random", "svd"])
def test_a_seed_gives_one_model_on_any_grid_and_any_threads(rng, start):
    np.save("x.npy", noise(rng, (5, 40, 3), "complex128"))
    models = []
    for processes, layout in ((1, ("--threads", 3)), (4, ("--grid", "1x1x4")), (3, ())):
        tenfold(*ALS, "--rank", 4, "--init", start, "--max-iters", 5, "--seed", 8, *layout, processes=processes)
        models.append(read_model("model.npz"))
    for other in models[1:]:
        for ours, theirs in zip(models[0]["factors"], other["factors"], strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_a_rank_far_above_the_tensors_own_meets_singular_systems(rng):
    tensor = planted(rng, (2, 3, 2), 1)
    np.save("x.npy", tensor)
    tenfold(*ALS, "--rank", 9, processes=7)
    model = read_model("model.npz")
    assert distance(model_tensor("model.npz"), tensor) < 1e-12
    assert np.all(np.diff(model["weights"]) <= 0) and model["weights"][0] < 100 * np.linalg.norm(tensor)


@pytest.mark.parametrize("dtype, scale", [("float64", 2.0**-660), ("float64", 2.0**660), ("float32", 2.0**100)])
def test_units_do_not_matter(rng, dtype, scale):
    tensor = noise(rng, (6, 5, 4), dtype)
    results = []
    for values in (tensor, tensor * tensor.dtype.type(scale)):
        np.save("x.npy", values)
        results.append((tenfold(*ALS, "--rank", 2, "--max-iters", 6), read_model("model.npz")["weights"]))
    assert results[1][0]["history"] == pytest.approx(results[0][0]["history"], rel=1e-5)
    assert results[1][1] / scale == pytest.approx(results[0][1], rel=1e-5)


def test_a_start_of_any_scaling_is_kept_by_no_iterations(rng):
    factors = [noise(rng, (length, 2)) * scale for length, scale in ((6, 1e-150), (5, 1e150), (4, 1))]
    tensor = noise(rng, (6, 5, 4))
    np.save("x.npy", tensor)
    write_cp("start.npz", factors, np.array([-2.0, 3.0]))
    summary = tenfold(*ALS, "--rank", 2, "--init", "start.npz", "--max-iters", 0)
    np.testing.assert_allclose(model_tensor("model.npz"), model_tensor("start.npz"), atol=1e-12)
    assert summary["relative_error"] == pytest.approx(distance(model_tensor("start.npz"), tensor))


def test_a_generated_tensor_has_its_noise_and_collinearity_on_any_grid():
    job = ("generate", "cp", "--shape", "9x8x7", "--rank", 3, "--noise", 0.25, "--collinearity", 0.6, "--seed", 3)
    tenfold(*job, "-o", "x.npy", "--truth", "truth.npz")
    tenfold(*job, "-o", "y.npy", "--order", "F", processes=4)
    tensor, clean = np.load("x.npy"), model_tensor("truth.npz")
    np.testing.assert_allclose(np.load("y.npy"), tensor, atol=1e-13)
    assert distance(tensor, clean) == pytest.approx(0.25)
    for factor in read_model("truth.npz")["factors"]:
        np.testing.assert_allclose(abs(factor.T @ factor), 0.6 + 0.4 * np.eye(3), atol=1e-12)
    assert tenfold("info", "x.npy")["norm"] == pytest.approx(np.linalg.norm(tensor))
    tenfold("reconstruct", "truth.npz", "-o", "clean.npy", processes=3)
    np.testing.assert_allclose(np.load("clean.npy"), clean, atol=1e-13)
