"""xarray's engine "tenfold". xarray imports this whenever it opens any file, so the library is loaded only on use."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray
from xarray.backends import BackendArray, BackendEntrypoint
from xarray.core import indexing

if TYPE_CHECKING:
    from tenfold._archives import Reader
    from tenfold._library import Array, Summary

SIGNATURE = b"Tenfold\n"


class StoredArray(BackendArray):  # type: ignore[misc]
    def __init__(self, reader: "Reader", name: str, schema: "Summary") -> None:
        from tenfold._typed import dtype_of

        entry = schema["variables"][name]
        self.reader, self.name, self.type_name, self.types = reader, name, entry["type"], schema["types"]
        self.shape = tuple(schema["dimensions"][dimension]["length"] for dimension in entry["dimensions"])
        self.dtype = dtype_of(self.type_name, self.types)

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.OUTER, self.read)

    def read(self, key: tuple[Any, ...]) -> "Array":
        """xarray hands over whole numbers, and slices and lists that ascend."""
        indices = [
            np.arange(*part.indices(length)) if isinstance(part, slice) else np.atleast_1d(part) % max(1, length)
            for part, length in zip(key, self.shape, strict=True)
        ]
        distinct = [np.unique(own).astype(np.int64) for own in indices]
        values = self.reader.read(self.name, self.type_name, self.types, distinct)
        for axis, (own, read) in enumerate(zip(indices, distinct, strict=True)):
            values = values if np.array_equal(own, read) else values.take(np.searchsorted(read, own), axis)
        return values.reshape([len(own) for own, part in zip(indices, key, strict=True) if not np.isscalar(part)])


def open_group(reader: "Reader", schema: "Summary", group: str, decoding: "Summary") -> Any:
    from tenfold._typed import attributes_of

    if group not in schema["groups"]:
        raise ValueError(f"{reader.path} has no group {group!r}; it has {[f'/{name}' for name in schema['groups']]}")
    variables = {}
    for path, entry in schema["variables"].items():
        holder, _, name = path.rpartition("/")
        if holder != group:
            continue
        dimensions = [dimension.rpartition("/")[2] for dimension in entry["dimensions"]]
        lazy = indexing.LazilyIndexedArray(StoredArray(reader, path, schema))
        encoding = {"preferred_chunks": dict(zip(dimensions, entry["tiles"], strict=True)), "source": reader.path}
        variables[name] = xarray.Variable(dimensions, lazy, attributes_of(entry, schema["types"]), encoding)
    stored = xarray.Dataset(variables, attrs=attributes_of(schema["groups"][group], schema["types"]))
    dataset = xarray.decode_cf(stored, **decoding)
    records = {path.rpartition("/")[2] for path, own in schema["dimensions"].items() if own.get("is_record")}
    dataset.encoding["unlimited_dims"] = records & set(dataset.dims)
    dataset.set_close(reader.close)
    return dataset


class Engine(BackendEntrypoint):  # type: ignore[misc]
    """Opens an archive lazily. `memory` limits the process, and so the decoded tiles that are kept."""

    description = "Open Tenfold's archives"
    supports_groups = True

    def guess_can_open(self, filename_or_obj: Any) -> bool:
        try:
            with open(os.path.join(os.path.expanduser(filename_or_obj), "index"), "rb") as index:
                return index.read(len(SIGNATURE)) == SIGNATURE
        except (OSError, TypeError, ValueError):
            return False

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        drop_variables: str | Iterable[str] | None = None,
        mask_and_scale: Any = True,
        decode_times: Any = True,
        concat_characters: Any = True,
        decode_coords: Any = True,
        use_cftime: Any = None,
        decode_timedelta: Any = None,
        group: str | None = None,
        memory: int | str | None = None,
    ) -> Any:
        from tenfold._archives import Reader

        decoding = {
            "drop_variables": drop_variables,
            "mask_and_scale": mask_and_scale,
            "decode_times": decode_times,
            "concat_characters": concat_characters,
            "decode_coords": decode_coords,
            "use_cftime": use_cftime,
            "decode_timedelta": decode_timedelta,
        }
        reader = Reader(os.path.expanduser(filename_or_obj), memory)
        return open_group(reader, reader.schema(), (group or "").strip("/"), decoding)

    def open_groups_as_dict(self, filename_or_obj: Any, *, memory: int | str | None = None, **decoding: Any) -> Any:
        from tenfold._archives import Reader

        reader = Reader(os.path.expanduser(filename_or_obj), memory)
        schema = reader.schema()
        return {f"/{group}": open_group(reader, schema, group, decoding) for group in schema["groups"]}

    def open_datatree(self, filename_or_obj: Any, **settings: Any) -> Any:
        return xarray.DataTree.from_dict(self.open_groups_as_dict(filename_or_obj, **settings))
