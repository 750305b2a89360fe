"""Models, summaries and axes from users' files."""

import csv
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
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

FORMAT_VERSION = 2


class Refusal(Exception):
    """Bad usage or bad input."""


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Turns a fault in a file, or in what it holds, into a refusal that names it."""
    try:
        yield
    except KeyError as missing:
        raise Refusal(f"{path}: has no {missing}") from None
    except OSError as fault:
        raise Refusal(f"{path}: {fault.strerror or fault}") from None
    except (ValueError, TypeError, EOFError, csv.Error, zipfile.BadZipFile, zlib.error) as fault:
        raise Refusal(f"{path}: {fault}") from None


def find_program() -> str:
    """Beside the script, in the checkout's build, or on PATH."""
    here = Path(sys.argv[0]).absolute().parent
    folders = [str(here), str(here.parent / "build"), *os.get_exec_path()]
    if program := shutil.which("tenfold", path=os.pathsep.join(folders)):
        return program
    raise ValueError("is packed or is not a whole .npz file, and such models need the program tenfold on PATH")


def converted(path: Path, folder: Path) -> Path:
    """The program reads the formats that NumPy does not, and unpacks."""
    program = find_program()

    def run(command: str, *words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([program, command, path.absolute(), *words], capture_output=True, errors="replace")

    # A tensor, which may be huge, is known from its header and never copied.
    if run("cp", "--rank=1", "--dry-run").returncode == 0:
        raise ValueError("holds a tensor, not a model")
    done = run("convert", "-o", folder / "model.npz")
    if done.returncode != 0:
        raise Refusal(done.stderr.strip().removeprefix("tenfold: "))
    return folder / "model.npz"


def meta_of(model: Model) -> Any:
    return dict(json.loads(model["meta"].item())) if "meta" in model else {}


def is_plain_npz(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "packed_core.npy" not in archive.namelist()


@contextmanager
def open_model(path: Path) -> Iterator[Model]:
    """An entry is read when it is asked for."""
    with about(path), tempfile.TemporaryDirectory() as folder:
        npz = path if is_plain_npz(path) else converted(path, Path(folder))
        with np.load(npz) as model:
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


def read_summary(path: Path) -> Any:
    """What a run printed with --json, or what its model remembers."""
    with about(path), path.open("rb") as file:
        start = file.read(64)
        if start.decode("utf-8-sig", "replace").lstrip().startswith("{"):
            return json.loads(start + file.read())
    with open_model(path) as model:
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
