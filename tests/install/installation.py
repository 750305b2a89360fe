"""Running make, the compilers and the installed programs."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "docs" / "examples"


class Installation(NamedTuple):
    source: Path
    prefix: Path


def attempt(*words, **settings):
    """The settings of the make that runs the tests stay out of those that they run."""
    variables = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "BUILD", "DESTDIR")}
    return subprocess.run(list(map(str, words)), env=variables, capture_output=True, text=True, timeout=900, **settings)


def run(*words, **settings):
    result = attempt(*words, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def make(source, *words, **settings):
    """Unoptimised, which builds several times sooner."""
    return run("make", "-C", source, f"-j{len(os.sched_getaffinity(0))}", "CFLAGS=-O0", *words, **settings)


def launch(processes, *words):
    return run(ROOT / "scripts/dev/launch", processes, *words)


def flags(*questions):
    return shlex.split(run("pkg-config", *questions, "tenfold"))


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file()}
