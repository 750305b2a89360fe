"""bench, --dry-run, the refusal of jobs that cannot fit, and scaling studies."""

import csv
import os
import resource
import subprocess

import numpy as np
import pytest
from program import ROOT, TENFOLD, attempt, complaint, tenfold, with_peak

SMALL = ["cp", "--shape", "40x30x20", "--rank", 4, "--method", "als", "--tol", 0, "--max-iters", 6]

SIZED = [
    "cp --shape 200x200x200 --rank 100 --method als",
    "cp --shape 50000x10x10 --rank 8 --method lbfgs",
    "cp --shape 22x22x22x22x22 --rank 8 --dtype complex64",
    "tucker --shape 200x200x200 --ranks 100,100,100 --method sthosvd",
    "tucker --shape 50000x10x10 --ranks 8,5,5",
    "btd --shape 50000x10x10 --blocks 3x3x3,2x2x2 --method als",
    "ll1 --shape 200x200x200 --blocks 20,20,20 --method als --init random",
]


def write_header(path, shape):
    """A file of zeros that takes no room on the disk."""
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
        file.truncate(file.tell() + 8 * int(np.prod(shape)))


def study(*words):
    launcher = f"--launcher='{ROOT}/scripts/dev/launch' {{processes}}"
    line = [ROOT / "scripts/scaling", launcher, "--tenfold", TENFOLD, "--repeats=1", *words]
    return subprocess.run([str(word) for word in line], capture_output=True, text=True, timeout=100)


def test_bench_solves_what_generate_makes_and_accounts_for_its_time():
    tenfold("generate", *SMALL[:5], "--noise", 0.1, "-o", "x.npy")
    summary = tenfold("bench", *SMALL, "--noise", 0.1, processes=3)
    assert np.allclose(summary["history"], tenfold("cp", "x.npy", *SMALL[3:])["history"], rtol=1e-9)
    *parts, total = summary["phases"]
    assert [part["phase"] for part in parts] == ["contraction", "solve", "communication"]
    assert sum(part["mean"] for part in parts) == pytest.approx(total["mean"])
    for spread in (*parts, summary["bytes_sent"], summary["peak_memory_bytes"]):
        assert 0 < spread["least"] <= spread["mean"] <= spread["most"]
    passes = summary["gflops"] * 1e9 * total["most"] / (2 * 40 * 30 * 20 * 4) / 6
    assert 1.5 <= passes <= 3


def test_bench_refuses_what_it_would_ignore():
    assert "--learning-rate" in complaint("bench", "tucker", "--shape=4x4x4", "--ranks=2,2,2", "--learning-rate=1")
    assert "--dry-run" in complaint("bench", *SMALL, "--processes", 2)
    assert "--shape" in complaint("bench", "cp", "--rank", 2)


@pytest.mark.parametrize("job", SIZED)
def test_the_estimate_is_within_a_fifth_of_the_peak(job):
    words = [*job.split(), *([] if "hosvd" in job else ["--max-iters", 2]), "--threads", 1]
    estimate = tenfold("bench", *words, "--dry-run")["peak_memory_bytes"]
    assert estimate == pytest.approx(tenfold("bench", *words)["peak_memory_bytes"]["most"], rel=0.2)


@pytest.mark.parametrize(
    "shape, job",
    [
        ((150, 150, 150), "tucker --error 1e-3"),
        ((150, 150, 150), "tucker --error 0.1 --method hosvd"),
        ((40, 40, 40, 40), "tucker --error 0.1 --method hooi --max-iters 1"),
        ((300_000, 3, 3), "cp --rank 2 --constraint 0:smooth --max-iters 1"),
        ((100_000, 5, 5), "cp --rank 4 --method als --max-iters 1"),
        ((60_000, 5, 5), "cp --rank 4 --max-iters 1"),
    ],
)
@pytest.mark.slow
def test_the_estimate_is_a_bound_whatever_the_file_holds(rng, shape, job):
    """Noise leaves --error nothing to cut, and gaps add to any other job."""
    tensor = rng.normal(size=shape)
    if "--error" not in job:
        tensor[rng.random(shape) < 0.2] = np.nan
    np.save("x.npy", tensor)
    command, *options = job.split()
    sized = tenfold(command, "x.npy", *options, "--dry-run")
    result, peak = with_peak(command, "x.npy", *options, "-o", "model.npz")
    assert result.returncode == 0 and sized["least_memory_bytes"] < sized["peak_memory_bytes"] < 2 * peak
    assert peak <= sized["peak_memory_bytes"]


