"""HDF5 and NetCDF-4 files."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from files import assert_same, computed_type, counting, model_arrays, notes, read, spanning
from program import complaint, tenfold
from reference import noise


def save(path, data, attributes=(), **layout):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=data, **layout).attrs.update(attributes)


@pytest.mark.parametrize("dtype", ["?", "i1", ">u2", "<i8", "<f2", "<f4", ">f8", "<c8", ">c16"])
def test_types(rng, dtype):
    saved = spanning(rng, dtype)
    save("x.h5", saved)
    assert_same(read("x.h5"), saved, computed_type(dtype))


def test_complex_members_go_by_their_names():
    saved = np.rec.fromarrays([counting(2, 3, 4), -counting(2, 3, 4) / 2], names="imag,real")
    save("x.h5", saved)
    assert_same(read("x.h5"), saved["real"] + 1j * saved["imag"])


@pytest.mark.parametrize("chunks, grid", [((7, 4, 3), "1x3x1"), ((70, 100, 90), "3x1x1"), (None, "1x1x3")])
def test_blocks_of_several_tiles_that_cut_through_chunks(chunks, grid):
    saved = counting(70, 130, 190)
    save("x.h5", saved.astype("i4"), **{"chunks": chunks, "compression": 1, "shuffle": True} if chunks else {})
    assert_same(read("x.h5", "--grid", grid, processes=3), saved)


def test_storage_that_is_not_one_run_of_the_file():
    save("other.h5", counting(2, 3, 4))
    with h5py.File("x.h5", "w", userblock_size=1024) as file:
        file["plain"] = -counting(2, 3, 4)
        file["linked"] = h5py.ExternalLink("other.h5", "x")
        file.create_dataset("outside", data=2 * counting(2, 3, 4), external="values.bin")
        file.create_dataset("unwritten", (2, 3, 4), float, fillvalue=5)
    assert_same(read("x.h5", "--dataset", "plain"), -counting(2, 3, 4))
    assert_same(read("x.h5", "--dataset", "linked"), counting(2, 3, 4))
    assert_same(read("x.h5", "--dataset", "outside"), 2 * counting(2, 3, 4))
    assert_same(read("x.h5", "--dataset", "unwritten"), np.full((2, 3, 4), 5.0))


def test_a_virtual_dataset_needs_its_sources():
    layout = h5py.VirtualLayout((2, 3, 4), float)
    for i in range(2):
        save(f"part{i}.h5", counting(2, 3, 4)[i])
        layout[i] = h5py.VirtualSource(f"part{i}.h5", "x", (3, 4))
    with h5py.File("x.h5", "w") as file:
        file.create_virtual_dataset("whole", layout)
    assert_same(read("x.h5"), counting(2, 3, 4))
    save("part1.h5", counting(2, 4))
    assert "part1.h5 is not of the shape" in complaint("info", "x.h5")
    h5py.File("part1.h5", "w").close()
    assert "part1.h5 has no x" in complaint("info", "x.h5")
    Path("part1.h5").unlink()
    assert "part1.h5" in complaint("info", "x.h5")


def test_what_a_virtual_dataset_leaves_unmapped_gets_a_note():
    layout = h5py.VirtualLayout((2, 3, 4), float)
    layout[0] = h5py.VirtualSource(".", "part", (5, 4))[1:4]
    with h5py.File("x.h5", "w") as file:
        file["part"] = counting(5, 4)
        file.create_virtual_dataset("whole", layout)
    assert "12 of its entries have no source" in notes("x.h5")


def test_a_long_user_block_and_a_newer_version():
    with h5py.File("x.h5", "w", userblock_size=1 << 16) as file:
        file["x"] = counting(2, 3, 4)
    assert_same(read("x.h5"), counting(2, 3, 4))
    with open("x.h5", "r+b") as file:
        file.seek((1 << 16) + 8)
        file.write(b"\x09")
    assert "newer HDF5" in complaint("info", "x.h5")


def test_choosing_among_datasets():
    with h5py.File("x.h5", "w") as file:
        file["run/field"], file["run/time"], file["title"] = counting(2, 3, 4), counting(2), "text"
        file["latest"], file["broken"] = h5py.SoftLink("/run/field"), h5py.SoftLink("/none")
    assert_same(read("x.h5"), counting(2, 3, 4))
    assert_same(read("x.h5", "--dataset", "/run/time"), counting(2))
    assert "title holds text" in complaint("info", "x.h5", "--dataset", "title")
    with h5py.File("x.h5", "a") as file:
        file.create_dataset("packed", data=np.ones((9, 9, 9)), compression="lzf")
    message = complaint("info", "x.h5")
    assert "packed (needs the HDF5 filter 32000 (lzf)" in message and "run/field (2x3x4)" in message


NAN = np.nan
PACKINGS = [
    ("i2", [-32767, -2, 4], {"_FillValue": np.int16(-32767), "scale_factor": 0.5, "add_offset": 250}, [NAN, 249, 252]),
    ("f4", [1e20, 1, -999], {"_FillValue": np.float32(1e20), "missing_value": [-999, -998]}, [NAN, 1, NAN]),
    ("f4", [-9.99, 1, 2], {"missing_value": -9.99}, [NAN, 1, 2]),
    ("f8", [NAN, 1, 2], {"_FillValue": NAN}, [NAN, 1, 2]),
    ("i1", [-1, -2, 3], {"_Unsigned": "true", "_FillValue": np.int8(-1), "scale_factor": [2.0]}, [NAN, 508, 6]),
]


@pytest.mark.parametrize("dtype, stored, attributes, meant", PACKINGS)
def test_netcdf_fill_values_and_packing(dtype, stored, attributes, meant):
    save("x.nc", np.array([[stored]], dtype), attributes)
    assert_same(read("x.nc"), np.array([[meant]]), computed_type(dtype))


def test_what_netcdf_never_wrote_is_missing():
    with h5py.File("x.nc", "w") as file:
        file.attrs["_NCProperties"] = "version=2"
        file.create_dataset("t", (2, 3, 4), "f4", chunks=(1, 3, 4), fillvalue=9.969209968386869e36)[0] = 1
    assert tenfold("info", "x.nc")["missing"] == 12


def test_attributes_that_cannot_be_applied():
    save("text.nc", counting(2, 3, 4), {"scale_factor": "half"})
    save("many.nc", counting(2, 3, 4), {"add_offset": [1, 2]})
    assert "scale_factor is not a real number" in complaint("info", "text.nc")
    assert "add_offset has more values" in complaint("info", "many.nc")


def test_damaged_and_oversized_files(rng):
    save("x.h5", noise(rng, (4, 9, 9)), chunks=(1, 9, 9), compression="gzip")
    with h5py.File("x.h5") as file:
        last_chunk = file["x"].id.get_chunk_info(3).byte_offset
    whole = Path("x.h5").read_bytes()
    Path("cut.h5").write_bytes(whole[:-100])
    Path("changed.h5").write_bytes(whole[: last_chunk + 50] + bytes(9) + whole[last_chunk + 59 :])
    with h5py.File("huge.h5", "w") as file:
        file.create_dataset("x", (10**5,) * 3, float, chunks=(9, 9, 9))
    message = complaint("info", "cut.h5")
    assert "truncated" in message and str(len(whole)) in message
    assert "changed.h5: x: HDF5: " in complaint("info", "changed.h5", "--grid", "2x1x1", processes=2)
    assert "needs 8 PB of memory" in complaint("info", "huge.h5", "--storage", "dense")
    assert "has 8 PB for each process" in complaint("info", "huge.h5")


def test_a_model_from_h5py_with_a_newer_format_version(rng):
    with h5py.File("m.h5", "w") as file:
        file.update(model_arrays(rng, "cp"), meta=json.dumps({"format_version": 4}))
    assert "format_version is 4" in complaint("info", "m.h5")


@pytest.mark.parametrize(("chunks", "grid"), [((1, 64, 64), [4, 1, 1]), ((8, 64, 16), [1, 1, 4])])
@pytest.mark.slow
def test_the_default_grid_decodes_each_chunk_once(rng, chunks, grid):
    save("x.h5", rng.random((8, 64, 64)), chunks=chunks, compression="gzip")
    fit = ["tucker", "x.h5", "--ranks", "2,2,2"]
    runs = [tenfold(*fit, "--storage", storage, processes=4) for storage in ("dense", "stream")]
    runs.append(tenfold(*fit, "--dry-run", "--processes", 4))
    assert [(run["grid"], run["passes"]) for run in runs] == [(grid, 1)] * 3
    assert tenfold("info", "x.h5", processes=4)["passes"] == 1
