"""An object is the tensor that its file would be, and comes back as it was."""

import cftime
import dask.array
import h5py
import netCDF4
import numpy as np
import pandas
import pytest
import tenfold
import xarray

pytestmark = pytest.mark.filterwarnings("error::tenfold.TenfoldWarning")
COORDINATES = {
    "day": pandas.date_range("2023-12-13", periods=7, freq="9D"),
    "site": ["002", "010", "b", "c", "Ö"],
    "depth": 0.1 * np.arange(6),
}


@pytest.fixture
def array():
    rng = np.random.default_rng(5)
    values = np.einsum("ir,jr,kr->ijk", *(rng.random((len(labels), 2)) for labels in COORDINATES.values()))
    return xarray.DataArray(values, COORDINATES, name="level", attrs={"units": "K"})


def as_netcdf(array):
    array.to_netcdf("x.nc")
    return "x.nc", {}


def as_csv(array):
    array.to_dataframe().to_csv("x.csv", date_format="%d.%m.%Y")
    return "x.csv", {}


WAYS_IN = {
    "netcdf": as_netcdf,
    "table": as_csv,
    "DataArray": lambda array: (array, {}),
    "Dataset": lambda array: (array.to_dataset(), {}),
    "Variable": lambda array: (netCDF4.Dataset(as_netcdf(array)[0])["level"], {}),
    "Series": lambda array: (array.to_series(), {}),
    "indexed frame": lambda array: (array.to_dataframe(), {}),
    "flat frame": lambda array: (array.to_dataframe().reset_index(), {}),
    "frame of texts": lambda array: (pandas.read_csv(as_csv(array)[0], dtype={"site": str}), {}),
    "named columns": lambda array: (
        array.to_dataframe().reset_index().assign(note="-"),
        {"modes": array.dims, "dataset": "level"},
    ),
    "wide frame": lambda array: (array.to_series().unstack(), {}),
}


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize("seed", range(3))
def test_every_way_in_gives_the_same_answer(array, way, seed):
    rng = np.random.default_rng(seed)
    model = tenfold.cp(array, 2, center="day", scale="depth")
    turned = array.transpose(*rng.permutation(array.dims)).isel(
        {name: rng.permutation(size) for name, size in array.sizes.items()}
    )
    holed = turned.where(rng.random(turned.shape) > 0.1)
    given, keywords = WAYS_IN[way](holed)

    compared = model.compare(given, by="site", **keywords)
    assert compared["relative_error"] < 1e-5 and compared["missing"] == holed.isnull().sum()
    scored = tenfold.cp(given, 2, init=model, fix=["site", "depth"], **keywords)
    assert scored.compare(array)["relative_error"] < 1e-5 and model.compare(scored)["match_score"] > 0.99999
    filled = model.fill(given, **keywords)
    if isinstance(given, pandas.Series):
        pandas.testing.assert_series_equal(filled, WAYS_IN[way](turned)[0], atol=1e-5)
    elif isinstance(given, pandas.DataFrame):
        pandas.testing.assert_frame_equal(filled, WAYS_IN[way](turned)[0], atol=1e-5)
    elif isinstance(given, xarray.DataArray | xarray.Dataset):
        xarray.testing.assert_allclose(filled, WAYS_IN[way](turned)[0], atol=1e-5)
    else:
        assert np.allclose(np.sort(filled, None), np.sort(array, None), atol=1e-5)


@pytest.mark.parametrize(
    "labels",
    [
        pandas.date_range("2020", periods=4, freq="7h", tz="Europe/Oslo"),
        pandas.date_range("2020", periods=4, freq="3ns"),
        pandas.to_timedelta([0, 1.5, 3, 9], "s"),
        pandas.period_range("2020-11", periods=4, freq="M"),
        pandas.interval_range(0, 2, 4),
        [cftime.Datetime360Day(2000, 2, day) for day in (27, 28, 29, 30)],
        [cftime.DatetimeGregorian(2000, 2, day) for day in (1, 2, 3, 4)],
        ("lag", [0, 1, 2, 3], {"units": "days"}),
        ("lag", [0, 1, 2, 3], {"units": "days since 2000-01-01"}),
        np.float32([0.1, 0.2, 0.3, np.nan]),
        np.uint64([1, 2, 3, 2**64 - 1]),
        np.array([b"a", b"b", b"c", b"d"]),
        ["1", "2", "03", "4"],
    ],
)
def test_coordinates_come_back(labels):
    others = {"height": 2.0, "area": (("x", "lag"), np.arange(12.0).reshape(3, 4), {"units": "m2"})}
    given = xarray.DataArray(np.ones((4, 3)), {"lag": labels, **others}, ("lag", "x"), "T", {"units": "K"})
    model = tenfold.cp(given, 1)
    xarray.testing.assert_identical(model.to_xarray().copy(data=given.values), given)
    assert model.compare(given)["relative_error"] < 1e-12


