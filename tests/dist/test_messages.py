"""What the processes send each other, and that they agree even if they round differently."""

from pathlib import Path

import numpy as np
import pytest
from jobs import on_each_process
from program import TENFOLD, tenfold
from reference import cp_tensor, distance, model_tensor, noise

pytestmark = pytest.mark.slow

# The most collectives of an iteration, on a grid that cuts every mode.
JOBS = {
    "cp --rank 5 --method als --init random": 5,
    "cp --rank 5 --method als --constraint nonneg": 10,
    "cp --rank 5 --method lbfgs": 20,
    "cp --rank 5 --method gn": 14,
    "tucker --ranks 4,4,4 --method hooi --init random": 15,
    "tucker --ranks 8,8,8": 21,
    "btd --blocks 2x2x1,3x3x3 --method als --init random": 14,
    "ll1 --blocks 2,3 --method als --init random": 14,
}


@pytest.fixture(autouse=True)
def tensor(in_own_folder, rng):
    signal = cp_tensor([noise(rng, (n, 4)) for n in (43, 37, 41)], np.ones(4))
    np.save("x.npy", signal + noise(rng, signal.shape))


def words_of(job, iterations):
    command, *options = job.split()
    return [command, "x.npy", *options, "--tol", 0, "--max-iters", iterations]


def calls_of(job, iterations):
    counting = f"export LD_PRELOAD='{Path(TENFOLD).parent}/count-messages.so' COUNT_FILE=count$rank"
    assert on_each_process(8, *words_of(job, iterations), "--grid", "2x2x2", before=counting) == ([0] * 8, [])
    return max(int(Path(f"count{rank}").read_text()) for rank in range(8))


@pytest.mark.parametrize("job", JOBS)
def test_an_iteration_makes_few_collectives(job):
    assert 3 <= (calls_of(job, 12) - calls_of(job, 4)) / 8 <= JOBS[job]


@pytest.mark.parametrize("job", JOBS)
def test_processes_with_other_kernels_find_the_same_model(job):
    words = [*words_of(job, 4), "-o"]
    tenfold(*words, "alone.npz")
    mixed = "[ $rank != 2 ] || export TENFOLD_KERNEL=baseline OPENBLAS_CORETYPE=Nehalem"
    assert on_each_process(4, *words, "mixed.npz", before=mixed) == ([0] * 4, [])
    assert distance(model_tensor("mixed.npz"), model_tensor("alone.npz")) < 1e-7


def test_the_root_shares_its_results_if_asked_to():
    """At a rank so high that both runs sum each Gram matrix by itself."""
    words = ["bench", "cp", "--shape", "30x30x30", "--rank", 80, "--method", "als", "--tol", 0, "--max-iters", 5]
    alike, mixed = (tenfold(*words, processes=2, environment={"TENFOLD_MIXED_NODES": value}) for value in "01")
    assert mixed["history"] == alike["history"] and mixed["bytes_sent"]["most"] > alike["bytes_sent"]["most"]


def test_a_large_group_sums_in_slices():
    words = ["cp", "x.npy", "--rank", 53, "--method", "als", "--init", "random", "--tol", 0, "--max-iters", 3]
    words += ["--dtype", "complex128"]
    assert np.allclose(tenfold(*words, processes=67)["history"], tenfold(*words)["history"], rtol=1e-9)
