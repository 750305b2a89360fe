"""These tests run on the package as pip installed it."""

import numpy as np
import pytest


@pytest.fixture
def X(rng):
    """Of rank 3, with a little noise."""
    signal = np.einsum("ir,jr,kr->ijk", *(rng.random((length, 3)) for length in (11, 13, 7)))
    return signal + 0.01 * rng.normal(size=signal.shape)
