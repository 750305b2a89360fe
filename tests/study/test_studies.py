"""Cross-validation, error bars, the choice of a size, and the table of loadings."""

import csv
import json
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from files import save_netcdf
from losses import draw
from program import command_line, complaint, tenfold
from reference import cp_tensor, noise, read_model, tucker_tensor


def noisy(rng, clean, level):
    return clean + level * np.sqrt(np.mean(abs(clean) ** 2)) * noise(rng, clean.shape, clean.dtype.name)


@pytest.mark.parametrize(
    "job",
    [
        "cp --rank 3 --center 0 --scale 1",
        "cp --rank 2 --hold-out 2 --storage stream",
        "tucker --ranks 3,3,3 --method hosvd",
        "ll1 --blocks 2,1",
        "cp --rank 2 --loss huber",
    ],
)
def test_noise_cannot_be_predicted(rng, job):
    np.save("x.npy", rng.standard_normal((6, 11, 13)))
    command, *options = job.split()
    found = tenfold(command, "x.npy", *options, "--folds", 3)
    assert found["relative_error"] < 0.97 < 0.995 < found["held_out_error"] < 1.6 and found["held_out_spread"] > 0


def test_a_model_that_has_seen_the_data_is_no_start_for_a_fold(rng):
    np.save("x.npy", rng.standard_normal((6, 11, 13)))
    tenfold("cp", "x.npy", "--rank", 5, "-o", "seen.npz")
    assert (
        tenfold("cp", "x.npy", "--rank", 5, "--init", "seen.npz", "--max-iters", 1, "--folds", 3)["held_out_error"]
        > 0.995
    )


@pytest.mark.parametrize(
    ("dtype", "more"), [("float64", ""), ("complex64", ""), ("float32", "--storage sparse --unlisted missing")]
)
def test_held_out_error_is_the_noise_however_the_fits_are_dealt(rng, dtype, more):
    x = noisy(rng, cp_tensor([noise(rng, (n, 2), dtype) for n in (13, 11, 17)]), 0.3).astype(dtype)
    np.save("x.npy", np.where(rng.random(x.shape) < 0.2, np.nan, x) if more else x)
    job = ["cp", "x.npy", "--rank", 2, "--folds", 4, *more.split()]
    errors = [tenfold(*job, "--threads", 1)["held_out_error"], tenfold(*job, processes=3)["held_out_error"]]
    truth = np.linalg.norm(x - cp_truth(x)) / np.linalg.norm(x)
    assert errors[0] == errors[1] and truth < errors[0] < 1.12 * truth


def cp_truth(x):
    np.save("whole.npy", x)
    tenfold("cp", "whole.npy", "--rank", 2, "-o", "whole.npz")
    model = read_model("whole.npz")
    return cp_tensor([model[f"factor_{n}"] for n in range(3)], model["weights"])


def test_counts_are_judged_by_their_deviance(rng):
    np.save("x.npy", rng.poisson(20 * cp_tensor([rng.random((n, 2)) ** 2 for n in (13, 11, 17)])))
    found = tenfold("rank", "x.npy", "--max-rank", 3, "--loss", "poisson", "--folds", 3, "--starts", 1)
    deviances = [row["held_out_deviance"] for row in found["candidates"]]
    assert found["suggested"] == found["predicts"] == 2 and found["deviance"] < deviances[1] < 0.9 * deviances[0]


def test_a_component_of_one_sample_predicts_but_does_not_replicate(rng):
    factors = [rng.standard_normal((n, 3)) for n in (16, 11, 13)]
    factors[0][:, 2] = 1.2 * (np.arange(16) == 5)
    np.save("x.npy", noisy(rng, cp_tensor(factors), 0.1))
    found = tenfold("rank", "x.npy", "--max-rank", 4, "--folds", 3, "--split-half", 0)
    assert (found["predicts"], found["replicates"], found["suggested"]) == (3, 2, 2)


def test_the_sizes_of_other_kinds_are_found(rng):
    shape = 13, 11, 12
    core = rng.standard_normal((3, 2, 4))
    np.save(
        "x.npy",
        noisy(
            rng, tucker_tensor(core, [rng.standard_normal(pair) for pair in zip(shape, core.shape, strict=True)]), 0.1
        ),
    )
    assert tenfold("rank", "x.npy", "--kind", "tucker", "--max-rank", 5, "--folds", 3)["suggested"] == [3, 2, 4]
    factors = [rng.standard_normal((n, 3)) for n in shape]
    factors[2][:, 1] = factors[2][:, 0]
    np.save("x.npy", noisy(rng, cp_tensor(factors), 0.1))
    found = tenfold("rank", "x.npy", "--kind", "ll1", "--max-rank", 2, "--max-size", 2, "--folds", 3, "-o", "m.npz")
    assert found["suggested"] == [2, 1] and tenfold("info", "m.npz")["kind"] == "ll1"


