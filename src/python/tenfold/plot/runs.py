"""What a summary holds: a fit's convergence, and the table of ranks."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tenfold.plot.drawing import (
    COLOURS,
    GUIDE,
    add_legend,
    choose_y_scale,
    count_along,
    draw_series,
    file_labels,
    new_panels,
)
from tenfold.plot.reading import Array, Source, about, column, read_summary
from tenfold.plot.settings import Settings

SCORE_TITLES = {"agreement": "Agreement of the starts", "split_half": "Match of the halves"}


def plot_convergence(sources: Sequence[Source], settings: Settings) -> Figure:
    figure, (panel,) = new_panels(settings, 1, 1)
    lengths = []
    for series, path in enumerate(sources):
        with about(path):
            history = np.array(read_summary(path)["history"], float, ndmin=1)
            if history.size == 0:
                raise ValueError("its run made no iterations")
        draw_series(panel, np.arange(1, len(history) + 1), history, series)
        lengths.append(len(history))
    choose_y_scale(panel)
    if max(lengths) > max(100, 20 * min(lengths)):
        panel.set_xscale("log")
        panel.xaxis.set_major_formatter("{x:g}")
    else:
        count_along(panel.xaxis)
    panel.set(xlabel="Iteration", ylabel="Relative error")
    if len(sources) > 1 or settings.labels:
        add_legend(figure, panel.lines, file_labels(sources, settings))
    return figure


def draw_consistency(panel: Axes, ranks: Array, percent: Array) -> None:
    """It has no lower bound, so what is negative becomes an arrowhead at zero."""
    draw_series(panel, ranks, np.maximum(percent, 0), 0, markevery=list(percent >= 0))
    if np.any(percent < 0):
        below = ranks[percent < 0]
        panel.plot(below, np.zeros(len(below)), "v", color=COLOURS[0], markerfacecolor="white", label="Below zero")
    panel.set(ylabel="Core consistency (%)", ylim=(-5, 105))


def plot_rank(source: Source, settings: Settings) -> Figure:
    with about(source):
        summary = read_summary(source)
        rows = summary["candidates"]
        if not rows:
            raise ValueError("its run finished no rank")
        ranks, errors, consistency = (column(rows, key) for key in ("rank", "relative_error", "core_consistency"))
        scores = {title: column([{key: None, **row} for row in rows], key) for key, title in SCORE_TITLES.items()}
        suggested = int(summary["suggested"])
    scores = {title: values for title, values in scores.items() if not np.all(np.isnan(values))}
    figure, panels = new_panels(settings, 2 + len(scores), 3 if len(scores) == 1 else 2)
    draw_series(panels[0], ranks, errors, 0)
    choose_y_scale(panels[0])
    panels[0].set_ylabel("Relative error")
    draw_consistency(panels[1], ranks, consistency)
    for panel, (title, values) in zip(panels[2:], scores.items(), strict=True):
        draw_series(panel, ranks, values, 0)
        panel.set(ylabel=title, ylim=(-0.05, 1.05))
    for panel in panels:
        panel.axvline(suggested, label=f"Suggested rank, {suggested}", **GUIDE)
        panel.set(xlabel="Rank", xlim=(ranks.min() - 0.5, ranks.max() + 0.5))
        count_along(panel.xaxis, intervals=10)
    add_legend(figure, *panels[1].get_legend_handles_labels())
    return figure
