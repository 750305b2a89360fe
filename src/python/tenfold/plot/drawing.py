"""The look that all the pictures share."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from tenfold._display import printable
from tenfold.plot.reading import Array, Refusal, Source
from tenfold.plot.settings import Settings

# Okabe and Ito's colours, which the colour-blind tell apart. Markers and dashes do the same in grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^DvP<X"
DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1.2)))
GUIDE: dict[str, Any] = {"color": "0.6", "linewidth": 0.7, "linestyle": "--", "zorder": 1}
MOST_MARKED_POINTS = 20
LETTER_INCHES = 0.06
STYLE: dict[Any, Any] = {
    "axes.formatter.useoffset": False,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.wspace": 0.06,
    "figure.titlesize": 10,
    "font.size": 8,
    "legend.frameon": False,
    "legend.handlelength": 3,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.fonttype": "none",
    "text.usetex": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
}


class Picture(Figure):  # type: ignore[misc]
    """A figure that is saved in its own style and with its legend, and that a notebook shows without pyplot."""

    def savefig(self, *arguments: Any, **keywords: Any) -> None:
        with matplotlib.rc_context(STYLE):
            super().savefig(*arguments, **{"bbox_inches": "tight", "pad_inches": 0.04, "dpi": 300, **keywords})

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=120)
        return image.getvalue()


def literal(text: object) -> str:
    """Matplotlib would read what lies between dollar signs as a formula."""
    return printable(str(text)).replace("$", r"\$")


def new_panels(settings: Settings, panels: int, columns: int, row_inches: float = 2.1) -> tuple[Figure, list[Axes]]:
    """One panel fills a journal's column, and several its page."""
    rows = math.ceil(panels / columns)
    size = settings.size or ((3.4, 2.4) if panels == 1 else (7, row_inches * rows))
    figure = Picture(figsize=size, layout="constrained")
    if settings.title:
        figure.suptitle(literal(settings.title))
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(panels)]


def draw_series(panel: Axes, x: Array, y: Array, series: int, **overrides: Any) -> Line2D:
    lap, place = divmod(series, len(COLOURS))
    marker = MARKERS[place] if len(x) <= MOST_MARKED_POINTS else ""
    style = {"color": COLOURS[place], "marker": marker, "linestyle": DASHES[(place + lap) % len(DASHES)]}
    return panel.plot(x, y, **{**style, **overrides})[0]


def add_legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str], title: str | None = None) -> None:
    """Under the panels, where it hides nothing."""
    inches_each = 0.6 + LETTER_INCHES * max(map(len, labels))
    rows = math.ceil(len(labels) / max(1, figure.get_figwidth() // inches_each))
    placement = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": math.ceil(len(labels) / rows)}
    legend = figure.legend(handles, ["-"] * len(labels), title=title, borderaxespad=0, **placement)
    # Given to the constructor, a label that starts with an underscore would be dropped.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(literal(label))


def labels_for(settings: Settings, defaults: Sequence[str]) -> Sequence[str]:
    if settings.labels and len(settings.labels) != len(defaults):
        raise Refusal(f"--label is given {len(settings.labels)} times, and the legend has {len(defaults)} entries")
    return settings.labels or defaults


def file_labels(sources: Sequence[Source], settings: Settings) -> Sequence[str]:
    paths = [source if isinstance(source, Path) else Path(f"Run {r}") for r, source in enumerate(sources)]
    stems = [path.stem for path in paths]
    return labels_for(settings, stems if len(set(stems)) == len(stems) else [str(path) for path in paths])


def count_along(ruler: Axis, intervals: Any = "auto") -> None:
    ruler.set_major_locator(MaxNLocator(intervals, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def place_along(ruler: Axis, axis: Array) -> Array:
    """Marks a mode's numbers or names on one side of a panel, and returns their places."""
    if axis.dtype.kind == "U":
        step = math.ceil(len(axis) / 16)
        names = [literal(name) for name in axis[::step]]
        ruler.set_ticks(np.arange(len(axis))[::step], names, rotation=90 if ruler is ruler.axes.xaxis else 0)
        return np.arange(len(axis))
    if axis.dtype.kind == "M":
        ruler.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=6))
        ruler.set_major_formatter(ConciseDateFormatter(locator))
        return np.asarray(matplotlib.dates.date2num(axis))
    if np.all(axis == np.round(axis)):
        count_along(ruler)
    return axis


def choose_y_scale(panel: Axes) -> None:
    """Logarithmic where the values span more than a decade."""
    values = np.concatenate([np.asarray(line.get_ydata()) for line in panel.lines])
    positive = values[values > 0]
    span = positive.max() / positive.min() if positive.size else 1
    if span > 10:
        panel.set_yscale("log")
    if 10 < span < 1000:  # too few powers of ten to read the scale by
        panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 100 else (1, 3)))
        panel.yaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_minor_formatter(NullFormatter())


def by_mode(option: str, given: Mapping[int, Any], order: int) -> dict[int, Any]:
    for mode in given:
        if mode not in range(order):
            raise Refusal(f"{option}: there is no mode {mode}; the model has modes 0 to {order - 1}")
    return dict(given)


def mode_names(settings: Settings, order: int, remembered: Sequence[Mapping[str, Any]]) -> list[str]:
    names = {mode: str(known["name"]) for mode, known in enumerate(remembered) if "name" in known}
    names |= by_mode("--mode-name", settings.mode_names, order)
    return [names.get(mode, f"Mode {mode}") for mode in range(order)]
