"""Signals, the time limit, and what a checkpoint may be resumed as."""

import contextlib
import json
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from jobs import ENDLESS, Running
from program import attempt, complaint, tenfold
from reference import distance, model_tensor, noise, write_cp

FIT = ["cp", "x.npy", "--rank", 4, "--method", "als", "--tol", 0]
SAVED = ["--checkpoint", "state.npz"]


@pytest.fixture(autouse=True)
def tensor(in_own_folder, rng):
    np.save("x.npy", noise(rng, (30, 40, 50)))
    return np.load("x.npy")


@pytest.mark.parametrize("number, victim", [(signal.SIGUSR1, 2), (signal.SIGTERM, 1)])
def test_one_process_that_is_signalled_again_and_again_stops_all(tensor, number, victim):
    with Running(3, *FIT, *ENDLESS, "--checkpoint-every", 0.05, "-o", "model.npz") as job:
        process = os.pidfd_open(job.process_ids()[victim])
        with contextlib.suppress(ProcessLookupError):
            while job.launcher.poll() is None:
                signal.pidfd_send_signal(process, number)
                time.sleep(0.002)
        os.close(process)
        assert job.wait() == 75
    stopped = job.summary()
    assert stopped["stop"] == "signal" and not Path("model.npz").exists()
    assert distance(model_tensor("state.npz"), tensor) == pytest.approx(stopped["relative_error"])
    assert tenfold(*FIT, *SAVED, "--max-iters", stopped["iterations"] + 1)["resumed_from"] == stopped["iterations"]


@pytest.mark.slow
def test_the_time_limit_asks_for_another_run_only_while_there_is_progress():
    assert attempt(*FIT, *SAVED, "--time-limit", 1e-6).returncode == 75
    before = Path("state.npz").read_bytes()
    assert "more time" in complaint(*FIT, *SAVED, "--time-limit", 1e-6, status=1)
    assert Path("state.npz").read_bytes() == before
    result = attempt(*FIT, *SAVED, "--max-iters", 10**9, "--time-limit", 2, "--json")
    assert result.returncode == 75 and "goes on from state.npz" in result.stderr
    assert json.loads(result.stdout)["stop"] == "time_limit"


def test_with_no_checkpoint_the_time_limit_writes_the_model_so_far(tensor):
    summary = tenfold(*FIT, "--time-limit", 1e-6, "-o", "model.npz", processes=2)
    assert (summary["stop"], summary["iterations"]) == ("time_limit", 1) and "unfinished" in summary["warnings"][0]
    assert distance(model_tensor("model.npz"), tensor) == pytest.approx(summary["relative_error"])


def test_a_direct_method_says_that_it_could_not_keep_the_time_limit():
    summary = tenfold("tucker", "x.npy", "--ranks", "3,3,3", "--method", "sthosvd", "--time-limit", 1e-6)
    assert summary["stop"] == "direct" and "in spite of --time-limit" in summary["warnings"][0]


@pytest.mark.parametrize(
    "job",
    [
        "cp --rank 3",
        "cp --rank 3 --method lbfgs --starts 2",
        "tucker --ranks 3,3,3",
        "tucker --error 0.9",
        "tucker --ranks 3,3,3 --method sthosvd",
        "btd --blocks 2x2x2,1x1x1",
        "rank --max-rank 2",
    ],
)
def test_a_finished_run_leaves_its_checkpoint_alone_when_it_is_repeated(job):
    command, *options = job.split()
    first = tenfold(command, "x.npy", *options, *SAVED)
    before = os.stat("state.npz").st_mtime_ns
    again = tenfold(command, "x.npy", *options, *SAVED, "-o", "model.npz")
    assert os.stat("state.npz").st_mtime_ns == before and Path("model.npz").exists()
    assert again["relative_error"] == pytest.approx(first["relative_error"], rel=1e-9)


def test_only_the_same_problem_resumes(tensor):
    tenfold(*FIT, *SAVED, "--max-iters", 2, "-o", "model.npz")
    before = Path("state.npz").read_bytes()
    for change in (["--rank", 5], ["--method", "auto"], ["--constraint", "nonneg"], ["--seed", 1]):
        assert f"another problem: its {change[0][2:]}" in complaint(*FIT, *SAVED, *change)
    assert "another tensor" in complaint(*FIT, *SAVED, "--dtype", "float32")
    assert "not a checkpoint" in complaint(*FIT, "--checkpoint", "model.npz")
    assert "x.npy" in complaint(*FIT, "--checkpoint", "x.npy")
    assert "needs --checkpoint" in complaint(*FIT, "--checkpoint-every", 5)
    swapped = tensor.copy()
    swapped[[0, 1]] = tensor[[1, 0]]
    np.save("x.npy", swapped)
    assert "another tensor" in complaint(*FIT, *SAVED)
    assert Path("state.npz").read_bytes() == before

    np.save("x.npy", np.asfortranarray(tensor))
    resumed = tenfold(*FIT, *SAVED, "--max-iters", 4, "--rank", "04", "--grid", "1x2x1", "--threads", 2, processes=2)
    assert resumed["resumed_from"] == 2
    assert np.allclose(resumed["history"], tenfold(*FIT, "--max-iters", 4)["history"], rtol=1e-10)


def test_a_checkpoint_knows_what_its_start_held(rng):
    np.save("x.npy", rng.random((8, 7, 6)))
    start = [rng.random((length, 2)) for length in (8, 7, 6)]
    job = "cp", "x.npy", "--rank", 2, "--fix", 1, "--checkpoint", "state.npz", "--init", "start.npz"
    write_cp("start.npz", start)
    tenfold(*job, "--max-iters", 2)
    write_cp("start.npz", start)
    assert tenfold(*job, processes=3)["resumed_from"] == 2
    start[1][3, 1] += 1e-9
    write_cp("start.npz", start)
    assert "state.npz" in complaint(*job)


def test_a_run_that_stops_before_its_first_model_claims_no_error(rng):
    np.save("x.npy", rng.random((60, 70, 80)))
    result = attempt("cp", "x.npy", "--rank", 9, "--checkpoint", "state.npz", "--time-limit", 1e-6)
    assert result.returncode == 75 and "relative error" not in result.stdout + result.stderr
