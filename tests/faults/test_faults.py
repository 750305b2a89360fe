"""Faults end a run on every process, with the right status and the earlier files whole."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from datasets import save_run
from files import save_netcdf
from jobs import ENDLESS, Running, on_each_process
from program import ROOT, TENFOLD, tenfold
from reference import noise

FIT = ["cp", "x.npy", "--rank", 8, "--method", "als", "--tol", 0]

JOBS = [
    "cp x.npy rank=2 method=als init=svd starts=2 step-tol=1e-9 checkpoint=new.npz",
    "cp x.npy rank=2 method=als checkpoint=resumed.npz",
    "cp gaps.npy rank=2 method=als constraint=0:nonneg constraint=1:smooth=0.1 constraint=2:orthogonal",
    "bench cp shape=5x6x7 rank=2 method=als noise=0.1 collinearity=0.5",
    "cp x.npy rank=2",
    "cp gaps.npy rank=2",
    "cp x.npy rank=2 method=gd",
    "cp x.npy rank=2 method=lbfgs",
    "cp x.npy rank=2 method=gn",
    "rank x.npy max-rank=2 starts=1",
    "tucker x.npy ranks=2,3,2",
    "tucker x.npy ranks=2,3,2 method=hosvd",
    "tucker x.npy error=0.1 method=hooi",
    "tucker gaps.npy error=0.2 max-error=0.3 pack=true standardize=1",
    "cp - files=list rank=1 method=als center=1 storage=stream",
    "btd x.npy blocks=2x2x1,1x1x1",
    "btd x.npy blocks=1x1x1,1x1x1 init=random",
    "btd x.npy blocks=2x2x2,1x1x1 method=gn init=random",
    "ll1 x.npy blocks=1,1 method=als",
    "ll1 gaps.npy blocks=1,1 constraint=nonneg",
    "cp gaps.npy rank=2 method=als init=svd storage=stream",
    "tucker x.npy ranks=2,3,2 method=sthosvd storage=stream",
    "rank gaps.npy max-rank=1 starts=1 method=als split-half=0",
    "cp gaps.npy rank=2 method=als constraint=1:unimodal",
    "tucker x.npy ranks=2,2,2 constraint=nonneg init=svd",
    "cp x.tns rank=2 storage=sparse",
    "cp x.csv rank=2 storage=sparse",
    "cp x.csv rank=2 method=als init=known.npz fix=c,b",
    "cp - files=series rank=1 method=als",
    "tucker x.tns ranks=2,3,2 method=hooi storage=sparse unlisted=missing",
    "bench cp shape=50x60x70 rank=2 method=als entries=300 skew=1",
]
JOBS_OF_PARTS = [
    "coupled - files=list indices=ijk,ijl rank=1 method=als init=random for-part=1:loss=huber=1",
    "parafac2 x.npy rank=2 method=als standardize=2",
]
ARCHIVE_JOBS = [
    "archive run.nc max-error=T=0.1 error=rain=0.1 max-relative-error=tracer=0.1 window=2",
    "restore run.nc slice=1:",
    "record x.npy error=0.1 window=2",
]
# Where the sums of a sweep are made in groups, some processes hear nothing from the one that failed.
JOBS_ON_A_GRID = [
    "cp x.npy rank=2 method=als init=random grid=2x1x2",
    "tucker x.npy ranks=2,3,2 method=hooi init=random grid=2x2x1",
]


@pytest.fixture(autouse=True)
def tensor(in_own_folder, rng):
    np.save("x.npy", noise(rng, (300, 20, 10)))


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("processes", "jobs"),
    [(2, JOBS), (4, JOBS_ON_A_GRID), (2, ARCHIVE_JOBS), (2, JOBS_OF_PARTS)],
    ids=["pair", "grid", "archives", "parts"],
)
def test_each_allocation_may_fail_on_any_process(capsys, processes, jobs):
    tenfold("generate", "cp", "--shape", "13x12x14", "--rank", 2, "--noise", 0.01, "-o", "x.npy")
    np.save("gaps.npy", np.where(np.arange(13 * 12 * 14).reshape(13, 12, 14) % 11, np.load("x.npy"), np.nan))
    tenfold("cp", "x.npy", "--rank", 2, "--method", "als", "--max-iters", 1, "--checkpoint", "resumed.npz.old")
    Path("list").write_text("x.npy\ngaps.npy\n")
    tenfold("generate", "cp", "--shape", "13x12x14", "--rank", 2, "--entries", 500, "-o", "x.tns")
    np.savetxt("x.csv", np.loadtxt("x.tns"), "%g", ",", header="a,b,c,value", comments="")
    tenfold("cp", "x.csv", "--rank", 2, "--standardize", "b", "--max-iters", 1, "-o", "known.npz")
    for day in (1, 2):
        time = "time", [0], {"units": f"days since 2020-01-0{day}"}
        save_netcdf(f"{day}.nc", T=("time y x", np.ones((1, 2, 3)), {"coordinates": "z"}), time=time, z=("", 2))
    Path("series").write_text("2.nc\n1.nc\n")
    save_run("run.nc", count=3)
    jobs = [job if "hosvd" in job or "pack" in job or job in ARCHIVE_JOBS else f"{job} max-iters=2" for job in jobs]
    repeats, step = os.environ.get("FAULT_REPEATS", "1"), os.environ.get("FAULT_STEP", "1")
    line = [
        ROOT / "scripts/dev/launch",
        str(processes),
        Path(TENFOLD).parent / "fail-allocations",
        repeats,
        step,
        *jobs,
    ]
    result = subprocess.run(line, input="", capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[:3000]
    counts = json.loads(result.stdout)
    assert counts["broken"] == 0 and counts["faults"] * int(step) > 100 * len(jobs)
    with capsys.disabled():
        print(f" {counts['faults']} allocations failed, with no hang ", end="")


@pytest.mark.parametrize("victim", [0, 2])
def test_a_file_that_one_process_cannot_read(victim):
    Path("elsewhere").mkdir()
    statuses, messages = on_each_process(3, *FIT, before=f"[ $rank != {victim} ] || cd elsewhere")
    assert statuses == [2, 2, 2] and len(messages) == 1 and "x.npy: cannot be read" in messages[0]


@pytest.mark.parametrize(
    "words",
    [
        [*FIT, "--max-iters", 3, "-o", "disk/model.npz"],
        [*FIT, "--max-iters", 9, "--checkpoint", "disk/state.npz", "--checkpoint-every", 0],
        ["reconstruct", "old/model.npz", "-o", "disk/tensor.npy"],
    ],
    ids=["model", "checkpoint", "tensor"],
)
def test_a_disk_that_fills_in_the_middle_of_a_file(words):
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "true"], capture_output=True).returncode != 0:
        pytest.skip("a small disk needs a mount namespace")
    for folder in ("old", "disk"):
        Path(folder).mkdir()
    tenfold(*FIT, "--max-iters", 2, "--checkpoint", "old/state.npz", "-o", "old/model.npz")
    np.save("old/tensor.npy", np.ones((2, 2, 2)))
    page = os.sysconf("SC_PAGE_SIZE")
    pages = sum(-(-len(data) // page) for data in contents("old").values()) + 10_000 // page
    small_disk = f'mount -t tmpfs -o size={pages * page} none disk && cp old/* disk && "$@"; cp -r disk after'
    statuses, messages = on_each_process(3, *words, around=[*private, "sh", "-c", small_disk, "sh"])
    assert statuses == [1, 1, 1] and len(messages) == 1 and "No space left" in messages[0]
    assert contents("after") == contents("old")


@pytest.mark.parametrize("victim", [0, 2])
@pytest.mark.slow
def test_a_killed_process_ends_the_job_and_leaves_a_checkpoint_to_go_on_from(victim):
    with Running(3, *FIT, *ENDLESS, "--checkpoint-every", 0, "-o", "model.npz") as job:
        os.kill(job.process_ids()[victim], signal.SIGKILL)
        assert job.wait() not in (0, 75)
    assert not Path("model.npz").exists()
    done = tenfold(*FIT, "--max-iters", 0, "--checkpoint", "state.npz")["iterations"]
    resumed = tenfold(*FIT, "--max-iters", done + 2, "--checkpoint", "state.npz")
    assert done > 0 and resumed["resumed_from"] == done
    assert np.allclose(resumed["history"], tenfold(*FIT, "--max-iters", done + 2)["history"], rtol=1e-7)


@pytest.mark.parametrize("damage", ["cut", "value", "name"])
def test_a_damaged_checkpoint_is_refused_and_kept(damage):
    tenfold(*FIT, "--max-iters", 2, "--checkpoint", "state.npz", "-o", "model.npz")
    data = bytearray(Path("state.npz").read_bytes())
    if damage == "cut":
        del data[len(data) // 2 :]
    elif damage == "value":
        data[data.index(b"model_factor_0") + 1000] ^= 1
    else:
        data = data.replace(b"model_factor_1", b"model_factor_7")
    Path("state.npz").write_bytes(data)
    before = contents(".")
    statuses, messages = on_each_process(2, *FIT, "--max-iters", 4, "--checkpoint", "state.npz", "-o", "model.npz")
    assert statuses == [2, 2] and len(messages) == 1 and "state.npz" in messages[0] and "damaged" in messages[0]
    assert contents(".") == before
