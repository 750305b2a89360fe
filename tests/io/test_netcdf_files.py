"""NetCDF files, against what netCDF4-python reads."""

from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
from files import assert_same, counting, notes, read
from program import complaint, tenfold
from reference import noise

FORMS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]


def save(path, values, form="NETCDF4", attributes=(), **creation):
    with netCDF4.Dataset(path, "w", format=form) as file:
        for name, length in zip("tyx", (None, *values.shape[1:]), strict=True):
            file.createDimension(name, length)
        file.createVariable("t", "i2", ("t",))[:] = np.arange(len(values))
        field = file.createVariable("field", values.dtype, tuple("tyx"), **creation)
        field[:] = values
        field.setncatts(dict(attributes))


def by_python(path, name="field"):
    with netCDF4.Dataset(path) as file:
        return file[name][:].astype(float).filled(np.nan)


CONVENTIONS = [
    ("f4", 9.969209968386869e36, {}),
    ("i2", -32767, {"scale_factor": np.float32(0.1), "add_offset": np.float32(273.15)}),
    ("i4", -5, {"valid_min": 0, "valid_max": 20, "scale_factor": 0.1}),
    ("f8", 7, {"valid_range": [2.0, 9.0], "valid_min": 5.0, "missing_value": [3.0, 4.0]}),
    ("i1", -3, {"_Unsigned": "True", "valid_range": np.array([2, -4], "i1")}),
]


@pytest.mark.parametrize("form", [FORMS[0], FORMS[3]])
@pytest.mark.parametrize("dtype, first, attributes", CONVENTIONS)
def test_conventions(form, dtype, first, attributes):
    save("x.nc", np.where(counting(2, 3, 5) == 1, first, counting(2, 3, 5)).astype(dtype), form, attributes)
    assert np.isnan(by_python("x.nc")).any()
    np.testing.assert_array_equal(read("x.nc"), by_python("x.nc"))


def test_an_attribute_that_the_type_cannot_hold_gets_a_note():
    save("x.nc", np.full((2, 2, 2), -9.99, "f4"))
    with netCDF4.Dataset("x.nc", "a") as file:
        file["field"].setncatts({"missing_value": -9.99})
    assert "missing_value of field is not applied" in notes("x.nc")


@pytest.mark.parametrize("form", FORMS)
def test_blocks_and_slabs_and_a_file_that_is_cut_short(rng, form):
    saved = rng.integers(0, 999, (7, 5, 3)).astype("i2")
    save("x.nc", saved, form)
    assert_same(read("x.nc", "--storage", "dense", processes=3), saved, float)
    assert_same(read("x.nc", "--storage", "stream"), saved, float)
    Path("x.nc").write_bytes(Path("x.nc").read_bytes()[:-3])
    assert ("truncated" if form == "NETCDF4" else "cut short") in complaint("info", "x.nc")


@pytest.mark.parametrize("axis", [0, 2])
def test_a_variable_with_fewer_records_and_a_dimensions_name(axis):
    meant = counting(4, 4, 4)
    written = (slice(None),) * axis + (slice(2),)
    with netCDF4.Dataset("x.nc", "w") as file:
        group = file.createGroup("run")
        for n, name in enumerate("abc"):
            group.createDimension(name, None if n == axis else 4)
        group.createVariable("time", "f8", ("abc"[axis],))[:] = counting(4)
        group.createVariable("b", "f8", tuple("abc"))[written] = meant[written]
    meant[(slice(None),) * axis + (slice(2, None),)] = np.nan
    assert_same(read("x.nc", processes=2), meant)
    assert_same(read("x.nc", "--dataset", "/run/b"), meant)


def test_a_name_like_a_url_is_a_file():
    Path("file:/here").mkdir(parents=True)
    save("x.nc", counting(2, 3, 4), FORMS[0])
    Path("x.nc").rename("file:/here/x.nc#mode=zarr")
    assert_same(read("file://here/x.nc#mode=zarr"), counting(2, 3, 4))
    tenfold("convert", "read.npy", "-o", "file://here/y.nc")
    assert_same(read("file:/here/y.nc"), counting(2, 3, 4))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_output_opens_in_python(rng, dtype):
    saved = np.asfortranarray(noise(rng, (5, 7, 3), dtype))
    saved[1, 2, 0] = np.nan
    np.save("x.npy", saved)
    tenfold("convert", "x.npy", "-o", "x.nc", processes=3)
    assert_same(by_python("x.nc", "X"), saved, float)


def test_a_virtual_dataset_takes_its_sources_conventions():
    layout = h5py.VirtualLayout((4, 3, 4), "f4")
    for i in range(2):
        save(f"{i}.nc", np.where(counting(2, 3, 4) == 5, 1e20, counting(2, 3, 4)).astype("f4"), fill_value=1e20)
        layout[2 * i : 2 * i + 2] = h5py.VirtualSource(f"{i}.nc", "field", (2, 3, 4))
    with h5py.File("x.h5", "w") as file:
        file.create_virtual_dataset("whole", layout)
    assert_same(read("x.h5"), np.concatenate([by_python("0.nc"), by_python("1.nc")]), "f4")
    save("1.nc", counting(2, 3, 4).astype("f4"), attributes={"scale_factor": 2.0})
    assert "1.nc has other fill values or scales" in complaint("info", "x.h5")
