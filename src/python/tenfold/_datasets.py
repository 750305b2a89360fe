"""Arrays with named dimensions: those of xarray and netCDF4. Each is the tensor that its file would be."""

import math
from typing import Any

import numpy as np

from tenfold._arrays import Described, ma, masked_values, stack, unpacked
from tenfold._coordinates import describe_mode, plain_attributes, restore_labels
from tenfold._library import Array, Summary
from tenfold._options import names_in

VARIABLE_MODE = "variable"
MOST_LABELS = 1 << 20  # of a coordinate that a model keeps, as in a file


def mode_of_variables(names: list[Any]) -> Summary:
    return {"name": VARIABLE_MODE, "labels": list(map(str, names)), "holds_variables": True}


def describe_variable(name: Any, attributes: Any) -> Summary:
    return {"name": str(name), "attributes": plain_attributes(attributes)}


def within_valid_range(values: Array, array: Any) -> Array:
    """xarray leaves that range unapplied. Its `encoding` lasts only as long as the values are those of the file."""
    given = array.attrs.get("valid_range", [array.attrs.get(f"valid_{end}") for end in ("min", "max")])
    if "dtype" not in array.encoding or values.dtype.kind not in "iuf" or np.shape(given) != (2,):
        return values
    limits = [limit for limit in given if limit is not None]
    if not limits or np.asarray(limits).dtype.kind not in "iuf":
        return values
    ends = np.array([-math.inf if given[0] is None else given[0], math.inf if given[1] is None else given[1]], float)
    scale, offset = array.encoding.get("scale_factor", 1), array.encoding.get("add_offset", 0)
    is_packed = np.dtype(array.encoding["dtype"]).kind in "iu"
    if not (is_packed and np.asarray(limits).dtype.kind == "f"):
        ends = np.sort(ends * scale + offset)
    rounding = abs(scale) / 2 if is_packed else 0
    is_outside = (values < ends[0] - rounding) | (values > ends[1] + rounding)
    return np.asanyarray(ma.masked_where(is_outside, values, copy=False)) if is_outside.any() else values


def values_of(array: Any) -> Array:
    return within_valid_range(unpacked(masked_values(array.data), array.attrs), array)


def describe_coordinate(array: Any, name: Any) -> Summary:
    if name not in array.coords or array[name].size > MOST_LABELS:
        return describe_mode(name)
    return describe_mode(name, array.indexes[name] if name in array.indexes else array[name].values, array[name].attrs)


def describe_dimensions(array: Any, kind: str) -> Summary:
    """Under "python" are the coordinates that label no mode."""
    others = [name for name in array.coords if name not in array.dims and array[name].size <= MOST_LABELS]
    levels = {
        str(name): list(index.names)
        for name in array.dims
        if (index := array.indexes.get(name)) is not None and index.nlevels > 1
    }
    coordinates = [
        describe_mode(name, array[name].values, array[name].attrs) | {"modes": list(map(str, array[name].dims))}
        for name in others
    ]
    return {
        "modes": [describe_coordinate(array, name) for name in array.dims],
        "python": {"kind": kind, "coordinates": coordinates, "levels": levels},
    }


def with_values(array: Any, values: Array) -> Any:
    """The values are no longer packed, whatever the attributes said."""
    result = array.copy(data=values, deep=False)
    packing = {"_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned"}
    result.attrs = {key: value for key, value in array.attrs.items() if key not in packing}
    return result


def read_data_array(array: Any) -> Described:
    description = describe_dimensions(array, "DataArray")
    if array.name is not None:
        description["variables"] = [describe_variable(array.name, array.attrs)]
    return Described(values_of(array), description, lambda values: with_values(array, values))


def choose_variables(dataset: Any, asked: Any) -> tuple[list[Any], list[str]]:
    """Those with the most dimensions, and a note of any others that are no bounds or grids."""
    if asked is not None:
        names = [asked] if isinstance(asked, str) and asked in dataset else names_in(asked)
        for name in names:
            if name not in dataset.data_vars:
                raise ValueError(
                    f"the Dataset has no variable {name!r}; dataset= chooses among {list(dataset.data_vars)}"
                )
        return names, []
    keys = "bounds", "climatology", "grid_mapping"
    helpers = {
        place.get(key) for one in dataset.variables.values() for place in (one.attrs, one.encoding) for key in keys
    }
    fields = {
        name: one
        for name, one in dataset.data_vars.items()
        if name not in helpers and one.dtype.kind in "biufc" and one.ndim
    }
    if not fields:
        raise ValueError("the Dataset has no variable of numbers")
    order = max(one.ndim for one in fields.values())
    names = [name for name, one in fields.items() if one.ndim == order]
    if len({frozenset(fields[name].dims) for name in names}) > 1:
        raise ValueError(f"the variables {names} have different dimensions; dataset= chooses among them")
    others = [name for name in fields if name not in names]
    return names, [f"the tensor is taken to be {names}, and not {others}; dataset= chooses"] if others else []


