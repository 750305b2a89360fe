"""Residuals and leverage by slice, models of different samples, and split halves."""

from pathlib import Path

import numpy as np
import pytest
from program import attempt, complaint, tenfold
from reference import cp_tensor, model_tensor, noise, read_model, tucker_tensor, write_cp


@pytest.mark.parametrize(
    ("job", "dtype", "unit", "storage", "processes"),
    [
        ("cp --rank 3", "float64", 1, "dense", 5),
        ("cp --rank 2 --center 2", "complex128", 1e-140, "stream", 2),
        ("tucker --ranks 2,3,2", "float32", 1, "stream", 1),
        ("btd --blocks 2x2x1,1x1x1", "float64", 1, "sparse", 3),
    ],
)
def test_each_slice_gets_its_residual_and_leverage(rng, job, dtype, unit, storage, processes):
    tensor = unit * noise(rng, (7, 11, 5), dtype)
    tensor[rng.random(tensor.shape) < 0.2] = tensor[:, 3] = np.nan
    np.save("x.npy", tensor)
    command, *options = job.split()
    tenfold(command, "x.npy", *options, "--max-iters", 2, "--init", "random", "-o", "model.npz")
    tenfold("reconstruct", "model.npz", "-o", "fitted.npy")
    words = ["model.npz", "x.npy", "--by", 1, "--storage", storage, "--unlisted", "missing"]
    summary = tenfold("compare", *words, processes=processes)
    model = read_model("model.npz")
    residuals, squares = (
        np.nansum(np.abs(x) ** 2, (0, 2)) for x in (tensor - np.load("fitted.npy"), tensor - model.get("offset", 0))
    )
    scores = model["factors"][1]
    np.testing.assert_allclose(summary["slice_residuals"], residuals, rtol=1e-5)
    np.testing.assert_allclose(summary["slice_errors"], np.sqrt(residuals / np.where(squares, squares, 1)), rtol=1e-5)
    np.testing.assert_allclose(summary["leverage"], np.diag(scores @ np.linalg.pinv(scores)).real, atol=1e-6)


def test_outliers_of_both_kinds_are_named(rng):
    factors = [1 + rng.random((n, 3)) for n in (27, 15, 16)]
    write_cp("exact.npz", factors)
    np.save("exact.npy", cp_tensor(factors))
    factors[0][5, 1] = 12
    write_cp("model.npz", factors)
    tensor = cp_tensor(factors) + 0.1 * noise(rng, (27, 15, 16))
    tensor[20] += 0.2 * noise(rng, (15, 16))
    rows = (f"s{i:02},{j},{k},{value}" for (i, j, k), value in np.ndenumerate(tensor))
    Path("x.csv").write_text("\n".join(["sample,b,c,value", *rows]))
    summary = tenfold("compare", "model.npz", "x.csv", "--by", "sample", processes=2)
    assert [summary["labels"][i] for i in summary["outliers"]] == ["s05", "s20"] and summary["by"] == 0
    assert tenfold("compare", "exact.npz", "exact.npy", "--by", 0)["outliers"] == []
    assert "5, 20\n" in attempt("compare", "model.npz", "x.csv", "--by", 0).stdout


@pytest.mark.parametrize("skipped", [(0,), (0, 2)])
@pytest.mark.parametrize("ranks", [[(1, 1, 1, 1)] * 3, [(2, 2, 3, 2), (3, 2, 1, 2)]], ids=["cp", "btd"])
def test_skipped_modes_leave_the_cosine_of_the_rest(rng, ranks, skipped):
    grams = []
    for name, length in ("a", 7), ("b", 5):
        shape = [length if mode in skipped else 6 for mode in range(4)]
        terms = [
            (noise(rng, size, "complex128"), [noise(rng, sides) for sides in zip(shape, size, strict=True)])
            for size in ranks
        ]
        factors = [np.hstack([term[1][mode] for term in terms]) for mode in range(4)]
        entries = (
            {f"core_{r}": core for r, (core, _) in enumerate(terms)} if len(ranks) == 2 else {"weights": np.ones(3)}
        )
        np.savez(f"{name}.npz", **entries, **{f"factor_{mode}": factor for mode, factor in enumerate(factors)})
        slices = [
            np.moveaxis(tucker_tensor(*term), skipped, range(len(skipped))).reshape(length ** len(skipped), -1)
            for term in terms
        ]
        grams.append([rows.T @ rows.conj() / np.linalg.norm(rows @ rows.conj().T) for rows in slices])
    summary = tenfold("compare", "a.npz", "b.npz", "--skip", ",".join(map(str, skipped)), processes=3)
    cosines = [np.sqrt(abs(np.vdot(grams[0][r], grams[1][s]))) for r, s in enumerate(summary["permutation"])]
    assert summary["match_score"] == pytest.approx(np.mean(cosines))