def test_stacked_dimensions_come_back(array):
    given = array.stack(place=["site", "depth"])
    xarray.testing.assert_allclose(tenfold.tucker(given, [2, 2]).to_xarray(), given)


@pytest.mark.parametrize("record", [(), ("day",)])
def test_a_dataset_is_what_its_file_would_be(array, record):
    bounds = (("depth", "ends"), np.zeros((6, 2)))
    xarray.Dataset({"p": 1e5 + array, "q": 1e-3 * array**2, "depth_ends": bounds, "crs": 0}).assign_coords(
        depth=array.depth.assign_attrs(bounds="depth_ends")
    ).to_netcdf("x.nc", unlimited_dims=record)
    dataset = xarray.load_dataset("x.nc")
    of_file, model = (
        tenfold.cp("x.nc", 4, dataset="p,q", scale="variable", tol=1e-2),
        tenfold.cp(dataset, 4, scale="variable", tol=1e-2),
    )
    assert model.mode_names == of_file.mode_names and np.allclose(model.to_array(), of_file.to_array())
    holed = dataset.assign(q=dataset.q.where(dataset.q > 1e-5).transpose("depth", "site", "day"))
    filled = model.fill(holed)
    assert set(filled) == set(dataset) and filled.q.dims == holed.q.dims and filled.q.notnull().all()
    back = model.to_xarray()
    assert set(back) == {"p", "q"} and back.q.attrs == dataset.q.attrs
    with pytest.warns(tenfold.TenfoldWarning, match="and not .'land'."):
        assert tenfold.cp(dataset.assign(land=dataset.p[0]).drop_vars("q"), 1).shape == array.shape
    with pytest.raises(ValueError, match="different dimensions"):
        tenfold.cp(dataset.assign(w=dataset.p.rename(depth="level")), 1)


class WithMask:
    def __init__(self, masked):
        self.data, self.mask = masked.data, masked.mask


def test_any_mask_marks_the_gaps(array):
    masked = np.ma.masked_equal(np.where(np.arange(array.size).reshape(array.shape) % 11, array, -999.9), -999.9)
    with netCDF4.Dataset("x.nc", "w") as file:
        for name, size in array.sizes.items():
            file.createDimension(name, size)
        file.createVariable("T", "f8", array.dims, fill_value=-999.9)[:] = masked
    lazy = dask.array.from_array(masked, 3, asarray=False)
    places = np.argwhere(np.ones(array.shape))
    with netCDF4.Dataset("x.nc") as file, h5py.File("x.nc") as plain:
        objects = [file["T"], plain["T"], list(masked), [list(plane) for plane in masked], masked.tolist(), lazy]
        objects += [
            WithMask(masked),
            xarray.load_dataarray("x.nc", mask_and_scale=False),
            tenfold.Entries(places, masked.ravel()),
        ]
        for given in objects:
            model = tenfold.cp(given, 2)
            assert model.summary["missing"] == masked.mask.sum() and np.allclose(model.to_array(), array, atol=1e-4)
    marked = masked.data.astype("f4")
    model = tenfold.cp(marked, 2, missing_value=np.float64(-999.9))
    assert np.allclose(model.fill(marked), array, atol=1e-3) and model.compare(marked)["relative_error"] < 1e-4


def test_a_frame_gets_the_notes_of_its_file():
    frame = pandas.DataFrame(
        {"who": ["Ann", "ann", "Bo"], "day": ["13.1.2023", "2.2.2023", "2.2.2023"], "n": [1, 2, 3]}
    )
    frame.to_csv("x.csv", index=False)
    with pytest.warns(tenfold.TenfoldWarning):
        of_file, model = tenfold.cp("x.csv", 1), tenfold.cp(frame, 1)
    assert model.labels == of_file.labels == [["Ann", "Bo", "ann"], ["13.1.2023", "2.2.2023"]]
    assert model.summary["warnings"] == [note.removeprefix("x.csv: ") for note in of_file.summary["warnings"]]


