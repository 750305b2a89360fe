"""Coupled CP, against ALS in NumPy and on data that it has not seen."""

import csv
from pathlib import Path

import numpy as np
import pytest
from files import save_netcdf
from parts import coupled_parts_of, naive_coupled, save, save_coordinates, values_of_part
from program import attempt, complaint, tenfold
from reference import cp_tensor, distance
from scipy.special import expit


def fit(files, *options, rank=3, indices="ijk,il", **settings):
    named = ["--indices", indices] if indices else []
    return tenfold("coupled", *files, *named, "--rank", rank, *options, "-o", "model.npz", **settings)


def planted(rng, samples=31, draw=None):
    a, b, c, d = ((draw or rng.standard_normal)((n, 3)) for n in (samples, 11, 7, 13))
    return cp_tensor([a, b, c]), a @ d.T


def noisy(rng, arrays, level=0.02):
    return [x + level * x.std() * rng.standard_normal(x.shape) for x in arrays]


@pytest.mark.parametrize(
    ("processes", "dtype", "storage"), [(1, "float64", "dense"), (3, "float32", "stream"), (4, "float64", "sparse")]
)
def test_data_that_no_model_made(rng, processes, dtype, storage):
    x, y = rng.random((7, 5, 3)).cumsum(1).astype(dtype), rng.random((7, 2)).astype(dtype)
    options = ["--part-weights", "1,4", "--tol", 1e-9, "--for-part", f"0:storage={storage}"]
    report = fit(save([x, y]), *options, rank=2, processes=processes)
    found = list(coupled_parts_of("model.npz"))
    objective = np.sum((x - found[0]) ** 2) + 4 * np.sum((y - found[1]) ** 2)
    assert objective < 1.001 * min(naive_coupled(x, y, 4, 2, rng) for _ in range(3))
    assert report["relative_error"] == pytest.approx(np.sqrt(objective / (np.sum(x**2) + 4 * np.sum(y**2))), rel=1e-4)
    assert report["part_errors"] == pytest.approx([distance(found[0], x), distance(found[1], y)], rel=1e-4)
    assert report["parts"][0]["storage"] == storage
    assert values_of_part("model.npz", 1) == pytest.approx(found[1], rel=1e-4)


def test_units_do_not_matter_and_shares_tell_private_components(rng):
    a, b, c, d = (rng.standard_normal((n, 3)) for n in (31, 11, 7, 13))
    x, y = noisy(rng, [cp_tensor([a, b, c]), a[:, :2] @ d[:, :2].T])
    reports = [fit(save([x, unit * y])) for unit in (1, 1e-150)]
    assert reports[0]["part_errors"] == pytest.approx(reports[1]["part_errors"], rel=1e-4)
    of_x, of_y = (np.sort(part["shares"]) for part in reports[1]["parts"])
    assert of_y[0] < 1e-3 < min(of_y[1], of_x[0])


def test_three_parts_in_a_ring_with_constraints(rng):
    a, b, c, d = (rng.random((n, 3)) for n in (17, 11, 7, 13))
    clean = [cp_tensor([a, b, c]), d @ a.T, cp_tensor([b, d], np.array([3.0, 1, 2]))]
    fit(save(noisy(rng, clean)), "--constraint", "nonneg", indices="ijk,li,jl", processes=2)
    assert all(distance(found, x) < 0.01 for found, x in zip(coupled_parts_of("model.npz"), clean, strict=True))
    assert np.load("model.npz")["factor_1"].min() >= 0


@pytest.mark.parametrize("method", ["auto", "als"])
def test_parts_that_share_all_their_modes_may_differ_in_sign(rng, method):
    factors = [rng.standard_normal((n, 2)) for n in (9, 7, 5)]
    clean = [cp_tensor(factors, np.array(weights)) for weights in ([1.0, 2], [3.0, -1])]
    report = fit(save(noisy(rng, clean)), "--method", method, rank=2, indices="ijk,ijk")
    assert all(distance(found, x) < 0.01 for found, x in zip(coupled_parts_of("model.npz"), clean, strict=True))
    assert report["part_errors"] == pytest.approx([0.02, 0.02], rel=0.15)


def test_a_lost_sample_gets_a_usual_score_on_a_private_component(rng):
    a, b, c, d = (rng.random((n, 3)) ** 2 for n in (40, 30, 20, 25))
    x = noisy(rng, [cp_tensor([a, b, c])])[0]
    x[:8] = np.nan
    report = fit(save([x, rng.poisson(500 * a[:, :2] @ d[:, :2].T)]), "--for-part", "1:loss=poisson")
    private = np.load("model.npz")["factor_1"][:40, np.argmin(report["parts"][1]["shares"])]
    assert np.sqrt(np.mean((private[:8] - private[8:].mean()) ** 2)) < private[8:].std()


