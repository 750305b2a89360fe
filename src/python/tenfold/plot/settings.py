"""What a user may choose of a picture."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Settings:
    """Those by mode are mappings from a mode's number."""

    title: str | None = None
    size: tuple[float, float] | None = None  # in inches
    labels: Sequence[str] | None = None  # of the components or the runs
    components: Sequence[int] | None = None
    mode: int = 0  # of the scores
    groups: str | os.PathLike[str] | Sequence[Any] | None = None  # of each of those, or their file
    modes: Sequence[int] | None = None  # the two of a map
    mode_names: Mapping[int, str] = field(default_factory=dict)
    ranges: Mapping[int, tuple[float, float]] = field(default_factory=dict)  # the ends of an evenly spaced axis
    ticks: Mapping[int, str | os.PathLike[str] | Sequence[Any]] = field(default_factory=dict)  # an axis, or its file
