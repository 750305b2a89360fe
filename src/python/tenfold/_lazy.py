"""Arrays that are read a box at a time, such as those of Zarr, dask, h5py and netCDF4."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tenfold._arrays import is_from, masked_values, stored_attributes
from tenfold._callbacks import Box
from tenfold._datasets import describe_data_array, describe_netcdf_variable, netcdf_values, values_of
from tenfold._library import Array, Summary
from tenfold._packing import unpacked

LAZY_PACKAGES = ("zarr", "dask", "h5py", "netCDF4")
# An array is held only if it leaves room for the copies that reading it makes.
MOST_SHARE_OF_MEMORY = 0.25


@dataclass
class Lazy:
    shape: tuple[int, ...]
    chunks: list[int] | None
    read: Callable[[Box], Array]  # whose result may be masked
    description: Summary = field(default_factory=dict)


def chunk_shape(given: Any) -> list[int] | None:
    chunks = given.chunking() if is_from("netCDF4", given) else getattr(given, "chunks", None)
    if is_from("xarray", given) and not chunks:
        chunks = [given.encoding.get("preferred_chunks", {}).get(name, 1) for name in given.dims]
    if not isinstance(chunks, list | tuple) or len(chunks) != len(given.shape):
        return None
    return [max(1, int(np.ravel(lengths)[0])) for lengths in chunks]


def wants_streaming(given: Any, keywords: Summary) -> bool:
    if keywords.get("storage") not in (None, "auto"):
        return bool(keywords["storage"] == "stream")
    is_lazy = any(is_from(package, given) for package in LAZY_PACKAGES)
    is_lazy |= is_from("xarray", given) and not getattr(getattr(given, "variable", None), "_in_memory", True)
    if not is_lazy or not hasattr(given, "shape") or keywords.get("device") == "gpu":
        return False
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return keywords.get("memory") is not None or 8 * math.prod(given.shape) > MOST_SHARE_OF_MEMORY * installed


def read_lazily(given: Any) -> Lazy:
    if is_from("pandas", given) or not hasattr(given, "shape") or not hasattr(given, "__getitem__"):
        advice = "pass one of its variables, or its to_array()" if hasattr(given, "data_vars") else "pass an array"
        raise ValueError(f'storage="stream" takes files, or an array that can be sliced; {advice}')
    shape, chunks = tuple(map(int, given.shape)), chunk_shape(given)
    if is_from("xarray", given) and hasattr(given, "coords"):
        return Lazy(shape, chunks, lambda box: values_of(given[box]), describe_data_array(given))
    if is_from("netCDF4", given):
        return Lazy(shape, chunks, lambda box: netcdf_values(given, box), describe_netcdf_variable(given))
    attributes = stored_attributes(given)
    return Lazy(shape, chunks, lambda box: unpacked(masked_values(given[box]), attributes))
