"""Pictures of models, summaries and scaling studies, for Model.plot and the program tenfold-plot."""

from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from tenfold.plot.drawing import STYLE
from tenfold.plot.factors import plot_factors
from tenfold.plot.maps import plot_maps
from tenfold.plot.reading import Refusal, Source
from tenfold.plot.runs import plot_convergence, plot_rank
from tenfold.plot.samples import plot_outliers, plot_scores
from tenfold.plot.scaling import plot_scaling
from tenfold.plot.settings import Settings
from tenfold.plot.spectra import plot_spectra
from tenfold.plot.terms import is_ll1

__all__ = ["Settings", "draw"]


def plot_factors_or_maps(source: Source, settings: Settings) -> Figure:
    """The single columns of an ll1 term mean nothing."""
    return (plot_maps if is_ll1(source) else plot_factors)(source, settings)


PICTURES: dict[str, Callable[[Any, Settings], Figure]] = {
    "factors": plot_factors_or_maps,
    "scores": plot_scores,
    "maps": plot_maps,
    "outliers": plot_outliers,
    "spectra": plot_spectra,
    "convergence": plot_convergence,
    "rank": plot_rank,
    "scaling": plot_scaling,
}
OF_SEVERAL_SOURCES = ("convergence", "scaling")


def draw(picture: str, *sources: Source, settings: Settings | None = None) -> Figure:
    """A source is a file's path, a summary, or a model's arrays by their names in a file."""
    if picture not in PICTURES:
        raise Refusal(f"there is no picture '{picture}'; there are: {', '.join(PICTURES)}")
    if len(sources) != 1 and not (sources and picture in OF_SEVERAL_SOURCES):
        raise Refusal(f"the picture '{picture}' cannot be made of {len(sources)} sources")
    with matplotlib.rc_context(STYLE):
        return PICTURES[picture](sources if picture in OF_SEVERAL_SOURCES else sources[0], settings or Settings())
