"""NumPy's indexing of a tensor that is only computed where it is asked for."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from tenfold._library import Array


def checked(index: Any, mode: int, length: int) -> Array:
    indices = np.asarray(index)
    if indices.dtype == bool:
        if indices.shape != (length,):
            raise IndexError(f"a mask for mode {mode} needs the shape ({length},), not {indices.shape}")
        return np.flatnonzero(indices)
    if indices.size and indices.dtype.kind not in "iu":
        raise IndexError(f"mode {mode} takes integers, slices and labels, not {index!r}")
    if np.any((indices < -length) | (indices >= length)):
        raise IndexError(f"index {index} is out of bounds for mode {mode}, whose length is {length}")
    return np.asarray(indices.astype(np.int64) % length)


def narrow(index: Any, mode: int, length: int, labels: Sequence[Any]) -> tuple[range, Any]:
    """The ascending indices to compute in one mode, and what then indexes them."""
    if isinstance(index, slice):
        wanted = range(length)[index]
        return (wanted, slice(None)) if wanted.step > 0 else (wanted[::-1], slice(None, None, -1))
    if isinstance(index, str):
        if index not in labels:
            raise KeyError(f"mode {mode} has no label {index!r}")
        index = labels.index(index)
    indices = checked(index, mode, length)
    span = range(indices.min(), indices.max() + 1) if indices.size else range(0)
    return span, indices - span.start if indices.ndim else operator.index(indices) - span.start


def split_key(key: Any, shape: Sequence[int], labels: Sequence[Sequence[Any]]) -> tuple[list[range], tuple[Any, ...]]:
    """A range for each mode, and the key that picks the result from those."""
    items = list(key) if isinstance(key, tuple) else [key]
    left_out = len(shape) - sum(item is not None and item is not ... for item in items)
    if left_out < 0 or sum(item is ... for item in items) > 1:
        raise IndexError(f"too many indices for a tensor of {len(shape)} modes")
    ranges: list[range] = []
    rest = []
    for item in items:
        if item is ...:
            ranges += map(range, shape[len(ranges) :][:left_out])
        elif item is not None:
            span, item = narrow(item, len(ranges), shape[len(ranges)], labels[len(ranges)])
            ranges.append(span)
        rest.append(item)
    return [*ranges, *map(range, shape[len(ranges) :])], tuple(rest)
