"""Outputs, as other tools read them."""

import json
import os
import resource
import shutil
import subprocess
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from files import assert_same, counting, model_arrays
from program import ROOT, TENFOLD, complaint, tenfold
from reference import TYPES, noise, write_cp


def load(path):
    """A file's entries by name."""
    if path.endswith(".mat"):
        return {name: value for name, value in scipy.io.loadmat(path).items() if not name.startswith("__")}
    with np.load(path) if path.endswith(".npz") else h5py.File(path) as file:
        return {name: file[name][()] for name in file}


@pytest.mark.parametrize("dtype, order", zip(TYPES, "CFFC", strict=True))
@pytest.mark.parametrize("output", ["y.npz", "y.h5", "y.mat"])
def test_tensors(rng, output, dtype, order):
    saved = np.asarray(noise(rng, (3, 5, 7), dtype), order=order)
    saved[1, 2, 3] = np.nan
    np.save("x.npy", saved)
    tenfold("convert", "x.npy", "-o", output)
    assert_same(load(output)["X"], saved)


def test_raw_output_is_in_c_order_unless_told_otherwise():
    np.save("c.npy", counting(2, 3, 4))
    np.save("f.npy", np.asfortranarray(counting(2, 3, 4)))
    tenfold("convert", "f.npy", "-o", "c.RAW")
    tenfold("convert", "c.npy", "--order", "F", "-o", "f.bin", processes=2)
    assert Path("c.RAW").read_bytes() == counting(2, 3, 4).tobytes("C")
    assert Path("f.bin").read_bytes() == counting(2, 3, 4).tobytes("F")


@pytest.mark.parametrize("kind, dtype", [("cp", "float32"), ("tucker", "complex64"), ("btd", "float64")])
@pytest.mark.parametrize("output", ["m.h5", "m.mat"])
def test_models_there_and_back(rng, output, kind, dtype):
    arrays = model_arrays(rng, kind, dtype)
    np.savez("m.npz", **arrays, meta=json.dumps({"summary": {"method": "als"}}))
    tenfold("convert", "m.npz", "-o", output, processes=3 if kind == "tucker" else 1)
    tenfold("convert", output, "-o", "back.npz")
    for path in (output, "back.npz"):
        entries = load(path)
        meta = json.loads(np.asarray(entries.pop("meta")).item())
        assert meta == {"summary": {"method": "als"}, "format_version": 1, "kind": kind}
        assert entries.keys() == arrays.keys()
        for name, saved in arrays.items():
            assert_same(entries[name], saved[:, None] if (path, name) == ("m.mat", "weights") else saved)
    with zipfile.ZipFile("back.npz") as file:
        assert {entry.compress_type for entry in file.infolist() if entry.filename != "meta.npy"} == {
            zipfile.ZIP_STORED
        }


def test_outputs_that_do_not_suit(rng):
    np.save("x.npy", counting(2, 3, 4))
    np.savez("m.npz", **model_arrays(rng, "cp"))
    assert "a tensor's are: .npy .npz .h5 .hdf5 .nc .mat .raw .bin" in complaint("convert", "x.npy", "-o", "y")
    assert "a model's are: .npz .h5 .hdf5 .mat" in complaint("convert", "m.npz", "-o", "y.raw")
    assert "--dtype is for tensors" in complaint("convert", "m.npz", "--dtype", "float32", "-o", "y.mat")
    assert "--order is for tensors" in complaint("info", "m.npz", "--order", "F")
    assert "--dataset is for tensors" in complaint("compare", "m.npz", "m.npz", "--dataset", "X")
    assert "--shape is for tensors" in complaint("reconstruct", "m.npz", "--shape", "2x2", "-o", "y.npy")
    assert "No such file" in complaint("convert", "x.npy", "-o", "nowhere/y.h5")
    assert "would replace" in complaint("convert", "x.npy", "-o", "./x.npy")
    assert sorted(os.listdir()) == ["m.npz", "x.npy"]


@pytest.mark.parametrize("output", ["y.npy", "y.npz", "y.h5", "y.mat", "y.raw"])
def test_a_write_that_fails_leaves_the_older_file(output):
    limit = 9 << 20  # enough for MPI's own files
    np.save("x.npy", np.ones((20, 256, 256)))
    Path(output).write_text("older")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    assert "writing failed" in complaint("convert", "x.npy", "-o", output, status=1, preexec_fn=limit_files)
    assert Path(output).read_text() == "older"
    assert sorted(os.listdir()) == ["x.npy", output]


