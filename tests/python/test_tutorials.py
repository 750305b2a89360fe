"""The tutorials' commands run, and give what their text says. tests/slurm runs those that need SLURM."""

import re
from pathlib import Path

import numpy as np
from reference import cp_tensor
from tutorials import follow


def test_measurements():
    found, _ = follow("docs/tutorials/measurements.md")
    halves = [row["split_half"] for row in found["checked"].summary["candidates"]]
    assert found["first"].rank == 3 and found["outliers"] == [7, 21] and halves[2] > 0.99 and halves[3] < 0.9
    correlations = np.corrcoef(found["concentrations"].T, np.delete(found["amounts"], [7, 21], 0).T)[:3, 3:]
    assert correlations.max(0).min() > 0.999 and all(
        Path(f"{name}.png").exists() for name in ("rank", "outliers", "maps", "factors")
    )
    model, scored = found["model"], found["scored"]
    assert model.relative_error < model.summary["held_out_error"] < 1.02 * model.relative_error
    assert scored.summary["outliers"] == [1] and 4 < scored.summary["slice_ratios"][1] < 10
    assert np.all(found["lower"] <= found["upper"]) and Path("loadings.csv").exists() and Path("scores.csv").exists()


def test_archive():
    found, printed = follow("docs/tutorials/archive.md")
    restored, original = found["restored"], found["original"]
    assert 50 < float(re.search(r"compression +(\S+)", printed)[1]) < 200 and restored.units == "K"
    assert np.array_equal(np.isnan(restored), found["island"]) and abs(restored - original).max() <= 0.005
    np.testing.assert_allclose(found["run"].dye[72:], found["latest"].dye, rtol=0.01)
    assert found["run"].sizes["time"] == 96 and Path("noon.nc").exists()


def test_scaling():
    _, printed = follow("docs/tutorials/scaling.md", leaving_out="sbatch")
    assert "GB in each process" in printed and Path("strong.png").exists()


def test_the_readme(rng):
    np.save("X.npy", cp_tensor([rng.random((n, 5)) for n in (20, 21, 22)]))
    assert follow("README.md", leaving_out="bootstrap|pip ")[0]["model"].relative_error < 1e-4


def test_parafac2():
    found, printed = follow("docs/parafac2.md")
    assert re.search(r"suggested +3", printed) and found["scored"].summary["outliers"] == []
    assert np.corrcoef(found["C"].T, found["amounts"][:12].T)[:3, 3:].max(0).min() > 0.999


def test_coupled():
    found, printed = follow("docs/coupled.md")
    assert re.search(r"suggested +3", printed) and min(found["shares"][1]) < 0.01 < min(found["shares"][0])
    assert np.corrcoef(found["predicted"].ravel(), found["counts"][30:].ravel())[0, 1] > 0.99
