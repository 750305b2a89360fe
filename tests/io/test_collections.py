"""Many files and many variables as one tensor, and their names on the way back to NetCDF."""

import resource
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import scipy.io
from program import attempt, complaint, tenfold
from reference import distance, model_tensor, noise

UNITS = {"u": "m s-1", "p": "Pa", "Tempér.": "°C"}
VARIABLES = ("--dataset", ",".join(UNITS))


def seen(*words, **settings):
    tenfold("convert", *words, "-o", "seen.npy", **settings)
    return np.load("seen.npy")


def save_step(path, fields, times=None, latitudes=None, form="NETCDF4", since="2000-01-01", dimensions=("lat", "lon")):
    """`fields` is (variable, [time,] lat, lon). A single time becomes a scalar."""
    with netCDF4.Dataset(path, "w", format=form) as file:
        for name, length in zip(dimensions, fields.shape[-2:], strict=True):
            file.createDimension(name, length)
        file.createVariable("lat", "f4", ("lat",)).units = "degrees_north"
        file["lat"][:] = 0.1 * np.arange(len(file["lat"])) if latitudes is None else latitudes
        record = ("time",) if np.ndim(times) else ()
        if record:
            file.createDimension("time", None)
        if times is not None:
            file.createVariable("time", "f8", record)[:] = times
            file["time"].setncatts({"units": f"days since {since}", "calendar": "360_day"})
        for (name, unit), values in zip(UNITS.items(), fields, strict=False):
            file.createVariable(name, "f8", record + dimensions)[:] = values
            file[name].units = unit


@pytest.fixture
def months(rng):
    """Files of 2, 1 and 3 records. Returns their names, and the tensor (time, variable, lat, lon)."""
    tensor = noise(rng, (6, 3, 5, 7)) * np.reshape([1, 1e4, 1e-3], (3, 1, 1))
    for number, (first, end) in enumerate([(0, 2), (2, 3), (3, 6)]):
        form = "NETCDF3_CLASSIC" if number == 1 else "NETCDF4"
        save_step(f"m{number}.nc", tensor[first:end].swapaxes(0, 1), 30 * np.arange(first, end), form=form)
    return ["m0.nc", "m1.nc", "m2.nc"], tensor


@pytest.mark.parametrize("processes, more", [(1, ()), (4, ("--grid", "2x2x1x1")), (3, ("--storage", "dense"))])
def test_records_are_joined_and_variables_stacked(months, processes, more):
    paths, tensor = months
    assert np.array_equal(seen(*paths, *VARIABLES, *more, processes=processes), tensor)


def test_a_streamed_run_prints_nothing_of_the_libraries(months):
    assert attempt("info", *months[0], *VARIABLES, "--storage", "stream", "--quiet").stderr == ""


def test_where_the_variables_go(months, rng):
    paths, tensor = months
    assert np.array_equal(seen(paths[0], *VARIABLES), tensor[:2])
    assert np.array_equal(seen(*paths, "--dataset", "p"), tensor[:, 1])
    a, b, both = noise(rng, (3, 4, 5))
    np.savez("x.npz", a=a, b=b, **{"b,a": both})
    assert np.array_equal(seen("x.npz", "--dataset", "a, b"), [a, b])
    assert np.array_equal(seen("x.npz", "--dataset", "b,a"), both)
    joined = np.stack([np.tile(a, 2), np.tile(b, 2)], axis=1)
    assert np.array_equal(seen("x.npz", "x.npz", "--dataset", "a,b", "--join", 1), joined)
    assert "names a twice" in complaint("info", "x.npz", "--dataset", "a,a")


@pytest.mark.parametrize("join", [None, 0, 2])
def test_formats_types_and_orders_mix(rng, join):
    parts = [noise(rng, (3, 4, 5), dtype) for dtype in ("float32", "float64", "complex64", "float64", "float64")]
    np.save("0.npy", np.asfortranarray(parts[0]))
    scipy.io.savemat("1.mat", {"X": parts[1]}, do_compression=True)
    np.savez("2.npz", parts[2])
    with h5py.File("3.h5", "w") as file:
        file.create_dataset("field", data=parts[3], chunks=(2, 3, 2), compression="gzip")
    Path("4.tns").write_text("".join(f"{i} {j} {k} {float(x)!r}\n" for (i, j, k), x in np.ndenumerate(parts[4])))
    paths = ["0.npy", "1.mat", "2.npz", "3.h5", "4.tns"]
    expected = np.stack(parts) if join is None else np.concatenate(parts, join)
    more = () if join is None else ("--join", join)
    assert np.array_equal(seen(*paths, *more, processes=3), expected)
    assert np.array_equal(
        seen(*paths[:4], *more), np.stack(parts[:4]) if join is None else np.concatenate(parts[:4], join)
    )


