"""What users pass as data of several parts: coupled tensors, and PARAFAC2's slices."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from tenfold._arrays import Described, is_from
from tenfold._contexts import Communicator, check_same_mpi, together
from tenfold._library import Handle, Summary, call
from tenfold._options import check_keywords, make_options, names_in, option_text
from tenfold._packing import ma
from tenfold._tensors import (
    Argument,
    Beside,
    Dense,
    Entries,
    Files,
    Sparse,
    as_entries,
    check_alike,
    index_rows,
    is_path,
    prepare_call,
    read_argument,
    read_object,
)
from tenfold._weights import weights_in_a_file


def match_columns(number: int, given: Described, rows: Summary, columns: Summary) -> Described:
    """By their mode's name and their labels."""
    values, modes = given.values, given.description.get("modes") or [{}, {}]
    names = [mode.get("name", ()) for mode in modes]
    if values.ndim == 2 and (names[0] == columns.get("name") or names[1] == rows.get("name")) and names[0] != names[1]:
        values, modes = values.T, modes[::-1]
    own, known = modes[-1].get("labels"), columns.get("labels")
    if values.ndim == 2 and own and known and own != known:
        places = {label: place for place, label in enumerate(own)}
        if len(places) != len(own) or places.keys() != set(known):
            raise ValueError(f"slice {number} has other columns than the rest; give it NaN in those that it lacks")
        values = values[:, [places[label] for label in known]]
    return Described(values, {"modes": [modes[0], columns]})


def in_one_order(slices: Sequence[Described], beside: Beside | None) -> list[Described]:
    """That of the first slice that has labels, or else names. A model says which mode is the columns."""
    described = [own.description["modes"] for own in slices if len(own.description.get("modes", ())) == 2]
    rows, columns = max([*described, [{}, {}]], key=lambda modes: ("labels" in modes[1], any(modes)))
    if beside and "name" in rows and rows["name"] == beside._modes[2].get("name"):
        rows, columns = columns, rows
    return [match_columns(number, own, rows, columns) for number, own in enumerate(slices)]


def number_default_axes(given: Sequence[Any], read: Sequence[Argument]) -> None:
    """A frame's default index counts as labels beside another frame's whole numbers, as after a shuffle or a drop."""
    frames = [own for part, own in zip(given, read, strict=True) if is_from("pandas", part) and isinstance(own, Dense)]
    modes = [(mode, length) for own in frames for mode, length in zip(own.description["modes"], own.shape, strict=True)]
    if any(isinstance(mode["labels"][0], int) for mode, _ in modes if "labels" in mode):
        for mode, length in modes:
            mode.setdefault("labels", list(range(length)))


def describe_slices(descriptions: Sequence[Summary], lengths: Sequence[int]) -> Summary:
    """The rows keep their labels if all have them, in the same units."""
    modes = [description.get("modes") or [{}, {}] for description in descriptions]
    rows, columns = modes[0]
    unlabelled = [{key: value for key, value in own.items() if key not in ("labels", "auxiliary")} for own, _ in modes]
    if all("labels" in own for own, _ in modes) and all(own == unlabelled[0] for own in unlabelled):
        rows = unlabelled[0] | {"labels": [label for own, _ in modes for label in own["labels"]]}
    else:
        rows = {"name": rows["name"]} if "name" in rows else {}
    return {"modes": [rows, columns], "structure": {"lengths": list(lengths)}}


def check_shapes(shapes: Sequence[Sequence[int]]) -> list[int]:
    for number, shape in enumerate(shapes):
        if len(shape) != 2 or shape[0] == 0:
            raise ValueError(f"slice {number} has the shape {tuple(shape)}, and each must be a matrix with rows")
        if shape[1] != shapes[0][1]:
            raise ValueError(f"slice {number} has {shape[1]} columns, and slice 0 has {shapes[0][1]}")
    return [int(shape[0]) for shape in shapes]


def stack_entries(slices: Sequence[Entries], keywords: Summary) -> Sparse:
    indices = [index_rows(own.indices, 2) for own in slices]
    columns = max(int(own[:, 1].max(initial=0)) + 1 for own in indices)
    pairs = list(zip(slices, indices, strict=True))
    shapes = [(rows[:, 0].max(initial=0) + 1, columns) if own.shape is None else own.shape for own, rows in pairs]
    lengths = check_shapes(shapes)
    for number, rows in enumerate(indices):
        if len(rows) and not 0 <= rows[:, 0].min() <= rows[:, 0].max() < lengths[number]:
            raise ValueError(f"slice {number} has an entry outside its {lengths[number]} rows")
    starts = np.cumsum([0, *lengths])
    stacked = np.concatenate([rows + np.array([start, 0]) for rows, start in zip(indices, starts, strict=False)])
    entries = Entries(stacked, ma.concatenate([np.ravel(own.values) for own in slices]), (starts[-1], shapes[0][1]))
    gaps = {"gaps": {"unlisted": keywords.get("unlisted") or "zero"}}
    return Sparse(entries, keywords, describe_slices([{}], lengths) | gaps)


