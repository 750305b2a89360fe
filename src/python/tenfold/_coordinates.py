"""Coordinates of NumPy, pandas and xarray, to and from the modes of a description, which hold numbers and texts."""

import datetime
from collections.abc import Mapping
from typing import Any

import numpy as np

from tenfold._library import Array, Summary
from tenfold._packing import PACKING_ATTRIBUTES
from tenfold._typed import attributes_of, typed_attributes

STEPS = {
    "D": "days",
    "h": "hours",
    "m": "minutes",
    "s": "seconds",
    "ms": "milliseconds",
    "us": "microseconds",
    "ns": "nanoseconds",
}


def plain_attributes(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    """A model's values are not packed, and have a range of their own."""
    left_out = PACKING_ATTRIBUTES | {"valid_range", "valid_min", "valid_max", "actual_range"}
    return typed_attributes({key: value for key, value in attributes.items() if key not in left_out})


def count_steps(spans: Array) -> tuple[list[int | None], str]:
    """In the longest step that keeps them whole, as xarray writes them to a file."""
    is_known = ~np.isnat(spans)
    for code, name in STEPS.items():
        steps = spans.astype(f"timedelta64[{code}]")
        if np.array_equal(steps[is_known], spans[is_known]):
            return np.where(is_known, steps.astype(np.int64), None).tolist(), name  # type: ignore[call-overload]
    raise ValueError("times must be whole nanoseconds")


def describe_times(times: Array) -> Summary:
    times = times.astype(np.promote_types(times.dtype, "datetime64[s]"))
    epoch = next(iter(times[~np.isnat(times)]), np.datetime64(0, "s")).astype("datetime64[s]")
    labels, step = count_steps(times - epoch)
    units = f"{step} since {str(epoch).replace('T', ' ')}"
    return {"labels": labels, "attributes": {"units": units, "calendar": "proleptic_gregorian"}}


def describe_objects(values: Array) -> Summary:
    first = values[0]
    if hasattr(first, "calendar"):
        from xarray.coding.times import encode_cf_datetime

        numbers, units, calendar = encode_cf_datetime(values)
        return {"labels": numbers.tolist(), "attributes": {"units": units, "calendar": calendar}, "dtype": "cftime"}
    if all(isinstance(value, datetime.date) for value in values):
        import pandas

        is_aware = getattr(first, "tzinfo", None) is not None
        return describe_labels(pandas.to_datetime(values, utc=is_aware))
    if all(isinstance(value, bytes) for value in values):
        return describe_labels(values.astype(bytes))
    if all(isinstance(value, int | float) and not isinstance(value, bool) for value in values):
        return describe_labels(np.array(values.tolist()))
    texts = [" / ".join(map(str, value)) if isinstance(value, tuple) else str(value) for value in values]
    if hasattr(first, "closed"):
        ends = [describe_labels(np.array([getattr(value, end) for value in values])) for end in ("left", "right")]
        return {"labels": texts, "intervals": {"ends": ends, "closed": first.closed}}
    return {"labels": texts}


def describe_labels(given: Any) -> Summary:
    """An array or an index. Its "dtype" and "timezone" say what to make of the labels again."""
    if zone := getattr(given, "tz", None):
        return describe_labels(given.tz_convert(None)) | {"timezone": str(zone)}
    values = np.asarray(given).ravel()
    dtype = {"dtype": str(given.dtype if "period" in str(given.dtype) else values.dtype)}
    if values.dtype.kind == "M":
        return describe_times(values) | dtype
    if values.dtype.kind == "m":
        labels, step = count_steps(values)
        return {"labels": labels, "attributes": {"units": step}} | dtype
    if values.dtype.kind == "f":
        return {"labels": np.where(np.isfinite(values), values.astype(float), None).tolist()} | dtype  # type: ignore[call-overload]
    if values.dtype.kind in "iu" and values.max(initial=0) < 2**63:
        return {"labels": values.tolist()} | dtype
    if values.dtype.kind == "S":
        return {"labels": np.char.decode(values, errors="replace").tolist()} | dtype
    return dtype | describe_objects(values.astype(object) if values.dtype.kind not in "iu" else values.astype(str))


def describe_mode(name: Any, labels: Any = None, attributes: Mapping[Any, Any] | None = None) -> Summary:
    mode: Summary = {} if name is None else {"name": str(name)}
    if labels is None or np.size(labels) == 0:
        return mode
    mode |= describe_labels(labels)
    kept = plain_attributes(attributes or {}) | mode.pop("attributes", {})
    return mode | ({"attributes": kept} if kept else {})


def restore_times(mode: Summary, attributes: Summary) -> tuple[Any, Summary]:
    import xarray

    encoded = xarray.Dataset({"times": ("index", np.array(mode["labels"]), attributes)})
    try:
        times = xarray.decode_cf(encoded, decode_timedelta=False)["times"]
    except ValueError:  # such as months, which have no length
        return np.array(mode["labels"]), attributes
    if mode.get("dtype") == "cftime" and times.dtype.kind == "M":
        import cftime

        return cftime.num2date(mode["labels"], attributes["units"], attributes["calendar"]), times.attrs
    return times.values, times.attrs


def restore_labels(mode: Summary, was_object: bool = True) -> tuple[Any, Summary]:
    """The coordinate that a mode was made of, and its attributes. Times from a file are decoded as xarray does."""
    import pandas

    labels, dtype, attributes = mode["labels"], mode.get("dtype", ""), attributes_of(mode)
    if dtype.startswith(("datetime64", "timedelta64")):
        step, _, epoch = attributes.pop("units").partition(" since ")
        attributes.pop("calendar", None)
        spans = np.array(labels, f"timedelta64[{next(code for code, name in STEPS.items() if name == step)}]")
        times = (np.datetime64(epoch) + spans if epoch else spans).astype(dtype)
        if "timezone" in mode:
            return pandas.DatetimeIndex(times, tz="UTC").tz_convert(mode["timezone"]), attributes
        return times, attributes
    if " since " in str(attributes.get("units")) and (dtype in ("", "cftime") or not was_object):
        return restore_times(mode, attributes)
    if intervals := mode.get("intervals"):
        ends = [restore_labels(end)[0] for end in intervals["ends"]]
        return pandas.IntervalIndex.from_arrays(*ends, intervals["closed"]), attributes
    if dtype.startswith("period"):
        return pandas.PeriodIndex(labels, dtype=dtype), attributes
    if dtype.startswith("|S"):
        return np.char.encode(labels), attributes
    if dtype == "bool":
        return np.array(labels) == "True", attributes
    return np.array(labels, dtype or (float if None in labels else None)), attributes