def test_an_output_through_a_link_keeps_the_link_and_the_permissions():
    np.save("x.npy", counting(2, 3, 4))
    Path("real.npz").touch(0o600)
    Path("link.npz").symlink_to("real.npz")
    tenfold("convert", "x.npy", "-o", "link.npz")
    assert Path("link.npz").is_symlink() and Path("real.npz").stat().st_mode & 0o777 == 0o600
    assert_same(load("real.npz")["X"], counting(2, 3, 4))


@pytest.mark.slow
def test_a_build_without_the_optional_libraries(tmp_path):
    lean = tmp_path / "lean" / "tenfold"
    settings = [
        f"BUILD={lean.parent}",
        "HDF5_PACKAGE=",
        "CSV_LIBS=",
        "UDUNITS_PACKAGE=",
        "UTF8PROC_PACKAGE=",
        "CFLAGS=-O0",
    ]
    make = ["make", "-s", "-C", ROOT, *settings]
    subprocess.run([*make, lean.parent / "flags"], check=True, env=os.environ | {"MAKEFLAGS": ""})
    # The kernels take longest to compile, and use none of those libraries. These copies are newer than the flags.
    shutil.copytree(Path(TENFOLD).parent / "src/kernels", "lean/src/kernels", copy_function=shutil.copy)
    subprocess.run([*make, lean], check=True, env=os.environ | {"MAKEFLAGS": ""})

    def run(*words):
        result = subprocess.run(words, capture_output=True, text=True, timeout=60)
        return result.returncode, result.stdout + result.stderr

    np.save("x.npy", counting(2, 3, 4))
    tenfold("convert", "x.npy", "-o", "x.h5")
    assert run(lean, "convert", "x.npy", "-o", "x.mat")[0] == 0
    assert_same(load("x.mat")["X"], counting(2, 3, 4))
    assert (
        "formats: npy, npz, raw, tns, hdf5, netcdf4, mat7.3, mat5, mat7, netcdf3, csv\n" in run(TENFOLD, "--version")[1]
    )
    assert "formats: npy, npz, raw, tns, mat5, mat7\n" in run(lean, "--version")[1]
    Path("x.csv").write_text("a,v\nx,1\n")
    libraries = run("ldd", lean)[1]
    assert "libmpi" in libraries and "hdf5" not in libraries and "netcdf" not in libraries
    for library, *words in (
        ("HDF5", "x.h5", "y.npy"),
        ("libcsv", "x.csv", "y.npy"),
        ("NetCDF", "x.npy", "y.nc"),
        ("HDF5", "x.npy", "y.h5"),
    ):
        status, message = run(lean, "convert", words[0], "-o", words[1])
        assert status == 2 and f"needs {library}, and this Tenfold was built without it" in message


@pytest.mark.parametrize("dtype, huge, tiny", [("float32", 9.96921e36, 1e-9), ("complex128", 1e200, 1e-200)])
def test_tiny_entries_beside_a_huge_one_keep_their_digits(rng, dtype, huge, tiny):
    saved = (tiny * noise(rng, (4, 5, 3), dtype)).astype(dtype)
    saved[0, 0, 0], saved[3, 1, 2] = huge, np.nan
    np.save("x.npy", saved)
    tenfold("convert", "x.npy", "-o", "y.npy", processes=2)
    assert_same(np.load("y.npy"), saved)
    write_cp("m.npz", [np.ones((length, 1)) for length in saved.shape], np.array([huge / 4]))
    tenfold("reconstruct", "m.npz", "--fill", "x.npy", "-o", "y.npy", processes=2)
    filled = np.load("y.npy")
    assert filled[3, 1, 2] == pytest.approx(huge / 4, rel=1e-6)
    filled[3, 1, 2] = np.nan
    assert_same(filled, saved)


@pytest.mark.parametrize(
    "line",
    [
        "generate cp --shape 3x4x5 --rank 2 -o new.npz --truth ./new.npz",
        "cp x.npy --rank 2 -o folder/../new.npz --checkpoint new.npz",
    ],
)
def test_two_spellings_of_one_new_output_are_refused(rng, line):
    np.save("x.npy", noise(rng, (3, 4, 5)))
    os.mkdir("folder")
    assert "would replace" in complaint(*line.split())
    assert not Path("new.npz").exists()
