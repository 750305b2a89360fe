"""An xarray Dataset as the variables that its NetCDF file would store, of which only boxes are ever in memory."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from tenfold._callbacks import Box, box_shape
from tenfold._library import Array, Summary, array_at
from tenfold._typed import type_name, typed_attributes


def is_encoded_whole(variable: Any) -> bool:
    """The units of times depend on all their values, and the width of bytes on the longest."""
    return bool(variable.dtype.kind in "MmOS")


def encoded_whole(variables: Summary) -> Summary:
    from xarray.coding.strings import CharacterArrayCoder
    from xarray.conventions import cf_encoder

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Variable .* has datetime type and a bounds variable")
        encoded = cf_encoder({name: own.compute() for name, own in variables.items()}, {})[0]
    return {name: CharacterArrayCoder().encode(own, name) for name, own in encoded.items()}


def encode_box(name: str, variable: Any, box: Box) -> Any:
    """An encoding outlives changes to the values, which it may then no longer hold."""
    from xarray.conventions import decode_cf_variable, encode_cf_variable

    plain = variable[box].compute()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        stored = encode_cf_variable(plain, name=name)
        if plain.dtype.kind not in "iuf" or not {"dtype", "scale_factor", "add_offset"} & plain.encoding.keys():
            return stored
        back = decode_cf_variable(name, stored, decode_times=False, decode_timedelta=False).values
    rounding = 4 * float(np.finfo(back.dtype).eps) if "scale_factor" in plain.encoding and back.dtype.kind == "f" else 0
    slack = rounding * abs(plain.encoding.get("add_offset", 0))
    if stored.dtype != plain.dtype and not np.allclose(back, plain.values, rounding, slack, equal_nan=True):
        raise ValueError(f"the encoding of {name!r} would change its values; archive dataset.drop_encoding()")
    return stored


def groups_of(given: Any) -> Iterator[tuple[str, Any]]:
    if hasattr(given, "subtree"):
        return ((node.relative_to(given).removeprefix("."), node.to_dataset(inherit=False)) for node in given.subtree)
    if not hasattr(given, "data_vars") and given.name is None:
        raise ValueError("a DataArray needs a name to be archived by")
    return iter([("", given if hasattr(given, "data_vars") else given.to_dataset())])


class StoredDataset:
    def __init__(self, given: Any) -> None:
        self.schema: Summary = {"groups": {}, "types": {}, "dimensions": {}, "variables": {}}
        self.variables: Summary = {}
        self.texts: list[bytes] = []  # of the latest box, which the library has yet to copy
        for path, dataset in groups_of(given):
            self.add_group(path, dataset)

    def dimension_path(self, group: str, name: str, length: int, is_record: bool) -> str:
        """That of a group around this one, if it has the same length."""
        dimensions, parts = self.schema["dimensions"], group.split("/") if group else []
        for depth in range(len(parts), -1, -1):
            if dimensions.get(path := "/".join([*parts[:depth], name]), {}).get("length") == length:
                return path
        dimensions[path := "/".join([*parts, name])] = {"length": length} | ({"is_record": True} if is_record else {})
        return path

    def add_group(self, group: str, dataset: Any) -> None:
        from xarray.conventions import encode_dataset_coordinates

        variables, attributes = encode_dataset_coordinates(dataset)
        self.schema["groups"][group] = {"attributes": typed_attributes(attributes)}
        for own in variables.values():
            own.encoding = own.encoding if "_FillValue" in own.attrs else {"_FillValue": None} | own.encoding
        whole = encoded_whole({name: own for name, own in variables.items() if is_encoded_whole(own)})
        records = dataset.encoding.get("unlimited_dims") or ()
        for name, own in (variables | whole).items():
            if not isinstance(name, str) or not name or "/" in name:
                raise ValueError(f"{name!r} is no name that NetCDF takes")
            own.encoding = {} if name in whole else own.encoding
            stored = encode_box(name, own, (slice(0, 1),) * own.ndim) if own.encoding else own
            if not type_name(stored.dtype):
                raise ValueError(f"{name!r} has the type {stored.dtype}, which NetCDF lacks")
            path = f"{group}/{name}".removeprefix("/")
            self.variables[path] = own, np.dtype(stored.dtype.newbyteorder("="))
            self.schema["variables"][path] = {
                "type": type_name(stored.dtype),
                "dimensions": [self.dimension_path(group, str(key), n, key in records) for key, n in own.sizes.items()],
                "attributes": typed_attributes(stored.attrs),
            }

    def order_of(self, name: str) -> int:
        return int(self.variables[name][0].ndim)

    def fill(self, name: str, box: Box, address: int) -> None:
        variable, dtype = self.variables[name]
        values: Array = (encode_box(name, variable, box) if variable.encoding else variable[box]).values
        if type_name(dtype) != "string":
            array_at(address, values.size, dtype).reshape(box_shape(box))[...] = values
            return
        self.texts = [text.encode() for text in map(str, values.ravel())]
        addresses = [np.frombuffer(text, np.uint8).ctypes.data for text in self.texts]
        array_at(address, 2 * values.size, np.int64)[...] = np.column_stack(
            [addresses, [*map(len, self.texts)]]
        ).ravel()