def write_table(path, names, x, samples):
    rows = [[f"s{samples[place[0]]:02}", *place[1:], x[place]] for place in np.ndindex(x.shape)]
    Path(path).write_text("\n".join(",".join(map(str, row)) for row in [[*names, "value"], *rows]))


def test_labels_are_matched_and_one_that_a_part_lacks_is_predicted(rng):
    clean = planted(rng)
    x, y = noisy(rng, clean)
    write_table("x.csv", ["sample", "a", "b"], x[:27], range(27))
    write_table("y.csv", ["sample", "c"], y[4:], range(4, 31))
    report = fit(["x.csv", "y.csv"], indices=None, processes=3)
    assert report["shape"] == [31, 11, 7, 13]
    assert distance(values_of_part("model.npz", 1), clean[1][4:]) < 0.02
    tenfold("convert", "model.npz", "-o", "model.csv")
    rows = list(csv.DictReader(Path("model.csv").read_text("utf-8-sig").splitlines()))
    factors = {}
    for row in rows:
        factors.setdefault(row["mode"], {}).setdefault(row["label"], []).append(float(row["loading"]))
    scores = np.array([factors["sample"][f"s{i:02}"] for i in range(4)])
    predicted = scores * factors["part"]["y.csv"] @ np.array(list(factors["c"].values())).T
    assert distance(predicted, clean[1][:4]) < 0.02


@pytest.mark.parametrize(
    ("labels", "units"),
    [(6.0 * np.arange(31), "hours since 2020-01-01"), (1e6 + np.arange(31) / 100, "m")],
    ids=["days beside hours", "many digits"],
)
@pytest.mark.parametrize("order", ["xyz", "zyx", "yzx"])
def test_labels_that_overlap_are_united_by_their_values(rng, labels, units, order):
    scores = rng.standard_normal((31, 2))
    kept = {"x": np.r_[0:31:4], "y": np.r_[0:20], "z": np.r_[12:31]}
    parts = {name: scores[rows] @ rng.standard_normal((2, 9)) for name, rows in kept.items()}
    for name, rows in kept.items():
        save_netcdf(f"{name}.nc", v=(f"at {name}", parts[name]), at=("at", labels[rows], {"units": units}))
    report = fit([f"{name}.nc" for name in order], rank=2, indices=None)
    assert report["shape"] == [31, 9, 9, 9] and report["relative_error"] < 1e-6
    for k, name in enumerate(order):
        assert tenfold("compare", "model.npz", f"{name}.nc", "--part", k)["relative_error"] < 1e-6


def test_a_label_that_stands_twice_is_not_united(rng):
    for name, labels in {"x": [1.5, 2.5, 2.5, 3.5], "y": [1.5, 2.5, 4.5, 5.5]}.items():
        save_netcdf(f"{name}.nc", v=(f"at {name}", rng.random((4, 3))), at=("at", labels))
    for files in ("x.nc", "y.nc"), ("y.nc", "x.nc"):
        assert "the label 2.5 twice" in complaint("coupled", *files, "--rank", 1)


@pytest.mark.parametrize("loss", ["poisson", "bernoulli", "huber"])
def test_each_part_has_its_own_loss(rng, loss):
    x, terms = planted(rng, 200, None if loss == "bernoulli" else rng.random)
    means = {"poisson": 20 * terms, "bernoulli": expit(terms), "huber": terms}[loss]
    drawn = {"poisson": rng.poisson(means), "bernoulli": rng.random(means.shape) < means}
    y = drawn.get(loss, terms + 3 * (rng.random(means.shape) < 0.03)) * 1.0
    hidden = rng.random(y.shape) < 0.2
    files = save([*noisy(rng, [x]), np.where(hidden, np.nan, y)])
    report = fit(files, "--for-part", f"1:loss={loss}")
    assert report["parts"][1]["loss"].startswith(loss)
    together = distance(values_of_part("model.npz", 1)[hidden], means[hidden])
    tenfold("cp", files[1], "--rank", 3, "--loss", loss, "-o", "alone.npz")
    tenfold("reconstruct", "alone.npz", "-o", "alone.npy")
    assert together < 0.8 * distance(np.load("alone.npy")[hidden], means[hidden])


def test_sparse_counts_beside_a_centred_matrix(rng):
    x, y = planted(rng, 40, rng.random)
    files = [*save_coordinates([rng.poisson(x) * 1.0]), *save([y + 100], "dense")]
    options = ["--for-part", "0:loss=poisson", "--for-part", "0:storage=sparse", "--for-part", "1:standardize=l"]
    report = fit(files, *options, "--folds", 3, rank=4, processes=2)
    assert report["held_out_error"] > report["relative_error"]
    assert distance(list(coupled_parts_of("model.npz"))[1] - 100, y) < 0.1


