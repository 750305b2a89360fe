"""Coupled and PARAFAC2 models from Python."""

import pickle

import numpy as np
import pandas
import pytest
import scipy.sparse
import tenfold
import xarray
from parts import drifting, joint_distance, save
from reference import cp_tensor, distance


def test_slices_in_every_form(rng):
    runs, clean, _ = drifting(rng)
    model = pickle.loads(pickle.dumps(tenfold.parafac2(runs, 3)))
    values = [part.to_array() for part in model.parts]
    assert joint_distance(values, clean) < 0.015
    c, _, a = model.factors
    assert model.profiles[-1] * model.weights * c[-1] @ a.T == pytest.approx(values[-1])
    rows = [(k, 100 * k + i, j, run[i, j]) for k, run in enumerate(runs) for i, j in np.ndindex(run.shape)]
    table = pandas.DataFrame(rows, columns=["run", "time", "mass", "value"])
    labelled = [xarray.DataArray(run, {"time": 0.5 * np.arange(len(run)), "mass": range(13)}) for run in runs]
    for given in save(runs), [scipy.sparse.csr_array(run) for run in runs], table, labelled:
        other = tenfold.parafac2(given, 3)
        assert other.relative_error == pytest.approx(model.relative_error, rel=1e-4)
    assert other.parts[2].labels[0] == list(labelled[2].time.values)
    assert other.project(labelled[4:6]).factors[0] == pytest.approx(other.factors[0][4:6], rel=0.01)
    assert model.project(runs[0]).shape == (1, len(runs[0]), 13)
    assert tenfold.choose_rank(runs, 4, kind="parafac2", starts=1).rank == 3


def test_a_lent_tensor_of_slices_is_not_changed(rng):
    x = np.stack([run[:50] for run in drifting(rng)[0]]) * 1e200
    x[0, 3, 4] = np.nan
    kept = x.copy()
    assert tenfold.parafac2(x, 3, scale=2).relative_error == pytest.approx(
        tenfold.parafac2(x / 1e200, 3, scale=2).relative_error, rel=1e-4
    )
    assert np.array_equal(x, kept, equal_nan=True)


def test_coupled_by_names_with_options_for_one_part(rng):
    a, b, c, d = (rng.random((n, 2)) for n in (40, 6, 5, 7))
    samples = [f"s{i}" for i in range(40)]
    x = xarray.DataArray(cp_tensor([a, b, c]), {"sample": samples}, ("sample", "b", "c"))
    counts = xarray.DataArray(rng.poisson(200 * d @ a.T), {"sample": samples}, ("gene", "sample"))
    options = {"for_part": {1: {"loss": "poisson", "weights": np.ones((7, 1))}}}
    model = tenfold.coupled([x[:35], counts[:, 34::-1]], 2, **options)
    assert (model.mode_names, model.shape) == (["sample", "b", "c", "gene"], (35, 6, 5, 7))
    assert model.parts[1].loss == "poisson"
    found = model.part_weights[1] * model.factors[3] @ model.factors[0][::-1].T
    assert found == pytest.approx(model.parts[1].to_array())
    predicted = model.project([x[35:]], along="sample").parts[1].to_xarray()
    assert list(predicted["sample"].values) == samples[35:]
    assert distance(predicted.values, 200 * d @ a[35:].T) < 0.05
    both = xarray.Dataset({"x": x, "counts": counts})
    assert tenfold.coupled(both, 2).shape == (40, 6, 5, 7)
    typed = {"dataset": "counts,x", "for_part": {0: {"dtype": np.float32, "loss": None}}}
    assert tenfold.coupled(both, 2, **typed).shape == (7, 40, 6, 5)


@pytest.mark.parametrize("kind", ["coupled", "parafac2"])
def test_the_frame_is_the_csv_file_and_the_pictures_are_drawn(rng, kind):
    runs = drifting(rng, 4)[0]
    model = tenfold.coupled(runs[:2], 2, indices="ik,jk") if kind == "coupled" else tenfold.parafac2(runs, 2)
    model.save("model.csv")
    saved, frame = pandas.read_csv("model.csv"), model.to_frame()
    assert list(saved) == list(frame)
    key = ["mode", "component", "loading"]
    saved, frame = (own.astype({"mode": str}).sort_values(key) for own in (saved, frame))
    assert frame["loading"].to_numpy() == pytest.approx(saved["loading"].to_numpy())
    assert list(frame["index"]) == list(saved["index"])
    panels = model.plot().axes
    assert len(panels) == {"coupled": 4, "parafac2": 3}[kind]
    assert kind == "coupled" or len(panels[1].lines) == 1 + 2 * len(runs)


def test_bad_input(rng):
    runs = drifting(rng, 3)[0]
    for fit, cause in [
        (lambda: tenfold.cp([runs[0], runs[1][:5]], 2), "parafac2"),
        (lambda: tenfold.parafac2([runs[0], runs[1][:, :5]], 2), "slice 1 has 5 columns"),
        (lambda: tenfold.parafac2([runs[0], runs[1][:1]], 2), "slice 1 has 1 rows"),
        (lambda: tenfold.coupled([runs[0], runs[1][:5]], 2, indices="ij,ik"), "part 1"),
        (lambda: tenfold.parafac2(runs, 2).to_array(), "parts"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fit()


def test_slices_are_matched_by_their_names_and_labels(rng):
    runs = [run[10:36:2] for run in drifting(rng)[0]]
    labelled = [xarray.DataArray(run, {"mass": range(13)}, ("time", "mass")) for run in runs]
    model = tenfold.parafac2(labelled, 3)
    mixed = [runs[0], labelled[1], labelled[2].T, *(own[:, rng.permutation(13)] for own in labelled[3:])]
    assert tenfold.parafac2(mixed, 3).relative_error == pytest.approx(model.relative_error, rel=1e-4)
    assert model.project(labelled[4].T).factors[0] == pytest.approx(model.factors[0][4:5], rel=0.02)
    for k, own in enumerate([labelled[0], labelled[1].T]):
        own.to_netcdf(f"{k}.nc")
    with pytest.raises(ValueError, match="1.nc.*transpose"):
        tenfold.parafac2(["0.nc", "1.nc"], 3)
    with pytest.raises(ValueError, match="transpose"):
        model.project("1.nc")


def test_a_default_index_is_matched_with_a_shuffled_one(rng):
    a, b, c = (rng.standard_normal((n, 2)) for n in (30, 8, 7))
    frames = [pandas.DataFrame(a @ b.T), pandas.DataFrame(a @ c.T).sample(frac=0.9, random_state=0)]
    assert tenfold.coupled(frames, 2, indices="ij,ik").relative_error < 1e-4
