"""Jobs across two hosts that talk by TCP. Each is a set of namespaces, with its own address, name and `local` disk."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from program import TENFOLD, tenfold
from reference import distance, model_tensor

ADDRESSES = ["10.77.0.1", "10.77.0.2"]
SETTINGS = {
    "pml": "ob1",
    "btl": "self,vader,tcp",
    "mpi_yield_when_idle": "1",
    "hwloc_base_binding_policy": "none",
    "plm_rsh_no_tree_spawn": "1",
}


class Hosts:
    def __init__(self, folder):
        assert os.getppid() == 1, "these tests need tests/support/isolate: use make test-hosts"
        self.folder = folder
        (folder / "local").mkdir()
        self.holders = [self.start(number) for number in range(2)]
        ends = [f"wire netns {holder.pid}" for holder in self.holders]
        subprocess.run(f"ip link add {ends[0]} type veth peer name {ends[1]}".split(), check=True)
        for number, address in enumerate(ADDRESSES):
            self.shell(number, f"ip link set lo up; ip address add {address}/24 dev wire; ip link set wire up")
        (folder / "remote-shell").write_text(f'#!/bin/sh\nshift\nexec {" ".join(self.entry(1))} sh -c "$*"\n')
        (folder / "remote-shell").chmod(0o755)

    def start(self, number):
        """Its namespaces last as long as this process."""
        script = f"hostname host{number}; for disk in local /dev/shm; do mount -t tmpfs - $disk; done;"
        line = ["unshare", "--net", "--mount", "--uts", "sh", "-ec", script + " echo; exec sleep 1000"]
        holder = subprocess.Popen(line, cwd=self.folder, stdout=subprocess.PIPE)
        assert holder.stdout.readline()
        return holder

    def entry(self, number):
        return ["nsenter", f"--target={self.holders[number].pid}", "--net", "--mount", "--uts", "--wd"]

    def shell(self, number, script):
        return subprocess.check_output([*self.entry(number), "sh", "-ec", script], text=True)

    def launch(self, *words):
        """Two processes on the first host, and one on the second."""
        settings = SETTINGS | {"plm_rsh_agent": f"{self.folder}/remote-shell"}
        variables = {f"OMPI_MCA_{name}": value for name, value in settings.items()} | {"TMPDIR": "/dev/shm"}
        launcher = ["mpirun", "--allow-run-as-root", "--host", f"{ADDRESSES[0]}:2,{ADDRESSES[1]}:1", "-np", "3"]
        line = [*self.entry(0), *launcher, TENFOLD, *map(str, words), "--json", "--quiet", "--threads=1"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(line, env=os.environ | variables, text=True, **pipes)

    def run(self, *words):
        job = self.launch(*words)
        output, errors = job.communicate(timeout=100)
        return job.returncode, output, errors

    def bytes_received(self):
        return json.loads(self.shell(1, "ip -json -statistics link show wire"))[0]["stats64"]["rx"]["bytes"]


@pytest.fixture
def hosts(tmp_path):
    both = Hosts(tmp_path)
    yield both
    for holder in both.holders:
        holder.kill()


@pytest.mark.parametrize("job", ["cp --rank 3 --method als", "tucker --error 0.3 --pack --storage stream"])
def test_each_host_reads_its_own_copies(hosts, rng, job):
    names = [f"step{step}.npy" for step in range(5)]
    for name in names:
        np.save(name, rng.random((41, 30)))
    for number in range(2):
        hosts.shell(number, "cp step*.npy local")
    command, *options = job.split()
    status, output, errors = hosts.run(command, *(f"local/{name}" for name in names), *options, "-o", "shared.npz")
    assert status == 0, errors
    alone = pytest.approx(tenfold(command, *names, *options)["relative_error"], rel=1e-6)
    assert json.loads(output)["relative_error"] == alone
    assert tenfold("compare", "shared.npz", *names)["relative_error"] == alone
    assert hosts.bytes_received() > 10_000


def test_a_large_output_needs_a_disk_that_both_see(hosts, rng):
    np.save("x.npy", x := rng.random((30, 400, 300)))
    status, _, errors = hosts.run("convert", "x.npy", "-o", "local/y.npy")
    assert status != 0 and errors.count("tenfold: local/y.npy") == 1
    assert hosts.shell(0, "ls local") == hosts.shell(1, "ls local") == ""
    assert hosts.run("convert", "x.npy", "-o", "y.npy")[0] == 0
    assert np.array_equal(np.load("y.npy"), x)


def test_a_file_that_one_host_lacks(hosts):
    np.save("x.npy", np.ones((9, 8, 7)))
    hosts.shell(0, "cp x.npy local")
    status, _, errors = hosts.run("cp", "local/x.npy", "--rank", 1)
    assert status == 2 and errors.count("tenfold: local/x.npy: cannot be read") == 1


def test_a_job_goes_on_after_a_host_dies(hosts, rng):
    np.save("x.npy", x := rng.random((30, 20, 10)))
    fit = "cp", "x.npy", "--rank", 8, "--method", "als", "--tol", 0, "--checkpoint", "state.npz"
    job = hosts.launch(*fit, "--max-iters", 10**9, "--time-limit", 60, "--checkpoint-every", 0)
    while not Path("state.npz").exists():
        assert job.poll() is None
        time.sleep(0.01)
    second = os.readlink(f"/proc/{hosts.holders[1].pid}/ns/net")
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if os.readlink(process / "ns/net") == second:
                os.kill(int(process.name), signal.SIGKILL)
    job.communicate(timeout=40)
    assert job.returncode not in (0, 75)
    summary = tenfold(*fit, "--max-iters", 0, "-o", "m.npz")
    assert distance(model_tensor("m.npz"), x) == pytest.approx(summary["relative_error"])
