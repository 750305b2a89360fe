"""PARAFAC2, against the direct fit in NumPy and on data that it has not seen."""

import csv
from pathlib import Path

import numpy as np
import pytest
from parts import drifting, joint_distance, naive_parafac2, save, save_coordinates, slices_of, values_of_part
from program import attempt, complaint, tenfold


def fit(files, *options, rank=3, **settings):
    return tenfold("parafac2", *files, "--rank", rank, *options, "-o", "model.npz", **settings)


def assert_same_cross_products(profiles, tolerance=1e-7):
    for own in profiles:
        assert own.T @ own == pytest.approx(profiles[0].T @ profiles[0], abs=tolerance)


@pytest.mark.parametrize(
    ("processes", "dtype", "options"), [(1, "float64", ""), (3, "float32", ""), (5, "float64", "--starts 2")]
)
def test_data_that_no_model_made(rng, processes, dtype, options):
    slices = [rng.random((n, 7)).cumsum(0).astype(dtype) for n in (5, 13, 3, 11)]
    report = fit(save(slices), "--tol", 1e-9, *options.split(), rank=2, processes=processes)
    values, _, profiles, _ = slices_of("model.npz")
    assert report["relative_error"] == pytest.approx(joint_distance(values, slices), rel=1e-4)
    assert report["part_errors"] == pytest.approx(
        [joint_distance([a], [b]) for a, b in zip(values, slices, strict=True)], rel=1e-3
    )
    assert report["relative_error"] < 1.0002 * min(naive_parafac2(slices, 2, rng) for _ in range(3))
    assert_same_cross_products(profiles, 1e-5)
    assert values_of_part("model.npz", 1) == pytest.approx(values[1], rel=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_the_search_ends_at_the_noise(seed):
    runs, clean, _ = drifting(np.random.default_rng(seed))
    fit(save(runs))
    assert joint_distance(slices_of("model.npz")[0], runs) < joint_distance(clean, runs)


@pytest.mark.parametrize(
    ("constraint", "gaps", "processes"), [("nonneg", 0, 1), ("nonneg", 0.2, 2), ("0:nonneg,2:nonneg", 0.3, 1)]
)
def test_constraints_and_gaps(rng, constraint, gaps, processes):
    runs, clean, _ = drifting(rng)
    holed = [np.where(rng.random(run.shape) < gaps, np.nan, run) for run in runs]
    fit(save(holed), "--constraint", constraint, processes=processes)
    values, c, profiles, a = slices_of("model.npz")
    assert joint_distance(values, clean) < (0.04 if gaps else 0.012)
    assert min(c.min(), a.min()) >= 0
    assert constraint != "nonneg" or min(own.min() for own in profiles) >= 0
    assert_same_cross_products(profiles, 1e-3)


@pytest.mark.parametrize("processes", [1, 3])
def test_every_form_of_the_slices_gives_one_fit(rng, processes):
    slices = [rng.poisson(0.6 * np.outer(rng.random(n) + 0.5, rng.random(17))) * 1.0 for n in (9, 23, 7, 11, 5)]
    for own in slices:
        own[:, 0] += 1  # a long table cannot tell of an empty row
    padded = np.stack([np.pad(own, ((0, 23 - len(own)), (0, 0)), constant_values=np.nan) for own in slices])
    np.save("padded.npy", padded)
    np.savez("all.npz", **{f"s{k}": own for k, own in enumerate(slices)})
    rows = [f"s{k},c{k}-{i},{j},{x[i, j]}" for k, x in enumerate(slices) for i, j in np.argwhere(x)]
    Path("long.csv").write_text("\n".join(["sample,cell,gene,count", *rng.permutation(rows)]))
    expected = fit(save(slices), "--tol", 1e-10, rank=2)["relative_error"]
    for storage, words in [
        ("dense", ["padded.npy"]),
        ("dense", ["all.npz", "--dataset", "s0,s1,s2,s3,s4"]),
        ("sparse", [*save_coordinates(slices), "--storage", "sparse"]),
        ("sparse", ["long.csv", "--unlisted", "zero", "--storage", "sparse"]),
        ("dense", ["long.csv", "--unlisted", "zero", "--storage", "dense"]),
    ]:
        report = fit(words, "--tol", 1e-10, rank=2, processes=processes)
        assert report["relative_error"] == pytest.approx(expected, rel=1e-5), words
        assert (report["storage"], report["shape"][:2]) == (storage, [5, 55])
    tenfold("convert", "model.npz", "--part", 2, "-o", "part.csv")
    labels = {
        row["label"]
        for row in csv.DictReader(Path("part.csv").read_text("utf-8-sig").splitlines())
        if row["mode"] == "cell"
    }
    assert labels == {f"c2-{i}" for i in range(7)}


@pytest.mark.parametrize(("options", "processes"), [("--standardize 2", 1), ("--center 0,1 --storage sparse", 3)])
def test_centring(rng, options, processes):
    runs, clean = ([run + np.arange(13) for run in own] for own in drifting(rng)[:2])
    fit(save(runs), *options.split(), rank=4, processes=processes)
    values = slices_of("model.npz")[0]
    assert joint_distance(values, runs) < 2 * joint_distance(clean, runs)
    assert values_of_part("model.npz", 4) == pytest.approx(values[4])


@pytest.mark.parametrize("options", ["", "--constraint nonneg"])
def test_a_fit_goes_on_from_a_checkpoint_or_a_model(rng, options):
    files = [*save(drifting(rng)[0]), *options.split()]
    whole = fit(files)["relative_error"]
    assert attempt("parafac2", *files, "--rank", 3, "--checkpoint", "c.npz", "--time-limit", 1e-6).returncode == 75
    fit(files, "--checkpoint", "c.npz", "--max-iters", 2)
    assert fit(files, "--checkpoint", "c.npz", processes=2)["relative_error"] == pytest.approx(whole, rel=1e-3)
    assert fit(files, "--init", "model.npz", "--max-iters", 3, processes=3)["relative_error"] < 1.01 * whole


@pytest.mark.parametrize(("options", "processes"), [("", 1), ("--constraint nonneg", 2), ("--scale 2", 3)])
def test_new_slices(rng, options, processes):
    runs, clean, _ = drifting(rng, 16)
    fit(save(runs[:12]), *options.split())
    fitted, _, trained, a = slices_of("model.npz")
    new = [*runs[12:], rng.random((40, 13)) * runs[0].max() / 2]
    new[0] = np.where(rng.random(new[0].shape) < 0.2, np.nan, new[0])
    report = tenfold("project", "model.npz", *save(new, "new"), "-o", "new.npz", processes=processes)
    values, _, profiles, same = slices_of("new.npz")
    assert np.array_equal(same, a)
    usual = joint_distance(fitted, clean[:12])
    assert joint_distance(values[1:4], clean[13:]) < 1.3 * usual
    assert joint_distance(values[:1], clean[12:13]) < 5 * usual
    assert_same_cross_products([trained[0], *profiles], 2e-3)
    assert report["outliers"] == [4]
    tenfold("project", "model.npz", "part3.npy", "-o", "one.npz")
    assert slices_of("one.npz")[1][0] == pytest.approx(slices_of("model.npz")[1][3], rel=0.01)


@pytest.mark.parametrize(("options", "processes"), [("", 1), ("--split-half 2 --folds 3", 2)])
def test_the_rank_that_predicts_and_replicates(rng, options, processes):
    files = save(drifting(rng, 12, 24, 0.05)[0])
    words = ["--kind", "parafac2", "--max-rank", 4, "--starts", 2, *options.split(), "-o", "model.npz"]
    report = tenfold("rank", *files, *words, processes=processes)
    assert (report["suggested"], report["predicts"], report["split_mode"]) == (3, 3, 2 if options else 0)
    assert 0.05 < report["held_out_error"] < 0.07
    assert slices_of("model.npz")[1].shape == (12, 3)


def test_bad_input(rng):
    files = save([rng.random(shape) for shape in [(5, 4), (6, 4), (2, 4), (5, 3), (3, 3, 3)]])
    for words, cause in [
        (files[:3], "part2.npy: has 2 rows"),
        ([*files[:2], files[3]], "part3.npy: has 3 columns"),
        ([files[0], files[4]], "part4.npy"),
        (files[:1], "needs several"),
        ([*files[:2], "--center", 1], "--center"),
        ([*files[:2], "--constraint", "smooth"], "smooth"),
        ([*files[:2], "--storage", "stream"], "stream"),
    ]:
        assert cause in complaint("parafac2", *words, "--rank", 3, processes=2 if "part" in cause else 1)
    fit(files[:2], rank=2)
    assert "--part" in complaint("reconstruct", "model.npz", "-o", "x.npy")
    assert "--part" in complaint("compare", "model.npz", files[0])
    assert "0 to 1" in complaint("info", "model.npz", "--part", 2)
    assert "--part" in complaint("info", files[0], "--part", 0)
    assert "--part" in complaint("cp", files[0], "--rank", 2, "--init", "model.npz")
    assert "part3.npy" in complaint("project", "model.npz", files[3])
