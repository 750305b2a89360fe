"""Archives from xarray and in it, arrays that are streamed, and small reads of packed models."""

import pickle
from pathlib import Path

import dask.array
import h5py
import netCDF4
import numpy as np
import pandas
import pytest
import tenfold
import xarray
import zarr
from datasets import assert_kept, save_every_type, save_run
from tenfold._archives import Reader


@pytest.mark.parametrize("chunks", [None, {}])
def test_an_archive_opens_as_its_file_does(chunks):
    save_run("run.nc", count=9)
    tenfold.archive("run.nc", "run.tenfold", window=4)
    given, opened = (xarray.open_dataset(path, chunks=chunks) for path in ("run.nc", "run.tenfold"))
    keys = {"time": [7, 0, 7, -1], "x": slice(None, None, -3), "y": 2}, {"z": slice(0)}, {"y": xarray.DataArray([3, 1])}
    for key in (*keys, {}):
        xarray.testing.assert_identical(pickle.loads(pickle.dumps(opened)).isel(key), given.isel(key))
    assert chunks is None or opened["T"].chunks[0] == (4, 4, 1)


def test_an_archive_under_dask_is_a_source():
    save_run("run.nc", count=9)
    tenfold.archive("run.nc", "run.tenfold", window=4)
    lazy = xarray.open_dataset("run.tenfold", chunks={})
    tenfold.archive(lazy, "copy.tenfold")
    xarray.testing.assert_equal(xarray.open_dataset("copy.tenfold"), lazy)
    streamed, held = tenfold.cp(lazy.tracer, 2, storage="stream"), tenfold.cp(lazy.tracer, 2)
    assert streamed.relative_error == pytest.approx(held.relative_error, rel=1e-3)


def test_every_type_and_group():
    save_every_type("x.nc")
    tenfold.archive(["x.nc"], "x.tenfold")
    settings = {"mask_and_scale": False, "drop_variables": "across"}  # which NetCDF 4.9 misreads
    xarray.testing.assert_equal(xarray.open_dataset("x.tenfold", **settings), xarray.open_dataset("x.nc", **settings))
    deep = xarray.open_dataset("x.tenfold", group="/ocean/deep")
    assert (
        deep.pairs.values["b"][3].tolist() == [3, -3] and deep.lists.values[2].tolist() == [0, 1] and deep.depth == 4000
    )


def test_a_read_decodes_only_its_tiles_and_those_once():
    save_run("run.nc", count=20)
    tenfold.archive("run.nc", "run.tenfold", max_error=0.01, window=4)
    reader, counts = Reader("run.tenfold", None), []
    for steps in [5], [4, 6, 7], [3, 19], [0, 5, 18]:
        reader.read("rain", "float64", {}, [np.array(steps), np.arange(11), np.array([2])])
        counts.append(reader.schema()["decoded"])
    assert counts == [1, 1, 3, 3]


@pytest.fixture
def dataset(rng):
    times = pandas.date_range("2031-01-01", periods=6, freq="90min")
    variables = {
        "u": (("time", "y", "x"), rng.normal(size=(6, 7, 8)).astype("f4"), {"units": "m/s", "range": [1.5, np.inf]}),
        "wet": (("time", "x"), rng.random((6, 8)) < 0.5),
        "lead": ("time", pandas.to_timedelta(np.arange(6), "h")),
        "note": ("time", list("abcdeé")),
        "code": ("x", np.array([b"ab", b"c"] * 4)),
    }
    coordinates = {"time": times, "lat": (("y", "x"), rng.random((7, 8))), "height": 2.0}
    return xarray.Dataset(variables, coordinates, {"title": "t", "count": 3})


@pytest.mark.parametrize("is_lazy", [False, True])
def test_a_dataset_goes_in_step_by_step(dataset, is_lazy):
    for steps in slice(1), slice(1, 4), slice(4, 6):
        part = dataset.isel(time=steps)
        tenfold.archive(part.chunk(x=3) if is_lazy else part, "run.tenfold", max_error={"u": 0.1}, append=True)
    opened = xarray.open_dataset("run.tenfold", decode_timedelta=True)
    assert_kept(dataset.u.values, opened.u.values, max_error=0.1)
    xarray.testing.assert_identical(opened.assign(u=opened.u.copy(data=dataset.u.values)), dataset)


def test_a_tree(dataset):
    tree = xarray.DataTree.from_dict({"/": dataset[["wet"]], "/air/high": dataset[["u"]]})
    tenfold.archive(tree, "run.tenfold")
    assert xarray.open_datatree("run.tenfold").identical(tree)


