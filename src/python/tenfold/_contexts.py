"""The processes of a call: this one alone, which needs no MPI, or those of an mpi4py communicator."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tenfold._library import Handle, call, library
from tenfold._options import make_options

Communicator = Any  # an mpi4py.MPI.Intracomm, or None


@cache
def local_context(threads: int | None = None, memory: int | str | None = None) -> Handle:
    """It lasts as long as the process, and so outlives its models."""
    context = Handle("context")
    with make_options({"threads": threads, "memory": memory}) as options:
        call("context_create_local", options, context.out)
    return context


def check_same_mpi(comm: Communicator) -> None:
    """A communicator's number means nothing to another MPI library, even to another copy of the same one."""
    if comm is None:
        return
    mpi = sys.modules.get("mpi4py.MPI")
    if not mpi or not isinstance(comm, mpi.Intracomm) or comm == mpi.COMM_NULL:
        raise TypeError(f"comm must be a communicator of mpi4py's, such as MPI.COMM_WORLD, not {comm!r}")
    if not hasattr(library, "MPI_Initialized"):
        raise RuntimeError("this wheel of Tenfold has no MPI; for comm=, install it from its source with pip")
    is_running, length, version = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(1 << 16)
    library.MPI_Initialized(ctypes.byref(is_running))
    library.MPI_Get_library_version(version, ctypes.byref(length))
    ours, theirs = version.value.decode(errors="replace").strip(), mpi.Get_library_version().strip("\0 \n")
    if ours != theirs or not is_running.value:
        raise RuntimeError(
            f"mpi4py runs on another MPI ({theirs.splitlines()[0]}) than Tenfold ({ours.splitlines()[0]}); "
            "build it on Tenfold's, with: pip install --force-reinstall --no-binary mpi4py mpi4py"
        )


@contextmanager
def context_for(comm: Communicator, threads: int | None) -> Iterator[Handle]:
    if comm is None:
        yield local_context() if threads is None else local_context(threads)
        return
    with make_options({"threads": threads}) as options, Handle("context") as context:
        call("context_create_fortran", comm.py2f(), options, context.out)
        yield context


def is_root(comm: Communicator) -> bool:
    return comm is None or comm.rank == 0


@contextmanager
def together(comm: Communicator) -> Iterator[None]:
    """What fails on one process is raised on all, so that none is left waiting. The block makes no collective call."""
    if comm is None:
        yield
        return
    try:
        yield
    except BaseException as fault:
        comm.allgather((isinstance(fault, ValueError | TypeError), f"process {comm.rank}: {fault!r}"))
        raise
    if faults := [fault for fault in comm.allgather(None) if fault]:
        is_bad_input, message = faults[0]
        raise (ValueError if is_bad_input else RuntimeError)(message)


@contextmanager
def scratch_folder(comm: Communicator, is_shared: bool = False) -> Iterator[Path]:
    """The first process's. One that the others must read too lies in the working folder, since nodes differ in /tmp."""
    with ExitStack() as held:
        with together(comm):
            place = os.getcwd() if is_shared and comm is not None else None
            folder = Path(held.enter_context(TemporaryDirectory(".tenfold", dir=place)) if is_root(comm) else "")
        yield folder if comm is None else comm.bcast(folder)
