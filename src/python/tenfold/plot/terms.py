"""A model's terms and its modes' axes, as the pictures need them."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tenfold.plot.dates import as_dates
from tenfold.plot.drawing import COLOURS, by_mode, labels_for, mode_names
from tenfold.plot.reading import (
    Array,
    Model,
    Refusal,
    Source,
    meta_of,
    numbered,
    open_model,
    read_ticks,
    remembered_modes,
)
from tenfold.plot.settings import Settings


@dataclass
class Terms:
    """The chosen components, block terms or Tucker columns."""

    names: list[str]
    columns: list[list[Array]]  # by mode, and then by term
    cores: list[Array]  # a CP component's is its weight, and a Tucker model has none
    caption: str | None  # which says that others were left out
    axes: list[Array]
    axis_titles: list[str]
    intervals: dict[int, Array]  # by mode: the lower and the upper bounds, each with the chosen columns
    quantities: list[str]  # that the factors hold
    slice_starts: Array | None  # of a PARAFAC2 model's profiles, but the first, which mode 1 stacks


def is_ll1(source: Source) -> bool:
    with open_model(source) as model:
        shapes = [(*core.shape, 1, 1, 1)[:3] for core in numbered(model, "core")]
        return len(numbered(model, "factor")) == 3 and bool(shapes) and all(a == b and c == 1 for a, b, c in shapes)


def split_terms(model: Model, factors: Sequence[Array]) -> tuple[list[str], list[list[Array]], list[Array]]:
    if any(factor.ndim != 2 or factor.size == 0 or factor.dtype.kind not in "biufc" for factor in factors):
        raise ValueError("a factor is not a matrix of numbers")
    widths = [factor.shape[1] for factor in factors]
    ones = (1,) * len(factors)
    if cores := [core.reshape(core.shape + ones[core.ndim :]) for core in numbered(model, "core")]:
        ranks = [core.shape for core in cores]
        names = [f"Term {r} ({'×'.join(map(str, shape))})" for r, shape in enumerate(ranks)]
    else:
        ranks = [ones] * max(widths)
        names = [f"{'Column' if 'core' in set(model) else 'Component'} {r}" for r in range(len(ranks))]
        cores = list(model["weights"].reshape(-1, *ones)) if "weights" in set(model) else []
    ends = np.cumsum(ranks, axis=0)
    if "core" not in set(model) and list(ends[-1]) != widths:
        raise ValueError(f"its factors have {widths} columns, and its terms call for {ends[-1].tolist()}")
    return names, [np.split(factor, ends[:-1, mode], axis=1) for mode, factor in enumerate(factors)], cores


def given_ticks(ticks: Any, length: int) -> Array:
    if isinstance(ticks, str | os.PathLike):
        return read_ticks(Path(ticks), length)
    if len(ticks) != length:
        raise Refusal(f"there are {len(ticks)} ticks, and the mode has {length} entries")
    values = np.asarray(ticks)
    return values if values.dtype.kind in "iufM" else values.astype(str)


def mode_axes(settings: Settings, lengths: Sequence[int], remembered: Sequence[Mapping[str, Any]]) -> list[Array]:
    axes: list[Array] = [np.arange(length) for length in lengths]
    for mode, known in enumerate(remembered[: len(lengths)]):
        if len(known.get("labels", ())) == lengths[mode]:
            axes[mode] = np.array([math.nan if label is None else label for label in known["labels"]])
            dates = as_dates(axes[mode], known)
            axes[mode] = axes[mode] if dates is None else dates
    for mode, (first, last) in by_mode("--range", settings.ranges, len(lengths)).items():
        axes[mode] = np.linspace(first, last, lengths[mode])
    for mode, ticks in by_mode("--ticks", settings.ticks, len(lengths)).items():
        if mode in settings.ranges:
            raise Refusal(f"mode {mode} has both --range and --ticks")
        axes[mode] = given_ticks(ticks, lengths[mode])
    return axes


def axis_titles(settings: Settings, order: int, remembered: Sequence[Mapping[str, Any]]) -> list[str]:
    """With the units of each axis that is the remembered one."""
    titles = mode_names(settings, order, remembered)
    for mode, facts in enumerate(remembered[:order]):
        units = dict(facts.get("attributes", {})).get("units")
        is_dated = " since " in str(units) and as_dates(np.zeros(1), facts) is not None
        if units and not is_dated and mode not in {*settings.ranges, *settings.ticks}:
            titles[mode] += f" ({units})"
    return titles


def unstack_coupled(model: Model) -> Model:
    """A factor for each mode, and then one with the components' shares of each part."""
    meta = meta_of(model)
    if meta.get("kind") != "coupled":
        return model
    modes, parts = meta["structure"]["modes"], meta["structure"]["parts"]
    squares = (model["factor_0"] * model["weights"]) ** 2
    factors = np.split(model["factor_1"], np.cumsum([mode["length"] for mode in modes])[:-1])
    factors.append(squares / np.maximum(squares.sum(1, keepdims=True), np.finfo(float).tiny))
    of_parts = {"name": "Part", "quantity": "Share", "labels": [Path(part["name"]).name for part in parts]}
    unstacked = {f"factor_{mode}": factor for mode, factor in enumerate(factors)}
    return unstacked | {"meta": np.array(json.dumps({"modes": [*modes, of_parts]}))}


def read_terms(source: Source, settings: Settings, usual_count: int = len(COLOURS)) -> Terms:
    with open_model(source) as stored:
        model = unstack_coupled(stored)
        factors = numbered(model, "factor")
        lengths = meta_of(model).get("structure", {}).get("lengths") if len(factors) == 3 else None
        names, columns, cores = split_terms(model, factors)
        remembered = remembered_modes(model)
        bounded = [mode for mode in range(len(factors)) if {f"lower_{mode}", f"upper_{mode}"} <= set(model)]
        intervals = {mode: np.stack([model[f"lower_{mode}"], model[f"upper_{mode}"]]) for mode in bounded}
        has_link = meta_of(model).get("loss") == "bernoulli"
    chosen = settings.components or range(min(len(names), usual_count))
    if not 0 <= min(chosen) <= max(chosen) < len(names):
        raise Refusal(f"--components: there is no {max(chosen, key=abs)}; the model has 0 to {len(names) - 1}")
    axes = mode_axes(settings, [len(factor) for factor in factors], remembered)
    if lengths and (axes[1].dtype.kind == "U" or np.array_equal(axes[1], range(len(axes[1])))):
        axes[1] = np.concatenate([np.arange(length) for length in lengths])
    return Terms(
        list(labels_for(settings, [names[r] for r in chosen])),
        [[groups[r] for r in chosen] for groups in columns],
        [cores[r] for r in chosen if cores],
        f"The first {len(chosen)} of {len(names)}" if len(chosen) < len(names) and not settings.components else None,
        axes,
        axis_titles(settings, len(factors), remembered),
        {mode: bounds[:, :, list(chosen)] for mode, bounds in intervals.items()},
        [
            known.get("quantity", "Loading (log-odds)" if has_link else "Loading")
            for known in remembered or [{}] * len(factors)
        ],
        np.cumsum(lengths)[:-1] if lengths else None,
    )