def test_every_command_takes_them(months):
    paths, tensor = months
    fitted = tenfold("cp", *paths, *VARIABLES, "--rank", 2, "--storage", "stream", "-o", "model.npz")
    assert fitted["relative_error"] == pytest.approx(distance(model_tensor("model.npz"), tensor))
    Path("list").write_bytes('\ufeff"m0.nc"\r\n\r\n m1.nc \rm2.nc'.encode())
    for words in (paths, ("--files", "list")):
        compared = tenfold("compare", "model.npz", *words, *VARIABLES)
        assert compared["relative_error"] == pytest.approx(fitted["relative_error"])
    assert tenfold("cp", "--files", "list", *VARIABLES, "--rank", 2, "--dry-run")["shape"] == [6, 3, 5, 7]
    tenfold("reconstruct", "model.npz", "--fill", *paths, *VARIABLES, "-o", "filled.npy")
    assert np.array_equal(np.load("filled.npy"), tensor)
    assert "one too many" in complaint("info", "m0.nc", "--files", "list")
    assert "would replace" in complaint("convert", "--files", "list", *VARIABLES, "-o", "m2.nc")
    assert "must come before" in complaint("compare", *paths, "model.npz", *VARIABLES)


@pytest.mark.parametrize("more", [(), ("--pack",), ("--center", "time")])
def test_each_variable_keeps_the_error(months, more):
    paths, tensor = months
    tenfold("tucker", *paths, *VARIABLES, "--error", 0.3, *more, "-o", "model.npz")
    tenfold("reconstruct", "model.npz", "-o", "back.npy")
    assert all(distance(np.load("back.npy")[:, number], tensor[:, number]) <= 0.3 for number in range(3))


def test_a_variable_that_is_lost_gets_a_note(months):
    job = ("tucker", *months[0], *VARIABLES, "--ranks", "6,2,5,7")
    assert any("variable Tempér. has an error of 1 " in note for note in tenfold(*job)["warnings"])
    assert not any("variable" in note for note in tenfold(*job, "--scale", "variable").get("warnings", []))


def test_thousands_of_files_need_few_descriptors(rng):
    tensor = noise(rng, (3000, 2, 3))
    for number, part in enumerate(tensor):
        np.save(f"{number}.npy", part)
    Path("list").write_text("".join(f"{number}.npy\n" for number in range(len(tensor))))
    few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))}
    for storage in ("dense", "stream"):
        assert np.array_equal(seen("--files", "list", "--storage", storage, **few), tensor)


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda path, x: save_step(path, x[:, :4]), "u is 4x5, but u in s0.nc is 5x5"),
        (lambda path, x: save_step(path, x[:2]), "no array of that name"),
        (lambda path, x: save_step(path, x, latitudes=np.arange(5)), "coordinate lat differs"),
        (lambda path, x: save_step(path, x, dimensions=("lon", "lat")), "has lon as mode 0"),
        (lambda path, x: Path(path).unlink(), "cannot be read"),
    ],
)
def test_the_first_file_at_fault_is_named(rng, spoil, cause):
    fields = noise(rng, (3, 5, 5))
    paths = [f"s{number}.nc" for number in range(6)]
    for path in paths:
        save_step(path, fields)
    for path in paths[3], paths[5]:
        spoil(path, fields)
    message = complaint("tucker", *paths, *VARIABLES, "--error", 0.1, "-o", "model.npz", processes=3)
    assert message.startswith("tenfold: s3.nc: ") and cause in message


def test_names_out_of_order_get_a_note():
    for names, is_noted in [(("s1", "s10", "s2"), True), (("t0.25", "t0.5", "t1.0"), False), (("b", "a"), False)]:
        for name in names:
            np.save(f"{name}.npy", np.ones((2, 2)))
        assert ("warnings" in tenfold("info", *(f"{name}.npy" for name in names))) == is_noted


