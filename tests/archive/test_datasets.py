"""All of a dataset comes back, from one file or many, and in any part."""

import json
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
from archived import decoded
from datasets import RUN_BOUNDS, assert_kept, contents, save_every_type, save_run, values
from files import save_netcdf
from program import attempt, complaint, tenfold, with_peak

FIELDS = {"T": {"max_error": 0.05}, "rain": {"max_error": 0.001}, "tracer": {"max_relative_error": 0.01}}


def restored(*words, processes=1):
    tenfold("reconstruct", "run.tenfold", *words, "-o", "back.nc", processes=processes)
    return "back.nc"


@pytest.mark.parametrize("processes", [1, 3])
def test_every_type_and_group_comes_back_exactly(processes):
    save_every_type("x.nc")
    tenfold("archive", "x.nc", "--window", 3, "-o", "run.tenfold", processes=processes)
    assert contents(restored(processes=processes), ["across"]) == contents("x.nc", ["across"])
    # NetCDF 4.9.0 itself misreads all of a variable that is shorter than its unlimited dimension, if that is not first.
    np.testing.assert_array_equal(values("back.nc", "across"), np.c_[np.arange(15).reshape(5, 3), [np.nan] * 5])
    assert decoded("run.tenfold")["text"][1] == "é" and tenfold("compare", "run.tenfold", "x.nc")["holds"]


@pytest.mark.parametrize("processes", [2, 5])
def test_no_value_depends_on_the_processes(processes):
    save_run("run.nc", count=70)
    words = "archive", "run.nc", *RUN_BOUNDS, "--error", 0.01, "--window", 16, "-o", "run.tenfold"
    tenfold(*words, "--threads", 1)
    alone = contents(restored())
    tenfold(*words, processes=processes)
    assert contents(restored(processes=processes)) == alone and contents("back.nc", FIELDS) == contents(
        "run.nc", FIELDS
    )
    for name, promise in FIELDS.items():
        assert_kept(values("run.nc", name), values("back.nc", name), error=0.01, **promise)


@pytest.mark.parametrize("text, key", [("3:9:2,1,::-1", np.s_[3:9:2, 1, ::-1]), ("=4,...,5", np.s_[4, ..., 5])])
def test_a_slice_is_of_every_variable(text, key):
    save_run("run.nc", count=11)
    tenfold("archive", "run.nc", *RUN_BOUNDS, "--window", 4, "-o", "run.tenfold")
    whole = {name: values(restored(), name) for name in ("T", "time_bnds")}
    restored("--dataset", "T", "--slice", text, processes=2)
    assert list(contents("back.nc")[0]) == ["time", "time_bnds", "lat", "crs", "T"]
    np.testing.assert_array_equal(values("back.nc", "T"), whole["T"][key], strict=True)
    np.testing.assert_array_equal(values("back.nc", "time_bnds"), whole["time_bnds"][key[0]])
    tenfold("reconstruct", "run.tenfold", "--dataset", "T", "--slice", text, "-o", "T.npy")
    np.testing.assert_array_equal(np.load("T.npy"), whole["T"][key])


@pytest.mark.parametrize("storage", ["dense", "stream"])
def test_a_variable_is_a_tensor_to_any_command(storage):
    save_run("run.nc")
    tenfold("archive", "run.nc", "--window", 4, "-o", "run.tenfold")
    fit = "--dataset", "T", "--ranks", "2,2,3,3", "--storage", storage
    expected = tenfold("tucker", "run.nc", *fit, "-o", "model.npz")["relative_error"]
    assert tenfold("tucker", "run.tenfold", *fit, processes=2)["relative_error"] == pytest.approx(expected, rel=1e-3)
    assert tenfold("compare", "model.npz", "run.tenfold", "--dataset", "T")["relative_error"] == pytest.approx(
        expected, rel=1e-4
    )


def test_files_of_one_step_are_stacked_in_the_order_of_their_times(rng):
    field = rng.normal(size=(3, 4, 5))
    for k, name in enumerate("bca"):
        time = "", 0, {"units": f"hours since 2020-01-0{k + 1}"}
        save_netcdf(f"{name}.nc", u=("y x", field[k]), x=("x", np.arange(5)), time=time, dt=("", 0.1 * k))
    tenfold("archive", "b.nc", "a.nc", "c.nc", "-o", "run.tenfold", processes=2)
    np.testing.assert_array_equal(values(restored(), "u"), field)
    assert [values("back.nc", name).tolist() for name in ("time", "dt", "x")] == [
        [0, 24, 48],
        [0, 0.1, 0.2],
        [*range(5)],
    ]


