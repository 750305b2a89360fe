"""Files that follow each other in time, and those that only seem to."""

import datetime

import netCDF4
import numpy as np
import pytest
from files import assert_same, counting, notes, read, save_netcdf
from program import attempt, complaint, tenfold

FIELD = counting(6, 2, 3)


def save(path, times, units="days since 2000-01-01", first=0, record=None, unit="K", calendar="standard", **more):
    time = ("time", times, {"units": units, "calendar": calendar})
    save_netcdf(path, record, T=("time y x", FIELD[first : first + len(times)], {"units": unit}), time=time, **more)


@pytest.mark.parametrize("calendar", ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"])
@pytest.mark.parametrize("record", ["time", None])
def test_times_are_instants_whatever_they_count_from(calendar, record, rng):
    start = netCDF4.num2date(rng.integers(4e4), "days since 1950-01-01", calendar)
    meant = [start + datetime.timedelta(hours=int(hours)) for hours in np.cumsum(rng.integers(1, 9000, 6))]
    units = ["hours since 0001-01-01", "days since 1582-10-04 12:00:00", "seconds since 2000-02-28T23:00:00+01:00"]
    for number, own in enumerate(units):
        times = netCDF4.date2num(meant[2 * number : 2 * number + 2], own, calendar)
        save(f"{number}.nc", times, own, 2 * number, record, calendar=calendar)
    summary = tenfold("convert", *(f"{number}.nc" for number in rng.permutation(3)), "-o", "all.nc", processes=2)
    with netCDF4.Dataset("all.nc") as file:
        found = netCDF4.num2date(file["time"][:], file["time"].units, file["time"].calendar)
        assert max(abs((a - b).total_seconds()) for a, b in zip(found, meant, strict=True)) < 1e-4
        assert_same(file["T"][:].data, FIELD)
    assert "warnings" not in summary


def test_hours_stay_whole():
    for hour in (10, 2, 1):
        save(f"{hour}.nc", [0], f"days since 2020-01-01 {hour}:00:00")
    time = tenfold("info", "1.nc", "10.nc", "2.nc")["modes"][0]
    assert (time["first"], time["last"], time["units"]) == (0, 9, "hours since 2020-01-01 1:00:00")


def test_scalar_times_and_ages_are_put_in_order():
    for day in (3, 1, 2):
        time = ("", 0, {"units": f"days since 2020-01-0{day}"})
        save_netcdf(f"s{day}.nc", T=("y x", FIELD[day], {"coordinates": "valid"}), valid=time)
        save(f"a{day}.nc", [-2 * day, -2 * day - 1], "kyr", 2 * day - 2)
    assert_same(read("s3.nc", "s1.nc", "s2.nc", "--dataset", "T"), FIELD[1:4])
    assert_same(read("a3.nc", "a1.nc", "a2.nc"), FIELD)


@pytest.mark.parametrize("record", ["time", None])
@pytest.mark.slow
def test_members_are_stacked_and_an_overlap_is_refused(record):
    save("a.nc", [0, 1], record=record)
    save("member.nc", [24, 48], "hours since 1999-12-31", 2, record)
    save("restart.nc", [1, 2], first=2, record=record)
    assert_same(read("a.nc", "member.nc"), FIELD[:4].reshape(2, 2, 2, 3))
    assert "restart.nc: its time overlaps that of a.nc" in complaint("info", "a.nc", "restart.nc", processes=2)
    assert_same(read("a.nc", "restart.nc", "--join", "time"), FIELD[:4])
    assert "overlaps" in notes("a.nc", "restart.nc", "--join", "time")


@pytest.mark.parametrize(
    "other, cause",
    [
        ({"calendar": "360_day"}, "has the calendar 360_day"),
        ({"unit": "degC"}, "is in 'degC'"),
        ({"units": "months since 2000-01-01"}, "does not convert"),
        ({"units": "days"}, "does not convert"),
    ],
)
def test_calendars_and_units_must_agree(other, cause):
    save("a.nc", [0, 1])
    save("b.nc", [50, 51], **other)
    assert cause in complaint("info", "a.nc", "b.nc")


def test_one_unit_has_many_spellings():
    save("a.nc", [0], unit="m s-1", y=("y", [1000.0, 2000], {"units": "m"}))
    save("b.nc", [1], unit="meters/second", first=1, y=("y", [1.0, 2], {"units": "km"}))
    assert_same(read("a.nc", "b.nc"), FIELD[:2])


LETTERS = np.array([list("s1 "), list("s22")], "S1")


@pytest.mark.parametrize(
    "first, second, agree",
    [
        (("y", [5e6, 5e6 + 0.5]), ("y", [5e6 + 0.5, 5e6 + 1]), False),
        (("y", [0, 1.25]), ("y", [8e-6, 1.25]), True),
        (("y", np.float32([359.998, 359.999])), ("y", [359.998, 359.999]), True),
        (("y", [72503014732, 72504014732]), ("y", [72503014733, 72504014732]), False),
        (("y", np.uint64([2**63 + 1, 2**63 + 2])), ("y", np.uint64([2**63 + 2, 2**63 + 1])), False),
        (("y letters", LETTERS), ("y letters", LETTERS[::-1]), False),
        (("y letters", LETTERS), ("y", ["s1", "s22"]), True),
    ],
)
@pytest.mark.parametrize("name", ["y", "station"])
def test_coordinates_are_compared_by_their_spacing(first, second, agree, name):
    for path, time, labels in ("a.nc", 0, first), ("b.nc", 1, second):
        save(path, [time], first=time, **{name: (*labels, {"cf_role": "timeseries_id"})})
    if agree:
        assert_same(read("a.nc", "b.nc"), FIELD[:2])
    else:
        assert "b.nc: its coordinate y differs" in complaint("info", "a.nc", "b.nc")


def test_a_valid_range_is_read_as_it_is_meant():
    stored = np.linspace(-30000, -10000, 600).astype("i2").reshape(6, 10, 10)
    values = stored * 0.01 + 477.66
    for limits, is_valid in [
        (np.float32([200, 350]), (values > 199.995) & (values < 350.005)),
        (np.int16([-25000, 0]), stored >= -25000),
        (np.float32([-25000, 0]), stored >= -25000),
        (np.int16([150, 400]), None),
    ]:
        save_netcdf("x.nc", T=("t y x", stored, {"scale_factor": 0.01, "add_offset": 477.66, "valid_range": limits}))
        if is_valid is None:
            assert "would hide 100%" in complaint("info", "x.nc")
        else:
            np.testing.assert_allclose(read("x.nc"), np.where(is_valid, values, np.nan))


def test_a_file_for_each_variable(rng):
    fields = {"p": 1e5 + rng.random((6, 7, 8)), "q": 1e-3 * rng.random((6, 7, 8))}
    for name, values in fields.items():
        save_netcdf(f"{name}.nc", "time", **{name: ("time y x", values, {"units": {"p": "Pa", "q": "1"}[name]})})
    tenfold("tucker", "p.nc", "q.nc", "--error", 0.03, "-o", "m.npz", processes=2)
    tenfold("reconstruct", "m.npz", "-o", "back.nc")
    with netCDF4.Dataset("back.nc") as file:
        for name, values in fields.items():
            assert np.linalg.norm(file[name][:] - values) <= 0.03 * np.linalg.norm(values)
    assert "holds p, as p.nc does" in complaint("info", "p.nc", "q.nc", "p.nc")
    assert "q.nc: holds q, but p.nc holds p" in complaint("info", "p.nc", "p.nc", "q.nc")


def test_units_are_held_against_every_file():
    for day, unit in enumerate(["", "K", "degC"]):
        save(f"{day}.nc", [day], unit=unit)
    assert "2.nc: T is in 'degC', but in 1.nc it is in 'K'" in complaint("info", "0.nc", "1.nc", "2.nc", processes=3)
    assert tenfold("info", "0.nc", "1.nc")["variables"][0]["units"] == "K"


def test_a_series_has_one_level_and_keeps_it():
    for day, level in enumerate([850, 850, 500]):
        field = "time y x", FIELD[:1], {"coordinates": "lev"}
        save_netcdf(f"{day}.nc", "time", T=field, time=("time", [day]), lev=("", level))
    tenfold("convert", "0.nc", "1.nc", "-o", "both.nc")
    with netCDF4.Dataset("both.nc") as file:
        assert file["lev"][...] == 850
    assert "2.nc: its lev has the label 500" in complaint("info", "0.nc", "1.nc", "2.nc")
    assert tenfold("info", "0.nc", "1.nc", "2.nc", "--join", "time")["shape"][0] == 3


def test_stations_are_known_by_an_auxiliary_coordinate():
    for day, order in enumerate(([0, 1, 2], [2, 0, 1])):
        field = "time y station", FIELD[..., order], {"coordinates": "id"}
        save_netcdf(f"{day}.nc", "time", T=field, id=("station", np.array([11, 22, 33])[order]))
    assert "the same labels in another order" in complaint("info", "0.nc", "1.nc")
    tenfold("tucker", "0.nc", "--ranks", "6,2,3", "-o", "m.npz")
    assert tenfold("compare", "m.npz", "1.nc")["relative_error"] < 1e-12


def test_a_matrix_among_its_coordinates_is_read_in_silence():
    save_netcdf("x.nc", T=("y x", FIELD[0]), y=("y", [1, 2]), x=("x", [1, 2, 3]))
    result = attempt("info", "x.nc", processes=3)
    assert (result.returncode, result.stderr) == (0, "")
