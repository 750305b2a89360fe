"""CP under constraints and with fixed factors, judged by the objective that docs/constraints.md states."""

import numpy as np
import pytest
from program import complaint, tenfold
from reference import cp_tensor, distance, model_tensor, noise, read_model, write_cp

SHAPE = (13, 11, 9)


def fit(tensor, *words, **settings):
    np.save("x.npy", tensor)
    return tenfold("cp", "x.npy", *words, "-o", "m.npz", **settings), read_model("m.npz")


def noisy(rng, tensor, level):
    return tensor + level * np.std(tensor) * noise(rng, tensor.shape, tensor.dtype.name)


def positive_tensor(rng, dtype="float64"):
    factors = [rng.random((length, 3)) ** 3 for length in SHAPE]
    if dtype.startswith("complex"):
        factors = [factor * np.exp(1j * rng.random(factor.shape)) for factor in factors]
    return noisy(rng, cp_tensor(factors).astype(dtype), 0.2)


def clauses(constraints):
    for clause in constraints.split(","):
        mode, _, rest = clause.rpartition(":")
        kind, _, weight = rest.partition("=")
        for n in [int(mode)] if mode else range(len(SHAPE)):
            yield n, kind, float(weight or 0.1)


def objective(tensor, factors, weights, constraints):
    norms = [np.linalg.norm(factor, axis=0) for factor in factors]
    weights = weights * np.prod(norms, axis=0)
    factors = [factor / norm for factor, norm in zip(factors, norms, strict=True)]
    scale = np.sqrt(np.nanmean(np.abs(tensor) ** 2) * tensor.size)
    total = distance(cp_tensor(factors, weights), tensor) ** 2
    for n, kind, weight in clauses(constraints):
        columns = factors[n] * weights / scale
        if kind == "sparse":
            total += 2 * weight * np.abs(columns).sum() / np.sqrt(columns.size)
        if kind == "smooth":
            total += weight * np.linalg.norm(np.diff(columns, 2, axis=0)) ** 2
    return np.sqrt(total)


def made_feasible(factors, constraints):
    factors = list(factors)
    for n, kind, _ in clauses(constraints):
        if kind == "nonneg":
            factors[n] = np.maximum(factors[n], 0)
        if kind == "orthogonal":
            left, _, right = np.linalg.svd(factors[n], full_matrices=False)
            factors[n] = left @ right
    return factors


@pytest.mark.parametrize(
    ("constraints", "dtype", "missing", "processes"),
    [
        ("nonneg", "float64", 0, 1),
        ("sparse", "float64", 0.3, 1),
        ("nonneg,0:sparse=0.2,0:smooth,2:smooth=1", "float64", 0, 4),
        ("1:nonneg,0:sparse,2:smooth", "float64", 0.5, 3),
        ("2:orthogonal,0:sparse,1:nonneg,1:smooth", "float64", 0.3, 2),
        ("orthogonal", "complex128", 0, 1),
        ("0:sparse,0:smooth,1:orthogonal", "complex128", 0.3, 1),
    ],
)
def test_the_model_is_a_feasible_minimum_of_the_stated_objective(rng, constraints, dtype, missing, processes):
    tensor = np.where(rng.random(SHAPE) < missing, np.nan, positive_tensor(rng, dtype))
    words = "--rank", 3, "--constraint", constraints, "--ridge", 0, "--tol", 1e-13
    summary, model = fit(tensor, *words, processes=processes)
    factors, weights = model["factors"], model["weights"]
    least = objective(tensor, factors, weights, constraints)
    assert summary["stop"] == "tol" and weights.min() > 0
    assert summary.get("objective", summary["relative_error"]) == pytest.approx(least, rel=1e-9)
    for n, kind, _ in clauses(constraints):
        assert kind != "nonneg" or factors[n].min() >= 0
        assert kind != "sparse" or (factors[n] == 0).any()
        assert kind != "orthogonal" or np.allclose(factors[n].conj().T @ factors[n], np.eye(3), atol=1e-13)
    for n, factor in enumerate(factors):
        for place in np.ndindex(factor.shape):
            for step in (1e-4, -1e-4, 1e-4j, -1e-4j)[: 4 if dtype.startswith("complex") else 2]:
                moved = [each.copy() for each in factors]
                moved[n][place] += step
                assert objective(tensor, made_feasible(moved, constraints), weights, constraints) > least - 1e-11


