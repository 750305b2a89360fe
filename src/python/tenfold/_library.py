"""The C library, through ctypes, which releases the GIL for each call."""

import ctypes
import json
import os
import threading
import warnings
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenfold._declarations import DTYPE_NAMES, SIGNATURES, STATUS_NAMES

Array = NDArray[Any]
Summary = dict[str, Any]

DTYPES = tuple(map(np.dtype, DTYPE_NAMES))
FILE_LOCKING = "HDF5_USE_FILE_LOCKING"
MAY_OPEN_FILES = {
    "tensor_read",
    "tensor_write",
    "tensor_read_to_fit",
    "tensor_open_beside",
    "tensor_gather",
    "model_read",
    "model_write",
    "model_fill",
    "model_assess",
    "model_project",
    "decompose",
    "choose_rank",
    "archive_files",
}


class TenfoldWarning(UserWarning):
    """A note of the library's on a result, such as a fit that stopped before it had settled."""


def find_library() -> Path:
    here = Path(__file__).resolve().parent
    if named := os.environ.get("TENFOLD_LIBRARY"):
        return Path(named).absolute()
    installed = here / "libtenfold.so"
    return installed if installed.exists() else here.parents[2] / "build" / "libtenfold.so"


def load_library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(find_library()))
    except OSError as fault:
        raise ImportError(f"Tenfold's C library cannot be loaded: {fault}") from None
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(loaded, f"tenfold_{name}")
        function.restype = ctypes.c_int if result == "status" else result
        function.argtypes = arguments
    return loaded


library = load_library()
__version__: str = library.tenfold_version().decode()

# The library serves one thread at a time.
_lock = threading.RLock()
# The garbage collector may run on any thread, and within a callback. What it drops is freed before the next call.
_dropped: list[tuple[str, ctypes.c_void_p]] = []
# What a callback raised, of which the library knows only that it failed. The call raises it again.
callback_faults: list[BaseException] = []


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


# A child has none of OpenMP's threads, and would wait for them for ever. This ends them; they return when needed.
_OMP_PAUSE_SOFT = 1
os.register_at_fork(before=lambda: library.omp_pause_resource_all(_OMP_PAUSE_SOFT), after_in_child=_renew_lock)


@contextmanager
def exclusively() -> Iterator[None]:
    with _lock:
        yield


@contextmanager
def without_file_locks() -> Iterator[None]:
    """Some parallel file systems refuse them. NetCDF's HDF5 reads this variable when it first opens a file."""
    is_ours = FILE_LOCKING not in os.environ
    os.environ.setdefault(FILE_LOCKING, "FALSE")
    try:
        yield
    finally:
        if is_ours:
            del os.environ[FILE_LOCKING]


def call(name: str, *arguments: Any) -> Any:
    """Calls tenfold_NAME, with arrays as pointers. A status that is a failure becomes an exception."""
    with _lock, without_file_locks() if name in MAY_OPEN_FILES else nullcontext():
        while _dropped:
            kind, address = _dropped.pop()
            getattr(library, f"tenfold_{kind}_free")(address)
        # No Python code may run while ctypes converts them, or it would wrap what a signal's handler raises.
        plain = [argument.ctypes.data if isinstance(argument, np.ndarray) else argument for argument in arguments]
        result = getattr(library, f"tenfold_{name}")(*plain)
        if callback_faults:
            raise callback_faults.pop()
    if SIGNATURES[name][0] == "status" and STATUS_NAMES[result] != "ok":
        fault = ValueError if STATUS_NAMES[result] == "invalid" else RuntimeError
        raise fault(library.tenfold_last_error().decode(errors="replace"))
    return result


class Handle:
    """One of the library's objects, which a call fills in through `out`. A `with` block frees it at its end."""

    def __init__(self, kind: str, borrowed: object = None) -> None:
        self.kind = kind
        self.borrowed = borrowed  # which must outlive it
        self.children = ExitStack()  # of handles that are freed after it
        self._as_parameter_ = ctypes.c_void_p()
        self.out = ctypes.byref(self._as_parameter_)

    def take_over(self, other: "Handle") -> None:
        """Holds the other's object until the garbage collector drops this handle."""
        self._as_parameter_.value, other._as_parameter_.value = other._as_parameter_.value, None
        weakref.finalize(self, _dropped.append, (self.kind, self._as_parameter_))

    def __enter__(self) -> "Handle":
        return self

    def __exit__(self, *exception: object) -> None:
        call(f"{self.kind}_free", self)
        self._as_parameter_.value = None
        self.children.close()


def call_for_report(name: str, *arguments: Any) -> Summary:
    with Handle("report") as report:
        call(name, *arguments, report.out)
        return dict(json.loads(call("report_json", report)))


def warn(summary: Summary, stacklevel: int) -> None:
    for sentence in summary.get("warnings", ()):
        warnings.warn(sentence, TenfoldWarning, stacklevel=stacklevel + 1)


def c_text(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a zero byte")
    return encoded


def sizes(numbers: Iterable[int]) -> Array:
    return np.array(list(numbers), np.int64)


def pointers(arrays: Sequence[Array]) -> Array:
    """The arrays must outlive the result."""
    return np.array([array.ctypes.data for array in arrays], np.uintp)


def array_at(address: int, count: int, dtype: np.dtype[Any] | type) -> Array:
    """A view of the library's memory."""
    memory = (ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(address)
    return np.frombuffer(memoryview(memory), dtype)


def shape_of(handle: Handle) -> tuple[int, ...]:
    order = call(f"{handle.kind}_order", handle)
    return tuple(array_at(call(f"{handle.kind}_shape", handle), order, np.int64).tolist())
