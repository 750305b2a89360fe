"""A Tucker model's singular values."""

import math

import numpy as np
from matplotlib.figure import Figure

from tenfold.plot.drawing import add_legend, choose_y_scale, count_along, draw_series, mode_names, new_panels
from tenfold.plot.reading import Array, Model, Source, numbered, open_model, remembered_modes
from tenfold.plot.settings import Settings


def spectra_of(model: Model) -> list[Array]:
    """The singular values of each unfolding of the model, over its norm. The factors may have any scaling."""
    if "core" not in set(model):
        raise ValueError("is not a Tucker model")
    factors, core = numbered(model, "factor"), model["core"]
    core = core.reshape(core.shape + (1,) * (len(factors) - core.ndim))
    if core.shape != tuple(factor.shape[-1] for factor in factors):
        raise ValueError("the shape of its core is not that of its factors' columns")
    for factor in factors:
        triangle = np.linalg.qr(factor.astype(np.result_type(factor, float)), mode="r")
        core = np.tensordot(core, triangle, (0, 1))  # each product sends its mode to the back
    if not 0 < np.abs(core).max() < math.inf:
        raise ValueError("the model is zero, or not finite")
    core /= np.abs(core).max()
    core /= np.linalg.norm(core)
    unfoldings = (np.moveaxis(core, mode, 0).reshape(length, -1) for mode, length in enumerate(core.shape))
    return [np.linalg.svd(unfolding, compute_uv=False) for unfolding in unfoldings]


def plot_spectra(source: Source, settings: Settings) -> Figure:
    with open_model(source) as model:
        spectra = spectra_of(model)
        remembered = remembered_modes(model)
    figure, (panel,) = new_panels(settings, 1, 1)
    for mode, values in enumerate(spectra):
        draw_series(panel, np.arange(1, len(values) + 1), values, mode)
    choose_y_scale(panel)
    count_along(panel.xaxis)
    panel.set(xlabel="Singular value number", ylabel="Relative singular value")
    add_legend(figure, panel.lines, mode_names(settings, len(spectra), remembered))
    return figure