@pytest.mark.parametrize(("scale", "dtype"), [(1e-200, "float64"), (1e25, "float64"), (1e7, "float32")])
def test_weights_do_not_depend_on_units(rng, scale, dtype):
    tensor = positive_tensor(rng)
    words = ("--rank", 3, "--constraint", "0:sparse", "--constraint", "1:smooth", "--tol", 1e-9)
    _, plain = fit(tensor, *words)
    _, scaled = fit(np.asfortranarray(scale * tensor, dtype), *words)
    assert np.allclose(scaled["weights"] / scale, plain["weights"], rtol=2e-3)
    assert np.array_equal(scaled["factors"][0] == 0, plain["factors"][0] == 0)


def test_moving_the_start_s_scale_between_modes_changes_nothing(rng):
    tensor = positive_tensor(rng)
    factors = [rng.random((length, 3)) for length in SHAPE]
    models = []
    for scale in (1, 1e-40):
        write_cp("start.npz", [factors[0] * scale, factors[1] / scale, factors[2]])
        fit(tensor, "--rank", 3, "--constraint", "0:sparse,0:smooth", "--init", "start.npz", "--max-iters", 5)
        models.append(model_tensor("m.npz"))
    assert distance(*models) < 1e-10


@pytest.mark.parametrize("method", ["auto", "als"])
def test_the_error_never_rises_under_hard_constraints(rng, method):
    summary, _ = fit(positive_tensor(rng), "--rank", 6, "--constraint", "nonneg", "--method", method, "--init", "svd")
    assert len(summary["history"]) > 10 and np.diff(summary["history"]).max() < 1e-12


def test_a_model_of_no_iterations_is_feasible(rng):
    write_cp("start.npz", [noise(rng, (length, 3)) for length in SHAPE])
    words = ("--constraint", "0:nonneg,1:orthogonal", "--init", "start.npz", "--max-iters", 0)
    _, model = fit(positive_tensor(rng), "--rank", 3, *words)
    assert model["factors"][0].min() >= 0 and np.allclose(model["factors"][1].T @ model["factors"][1], np.eye(3))


def test_exact_nonnegative_data_is_fitted_to_rounding_level(rng):
    tensor = cp_tensor([rng.random((length, 4)) * (rng.random((length, 4)) < 0.7) for length in SHAPE])
    summary, _ = fit(tensor, "--rank", 4, "--constraint", "nonneg")
    assert summary["relative_error"] < 1e-12 and "warnings" not in summary


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_fixed_factors_keep_their_order_and_signs(rng, dtype):
    known = [noise(rng, (length, 3), dtype) for length in SHAPE]
    tensor = noisy(rng, cp_tensor(known, np.array([1, 5, 2])), 0.1)
    write_cp("known.npz", [known[0], 0 * known[1], known[2]], np.array([-1.0, 0, 1]))
    _, model = fit(tensor, "--rank", 3, "--init", "known.npz", "--fix", "0,2", "--starts", 2, processes=2)
    for n in (0, 2):
        assert np.allclose(model["factors"][n], known[n] / np.linalg.norm(known[n], axis=0), rtol=0, atol=1e-14)
    design = np.einsum("ir,kr->ikr", known[0], known[2]).reshape(-1, 3)
    scores = np.linalg.lstsq(design, tensor.transpose(0, 2, 1).reshape(len(design), -1), rcond=None)[0].T
    assert distance(model_tensor("m.npz"), cp_tensor([known[0], scores, known[2]])) < 1e-10


def test_fixed_factors_score_another_number_of_samples(rng):
    known = [noise(rng, (length, 3)) for length in SHAPE]
    write_cp("known.npz", known)
    samples = cp_tensor([noise(rng, (2, 3)), *known[1:]])
    fit(samples, "--rank", 3, "--init", "known.npz", "--fix", "1,2", "--grid", "3x1x1", processes=3)
    assert distance(model_tensor("m.npz"), samples) < 1e-10
    assert "it is 2x11x9, and the model is 13x11x9" in complaint(
        "cp", "x.npy", "--rank", 3, "--init", "known.npz", "--fix", "0,1"
    )


def test_with_every_factor_fixed_the_weights_are_fitted(rng):
    known = [np.linalg.qr(noise(rng, (length, 3)))[0] for length in SHAPE]
    write_cp("known.npz", known)
    summary, model = fit(cp_tensor(known, np.array([2, -1, 7])), "--rank", 3, "--init", "known.npz", "--fix", "0,1,2")
    assert np.allclose(model["weights"], [2, 0, 7]) and summary["collapsed"] == [1]
    assert all(np.allclose(kept, given) for kept, given in zip(model["factors"], known, strict=True))


@pytest.mark.parametrize(("sign", "constraint"), [(-1, "nonneg"), (1, "sparse=100")])
def test_components_that_collapse_are_reported(rng, sign, constraint):
    summary, model = fit(sign * rng.random(SHAPE), "--rank", 2, "--constraint", constraint)
    assert summary["collapsed"] == [0, 1] and "components 0, 1 collapsed" in summary["warnings"][0]
    assert not model["weights"].any() and summary["relative_error"] == pytest.approx(1)
    assert np.allclose(np.linalg.norm(model["factors"][0], axis=0), 1)


