"""The thread that reads ahead, under ThreadSanitizer, which ends the program at the first race."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from files import save_netcdf
from program import tenfold

JOBS = ["cp --rank 2 --method als --max-iters 2", "tucker --ranks 2,2,2 --center 0 --max-iters 2", "convert -o y.npy"]


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("path", ["x.npy", "x.npz", "x.h5", "x.nc", "--files=list"])
def test_reading_ahead_has_no_races(rng, path, job):
    x = rng.random((24, 40, 60))  # any tensor has eight slabs
    x[3, 4, 5] = np.nan
    np.save("x.npy", x)
    np.savez("x.npz", x)
    save_netcdf("x.nc", X=("i j k", x))
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("X", data=x, chunks=(2, 20, 60))
    for index, part in enumerate(x):
        np.save(f"{index}.npy", part)
    Path("list").write_text("".join(f"{index}.npy\n" for index in range(len(x))))
    assert tenfold(*job.split(), path, "--storage", "stream", "--threads", 1)["storage"] == "stream"
