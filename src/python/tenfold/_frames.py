"""pandas objects, as the long tables and the matrices that their files would be."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold._arrays import Described, frame_values
from tenfold._coordinates import describe_mode
from tenfold._datasets import mode_of_variables
from tenfold._display import printable
from tenfold._library import Array, Summary
from tenfold._options import names_in

# Columns of numbers that list under this share of their combinations could as well be a matrix of counts.
LEAST_LISTED_SHARE = 0.05


@dataclass
class LongTable:
    """Its indices count each mode's labels as they stand in the description, which may not be in order yet."""

    indices: Array
    values: Array
    description: Summary
    # Makes an object like the one that was read, with other values for the entries.
    restore: Callable[[Array], Any]


def is_number(label: Any) -> bool:
    try:
        return not isinstance(label, bool) and math.isfinite(float(label))
    except (TypeError, ValueError):
        return False


def holds_row_numbers(name: Any) -> bool:
    return str(name).startswith("Unnamed: ")


def holds_numbers(column: Any) -> bool:
    return column.dtype.kind in "biufc"


def looks_like_labels(column: Any) -> bool:
    return not holds_numbers(column) or 2 * column.nunique() <= len(column)


def number_labels(name: Any, column: Any) -> tuple[Array, Summary]:
    """Numbers, times and ordered categories have an order of their own. The library finds that of texts."""
    import pandas

    labels = pandas.Index(column)
    if isinstance(labels, pandas.CategoricalIndex) and not labels.ordered:
        labels = pandas.Index(np.asarray(labels))
    is_text = labels.inferred_type in ("string", "bytes", "mixed", "mixed-integer")
    if labels.hasnans:
        raise ValueError(f"in the column {name!r}, a label is missing; every row needs one for each mode")
    codes, distinct = pandas.factorize(labels.astype(str) if is_text else labels, sort=not is_text)
    return codes, describe_mode(name, distinct) | ({"is_unordered": True} if is_text else {})


def long_table(frame: Any, by_row: list[tuple[Any, Any]], columns: list[Any] | None) -> LongTable:
    """The named columns are variables. With None, all are, and their labels are more modes."""
    block = frame if columns is None else frame[columns]
    rows, width = block.shape
    if not rows or not width:
        raise ValueError("the table is empty")
    numbered = [number_labels(name, column) for name, column in by_row]
    indices = [np.repeat(codes, width) for codes, _ in numbered]
    description: Summary = {"modes": [mode for _, mode in numbered]}
    for level in range(block.columns.nlevels if columns is None else 0):
        codes, mode = number_labels(block.columns.names[level], block.columns.get_level_values(level))
        indices.append(np.tile(codes, rows))
        description["modes"].append(mode)
    if columns is not None:
        description["variables"] = [{"name": str(name)} for name in columns]
    if columns is not None and width > 1:
        indices.insert(0, np.tile(np.arange(width), rows))
        description["modes"].insert(0, mode_of_variables(columns))

    def restore(values: Array) -> Any:
        result = frame.copy()
        result[block.columns] = values.reshape(rows, width)
        return result

    return LongTable(np.stack(indices, 1), frame_values(block).ravel(), description, restore)


def check_no_repeats(table: LongTable) -> None:
    import pandas

    is_repeated = pandas.DataFrame(table.indices).duplicated().to_numpy()
    if is_repeated.any():
        place = zip(table.description["modes"], table.indices[is_repeated.argmax()], strict=True)
        labels = ", ".join(f"{mode.get('name', 'label')} {mode['labels'][index]}" for mode, index in place)
        raise ValueError(
            f"the table repeats a combination ({printable(labels)}); keep one, or add a mode that tells them apart"
        )


def read_matrix(frame: Any, has_label_column: bool) -> Described:
    block = frame.set_index(frame.columns[0]) if has_label_column else frame
    modes = []
    for axis in block.axes:
        is_plain = type(axis).__name__ == "RangeIndex" and axis.name is None and (axis.start, axis.step) == (0, 1)
        modes.append(describe_mode(None if holds_row_numbers(axis.name) else axis.name, None if is_plain else axis))

    def restore(values: Array) -> Any:
        result = frame.copy()
        result[block.columns] = values
        return result

    return Described(frame_values(block), {"modes": modes}, restore)


