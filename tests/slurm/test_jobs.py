"""The shipped scripts, unchanged, on a real SLURM."""

import csv
import json
import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import cluster
import numpy as np
import pytest
from cluster import slurm, wait_for
from files import save_netcdf
from program import ROOT, TENFOLD, tenfold
from reference import distance, model_tensor
from tutorials import follow

PROBLEM = ["cp", "the tensor.npy", "--rank", 6, "--method", "als", "--tol", 0]

# The program with a number of iterations that the test can change, so that no job's length depends on the machine.
STAND_IN = f"""#!/bin/sh
echo $$ >>pids
exec nice '{TENFOLD}' "$@" --max-iters "$(cat iterations)"
"""
SCRIPT = ROOT / "scripts/slurm/tenfold.sbatch"


class Job:
    """A run that does not end until it is allowed to."""

    def __init__(self, folder, launcher, *sbatch_options, arguments=("--checkpoint-every", 0.2)):
        self.folder = folder
        np.save(folder / PROBLEM[1], np.random.default_rng(5).normal(size=(60, 70, 80)))
        (folder / "iterations").write_text(str(10**9))
        (folder / "tenfold").write_text(STAND_IN)
        (folder / "tenfold").chmod(0o755)
        variables = {**os.environ, "TENFOLD": str(folder / "tenfold"), "TENFOLD_LAUNCHER": launcher}
        script = [SCRIPT, *PROBLEM, "-o", "model.npz", "--json", "--quiet", *arguments]
        streams = ["--output=summaries", "--error=log"]  # in one file, SLURM's messages can cut a long line
        self.id = slurm("sbatch", "--parsable", *streams, *sbatch_options, *script, cwd=folder, env=variables)
        self.checkpoint = folder / f"tenfold-{self.id}.checkpoint.npz"

    def field(self, name):
        return slurm("squeue", "--noheader", "--states=all", f"--jobs={self.id}", f"--Format={name}")

    def log(self):
        return (self.folder / "log").read_text()

    def summaries(self):
        return [json.loads(line) for line in (self.folder / "summaries").read_text().splitlines()]

    def await_checkpoint(self):
        wait_for(lambda: self.checkpoint.exists() or self.field("State") == "FAILED", "a checkpoint")
        assert self.checkpoint.exists(), self.log()

    def await_state(self, state, restarts):
        def has_settled():
            now = self.field("State")
            return now not in ("RUNNING", "COMPLETING") and (now != "PENDING" or state == now and has_restarted())

        def has_restarted():
            return self.field("RestartCnt") != "0"

        wait_for(has_settled, state)
        assert (self.field("State"), self.field("RestartCnt")) == (state, str(restarts)), self.log()

    def finish(self, *changes):
        """Lets the requeued job go on, and checks it against the same steps taken with no SLURM."""
        self.await_state("PENDING", restarts=1)
        assert not (self.folder / "model.npz").exists()
        with np.load(self.checkpoint) as saved:
            history = json.loads(str(saved["meta"]))["summary"]["history"]
        shutil.copy(self.checkpoint, self.folder / "copy.npz")
        (self.folder / "iterations").write_text(str(len(history) + 5))
        slurm("scontrol", "update", f"JobId={self.id}", "StartTime=now+2", *changes)  # past the old credential
        self.await_state("COMPLETED", restarts=1)

        summary = self.summaries()[-1]
        assert (summary["resumed_from"], summary["iterations"]) == (len(history), len(history) + 5)
        words = [*PROBLEM, "--max-iters", len(history) + 5, "--checkpoint", "copy.npz", "-o", "direct.npz"]
        assert np.allclose(summary["history"], tenfold(*words, cwd=self.folder)["history"], rtol=1e-9)
        assert distance(model_tensor(self.folder / "model.npz"), model_tensor(self.folder / "direct.npz")) < 1e-8
        return summary


def on(*nodes, tasks=1, cpus=1):
    names = ",".join(f"node{number}" for number in nodes)
    return [f"--nodes={len(nodes)}", f"--nodelist={names}", f"--ntasks-per-node={tasks}", f"--cpus-per-task={cpus}"]


