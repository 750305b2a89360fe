"""No command replaces an input with less than it held, or writes into another file than its own."""

import shutil
import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np
import pytest
import scipy.io
from files import save_netcdf
from jobs import on_each_process
from program import complaint, tenfold
from reference import write_cp


@pytest.fixture
def x(rng):
    values = np.einsum("i,j,k", *(rng.random(length) for length in (5, 6, 7)))
    np.save("x.npy", np.where(values == values.max(), np.nan, values))
    tenfold("cp", "x.npy", "--rank", 1, "-o", "m.npz")
    return values


@pytest.mark.parametrize("path", ["d.nc", "d.npz", "d.h5", "d.mat"])
def test_a_file_that_holds_more_is_not_filled_in_place(x, path):
    arrays = {"u": np.load("x.npy"), "v": x}
    save_netcdf("d.nc", **{name: ("i j k", values) for name, values in arrays.items()})
    np.savez("d.npz", **arrays)
    scipy.io.savemat("d.mat", arrays)
    with h5py.File("d.h5", "w") as file:
        file.update(arrays)
    before = Path(path).read_bytes()
    Path("link" + path).symlink_to(path)
    for output in (path, "link" + path):
        assert path in complaint("reconstruct", "m.npz", "--fill", path, "--dataset", "u", "-o", output)
        assert path in complaint("convert", path, "--dataset", "u", "-o", output)
    assert Path(path).read_bytes() == before


def test_a_plain_array_is_filled_in_place_unless_it_would_lose_digits(x):
    assert "x.npy" in complaint("reconstruct", "m.npz", "--fill", "x.npy", "--dtype", "float32", "-o", "x.npy")
    tenfold("reconstruct", "m.npz", "--fill", "x.npy", "-o", "x.npy", processes=2)
    assert np.allclose(np.load("x.npy"), x)


def test_only_a_plain_fit_may_replace_its_start(x):
    write_cp("own.npz", [np.ones((length, 1)) for length in x.shape])
    fit = "cp", "x.npy", "--rank", 1, "--init"
    assert "would replace" in complaint(*fit, "own.npz", "-o", "own.npz")
    assert "would replace" in complaint(*fit, "m.npz", "--fix", "1,2", "-o", "m.npz")
    np.savez("noted.npz", **np.load("m.npz"), notes=[1, 2])
    assert "would replace" in complaint(*fit, "noted.npz", "-o", "noted.npz")
    assert tenfold(*fit, "m.npz", "-o", "m.npz")["relative_error"] < 1e-6


@pytest.mark.parametrize("kind", ["link", "virtual", "raw"])
def test_a_file_that_an_input_refers_to_is_an_input(x, kind):
    x.tofile("data.raw")
    with h5py.File("data.h5", "w") as file:
        file.update({"u": x, "v": x})
    with h5py.File("front.h5", "w") as file:
        layout = h5py.VirtualLayout(x.shape, x.dtype)
        layout[...] = h5py.VirtualSource("data.h5", "u", x.shape)
        if kind == "link":
            file["u"] = h5py.ExternalLink("data.h5", "u")
        if kind == "virtual":
            file.create_virtual_dataset("u", layout)
        if kind == "raw":
            file.create_dataset("u", x.shape, x.dtype, external="data.raw")
    behind = Path("data.raw" if kind == "raw" else "data.h5")
    before = behind.read_bytes()
    assert behind.name in complaint("convert", "front.h5", "--dataset", "u", "--dtype", "float32", "-o", behind)
    assert behind.read_bytes() == before


def test_a_model_by_accuracy_fills_no_gaps(x):
    tenfold("tucker", "x.npy", "--error", 0.01, "-o", "t.npz")
    assert "does not estimate" in complaint("reconstruct", "t.npz", "--fill", "x.npy", "-o", "y.npy")


@pytest.mark.parametrize("output", ["y.npy", "y.h5", "y.mat"])
def test_a_process_that_opens_another_file_of_that_name_is_found_out(output):
    """As an NFS client does, which still takes a name for an older file."""
    Path("stale.c").write_text("""
        #include <string.h>
        enum { AT_FDCWD = -100 };
        int openat(int, const char *, int, ...);
        int open(const char *path, int flags, int mode) {
            return openat(AT_FDCWD, strstr(path, ".partial-") ? "older" : path, flags, mode);
        }""")
    subprocess.run(["cc", "-shared", "-fPIC", "stale.c", "-o", "stale.so"], check=True)
    np.save("x.npy", np.ones((30, 400, 300)))
    shutil.copy("x.npy", "older")
    stale = "[ $rank = 0 ] || export LD_PRELOAD=$PWD/stale.so"
    statuses, messages = on_each_process(2, "convert", "x.npy", "-o", output, before=stale)
    assert 0 not in statuses and len(messages) == 1 and output in messages[0]
    assert not list(Path().glob("y.*")) and Path("older").read_bytes() == Path("x.npy").read_bytes()


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("zip64", [False, True])
def test_the_check_of_a_zips_directory_passes_what_python_writes(x, is_piped, compression, zip64):
    with open("own.npz", "wb") as file:
        stream = SimpleNamespace(write=file.write, flush=file.flush) if is_piped else file
        with zipfile.ZipFile(stream, "w", compression) as zipped:
            for name, values in np.load("m.npz").items():
                with zipped.open(name + ".npy", "w", force_zip64=zip64) as entry:
                    np.save(entry, values)
    assert tenfold("compare", "own.npz", "x.npy")["relative_error"] < 1e-6
