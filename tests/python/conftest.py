"""These tests run on the package as pip installed it. They share the references of the program's tests."""

import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(2718)


@pytest.fixture
def X(rng):
    """Of rank 3, with a little noise."""
    signal = np.einsum("ir,jr,kr->ijk", *(rng.random((length, 3)) for length in (11, 13, 7)))
    return signal + 0.01 * rng.normal(size=signal.shape)
