"""What users pass as a tensor: arrays, tables, lists of entries and files.

Reading the argument is local and may fail anywhere. Handing it to the library is collective, and comes after."""

import ctypes
import json
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike

from tenfold._arrays import Described, is_from, masked_values, read_array, stack
from tenfold._callbacks import Box, BoxCallback, box_shape
from tenfold._contexts import Communicator, check_same_mpi, local_context, together
from tenfold._datasets import describe_items, read_data_array, read_dataset, read_netcdf_variable
from tenfold._frames import LongTable, check_no_repeats, read_frame
from tenfold._lazy import Lazy, read_lazily, wants_streaming
from tenfold._library import DTYPES, Array, Handle, Summary, array_at, c_text, call, call_for_report, shape_of, sizes
from tenfold._options import check_keywords, make_options, names_in
from tenfold._packing import ma

FILE_KEYWORDS = ("files", "join", "index_base")
SAMPLED_ENTRIES = 997  # by which the processes check that they were given the same tensor


class Beside(Protocol):
    """The model that a tensor is read for."""

    _handle: Handle

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def _meta(self) -> Summary: ...

    @property
    def _modes(self) -> list[Summary]: ...


@dataclass(frozen=True)
class Entries:
    """A sparse tensor. `indices` has a row for each entry and a column for each mode, and counts from 0. Without
    `shape`, the largest indices give it. The other entries are zeros, or missing with `unlisted="missing"`."""

    indices: ArrayLike
    values: ArrayLike
    shape: Sequence[int] | None = None


def working_dtype(stored: np.dtype[Any], asked: Any) -> np.dtype[Any]:
    if stored.kind not in "biufc":
        raise ValueError(f"the tensor must hold numbers, not {stored}")
    native = stored.newbyteorder("=")
    usual = native.name if native in DTYPES else "complex128" if stored.kind == "c" else "float64"
    chosen = np.dtype(usual if asked is None else asked)
    if stored.kind == "c" and chosen.kind != "c":
        raise ValueError(f"the tensor is complex, and dtype {chosen} would drop its imaginary part")
    return chosen


def index_rows(indices: ArrayLike, order: int | None = None) -> Array:
    if ma.is_masked(indices):
        raise ValueError("an index is masked; every entry needs its place")
    rows = np.asarray(indices)
    if rows.ndim != 2 or rows.shape[1] != (order or rows.shape[1]):
        raise ValueError(
            f"the indices need a row for each entry and a column for each mode, not the shape {rows.shape}"
        )
    whole = np.ascontiguousarray(rows, np.int64)
    if rows.dtype.kind not in "iu" and not np.array_equal(whole, rows):
        raise ValueError("the indices must be whole numbers")
    return whole


def marked_entries(values: Array, mark: Any) -> Array:
    """A mark is compared in the precision that the values are stored in."""
    return np.asarray(values == (values.dtype.type(mark) if values.dtype.kind in "fc" else mark))


def set_description(tensor: Handle, description: Summary, mark: Any) -> None:
    if mark is not None and not np.isnan(mark):
        description = description | {"gaps": description.get("gaps", {}) | {"missing_value": repr(mark)}}
    if description:
        call("tensor_set_names", tensor, json.dumps(description).encode())


def mark_of(keywords: Summary) -> float | None:
    return None if keywords.get("missing_value") is None else float(keywords["missing_value"])


class Files:
    restore: Callable[[Array], Any] = staticmethod(np.asarray)

    def __init__(self, paths: Sequence[str | os.PathLike[str]]) -> None:
        self.count = len(paths)
        self.paths = (ctypes.c_char_p * len(paths))(*map(c_text, paths))


class Sparse:
    def __init__(
        self, entries: Entries, keywords: Summary, description: Summary, restore: Callable[[Array], Any] = np.asarray
    ) -> None:
        shape = entries.shape if keywords.get("shape") is None else keywords["shape"]
        given = masked_values(entries.values).ravel()
        values = ma.getdata(given)
        self.description, self.restore, self.mark = description, restore, mark_of(keywords)
        self.is_own_part = keywords.get("shape") is not None
        self.indices = index_rows(entries.indices, None if shape is None else len(shape))
        self.values = np.ascontiguousarray(values, working_dtype(values.dtype, keywords.get("dtype")))
        if len(self.values) != len(self.indices):
            raise ValueError(f"there are {len(self.indices)} rows of indices, and {len(self.values)} values")
        is_gap = ma.getmask(given) | (self.mark is not None and marked_entries(values, self.mark))
        if np.any(is_gap):
            self.values = np.where(is_gap, np.nan, self.values)
        self.shape = sizes(self.indices.max(0, initial=0) + 1 if shape is None else shape)

    def identity(self) -> object:
        whole = None if self.is_own_part else (sample(self.indices), sample(self.values))
        return self.shape.tolist(), self.values.dtype, whole

    def hand_over(
        self, context: Handle, comm: Communicator, options: Handle, tensor: Handle, copies: bool = True
    ) -> None:
        own = slice(None) if comm is None or self.is_own_part else slice(comm.rank, None, comm.size)
        indices, values = np.ascontiguousarray(self.indices[own]), np.ascontiguousarray(self.values[own])
        outline = DTYPES.index(values.dtype), len(self.shape), self.shape
        call("tensor_from_entries", context, *outline, len(values), indices, values, options, tensor.out)
        set_description(tensor, self.description, self.mark)


