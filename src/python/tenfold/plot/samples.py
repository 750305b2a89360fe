"""A mode's indices as points: their scores against each other, and their residuals against their leverage."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tenfold.plot.drawing import COLOURS, GUIDE, literal, new_panels
from tenfold.plot.reading import Array, Refusal, Source, about, read_summary
from tenfold.plot.settings import Settings
from tenfold.plot.terms import given_ticks, read_terms

MOST_NAMED_POINTS = 30
POINTS_FOR_SMALL_DOTS = 300


def draw_points(panel: Axes, x: Array, y: Array, colour: str = COLOURS[0], marker: str = "o") -> None:
    are_many = len(x) > POINTS_FOR_SMALL_DOTS
    panel.plot(x, y, marker, color=colour, markersize=1.5 if are_many else 3.5, rasterized=are_many)
    panel.margins(0.1)


def name_points(panel: Axes, x: Array, y: Array, names: Array, chosen: Iterable[int]) -> None:
    for i in chosen:
        name = f"{names[i]:g}" if names.dtype.kind == "f" else names[i]
        panel.annotate(literal(name), (x[i], y[i]), xytext=(3, 2), textcoords="offset points", fontsize=6)


def plot_scores(source: Source, settings: Settings) -> Figure:
    terms = read_terms(source, settings, usual_count=3)
    if not 0 <= settings.mode < len(terms.axes):
        raise Refusal(f"--mode: there is no mode {settings.mode}; the model has modes 0 to {len(terms.axes) - 1}")
    scores, names = terms.columns[settings.mode], terms.axes[settings.mode]
    if len(scores) < 2 or any(group.shape[1] != 1 or np.iscomplexobj(group) for group in scores):
        raise Refusal(f"scores need at least two real components, each with one column in mode {settings.mode}")
    pairs = list(combinations(range(len(scores)), 2))
    figure, panels = new_panels(settings, len(pairs), min(3, len(pairs)))
    for panel, (a, b) in zip(panels, pairs, strict=True):
        x, y = scores[a][:, 0], scores[b][:, 0]
        draw_points(panel, x, y)
        distances = np.hypot(*((values - np.median(values)) / (values.std() or 1) for values in (x, y)))
        named = len(x) if len(x) <= MOST_NAMED_POINTS else 5  # the farthest from the middle
        name_points(panel, x, y, names, np.argsort(-distances)[:named])
        panel.set(xlabel=literal(terms.names[a]), ylabel=literal(terms.names[b]))
    return figure


def plot_outliers(source: Source, settings: Settings) -> Figure:
    with about(source):
        summary = read_summary(source)
        if "leverage" not in summary:
            raise ValueError("is not what `tenfold compare MODEL X --by MODE --json` prints")
        leverage, residuals = (np.array(summary[key], float) for key in ("leverage", "slice_residuals"))
        is_outlier = np.isin(np.arange(len(leverage)), summary["outliers"])
        ticks = settings.ticks.get(summary["by"], summary.get("labels", range(len(leverage))))
        figure, (panel,) = new_panels(settings, 1, 1)
        draw_points(panel, leverage[~is_outlier], residuals[~is_outlier])
    draw_points(panel, leverage[is_outlier], residuals[is_outlier], COLOURS[1], "D")
    strength = np.maximum(leverage / (leverage.max() or 1), residuals / (residuals.max() or 1))
    named = [i for i in np.argsort(-strength) if is_outlier[i]][:MOST_NAMED_POINTS]
    name_points(panel, leverage, residuals, given_ticks(ticks, len(leverage)), named)
    panel.axvline(leverage.mean(), **GUIDE)
    panel.axhline(residuals.mean(), **GUIDE)
    panel.set(xlabel="Leverage", ylabel="Residual sum of squares", xlim=(0, None), ylim=(0, None))
    return figure
