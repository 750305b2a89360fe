"""What only a port can show. scripts/dev/ports/run sets the variables that describe it."""

import os
import shlex
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from files import assert_same, counting, read
from jobs import ENDLESS, Running
from program import ROOT, TENFOLD, tenfold

BUILD = Path(os.environ["PORT_BUILD"])
LOADS = os.environ.get("PORT_LOADS", "").split()
native = pytest.mark.skipif(not LOADS, reason="the build is for another processor")


@pytest.fixture(autouse=True)
def without_library_path(monkeypatch):
    monkeypatch.delenv("LD_LIBRARY_PATH", raising=False)


def run(*words):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def flags(package):
    return shlex.split(run("pkg-config", "--cflags", "--libs", package))


@native
@pytest.mark.parametrize("name", ["tenfold", "libtenfold.so"])
def test_the_ports_libraries_are_the_ones_loaded(name):
    listing = run("ldd", BUILD / name)
    assert "not found" not in listing
    loaded = " ".join(f"{word} {os.path.realpath(word)}" for word in listing.split() if word.startswith("/"))
    assert [library for library in LOADS if library not in loaded] == []
    assert [library for library in os.environ["PORT_LACKS"].split() if library in loaded] == []


@pytest.mark.skipif(bool(LOADS), reason="the build is for this processor")
def test_the_arm_kernels_multiply_and_add_in_neon_registers():
    (kernel,) = (BUILD / "src/kernels/tuned").glob("along_right.float64.*.o")
    code = run("aarch64-linux-gnu-objdump", "--disassemble", kernel)
    assert any("fmla" in line and ".2d" in line for line in code.splitlines())


@pytest.mark.parametrize("output", ["model.npz", "model.h5"])
def test_a_planted_tensor_is_recovered(output):
    shape = ["--shape", "23x19x17", "--rank", 3, "--dtype", "complex64"]
    tenfold("generate", "cp", *shape, "-o", "x.h5", "--truth", "truth.npz")
    summary = tenfold("cp", "x.h5", "--rank", 3, "--max-iters", 20, "-o", output, processes=2)
    assert summary["processes"] == 2 and summary["relative_error"] < 1e-5
    assert tenfold("compare", output, "truth.npz")["match_score"] > 0.9999


@native
def test_another_mpis_launcher_is_refused(monkeypatch):
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        monkeypatch.setenv("OMPI_" + name, "1")
    words = [TENFOLD, "generate", "cp", "--shape", "4x3x2", "--rank", "1", "-o", "x.npy"]
    launcher = os.environ["PORT_FOREIGN_MPIRUN"]
    result = subprocess.run([launcher, "-np", "3", *words], input="", capture_output=True, text=True, timeout=60)
    messages = [line for line in result.stderr.splitlines() if line.startswith("tenfold: ")]
    assert result.returncode != 0 and not os.listdir()
    if "unsupported PMI version" in result.stderr:  # MPICH 5 refuses by itself, before it starts
        return
    assert (result.returncode, len(messages)) == (2, 1), result.stderr
    assert "started 3 processes" in messages[0]


@native
def test_an_installed_library_needs_no_wrapper_and_no_library_path(tmp_path, monkeypatch):
    run("make", "-C", ROOT, f"CONFIG={BUILD}/config.mk", "install", f"PREFIX={tmp_path}")
    monkeypatch.setenv("PKG_CONFIG_PATH", str(tmp_path / "lib/pkgconfig"))
    run("cc", ROOT / "docs/examples/decompose_file.c", *flags("tenfold"), "-o", "example")
    run("bin/tenfold", "generate", "cp", "--shape", "9x8x7", "--rank", 2, "-o", "x.npy")
    printed = run(ROOT / "scripts/dev/launch", 2, "./example", "x.npy", 2, "model.npz")
    assert printed.count("weights") == 1 and float(printed.split()[2]) < 1e-6


def threads_of_a_run(monkeypatch, offered, threads):
    """A BLAS that starts its threads when it first needs them keeps them afterwards."""
    for maker in ("OMP", "MKL", "BLIS"):
        monkeypatch.setenv(f"{maker}_NUM_THREADS", str(offered))
    Path("state.npz").unlink(missing_ok=True)
    method = ["--rank", 300, "--method", "als", "--init", "random", "--tol", 0, "--checkpoint-every", 0.2]
    with Running(1, "cp", "x.npy", *method, *ENDLESS, "--threads", threads) as running:
        return len(os.listdir(f"/proc/{running.process_ids()[0]}/task"))


@native
@pytest.mark.parametrize("threads", [1, 2])
def test_blas_adds_no_threads(monkeypatch, threads):
    np.save("x.npy", np.random.default_rng(1).standard_normal((400, 30, 2)))
    assert threads_of_a_run(monkeypatch, 4, threads) == threads_of_a_run(monkeypatch, 1, threads)


@pytest.mark.skipif("libhdf5.so.3" not in LOADS, reason="needs HDF5 2")
def test_hdf5s_own_complex_types_are_read():
    folder = run("pkg-config", "--variable=libdir", "hdf5").strip()
    run("mpicc", ROOT / "tests/ports/native_complex.c", *flags("hdf5"), f"-Wl,-rpath,{folder}", "-o", "writer")
    run("./writer")
    values = np.arange(105.0).reshape(5, 3, 7) * (1 - 0.5j)
    types = {"single": "c8", "double": "c16", "big_endian": "c8", "half": "c16", "compressed": "c16"}
    for name, dtype in types.items():
        assert_same(read("x.h5", "--dataset", name, processes=3), values, dtype)
        streamed = tenfold("info", "x.h5", "--dataset", name, "--storage", "stream")
        assert streamed["norm"] == pytest.approx(np.linalg.norm(values))


def test_what_is_written_has_the_oldest_format():
    np.save("x.npy", counting(2, 3, 4) * (1 + 2j))
    tenfold("convert", "x.npy", "-o", "x.h5")
    assert Path("x.h5").read_bytes().startswith(b"\x89HDF\r\n\x1a\n\0")  # a superblock of version 0
    with h5py.File("x.h5") as file:
        (dataset,) = file.values()
        assert dataset.id.get_type().get_class() == h5py.h5t.COMPOUND