@pytest.fixture(scope="session", autouse=True)
def daemons():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        started = cluster.start(Path(folder))
        yield
        for daemon in reversed(started):
            daemon.kill()
            daemon.wait()


@pytest.fixture(scope="session", autouse=True)
def short_of_time(daemons, tmp_path_factory):
    """Due for its warning at once. SLURM looks at time limits twice a minute, so the other tests run meanwhile."""
    return Job(tmp_path_factory.mktemp("short"), "srun", "--time=4", *on(4, 5), arguments=())


@pytest.mark.parametrize("memory", ["--mem-per-cpu=1M", "--mem=0"])
def test_memory_may_be_asked_for_in_any_way(tmp_path, memory):
    slurm("sbatch", "--wait", memory, *on(1), SCRIPT, "--version", cwd=tmp_path, env=os.environ | {"TENFOLD": TENFOLD})
    assert not re.search(r"(?m)^#SBATCH +--mem", SCRIPT.read_text())  # which would clash with --mem-per-gpu too


def test_a_warning_under_mpirun_requeues_the_job(tmp_path):
    job = Job(tmp_path, "mpirun", *on(1, 2, 3))
    job.await_checkpoint()
    slurm("scancel", "--batch", "--signal=USR1", job.id)
    summary = job.finish()
    assert [run["stop"] for run in job.summaries()] == ["signal", "max_iters"]
    assert (summary["processes"], summary["threads"]) == (3, 1)


def test_a_preempted_job_saves_and_goes_on(tmp_path):
    job = Job(tmp_path, "srun", *on(1, 2, tasks=2))
    job.await_checkpoint()
    slurm("srun", "--partition=urgent", "--exclusive", "--nodelist=node1", "true")
    summary = job.finish()
    assert summary["processes"] == 4 and job.summaries()[0]["iterations"] == summary["resumed_from"]


def test_an_archive_is_requeued_until_it_is_whole(tmp_path, rng):
    save_netcdf(tmp_path / "run.nc", "time", u=("time y x", rng.normal(size=(6, 9, 8))))
    words = ["archive", "run.nc", "--max-error", 0.1, "--window", 4, "--time-limit", 1e-6, "-o", "run.tenfold"]
    job = Job.__new__(Job)
    job.folder, variables = tmp_path, os.environ | {"TENFOLD": TENFOLD}
    job.id = slurm("sbatch", "--parsable", "--output=log", *on(1, 2), SCRIPT, *words, cwd=tmp_path, env=variables)
    job.await_state("PENDING", restarts=1)
    assert not (tmp_path / "run.tenfold/index").exists()
    slurm("scontrol", "update", f"JobId={job.id}", "StartTime=now+8")  # so short a job is still being cleaned up
    job.await_state("COMPLETED", restarts=1)
    assert re.search(r"resumed from +4", job.log())
    assert tenfold("compare", tmp_path / "run.tenfold", tmp_path / "run.nc")["holds"]


def test_a_job_outlives_a_dead_process(tmp_path):
    job = Job(tmp_path, "srun", *on(1, 2))
    job.await_checkpoint()
    os.kill(int((tmp_path / "pids").read_text().split()[-1]), signal.SIGKILL)
    job.finish()


def test_a_job_outlives_a_dead_node(tmp_path):
    job = Job(tmp_path, "srun", *on(2, 3), arguments=("--checkpoint", "named.npz", "--checkpoint-every", 0.2))
    job.checkpoint = tmp_path / "named.npz"
    job.await_checkpoint()
    slurm("scontrol", "update", "NodeName=node3", "State=DOWN", "Reason=test")
    job.finish("ReqNodeList=node1,node2")


def test_a_cancelled_job_stays_cancelled(tmp_path):
    cpus = min(2, len(os.sched_getaffinity(0)))
    job = Job(tmp_path, "srun", *on(1, cpus=cpus))
    job.await_checkpoint()
    slurm("scancel", job.id)
    job.await_state("CANCELLED", restarts=0)
    assert [(run["stop"], run["threads"]) for run in job.summaries()] == [("signal", cpus)]


