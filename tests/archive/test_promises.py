"""Whatever the data, each promise holds on what comes back, and a second decoder finds the same."""

import netCDF4
import numpy as np
import pytest
from archived import decoded
from datasets import assert_kept, values
from files import save_netcdf
from program import complaint, tenfold


def random_field(rng):
    order = rng.integers(2, 7)
    shape = rng.choice([1, 2, 3, 7, 11, 37] if order < 4 else [1, 2, 3, 9] if order < 5 else [1, 2, 3], order)
    axes = np.meshgrid(*(np.linspace(0, rng.uniform(1, 9), length) for length in shape), indexing="ij")
    field = np.sin(sum(axes) + axes[0] * axes[-1]) + 10.0 ** rng.integers(-6, 1) * rng.standard_t(2, shape)
    kinds = [field, 300 + field, np.maximum(field, 0), np.exp(9 * np.tanh(field)), np.round(field), 0 * field + 5]
    return kinds[rng.integers(len(kinds))]


def random_variable(rng):
    """Its stored numbers and its attributes."""
    field, form = random_field(rng), rng.choice(["f4", "f4", "f8", "i2", "i1"])
    gaps = rng.random(field.shape[rng.integers(2) :]) < rng.choice([0, 0, 0.05, 0.5, 1])
    if form[0] == "f":
        field = (field * 10.0 ** rng.choice([0, 0, -30, 25] if form == "f4" else [0, -280, 280])).astype(form)
        mark = rng.choice([np.nan, np.inf, -999])
        return np.where(gaps, mark, field).astype(form), {"missing_value": field.dtype.type(-999)}
    operand, most = rng.choice([np.float32, np.float64]), np.iinfo(form).max - 2
    scale, offset = operand((np.ptp(field) or 1) / most), operand(field.min())
    stored = np.where(gaps, -most, np.clip(np.round((field - offset) / scale), 0, most)).astype(form)
    return stored, {"scale_factor": scale, "add_offset": offset, "missing_value": stored.dtype.type(-most)}


@pytest.mark.parametrize("seed", [pytest.param(n, marks=[pytest.mark.slow] * (n >= 4)) for n in range(16)])
def test_any_promise_holds_for_any_field(seed):
    rng, variables, promises = np.random.default_rng(seed), {}, {}
    for k in range(40):
        stored, attributes = random_variable(rng)
        variables[f"v{k}"] = " ".join(f"d{k}_{n}" for n in range(stored.ndim)), stored, attributes
    save_netcdf("x.nc", **variables)
    for name in variables:
        original = values("x.nc", name)
        size = np.abs(original[np.isfinite(original)]).max(initial=0) or 1
        bounds = {"error": 1, "max_error": size, "max_relative_error": 1}
        kinds = rng.choice(list(bounds), rng.choice([1, 1, 1, 2, 3]), replace=False)
        promises[name] = {
            str(kind): float(bounds[kind] * 10 ** rng.uniform(-rng.choice([3, 9, 17]), 0)) for kind in kinds
        }
    words = [
        f"--{kind.replace('_', '-')}="
        + ",".join(f"{name}={own[kind]!r}" for name, own in promises.items() if kind in own)
        for kind in bounds
    ]
    summary = tenfold("archive", "x.nc", *words, "-o", "x.tenfold", processes=1 + seed % 2 * 2)
    tenfold("reconstruct", "x.tenfold", "-o", "back.nc")
    for row in summary["variables"]:
        original, back = values("x.nc", row["name"]), values("back.nc", row["name"])
        assert_kept(original, back, **promises[row["name"]])
        seen = np.isfinite(original)
        assert row["max_error"] == pytest.approx(np.abs(back[seen] - original[seen]).max(initial=0), rel=1e-6, abs=0)
    assert tenfold("compare", "x.tenfold", "x.nc")["holds"]
    assert_decodes_alike("x.tenfold", "back.nc")