def test_an_encoding_that_no_longer_holds_the_values_is_refused(dataset):
    dataset.u.encoding = {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -1}
    with pytest.raises(ValueError, match="drop_encoding"):
        tenfold.archive(dataset, "run.tenfold")
    assert not Path("run.tenfold").exists()
    dataset.to_netcdf("packed.nc")
    summary = tenfold.archive(xarray.open_dataset("packed.nc")[["u"]], "run.tenfold")
    assert summary["variables"][0]["dtype"] == "int16"
    xarray.testing.assert_identical(xarray.open_dataset("run.tenfold").u, xarray.open_dataset("packed.nc").u)


def lazy_array(kind, X):
    """With a gap, which each marks in its own way."""
    X, marked = X.copy(), X.copy()
    X[1, 2, 3], marked[1, 2, 3] = np.nan, -9
    if kind == "zarr":
        return zarr.create_array("x.zarr", data=X, chunks=(3, 4, 7))
    if kind == "dask":
        return dask.array.from_array(np.ma.masked_equal(marked, -9), chunks=5)
    xarray.DataArray(X, dims=list("ijk"), name="X").to_netcdf("x.nc", encoding={"X": {"_FillValue": -9}})
    openers = {"h5py": h5py.File, "netCDF4": netCDF4.Dataset, "xarray": xarray.open_dataset}
    return openers[kind]("x.nc")["X"]


@pytest.mark.parametrize("kind", ["zarr", "dask", "h5py", "netCDF4", "xarray"])
def test_a_lazy_array_is_streamed(X, kind):
    given = lazy_array(kind, X)
    streamed, held = tenfold.cp(given, 3, memory="2G"), tenfold.cp(given, 3)
    assert (held.summary["storage"], streamed.summary["storage"], streamed.summary["missing"]) == ("dense", "stream", 1)
    assert streamed.relative_error == pytest.approx(held.relative_error, rel=1e-4)
    assert streamed.mode_names == held.mode_names
    assert held.compare(given, storage="stream")["relative_error"] == pytest.approx(held.relative_error)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("encoding", [{"_FillValue": -999.0}, {"_FillValue": -9, "dtype": "i2", "scale_factor": 1e-3}])
def test_the_gaps_that_xarray_wrote_to_zarr_are_gaps(X, zarr_format, encoding):
    holed = np.where(X.max() == X, np.nan, X)
    settings = {"zarr_format": zarr_format, "consolidated": False, "encoding": {"X": encoding}}
    xarray.Dataset({"X": (list("ijk"), holed)}).to_zarr("x.zarr", **settings)
    for storage in "dense", "stream":
        model = tenfold.cp(zarr.open_array("x.zarr/X"), 3, storage=storage)
        assert model.summary["missing"] == 1 and abs(model.to_array() - X).max() < 0.1


def test_what_an_array_raises_is_raised(X):
    class Failing:
        shape = X.shape

        def __getitem__(self, box):
            if X[box].size > 1:
                raise OSError("the store is gone")
            return X[box]

    with pytest.raises(OSError, match="the store is gone"):
        tenfold.cp(Failing(), 2, storage="stream")


@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize("memory", [None, "900M"])
def test_small_reads_of_a_packed_model(rng, dtype, memory):
    X = (rng.normal(size=(17, 19, 5, 7)) + 1j * rng.normal(size=(17, 19, 5, 7))).astype("c16")
    X = np.where(rng.random(X.shape) < 0.1, np.nan, X if dtype == "c16" else X.real).astype(dtype)
    tenfold.tucker(X, max_error=0.05, pack=True).save("model.npz")
    model, whole = tenfold.load("model.npz", memory=memory), tenfold.load("model.npz").to_array()
    for count in (1, 700, 0):
        places = rng.integers(0, X.shape, (count, 4))
        np.testing.assert_allclose(model.values_at(places), whole[tuple(places.T)], atol=1e-4)
        np.testing.assert_allclose(model[count % 17, 3:, ::2], whole[count % 17, 3:, ::2], atol=1e-4)


def test_a_model_keeps_a_curved_grid(dataset):
    dataset[["u"]].to_netcdf("u.nc")
    for given in dataset.u, "u.nc":
        back = tenfold.tucker(given, ranks=[2, 2, 2]).to_xarray()
        assert np.array_equal(back.lat, dataset.lat) and list(back.attrs["range"]) == [1.5, np.inf]
