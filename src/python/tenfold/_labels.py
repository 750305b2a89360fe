"""xarray's names and coordinates, to and from those that a model remembers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tenfold._library import Array, Summary


def plain_attributes(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key): value for key, value in attributes.items() if isinstance(value, str)}


def describe_mode(array: Any, dimension: Any) -> Summary:
    """Times become numbers with units, as in a NetCDF file."""
    from xarray.conventions import encode_cf_variable

    mode: Summary = {"name": str(dimension)}
    if dimension not in array.coords:
        return mode
    coordinate = array[dimension].variable.to_base_variable()
    coordinate.encoding = {}
    if coordinate.dtype.kind in "mM" or hasattr(coordinate.values[0], "calendar"):
        coordinate = encode_cf_variable(coordinate)
    values = coordinate.values
    is_numeric = values.dtype.kind in "iuf" and np.isfinite(values).all()
    mode["labels"] = values.tolist() if is_numeric else [str(label) for label in values]
    return mode | {"attributes": plain_attributes(coordinate.attrs)}


def names_of(array: Any) -> Summary:
    names: Summary = {"modes": [describe_mode(array, dimension) for dimension in array.dims]}
    if array.name is not None:
        names["variables"] = [{"name": str(array.name), "attributes": plain_attributes(array.attrs)}]
    return names


def as_data_array(values: Array, meta: Summary) -> Any:
    import xarray

    modes = meta.get("modes") or [{}] * values.ndim
    dimensions = [mode.get("name", f"mode_{number}") for number, mode in enumerate(modes)]
    coordinates = {
        name: (name, mode["labels"], mode.get("attributes", {}))
        for name, mode in zip(dimensions, modes, strict=True)
        if "labels" in mode
    }
    variable = meta["variables"][0] if len(meta.get("variables", ())) == 1 else {}
    decoded = xarray.decode_cf(xarray.Dataset(coords=coordinates), decode_timedelta=True).coords
    return xarray.DataArray(values, decoded, dimensions, variable.get("name"), variable.get("attributes"))
