"""A model's factors, mode by mode. Numbers and dates get lines. Names have no order, so they get bars or a heat map."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tenfold.plot.drawing import COLOURS, LETTER_INCHES, Picture, add_legend, draw_series, literal, place_along
from tenfold.plot.reading import Array, Source
from tenfold.plot.settings import Settings
from tenfold.plot.terms import Terms, read_terms

# What can be read across a page, and across a third of it.
NAMES_IN_ROW, BARS_IN_ROW = 56, 170
NAMES_IN_PANEL, BARS_IN_PANEL = 12, 48
MOST_PROFILES = 60
MOST_NAMES = 20 * NAMES_IN_ROW  # beyond which a mode is drawn as dots, with some of its names


@dataclass
class Panel:
    """Some indices of a mode."""

    mode: int
    axis: Array
    values: Array  # with a column for each of the series' columns
    series: Sequence[int]  # of each column
    bounds: Array | None
    quantity: str
    room: int = 0  # for so many names, if it takes the whole width
    is_heat_map: bool = False

    @property
    def has_names(self) -> bool:
        return self.axis.dtype.kind == "U" and len(self.axis) <= MOST_NAMES


def draw_lines(axes: Axes, panel: Panel) -> None:
    x = place_along(axes.xaxis, panel.axis)
    dots = {"linestyle": "", "marker": ".", "markersize": 1.5} if panel.axis.dtype.kind == "U" else {}
    for column, series in enumerate(panel.series):
        line = draw_series(axes, x, panel.values[:, column], series, **dots)
        if panel.bounds is not None:
            axes.fill_between(x, *panel.bounds[:, :, column], color=line.get_color(), alpha=0.25, linewidth=0)


def draw_profiles(axes: Axes, panel: Panel, starts: Array) -> None:
    """Those of many slices lie over each other, so that their drift shows."""
    step = math.ceil((len(starts) + 1) / MOST_PROFILES)
    slices = list(
        zip(np.split(place_along(axes.xaxis, panel.axis), starts), np.split(panel.values, starts), strict=True)
    )
    look = {"linestyle": "-", "marker": "", "linewidth": 0.6, "alpha": max(0.3, 1 / math.sqrt(len(slices)))}
    for x, values in slices[::step]:
        for column, series in enumerate(panel.series):
            draw_series(axes, x, values[:, column], series, **look)


def draw_bars(axes: Axes, panel: Panel) -> None:
    width = 0.8 / len(panel.series)
    for column, series in enumerate(panel.series):
        x = np.arange(len(panel.axis)) - 0.4 + (column + 0.5) * width
        axes.bar(x, panel.values[:, column], width, color=COLOURS[series % len(COLOURS)], linewidth=0)
        if panel.bounds is not None:
            axes.vlines(x, *panel.bounds[:, :, column], color="black", linewidth=0.5)


def draw_heat_map(axes: Axes, panel: Panel, terms: Terms) -> None:
    """All of a mode's panels share one scale, on which white is 0."""
    whole = np.hstack(terms.columns[panel.mode])
    largest, has_signs = np.abs(whole).max() or 1, np.iscomplexobj(whole) or whole.min() < 0
    scale = {"cmap": "RdBu_r" if has_signs else "Reds", "vmin": -largest * has_signs, "vmax": largest}
    image = axes.imshow(panel.values.T, aspect="auto", interpolation="none", **scale)
    axes.set_yticks(range(len(panel.series)), [literal(terms.names[series]) for series in panel.series])
    axes.figure.colorbar(image, ax=axes, label=panel.quantity, pad=0.01, aspect=8)


def draw_panel(axes: Axes, panel: Panel, terms: Terms) -> None:
    if panel.is_heat_map:
        draw_heat_map(axes, panel, terms)
    else:
        axes.axhline(0, color="0.85", linewidth=0.6, zorder=0)
        if panel.mode == 1 and terms.slice_starts is not None:
            draw_profiles(axes, panel, terms.slice_starts)
        else:
            (draw_bars if panel.has_names else draw_lines)(axes, panel)
        axes.set_ylabel(panel.quantity)
    if panel.has_names:
        axes.set_xticks(range(len(panel.axis)), [literal(name) for name in panel.axis], rotation=90, fontsize=7)
        axes.set_xlim(-0.5, max(panel.room, len(panel.axis)) - 0.5)
    axes.set_xlabel(literal(terms.axis_titles[panel.mode]))