def test_plain_hdf5_files_without_times():
    for step in (10, 2):
        with h5py.File(f"{step}.h5", "w") as file:
            file["flow/u"] = np.full((3, 4), step, "f4")
    assert "10.h5 comes before 2.h5" in tenfold("archive", "10.h5", "2.h5", "-o", "run.tenfold")["warnings"][0]
    assert values(restored(), "flow/u")[:, 0, 0].tolist() == [10, 2]
    tenfold("archive", "2.h5", "--append", "-o", "run.tenfold")
    assert "appended last time" in complaint("archive", "2.h5", "--append", "-o", "run.tenfold")
    with h5py.File("2.h5", "a") as file:
        file["wide"] = np.ones(3, "f2")
        file["pointers"] = np.array([file["wide"].ref], h5py.ref_dtype)
    assert "2.h5" in complaint("archive", "2.h5", "-o", "other.tenfold")


def test_files_that_are_packed_and_dated_each_in_their_own_way(rng):
    expected = []
    for day, (scale, units) in enumerate([(0.01, "days"), (0.01, "days"), (0.003, "hours")]):
        packed = (
            "time y x",
            rng.integers(-99, 99, (2, 4, 5), np.int16),
            {"scale_factor": scale, "missing_value": np.int16(7)},
        )
        time = "time", np.int32([0, 1]), {"units": f"{units} since 2020-01-0{2 * day + 1}", "bounds": "ends"}
        marked = "time x", np.float32([[1, 2, -9 - day, 4, 5]] * 2), {"missing_value": np.float32(-9 - day)}
        save_netcdf("part.nc", "time", u=packed, v=marked, time=time, ends=("time two", np.int32([[0, 1], [1, 2]])))
        summary = tenfold("archive", "part.nc", "--append", "-o", "run.tenfold")
        expected.append(values("part.nc", "u"))
        np.testing.assert_array_equal(values(restored(), "u"), np.concatenate(expected))
        types = {row["name"]: row["dtype"] for row in summary["variables"]}
        assert (types["u"], types["time"], types["v"]) == (("float64",) * 2 if day == 2 else ("int16", "int32")) + (
            "float32",
        )
    assert np.isnan(values("back.nc", "v")[:, 2]).all() and "float64" in summary["warnings"][0]
    np.testing.assert_allclose(values("back.nc", "ends")[:, 0], 3600 * np.array([0, 24, 48, 72, 96, 97]))


def test_compare_finds_its_steps_and_what_differs():
    for first in (0, 6, 12):
        save_run(f"{first}.nc", first)
    tenfold("archive", "12.nc", "0.nc", "6.nc", *RUN_BOUNDS, "--window", 4, "-o", "run.tenfold")
    summary = tenfold("compare", "run.tenfold", "12.nc", "0.nc", processes=3)
    assert summary["holds"] and summary["steps"] == 12 and 0.04 < summary["variables"][4]["max_error"] <= 0.05
    with netCDF4.Dataset("6.nc", "a") as file:
        file["T"][2, 1, 9, 9] += 0.2
        file["time_bnds"][0, 0] = 0
    broken = attempt("compare", "run.tenfold", "6.nc", "--json")
    rows = json.loads(broken.stdout)["variables"]
    assert broken.returncode == 1 and "T is further" in broken.stderr
    assert {row["name"]: row["changed"] for row in rows if not row["holds"]} == {"time_bnds": 1, "T": 0}
    save_run("late.nc", 15)
    assert "steps that the archive lacks" in complaint("compare", "run.tenfold", "late.nc")


@pytest.mark.slow
def test_memory_keeps_to_its_limit_and_does_not_grow_with_the_steps(rng):
    peaks = []
    for steps in (128, 1280):  # malloc's own store grows over the first few windows
        save_netcdf("run.nc", "time", u=("time y x", rng.normal(size=(steps, 120, 140)).cumsum(2).astype("f4")))
        for limit in (64, 4000):
            jobs = ("archive", "run.nc", "--error", 0.01, "--window", 32, "-o"), ("reconstruct", "-o", "back.nc")
            for words in jobs:
                result, peak = with_peak(*words, f"{steps}-{limit}.tenfold", "--memory", f"{limit}M", "--threads", 1)
                assert result.returncode == 0 and peak <= limit << 20, result.stderr
                peaks.append(peak)
    assert np.all(np.array(peaks[4:]) < 1.15 * np.array(peaks[:4]))


