"""These tests run on the package as pip installed it. They share the fixtures and references of the program's tests."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

CLI = Path(__file__).resolve().parents[1] / "cli"
sys.path.append(str(CLI))
shared = runpy.run_path(str(CLI / "conftest.py"))
in_own_folder, rng = shared["in_own_folder"], shared["rng"]


@pytest.fixture
def X(rng):
    """Of rank 3, with a little noise."""
    signal = np.einsum("ir,jr,kr->ijk", *(rng.random((length, 3)) for length in (11, 13, 7)))
    return signal + 0.01 * rng.normal(size=signal.shape)