def read_dataset(dataset: Any, asked: Any) -> Described:
    """Several variables are stacked along mode 0, or as in a file along mode 1 if there is a record dimension."""
    names, notes = choose_variables(dataset, asked)
    first = dataset[names[0]]
    for name in names:
        if set(dataset[name].dims) != set(first.dims):
            raise ValueError(f"{name!r} has the dimensions {dataset[name].dims}, and {names[0]!r} has {first.dims}")
    parts = [values_of(dataset[name].transpose(*first.dims)) for name in names]
    axis = int(bool(set(dataset.encoding.get("unlimited_dims", ())) & set(first.dims)))
    description: Summary = describe_dimensions(first, "Dataset") | {"warnings": notes}
    description["variables"] = [describe_variable(name, dataset[name].attrs) for name in names]
    description["python"]["attributes"] = plain_attributes(dataset.attrs)
    if len(names) > 1:
        description["modes"].insert(axis, mode_of_variables(names))

    def restore(values: Array) -> Any:
        slices = list(np.moveaxis(values, axis, 0)) if len(names) > 1 else [values]
        turned = {
            name: with_values(dataset[name].transpose(*first.dims), part)
            for name, part in zip(names, slices, strict=True)
        }
        return dataset.assign({name: one.transpose(*dataset[name].dims) for name, one in turned.items()})

    return Described(np.moveaxis(stack(parts), 0, axis) if len(names) > 1 else parts[0], description, restore)


def describe_netcdf_dimension(dimension: Any) -> Summary:
    import netCDF4

    coordinate = dimension.group().variables.get(dimension.name)
    if coordinate is None or coordinate.dimensions[:1] != (dimension.name,) or len(dimension) > MOST_LABELS:
        return describe_mode(dimension.name)
    labels = ma.getdata(coordinate[...])
    labels = netCDF4.chartostring(labels) if labels.ndim == 2 and labels.dtype.kind == "S" else labels
    return describe_mode(dimension.name, labels if labels.ndim == 1 else None, vars(coordinate))


def read_netcdf_variable(variable: Any) -> Described:
    if not hasattr(variable, "get_dims"):
        raise ValueError("a netCDF4 file is no tensor; pass its path, or one of its variables")
    description = {
        "modes": [describe_netcdf_dimension(dimension) for dimension in variable.get_dims()],
        "variables": [describe_variable(variable.name, vars(variable))],
    }
    values = masked_values(variable)
    unapplied = {"mask": ("_FillValue", "missing_value"), "scale": ("scale_factor", "add_offset")}
    names = [name for switch, keys in unapplied.items() if not getattr(variable, switch) for name in keys]
    return Described(
        unpacked(values, {name: value for name, value in vars(variable).items() if name in names}), description
    )


def as_xarray(values: Array, description: Summary) -> Any:
    import xarray

    own = description.get("python", {})
    modes = description.get("modes") or [{}] * values.ndim
    dimensions = [mode.get("name", f"mode_{number}") for number, mode in enumerate(modes)]
    coordinates = {
        name: (name, *restore_labels(mode, bool(own)))
        for name, mode in zip(dimensions, modes, strict=True)
        if "labels" in mode and name not in own.get("levels", {})
    }
    for other in own.get("coordinates", ()):
        labels, attributes = restore_labels(other)
        shape = [values.shape[dimensions.index(name)] for name in other["modes"]]
        coordinates[other["name"]] = other["modes"], np.reshape(np.asarray(labels), shape), attributes
    variables = description.get("variables", [])
    variable = variables[0] if len(variables) == 1 else {}
    array = xarray.DataArray(values, coordinates, dimensions, variable.get("name"), variable.get("attributes"))
    for levels in own.get("levels", {}).values():
        array = array.set_xindex(levels)
    if own.get("kind") != "Dataset":
        return array
    dataset = array.to_dataset(VARIABLE_MODE if len(variables) > 1 else None).assign_attrs(own["attributes"])
    for one in variables:
        dataset[one["name"]].attrs = one["attributes"]
    return dataset
