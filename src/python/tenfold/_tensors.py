"""What users pass as a tensor: arrays, lists of entries and files.

Reading the argument is local and may fail anywhere. Handing it to the library is collective, and comes after."""

import ctypes
import json
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike

from tenfold._contexts import Communicator, check_same_mpi, together
from tenfold._labels import names_of
from tenfold._library import DTYPES, Array, Handle, Summary, array_at, c_text, call, shape_of, sizes
from tenfold._options import check_keywords, make_options

FILE_KEYWORDS = ("dataset", "files", "join", "index_base")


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
    rows = np.asarray(indices)
    if rows.ndim != 2 or rows.shape[1] != (order or rows.shape[1]):
        raise ValueError(
            f"the indices need a row for each entry and a column for each mode, not the shape {rows.shape}"
        )
    whole = np.ascontiguousarray(rows, np.int64)
    if rows.dtype.kind not in "iu" and not np.array_equal(whole, rows):
        raise ValueError("the indices must be whole numbers")
    return whole


class Files:
    def __init__(self, paths: Sequence[str | os.PathLike[str]]) -> None:
        self.count = len(paths)
        self.paths = (ctypes.c_char_p * len(paths))(*map(c_text, paths))


class Sparse:
    def __init__(self, entries: Entries, keywords: Summary) -> None:
        shape = entries.shape if keywords.get("shape") is None else keywords["shape"]
        values = np.asarray(entries.values)
        self.is_own_part = keywords.get("shape") is not None
        self.indices = index_rows(entries.indices, None if shape is None else len(shape))
        self.values = np.ascontiguousarray(values, working_dtype(values.dtype, keywords.get("dtype"))).ravel()
        if len(self.values) != len(self.indices):
            raise ValueError(f"there are {len(self.indices)} rows of indices, and {len(self.values)} values")
        if keywords.get("missing_value") is not None:
            self.values = np.where(values.ravel() == keywords["missing_value"], np.nan, self.values)
        self.shape = sizes(self.indices.max(0, initial=0) + 1 if shape is None else shape)

    def identity(self) -> object:
        whole = None if self.is_own_part else (sample(self.indices), sample(self.values))
        return self.shape.tolist(), self.values.dtype, whole

    def hand_over(self, context: Handle, comm: Communicator, options: Handle, tensor: Handle) -> None:
        own = slice(None) if comm is None or self.is_own_part else slice(comm.rank, None, comm.size)
        indices, values = np.ascontiguousarray(self.indices[own]), np.ascontiguousarray(self.values[own])
        outline = DTYPES.index(values.dtype), len(self.shape), self.shape
        call("tensor_from_entries", context, *outline, len(values), indices, values, options, tensor.out)


class Dense:
    def __init__(self, given: Any, keywords: Summary, offsets: Sequence[int] | None) -> None:
        self.names = names_of(given) if is_from("xarray", given) and offsets is None else None
        self.values = np.asarray(given)
        self.mask = given.mask if isinstance(given, np.ma.MaskedArray) and given.mask.any() else None
        self.missing_value = keywords.get("missing_value")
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
            np.copyto(block, np.nan, where=self.values[place] == self.missing_value)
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

    def hand_over(self, context: Handle, comm: Communicator, options: Handle, tensor: Handle) -> None:
        if self.offsets is not None or (comm is None and self.is_lendable()):
            self.lend(context, comm, tensor)
        else:
            self.copy(context, comm, options, tensor)
        if self.names:
            call("tensor_set_names", tensor, json.dumps(self.names).encode())


def sample(array: Array) -> bytes:
    return bytes(array.flat[np.linspace(0, array.size - 1, min(array.size, 997), dtype=np.int64)].tobytes())


def is_from(package: str, given: Any) -> bool:
    return package in sys.modules and any(kind.__module__.split(".")[0] == package for kind in type(given).__mro__)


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


def refuse_keywords(keywords: Summary, unused: Sequence[str], what: str) -> None:
    for keyword in unused:
        if keywords.get(keyword) is not None:
            raise ValueError(f"{keyword}={keywords[keyword]!r} is for files, and has no meaning for {what}")


def read_argument(given: Any, keywords: Summary, offsets: Sequence[int] | None) -> Files | Sparse | Dense:
    paths = given if isinstance(given, list | tuple) else [given]
    if all(isinstance(path, str | os.PathLike) for path in paths) or (given is None and keywords.get("files")):
        return Files([] if given is None else paths)
    entries = as_entries(given)
    has_own_storage = keywords.get("storage") in ("auto", "dense", "sparse" if entries else "dense")
    unused = [*FILE_KEYWORDS, *([] if has_own_storage else ["storage"]), *([] if entries else ["unlisted"])]
    refuse_keywords(keywords, unused, "a list of entries" if entries else "an array")
    if entries:
        return Sparse(entries, keywords)
    if offsets is not None and keywords.get("shape") is None:
        raise ValueError("a block with offsets needs the whole tensor's shape too")
    if is_from("xarray", given) and hasattr(given, "data_vars"):
        given = given.to_array("variable")
    dense = Dense(given.data if is_from("pyttb", given) else given, keywords, offsets)
    if dense.is_fortran and keywords.get("order") is None:
        keywords["order"] = "F"
    return dense


def prepare_call(
    command: str,
    given: Any,
    keywords: Summary,
    comm: Communicator,
    offsets: Sequence[int] | None,
    usual_shape: Sequence[int] | None = None,
) -> Files | Sparse | Dense:
    """All that can be checked without the library's context. It fails on every process or on none."""
    if comm is not None:
        check_same_mpi(comm)
    with together(comm):
        check_keywords(command, keywords)
        with make_options(keywords):
            if isinstance(given, Entries) and given.shape is None:
                given = replace(given, shape=usual_shape)
            argument = read_argument(given, keywords, offsets)
    if comm is not None:
        check_alike(comm, argument)
    return argument


def check_alike(comm: Communicator, argument: Files | Sparse | Dense) -> None:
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