@pytest.mark.parametrize("loss", ["squares", "poisson"])
def test_intervals_cover_the_truth_and_need_no_grid(rng, loss):
    truth = [rng.random((n, 2)) ** 2 + 0.05 for n in (17, 60, 19)]
    means = 30 * cp_tensor(truth)
    np.save("x.npy", rng.poisson(means) if loss == "poisson" else noisy(rng, means, 0.2))
    job = ["cp", "x.npy", "--rank", 2, "--loss", loss, "--bootstrap", 80, "--along", 1]
    tenfold(*job, "-o", "m.npz")
    tenfold(*job, "-o", "m.mat", processes=3)
    tenfold("convert", "m.mat", "-o", "again.npz")
    model, covered = read_model("m.npz"), []
    for n in (0, 2):
        unit = truth[n] / np.linalg.norm(truth[n], axis=0)
        meant = unit[:, np.argmax(unit.T @ model[f"factor_{n}"], 0)]
        covered += list((model[f"lower_{n}"] <= meant) & (meant <= model[f"upper_{n}"]))
    assert np.mean(covered) > 0.8 and "lower_1" not in model and np.mean(model["upper_0"] - model["lower_0"]) < 0.03
    assert np.allclose(read_model("again.npz")["upper_2"], model["upper_2"], atol=1e-3)


def test_many_starts_give_one_answer_on_any_processes(rng):
    np.save("x.npy", draw(rng, "squares"))
    runs = [tenfold("cp", "x.npy", "--rank", 4, "--starts", 6, processes=count) for count in (1, 4)]
    errors = [[start["relative_error"] for start in run["starts"]] for run in runs]
    assert errors[0] == errors[1] and len(errors[0]) == 6


def test_a_stopped_study_keeps_its_fits(rng):
    np.save("x.npy", draw(rng, "squares", (21, 17, 13)))
    job = ["cp", "x.npy", "--rank", 3, "--bootstrap", 1500, "--json", "-o", "m.npz"]
    saving = ["--checkpoint", "state.npz", "--checkpoint-every", 0.02]
    with subprocess.Popen(command_line(*job, *saving), stdout=subprocess.PIPE) as running:
        while running.poll() is None and not (Path("state.npz").exists() and Path("state.npz").stat().st_size > 1e5):
            time.sleep(0.002)
        running.send_signal(signal.SIGTERM)
        assert json.load(running.stdout)["stop"] == "signal" and running.wait() == 75
    tenfold(*job, *saving[:2], processes=2)
    resumed = read_model("m.npz")
    tenfold(*job)
    assert np.allclose(resumed["lower_1"], read_model("m.npz")["lower_1"], atol=1e-9)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--folds 13", "only 12 entries"),
        ("--bootstrap 9", "too short to resample"),
        ("--hold-out 2 --folds 4", "only 3 fibres"),
        ("--along 1", "--bootstrap"),
    ],
)
def test_bad_studies_are_refused(rng, options, cause):
    np.save("x.npy", rng.random((3, 4, 5)))
    assert cause in complaint("cp", "x.npy", "--rank", 1, *options.split())


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines(keepends=True)))


def test_a_table_keeps_text_as_text_and_dates_as_dates(rng, netcdf):
    names = ["=1+1", "+x", "@home", "-2", 'say "no", twice', " =A1", "größe"]
    times = ("time", np.arange(6) * 0.5, {"units": "days since 2000-02-29", "calendar": "360_day"})
    save_netcdf("x.nc", X=("time name", rng.random((6, 7))), time=times, name=("name", np.array(names)))
    tenfold("cp", "x.nc", "--rank", 2, "--bootstrap", 5, "-o", "m.npz")
    tenfold("convert", "m.npz", "-o", "m.csv", processes=2)
    rows, model = rows_of("m.csv"), read_model("m.npz")
    assert [row["label"] for row in rows[12:19]] == ["'=1+1", "'+x", "'@home", "-2", names[4], "' =A1", "größe"]
    assert [row["label"] for row in rows[3:5]] == ["2000-02-30 12:00:00", "2000-03-01 00:00:00"] and not rows[0][
        "lower"
    ]
    for row in rows[12:]:
        place = int(row["index"]), int(row["component"])
        expected = [model[name][place] for name in ("factor_1", "lower_1", "upper_1")] + [model["weights"][place[1]]]
        assert [float(row[key]) for key in ("loading", "lower", "upper", "weight")] == expected


def test_a_table_of_complex_terms(rng):
    np.save("x.npy", noise(rng, (4, 5, 3), "complex128"))
    tenfold("ll1", "x.npy", "--blocks", "2,1", "--max-iters", 2, "-o", "m.csv")
    rows = rows_of("m.csv")
    assert list(rows[0]) == ["mode", "index", "label", "term", "component", "loading", "loading_imaginary"]
    assert [row["term"] for row in rows[:12:4]] == ["0", "0", "1"] and len(rows) == 12 + 15 + 6