class Dense:
    def __init__(self, given: Described, keywords: Summary, offsets: Sequence[int] | None) -> None:
        self.description = given.description if offsets is None else {}
        self.restore = given.restore
        self.values = np.asarray(ma.getdata(given.values))
        self.mask = ma.getmaskarray(given.values) if ma.is_masked(given.values) else None
        self.missing_value = mark_of(keywords)
        self.dtype = working_dtype(self.values.dtype, keywords.get("dtype"))
        self.offsets = None if offsets is None else sizes(offsets)
        self.shape = sizes(self.values.shape if offsets is None else keywords["shape"])
        self.is_fortran = self.values.flags.f_contiguous and not self.values.flags.c_contiguous
        if self.offsets is not None and not len(self.offsets) == len(self.shape) == self.values.ndim:
            raise ValueError(f"the block has {self.values.ndim} modes, and shape and offsets need a number for each")

    def identity(self) -> object:
        return self.shape.tolist(), self.dtype, sample(self.values) if self.offsets is None else None

    def is_lendable(self) -> bool:
        has_marks = self.mask is not None or self.missing_value is not None
        has_whole_strides = not any(stride % self.dtype.itemsize for stride in self.values.strides)
        return self.values.dtype == self.dtype and self.values.flags.aligned and has_whole_strides and not has_marks

    def copy_into(self, block: Array, place: Any = ...) -> Array:
        np.copyto(block, self.values[place], casting="unsafe")
        if self.mask is not None:
            np.copyto(block, np.nan, where=self.mask[place])
        if self.missing_value is not None:
            np.copyto(block, np.nan, where=marked_entries(self.values[place], self.missing_value))
        return block

    def lend(self, context: Handle, comm: Communicator, tensor: Handle) -> None:
        with together(comm):
            block = self.values if self.is_lendable() else self.copy_into(np.empty_like(self.values, self.dtype))
        tensor.borrowed = block
        offsets = np.zeros_like(self.shape) if self.offsets is None else self.offsets
        place = offsets, sizes(block.shape), sizes(block.strides) // block.itemsize
        call("tensor_lend", context, DTYPES.index(self.dtype), block.ndim, self.shape, *place, block, tensor.out)

    def copy(self, context: Handle, comm: Communicator, options: Handle, tensor: Handle) -> None:
        """Straight into the library's own block, which it can then scale and fill in place."""
        call("tensor_create", context, DTYPES.index(self.dtype), len(self.shape), self.shape, options, tensor.out)
        offsets, extents, strides = np.zeros((3, len(self.shape)), np.int64)
        address = call("tensor_block", tensor, offsets, extents, strides)
        with together(comm):
            if extents.all():
                flat = array_at(address, int(extents.prod()), self.dtype)
                block = as_strided(flat, extents.tolist(), (strides * flat.itemsize).tolist())
                self.copy_into(block, tuple(map(slice, offsets, offsets + extents)))

    def hand_over(
        self, context: Handle, comm: Communicator, options: Handle, tensor: Handle, copies: bool = False
    ) -> None:
        if self.offsets is not None or (comm is None and self.is_lendable() and not copies):
            self.lend(context, comm, tensor)
        else:
            self.copy(context, comm, options, tensor)
        set_description(tensor, self.description, self.missing_value)


