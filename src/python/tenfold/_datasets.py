"""Arrays with named dimensions: those of xarray and netCDF4. Each is the tensor that its file would be."""

from typing import Any

import numpy as np

from tenfold._arrays import Described, masked_values, stack
from tenfold._coordinates import describe_mode, plain_attributes, restore_labels
from tenfold._library import Array, Summary
from tenfold._options import names_in
from tenfold._packing import PACKING_ATTRIBUTES, Packing, ma, unpacked, within_valid_range
from tenfold._typed import NUMBER_TYPES, array_of, attributes_of, coded

VARIABLE_MODE = "variable"
MOST_LABELS = 1 << 20  # of a coordinate that a model keeps, as in a file


def mode_of_variables(names: list[Any]) -> Summary:
    return {"name": VARIABLE_MODE, "labels": list(map(str, names)), "holds_variables": True}


def describe_variable(name: Any, attributes: Any) -> Summary:
    return {"name": str(name), "attributes": plain_attributes(attributes)}


def values_of(array: Any) -> Array:
    """xarray leaves the valid range unapplied. Its `encoding` lasts only while the values are those of the file."""
    values = unpacked(masked_values(array.data), array.attrs)
    if "dtype" not in array.encoding:
        return values
    return within_valid_range(values, Packing(np.dtype(array.encoding["dtype"]), array.encoding | array.attrs))


def describe_coordinate(array: Any, name: Any) -> Summary:
    if array.sizes[name] > MOST_LABELS:
        return describe_mode(name)
    if name in array.coords:
        labels = array.indexes[name] if name in array.indexes else array[name].values
        return describe_mode(name, labels, array[name].attrs)
    others = [describe_mode(key, one.values, one.attrs) for key, one in array.coords.items() if one.dims == (name,)]
    return describe_mode(name) | ({"auxiliary": others[0]} if others else {})


def describe_companion(array: Any) -> Summary:
    place = {"dimensions": list(map(str, array.dims)), "shape": list(array.shape), "is_coordinate": True}
    return place | {"attributes": plain_attributes(array.attrs), "values": coded(array.values)}


def describe_dimensions(array: Any, kind: str) -> Summary:
    """Under "python" are the other coordinates that are labels or times, as xarray had them."""
    others = [name for name in array.coords if name not in array.dims and array[name].size <= MOST_LABELS]
    levels = {
        str(name): list(index.names)
        for name in array.dims
        if (index := array.indexes.get(name)) is not None and index.nlevels > 1
    }
    coordinates = [
        describe_mode(name, array[name].values, array[name].attrs) | {"modes": list(map(str, array[name].dims))}
        for name in others
        if array[name].dtype.name not in NUMBER_TYPES or array[name].ndim < 2
    ]
    companions = {
        str(name): describe_companion(one) for name in others if (one := array[name]).dtype.name in NUMBER_TYPES
    }
    return {
        "modes": [describe_coordinate(array, name) for name in array.dims],
        "companions": companions,
        "python": {"kind": kind, "coordinates": coordinates, "levels": levels},
    }


def with_values(array: Any, values: Array) -> Any:
    """The values are no longer packed, whatever the attributes said."""
    result = array.copy(data=values, deep=False)
    result.attrs = {key: value for key, value in array.attrs.items() if key not in PACKING_ATTRIBUTES}
    return result


def describe_data_array(array: Any) -> Summary:
    description = describe_dimensions(array, "DataArray")
    if VARIABLE_MODE in array.indexes and array[VARIABLE_MODE].dtype.kind in "OU":  # as to_array makes it
        description["modes"][array.dims.index(VARIABLE_MODE)]["holds_variables"] = True
        description["variables"] = [describe_variable(name, {}) for name in array[VARIABLE_MODE].values]
    elif array.name is not None:
        description["variables"] = [describe_variable(array.name, array.attrs)]
    return description


def read_data_array(array: Any) -> Described:
    return Described(values_of(array), describe_data_array(array), lambda values: with_values(array, values))