def test_a_job_that_cannot_succeed_is_not_requeued(tmp_path):
    job = Job(tmp_path, "srun", *on(1), arguments=("--dataset", "absent"))
    job.await_state("FAILED", restarts=0)
    assert "--dataset" in job.log()


def test_a_job_whose_model_cannot_be_written_is_not_requeued(tmp_path):
    job = Job(tmp_path, "srun", "--hold", *on(1))
    (tmp_path / "iterations").write_text("3")
    (tmp_path / "tenfold").write_text(STAND_IN.replace("exec ", "") + "exit 1\n")
    slurm("scontrol", "release", job.id)
    job.await_state("FAILED", restarts=0)
    assert job.checkpoint.exists()


def test_a_job_that_always_dies_after_its_last_checkpoint_is_tried_twice(tmp_path):
    job = Job(tmp_path, "srun", "--hold", *on(1))
    (tmp_path / "iterations").write_text("3")
    (tmp_path / "tenfold").write_text(STAND_IN.replace("exec ", "") + "kill -KILL $$\n")
    slurm("scontrol", "release", job.id)
    job.await_state("PENDING", restarts=1)
    slurm("scontrol", "update", f"JobId={job.id}", "StartTime=now+2", "ReqNodeList=node2")
    wait_for(lambda: job.field("State") == "FAILED", "the job's end")
    assert job.field("RestartCnt") == "1" and [run["resumed_from"] for run in job.summaries()] == [0, 3]


@pytest.mark.parametrize(("cores", "threads_per_core"), [(2, 1), (1, 2)])
def test_mpirun_binds_to_cores_or_hardware_threads_and_runs_any_command(tmp_path, cores, threads_per_core):
    tenfold("generate", "cp", "--shape=5x6x7", "--rank=2", "-o", "x.npy", "--truth", "model.npz", cwd=tmp_path)
    node = {"HWLOC_SYNTHETIC": f"package:1 core:{cores} pu:{threads_per_core}", "HWLOC_THISSYSTEM": "1"}
    variables = {**os.environ, **node, "TENFOLD": str(TENFOLD), "TENFOLD_LAUNCHER": "mpirun"}
    script = [SCRIPT, "reconstruct", "model.npz", "-o", "y.npy"]
    job = slurm("sbatch", "--parsable", "--output=log", *on(1, cpus=2), *script, cwd=tmp_path, env=variables)
    wait_for(lambda: not slurm("squeue", "--noheader", f"--jobs={job}"), "the job's end")
    assert (tmp_path / "y.npy").exists(), (tmp_path / "log").read_text()
    assert distance(np.load(tmp_path / "y.npy"), np.load(tmp_path / "x.npy")) < 1e-12
    assert "MinMemoryNode=0 " in slurm("scontrol", "show", "job", job)


def test_a_scaling_study_runs_as_jobs(tmp_path):
    study = ["weak", "--processes=1,2", "--slurm", "--sbatch=--ntasks-per-node=1", "--repeats=1", "-o", "100% weak.csv"]
    slurm(ROOT / "scripts/scaling", *study, "--", "cp", "--shape=20x20x20", "--rank=2", "--method=als", cwd=tmp_path)
    with open(tmp_path / "100% weak.csv") as file:
        assert [(row["processes"], row["shape"]) for row in csv.DictReader(file)] == [
            ("1", "20x20x20"),
            ("2", "25x25x26"),
        ]


def test_the_warning_before_the_time_limit_requeues_the_job(short_of_time):
    summary = short_of_time.finish("TimeLimit=60")
    first = short_of_time.summaries()[0]
    assert (first["stop"], first["iterations"]) == ("signal", summary["resumed_from"])


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SCRIPT, tmp_path)
    _, printed = follow("docs/tutorials/scaling.md")
    assert "relative error    0.099" in printed and Path("strong.png").exists()
