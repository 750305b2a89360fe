"""A Python function that the library asks for boxes of an array."""

import ctypes
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from tenfold._library import array_at, callback_faults

Box = tuple[slice, ...]
BOX_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, *[ctypes.c_void_p] * 4)


class BoxCallback:
    """`fill` gets a variable's name, a box, and the address to write to. `order_of` tells that variable's modes."""

    # Once an archive is open, a dask array may read from it. Other threads would wait for the call that waits for them.
    may_call_library = False

    def __init__(self, order_of: Callable[[str], int], fill: Callable[[str, Box, int], None]) -> None:
        self.order_of, self.fill = order_of, fill
        self.pointer: Any = BOX_CALLBACK(self.answer)

    def answer(self, name: bytes | None, offsets: int, extents: int, values: int, _: int) -> int:
        try:
            own = (name or b"").decode()
            starts, lengths = (array_at(address, self.order_of(own), np.int64) for address in (offsets, extents))
            dask = sys.modules.get("dask") if self.may_call_library else None
            with dask.config.set(scheduler="synchronous") if dask else nullcontext():
                self.fill(own, tuple(map(slice, starts.tolist(), (starts + lengths).tolist())), values)
        except BaseException as fault:
            callback_faults.append(fault)
            return 1
        return 0


def box_shape(box: Box) -> list[int]:
    return [part.stop - part.start for part in box]
