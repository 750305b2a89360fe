"""Files that released versions saved, in tests/released, still open whole."""

import json
import shutil

import archived
import netCDF4
import numpy as np
import pytest
from datasets import contents, save_run
from packed import decoded
from program import ROOT, complaint, tenfold
from reference import distance, model_tensor, read_model


def saved(group):
    return [
        pytest.param(index.parent / name, facts, id=f"{index.parent.name}/{name}")
        for index in sorted(ROOT.glob("tests/released/*/index.json"))
        for name, facts in json.loads(index.read_text()).get(group, {}).items()
    ]


@pytest.mark.parametrize("path, facts", saved("models"))
def test_a_model_opens(path, facts):
    tenfold("convert", path, "-o", "model.npz")
    error = distance(model_tensor("model.npz"), np.load(path.parent / facts["tensor"]))
    assert error == pytest.approx(facts["error"], rel=1e-4)
    assert json.loads(str(read_model("model.npz")["meta"]))["summary"]["relative_error"] == facts["error"]


@pytest.mark.parametrize("path, facts", saved("archives"))
def test_an_archive_decodes_as_it_did(path, facts):
    values = np.load(path.parent / facts["values"])
    tenfold("reconstruct", path, "-o", "values.npy")
    rounding = 30 * np.finfo(values.dtype).eps * np.nanmax(np.abs(values))
    np.testing.assert_allclose(np.load("values.npy"), values, rtol=0, atol=rounding)
    if path.suffix == ".npz":
        np.testing.assert_allclose(decoded(path), values, rtol=0, atol=rounding)


@pytest.mark.parametrize("path, facts", saved("analyses"))
def test_an_analysis_opens_whole(path, facts):
    tenfold("convert", path, "-o", "model.npz")
    assert set(np.load("model.npz")) == set(np.load(path.with_suffix(".npz")))
    tenfold("reconstruct", "model.npz", *facts["part"], "-o", "values.npy")
    np.testing.assert_allclose(np.load("values.npy"), np.load(path.parent / facts["values"]), rtol=0, atol=1e-12)


@pytest.mark.usefixtures("netcdf")
@pytest.mark.parametrize("path, facts", saved("datasets"))
def test_an_archive_of_a_dataset_opens_whole(path, facts):
    expected, stored = path.parent / facts["values"], archived.decoded(path)
    bounded = [own["name"] for own in tenfold("info", path)["variables"] if own["promise"] != "exact"]
    tenfold("reconstruct", path, "-o", "values.nc")
    assert contents("values.nc", bounded) == contents(expected, bounded)
    with netCDF4.Dataset("values.nc") as now, netCDF4.Dataset(expected) as then:
        for name in bounded:
            values = np.ma.filled(then[name][...], np.nan)
            rounding = 1000 * np.finfo(float).eps * np.nanmax(abs(values))
            for found in np.ma.filled(now[name][...], np.nan), stored[name]:
                np.testing.assert_allclose(found, values, rtol=np.finfo(values.dtype).eps, atol=rounding)


@pytest.mark.usefixtures("netcdf")
def test_a_released_archive_goes_on_growing():
    shutil.copytree(ROOT / "tests/released/format-3/run.tenfold", "run.tenfold")
    save_run("all.nc", count=10)
    save_run("more.nc", first=7, count=3)
    assert tenfold("archive", "more.nc", "--append", "-o", "run.tenfold")["steps"] == 10
    assert tenfold("compare", "run.tenfold", "all.nc")["holds"]


def test_the_released_archives_have_every_kind_of_code():
    seen = set()
    for path in ROOT.glob("tests/released/format-3/*.tenfold"):
        archived.decoded(path, seen)
    assert seen >= {
        "exact",
        "linear",
        "logarithmic",
        "predicted",
        "transformed",
        "wavelets",
        "cosines",
        "learnt",
        "corrections",
    }


def meta_of(path):
    return json.loads(str(read_model(path)["meta"]))


def resume(path, facts, *words, **settings):
    command, tensor, *options = facts["job"].split()
    return tenfold(command, path.parent / tensor, *options, *words, "--checkpoint", "state.npz", **settings)


@pytest.mark.parametrize("path, facts", saved("checkpoints") + saved("phases"))
def test_a_checkpoint_goes_on_and_ends_no_worse(path, facts):
    before = meta_of(path)
    shutil.copyfile(path, "state.npz")
    summary = resume(path, facts, "-o", "model.npz")
    tensor = np.load(path.parent / facts["job"].split()[1])
    assert summary["relative_error"] == pytest.approx(distance(model_tensor("model.npz"), tensor), rel=1e-4)
    assert summary["relative_error"] <= (before["summary"]["relative_error"] or 1) * (1 + 1e-6)  # or it had no model
    if "resumed_from" in facts and "--starts" not in facts["job"]:  # or another start may win
        done = facts["resumed_from"]
        assert summary["resumed_from"] == done and summary["history"][:done] == before["summary"]["history"]
    state = before["state"]
    if isinstance(state, dict) and state["version"] == meta_of("state.npz")["state"]["version"]:
        assert summary["relative_error"] == pytest.approx(facts["error"], rel=1e-4)
        return
    assert any("another version" in warning for warning in summary["warnings"])
    if "--max-iters" not in facts["job"]:
        assert summary["relative_error"] <= facts["error"] * (1 + 1e-5)


@pytest.mark.parametrize("name", ["cp-lbfgs", "cp-constrained", "rank", "tucker-gaps", "btd"])
def test_a_run_from_an_older_checkpoint_resumes_exactly_in_its_turn(name):
    path = ROOT / f"tests/released/format-1/state-{name}.npz"
    facts = json.loads((path.parent / "index.json").read_text())["checkpoints"][path.name]
    shutil.copyfile(path, "state.npz")
    unbroken = resume(path, facts, "--max-iters", 6)
    shutil.copyfile(path, "state.npz")
    resume(path, facts, "--max-iters", 4)
    resumed = resume(path, facts, "--max-iters", 6, processes=2)
    assert resumed["resumed_from"] == (0 if name == "rank" else 4)  # a study makes its fits again under other rules
    assert resumed["history"] == pytest.approx(unbroken["history"], rel=1e-7)


def test_an_option_that_a_checkpoint_does_not_name_had_its_default():
    path = ROOT / "tests/released/format-1/state-cp-als.npz"
    meta = meta_of(path)
    del meta["problem"]["seed"]
    np.savez("state.npz", **{**np.load(path), "meta": json.dumps(meta)})
    job = ("cp", path.parent / "complex.npy", "--rank", 3, "--method", "als", "--checkpoint", "state.npz")
    assert "its seed is 0, not 1" in complaint(*job, "--seed", 1)
    assert tenfold(*job)["resumed_from"] == 2


@pytest.mark.parametrize("path, facts", saved("analysing"))
def test_the_checkpoint_of_an_analysis_goes_on(path, facts):
    shutil.copyfile(path, "state.npz")
    words = [path.parent / word if word.endswith(".npy") else word for word in facts["job"].split()]
    summary = tenfold(*words, "--checkpoint", "state.npz")
    assert summary["resumed_from"] == facts["resumed_from"]
    assert summary["relative_error"] <= facts["error"] * (1 + 1e-3)
