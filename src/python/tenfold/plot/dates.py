"""Labels that are times, as an axis of dates."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from dateutil import parser  # type: ignore[import]  # which Matplotlib brings

from tenfold.plot.reading import Array

STEP_SECONDS = {"w": 604800, "d": 86400, "h": 3600, "min": 60, "s": 1, "mil": 1e-3, "mic": 1e-6, "n": 1e-9}
YEAR_DAYS = {"noleap": 365, "365_day": 365, "all_leap": 366, "366_day": 366, "360_day": 360}
FIRST_DAY = parser.parse("2000-01-01")


def counted_times(counts: Array, attributes: Mapping[str, Any]) -> Array | None:
    """A model calendar's dates are not NumPy's, so they become years with a fraction."""
    found = re.match(r"\s*(\w+) since (\d+)-(\d+)-(\d+)(.*)", str(attributes.get("units")), re.IGNORECASE)
    unit = found[1].lower() if found else ""
    step = next((length for stem, length in STEP_SECONDS.items() if unit.startswith(stem)), 0.0)
    if not found or not step:
        return None
    year, month, day = map(int, found.groups()[1:4])
    clock = parser.parse(f"2000-01-01 {found[5].lstrip('T')}", ignoretz=True)
    seconds = counts * step + (clock - FIRST_DAY).total_seconds()
    calendar = str(attributes.get("calendar", "standard")).lower()
    if calendar in YEAR_DAYS:
        return np.asarray(year + (month - 1) / 12 + (day - 1 + seconds / 86400) / YEAR_DAYS[calendar])
    is_julian = calendar == "julian" or (calendar != "proleptic_gregorian" and (year, month, day) < (1582, 10, 15))
    lag = year // 100 - year // 400 - 2 if is_julian and calendar != "julian" else 0
    epoch = np.datetime64(f"{year:04}-{month:02}-{day:02}") + lag
    return np.asarray(epoch + np.round(seconds * 1e6).astype("timedelta64[us]"))


def spelt_times(texts: Array, pattern: str) -> Array | None:
    """`pattern` is the order of the fields, where a table's reader has found one."""
    if "y" not in pattern and not all(re.match(r"\d{4}-\d\d(-\d\d|$)", text) for text in texts):
        return None
    order = {"dayfirst": pattern.startswith("d"), "yearfirst": pattern.startswith("y"), "ignoretz": True}
    return np.array([parser.parse(text, default=FIRST_DAY, **order) for text in texts], "datetime64[us]")


def as_dates(axis: Array, mode: Mapping[str, Any]) -> Array | None:
    try:
        if axis.dtype.kind == "U":
            return spelt_times(axis, str(mode.get("dates", "")))
        return counted_times(axis, dict(mode.get("attributes", {})))
    except (ValueError, OverflowError):
        return None
