"""Whatever form a tensor comes in, the fit is that of the plain array."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import program
import pytest
import pyttb
import scipy.sparse
import tenfold
import xarray
from reference import distance, model_tensor

PLAIN = {"method": "als", "init": "random", "tol": 0, "max_iters": 4}


def fitted(given, **keywords):
    return tenfold.cp(given, 3, **PLAIN, **keywords).to_array()


def unaligned(X):
    shifted = np.zeros(X.nbytes + 1, np.uint8)[1:].view(float).reshape(X.shape)
    shifted[...] = X
    return shifted


def in_records(X):
    records = np.zeros(X.shape, [("flag", "i4"), ("value", "f8")])
    records["value"] = X
    return records["value"]


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda X: X.transpose(1, 0, 2).copy().transpose(1, 0, 2),
        lambda X: np.repeat(X[::-1], 2, 1)[::-1, ::2],
        lambda X: X.astype(">f8"),
        lambda X: np.asfortranarray(X.astype(np.longdouble)),
        np.ndarray.tolist,
        np.ma.array,
        unaligned,
        in_records,
        pyttb.tensor,
        xarray.DataArray,
    ],
)
def test_any_layout(X, form):
    X.flags.writeable = False
    assert distance(fitted(form(X)), fitted(X)) < 1e-10


@pytest.mark.parametrize(
    ("stored", "asked", "computed"),
    [
        ("f4", None, "f4"),
        ("c8", None, "c8"),
        ("u1", None, "f8"),
        ("?", None, "f8"),
        ("f8", np.float32, "f4"),
        ("f2", "complex128", "c16"),
    ],
)
def test_types(X, stored, asked, computed):
    given = np.floor(3 * np.abs(X)).astype(stored)
    found = fitted(given, dtype=asked)
    assert found.dtype == computed and np.array_equal(found, fitted(given.astype(computed)))


def test_gaps_are_nan_a_mask_or_a_value(X, rng):
    hidden = rng.random(X.shape) < 0.2
    marked, with_nan = np.where(hidden, -999, X), np.where(hidden, np.nan, X)
    expected = fitted(with_nan)
    assert np.array_equal(fitted(np.ma.array(marked, mask=hidden)), expected)
    assert np.array_equal(fitted(marked, missing_value=-999), expected)
    assert np.array_equal(np.isnan(with_nan), hidden) and np.array_equal(marked == -999, hidden)
    assert distance(fitted(tenfold.Entries(np.argwhere(~hidden), X[~hidden]), unlisted="missing"), expected) < 1e-5


def test_sparse_arrays(X, rng):
    X *= rng.random(X.shape) < 0.3
    X[-1] = 0
    indices, values = np.argwhere(X), X[X != 0]
    for given in (
        tenfold.Entries(indices, values, X.shape),
        scipy.sparse.coo_array(X),
        pyttb.sptensor(indices, values[:, None], X.shape),
    ):
        model = tenfold.cp(given, 3, **PLAIN)
        assert model.summary["storage"] == "sparse" and distance(model.to_array(), fitted(X)) < 1e-9
    assert distance(fitted(scipy.sparse.csr_matrix(X[0])), fitted(X[0])) < 1e-9
    held_out = model.compare(tenfold.Entries(indices[:9], values[:9]), unlisted="missing")
    assert held_out["relative_error"] == pytest.approx(distance(model.values_at(indices[:9]), values[:9]))


def test_files_give_the_programs_model(X):
    paths = [Path(f"day {day} é.h5") for day in range(len(X))]
    for path, plane in zip(paths, X, strict=True):
        with h5py.File(path, "w") as file:
            file["x"], file["other"] = plane, -plane
    program.tenfold("cp", *paths, "--dataset", "x", "--rank", 3, "--constraint", "0:nonneg", "-o", "model.npz")
    for storage in "dense", "stream":
        model = tenfold.cp(paths, 3, dataset="x", constraint={0: "nonneg"}, storage=storage)
        assert model.summary["storage"] == storage and distance(model.to_array(), model_tensor("model.npz")) < 1e-4


def test_xarrays_names_and_coordinates_are_kept(X):
    times = np.datetime64("2001-02-03T04") + np.arange(11) * np.timedelta64(90, "m")
    coordinates = {"time": times, "nm": ("nm", 250.5 + np.arange(13), {"units": "nm"}), "site": list("abcdef<")}
    given = xarray.DataArray(X, coordinates, ("time", "nm", "site"), "level", {"units": "K"})
    tenfold.tucker(given, error=1e-10, standardize="site").save("model.npz")
    model = tenfold.load("model.npz")
    xarray.testing.assert_allclose(model.to_xarray(), given)
    assert model.to_xarray().attrs == given.attrs and model.to_xarray().nm.units == "nm"
    assert model.mode_names == ["time", "nm", "site"] and np.allclose(model[..., "c"], X[..., 2])
    assert model.compare(given, by="site")["labels"] == list("abcdef<")
    program.tenfold("reconstruct", "model.npz", "--slice", ":,:,b", "-o", "b.nc")
    with h5py.File("b.nc") as file:
        assert np.allclose(file["level"], X[..., 1]) and file["nm"][0] == 250.5


@pytest.mark.parametrize(
    ("call", "fault", "naming"),
    [
        (lambda X: tenfold.cp(X, 0), ValueError, "rank"),
        (lambda X: tenfold.cp(X, 2.5), ValueError, "rank"),
        (lambda X: tenfold.cp(X, 2, max_iter=5), TypeError, "did you mean 'max_iters'"),
        (lambda X: tenfold.cp(X, 2, error=0.1), TypeError, "error"),
        (lambda X: tenfold.cp(X[0, 0], 2), ValueError, "one mode"),
        (lambda X: tenfold.cp(X[:0], 2), ValueError, "0"),
        (lambda X: tenfold.cp(X * np.inf, 2), ValueError, "infinit"),
        (lambda X: tenfold.cp(X.astype(str), 2), ValueError, "numbers"),
        (lambda X: tenfold.cp(1j * X, 2, dtype=float), ValueError, "imaginary"),
        (lambda X: tenfold.cp(X, 2, storage="sparse"), ValueError, "for files"),
        (lambda X: tenfold.cp(X, 2, unlisted="missing"), ValueError, "unlisted"),
        (lambda X: tenfold.cp("absent.npy", 2), ValueError, "absent.npy"),
        (lambda X: tenfold.cp("a\0b", 2), ValueError, "zero byte"),
        (lambda X: tenfold.cp(X, 2, comm="world"), TypeError, "mpi4py"),
        (lambda X: tenfold.cp(tenfold.Entries([[0, 1.5]], [1]), 1), ValueError, "whole numbers"),
        (lambda X: tenfold.cp(tenfold.Entries([[0, 1]], [1, 2]), 1), ValueError, "2 values"),
        (lambda X: tenfold.cp(tenfold.Entries([[0, 5]], [1], (2, 5)), 1), ValueError, "outside"),
        (lambda X: tenfold.cp(X, 2, method="gd", learning_rate=1e9), RuntimeError, "diverged"),
        (lambda X: tenfold.tucker(X), ValueError, "ranks"),
    ],
)
def test_faults_are_exceptions(X, call, fault, naming):
    with pytest.raises(fault, match=naming):
        call(X)


def test_notes_are_warnings_at_the_callers_line(X):
    with pytest.warns(tenfold.TenfoldWarning, match="max-iters") as caught:
        tenfold.cp(X, 3, method="als", max_iters=2)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("command", ["cp", "tucker", "btd", "ll1", "rank"])
def test_the_keywords_and_their_help_are_the_programs(command):
    function = getattr(tenfold, "choose_rank" if command == "rank" else command)
    options = set(re.findall(r"(?m)^  --([\w-]+)", program.attempt("help", command).stdout))
    keywords = {name.replace("_", "-") for name in inspect.signature(function).parameters}
    assert options - keywords == {"json", "quiet", "help", "dry-run", "processes"}
    assert "max_iters : N, default 1000\n    stop after" in function.__doc__


def test_netcdf_keeps_its_names_where_locks_fail(X, monkeypatch):
    xarray.DataArray(X, dims=["a", "b", "c"], name="v").to_netcdf("x.nc", format="NETCDF4")
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING", raising=False)
    failing = ["strace", "--follow-forks", "-o", "calls", "-e", "trace=flock", "-e", "inject=flock:error=ENOLCK"]
    script = "import os, tenfold; print(tenfold.cp('x.nc', 1).to_xarray().dims, 'HDF5_USE_FILE_LOCKING' in os.environ)"
    assert subprocess.check_output([*failing, sys.executable, "-c", script], text=True) == "('a', 'b', 'c') False\n"