def test_scalar_times_label_the_files(rng):
    for number in range(3):
        save_step(f"{number}.nc", noise(rng, (1, 5, 7)), times=10.0 * number)
    mode = tenfold("info", "0.nc", "1.nc", "2.nc", "--dataset", "u")["modes"][0]
    assert (mode["name"], mode["first"], mode["last"], mode["units"]) == ("time", 0, 20, "days since 2000-01-01")


@pytest.mark.parametrize("processes, more", [(1, ()), (4, ("--grid", "1x2x2x1")), (2, ("--storage", "dense"))])
def test_names_coordinates_and_units_come_back(months, processes, more):
    paths, tensor = months
    tenfold("tucker", *paths, *VARIABLES, "--standardise", "variable", "--error", 1e-9, "-o", "model.npz")
    described = tenfold("info", "model.npz")
    assert [mode["name"] for mode in described["modes"]] == ["time", "variable", "lat", "lon"]
    assert described["variables"] == [{"name": name, "units": unit} for name, unit in UNITS.items()]
    tenfold("reconstruct", "model.npz", "--slice", "::-2,1:,1:4", *more, "-o", "part.nc", processes=processes)
    with netCDF4.Dataset("part.nc") as file:
        assert set(file.variables) == {"time", "lat", "p", "Tempér."}
        assert list(file["time"][:]) == [150, 90, 30] and file["time"].calendar == "360_day"
        assert np.array_equal(file["lat"][:], np.float32([0.1, 0.2, 0.3])) and file["lat"].units == "degrees_north"
        for number, name in enumerate(list(UNITS)[1:], 1):
            assert file[name].dimensions == ("time", "lat", "lon") and file[name].units == UNITS[name]
            assert distance(file[name][:], tensor[::-2, number, 1:4]) < 1e-8


def test_one_variable_at_one_time(months):
    paths, tensor = months
    tenfold("tucker", *paths, *VARIABLES, "--scale", 1, "--error", 1e-6, "--pack", "-o", "model.npz")
    tenfold("reconstruct", "model.npz", "--slice", "4,p", "-o", "step.nc")
    with netCDF4.Dataset("step.nc") as file:
        assert file["time"][...] == 120 and file["p"].coordinates == "time" and file["p"].dimensions == ("lat", "lon")
        assert distance(file["p"][:], tensor[4, 1]) < 1e-5


def test_names_that_netcdf_forbids_are_changed():
    Path("x.csv").write_text("a/b,-c ,b,value\n" + "".join(f"s{i},{j},{k},1\n" for i, j, k in np.ndindex(2, 2, 2)))
    tenfold("convert", "x.csv", "-o", "x.nc")
    with netCDF4.Dataset("x.nc") as file:
        assert file["value"].dimensions == ("b", "_c", "b_2") and list(file["b"][:]) == ["s0", "s1"]


def test_modes_go_by_name(months):
    paths, _ = months
    job = ("cp", *paths, "--dataset", "u", "--rank", 2, "--max-iters", 3)
    by_name = tenfold(*job, "--center", "time, lon", "--constraint", "lat:nonneg")
    assert by_name["history"] == tenfold(*job, "--centre", "0,2", "--constraint", "1:nonneg")["history"]
    assert "the modes are 0 time, 1 lat, 2 lon" in complaint(*job, "--scale", "depth")
    assert tenfold("info", "m0.nc", "m0.nc", "--dataset", "u", "--join", "lon")["shape"] == [2, 5, 14]


def test_a_missing_value_is_the_stored_one(rng):
    tensor = noise(rng, (4, 5, 6), "float32")
    tensor[rng.random(tensor.shape) < 0.2] = np.nan
    np.save("x.npy", np.nan_to_num(tensor, nan=-999.9))
    for more in ((), ("--dtype", "float64"), ("--storage", "dense")):
        assert np.array_equal(seen("x.npy", "--missing-value", -999.9, *more), tensor, equal_nan=True)
    assert np.array_equal(seen("x.npy", "x.npy", "--missing-value", -999.9), [tensor, tensor], equal_nan=True)
    assert "no entry is stored as -999" in tenfold("info", "x.npy", "--missing-value", -999)["warnings"][0]
    with h5py.File("x.h5", "w") as file:
        file["x"] = np.int16([[0, 4], [-20, 1]])
        file["x"].attrs.update(scale_factor=0.5, add_offset=10.0)
    assert np.array_equal(seen("x.h5", "--missing-value", 0), [[np.nan, 12], [0, 10.5]], equal_nan=True)
