"""The values and the gaps of anything that holds an array."""

import base64
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tenfold._library import Array, Summary
from tenfold._packing import ma, unpacked


@dataclass
class Described:
    """What every reader of a Python object makes of it."""

    values: Array  # which may be masked
    description: Summary = field(default_factory=dict)
    # Makes an object like the one that was read, with other values.
    restore: Callable[[Array], Any] = np.asarray


def is_from(package: str, given: Any) -> bool:
    return package in sys.modules and any(kind.__module__.split(".")[0] == package for kind in type(given).__mro__)


def holds_plain_numbers(given: list[Any] | tuple[Any, ...]) -> bool:
    return set(map(type, given)) <= {float, int, complex, bool, np.float64, np.float32, np.int64}


def stack(items: list[Array]) -> Array:
    if len(shapes := {item.shape for item in items}) > 1:
        raise ValueError(
            f"the items of a list must have one shape, and these have {', '.join(map(str, sorted(shapes)[:3]))}"
            + ("; tenfold.parafac2 fits matrices whose rows differ" if {len(shape) for shape in shapes} == {2} else "")
        )
    return np.asanyarray((ma.stack if any(map(ma.isMaskedArray, items)) else np.stack)(items))


def masked_values(given: Any) -> Array:
    """np.asarray would drop the mask of all these, and leave what lies under it."""
    if given is None:
        return np.array(np.nan)
    if isinstance(given, list | tuple) and not holds_plain_numbers(given):
        return stack([masked_values(item) for item in given])
    if is_from("netCDF4", given):
        return np.asanyarray(given[...])
    if is_from("dask", given):
        given = given.compute()
    if is_from("pandas", given):
        return frame_values(given)
    is_container = not hasattr(given, "__array__") or is_from("astropy", given) and not isinstance(given, np.ndarray)
    values = given.data if is_container and isinstance(getattr(given, "data", None), np.ndarray) else given
    values = np.asanyarray(getattr(values, "unmasked", values))
    mask = getattr(given, "mask", None)
    if not ma.isMaskedArray(values):
        values = (
            np.asarray(values)
            if mask is None or callable(mask)
            else ma.MaskedArray(np.asarray(values), np.asarray(mask))
        )
    return np.asanyarray(values)


def frame_values(given: Any) -> Array:
    """pandas has gaps of its own in its nullable types."""
    types = getattr(given, "dtypes", given.dtype if given.ndim == 1 else None)
    kinds = list(types) if given.ndim == 2 else [types]
    for kind, name in zip(kinds, given.columns if given.ndim == 2 else [getattr(given, "name", None)], strict=True):
        if kind.kind not in "biufc":
            raise ValueError(f"the values must be numbers, and the column {name!r} holds {kind}")
    if all(isinstance(kind, np.dtype) for kind in kinds):
        return np.asarray(given.to_numpy(np.result_type(*kinds)))
    return np.asarray(given.to_numpy(float, na_value=np.nan))


def stored_attributes(given: Any) -> dict[Any, Any]:
    """In Zarr's format 2, xarray keeps a _FillValue as the array's own. In format 3 it writes a float's as base64."""
    attributes = dict(given.attrs) if isinstance(getattr(given, "attrs", None), Mapping) else {}
    if not is_from("zarr", given):
        return attributes
    if "_ARRAY_DIMENSIONS" in attributes and given.fill_value is not None:
        attributes.setdefault("_FillValue", given.fill_value)
    if isinstance(attributes.get("_FillValue"), str):
        attributes["_FillValue"] = np.frombuffer(base64.b64decode(attributes["_FillValue"]), "<f8").astype(given.dtype)
    return attributes


def read_array(given: Any) -> Described:
    values = unpacked(masked_values(given), stored_attributes(given))
    return Described(values, restore=ma.MaskedArray if ma.isMaskedArray(given) else np.asarray)
