"""Usage: PYTHONPATH=tests/support python3 tests/released/save.py FOLDER [GROUP...]

The groups are models, archives, datasets, checkpoints, phases and analyses.
Saves those groups of files, or all, with today's program, for tests/io/test_released.py to open with every later one.
Run it for each new version of the format or of a solver's state, and never change a folder that has been released.
The phases need strace.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from datasets import RUN_BOUNDS, save_every_type, save_run
from files import save_netcdf
from program import attempt, command_line, tenfold
from reference import cp_tensor, noise

SHAPE = (12, 11, 10)
MODELS = {
    "cp": "cp real.npy --rank 3",
    "tucker": "tucker complex.npy --ranks 3,2,3",
    "btd": "btd real.npy --blocks 2x2x2,1x1x1",
    "ll1": "ll1 complex.npy --blocks 2,1",
}
# Models of format version 2, each with the values that it stands for.
ARCHIVES = {
    "scaled": "cp gaps.npy --rank 3 --center 0 --scale 2",
    "masked": "tucker gaps.npy --error 0.1",
    "packed": "tucker real.npy --error 0.003 --pack",
    "packed-complex": "tucker complex.npy --max-error 0.1 --pack",
    "packed-smooth": "tucker smooth.npy --standardize 0 --error 0.01 --max-error 0.015 --pack",
}
# One for each kind of state. Those with a time limit stop in the first phase, and the others after two iterations.
CHECKPOINTS = {
    "cp-compressing": "cp real.npy --rank 3 --time-limit 1e-6",
    "cp-auto": "cp real.npy --rank 3 --starts 2",
    "cp-als": "cp complex.npy --rank 3 --method als",
    "cp-gd": "cp real.npy --rank 3 --method gd",
    "cp-lbfgs": "cp real.npy --rank 3 --method lbfgs",
    "cp-gn": "cp real.npy --rank 3 --method gn",
    "cp-constrained": "cp real.npy --rank 2 --constraint 0:nonneg",
    "cp-gaps": "cp gaps.npy --rank 3",
    "rank": "rank real.npy --max-rank 2 --starts 2",
    "tucker-hooi": "tucker real.npy --ranks 2,2,2 --method hooi",
    "tucker-sthosvd": "tucker real.npy --ranks 3,3,3 --method sthosvd --time-limit 1e-6",
    "tucker-error": "tucker real.npy --error 0.1 --time-limit 1e-6",
    "tucker-gaps": "tucker gaps.npy --ranks 3,3,3",
    "btd": "btd real.npy --blocks 2x2x2,1x1x1",
    "ll1": "ll1 real.npy --blocks 2,1 --method gn",
}
# Runs that are killed after so many saves, in a phase that comes before the iterations.
PHASES = {
    "cp-compressed": ("cp real.npy --rank 3", 1),
    "cp-searching": ("cp real.npy --rank 2", 3),
    "cp-constrained": ("cp real.npy --rank 3 --constraint 0:nonneg", 3),
    "cp-gaps": ("cp gaps.npy --rank 3", 3),
    "rank-searching": ("rank real.npy --max-rank 4", 25),
    "tucker-sthosvd": ("tucker real.npy --ranks 3,3,3 --method sthosvd", 2),
    "tucker-hosvd": ("tucker complex.npy --ranks 3,2,3 --method hosvd", 1),
    "tucker-error": ("tucker real.npy --error 0.1", 2),
    "tucker-gaps": ("tucker gaps.npy --ranks 3,3,3", 3),
    "tucker-filling": ("tucker gaps.npy --error 0.1", 4),
    "btd-searching": ("btd real.npy --blocks 2x2x2,1x1x1", 2),
    "ll1-gaps": ("ll1 gaps.npy --blocks 1,1,1", 1),
}
# Models under a loss, with intervals or of several parts. Each has a checkpoint too.
ANALYSES = {
    "bernoulli": "cp events.npy --rank 2 --loss bernoulli",
    "intervals": "cp real.npy --rank 3 --bootstrap 5",
    "coupled": "coupled gaps.npy events.npy --indices ijk,ilm --rank 3 "
    "--for-part 1:loss=bernoulli --for-part 0:scale=j",
    "parafac2": "parafac2 gaps.npy --rank 2 --standardize 2",
    "parafac2-nonneg": "parafac2 events.npy --rank 2 --constraint nonneg",
}


def save_tensors():
    rng = np.random.default_rng(1)
    for name, dtype in (("complex", "complex64"), ("real", "float64")):
        tensor = cp_tensor([noise(rng, (length, 3), dtype) for length in SHAPE]) + 0.05 * noise(rng, SHAPE, dtype)
        np.save(f"{name}.npy", tensor.astype(dtype))
    np.save("gaps.npy", np.where(rng.random(SHAPE) < 0.3, np.nan, tensor))


def save_smooth_tensor():
    """With land, and with modes that are long enough for every rule of the coder."""
    t, y, x = np.meshgrid(*(np.linspace(0, 1, length) for length in (3, 40, 70)), indexing="ij")
    field = 280 + np.tanh(9 * (x - y * y + t / 4)) + np.sin(20 * x * y)
    np.save("smooth.npy", np.where(np.hypot(x - 0.7, y - 0.3) < 0.2, np.nan, field).astype("float32"))


def save_archive(name, job):
    for extension in ("npz", "h5", "mat"):
        tenfold(*job.split(), "-o", f"{name}.{extension}")
    tenfold("reconstruct", f"{name}.npz", "-o", f"{name}-values.npy")
    return {f"{name}.{extension}": {"values": f"{name}-values.npy"} for extension in ("npz", "h5", "mat")}


def save_fields():
    """With every kind of code."""
    rng = np.random.default_rng(3)
    t, y, x = np.meshgrid(*(np.linspace(0, 1, length) for length in (9, 24, 40)), indexing="ij")
    fields = {
        "mixed": cp_tensor([noise(rng, (length, 2)) for length in t.shape]) + 0.004 * noise(rng, t.shape),
        "waves": sum(
            rng.normal() * np.cos(np.pi * k * (x * 39 + 0.5) / 40) * noise(rng, (9, 24, 1)) for k in range(0, 40, 3)
        ),
        "front": np.tanh(30 * (x - y * y + t / 4)).astype("f4"),
        "signed": np.exp(20 * x) * np.sin(9 * y + t),
    }
    save_netcdf("fields.nc", "time", **{name: ("time y x", values) for name, values in fields.items()})


def save_datasets():
    """Archives of format version 3, each with the NetCDF file that it stands for."""
    save_every_type("types.nc")
    save_run("run.nc", count=5)
    save_run("later.nc", first=5, count=2)
    save_fields()
    for day, step in enumerate((0.5, 0.25)):
        packing = {"scale_factor": step, "add_offset": 1.0 + day}
        save_netcdf(f"{day}.nc", "time", time=("time", [day]), T=("time x", np.int16([[0, 7, -3, 90]]), packing))
    jobs = {
        "types": [["types.nc", "--window", 3]],
        "run": [["run.nc", *RUN_BOUNDS, "--window", 4], ["later.nc", "--append"]],
        "fields": [
            [
                "fields.nc",
                "--max-error",
                "mixed=0.01",
                "--error",
                "waves=0.01,front=0.002",
                "--max-relative-error",
                "signed=0.01",
            ]
        ],
        "repacked": [["0.nc", "--max-error", 1], ["1.nc", "--append"]],
    }
    for name, runs in jobs.items():
        for words in runs:
            tenfold("archive", *words, "-o", f"{name}.tenfold")
        tenfold("reconstruct", f"{name}.tenfold", "-o", f"{name}-values.nc")
    for name in "types", "run", "later", "fields", "0", "1":
        Path(f"{name}.nc").unlink()
    return {f"{name}.tenfold": {"values": f"{name}-values.nc"} for name in jobs}


def save_model(path, job):
    words = job.split()
    return {"tensor": words[1], "error": tenfold(*words, "-o", path)["relative_error"]}


def save_checkpoint(path, job):
    """Returns how to go on for three iterations in all, from which iteration, and the error of an unbroken run."""
    problem, is_timed, _ = job.partition("--time-limit")
    assert attempt(*job.split(), *([] if is_timed else ["--tol", 0, "--max-iters", 2]), "--checkpoint", path).stdout
    words = problem.split() + ([] if is_timed else ["--tol", "0", "--max-iters", "3"])
    return {"job": " ".join(words), "resumed_from": 0 if is_timed else 2, "error": tenfold(*words)["relative_error"]}


def save_phase(path, job, saves):
    """The trial of the path renames a file once, and a save twice. So the run is killed within the next one."""
    killer = ["strace", "-o", os.devnull, "-e", f"inject=/^rename:signal=KILL:when={2 * saves + 2}"]
    assert subprocess.run(killer + command_line(*job.split(), "--checkpoint", path, "--checkpoint-every", 0)).returncode
    for unfinished in Path().glob(f"*{path}?*"):
        unfinished.unlink()
    return {"job": job, "error": tenfold(*job.split())["relative_error"]}


def save_analysis(name, job):
    """With the values of its last part, or of the whole."""
    for extension in ("npz", "h5", "mat"):
        count = tenfold(*job.split(), "-o", f"{name}.{extension}").get("part_count")
    part = ["--part", str(count - 1)] if count else []
    tenfold("reconstruct", f"{name}.npz", *part, "-o", f"{name}-values.npy")
    return {f"{name}.{extension}": {"values": f"{name}-values.npy", "part": part} for extension in ("npz", "h5", "mat")}


def main():
    folder, *groups = sys.argv[1:]
    Path(folder).mkdir()
    os.chdir(folder)
    index = {"models": {}, "archives": {}, "datasets": {}, "checkpoints": {}, "phases": {}, "analyses": {}}
    groups = groups or list(index)
    if "datasets" in groups:
        index["datasets"] = save_datasets()
    if groups != ["datasets"]:
        save_tensors()
    for name, job in MODELS.items() if "models" in groups else ():
        index["models"] |= {path: save_model(path, job) for path in (f"{name}.npz", f"{name}.h5", f"{name}.mat")}
    if "archives" in groups:
        save_smooth_tensor()
        for name, job in ARCHIVES.items():
            index["archives"] |= save_archive(name, job)
    for name, job in CHECKPOINTS.items() if "checkpoints" in groups else ():
        index["checkpoints"][f"state-{name}.npz"] = save_checkpoint(f"state-{name}.npz", job)
    for name, (job, saves) in PHASES.items() if "phases" in groups else ():
        index["phases"][f"phase-{name}.npz"] = save_phase(f"phase-{name}.npz", job, saves)
    for name, job in ANALYSES.items() if "analyses" in groups else ():
        np.save("events.npy", np.load("real.npy") > 0)
        index["analyses"] |= save_analysis(name, job)
        index.setdefault("analysing", {})[f"state-{name}.npz"] = save_checkpoint(f"state-{name}.npz", job)
    Path("index.json").write_text(json.dumps(index, indent=1) + "\n")


if __name__ == "__main__":
    main()
