"""The attributes that say how a variable's numbers are stored, applied as the NetCDF reader does."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold._library import Array

ma: Any = np.ma  # whose functions have no types

PACKING_ATTRIBUTES = {"_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned"}
# A range that is meant hides flags, which are few numbers, and not a share of many different values.
MOST_FLAGS = 16
TELLING_SHARE = 0.1


@dataclass
class Packing:
    stored: np.dtype[Any]
    attributes: Mapping[Any, Any]

    def number(self, name: str, default: float) -> float:
        return float(np.ravel(self.attributes.get(name, default))[0])

    @property
    def scales(self) -> bool:
        return bool(self.attributes.keys() & {"scale_factor", "add_offset"})

    @property
    def wraps(self) -> bool:
        return str(self.attributes.get("_Unsigned")).lower() == "true" and self.stored.kind == "i"

    @property
    def span(self) -> float:
        return math.inf if self.stored.kind == "f" else 2.0 ** (8 * self.stored.itemsize)

    def unpack(self, values: Array) -> Array:
        return values * self.number("scale_factor", 1) + self.number("add_offset", 0) if self.scales else values

    def could_stand_for(self, limits: Array) -> bool:
        middle = self.span / 2 if self.stored.kind == "u" or self.wraps else 0
        packed = (limits - self.number("add_offset", 0)) / self.number("scale_factor", 1)
        return bool(np.all(abs(packed - middle) <= self.span))

    def can_store(self, limits: Array) -> bool:
        return self.stored.kind == "f" or bool(np.all((limits == np.round(limits)) & (abs(limits) < self.span)))


def unpacked(values: Array, attributes: Mapping[Any, Any]) -> Array:
    """For values that are still as they were stored."""
    if values.dtype.kind not in "iuf":
        return values
    packing = Packing(values.dtype, attributes)
    for name in attributes.keys() & {"_FillValue", "missing_value"}:
        marks = np.ravel(attributes[name])
        if marks.dtype.kind in "iuf" and not np.isnan(marks).all():
            values = hidden(values, np.isin(values, marks.astype(values.dtype) if values.dtype.kind == "f" else marks))
    return packing.unpack(values.astype(f"u{values.itemsize}") if packing.wraps else values)


def hidden(values: Array, is_gap: Array) -> Array:
    return np.asanyarray(ma.masked_where(is_gap, values, copy=False)) if is_gap.any() else values


def lie_outside(values: Array, ends: Array, packing: Packing) -> Array:
    """A value at the very limit may have been rounded outward."""
    rounding = 0 if packing.stored.kind == "f" else abs(packing.number("scale_factor", 1)) / 2
    return np.asarray(ma.filled((values < ends.min() - rounding) | (values > ends.max() + rounding), False))


def within_valid_range(values: Array, packing: Packing) -> Array:
    """For unpacked values. The range is in stored numbers, unless its type or its size says otherwise."""
    given = packing.attributes.get("valid_range", [packing.attributes.get(f"valid_{end}") for end in ("min", "max")])
    limits = np.array([limit for limit in given if limit is not None] if np.shape(given) == (2,) else [])
    if values.dtype.kind not in "iuf" or not limits.size or limits.dtype.kind not in "iuf":
        return values
    ends = np.array([-math.inf if given[0] is None else given[0], math.inf if given[1] is None else given[1]], float)
    as_stored = packing.unpack(np.where(ends < 0, ends + packing.span, ends) if packing.wraps else ends)
    if not packing.can_store(limits.astype(float)):
        return hidden(values, lie_outside(values, ends, packing)) if packing.scales else values
    if not packing.scales or not packing.could_stand_for(limits):
        return hidden(values, lie_outside(values, as_stored, packing))
    meant, rival = (ends, as_stored) if limits.dtype.kind == "f" != packing.stored.kind else (as_stored, ends)
    is_outside = lie_outside(values, meant, packing)
    lost = ma.getdata(values)[is_outside & ~lie_outside(values, rival, packing)]
    if len(lost) >= TELLING_SHARE * (len(lost) + np.sum(~is_outside)) and len(np.unique(lost)) >= MOST_FLAGS:
        raise ValueError(
            "the valid_range, valid_min or valid_max would hide many values, and seems to be in other units than its "
            "type says; give it the variable's type for stored numbers and the scale_factor's for unpacked ones"
        )
    return hidden(values, is_outside)