def test_a_fit_goes_on_from_a_checkpoint_or_a_model(rng):
    files = save(noisy(rng, planted(rng)))
    whole = fit(files, "--starts", 2)["relative_error"]
    words = ["coupled", *files, "--indices", "ijk,il", "--rank", 3, "--checkpoint", "c.npz"]
    assert attempt(*words, "--time-limit", 1e-6).returncode == 75
    tenfold(*words, "--max-iters", 1)
    assert tenfold(*words, processes=2)["relative_error"] == pytest.approx(whole, rel=1e-5)
    assert "another" in complaint(*words, "--for-part", "1:loss=huber")
    report = fit(files, "--init", "model.npz", "--max-iters", 1, processes=3)
    assert report["relative_error"] == pytest.approx(whole, rel=1e-5)
    tenfold(*words, "-o", "other.npz")
    assert tenfold("compare", "model.npz", "other.npz")["match_score"] > 0.999


@pytest.mark.parametrize(("options", "processes"), [("", 1), ("--for-part 1:scale=l", 3)])
def test_new_samples_of_one_part_predict_the_other(rng, options, processes):
    clean = planted(rng, 45)
    x, y = noisy(rng, clean)
    fit(save([x[:40], y[:40]]), *options.split())
    x[44] = rng.permutation(x[44].ravel()).reshape(x[44].shape)
    for given in (1, 2):
        files = save([x[40:], y[40:]], "new")[:given]
        report = tenfold("project", "model.npz", *files, "-o", "new.npz", processes=processes)
        assert report["outliers"] == [4]
        for number in range(2):
            assert distance(values_of_part("new.npz", number)[:4], clean[number][40:44]) < 0.02
    tenfold("project", "model.npz", "part0.npy", "part1.npy", "-o", "same.npz")
    assert np.load("same.npz")["factor_1"] == pytest.approx(np.load("model.npz")["factor_1"], abs=1e-4)


def test_the_rank_that_predicts_and_replicates(rng):
    files = save(noisy(rng, planted(rng), 0.1))
    report = tenfold(
        "rank", *files, "--kind", "coupled", "--indices", "ijk,il", "--max-rank", 4, "--starts", 2, processes=2
    )
    assert (report["suggested"], report["predicts"], report["replicates"]) == (3, 3, 3)
    assert 0.1 < report["held_out_error"] < 0.13


def test_bad_input(rng):
    files = save([rng.random(shape) - 0.5 for shape in [(5, 4, 3), (5, 2), (6, 2)]])
    for words, cause in [
        ([*files[::2], "--indices", "ijk,il"], "part2.npy: its"),
        ([*files[:2], "--indices", "ijk,lm"], "part1.npy: shares no mode"),
        (files[:2], "part1.npy: shares no mode"),
        ([*files[:2], "--indices", "ij,il"], "part0.npy: has 3 modes"),
        (files[:1], "several"),
        ([*files[:2], "--indices", "ijk,il", "--part-weights", "1"], "--part-weights"),
        ([*files[:2], "--indices", "ijk,il", "--for-part", "2:loss=huber"], "no part 2"),
        ([*files[:2], "--indices", "ijk,il", "--for-part", "1:loss=poisson"], "part1.npy"),
    ]:
        assert cause in complaint("coupled", *words, "--rank", 2, processes=2 if ".npy" in cause else 1)


def test_a_part_that_the_other_says_nothing_of_is_predicted_by_its_mean(rng):
    """Both have strong components of their own, which a low rank makes one."""
    x, y = planted(rng, 200)[0], planted(rng, 200)[1]
    fit(save([x[:100], y[:100]]), rank=4)
    tenfold("project", "model.npz", *save([x[100:]], "new"), "-o", "new.npz")
    assert distance(values_of_part("new.npz", 1), y[100:]) < 1.06


def test_options_that_cannot_mean_what_they_say(rng):
    words = ["coupled", *save(planted(rng)), "--indices", "ijk,il", "--rank", 2, "--max-iters", 2]
    assert "part 1 does not have the mode 1" in complaint(*words, "--for-part", "1:scale=1")
    assert any("only some parts are centred" in note for note in tenfold(*words, "--standardize", "l")["warnings"])
    Path("wide.csv").write_text("\n".join(["a,b,c,d,e", *(",".join(map(str, row)) for row in rng.random((31, 5)))]))
    assert "looks like a matrix" in complaint("coupled", "part0.npy", "wide.csv", "--rank", 2)