def test_a_model_keeps_what_places_its_variable():
    for first in (0, 6):
        save_run(f"{first}.nc", first)
    save_run("both.nc", count=12)
    for name in "0.nc", "both.nc":
        with netCDF4.Dataset(name, "a") as file:
            file.title = "a run"
    tenfold("tucker", "0.nc", "6.nc", "--dataset", "T", "--ranks", "2,2,2,2", "-o", "model.npz", processes=2)
    tenfold("reconstruct", "model.npz", "--slice", "3:9,:,4", "-o", "back.nc")
    with netCDF4.Dataset("back.nc") as file, netCDF4.Dataset("both.nc") as given:
        assert (file.title, file["T"].id, file["T"].coordinates, file["T"].grid_mapping) == ("a run", 7, "lat", "crs")
        assert file["crs"].parallels.tolist() == [30, 60] and file["time"].bounds == "time_bnds"
        assert np.array_equal(file["lat"][:], given["lat"][4]) and np.array_equal(
            file["time_bnds"], given["time_bnds"][3:9]
        )


def test_what_is_no_dataset():
    np.save("x.npy", np.ones((2, 3)))
    assert "tenfold convert" in complaint("archive", "x.npy", "-o", "run.tenfold")
    Path("x.zarr").mkdir()
    Path("x.zarr/zarr.json").write_text("{}")
    assert 'xarray.open_zarr("x.zarr")' in complaint("archive", "x.zarr", "-o", "run.tenfold")
    assert 'zarr.open("x.zarr")' in complaint("cp", "x.zarr", "--rank", 2)


def test_latitudes_are_no_fields(rng):
    places = {"lat": {}, "XLONG_U": {}, "latVertex": {"units": "radians"}, "a": {"long_name": "Longitude of u"}}
    places |= {"b": {"units": "degree_N"}, "grid_corner_lon": {"units": "degrees"}}
    fields = {"relative": {}, "qlat": {"units": "W m-2"}, "longwave": {}, "heading": {"units": "degrees"}}
    save_netcdf("x.nc", **{name: ("y x", rng.random((9, 9)), own) for name, own in (places | fields).items()})
    rows = tenfold("archive", "x.nc", "--max-error", 0.1, "-o", "run.tenfold")["variables"]
    assert [row["name"] for row in rows if row["promise"] == "exact"] == list(places)


def test_times_that_a_day_cannot_hold_stay_exact():
    for step in range(5):
        units = {"units": f"days since 2020-02-30 0{step}:{step}0:00"}
        time = "time", np.int64([0]), units | {"calendar": "360_day", "bounds": "ends"}
        save_netcdf("x.nc", "time", time=time, ends=("time two", np.int64([[0, 1]])), start=("time", [-1], units))
        tenfold("archive", "x.nc", "--append", "-o", "run.tenfold")
        assert "not after" in complaint("archive", "x.nc", "--append", "-o", "run.tenfold")
    seconds = 4200.0 * np.arange(5)
    assert netCDF4.Dataset(restored())["time"].units == "seconds since 2020-02-30 00:00:00"
    assert np.array_equal(values("back.nc", "ends"), np.c_[seconds, seconds + 86400])
    assert np.array_equal(values("back.nc", "start"), seconds - 86400)
    assert (
        np.array_equal(decoded("run.tenfold")["time"], seconds) and tenfold("compare", "run.tenfold", "x.nc")["holds"]
    )


def test_dates_as_texts_are_times():
    for name, hour in zip("cab", (6, 18, 19), strict=True):
        letters = np.array([list(f"2020-01-01_{hour:02}:00:00")], "S1")
        save_netcdf(f"{name}.nc", "Time", Times=("Time letters", letters), T2=("Time x", [[hour, 0.5]]))
    tenfold("archive", "a.nc", "b.nc", "c.nc", "-o", "run.tenfold")
    assert values(restored(), "T2")[:, 0].tolist() == [6, 18, 19] and tenfold("compare", "run.tenfold", "b.nc")["holds"]
    assert "20200101190000 is not after" in complaint("archive", "b.nc", "--append", "-o", "run.tenfold")


def test_compare_passes_over_nothing():
    save_run("run.nc")
    tenfold("archive", "run.nc", "--dataset", "T", "-o", "run.tenfold")
    assert "has the variable rain" in complaint("compare", "run.tenfold", "run.nc")
    assert tenfold("compare", "run.tenfold", "run.nc", "--dataset", "T")["holds"]
    for step in (0, 1):
        save_netcdf(f"{step}.nc", u=("x", [step, 2.0]))
    tenfold("archive", "0.nc", "1.nc", "-o", "plain.tenfold")
    assert "give all of them" in complaint("compare", "plain.tenfold", "1.nc")
