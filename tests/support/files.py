"""What the tests of file formats share."""

import netCDF4
import numpy as np
from program import tenfold
from reference import noise


def read(path, *options, processes=1):
    """The tensor that the program finds in a file."""
    tenfold("convert", path, *options, "-o", "read.npy", processes=processes)
    return np.load("read.npy")


def notes(path, *options):
    """What the program remarks on reading a file."""
    return " ".join(tenfold("info", path, *options).get("warnings", []))


def assert_same(found, expected, dtype=None):
    np.testing.assert_array_equal(found, expected.astype(dtype or expected.dtype), strict=True)


def counting(*shape):
    """Entries that all differ, and that every type but the booleans holds."""
    return np.arange(1.0, 1 + np.prod(shape)).reshape(shape)


def computed_type(dtype):
    """What a stored type is computed in."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return np.complex64 if dtype.itemsize == 8 else np.complex128
    return np.float32 if (dtype.kind, dtype.itemsize) == ("f", 4) else np.float64


def spanning(rng, dtype, shape=(3, 4, 5)):
    """Values from all over a type's range."""
    native = np.dtype(dtype).newbyteorder("=")
    if native.kind in "iu":
        limits = np.iinfo(native)
        values = rng.integers(limits.min, limits.max, shape, native, endpoint=True)
        values.flat[:2] = limits.min, limits.max
    else:
        values = noise(rng, shape, "complex128" if native.kind == "c" else "float64")
    return (values > 0 if native.kind == "b" else values).astype(dtype)


def model_arrays(rng, kind, dtype="float64"):
    """The entries of a 5x4x6 model, with no particular scaling."""
    cores = {"cp": {}, "tucker": {"core": (2, 3, 2)}, "btd": {"core_0": (2, 1, 2), "core_1": (1, 2, 1)}}[kind]
    columns = np.sum(list(cores.values()), axis=0) if cores else (3, 3, 3)
    shapes = cores | {f"factor_{mode}": size for mode, size in enumerate(zip((5, 4, 6), columns, strict=True))}
    arrays = {name: 3 * noise(rng, shape, dtype) for name, shape in shapes.items()}
    return arrays if cores else arrays | {"weights": np.array([0.5, -7, 2])}


def save_netcdf(path, record=None, **variables):
    """Each variable is its dimensions' names in one text, its stored values, and perhaps its attributes."""
    with netCDF4.Dataset(path, "w") as file:
        for name, (dimensions, values, *attributes) in variables.items():
            values = np.asarray(values)
            for dimension, length in zip(dimensions.split(), values.shape, strict=True):
                if dimension not in file.dimensions:
                    file.createDimension(dimension, None if dimension == record else length)
            is_text = values.dtype.kind == "U"
            variable = file.createVariable(name, str if is_text else values.dtype, dimensions.split())
            variable[...] = values.astype(object) if is_text else values
            variable.setncatts(dict(*attributes))
