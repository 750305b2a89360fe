"""Archives of whole datasets."""

import ctypes
import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from tenfold._arrays import is_from
from tenfold._callbacks import BoxCallback
from tenfold._contexts import Communicator, check_same_mpi, context_for, is_root, local_context, together
from tenfold._encoding import StoredDataset
from tenfold._library import Array, Handle, Summary, c_text, call, call_for_report, exclusively, sizes, warn
from tenfold._options import check_keywords, make_options, takes_options_of
from tenfold._progress import someone_watches, watching
from tenfold._tensors import Files, is_path
from tenfold._typed import dtype_of, object_of


def read_source(data: Any, options: Summary) -> Files | StoredDataset:
    check_keywords("archive", options)
    paths = [] if data is None else list(data) if isinstance(data, list | tuple) else [data]
    if all(map(is_path, paths)):
        return Files(paths)
    if not is_from("xarray", data):
        raise ValueError(f"a {type(data).__name__} is no dataset; pass one of xarray's, or paths of NetCDF files")
    return StoredDataset(data)


@takes_options_of("archive")
def archive(
    data: Any, path: str | os.PathLike[str], *, comm: Communicator = None, progress: bool | None = None, **options: Any
) -> Summary:
    """Keeps a dataset within error bounds, in a folder that xarray.open_dataset opens. Returns the summary.

    `data` is a Dataset, DataArray or DataTree of xarray, which may be lazy, or paths of NetCDF files. A bound is one
    number for every field, or a dict by their names. With `comm`, every process passes the same."""
    check_same_mpi(comm)
    with together(comm):
        source = read_source(data, options)
        identity = list(source.paths) if isinstance(source, Files) else json.dumps(source.schema)
        with make_options(options):
            target = c_text(path)
    if comm is not None and any(other != identity for other in comm.allgather(identity)):
        raise ValueError("the processes were given different datasets")
    shows_bar = is_root(comm) and (someone_watches() if progress is None else progress)
    with (
        context_for(comm, options.get("threads")) as context,
        make_options(options) as given,
        watching(context, shows_bar),
    ):
        if isinstance(source, Files):
            summary = call_for_report("archive_files", context, source.count, source.paths, target, given)
        else:
            callback = BoxCallback(source.order_of, source.fill)
            schema = json.dumps(source.schema).encode()
            summary = call_for_report("archive_arrays", context, schema, callback.pointer, None, target, given)
    if summary.get("stop") == "signal":
        raise KeyboardInterrupt("on another process")
    if is_root(comm):
        warn(summary, stacklevel=2)
    return summary


class Reader:
    """An archive's stored values. It can be pickled, and opens again where it is next used."""

    def __init__(self, path: str, memory: int | str | None) -> None:
        self.path, self.memory = os.path.abspath(path), memory
        self.handle: Handle | None = None
        BoxCallback.may_call_library = True

    def __reduce__(self) -> tuple[Any, ...]:
        return Reader, (self.path, self.memory)

    def opened(self) -> Handle:
        with exclusively():
            if self.handle is None:
                with make_options({"memory": self.memory}) as options, Handle("archive") as handle:
                    call("archive_open", local_context(), c_text(self.path), options, handle.out)
                    self.handle = Handle("archive")
                    self.handle.take_over(handle)
            return self.handle

    def close(self) -> None:
        self.handle = None

    def schema(self) -> Summary:
        return call_for_report("archive_schema", self.opened())

    def read(self, name: str, type_name: str, types: Summary, indices: Sequence[Array]) -> Array:
        """At ascending indices of each dimension."""
        counts, dtype = sizes(map(len, indices)), dtype_of(type_name, types)
        values = np.empty([*counts, 2], np.int64) if dtype.kind == "O" else np.empty(counts, dtype)
        listed = np.concatenate([np.empty(0, np.int64), *indices])
        with exclusively():
            call("archive_read", self.opened(), name.encode(), counts, listed, values)
            if dtype.kind != "O":
                return values
            objects = np.empty(values.size // 2, object)
            for i, (address, length) in enumerate(values.reshape(-1, 2).tolist()):
                objects[i] = object_of(ctypes.string_at(address, length), type_name, types)
        return objects.reshape(counts)
