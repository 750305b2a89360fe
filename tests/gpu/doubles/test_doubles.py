"""What only the doubles can show: the bytes that cross the bus, and GPUs that are absent, small or broken."""

import json
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest
from jobs import on_each_process
from program import ROOT, TENFOLD, tenfold
from reference import cp_tensor, distance, model_tensor, noise

FIT = ["cp", "x.npy", "--rank", 2, "--method", "als", "--max-iters", 2, "--tol", 0, "--device", "gpu"]


@pytest.fixture(autouse=True)
def tensor(in_own_folder, rng):
    np.save("x.npy", noise(rng, (9, 8, 7)))


def reported(*words):
    tenfold(*words, "--device", "gpu", environment={"GPU_DOUBLE_REPORT": "report.json"})
    return json.loads(Path("report.json").read_text())


def bytes_of_a_sweep(rng, job, side, gaps):
    x = noise(rng, (side,) * 3)
    np.save("x.npy", np.where(rng.random(x.shape) < gaps, np.nan, x))
    command, *options = job.split()
    few, many = (reported(command, "x.npy", *options, "--init=random", "--tol=0", "--max-iters", n) for n in (1, 3))
    return sum(many[way] - few[way] for way in ("uploaded", "downloaded")) / 2


@pytest.mark.parametrize(
    ("job", "gaps"),
    [
        ("cp --rank 2 --method als", 0),
        ("cp --rank 2 --method als", 0.7),
        ("tucker --ranks 2,2,2 --method hooi", 0.1),
        ("btd --blocks 2x2x1,1x1x1 --method als", 0),
        ("ll1 --blocks 2,1 --method als", 0),
    ],
)
def test_a_sweep_moves_bytes_in_proportion_to_the_factors(rng, job, gaps):
    small, large = (bytes_of_a_sweep(rng, job, side, gaps) for side in (20, 40))
    assert 0 < large <= 2 * small and large < 0.1 * 8 * 40**3


@pytest.mark.parametrize("shape", ["60000x3x4", "3x60000x4", "3x4x60000", "2x3x30000x2", "900x900x2"])
def test_a_sweep_in_single_precision_makes_few_calls(shape):
    job = ["bench", "cp", "--shape", shape, "--dtype=float32", "--rank=2", "--noise=1", "--method=als", "--init=random"]
    few, many = (reported(*job, "--tol=0", "--max-iters", n)["products"] for n in (1, 3))
    assert 0 < (many - few) / 2 <= 12 * len(shape.split("x"))


def test_singular_vectors_leave_the_block_where_it_is(rng):
    def downloaded(side):
        np.save("x.npy", noise(rng, (side,) * 3))
        return reported("tucker", "x.npy", "--ranks", "10,10,10", "--method", "sthosvd")["downloaded"]

    assert downloaded(50) - downloaded(10) == pytest.approx(3 * 8 * (50**2 - 10**2), abs=100)  # Gram matrices


def test_a_dry_run_needs_no_gpu_and_bounds_its_memory(rng):
    np.save("x.npy", noise(rng, (60, 50, 40)))
    sized = tenfold(*FIT, "--dry-run", environment={"GPU_DOUBLE_DRIVER": "0"})
    assert sized["device"] == "gpu" and "no NVIDIA driver" in sized["shortage"]
    assert sized["block_bytes"] < reported(*FIT)["most_allocated"] <= sized["device_memory_bytes"]
    assert "shortage" not in tenfold(*FIT, "--dry-run", "--processes", 8, environment={"GPU_DOUBLE_DRIVER": "0"})


def test_processes_take_the_gpus_in_turn():
    assert on_each_process(3, *FIT, before="export GPU_DOUBLE_COUNT=2 GPU_DOUBLE_REPORT=report$rank")[0] == [0, 0, 0]
    assert [json.loads(Path(f"report{rank}").read_text())["device"] for rank in range(3)] == [0, 1, 0]


@pytest.mark.parametrize(
    ("setting", "status", "cause"),
    [
        ("GPU_DOUBLE_DRIVER=0", 2, "no NVIDIA driver"),
        ("GPU_DOUBLE_DRIVER=12040", 2, "driver is for CUDA 12, and this build needs 13"),
        ("GPU_DOUBLE_COUNT=0 CUDA_VISIBLE_DEVICES=", 2, 'no GPU within CUDA_VISIBLE_DEVICES=""'),
        ("GPU_DOUBLE_BYTES=600000000", 2, "for 3 processes on one test double"),
        ("GPU_DOUBLE_FAIL_AT=60", 1, "the GPU failed"),
        ("GPU_DOUBLE_SKIP=loop_filling", 1, "is wrong in filling the gaps"),
    ],
)
def test_the_gpu_of_one_process_ends_them_all(setting, status, cause):
    statuses, messages = on_each_process(3, *FIT, "-o", "model.npz", before=f"[ $rank != 1 ] || export {setting}")
    assert statuses == [status] * 3 and len(messages) == 1 and cause in messages[0], messages
    assert not Path("model.npz").exists()


def test_the_benchmark_runs_and_its_peer_makes_the_same_sweep(rng):
    script = ROOT / "scripts/dev/gpu/benchmark"
    Path("tenfold").symlink_to(TENFOLD)
    Path("bandwidth").write_text("#!/bin/sh\necho 1e9\n")
    Path("bandwidth").chmod(0o755)
    lines = subprocess.check_output([script, ".", "--side", "20"], text=True).splitlines()
    assert [line.split(",")[0].split(":")[0] for line in lines] == ["test double", "Tucker", *["CP sweep"] * 4]

    factors = [rng.random((length, 2)) for length in (9, 8, 7)]
    np.savez("start.npz", weights=np.ones(2), **{f"factor_{n}": factor for n, factor in enumerate(factors)})
    tenfold(*FIT, "--init", "start.npz", "--max-iters", 1, "-o", "model.npz")
    runpy.run_path(str(script))["peer_sweep"](np, np.load("x.npy"), factors)
    assert distance(cp_tensor(factors, np.ones(2)), model_tensor("model.npz")) < 1e-10