def stack_slices(given: Sequence[Any], keywords: Summary, beside: Beside | None) -> Argument:
    listed = [entries for own in given if (entries := as_entries(own))]
    if len(listed) == len(given):
        return stack_entries(listed, keywords)
    slices = [read_object(own, keywords) for own in given] if not listed else []
    arrays = [own for own in slices if isinstance(own, Described)]
    if len(arrays) < len(given):
        raise ValueError("the slices must be all dense or all sparse matrices; a long table holds them all in one")
    arrays = in_one_order(arrays, beside)
    lengths = check_shapes([own.values.shape for own in arrays])
    join = ma.concatenate if any(ma.is_masked(own.values) for own in arrays) else np.concatenate
    description = describe_slices([own.description for own in arrays], lengths)
    return Dense(Described(join([own.values for own in arrays]), description), keywords, None)


def prepare_slices(command: str, given: Any, keywords: Summary, comm: Communicator, beside: Beside | None) -> Argument:
    """As prepare_call. A lone matrix is one slice."""
    is_table = is_from("pandas", given) and (keywords.get("modes") or given.shape[-1] in (1, 4))
    if getattr(given, "ndim", 0) == 2 and not is_table:
        given = [given]
    if not isinstance(given, list | tuple) or all(map(is_path, given)):
        return prepare_call(command, given, keywords, comm, None)
    check_same_mpi(comm)
    with together(comm):
        check_keywords(command, keywords)
        argument = stack_slices(given, keywords, beside)
    if comm is not None:
        check_alike(comm, argument)
    return argument


class Coupled:
    def __init__(self, parts: list[Argument], keywords: list[Summary]) -> None:
        self.parts, self.keywords = parts, keywords

    def hand_over(self, context: Handle, comm: Communicator, options: Handle, tensor: Handle) -> None:
        handles = [tensor.children.enter_context(Handle("tensor")) for _ in self.parts]
        for part, keywords, handle in zip(self.parts, self.keywords, handles, strict=True):
            with make_options(keywords) as own:
                if isinstance(part, Files):
                    call("tensor_read", context, part.paths[0], own, handle.out)
                else:
                    part.hand_over(context, comm, own, handle)
            call("tensor_allow_overwrite", handle)
        call(
            "tensor_couple", len(handles), np.array([own._as_parameter_.value for own in handles], np.uintp), tensor.out
        )


@contextmanager
def prepare_coupled(
    command: str, given: Any, keywords: Summary, comm: Communicator, beside: Sequence[Beside] = ()
) -> Iterator[Coupled | Files]:
    """As prepare_call. Meanwhile the keyword for_part is the library's text."""
    check_same_mpi(comm)
    settings = {
        int(k): {key: value for key, value in own.items() if value is not None}
        for k, own in (keywords.pop("for_part", None) or {}).items()
    }
    if hasattr(given, "data_vars"):
        given = [given[name] for name in names_in(keywords.pop("dataset", None) or given.data_vars)]
    parts = list(
        given.values() if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else [given]
    )
    with ExitStack() as held:
        for own in settings.values():
            held.enter_context(weights_in_a_file(own, comm))
        shared = {key: value for key, value in keywords.items() if key != "along"}
        own_keywords = [shared | settings.get(k, {}) for k in range(len(parts))]
        with together(comm):
            check_keywords(command, keywords)
            for own in settings.values():
                check_keywords(command if command == "project" else "cp", own)
        keywords["for_part"] = [
            f"{k}:{key.replace('_', '-')}={option_text(key, value)}"
            for k in settings
            for key, value in settings[k].items()
        ] or None
        if all(map(is_path, parts)):
            yield Files(parts)
            return
        with together(comm):
            models = [*beside, *[None] * len(parts)]
            read = [read_argument(part, own_keywords[k], None, models[k]) for k, part in enumerate(parts)]
            number_default_axes(parts, read)
        for argument in read if comm is not None else ():
            check_alike(comm, argument)
        yield Coupled(read, own_keywords)


@contextmanager
def prepare_data(
    command: str,
    kind: str,
    given: Any,
    keywords: Summary,
    comm: Communicator,
    offsets: Sequence[int] | None,
    beside: Any = None,
) -> Iterator[Argument | Coupled]:
    """The data of a call on any kind of model, with its weights in a file."""
    if offsets is not None and kind in ("coupled", "parafac2"):
        raise ValueError(f"every process must pass all the data of {kind}, or their files")
    if isinstance(given, list | tuple) and not given and not keywords.get("files"):
        raise ValueError("the list is empty")
    with weights_in_a_file(keywords, comm):
        if kind == "coupled":
            with prepare_coupled(command, given, keywords, comm, beside.parts if beside else ()) as parts:
                yield parts
        elif kind == "parafac2":
            yield prepare_slices(command, given, keywords, comm, beside)
        else:
            yield prepare_call(command, given, keywords, comm, offsets, beside)