class Streamed:
    restore: Callable[[Array], Any] = staticmethod(np.asarray)

    def __init__(self, given: Lazy, keywords: Summary) -> None:
        self.given, self.description, self.missing_value = given, given.description, mark_of(keywords)
        self.dtype = working_dtype(given.read((slice(0, 1),) * len(given.shape)).dtype, keywords.get("dtype"))
        self.callback = BoxCallback(lambda _: len(given.shape), self.fill)

    def identity(self) -> object:
        return self.given.shape, self.given.chunks, self.dtype

    def fill(self, _: str, box: Box, address: int) -> None:
        part = Dense(Described(self.given.read(box)), {"missing_value": self.missing_value}, None)
        if list(part.values.shape) != box_shape(box):
            raise ValueError(f"a slice of the shape {box_shape(box)} came back as {list(part.values.shape)}")
        part.copy_into(array_at(address, part.values.size, self.dtype).reshape(part.values.shape))

    def hand_over(
        self, context: Handle, comm: Communicator, options: Handle, tensor: Handle, copies: bool = False
    ) -> None:
        shape, chunks = sizes(self.given.shape), self.given.chunks and sizes(self.given.chunks)
        outline = DTYPES.index(self.dtype), len(shape), shape, chunks
        tensor.borrowed = self.callback
        call("tensor_from_callback", context, *outline, self.callback.pointer, None, options, tensor.out)
        set_description(tensor, self.description, self.missing_value)


Argument = Files | Sparse | Dense | Streamed


def sample(array: Array) -> bytes:
    return bytes(array.flat[np.linspace(0, array.size - 1, min(array.size, SAMPLED_ENTRIES), dtype=np.int64)].tobytes())


def as_entries(given: Any) -> Entries | None:
    """The sparse tensors of pyttb, SciPy and PyData Sparse."""
    if is_from("pyttb", given) and hasattr(given, "subs"):
        return Entries(given.subs, given.vals, given.shape)
    if not (is_from("scipy", given) or is_from("sparse", given)):
        return given if isinstance(given, Entries) else None
    if getattr(given, "fill_value", 0) != 0:
        raise ValueError('a sparse array needs a fill_value of 0; unlisted="missing" makes the other entries gaps')
    listed = given.asformat("coo")
    return Entries(
        np.transpose(listed.coords if hasattr(listed, "coords") else (listed.row, listed.col)),
        listed.data,
        listed.shape,
    )


def refuse_keywords(keywords: Summary, unused: Sequence[str], what: str, users: str = "files and tables") -> None:
    for keyword in unused:
        if keywords.get(keyword) is not None:
            raise ValueError(f"{keyword}={keywords[keyword]!r} is for {users}, and has no meaning for {what}")


def read_items(items: Sequence[Any], keywords: Summary) -> Described:
    """A list of labelled arrays is stacked only if their labels are the same, as files are."""
    parts = [read_object(item, keywords) for item in items]
    arrays = [part for part in parts if isinstance(part, Described)]
    if len(arrays) < len(parts):
        raise ValueError("a list of long tables is no tensor; join them with pandas.concat(tables, keys=...)")
    modes = arrays[0].description.get("modes", [{}] * arrays[0].values.ndim)
    for number, part in enumerate(arrays):
        if part.description.get("modes", modes) != modes:
            raise ValueError(f"item {number} has other dimensions or labels than item 0; align them first")
    return Described(
        stack([part.values for part in arrays]),
        describe_items([part.description for part in arrays], modes),
        lambda values: [part.restore(own) for part, own in zip(arrays, values, strict=True)],
    )


def has_labels(given: Any) -> bool:
    return any(is_from(package, given) for package in ("xarray", "pandas", "netCDF4"))


def read_object(given: Any, keywords: Summary) -> Described | LongTable:
    if hasattr(given, "to_pandas") and not has_labels(given):  # as the tables of Polars and Arrow have
        given = given.to_pandas()
    if is_from("pandas", given):
        return read_frame(given, keywords.get("modes"), keywords.get("dataset"))
    if isinstance(given, list | tuple) and any(has_labels(item) and np.ndim(item) > 1 for item in given[:1]):
        return read_items(given, keywords)
    refuse_keywords(keywords, ("modes", "dates"), "an array")
    if is_from("xarray", given) and hasattr(given, "data_vars"):
        return read_dataset(given, keywords.get("dataset"))
    refuse_keywords(keywords, ("dataset",), "an array")
    if is_from("xarray", given) and hasattr(given, "coords"):
        return read_data_array(given)
    if is_from("netCDF4", given):
        return read_netcdf_variable(given)
    array = read_array(given.data if is_from("pyttb", given) else given)
    if array.values.ndim == 0:
        raise ValueError(f"a {type(given).__name__} is no tensor; pass an array, a table, Entries or a path")
    return array


