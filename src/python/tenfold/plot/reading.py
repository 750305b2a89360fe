"""Models, summaries and axes from users' files."""

import csv
import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Model = Mapping[str, Array]
Source = Path | Mapping[str, Any]  # a file, or what was read from one

FORMAT_VERSION = 3  # as MODEL_FORMAT_VERSION in src/io/model_file.h


class Refusal(ValueError):
    """Bad usage or bad input."""


@contextmanager
def about(source: Source) -> Iterator[None]:
    """Turns a fault in a file, or in what it holds, into a refusal that names it."""
    path = source if isinstance(source, Path) else "the model"
    try:
        yield
    except Refusal:
        raise
    except KeyError as missing:
        raise Refusal(f"{path}: has no {missing}") from None
    except OSError as fault:
        raise Refusal(f"{path}: {fault.strerror or fault}") from None
    except (ValueError, TypeError, EOFError, csv.Error, zipfile.BadZipFile, zlib.error) as fault:
        raise Refusal(f"{path}: {fault}") from None


def read_by_library(path: Path) -> Model:
    """It reads the formats that NumPy does not, and unpacks."""
    try:
        from tenfold._models import load

        return load(path)._arrays()
    except ImportError as fault:
        raise ValueError(f"is packed or is not a whole .npz file, and {fault}") from None
    except (ValueError, RuntimeError) as fault:
        raise Refusal(fault) from None


def meta_of(model: Model) -> Any:
    return dict(json.loads(model["meta"].item())) if "meta" in model else {}


def is_plain_npz(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "packed_core.npy" not in archive.namelist()


@contextmanager
def open_model(source: Source) -> Iterator[Model]:
    """An entry of an .npz file is read when it is asked for."""
    with about(source):
        if not isinstance(source, Path) or not is_plain_npz(source):
            yield read_by_library(source) if isinstance(source, Path) else source
            return
        with np.load(source) as model:
            if "factor_0" not in model.files:
                raise ValueError("is not a model: it has no factor_0")
            if meta_of(model).get("format_version", 0) > FORMAT_VERSION:
                raise ValueError(f"its format_version is above {FORMAT_VERSION}; use a newer Tenfold")
            yield model


def numbered(model: Model, stem: str) -> list[Array]:
    names = set(model)
    return [model[name] for name in takewhile(names.__contains__, (f"{stem}_{n}" for n in count()))]


def remembered_modes(model: Model) -> list[Mapping[str, Any]]:
    """Each mode's "name", "labels" and "attributes", as far as the tensor's files had them."""
    return [dict(mode) for mode in meta_of(model).get("modes", [])]


def read_summary(source: Source) -> Any:
    """What a run printed with --json, or what its model remembers."""
    if isinstance(source, Path):
        with about(source), source.open("rb") as file:
            start = file.read(64)
            if start.decode("utf-8-sig", "replace").lstrip().startswith("{"):
                return json.loads(start + file.read())
    elif "factor_0" not in source:
        return source
    with open_model(source) as model:
        return meta_of(model)["summary"]


def column(rows: Sequence[Mapping[str, Any]], key: str) -> Array:
    """A value that is null or empty is NaN, which is not drawn."""
    return np.array([math.nan if row[key] in (None, "") else float(row[key]) for row in rows])


def read_ticks(path: Path, length: int) -> Array:
    """A number, or else a name, for each index of a mode."""
    with about(path):
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        if len(lines) != length:
            raise ValueError(f"has {len(lines)} lines, and the mode has {length} entries")
    try:
        return np.array([float(line) for line in lines])
    except ValueError:
        return np.array(lines)
