"""A mode's indices as points: their scores against each other, and their residuals against their leverage."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from tenfold.plot.drawing import COLOURS, GUIDE, MARKERS, add_legend, literal, new_panels
from tenfold.plot.reading import Array, Refusal, Source, about, read_summary
from tenfold.plot.settings import Settings
from tenfold.plot.terms import given_ticks, read_terms

MOST_NAMED_POINTS = 30
NAMED_AMONG_MANY = 5  # the farthest from the middle
POINTS_FOR_SMALL_DOTS = 300
NAME_POINTS = 6
WAYS = ((1, 1), (-1, 1), (1, -1), (-1, -1))


def draw_points(panel: Axes, x: Array, y: Array, colour: str = COLOURS[0], marker: str = "o") -> None:
    are_many = len(x) > POINTS_FOR_SMALL_DOTS
    panel.plot(x, y, marker, color=colour, markersize=1.5 if are_many else 3.5, rasterized=are_many)
    panel.margins(0.1)


def as_name(label: Any) -> str:
    if isinstance(label, np.datetime64):
        return str(np.datetime_as_string(label, "auto"))
    return f"{label:g}" if isinstance(label, float) else str(label)


def members_of(settings: Settings, count: int) -> dict[str, Array]:
    """Which points each group has, in the order in which the groups first come."""
    groups = np.zeros(count) if settings.groups is None else given_ticks(settings.groups, count)
    names = np.array([as_name(group) for group in groups])
    if len(set(names)) > len(COLOURS) * len(MARKERS):
        raise Refusal(f"--groups: {len(set(names))} groups are too many to tell apart")
    return {name: names == name for name in dict.fromkeys(names)}


def name_points(panel: Axes, x: Array, y: Array, names: Array, chosen: Iterable[int]) -> None:
    """Each name takes the nearest place around its point that no earlier one has."""
    panel.autoscale_view()
    points = panel.transData.transform(np.column_stack([x, y])) * 72 / panel.figure.dpi
    taken: list[Bbox] = []
    for i in chosen:
        name = as_name(names[i])
        size = np.array([0.65 * len(name), 1.1]) * NAME_POINTS
        shifts = [np.array(way) * (size / 2 + gap) for gap in (1.5, 9, 17) for way in WAYS]
        boxes = [Bbox([points[i] + shift - size / 2, points[i] + shift + size / 2]) for shift in shifts]
        best = int(np.argmin([box.count_overlaps(taken) for box in boxes]))
        taken.append(boxes[best])
        line = {"arrowstyle": "-", "linewidth": 0.3, "shrinkA": 0, "shrinkB": 2} if best >= len(WAYS) else None
        look = {"fontsize": NAME_POINTS, "ha": "center", "va": "center", "arrowprops": line}
        panel.annotate(literal(name), (x[i], y[i]), shifts[best], textcoords="offset points", **look)


def plot_scores(source: Source, settings: Settings) -> Figure:
    terms = read_terms(source, settings, usual_count=3)
    if not 0 <= settings.mode < len(terms.axes):
        raise Refusal(f"--mode: there is no mode {settings.mode}; the model has modes 0 to {len(terms.axes) - 1}")
    scores, names = terms.columns[settings.mode], terms.axes[settings.mode]
    if len(scores) < 2 or any(group.shape[1] != 1 or np.iscomplexobj(group) for group in scores):
        raise Refusal(f"scores need at least two real components, each with one column in mode {settings.mode}")
    members = members_of(settings, len(names))
    pairs = list(combinations(range(len(scores)), 2))
    figure, panels = new_panels(settings, len(pairs), min(3, len(pairs)))
    for panel, (a, b) in zip(panels, pairs, strict=True):
        x, y = scores[a][:, 0], scores[b][:, 0]
        for number, chosen in enumerate(members.values()):
            lap, place = divmod(number, len(COLOURS))
            draw_points(panel, x[chosen], y[chosen], COLOURS[place], MARKERS[(place + lap) % len(MARKERS)])
        distances = np.hypot(*((values - np.median(values)) / (values.std() or 1) for values in (x, y)))
        named = len(x) if len(x) <= MOST_NAMED_POINTS else NAMED_AMONG_MANY
        name_points(panel, x, y, names, np.argsort(-distances)[:named])
        panel.set(xlabel=literal(terms.names[a]), ylabel=literal(terms.names[b]))
    if settings.groups is not None:
        add_legend(figure, panels[0].lines, list(members))
    return figure


def plot_outliers(source: Source, settings: Settings) -> Figure:
    with about(source):
        summary = read_summary(source)
        if "leverage" not in summary:
            raise ValueError(
                "is not what `tenfold compare MODEL X --by MODE --json` or `tenfold project --json` prints"
            )
        measure = "mean_deviance" if "slice_mean_deviances" in summary else "mean_square"
        leverage, residuals = (np.array(summary[key], float) for key in ("leverage", f"slice_{measure}s"))
        usual = summary.get("training", {})
        is_outlier = np.isin(np.arange(len(leverage)), summary["outliers"])
        ticks = settings.ticks.get(summary["by"], summary.get("labels", range(len(leverage))))
        figure, (panel,) = new_panels(settings, 1, 1)
        draw_points(panel, leverage[~is_outlier], residuals[~is_outlier])
    draw_points(panel, leverage[is_outlier], residuals[is_outlier], COLOURS[1], "D")
    strength = np.maximum(leverage / (leverage.max() or 1), np.nan_to_num(residuals) / (np.nanmax(residuals) or 1))
    named = [i for i in np.argsort(-strength) if is_outlier[i]][:MOST_NAMED_POINTS]
    panel.axvline(usual.get("mean_leverage") or leverage.mean(), **GUIDE)
    panel.axhline(usual.get(measure) or np.nanmean(residuals), **GUIDE)
    title = "Mean deviance" if measure == "mean_deviance" else "Mean squared residual"
    panel.set(xlabel="Leverage", ylabel=title, xlim=(0, None), ylim=(0, None))
    name_points(panel, leverage, residuals, given_ticks(ticks, len(leverage)), named)
    return figure
