"""What a summary holds: a fit's convergence, and the table of ranks."""

from collections.abc import Mapping, Sequence
from typing import Any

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
    summaries = []
    for path in sources:
        with about(path):
            summaries.append(read_summary(path))
    has_loss = all("deviance_history" in summary for summary in summaries)
    for series, (path, summary) in enumerate(zip(sources, summaries, strict=True)):
        with about(path):
            history = np.array(summary["deviance_history" if has_loss else "history"], float, ndmin=1)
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
    panel.set(xlabel="Iteration", ylabel="Deviance" if has_loss else "Relative error")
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


def draw_errors(panel: Axes, places: Array, table: Mapping[str, Array]) -> None:
    """The held-out deviance is a sum over the same entries as the fitted one."""
    key = "deviance" if "deviance" in table else "relative_error"
    held_out = table.get("held_out_deviance" if key == "deviance" else "held_out_error")
    draw_series(panel, places, table[key], 0, label="Fitted" if held_out is not None else None)
    if held_out is not None:
        draw_series(panel, places, held_out, 1, label="Held out")
    if key == "relative_error" and "held_out_spread" in table:
        panel.errorbar(places, held_out, table["held_out_spread"], fmt="none", ecolor=COLOURS[1], linewidth=0.7)
    if np.any(marked := table.get("degenerate", np.zeros(1)) == 1):
        panel.plot(places[marked], table[key][marked], "x", color="black", markersize=6, label="Degenerate")
    choose_y_scale(panel)
    panel.set_ylabel("Deviance" if key == "deviance" else "Relative error")


def size_name(size: Any, key: str) -> str:
    return ("×" if key == "ranks" else "+").join(map(str, np.ravel(size)))


def plot_rank(source: Source, settings: Settings) -> Figure:
    with about(source):
        summary = read_summary(source)
        rows = summary["candidates"]
        if not rows:
            raise ValueError("its run finished no rank")
        key = next((key for key in ("ranks", "blocks") if key in rows[0]), "rank")
        rows = sorted(rows, key=lambda row: (np.size(row[key]), np.sum(row[key])))
        names, suggested = [size_name(row[key], key) for row in rows], size_name(summary["suggested"], key)
        places = column(rows, key) if key == "rank" else np.arange(len(rows))
        guide = int(suggested) if key == "rank" else names.index(suggested)
        table = {
            name: column([{name: None, **row} for row in rows], name) for row in rows for name in row.keys() - {key}
        }
        table = {name: values for name, values in table.items() if not np.all(np.isnan(values))}
        signs = [name for name in ("core_consistency", *SCORE_TITLES) if name in table]
        figure, panels = new_panels(settings, 1 + len(signs), (1, 2, 3, 2)[len(signs)] if key == "rank" else 1)
        draw_errors(panels[0], places, table)
    for panel, name in zip(panels[1:], signs, strict=True):
        if name == "core_consistency":
            draw_consistency(panel, places, table[name])
        else:
            draw_series(panel, places, table[name], 0)
            panel.set(ylabel=SCORE_TITLES[name], ylim=(-0.05, 1.05))
    for panel in panels:
        panel.axvline(guide, label=f"Suggested {'rank' if key == 'rank' else 'size'}, {suggested}", **GUIDE)
        panel.set(xlabel=key.capitalize(), xlim=(places.min() - 0.5, places.max() + 0.5))
        count_along(panel.xaxis, intervals=10)
        if key != "rank":
            panel.set_xticks(places, names, rotation=90)
    entries = {text: line for panel in panels for line, text in zip(*panel.get_legend_handles_labels(), strict=True)}
    add_legend(figure, list(entries.values()), list(entries))
    return figure
