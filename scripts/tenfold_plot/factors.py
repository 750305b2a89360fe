"""A model's factors, mode by mode."""

import argparse
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tenfold_plot.drawing import (
    COLOURS,
    LETTER_INCHES,
    add_legend,
    by_mode,
    count_along_x,
    draw_series,
    labels_for,
    literal,
    mode_names,
    new_panels,
)
from tenfold_plot.reading import Array, Model, Refusal, numbered, open_model, read_ticks, remembered_modes


def series_of(model: Model, factors: Sequence[Array]) -> tuple[list[str], list[list[Array]]]:
    """The legend's entries, and for each its columns in every mode. A block term has several, and they share a look."""
    if any(factor.ndim != 2 or factor.size == 0 or factor.dtype.kind not in "biufc" for factor in factors):
        raise ValueError("a factor is not a matrix of numbers")
    widths = [factor.shape[1] for factor in factors]
    if cores := numbered(model, "core"):
        ranks = [core.shape + (1,) * (len(factors) - core.ndim) for core in cores]
        names = [f"Term {r} ({'×'.join(map(str, shape))})" for r, shape in enumerate(ranks)]
    else:
        ranks = [(1,) * len(factors)] * max(widths)
        names = [f"{'Column' if 'core' in set(model) else 'Component'} {r}" for r in range(len(ranks))]
    ends = np.cumsum(ranks, axis=0)
    if "core" not in set(model) and list(ends[-1]) != widths:
        raise ValueError(f"its factors have {widths} columns, and its terms call for {ends[-1].tolist()}")
    return names, [np.split(factor, ends[:-1, mode], axis=1) for mode, factor in enumerate(factors)]


def mode_axes(args: argparse.Namespace, lengths: Sequence[int], remembered: Sequence[Mapping[str, Any]]) -> list[Array]:
    axes: list[Array] = [np.arange(length) for length in lengths]
    for mode, known in enumerate(remembered[: len(lengths)]):
        if len(known.get("labels", ())) == lengths[mode]:
            axes[mode] = np.array([math.nan if label is None else label for label in known["labels"]])
    ranges = by_mode("--range", args.range, len(lengths))
    for mode, (first, last) in ranges.items():
        axes[mode] = np.linspace(first, last, lengths[mode])
    for mode, path in by_mode("--ticks", args.ticks, len(lengths)).items():
        if mode in ranges:
            raise Refusal(f"mode {mode} has both --range and --ticks")
        axes[mode] = read_ticks(Path(path), lengths[mode])
    return axes


def units_of(args: argparse.Namespace, order: int, remembered: Sequence[Mapping[str, Any]]) -> list[str]:
    """In brackets, for each mode whose axis is the remembered one."""
    replaced = {*by_mode("--range", args.range, order), *by_mode("--ticks", args.ticks, order)}
    known = {mode: dict(facts.get("attributes", {})).get("units") for mode, facts in enumerate(remembered)}
    return [f" ({known[mode]})" if known.get(mode) and mode not in replaced else "" for mode in range(order)]


def draw_factor(panel: Axes, axis: Array, groups: Sequence[Array]) -> None:
    is_named = axis.dtype.kind == "U"
    x = np.arange(len(axis)) if is_named else axis
    panel.axhline(0, color="0.85", linewidth=0.6, zorder=0)
    for series, columns in enumerate(groups):
        for values in columns.T:
            draw_series(panel, x, values, series)
    if is_named:
        step = math.ceil(len(x) / 16)
        panel.set_xticks(x[::step], [literal(name) for name in axis[::step]], rotation=90)
    elif np.all(x == np.round(x)):
        count_along_x(panel)


def legend_lines(series_count: int, length: int) -> list[Line2D]:
    """As they look in a mode of that length."""
    unseen = Figure().add_subplot()
    return [draw_series(unseen, np.zeros(length), np.zeros(length), series) for series in range(series_count)]


def plot_factors(args: argparse.Namespace) -> Figure:
    with open_model(args.file) as model:
        factors = numbered(model, "factor")
        names, groups = series_of(model, factors)
        remembered = remembered_modes(model)
    chosen = args.components or range(min(len(names), len(COLOURS)))
    if max(chosen) >= len(names):
        raise Refusal(f"--components: there is no {max(chosen)}; the model has 0 to {len(names) - 1}")

    order = len(factors)
    is_complex = any(np.iscomplexobj(factor) for factor in factors)
    parts: dict[str, Any] = {"Real part": np.real, "Imaginary part": np.imag} if is_complex else {"Loading": np.real}
    axes = mode_axes(args, [len(factor) for factor in factors], remembered)
    units = units_of(args, order, remembered)
    letters = max((len(name) for axis in axes if axis.dtype.kind == "U" for name in axis), default=0)
    columns = 2 if is_complex or order in (2, 4) else 3
    figure, panels = new_panels(args, order * len(parts), columns, 2 + LETTER_INCHES * letters)
    for mode, mode_name in enumerate(mode_names(args, order, remembered)):
        for place, (part_name, part) in enumerate(parts.items(), mode * len(parts)):
            draw_factor(panels[place], axes[mode], [part(groups[mode][r]) for r in chosen])
            panels[place].set(xlabel=literal(mode_name + units[mode]), ylabel=part_name)
        if is_complex:  # on a scale of its own, an imaginary part of rounding errors would look like a result
            panels[2 * mode + 1].sharey(panels[2 * mode])
            panels[2 * mode].autoscale(axis="y")
    figure.align_ylabels()

    title = f"The first {len(chosen)} of {len(names)}" if len(chosen) < len(names) and not args.components else None
    add_legend(
        figure, legend_lines(len(chosen), min(map(len, axes))), labels_for(args, [names[r] for r in chosen]), title
    )
    return figure