@pytest.mark.parametrize(
    ("options", "processes"),
    [("--grid 1x5x1", 5), ("--storage stream --constraint nonneg", 2), ("--storage sparse --unlisted missing", 3)],
)
@pytest.mark.slow
def test_split_halves_are_the_fits_of_the_even_and_the_odd_indices(rng, options, processes):
    tensor = cp_tensor([rng.random((n, 2)) ** 2 for n in (9, 13, 8)]) + 0.02 * noise(rng, (9, 13, 8))
    tensor[rng.random(tensor.shape) < 0.1] = np.nan
    np.save("x.npy", tensor)
    common = ["--method", "als", "--starts", 2, "--tol", 1e-11, *(["--constraint", "nonneg"] * ("nonneg" in options))]
    summary = tenfold(
        "rank",
        "x.npy",
        "--max-rank",
        2,
        "--split-half",
        1,
        *common,
        *options.split(),
        "-o",
        "m.npz",
        processes=processes,
    )
    assert summary["relative_error"] == pytest.approx(
        np.sqrt(np.nansum((tensor - model_tensor("m.npz")) ** 2) / np.nansum(tensor**2))
    )
    for row in summary["candidates"]:
        for parity in 0, 1:
            np.save("half.npy", tensor[:, parity::2])
            tenfold("cp", "half.npy", "--rank", row["rank"], *common, "-o", f"{parity}.npz")
        expected = tenfold("compare", "0.npz", "1.npz", "--skip", 1)["match_score"]
        assert 1 - row["split_half"] == pytest.approx(1 - expected, rel=1e-2)


def test_a_half_of_zeros_has_no_score_and_the_rest_is_kept(rng):
    tensor = noise(rng, (6, 5, 4))
    tensor[1::2] = 0
    np.save("x.npy", tensor)
    summary = tenfold("rank", "x.npy", "--max-rank", 1, "--split-half", 0, "--starts", 1)
    assert summary["candidates"][0]["split_half"] is None and "odd indices" in summary["warnings"][0]


def test_split_halves_go_on_from_a_checkpoint(rng):
    np.save("x.npy", cp_tensor([noise(rng, (n, 2)) for n in (9, 13, 8)]) + 0.1 * noise(rng, (9, 13, 8)))
    words = ["rank", "x.npy", "--max-rank", 2, "--split-half", 0, "--starts", 1, "--checkpoint", "state.npz"]
    first, second = tenfold(*words, processes=2), tenfold(*words, processes=3)
    assert [row["split_half"] for row in second["candidates"]] == pytest.approx(
        [row["split_half"] for row in first["candidates"]]
    )


@pytest.mark.parametrize(
    ("line", "naming"),
    [
        ("compare a.npz b.npz", "shapes differ"),
        ("compare a.npz b.npz --skip 1", "shapes differ"),
        ("compare a.npz b.npz --skip 0,1,2", "no mode to match"),
        ("compare a.npz b.npz --skip 3", "no mode 3"),
        ("compare a.npz a.npz --by 0", "two models take --skip"),
        ("compare a.npz x.npy --skip 0", "take --by"),
        ("compare a.npz x.npy --by time", "'time'"),
        ("rank x.npy --max-rank 2 --split-half 2", "single index"),
        ("rank x.npy --max-rank 3 --split-half 0 --constraint 0:orthogonal", "--split-half"),
    ],
)
def test_refusals(line, naming):
    for name, length in ("a", 4), ("b", 3):
        write_cp(f"{name}.npz", [np.ones((n, 2)) for n in (length, 5, 1)])
    np.save("x.npy", np.ones((4, 5, 1)))
    assert naming in complaint(*line.split())