def test_a_matrix_stays_one(array):
    matrices = [plane.to_pandas() for plane in array]
    features = pandas.DataFrame(array.values[0].T, columns=list("vwxyz"))
    assert tenfold.cp(features, 2).labels == [None, list("vwxyz")]
    assert np.allclose(tenfold.cp(matrices, 2).to_array(), array, atol=1e-5)
    pandas.testing.assert_frame_equal(tenfold.cp(features, 2).fill(features), features)


@pytest.mark.parametrize(
    "given, cause",
    [
        (pandas.DataFrame({"i": [0, 0, 1, 1], "j": [0, 1, 0, 1], "mean": [1.0, 2, 3, 4], "sd": [0.1] * 4}), "modes="),
        (pandas.DataFrame({"i": ["a", "a"], "j": ["b", "b"], "v": [1, 2]}), r"repeats a combination \(i a, j b\)"),
        (pandas.DataFrame({"i": ["a", None], "j": ["b", "c"], "v": [1, 2]}), "a label is missing"),
        (pandas.DataFrame({"i": ["a", "b"], "v": ["x", "y"]}), "'v' holds"),
        (pandas.DataFrame({"i": ["01/02/2023", "02/01/2023"], "j": ["a", "a"], "v": [1, 2]}), "dates dmy"),
        (pandas.Series([1.0, 2]), "a level for each mode"),
        ([pandas.DataFrame([[1.5, 2]], columns=own) for own in ([1, 2], [2, 1])], "item 1 has other"),
        ([np.ones((2, 3)), np.ones((3, 3))], "one shape"),
        ({"a": 1}, "a dict is no tensor"),
        (xarray.Dataset({"name": ("x", ["a"])}), "no variable of numbers"),
    ],
)
def test_what_cannot_be_taken(given, cause):
    with pytest.raises(ValueError, match=cause):
        tenfold.cp(given, 1)


PACKED = {"scale_factor": np.float32(0.01), "add_offset": np.float32(280)}


@pytest.mark.parametrize(
    "stored, attributes",
    [
        ("i2", PACKED | {"valid_range": np.float32([250, 310])}),
        ("i2", PACKED | {"valid_range": np.float32([-5000, 5000])}),
        ("i2", PACKED | {"valid_range": np.int16([-5000, 5000])}),
        ("i2", PACKED | {"valid_max": np.int16(5000)}),
        ("i1", {"_Unsigned": "true", "valid_range": np.int8([0, -6])}),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_valid_range_hides_the_same_entries_by_every_way_in(stored, attributes):
    values = np.random.default_rng(3).integers(1, 120, (5, 6, 7)).astype(stored)
    values.flat[[3, 50, 99]] = 9000 if stored == "i2" else -2
    with netCDF4.Dataset("x.nc", "w") as file:
        dimensions = [file.createDimension(name, length) for name, length in zip("ijk", values.shape, strict=True)]
        variable = file.createVariable("v", stored, dimensions)
        variable[...] = values
        variable.setncatts(attributes)
    with netCDF4.Dataset("x.nc") as file:
        opened = [xarray.load_dataarray("x.nc", mask_and_scale=decodes) for decodes in (True, False)]
        assert [tenfold.cp(given, 1, ridge=0).summary["missing"] for given in ("x.nc", file["v"], *opened)] == [3] * 4


def test_a_list_of_slices_goes_by_their_scalars_and_units(array):
    model = tenfold.cp(array, 2)
    assert model.compare([array[day] for day in (1, 0, 5)])["relative_error"] < 1e-6
    with pytest.raises(ValueError, match="different units"):
        tenfold.cp([array[0], array[1].assign_attrs(units="degC")], 1)


def test_a_dataset_as_an_array_still_holds_variables(array):
    both = xarray.Dataset({"p": 1e5 + array, "q": 1e-3 * np.cos(40 * array)}).to_array()
    with pytest.warns(tenfold.TenfoldWarning, match="the model is larger"):
        back = tenfold.tucker(both, error=0.03).to_xarray()
    assert np.linalg.norm(back[1] - both[1]) <= 0.03 * np.linalg.norm(both[1])
