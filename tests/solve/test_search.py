"""The search's attempts run side by side, and its answer is that of one process."""

import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from jobs import Running, on_each_process
from program import tenfold
from reference import cp_tensor, distance, model_tensor


def slow_decay(rng, shape):
    """No fit of it is conclusive, so a search makes many attempts."""
    return cp_tensor([rng.random((n, 60)) ** 3 for n in shape], 1 / np.arange(1, 61))


@pytest.mark.parametrize(
    ("job", "missing"), [("cp --rank 6 --constraint nonneg", 0.2), ("btd --blocks 2x2x1,1x2x2", 0)]
)
@pytest.mark.slow
def test_any_processes_with_any_kernels_find_the_same_model(rng, job, missing):
    """For terms that are unique. With 2x2x2 ones, a change in the data's last bit moves the model by up to 5e-4."""
    tensor = slow_decay(rng, (23, 19, 17))
    np.save("x.npy", np.where(rng.random(tensor.shape) < missing, np.nan, tensor))
    command, *options = job.split()
    words = [command, "x.npy", *options, "-o", "m.npz"]
    tenfold(*words)
    alone = model_tensor("m.npz")
    for processes in (2, 3, 7):
        tenfold(*words, processes=processes)
        assert distance(model_tensor("m.npz"), alone) < 1e-7, processes
    Path("m.npz").unlink()
    mixed = "[ $rank != 1 ] || export TENFOLD_KERNEL=baseline OPENBLAS_CORETYPE=Nehalem"
    assert on_each_process(3, *words, before=mixed)[0] == [0, 0, 0]
    assert distance(model_tensor("m.npz"), alone) < 1e-7


def is_within_an_attempt(path):
    with np.load(path) as saved:
        return any(name.endswith("core_head") and saved[name][0] > 0 for name in saved.files)


def test_an_attempt_goes_on_from_its_checkpoint_on_other_processes(rng):
    tensor = slow_decay(rng, (60, 61, 62))
    np.save("x.npy", tensor)
    words = ["cp", "x.npy", "--rank", 50, "--max-iters", 1, "--threads", 1]
    with Running(3, *words, "--checkpoint", "state.npz", "--checkpoint-every", 0) as job:
        while not is_within_an_attempt(shutil.copy("state.npz", "within.npz")):
            assert job.launcher.poll() is None
            time.sleep(0.01)
        os.kill(job.process_ids()[1], signal.SIGUSR1)
        assert job.wait() == 75
    stopped = job.summary()
    assert stopped["iterations"] == 0
    assert distance(model_tensor("state.npz"), tensor) == pytest.approx(stopped["relative_error"])
    tenfold(*words, "--checkpoint", "within.npz", "-o", "resumed.npz", processes=2)
    tenfold(*words, "-o", "unbroken.npz")
    assert distance(model_tensor("resumed.npz"), model_tensor("unbroken.npz")) < 1e-5


def has_recompressed(path):
    with np.load(path) as saved:
        return any("recompression_history" in name and len(saved[name]) for name in saved.files)


@pytest.mark.parametrize(
    ("shape", "dtype", "storage", "processes"),
    [((113, 107, 101), "float64", "dense", 1), ((9, 53, 47, 43), "complex64", "stream", 3)],
)
def test_recompression_ends_below_many_plain_sweeps(rng, shape, dtype, storage, processes):
    tensor = slow_decay(rng, shape).astype(dtype)
    np.save("x.npy", tensor)
    words = ["cp", "x.npy", "--rank", 12]
    summary = tenfold(*words, "--storage", storage, "--checkpoint", "state.npz", "-o", "m.npz", processes=processes)
    assert has_recompressed("state.npz") and summary["relative_error"] == pytest.approx(
        distance(model_tensor("m.npz"), tensor), rel=1e-4
    )
    assert summary["relative_error"] < tenfold(*words, "--method", "als", "--max-iters", 150)["relative_error"]


def test_a_search_ends_at_the_target_error(rng):
    """From a random start, since the algebraic one can land within 0.02% of the best before any target is checked."""
    np.save("x.npy", slow_decay(rng, (23, 19, 17)))
    words = ["cp", "x.npy", "--rank", 6, "--init", "random"]
    best = tenfold(*words)["relative_error"]
    early = tenfold(*words, "--target-error", 1.3 * best)
    assert early["stop"] == "target_error" and 1.01 * best < early["relative_error"] <= 1.3 * best


def test_noise_that_is_not_white_ends_the_search_once_the_algebraic_attempts_agree(rng):
    """The noise repeats with the terms, so the core holds eight times what white noise would leave there."""
    blocks = ["--blocks", "3x3x3,3x3x3,2x2x2"]
    tenfold(
        "generate", "btd", "--shape", "60x61x62", *blocks, "--noise", 0.01, "-o", "once.npy", "--truth", "truth.npz"
    )
    np.save("x.npy", np.tile(np.load("once.npy"), (2, 2, 2)))
    tenfold("btd", "x.npy", *blocks, "--checkpoint", "state.npz", "-o", "m.npz")
    with np.load("state.npz") as saved:
        attempts = saved["state_start_0_core_tally"][0]
    assert attempts == 4
    assert distance(model_tensor("m.npz"), np.tile(model_tensor("truth.npz"), (2, 2, 2))) < 1e-3
