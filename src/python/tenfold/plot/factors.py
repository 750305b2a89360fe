"""A model's factors, mode by mode."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tenfold.plot.drawing import LETTER_INCHES, add_legend, draw_series, literal, new_panels, place_along
from tenfold.plot.reading import Array, Source
from tenfold.plot.settings import Settings
from tenfold.plot.terms import read_terms


def draw_factor(panel: Axes, axis: Array, groups: Sequence[Array]) -> None:
    """The columns of a group share a look."""
    x = place_along(panel.xaxis, axis)
    panel.axhline(0, color="0.85", linewidth=0.6, zorder=0)
    for series, columns in enumerate(groups):
        for values in columns.T:
            draw_series(panel, x, values, series)


def label_inches(axes: Sequence[Array]) -> float:
    """What the longest name takes under a panel."""
    return LETTER_INCHES * max((len(name) for axis in axes if axis.dtype.kind == "U" for name in axis), default=0)


def legend_lines(series_count: int, length: int) -> list[Line2D]:
    """As they look in a mode of that length."""
    unseen = Figure().add_subplot()
    return [draw_series(unseen, np.zeros(length), np.zeros(length), series) for series in range(series_count)]


def plot_factors(source: Source, settings: Settings) -> Figure:
    terms = read_terms(source, settings)
    order = len(terms.axes)
    is_complex = any(np.iscomplexobj(groups[0]) for groups in terms.columns)
    parts: dict[str, Any] = {"Real part": np.real, "Imaginary part": np.imag} if is_complex else {"Loading": np.real}
    columns = 2 if is_complex or order in (2, 4) else 3
    figure, panels = new_panels(settings, order * len(parts), columns, 2 + label_inches(terms.axes))
    for mode, title in enumerate(terms.axis_titles):
        for place, (part_name, part) in enumerate(parts.items(), mode * len(parts)):
            draw_factor(panels[place], terms.axes[mode], [part(group) for group in terms.columns[mode]])
            panels[place].set(xlabel=literal(title), ylabel=part_name)
        if is_complex:  # on a scale of its own, an imaginary part of rounding errors would look like a result
            panels[2 * mode + 1].sharey(panels[2 * mode])
            panels[2 * mode].autoscale(axis="y")
    figure.align_ylabels()
    add_legend(figure, legend_lines(len(terms.names), min(map(len, terms.axes))), terms.names, terms.caption)
    return figure
