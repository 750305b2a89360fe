import os
import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.append(str(Path(__file__).parent / "support"))
pytest.register_assert_rewrite("combinations")
# The tests share their cores, which waiting threads would hold.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left to make test-slow")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(2718)


@pytest.fixture
def netcdf():
    from program import attempt

    if "netcdf3" not in attempt("--version").stdout:
        pytest.skip("this build lacks NetCDF")