@pytest.mark.parametrize(
    "model",
    [
        "cp --rank 8 --method als",
        "ll1 --blocks 6,5,4 --method als",
        "btd --blocks 3x3x3,4x4x4 --method als",
        "tucker --ranks 8,8,8 --method hooi",
    ],
)
@pytest.mark.slow
def test_a_dry_run_predicts_the_grid_and_the_traffic(model):
    words = ["bench", *model.split(), "--shape", "300x200x100", "--init", "random", "--noise", 1, "--tol", 0]
    sized = tenfold(*words, "--dry-run", "--processes", 4)
    short, long = (tenfold(*words, "--max-iters", count, processes=4) for count in (2, 8))
    assert (sized["processes"], sized["grid"], sized["block_bytes"]) == (4, long["grid"], 8 * 300 * 200 * 100 // 4)
    assert (sized["command"], sized["kind"]) == (long["command"], long["kind"])
    sent = long["bytes_sent"]["most"] - short["bytes_sent"]["most"]
    assert 6 * sized["iteration"]["bytes_sent"] == pytest.approx(sent, rel=0.25)
    flops = [run["gflops"] * 1e9 * run["phases"][-1]["most"] for run in (short, long)]
    assert 6 * 4 * sized["iteration"]["flops"] == pytest.approx(flops[1] - flops[0], rel=0.25)


def test_a_huge_file_is_sized_and_refused_from_its_header():
    write_header("x.npy", (10000, 10000, 10000))
    sized = tenfold("cp", "x.npy", "--rank", 10, "--dry-run", "--processes", 1000, "-o", "model.npz")
    assert (sized["grid"], sized["block_bytes"]) == ([10, 10, 10], 8 * 10**9) and "shortage" not in sized
    assert "needs 8" in tenfold("cp", "x.npy", "--rank", 10, "--dry-run")["shortage"]
    assert "TB of memory" in complaint("cp", "x.npy", "--rank", 10, "-o", "model.npz", processes=2)
    assert "--rank" in complaint("cp", "x.npy")
    assert "--max-rank" in complaint("rank", "x.npy", "--dry-run")
    assert "--dry-run" in complaint("cp", "x.npy", "--rank", 10, "--processes", 4)
    assert os.listdir() == ["x.npy"]


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_under_any_ulimit_a_job_runs_or_is_refused(limit):
    """Between the two lies the danger: OpenBLAS waits for ever for a buffer that it cannot map."""
    words = ["bench", *SMALL, "--shape", "150x150x150", "--rank", 30, "--max-iters", 1, "--threads", 2]
    statuses = []
    for megabytes in range(300, 1500, 60):

        def impose(size=megabytes << 20):
            resource.setrlimit(limit, (size, size))

        result = attempt(*words, preexec_fn=impose, environment={"OPENBLAS_NUM_THREADS": "8"})
        statuses.append(result.returncode)
        if result.returncode == 0:
            break
        assert result.returncode == 2 and "ulimit" in result.stderr, result.stderr
    assert (statuses[0], statuses[-1]) == (2, 0)


@pytest.mark.parametrize("kind, shapes", [("strong", ["40x30x20"] * 2), ("weak", ["40x30x20", "58x43x29"])])
def test_a_scaling_study(kind, shapes):
    result = study(kind, "--processes", "3,1", "-o", "a study.csv", "--", *SMALL)
    assert result.returncode == 0 and os.listdir() == ["a study.csv"], result.stderr
    with open("a study.csv") as file:
        one, three = csv.DictReader(file)
    assert [(row["processes"], row["shape"]) for row in (one, three)] == list(zip("13", shapes, strict=True))
    growth = 58 * 43 * 29 / (40 * 30 * 20) if kind == "weak" else 1
    speedup = growth * float(one["seconds"]) / float(three["seconds"])
    assert (float(one["speedup"]), float(one["efficiency"])) == (1, 1)
    assert (float(three["speedup"]), float(three["efficiency"])) == pytest.approx((speedup, speedup / 3), rel=1e-4)


def test_a_study_that_fails_says_why():
    result = study("strong", "--processes", 1, "--", *SMALL, "--rank", 0)
    assert result.returncode == 1 and "--rank takes" in result.stderr and not result.stdout and not os.listdir()
