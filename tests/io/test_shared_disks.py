"""What NFS and Lustre ask of a program, seen from outside: strace watches the system calls, and makes some fail."""

import os
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from jobs import on_each_process
from program import tenfold
from reference import distance, model_tensor

pytestmark = pytest.mark.slow

PAGE = 64 << 10  # the largest in use, on Arm and POWER
WRITES = "write,writev,pwrite64,pwritev,pwritev2,ftruncate,openat"


def under_strace(processes, options, *words, only=None):
    tracing = f'set -- strace --follow-forks --seccomp-bpf -o calls$rank {options} "$@"'
    return on_each_process(processes, *words, before=tracing if only is None else f"[ $rank != {only} ] || {tracing}")


def pages_written(rank):
    """By file. What a process wrote before it emptied the file does not count."""
    pages = {}
    for line in Path(f"calls{rank}").read_text().splitlines():
        name = re.search(r"<([^<>]*\.partial-[^<>]*)>", line)
        if not name:
            continue
        if "O_TRUNC" in line:
            pages.pop(name[1], None)
        elif written := re.search(r"pwrite64\(.*, (\d+), (\d+)(\) += \d+| <unfinished)", line):
            first, last = int(written[2]), int(written[2]) + int(written[1]) - 1
            pages.setdefault(name[1], set()).update(range(first // PAGE, last // PAGE + 1))
        elif "write" in line.split("(")[0]:  # at the descriptor's own place, which could be any page
            pages.setdefault(name[1], set()).update(range(10_000))
    return pages


def writers_of_disjoint_pages(processes, *words):
    """How many processes wrote, after checking that no page had two writers and that none was missed."""
    assert under_strace(processes, f"-y -s0 -e trace={WRITES}", *words) == ([0] * processes, [])
    by_rank = [pages_written(rank) for rank in range(processes)]
    for rank, own in enumerate(by_rank):
        for name, pages in own.items():
            assert not any(pages & other.get(name, set()) for other in by_rank[:rank]), name
    seen = set().union(*(pages for own in by_rank for pages in own.values()))
    assert seen >= set(range(os.path.getsize(words[words.index("-o") + 1]) // PAGE))
    return sum(map(bool, by_rank))


def load(path):
    if path.endswith(".h5"):
        with h5py.File(path) as file:
            return {name: file[name][()] for name in file}
    if path.endswith(".mat"):
        return scipy.io.loadmat(path)
    return dict(np.load(path)) if path.endswith(".npz") else {"X": np.load(path)}


@pytest.mark.parametrize(
    ("output", "storage", "grid", "dtype"),
    [
        ("y.npy", "dense", "1x1x3", "f8"),
        ("y.h5", "dense", "1x3x1", "c16"),
        ("y.mat", "dense", "3x1x1", "c8"),
        ("y.npy", "stream", "1x3x1", "f4"),
        ("y.h5", "stream", "3x1x1", "c16"),
        ("y.mat", "stream", "2x1x2", "c16"),
        ("y.npz", "stream", "1x1x3", "f8"),
        ("y.raw", "stream", "1x2x2", "f8"),
    ],
)
def test_no_two_processes_write_into_one_page_of_a_tensor(rng, output, storage, grid, dtype):
    shape = (37, 101, 32_000 // 4 // np.dtype(dtype).itemsize + 1)
    x = rng.random(shape) + (1j * rng.random(shape) if dtype[0] == "c" else 0)
    np.save("x.npy", x := x.astype(dtype))
    processes = int(np.prod([int(parts) for parts in grid.split("x")]))
    words = ["convert", "x.npy", "--storage", storage, "--grid", grid, "-o", output]
    assert writers_of_disjoint_pages(processes, *words) >= 3
    assert np.array_equal(np.fromfile(output, dtype).reshape(shape) if output == "y.raw" else load(output)["X"], x)


@pytest.mark.parametrize(("output", "writers"), [("m.h5", 2), ("m.mat", 2), ("m.npz", 1)])
def test_no_two_processes_write_into_one_page_of_a_model(rng, output, writers):
    factors = {f"factor_{n}": rng.random((rows, 7)) for n, rows in enumerate((150_001, 5, 160_003))}
    np.savez("model.npz", weights=np.ones(7), **factors)
    assert writers_of_disjoint_pages(3, "convert", "model.npz", "-o", output) == writers
    assert all(np.array_equal(load(output)[name], factor) for name, factor in factors.items())


def test_one_process_writes_a_small_model_and_its_checkpoints(rng):
    np.save("x.npy", rng.random((900, 8, 7)))
    words = ["cp", "x.npy", "--rank", 12, "--tol", 0, "--max-iters", 2, "--method=als", "--checkpoint=state.npz"]
    assert writers_of_disjoint_pages(3, *words, "-o", "m.h5") == 1
    assert any("state.npz" in name for name in pages_written(0))


@pytest.mark.parametrize(
    ("fault", "storage", "cause"),
    [("pwrite64:error=ENOSPC:when=2", "stream", "No space left"), ("fsync:error=EDQUOT", "dense", "quota")],
)
def test_a_write_that_fails_on_one_process_ends_them_all(fault, storage, cause):
    np.save("x.npy", np.ones((30, 400, 300)))
    Path("y.npy").write_text("older")
    options = f"-e trace=pwrite64,fsync -e inject={fault}"
    statuses, messages = under_strace(3, options, "convert", "x.npy", "--storage", storage, "-o", "y.npy", only=2)
    assert statuses == [1, 1, 1] and len(messages) == 1 and cause in messages[0]
    assert [path.read_text() for path in Path().glob("y.*")] == ["older"]


def without_locks(error, *words):
    """`error` is an errno. 524 is the kernel's ENOTSUPP, which the C library has no name for."""
    return under_strace(2, f"-e trace=flock -e inject=flock:error={error}", *words)


@pytest.fixture
def as_in_a_library(monkeypatch):
    """The program turns locks off through this variable, unless it is set. HDF5 passes over an empty one."""
    monkeypatch.setenv("HDF5_USE_FILE_LOCKING", "")


@pytest.mark.usefixtures("as_in_a_library")
@pytest.mark.parametrize("error", ["ENOLCK", 524])
def test_a_model_is_written_as_hdf5_where_locks_fail(rng, error):
    np.save("x.npy", x := np.einsum("i,j,k", *(rng.random(length) for length in (4, 5, 6))))
    assert without_locks(error, "cp", "x.npy", "--rank", 1, "-o", "m.h5") == ([0, 0], [])
    tenfold("convert", "m.h5", "-o", "m.npz")
    assert distance(model_tensor("m.npz"), x) < 1e-8


@pytest.fixture
def saved(rng):
    x = rng.random((4, 5, 6))
    with h5py.File("part.h5", "w") as file:
        file["x"] = x
    with h5py.File("x.h5", "w", userblock_size=512) as file:
        file.create_dataset("chunked", data=x, chunks=(1, 5, 6))
        file["matlab"] = x.T
        file["linked"] = h5py.ExternalLink("part.h5", "x")
        layout = h5py.VirtualLayout(x.shape, x.dtype)
        layout[:] = h5py.VirtualSource("part.h5", "x", x.shape)
        file.create_virtual_dataset("virtual", layout)
    return x


@pytest.mark.usefixtures("as_in_a_library")
@pytest.mark.parametrize("dataset", ["chunked", "linked", "matlab"])
def test_hdf5_is_read_where_locks_fail(saved, dataset):
    if dataset == "matlab":
        with open("x.h5", "r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert without_locks(524, "convert", "x.h5", "--dataset", dataset, "-o", "y.npy") == ([0, 0], [])
    assert np.array_equal(np.load("y.npy"), saved)


def test_a_virtual_dataset_never_turns_to_zeros_where_locks_fail(saved, monkeypatch):
    words = ["convert", "x.h5", "--dataset", "virtual", "-o"]
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING", raising=False)
    assert without_locks(524, *words, "y.npy") == ([0, 0], [])
    assert np.array_equal(np.load("y.npy"), saved)
    monkeypatch.setenv("HDF5_USE_FILE_LOCKING", "")
    statuses, messages = without_locks(524, *words, "z.npy")
    if statuses == [0, 0]:  # a newer HDF5
        assert np.array_equal(np.load("z.npy"), saved)
    else:
        assert statuses == [2, 2] and "HDF5_USE_FILE_LOCKING=FALSE" in messages[0]


def test_locks_that_the_user_insists_on_fail_before_the_work(monkeypatch):
    monkeypatch.setenv("HDF5_USE_FILE_LOCKING", "TRUE")
    np.save("x.npy", np.ones((4, 5, 6)))
    statuses, messages = without_locks(524, "cp", "x.npy", "--rank", 1, "--checkpoint", "state.npz", "-o", "m.h5")
    assert statuses == [1, 1] and len(messages) == 1 and "lock" in messages[0]
    assert not [*Path().glob("state*"), *Path().glob("m.h5*")]
