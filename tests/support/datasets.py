"""Datasets to archive, and what it means for one to come back."""

import netCDF4
import numpy as np
from files import save_netcdf


def save_run(path, first=0, count=6, columns=13, units="days since 2000-01-01", **more):
    """A small model's output, with land, rain and all that comes beside its fields."""
    days = np.arange(first, first + count, dtype=float)
    t, y, x = days[:, None, None], *np.meshgrid(np.linspace(0, 1, 11), np.linspace(0, 1, columns), indexing="ij")
    plume = np.exp(-30 * ((x - 0.2 - 0.05 * (t % 12)) ** 2 + (y - 0.5) ** 2 * (1 + x)))
    air = np.where(x + y < 0.3, np.nan, 280 + 9 * np.sin(5 * x * y + t / 9))[:, None] - np.arange(3)[:, None, None]
    variables = {
        "time": ("time", days, {"units": units, "calendar": "noleap", "bounds": "time_bnds"}),
        "time_bnds": ("time two", np.c_[days, days + 1]),
        "lat": ("y x", 40 + y + x / 7),
        "crs": ("", np.int32(0), {"grid_mapping_name": "mercator", "parallels": np.float32([30, 60])}),
        "T": ("time z y x", air.astype("f4"), {"units": "K", "coordinates": "lat", "grid_mapping": "crs", "id": 7}),
        "rain": ("time y x", np.maximum(plume - 0.3, 0)),
        "tracer": ("time y x", plume.astype("f4")),
    }
    save_netcdf(path, "time", **{name: own for name, own in (variables | more).items() if own})


RUN_BOUNDS = ["--max-error", "T=0.05,rain=0.001", "--max-relative-error", "tracer=0.01"]


def save_every_type(path):
    rng = np.random.default_rng(4)
    with netCDF4.Dataset(path, "w") as file:
        file.setncatts({"title": "größe", "latin": b"\xb0C", "big": np.uint64(2**64 - 2), "many": np.arange(99.0)})
        file.setncattr_string("names", ["a", "bc"])
        for name, length in ("time", None), ("x", 5), ("letters", 3), ("none", 0), ("spare", 2):
            file.createDimension(name, length)
        for dtype in "i1 u1 i2 u2 i4 u4 i8 u8 f4 f8".split():
            values = rng.integers(0, 256, 20 * np.dtype(dtype).itemsize, np.uint8).view(dtype).reshape(4, 5)
            file.createVariable(dtype, dtype, ("time", "x"))[...] = values
        file["f4"].limits = np.float32([np.nan, -np.inf])
        file.createVariable("text", str, ("time",))[...] = np.array(["", "é", "a b", "x" * 300], object)
        file.createVariable("word", str, ())[...] = "alone"
        file.createVariable("rows", "S1", ("x", "letters"))[...] = np.array(list("abcdefghijklmno"), "S1").reshape(5, 3)
        file.createVariable("empty", "f4", ("none", "x"))
        file.createVariable("across", ">i2", ("x", "time"), fill_value=-5, endian="big")[:, :3] = np.arange(15).reshape(
            5, 3
        )
        pair = file.createCompoundType(np.dtype([("a", "i1"), ("b", "f8", (2,))]), "pair")
        cover = file.createEnumType("u1", "cover", {"sea": 0, "land": 200})
        group = file.createGroup("ocean").createGroup("deep")
        group.depth = np.int16(4000)
        group.createDimension("x", 2)
        group.createVariable("pairs", pair, ("time",))[...] = np.array([(k, (k, -k)) for k in range(4)], pair.dtype)
        group.createVariable("cover", cover, ("x",), fill_value=0)[...] = np.uint8([200, 0])
        lists = group.createVariable("lists", group.createVLType("i4", "list"), ("time",))
        for k in range(4):
            lists[k] = np.arange(k, dtype="i4")


def plain(value):
    """A form in which equal means the same type and bits."""
    value = np.asarray(value)
    if value.dtype.names:
        return {name: plain(value[name]) for name in value.dtype.names}
    if value.dtype.kind == "O":
        return value.shape, [plain(item) for item in value.ravel()]
    return value.dtype.name, value.shape, value.astype(value.dtype.newbyteorder("=")).tobytes()


def contents(group, leaving_out=()):
    """All that a file holds, but the values of those variables."""
    if not isinstance(group, netCDF4.Dataset):
        with netCDF4.Dataset(group) as file:
            file.set_auto_maskandscale(False)
            return contents(file, leaving_out)
    variables = {
        name: (
            own.dimensions,
            getattr(own.datatype, "name", None),
            attributes(own),
            name in leaving_out or plain(own[...]),
        )
        for name, own in group.variables.items()
    }
    dimensions = {name: (len(own), own.isunlimited()) for name, own in group.dimensions.items()}
    types = {name: own.enum_dict for name, own in group.enumtypes.items()}, list(group.cmptypes), list(group.vltypes)
    return (
        variables,
        dimensions,
        attributes(group),
        types,
        {name: contents(own, leaving_out) for name, own in group.groups.items()},
    )


def attributes(holder):
    return {name: plain(holder.getncattr(name, encoding="latin1")) for name in holder.ncattrs()}


def values(path, name):
    with netCDF4.Dataset(path) as file:
        return np.ma.filled(file[name][...].astype(float), np.nan)


def assert_kept(original, back, error=None, max_error=None, max_relative_error=None):
    seen = np.isfinite(original)
    np.testing.assert_array_equal(back[~seen], original[~seen])
    original, back = original[seen], back[seen]
    if not original.size:
        return
    assert np.all(back[original == 0] == 0) and original.min() <= back.min() and back.max() <= original.max()
    assert max_error is None or np.abs(back - original).max() <= max_error
    assert max_relative_error is None or np.all(np.abs(back - original) <= max_relative_error * np.abs(original))
    unit = np.abs(original).max() or 1
    assert error is None or np.sqrt(np.mean(((back - original) / unit) ** 2)) <= error * np.std(original / unit)
