import os

import numpy as np
import pytest

pytest.register_assert_rewrite("combinations")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # the tests share their cores, which waiting threads would hold


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(2718)