def read_table(table: LongTable, keywords: Summary, beside: Beside | None) -> Sparse:
    """The library puts its labels in order, and says what it would of the same table in a file."""
    is_asked = keywords.get("unlisted") is not None
    if keywords.get("unlisted") != "zero":
        check_no_repeats(table)
    with make_options(keywords) as options:
        text, model = json.dumps(table.description).encode(), beside._handle if beside else None
        described = call_for_report("table_describe", local_context(), text, len(table.values), model, options)
    columns = zip(described.pop("places"), table.indices.T, strict=True)
    indices = np.stack([np.array(places)[codes] for places, codes in columns], 1)
    shape = [len(mode["labels"]) for mode in described["modes"]]
    storage = described.pop("storage")
    keywords["storage"] = storage if keywords.get("storage") in (None, "auto") else keywords["storage"]
    keywords["unlisted"] = keywords.get("unlisted") or "missing"
    described["gaps"] = {"unlisted": keywords["unlisted"]} if is_asked or len(indices) < math.prod(shape) else {}
    entries = Entries(indices, table.values, shape)
    return Sparse(entries, keywords, described, lambda values: table.restore(values[tuple(indices.T)]))


def shape_beside(entries: Entries, keywords: Summary, beside: Beside) -> list[int]:
    """The model's, but in the modes that a projection or a fit with fixed factors leaves free."""
    names = [(str(n), mode.get("name")) for n, mode in enumerate(beside._modes)]
    if keywords.get("fix") is not None:
        is_free = [not set(map(str, names_in(keywords["fix"]))) & set(name) for name in names]
    else:
        is_free = [str(keywords.get("along")) in name for name in names]
    own = index_rows(entries.indices, len(names)).max(0, initial=0) + 1 if any(is_free) else beside.shape
    return [own[mode] if is_free[mode] else length for mode, length in enumerate(beside.shape)]


def bring_gap_marks(beside: Beside | None, keywords: Summary, *names: str) -> None:
    for name in names:
        if beside and keywords.get(name) is None and name in beside._meta.get("gaps", {}):
            keywords[name] = beside._meta["gaps"][name]


def is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def read_argument(given: Any, keywords: Summary, offsets: Sequence[int] | None, beside: Beside | None) -> Argument:
    paths = given if isinstance(given, list | tuple) else [given]
    if all(map(is_path, paths)) or (given is None and keywords.get("files")):
        return Files([] if given is None else paths)
    if not as_entries(given) and offsets is None and wants_streaming(given, keywords):
        refuse_keywords(keywords, (*FILE_KEYWORDS, "unlisted", "modes", "dates", "dataset"), "an array", "files")
        bring_gap_marks(beside, keywords, "missing_value")
        return Streamed(read_lazily(given), keywords)
    read = as_entries(given) or read_object(given, keywords)
    is_array = isinstance(read, Described)
    has_own_storage = keywords.get("storage") in ("auto", "dense", "dense" if is_array else "sparse")
    unused = [*FILE_KEYWORDS, *([] if has_own_storage else ["storage"]), *(["unlisted"] if is_array else [])]
    refuse_keywords(keywords, unused, "an array" if is_array else "a list of entries", "files")
    bring_gap_marks(beside, keywords, "missing_value", *([] if is_array else ["unlisted"]))
    if isinstance(read, LongTable):
        if keywords.get("shape") is not None:
            raise ValueError("every process must pass the whole table, so shape= has no meaning for it")
        return read_table(read, keywords, beside)
    if isinstance(read, Entries):
        refuse_keywords(keywords, ("dataset", "modes", "dates"), "a list of entries")
        if beside and read.shape is None:
            read = replace(read, shape=shape_beside(read, keywords, beside))
        return Sparse(read, keywords, {"gaps": {"unlisted": keywords.get("unlisted") or "zero"}})
    if offsets is not None and keywords.get("shape") is None:
        raise ValueError("a block with offsets needs the whole tensor's shape too")
    dense = Dense(read, keywords, offsets)
    if dense.is_fortran and keywords.get("order") is None:
        keywords["order"] = "F"
    return dense


def prepare_call(
    command: str,
    given: Any,
    keywords: Summary,
    comm: Communicator,
    offsets: Sequence[int] | None,
    beside: Beside | None = None,
) -> Argument:
    """All that can be checked without the call's context. It fails on every process or on none. The keywords gain what
    the argument and the model imply."""
    check_same_mpi(comm)
    with together(comm):
        check_keywords(command, keywords)
        with make_options(keywords):
            argument = read_argument(given, keywords, offsets, beside)
    if comm is not None:
        check_alike(comm, argument)
    return argument


def check_alike(comm: Communicator, argument: Argument) -> None:
    """Blocks that were passed without their places would otherwise be taken for the whole tensor."""
    own = list(argument.paths) if isinstance(argument, Files) else argument.identity()
    if any(other != own for other in comm.allgather(own)):
        raise ValueError(
            "the processes were given different tensors; for each to bring its own part, give all the same shape= and "
            "type, and a dense block its offsets="
        )


def gather(tensor: Handle) -> Array:
    values = np.empty(shape_of(tensor), DTYPES[call("tensor_dtype", tensor)])
    call("tensor_gather", tensor, None, None, values)
    return values
