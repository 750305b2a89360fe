"""Every pair of capabilities, for archives."""

import numpy as np
import pytest
from combinations import covering_cases
from datasets import assert_kept, values
from files import save_netcdf
from program import tenfold

pytestmark = pytest.mark.slow

CHOICES = {
    "bound": ["error", "max_error", "max_relative_error"],
    "dtype": ["float32", "float64"],
    "gaps": [0, 0.2],
    "files": [1, 4],
    "more": ["", "--window 3", "--dataset u", "--threads 2"],
    "appended": [False, True],
    "processes": [1, 3],
}
BOUND = 0.01


def save_steps(name, field, times, files):
    """Returns their paths, the latest first."""
    for k, steps in enumerate(np.array_split(times, files)):
        time = "time", steps, {"units": "days since 2000-01-01"}
        save_netcdf(f"{name}{k}.nc", "time", u=("time y x", field[steps]), step=("time", steps), time=time)
    return [f"{name}{k}.nc" for k in reversed(range(files))]


@pytest.mark.parametrize("case", covering_cases(CHOICES))
def test_an_archive_of_many_capabilities(case, rng):
    t, y, x = np.ogrid[:17, :23, :19]
    field = np.exp(np.sin(t / 5 + y * x / 90) + 0.01 * rng.standard_normal((17, 23, 19)))
    field = np.where(rng.random(field.shape) < case["gaps"], np.nan, field).astype(case["dtype"])
    words = [f"--{case['bound'].replace('_', '-')}={BOUND}", *case["more"].split(), "-o", "run.tenfold"]
    for turn, times in enumerate(np.array_split(np.arange(17), 1 + case["appended"])):
        files = save_steps(f"turn{turn}-", field, times, case["files"])
        processes = 4 - case["processes"] if turn else case["processes"]
        tenfold("archive", *files, *words, *["--append"] * case["appended"], processes=processes)
    tenfold("reconstruct", "run.tenfold", "-o", "back.nc", processes=case["processes"])
    assert_kept(field, values("back.nc", "u"), **{case["bound"]: BOUND})
    assert list(values("back.nc", "time")) == list(range(17))
    tenfold("reconstruct", "run.tenfold", "--dataset", "u", "--slice", "7:12", "-o", "some.nc")
    assert np.array_equal(values("some.nc", "u"), values("back.nc", "u")[7:12], equal_nan=True)
