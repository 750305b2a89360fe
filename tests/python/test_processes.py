"""Signals, threads, forks, memory and MPI, each in a Python of its own."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from program import ROOT

START = """
import os, signal, sys, threading, time, warnings
import numpy as np, tenfold
warnings.simplefilter("ignore", tenfold.TenfoldWarning)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with Ctrl-C ignored
rng = np.random.default_rng(0)
X = rng.random((20, 21, 22))
PLAIN = {"method": "als", "init": "random", "tol": 0, "max_iters": 3}
ENDLESS = PLAIN | {"max_iters": 10**9}
def fault_of(call, *arguments, **keywords):
    try: call(*arguments, **keywords)
    except BaseException as fault: return fault
"""
WITH_MPI = "from mpi4py import MPI\ncomm = MPI.COMM_WORLD\n"


def python(code, processes=1):
    Path("script.py").write_text(START + (WITH_MPI if processes > 1 else "") + textwrap.dedent(code))
    launcher = [ROOT / "scripts/dev/launch", str(processes)] if processes > 1 else []
    done = subprocess.run([*launcher, sys.executable, "script.py"], input=b"", capture_output=True, timeout=100)
    assert done.returncode == 0, done.stderr.decode()
    return done.stderr.decode()


def test_a_signals_exception_stops_the_fit_while_other_threads_run():
    shown = python("""
        def time_out(*_): raise TimeoutError
        signal.signal(signal.SIGALRM, time_out)
        for number, kind, seconds in (signal.SIGINT, KeyboardInterrupt, 1.5), (signal.SIGALRM, TimeoutError, 0.2):
            threading.Timer(seconds, os.kill, (os.getpid(), number)).start()
            assert type(fault_of(tenfold.cp, X, 5, **ENDLESS, progress=True, checkpoint="state.npz")) is kind
        assert tenfold.load("state.npz").rank == 5 and tenfold.cp(X, 2, **PLAIN).summary["stop"] == "max_iters"
    """)
    assert (
        "\rtenfold: als [" in shown and "/1000000000, error 0." in shown and shown.endswith(" \r") and "\n" not in shown
    )


def test_no_signal_is_lost_wherever_it_lands():
    python("""
        def time_out(*_): raise TimeoutError
        signal.signal(signal.SIGALRM, time_out)
        def fit_until(seconds):
            signal.setitimer(signal.ITIMER_REAL, seconds)
            tenfold.cp(X[:3, :3, :3], 1, **ENDLESS, time_limit=20, threads=1)
        tenfold.cp(X, 1, threads=1)
        assert all(type(fault_of(fit_until, seconds)) is TimeoutError for seconds in rng.uniform(0.01, 0.015, 200))
    """)


def test_threads_and_forked_children_fit_and_use_models():
    python("""
        import concurrent.futures, multiprocessing
        big = rng.random((120, 120, 120))
        first = tenfold.cp(big, 4, **PLAIN, threads=2)
        def differs(_): return np.abs(tenfold.cp(big, 4, **PLAIN, threads=2).to_array() - first.to_array()).max()
        with multiprocessing.get_context("fork").Pool(2) as pool: assert max(pool.map(differs, range(2))) < 1e-9
        with concurrent.futures.ThreadPoolExecutor(3) as pool: assert max(pool.map(differs, range(6))) < 1e-9
    """)


@pytest.mark.parametrize(("array", "copies"), [("big", 0), ("big.T", 0), ("big.view('>i8')", 1)])
def test_an_array_is_not_copied_needlessly_and_nothing_stays(array, copies):
    python(f"""
        def peak(): return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
        big = rng.random((250, 250, 250))
        tenfold.cp(X, 2, **PLAIN)
        before = peak()
        for _ in range(2): tenfold.cp({array}, 2, **PLAIN)
        assert peak() - before < ({copies} + 0.2) * big.nbytes and "mpi4py" not in sys.modules
    """)


def test_all_processes_get_the_model_of_one_however_they_bring_the_tensor():
    python(
        """
        X[3, 4] = np.nan
        first, end = (0, 0, 11, 20)[comm.rank:][:2]
        own = np.argwhere(np.isfinite(X))[comm.rank::3]
        if comm.rank == 0: np.save("X.npy", X)
        comm.Barrier()
        start = tenfold.cp(X, 2, **PLAIN)
        keywords = PLAIN | {"init": start, "center": 1}
        alone = tenfold.cp(X, 2, **keywords)
        for given, place in [
            ("X.npy", {}),
            (X, {}),
            (np.asfortranarray(X[first:end]), {"shape": X.shape, "offsets": (first, 0, 0)}),
            (tenfold.Entries(own, X[tuple(own.T)]), {"shape": X.shape, "unlisted": "missing"}),
            (tenfold.Entries(np.argwhere(np.isfinite(X)), X[np.isfinite(X)]), {"unlisted": "missing"}),
        ]:
            model = tenfold.cp(given, 2, **keywords, **place, comm=comm)
            assert model.summary["processes"] == 3
            assert np.isclose(model.compare(given, **place, comm=comm)["relative_error"], model.relative_error)
            if comm.rank == 2: assert np.allclose(model[...], alone[...])
        """,
        processes=3,
    )


def test_a_fault_or_an_interrupt_on_one_process_reaches_all():
    python(
        """
        is_odd = comm.rank == 1
        assert "numbers" in str(fault_of(tenfold.cp, X.astype(str) if is_odd else X, 2, comm=comm))
        assert "offsets" in str(fault_of(tenfold.cp, X + comm.rank, 2, comm=comm))
        overlapping = {"shape": X.shape, "offsets": (9 * comm.rank, 0, 0)}
        assert isinstance(fault_of(tenfold.cp, X[:11], 2, comm=comm, **overlapping), ValueError)
        if is_odd: threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        assert isinstance(fault_of(tenfold.cp, X, 5, **ENDLESS, comm=comm), KeyboardInterrupt)
        assert tenfold.cp(X, 2, **PLAIN, comm=comm).rank == 2
        MPI.Get_library_version = lambda: "MPICH Version: 4.1\\nmore"
        assert "another MPI (MPICH Version: 4.1)" in str(fault_of(tenfold.cp, X, 2, comm=comm))
        """,
        processes=2,
    )


def test_the_processes_share_an_archive_and_a_lazy_array():
    python(
        """
        import xarray, zarr
        dataset = xarray.Dataset({"u": (("time", "y", "x"), X)}, {"time": np.arange(20)})
        for steps in slice(9), slice(9, 20):
            tenfold.archive(dataset.isel(time=steps), "run.tenfold", max_error=0.01, window=4, append=True, comm=comm)
        opened = xarray.open_dataset("run.tenfold").u
        if comm.rank == 0: zarr.create_array("x.zarr", data=opened.values, chunks=(4, 7, 22))
        comm.Barrier()
        alone = tenfold.cp(opened.values, 2, **PLAIN)
        assert 0.005 < abs(opened - X).max() <= 0.01
        for given in zarr.open_array("x.zarr"), xarray.open_dataset("run.tenfold").u:
            model = tenfold.cp(given, 2, **PLAIN, storage="stream", comm=comm)
            assert model.summary["processes"] == 3 and np.allclose(model[...], alone[...])
        other = dataset.isel(x=slice(comm.rank + 1))
        assert "different datasets" in str(fault_of(tenfold.archive, other, "other.tenfold", comm=comm))
        """,
        processes=3,
    )