def test_a_degenerate_fit_is_reported_and_a_collinear_one_is_not(rng):
    a, b = zip(*[np.hsplit(np.linalg.qr(noise(rng, (length, 2)))[0], 2) for length in SHAPE], strict=True)
    on_the_border = sum(cp_tensor([b[n] if n == odd else a[n] for n in range(3)]) for odd in range(3))
    summary, _ = fit(on_the_border, "--rank", 2, "--target-error", 0.01)
    assert summary["degenerate"] == [0, 1] and any("degenerate" in warning for warning in summary["warnings"])
    summary, _ = fit(cp_tensor([np.hstack([a[n], a[n] + 0.2 * b[n]]) for n in range(3)]), "--rank", 2)
    assert "degenerate" not in summary


@pytest.mark.parametrize(("constraints", "missing"), [("nonneg,0:smooth,1:sparse", 0), ("1:orthogonal", 0.4)])
def test_a_resumed_run_ends_where_an_unbroken_one_does(rng, constraints, missing):
    tensor = np.where(rng.random(SHAPE) < missing, np.nan, positive_tensor(rng))
    words = ("--rank", 4, "--constraint", constraints, "--tol", 0)
    whole, _ = fit(tensor, *words, "--max-iters", 9)
    expected = model_tensor("m.npz")
    fit(tensor, *words, "--max-iters", 4, "--checkpoint", "state.npz")
    resumed, _ = fit(tensor, *words, "--max-iters", 9, "--checkpoint", "state.npz", processes=3)
    assert resumed["resumed_from"] == 4 and resumed["history"] == pytest.approx(whole["history"], rel=1e-9)
    assert distance(model_tensor("m.npz"), expected) < 1e-9


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--constraint positive", "'positive' is not one of"),
        ("--constraint nonneg,", "'' is not one of"),
        ("--constraint 3:nonneg", "no mode 3"),
        ("--constraint first:nonneg", "'first' is not a mode"),
        ("--constraint nonneg=2", "takes no weight"),
        ("--constraint sparse=-1", "the weight must be"),
        ("--constraint smooth=nan", "the weight must be"),
        ("--constraint sparse --constraint 1:sparse=2", "mode 1 is already sparse"),
        ("--constraint 2:smooth", "at least 3 entries"),
        ("--constraint orthogonal", "mode 2 has a length of 2"),
        ("--constraint 0:orthogonal --constraint nonneg", "both orthogonal and nonneg"),
        ("--constraint smooth --constraint 1:orthogonal", "both orthogonal and smooth"),
        ("--constraint nonneg --dtype complex64", "complex"),
        ("--constraint nonneg --method lbfgs", "lbfgs cannot honour --constraint"),
        ("--fix 1", "--fix needs a model"),
        ("--fix 3 --init known.npz", "no mode 3"),
        ("--fix 1 --init known.npz --method gn", "gn cannot honour --fix"),
        ("--fix 1 --init known.npz --constraint 1:orthogonal", "which is not orthogonal"),
        ("--fix 2 --init known.npz", "column 0 is all zeros"),
    ],
)
def test_what_cannot_be_met_is_refused_by_name(rng, words, cause):
    np.save("x.npy", rng.random((5, 4, 2)))
    write_cp("known.npz", [rng.random((5, 3)), rng.random((4, 3)), np.zeros((2, 3))])
    assert cause in complaint("cp", "x.npy", "--rank", 3, *words.split())


def test_a_fault_that_one_process_sees_ends_them_all(rng):
    np.save("x.npy", rng.random((6, 4, 2)))
    write_cp("known.npz", [np.arange(4.5, -1, -1)[:, None], np.ones((4, 1)), np.ones((2, 1))])
    words = ("--init", "known.npz", "--fix", 0, "--constraint", "nonneg", "--grid", "3x1x1")
    assert "which is not nonneg" in complaint("cp", "x.npy", "--rank", 1, *words, processes=3)


def test_a_resumed_run_takes_its_constraints_in_any_order(rng):
    np.save("x.npy", rng.random((4, 5, 6)))
    job = ("cp", "x.npy", "--rank", 2, "--checkpoint", "state.npz", "--max-iters", 3, "--constraint")
    first = tenfold(*job, "0:nonneg,1:smooth")
    assert tenfold(*job, "1:smooth", "--constraint", "0:nonneg")["resumed_from"] == first["iterations"]
    assert "another problem" in complaint(*job, "0:nonneg")