def levels_of(frame: Any) -> list[tuple[Any, Any]]:
    return [(name, frame.index.get_level_values(level)) for level, name in enumerate(frame.index.names)]


def find_columns(keyword: str, asked: Any, among: list[Any]) -> list[Any]:
    names = [asked] if isinstance(asked, str) and asked in among else names_in(asked)
    for name in names:
        if name not in among:
            raise ValueError(f"the table has no column {name!r}; choose with {keyword}= among {among}")
    return names


def read_named_columns(frame: Any, modes: Any, values: list[Any] | None) -> LongTable:
    every = dict(levels_of(frame)) | {name: frame[name] for name in frame.columns}
    names = find_columns("modes", modes, [name for name in every if name is not None])
    others = [name for name in frame.columns if name not in names and not holds_row_numbers(name)]
    if not others or set(names) & set(values or ()):
        raise ValueError("modes= must leave the table a column for the values")
    table = long_table(frame, [(name, every[name]) for name in names], values or others[-1:])
    if not values and (rivals := [name for name in others[:-1] if holds_numbers(frame[name])]):
        note = f"the values are taken from the column {others[-1]}, and not from {rivals[-1]}; dataset= chooses"
        table.description["warnings"] = [note]
    return table


def refuse_doubt(frame: Any) -> ValueError:
    return ValueError(
        f"the columns {list(frame.columns)[:20]} could be modes or values, or rows repeat. For a long table, "
        "name the first with modes= and the second with dataset=; for a matrix, pass its to_numpy()"
    )


def read_flat_frame(frame: Any, values: list[Any] | None) -> LongTable | Described:
    leading = [
        name
        for name in (frame.columns if values else frame.columns[:-1])
        if name not in (values or ()) and not holds_row_numbers(name)
    ]
    by_row = [(name, frame[name]) for name in leading]
    if frame.index.name is not None and not frame.index.is_unique:
        by_row = levels_of(frame) + by_row
    are_labels = [looks_like_labels(column) for _, column in by_row]
    if not values and not any(are_labels):
        return read_matrix(frame, has_label_column=holds_row_numbers(frame.columns[0]))
    is_sure = values or not any(holds_numbers(column) for _, column in by_row)
    places = math.prod(column.nunique() for _, column in by_row)
    if not by_row or not (is_sure or all(are_labels) and LEAST_LISTED_SHARE * places <= len(frame) <= places):
        raise refuse_doubt(frame)
    return long_table(frame, by_row, values or list(frame.columns[-1:]))


def read_data_frame(frame: Any, modes: Any, dataset: Any) -> LongTable | Described:
    if frame.empty or not frame.columns.is_unique:
        raise ValueError("the table is empty" if frame.empty else "the table has two columns with one name")
    values = None if dataset is None else find_columns("dataset", dataset, list(frame.columns))
    if modes is not None:
        return read_named_columns(frame, modes, values)
    columns = frame.columns
    has_mode_across = not values and (columns.nlevels > 1 or columns.name is not None or all(map(is_number, columns)))
    if frame.index.nlevels > 1 or columns.nlevels > 1:
        if not values and not has_mode_across and any(looks_like_labels(frame[name]) for name in columns[:-1]):
            raise refuse_doubt(frame)
        return long_table(frame, levels_of(frame), None if has_mode_across else values or list(columns))
    if has_mode_across or (not values and len(columns) > 2 and all(map(is_number, columns[1:]))):
        return read_matrix(frame, has_label_column=not has_mode_across)
    return read_flat_frame(frame, values)


def read_frame(given: Any, modes: Any, dataset: Any) -> LongTable | Described:
    if not hasattr(given, "to_frame") and not hasattr(given, "columns"):
        raise ValueError(f"a {type(given).__name__} is no tensor; pass a DataFrame or a Series")
    if given.ndim == 2:
        return read_data_frame(given, modes, dataset)
    frame = given.to_frame("value" if given.name is None else str(given.name))
    table = read_data_frame(frame, modes, list(frame.columns)) if frame.index.nlevels > 1 else None
    if not isinstance(table, LongTable):
        raise ValueError("a Series needs an index with a level for each mode")
    return LongTable(
        table.indices, table.values, table.description, lambda values: type(given)(values, given.index, name=given.name)
    )
