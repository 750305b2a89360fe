"""Each term as a map over two modes, beside its profile along each of the others."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tenfold.plot.drawing import literal, new_panels, place_along
from tenfold.plot.factors import Panel, draw_panel, label_inches
from tenfold.plot.reading import Array, Refusal, Source
from tenfold.plot.settings import Settings
from tenfold.plot.terms import Terms, is_ll1, read_terms


def map_and_profiles(terms: Terms, r: int, modes: Sequence[int]) -> tuple[Array, dict[int, Array]]:
    """A profile that is mostly negative changes its sign together with the map."""
    core = np.moveaxis(terms.cores[r], modes, (0, 1))
    if core.size != core.shape[0] * core.shape[1]:
        raise Refusal(f"{terms.names[r]} is not a map over modes {modes[0]} and {modes[1]} times one profile")
    values = terms.columns[modes[0]][r] @ core.reshape(core.shape[:2]) @ terms.columns[modes[1]][r].T
    profiles = {mode: groups[r] for mode, groups in enumerate(terms.columns) if mode not in modes}
    if any(map(np.iscomplexobj, (values, *profiles.values()))):
        return np.abs(values), {mode: np.abs(profile) for mode, profile in profiles.items()}
    signs = {mode: -1 if np.sum(profile * np.abs(profile)) < 0 else 1 for mode, profile in profiles.items()}
    return values * np.prod(list(signs.values())), {mode: signs[mode] * profiles[mode] for mode in profiles}


def draw_map(panel: Axes, y_axis: Array, x_axis: Array, values: Array, as_contours: bool) -> None:
    """Values of both signs get colours that meet at zero."""
    x, y = place_along(panel.xaxis, x_axis), place_along(panel.yaxis, y_axis)
    largest = np.abs(values).max() or 1
    has_both_signs = values.min() < -0.1 * largest
    least = -largest if has_both_signs else min(0, values.min())
    colours = {"cmap": "RdBu_r" if has_both_signs else "viridis", "vmin": least, "vmax": largest}
    if as_contours and min(values.shape) > 1:
        drawn = panel.contourf(x, y, values, np.linspace(least, largest, 14), **colours)
    else:
        drawn = panel.pcolormesh(x, y, values, shading="nearest", rasterized=True, **colours)
        if np.array_equal(y_axis, np.arange(len(y))):  # as an image is shown
            panel.invert_yaxis()
    panel.figure.colorbar(drawn, ax=panel, ticks=MaxNLocator(4), pad=0.02).outline.set_visible(False)


def plot_maps(source: Source, settings: Settings) -> Figure:
    terms = read_terms(source, settings)
    order = len(terms.axes)
    are_images = is_ll1(source)
    modes = list(settings.modes or ((0, 1) if are_images else (order - 2, order - 1)))
    if terms.slice_starts is not None or not terms.cores:
        raise Refusal("a Tucker model has no terms to map, and a model of several parts has them only in each part")
    if len(modes) != 2 or modes[0] == modes[1] or not all(0 <= mode < order for mode in modes):
        raise Refusal(f"--modes needs two different modes, from 0 to {order - 1}")
    each = order - 1
    columns = each * max(1, min(len(terms.names), 4 // each))
    figure, panels = new_panels(settings, each * len(terms.names), columns, 1.6 + label_inches(terms.axes))
    for r, name in enumerate(terms.names):
        values, profiles = map_and_profiles(terms, r, modes)
        map_panel, *profile_panels = panels[r * each : (r + 1) * each]
        draw_map(map_panel, terms.axes[modes[0]], terms.axes[modes[1]], values, not are_images)
        map_panel.set_title(literal(name), loc="left", fontsize=8)
        map_panel.set(ylabel=literal(terms.axis_titles[modes[0]]), xlabel=literal(terms.axis_titles[modes[1]]))
        for panel, (mode, profile) in zip(profile_panels, profiles.items(), strict=True):
            draw_panel(panel, Panel(mode, terms.axes[mode], profile, [0] * profile.shape[1], None, ""), terms)
            if terms.axes[mode].dtype.kind != "U":
                panel.locator_params("x", nbins=4)
            panel.set_ylabel("Magnitude" if np.iscomplexobj(terms.columns[mode][r]) else "Loading")
    if terms.caption:
        figure.supxlabel(terms.caption, fontsize=8)
    return figure