def assert_decodes_alike(archive, restored, seen=None):
    with netCDF4.Dataset(restored) as file:
        file.set_auto_maskandscale(False)
        for name, found in decoded(archive, seen).items():
            expected = file[name][...]
            size = np.abs(expected[np.isfinite(expected)], dtype=float).max(initial=0)
            rounding = 2e-7 if expected.dtype == "f4" else 1e-12
            np.testing.assert_allclose(found, expected, rounding, 1e-13 * size, err_msg=name)


def test_every_kind_of_code_is_as_the_manual_says(rng):
    t, y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in (12, 17, 33)), indexing="ij")
    fields = {
        "smooth": np.sin(9 * x * y + t),
        "ranked": np.einsum("ir,jr,kr->ijk", *(rng.normal(size=(n, 2)) for n in t.shape)),
        "waves": np.cos(np.pi * 5 * (33 * 32 / 33 * x + 0.5) / 33) * np.exp(-90 * (y - t) ** 2),
        "bumps": np.exp(-300 * ((x - 0.3 - t / 2) ** 2 + (y - t) ** 2)) + 0.03 * rng.normal(size=t.shape),
        "rough": np.where(x + y < 0.4, np.nan, np.maximum(rng.normal(size=t.shape).cumsum(2), 0)),
        "signed": np.round(rng.normal(size=t.shape), 1) ** 3,
    }
    save_netcdf("x.nc", **{name: ("t y x", field) for name, field in fields.items()}, n=("t", np.arange(12)))
    words = (
        "--error smooth=0.01,waves=0.01,bumps=0.5 --max-error ranked=0.01,rough=0.01 --max-relative-error signed=0.1"
    )
    tenfold("archive", "x.nc", *words.split(), "-o", "x.tenfold")
    tenfold("reconstruct", "x.tenfold", "-o", "back.nc")
    assert_decodes_alike("x.tenfold", "back.nc", seen := set())
    assert seen == set("exact linear logarithmic predicted transformed wavelets cosines learnt corrections".split())


@pytest.mark.parametrize("window", [1, 5, 40])
def test_the_mean_error_holds_after_every_append(rng, window):
    field = rng.normal(size=(40, 9, 8)) * np.geomspace(30, 0.01, 40)[:, None, None] + np.arange(40)[:, None, None] % 7
    for first, end in (0, 3), (3, 29), (29, 40):
        save_netcdf("part.nc", "time", u=("time y x", field[first:end]), time=("time", np.arange(first, end)))
        tenfold("archive", "part.nc", "--error", 0.05, "--window", window, "--append", "-o", "x.tenfold")
        tenfold("reconstruct", "x.tenfold", "--dataset", "u", "-o", "back.npy")
        assert_kept(field[:end], np.load("back.npy"), error=0.05)


def test_only_fields_get_a_bound_without_a_name(rng):
    noise = rng.normal(size=(30, 40))
    named = {"coordinates": "height", "bounds": "edges"}
    others = {"height": ("y x", noise), "edges": ("y x", noise), "lat": ("y x", noise, {"units": "degrees_north"})}
    plain = {"soil": ("y x", (99 * noise).astype("i2")), "line": ("x", noise[0]), "kept": ("y x", noise)}
    save_netcdf("x.nc", u=("y x", noise, named), **others, **plain)
    summary = tenfold("archive", "x.nc", "--max-error", "3,kept=0", "-o", "x.tenfold")
    assert [row["name"] for row in summary["variables"] if row["max_error"] or row["promise"] != "exact"] == ["u"]


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--max-error v=1", "no variable v; those of several dimensions are: u"),
        ("--max-error u=1,u=2", "u is named twice"),
        ("--max-error u=1,/u=2", "u is named twice"),
        ("--max-error 0,05", "--max-error"),
        ("--max-error 1,5", "a decimal takes a point"),
        ("--error u=", "NAME=number"),
        ("--error 2", "at most 1"),
        ("--max-error name=1", "name holds no plain numbers"),
    ],
)
def test_a_bound_that_cannot_be_meant(words, cause, tmp_path):
    save_netcdf("x.nc", u=("y x", np.ones((2, 3))), name=("y", ["a", "b"]))
    assert cause in complaint("archive", "x.nc", *words.split(), "-o", "x.tenfold")
    assert [path.name for path in tmp_path.iterdir()] == ["x.nc"]