def wrapped(panel: Panel) -> Iterator[Panel]:
    """A heat map has no place for intervals."""
    length, bars = len(panel.axis), panel.values.size
    if not panel.has_names or (length <= NAMES_IN_PANEL and bars <= BARS_IN_PANEL):
        yield panel
        return
    is_heat_map = bars > BARS_IN_ROW and panel.bounds is None
    most = NAMES_IN_ROW if is_heat_map else max(1, min(NAMES_IN_ROW, BARS_IN_ROW // len(panel.series)))
    room = math.ceil(length / math.ceil(length / most))
    for rows in (slice(first, first + room) for first in range(0, length, room)):
        bounds = None if panel.bounds is None else panel.bounds[:, rows]
        yield replace(
            panel, axis=panel.axis[rows], values=panel.values[rows], bounds=bounds, room=room, is_heat_map=is_heat_map
        )


def list_panels(terms: Terms, is_complex: bool) -> Iterator[Panel]:
    of_complex: dict[str, Any] = {"Real part": np.real, "Imaginary part": np.imag}
    for mode, groups in enumerate(terms.columns):
        series = [number for number, group in enumerate(groups) for _ in group.T]
        parts = of_complex if is_complex else {terms.quantities[mode]: np.real}
        for quantity, part in parts.items() if series else ():
            bounds = part(terms.intervals[mode]) if mode in terms.intervals else None
            yield from wrapped(Panel(mode, terms.axes[mode], part(np.hstack(groups)), series, bounds, quantity))


def label_inches(axes: Sequence[Array]) -> float:
    """What the longest name takes under a panel."""
    return LETTER_INCHES * max((len(name) for axis in axes if axis.dtype.kind == "U" for name in axis), default=0)


def row_inches(row: Sequence[Panel]) -> float:
    drawn = 0.6 + 0.16 * len(row[0].series) if row[0].is_heat_map else 2
    return drawn + label_inches([panel.axis for panel in row])


def legend_lines(series_count: int, length: int) -> list[Line2D]:
    """As they look in a mode of that length."""
    unseen = Figure().add_subplot()
    return [draw_series(unseen, np.zeros(length), np.zeros(length), series) for series in range(series_count)]


def plot_factors(source: Source, settings: Settings) -> Figure:
    terms = read_terms(source, settings)
    is_complex = any(np.iscomplexobj(groups[0]) for groups in terms.columns)
    panels = list(list_panels(terms, is_complex))
    narrow = [panel for panel in panels if not panel.room]
    columns = 2 if is_complex or len(narrow) in (2, 4) else min(3, len(narrow)) or 1
    rows = [narrow[first : first + columns] for first in range(0, len(narrow), columns)]
    rows += [[panel] for panel in panels if panel.room]
    heights = [row_inches(row) for row in rows]
    figure = Picture(figsize=settings.size or (7, sum(heights)), layout="constrained")
    if settings.title:
        figure.suptitle(literal(settings.title))
    strips = figure.subfigures(len(rows), squeeze=False, height_ratios=heights)[:, 0] if len(rows) > 1 else [figure]
    for strip, row in zip(strips, rows, strict=True):
        for place, panel in enumerate(row):
            draw_panel(axes := strip.add_subplot(1, 1 if panel.room else columns, place + 1), panel, terms)
            # On a scale of its own, an imaginary part of rounding errors would look like a result.
            if is_complex and place:
                axes.sharey(strip.axes[0])
                strip.axes[0].autoscale(axis="y")
    if not all(panel.is_heat_map for panel in panels):
        add_legend(figure, legend_lines(len(terms.names), min(map(len, terms.axes))), terms.names, terms.caption)
    return figure