def describe_items(items: list[Summary], modes: list[Summary]) -> Summary:
    """Arrays that are stacked along a new mode 0. A scalar coordinate that tells them apart labels it."""
    variables = [one for item in items for one in item.get("variables", [])]
    names = [one["name"] for one in variables]
    if len(set(names)) == len(names) == len(items) > 1:
        return {"modes": [mode_of_variables(names), *modes], "variables": variables}
    units = {(one["name"], one["attributes"]["units"]) for one in variables if one.get("attributes", {}).get("units")}
    if len(units) > len({name for name, _ in units}):
        raise ValueError(f"the items are in different units, {sorted(units)[:2]}; bring them to the same")
    scalars = [
        {one["name"]: one for one in item.get("python", {}).get("coordinates", ()) if not one["modes"]}
        for item in items
    ]
    for name in sorted(set(scalars[0]).intersection(*scalars), key=lambda name: (name != "time", name)):
        labels = np.concatenate([np.asarray(restore_labels(own[name])[0]) for own in scalars])
        if len(set(labels.tolist())) == len(items):
            return {"modes": [describe_mode(name, labels, restore_labels(scalars[0][name])[1]), *modes]}
    return {"modes": [{}, *modes]}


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
    description["attributes"] = plain_attributes(dataset.attrs)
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


def stored_values(variable: Any, box: Any) -> Array:
    """netCDF4 would take any valid range for stored numbers."""
    masks, scales = variable.mask, variable.scale
    variable.set_auto_maskandscale(False)
    try:
        return np.asarray(variable[box])
    finally:
        variable.set_auto_mask(masks)
        variable.set_auto_scale(scales)


def describe_netcdf_variable(variable: Any) -> Summary:
    if not hasattr(variable, "get_dims"):
        raise ValueError("a netCDF4 file is no tensor; pass its path, or one of its variables")
    return {
        "modes": [describe_netcdf_dimension(dimension) for dimension in variable.get_dims()],
        "variables": [describe_variable(variable.name, vars(variable))],
    }


def netcdf_values(variable: Any, box: Any = ...) -> Array:
    import netCDF4

    stored = stored_values(variable, box)
    usual_fill = netCDF4.default_fillvals.get(stored.dtype.str[1:]) if stored.itemsize > 1 else None
    attributes = {"_FillValue": usual_fill} | vars(variable)
    return within_valid_range(unpacked(stored, attributes), Packing(stored.dtype, attributes))


def read_netcdf_variable(variable: Any) -> Described:
    description = describe_netcdf_variable(variable)
    return Described(netcdf_values(variable), description)


def restore_companions(description: Summary, lengths: Summary) -> Summary:
    """Those of a file's variable that lie along the tensor's own modes."""
    import xarray

    fitting = {
        name: (one["dimensions"], array_of(one["values"], {}).reshape(one["shape"]), attributes_of(one))
        for name, one in description.get("companions", {}).items()
        if [lengths.get(dimension) for dimension in one["dimensions"]] == one["shape"] and name not in lengths
    }
    return dict(xarray.decode_cf(xarray.Dataset(fitting), decode_coords=False, decode_timedelta=False).variables)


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
    coordinates = restore_companions(description, dict(zip(dimensions, values.shape, strict=True))) | coordinates
    variables = description.get("variables", [])
    variable = variables[0] if len(variables) == 1 else {}
    array = xarray.DataArray(values, coordinates, dimensions, variable.get("name"), attributes_of(variable))
    array.attrs.pop("coordinates", None)
    for levels in own.get("levels", {}).values():
        array = array.set_xindex(levels)
    if own.get("kind") != "Dataset":
        return array
    # Older models keep a Dataset's attributes under "python".
    dataset = array.to_dataset(VARIABLE_MODE if len(variables) > 1 else None).assign_attrs(
        attributes_of(own) | attributes_of(description)
    )
    for one in variables:
        dataset[one["name"]].attrs = attributes_of(one)
    return dataset
