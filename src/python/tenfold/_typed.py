"""Values of NetCDF's types, to and from the JSON of schemas and descriptions. src/description/typed.h has the forms."""

import json
import math
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from tenfold._library import Array, Summary

NUMBER_TYPES = {f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)} | {"float32", "float64"}


def count_bytes(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + count_bytes(number // 128)


def take_count(code: bytes) -> tuple[int, bytes]:
    length = next(i for i, byte in enumerate(code[:10]) if byte < 128) + 1
    return sum(byte % 128 << 7 * i for i, byte in enumerate(code[:length])), code[length:]


def dtype_of(name: str, types: Mapping[str, Summary]) -> np.dtype[Any]:
    """Texts and lists are objects, and so are records that hold one."""
    if name not in types:
        return np.dtype({"char": "S1", "string": "O"}.get(name, name))
    defined = types[name]
    if not defined["item_bytes"]:
        return np.dtype("O")
    if "fields" not in defined:
        return np.dtype(defined.get("base", f"V{defined['bytes']}"))
    fields = defined["fields"]
    formats = [(dtype_of(field["type"], types), tuple(field["shape"])) for field in fields]
    names, offsets = ([field[key] for field in fields] for key in ("name", "offset"))
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": defined["bytes"]})


def take_value(code: bytes, name: str, types: Mapping[str, Summary], count: int) -> tuple[Any, bytes]:
    """So many values, and what follows them."""
    dtype = dtype_of(name, types)
    if dtype.kind != "O":
        return np.frombuffer(code, dtype, count).copy(), code[count * dtype.itemsize :]
    values = np.empty(count, object)
    for i in range(count):
        if "fields" in types.get(name, {}):
            values[i] = {}
            for field in types[name]["fields"]:
                part, code = take_value(code, field["type"], types, math.prod(field["shape"]))
                values[i][field["name"]] = part.reshape(field["shape"])[()]
            continue
        length, code = take_count(code)
        values[i], code = take_value(code, "char" if name == "string" else types[name]["base"], types, length)
        values[i] = values[i].tobytes().decode(errors="replace") if name == "string" else values[i]
    return values, code


def object_of(item: bytes, name: str, types: Mapping[str, Summary]) -> Any:
    return item.decode(errors="replace") if name == "string" else take_value(item, name, types, 1)[0][0]


def array_of(typed: Any, types: Mapping[str, Summary]) -> Array:
    if isinstance(typed, str):
        return np.frombuffer(typed.encode() or b"\0", "S1")
    dtype = dtype_of(typed["type"], types)
    if "values" in typed:
        return np.array([value if dtype.kind == "O" else dtype.type(value) for value in typed["values"]], dtype)
    flat = zlib.decompress(take_count(take_count(bytes.fromhex(typed["code"]))[1])[1])
    if dtype.kind != "O":
        return np.frombuffer(np.frombuffer(flat, np.uint8).reshape(dtype.itemsize, -1).T.tobytes(), dtype).copy()
    values = np.empty(typed["count"], object)
    for i in range(len(values)):
        length, flat = take_count(flat)
        values[i], flat = object_of(flat[:length], typed["type"], types), flat[length:]
    return values


def attribute_of(typed: Any, types: Mapping[str, Summary]) -> Any:
    """As netCDF4 gives it."""
    if isinstance(typed, str):
        return typed
    values = array_of(typed, types)
    if typed["type"] == "char":
        return values.tobytes().decode(errors="replace").replace("\0", "")
    return values[0] if len(values) == 1 else values.tolist() if typed["type"] == "string" else values


def attributes_of(entry: Summary, types: Mapping[str, Summary] | None = None) -> Summary:
    return {name: attribute_of(typed, types or {}) for name, typed in entry.get("attributes", {}).items()}


def type_name(dtype: np.dtype[Any]) -> str | None:
    if dtype.kind in "OUT":
        return "string"
    return "char" if dtype == "S1" else dtype.name if dtype.name in NUMBER_TYPES else None


def coded(values: Array) -> Summary:
    """Of numbers."""
    plain = np.ascontiguousarray(values, values.dtype.newbyteorder("=")).reshape(-1, 1)
    code = zlib.compress(plain.view(np.uint8).T.tobytes())
    digits = (count_bytes(plain.nbytes) + count_bytes(len(code)) + code).hex()
    return {"type": plain.dtype.name, "count": plain.size, "item_bytes": plain.itemsize, "code": digits}


def typed_of(value: Any) -> Any:
    """What NetCDF has no type for becomes its JSON, or else its text."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, str):
        return value
    is_flat = not isinstance(value, list | tuple) or all(np.isscalar(item) for item in value)
    values = np.asarray(value if is_flat else None)
    values = values.astype({"bool": "int8", "float16": "float32"}.get(values.dtype.name, values.dtype))
    if values.dtype.kind not in "iufU" or values.ndim > 1:
        return json.dumps(value, default=str) if isinstance(value, Mapping | list | tuple | None) else str(value)
    is_plain = [
        not isinstance(item, float | int) or abs(item) < (2**63 if isinstance(item, int) else math.inf)
        for item in values.ravel().tolist()
    ]
    items = [item if plain else str(item) for item, plain in zip(values.ravel().tolist(), is_plain, strict=True)]
    return {"type": type_name(values.dtype), "values": items}


def typed_attributes(attributes: Mapping[Any, Any]) -> Summary:
    return {str(name): typed_of(value) for name, value in attributes.items()}
