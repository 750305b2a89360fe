"""Every solver gives on a GPU the model that it gives on the CPU."""

import numpy as np
import pytest
from program import attempt, complaint, tenfold
from reference import cp_tensor, distance, model_tensor, noise

GPU = ["--device", "gpu"]
FEW = "--tol 0 --max-iters 3"
JOBS = [  # the type, the memory order, the share of gaps, and the command
    ("f8", "C", 0, "cp --rank 3"),
    ("c8", "F", 0, f"cp --rank 3 --method als --init svd {FEW}"),
    ("f4", "C", 0.1, f"cp --rank 3 --method als --constraint nonneg {FEW}"),
    ("f8", "F", 0.7, f"cp --rank 2 --method als --constraint 0:smooth {FEW}"),
    ("c16", "C", 0.1, f"cp --rank 3 --method gn {FEW}"),
    ("f8", "C", 0, f"cp --rank 3 --method lbfgs {FEW}"),
    ("f8", "F", 0, f"cp --rank 3 --method gd {FEW}"),
    ("f8", "C", 0.1, f"cp --rank 2 --loss huber=0.1 --method als --init random {FEW}"),
    ("f8", "C", 0, "rank --max-rank 2 --starts 1 --method als"),
    ("c16", "F", 0, "tucker --ranks 3,4,2"),
    ("f4", "C", 0, "tucker --error 0.2"),
    ("f8", "C", 0, "tucker --ranks 3,4,2 --method hosvd"),
    ("c16", "C", 0, "tucker --ranks 3,4,2 --method sthosvd"),
    ("f8", "F", 0.2, f"tucker --ranks 3,3,2 --method hooi {FEW}"),
    ("f8", "C", 0.1, f"btd --blocks 2x2x1,1x1x1 --method als {FEW}"),
    ("c16", "F", 0, f"btd --blocks 2x2x1,1x2x2 --method gn --init random {FEW}"),
    ("c16", "C", 0, f"ll1 --blocks 2,1 --method als --init random {FEW}"),
    ("f8", "F", 0.1, f"ll1 --blocks 2,1 --constraint nonneg {FEW}"),
]


def save(rng, dtype="f8", order="C", gaps=0, shape=(17, 13, 11)):
    x = cp_tensor([rng.random((n, 3)) ** 2 + (dtype[0] == "c") * 1j * rng.random((n, 3)) for n in shape], np.ones(3))
    x = (x if dtype[0] == "c" else x.real) + 0.02 * noise(rng, shape)
    np.save("x.npy", np.where(rng.random(shape) < gaps, np.nan, x).astype(dtype, order=order))


@pytest.mark.parametrize(("dtype", "order", "gaps", "job"), JOBS)
def test_a_solver_gives_the_cpus_model(rng, dtype, order, gaps, job):
    save(rng, dtype, order, gaps)
    command, *options = job.split()
    on_cpu = tenfold(command, "x.npy", *options, "-o", "cpu.npz")
    tolerance = 1e-4 if dtype in ("f4", "c8") else 1e-7
    assert on_cpu["device"] == "cpu" and "device_name" not in on_cpu
    for processes in (1, 3):
        on_gpu = tenfold(command, "x.npy", *options, *GPU, "-o", "gpu.npz", processes=processes)
        assert on_gpu["device"] == "gpu" and on_gpu["device_name"]
        assert on_gpu["relative_error"] == pytest.approx(on_cpu["relative_error"], rel=tolerance)
        assert distance(model_tensor("gpu.npz"), model_tensor("cpu.npz")) < tolerance


def test_a_large_core_stays_distributed(rng):
    save(rng, gaps=0.01, shape=(24, 24, 24, 24))
    job = ["tucker", "x.npy", "--ranks", "23,23,23,23", "--method", "hooi", "--init", "random", "--max-iters", 1]
    tenfold(*job, "-o", "cpu.npz")
    tenfold(*job, *GPU, "-o", "gpu.npz", processes=3)
    assert distance(model_tensor("gpu.npz"), model_tensor("cpu.npz")) < 1e-7


def test_a_process_may_have_an_empty_block(rng):
    save(rng, gaps=0.1, shape=(2, 13, 11))
    for job in (["cp", "x.npy", "--rank", 2, "--method", "als"], ["tucker", "x.npy", "--ranks", "2,3,3"]):
        on_gpu = tenfold(*job, *FEW.split(), *GPU, "--grid", "3x1x1", processes=3)
        assert np.allclose(on_gpu["history"], tenfold(*job, *FEW.split())["history"], rtol=1e-7)


def test_a_checkpoint_moves_between_cpu_and_gpu(rng):
    save(rng, gaps=0.1)
    np.save("x.npy", np.load("x.npy") * 1e200)
    fit = ["cp", "x.npy", "--rank", 3, "--method", "als", "--tol", 0, "--max-iters"]
    for iterations, device, processes in ((2, "cpu", 1), (4, "gpu", 3), (6, "cpu", 1)):
        resumed = tenfold(*fit, iterations, "--checkpoint", "state.npz", "--device", device, processes=processes)
        assert resumed["resumed_from"] == iterations - 2
    assert np.allclose(resumed["history"], tenfold(*fit, 6)["history"], rtol=1e-8)


def test_bad_data_is_refused_as_on_the_cpu(rng):
    x = noise(rng, (5, 6, 7))
    x[3, 1, 4] = np.inf
    for values in (x, np.zeros_like(x), np.full_like(x, np.nan)):
        np.save("x.npy", values)
        assert complaint("cp", "x.npy", "--rank", 1, *GPU) == complaint("cp", "x.npy", "--rank", 1)
    assert "--storage stream" in complaint("cp", "x.npy", "--rank", 1, *GPU, "--storage", "stream")
    assert attempt("info", "x.npy", *GPU).returncode == 2
