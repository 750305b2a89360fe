"""Speed-up, efficiency and phases in scaling studies."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from tenfold.plot.drawing import GUIDE, add_legend, draw_series, file_labels, new_panels
from tenfold.plot.reading import about, column
from tenfold.plot.settings import Settings


def draw_phases(panel: Axes, rows: Sequence[Mapping[str, str]]) -> None:
    phases = ("contraction", "solve", "communication")
    seconds = np.array([column(rows, f"{phase}_seconds") for phase in phases])
    shares = 100 * seconds / seconds.sum(axis=0)
    processes = column(rows, "processes")
    panel.stackplot(processes, shares, labels=[phase.capitalize() for phase in phases], colors=("0.85", "0.6", "0.3"))
    panel.set(ylabel="Share of the time (%)", ylim=(0, 100))
    panel.margins(x=0)


def plot_scaling(sources: Sequence[Path], settings: Settings) -> Figure:
    panel_count = 3 if len(sources) == 1 else 2
    figure, panels = new_panels(settings, panel_count, panel_count)
    lines, counts, studies = [], set[int](), set[str]()
    for series, path in enumerate(sources):
        with about(path), path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
            processes = column(rows, "processes")
            if len(rows) < 2:
                raise ValueError("a study needs two rows or more")
            if not (np.all(np.diff(processes) > 0) and 1 <= processes[0] <= processes[-1] < 2**31):
                raise ValueError("its process counts must be positive, and rise from row to row")
            (ideal,) = panels[0].plot(processes, processes / processes[0], **GUIDE)
            lines.append(draw_series(panels[0], processes, column(rows, "speedup"), series))
            draw_series(panels[1], processes, 100 * column(rows, "efficiency"), series)
            for panel in panels[2:]:
                draw_phases(panel, rows)
            counts.update(map(int, processes))
            studies.update(row["study"] for row in rows)

    panels[0].set_yscale("log", base=2)
    doublings = spaced([2**power for power in range((max(counts) // min(counts)).bit_length())])
    panels[0].set_yticks(doublings, map(str, doublings))
    panels[0].set_ylabel("Scaled speed-up" if studies == {"weak"} else "Speed-up")
    panels[1].axhline(100, **GUIDE)
    panels[1].set(ylabel="Efficiency (%)", ylim=(0, max(105, panels[1].get_ylim()[1])))
    ticks = spaced(sorted(counts))
    for panel in panels:
        panel.set_xscale("log", base=2)
        panel.set_xticks(ticks, map(str, ticks))
        panel.xaxis.set_minor_locator(NullLocator())
        panel.set_xlabel("Processes")
    areas, phases = panels[-1].get_legend_handles_labels()
    add_legend(figure, [*lines, ideal, *areas], [*file_labels(sources, settings), "Ideal", *phases])
    return figure


def spaced(counts: Sequence[int]) -> list[int]:
    """Those that have room for their labels on a logarithmic axis."""
    least_ratio = (counts[-1] / counts[0]) ** (len(str(counts[-1])) / 18)
    kept = [counts[0]]
    for processes in counts[1:]:
        if processes >= least_ratio * kept[-1]:
            kept.append(processes)
    return kept
