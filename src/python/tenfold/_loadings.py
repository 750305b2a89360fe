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


def with_slices(model: Any, number: int, columns: Summary) -> Summary:
    """Each slice has its own rows of mode 1."""
    if number != 1:
        return {"part": None} | columns
    lengths = model._meta["structure"]["lengths"]
    part = np.repeat(range(len(lengths)), lengths)[columns["index"]]
    own = columns["index"] - np.cumsum([0, *lengths])[part]
    names = labels_of(model._modes[0], len(lengths), "dtype" in model._modes[0]).astype(object)
    return {"part": names[part]} | columns | {"index": own} | ({} if model.labels[1] else {"label": own})


def frame_of_parts(model: Any) -> Any:
    """The loadings of a coupled model's parts are their weights."""
    weights = model.part_weights
    component, index = np.indices(weights.T.shape).reshape(2, -1)
    names = np.array([part["name"] for part in model._meta["structure"]["parts"]], object)
    columns = {"mode": "part", "index": index, "label": names[index], "component": component}
    return pandas.DataFrame(columns | {"loading": weights[index, component]})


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
    if model.kind == "parafac2":
        columns = with_slices(model, number, columns)
    return pandas.DataFrame(columns)


def frame_of(model: Any) -> Any:
    frames = [frame_of_mode(model, number) for number in range(model.ndim)]
    return pandas.concat([*frames, *([frame_of_parts(model)] if model.kind == "coupled" else [])], ignore_index=True)
