"""A model's loadings as a long pandas table."""

from typing import Any

import numpy as np
import pandas

from tenfold._coordinates import restore_labels
from tenfold._library import Summary


def labels_of(mode: Summary, length: int, was_object: bool) -> Any:
    for known in mode, mode.get("auxiliary", {}):
        if len(known.get("labels", ())) == length:
            return pandas.Index(restore_labels(known, was_object)[0])
    return pandas.RangeIndex(length)


def frame_of_mode(model: Any, number: int) -> Any:
    mode, factor = model._modes[number], model.factors[number]
    component, index = np.indices(factor.T.shape).reshape(2, -1)
    labels = labels_of(mode, len(factor), "python" in model._meta or "dtype" in mode)
    columns = {"mode": mode.get("name", number), "index": index, "label": labels.astype(object)[index]}
    if hasattr(model, "blocks"):
        columns["term"] = np.repeat(range(len(model.blocks)), [block[number] for block in model.blocks])[component]
    columns |= {"component": component, "loading": factor[index, component]}
    if model.intervals:
        bounds = model.intervals.get(number, np.full((2, *factor.shape), np.nan))
        columns |= {"lower": bounds[0][index, component], "upper": bounds[1][index, component]}
    if hasattr(model, "weights"):
        columns["weight"] = model.weights[component]
    return pandas.DataFrame(columns)


def frame_of(model: Any) -> Any:
    return pandas.concat([frame_of_mode(model, number) for number in range(model.ndim)], ignore_index=True)
