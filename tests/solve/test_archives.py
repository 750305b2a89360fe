"""Centring and scaling, --error with gaps, and packed models."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from packed import decoded
from program import attempt, complaint, tenfold
from reference import TYPES, distance, model_tensor, noise, read_model


def field(shape, dtype="float64"):
    grid = np.meshgrid(*(np.linspace(0, 1, length) for length in shape), indexing="ij")
    front = sum((-1) ** mode * x / (1 + mode / 2) for mode, x in enumerate(grid))
    waves = np.tanh(5 * front) + np.sin(6 * grid[0] * grid[-1])
    return (waves * np.exp(2j * grid[-1]) if dtype.startswith("complex") else waves).astype(dtype)


def land(shape):
    y, x = np.meshgrid(*(np.linspace(0, 1, length) for length in shape[-2:]), indexing="ij")
    return np.broadcast_to((np.hypot(x - 0.4, y - 0.35) < 0.22) | (x + y > 1.6), shape)


def rebuilt(*words, model="model.npz", **settings):
    tenfold("reconstruct", model, *words, "-o", "values.npy", **settings)
    return np.load("values.npy")


def standardised(tensor, centred, scaled):
    wide = tensor.astype(np.result_type(tensor, float))
    offset = np.nanmean(wide, centred, keepdims=True) if centred else np.zeros((1,) * tensor.ndim)
    others = tuple(mode for mode in range(tensor.ndim) if mode != scaled)
    squares = np.nanmean(abs(wide - offset) ** 2, others, keepdims=True)
    return offset, np.ones_like(squares) if scaled is None else np.sqrt(squares)


@pytest.mark.parametrize(
    "job, dtype, centred, scaled, more, processes",
    [
        ("cp --rank 2", "float64", (0,), None, "", 1),
        ("cp --rank 2 --method als", "complex64", (0, 2), 1, "--order F", 4),
        ("tucker --ranks 3,2,3", "float32", (), 2, "--storage stream", 3),
        ("btd --blocks 2x2x2", "complex128", (1,), 1, "", 1),
        ("ll1 --blocks 2,1", "float64", (0, 1, 2), 0, "--storage stream", 1),
        ("rank --max-rank 2", "float64", (2,), 0, "--grid 1x1x7", 7),
    ],
)
def test_centring_and_scaling_follow_numpy(rng, job, dtype, centred, scaled, more, processes):
    tensor = field((11, 7, 5), dtype) + 3 + noise(rng, (11, 7, 5), dtype) / 10
    tensor[rng.random(tensor.shape) < 0.05] = np.nan
    np.save("x.npy", tensor)
    words = ["--center", ",".join(map(str, centred))] * bool(centred) + ["--scale", scaled] * (scaled is not None)
    summary = tenfold(
        *job.split(), "x.npy", *words, *more.split(), "--max-iters", 20, "-o", "model.npz", processes=processes
    )
    model, terms = read_model("model.npz"), model_tensor("model.npz")
    offset, scale = standardised(tensor, centred, scaled)
    assert model["offset"].shape == offset.shape and model["scale"].shape == scale.shape
    assert np.allclose(model["offset"], offset) and np.allclose(model["scale"], scale)
    assert summary["relative_error"] == pytest.approx(distance(terms, (tensor - offset) / scale), rel=1e-4)
    compared = tenfold("compare", "model.npz", "x.npy")
    assert compared["relative_error"] == pytest.approx(summary["relative_error"], rel=1e-4)
    values = offset + scale * terms
    assert compared["max_error"] == pytest.approx(np.nanmax(abs(values - tensor)), rel=1e-4)
    assert np.allclose(rebuilt("--slice", "::-3,2:,4"), values[::-3, 2:, 4])
    assert np.allclose(
        rebuilt("--fill", "x.npy", *more.split()[:2] * (processes < 7)), np.where(np.isnan(tensor), values, tensor)
    )


@pytest.mark.parametrize("more", [(), ("--pack",)])
def test_constant_empty_and_extreme_slices_are_no_fault(more):
    waves = field((9, 8, 10))
    tensor = np.stack([waves * 1e-250, np.full(waves.shape, 0.1), 0 * waves, waves**2 * 1e250, np.nan * waves])
    np.save("x.npy", tensor)
    summary = tenfold("tucker", "x.npy", "--standardize", 0, "--error", 1e-3, *more, "-o", "model.npz", processes=2)
    values = rebuilt()
    assert np.allclose(values[1:3], tensor[1:3], rtol=0, atol=1e-12) and np.isnan(values[4]).all()
    assert max(distance(values[v], tensor[v]) for v in (0, 3)) <= 1e-3
    assert [error > 0 for error in summary["slice_errors"]] == [True, False, False, True, False]


@pytest.mark.parametrize("more", ["", "--pack", "--method hosvd --storage stream"])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_each_scaled_slice_keeps_the_error(rng, dtype, more):
    shape = (12, 14, 13)
    slices = [field(shape, dtype) * 10.0**power for power in range(-3, 3)]
    tensor = np.stack([*slices, 5000 + noise(rng, shape, dtype) + 20 * slices[3]], axis=1).astype(dtype)
    np.save("x.npy", tensor)
    summary = tenfold("tucker", "x.npy", "--standardize", 1, "--error", 0.02, *more.split(), "-o", "model.npz")
    values, (offset, _) = rebuilt(), standardised(tensor, (0, 2, 3), 1)
    errors = [distance((values - offset)[:, v], (tensor - offset)[:, v]) for v in range(7)]
    assert max(errors) <= 0.02 and summary["slice_errors"] == pytest.approx(errors, rel=1e-3)


def test_the_rounding_of_a_large_offset_counts():
    tensor = (1e5 + 100 * field((20, 21, 22))).astype("float32")
    np.save("x.npy", tensor)
    tenfold("tucker", "x.npy", "--center", "0,1,2", "--error", 3e-5, "--pack", "-o", "model.npz")
    mean = tensor.mean(dtype=float)
    assert distance(rebuilt().astype(float) - mean, tensor.astype(float) - mean) <= 3e-5


@pytest.mark.parametrize("more", [(), ("--pack",)])
def test_land_costs_about_what_the_complete_field_does(more):
    tensor = field((30, 44, 40))
    np.save("whole.npy", tensor)
    np.save("sea.npy", np.where(land(tensor.shape), np.nan, tensor))
    job = ("tucker", "--error", 3e-3, *more, "-o", "model.npz")
    assert tenfold(*job, "whole.npy")["compression"] < 1.25 * tenfold(*job, "sea.npy", processes=2)["compression"]
    assert read_model("model.npz")["mask"].nbytes < 300
    assert np.array_equal(np.isnan(rebuilt()), land(tensor.shape)) and distance(rebuilt(), np.load("sea.npy")) <= 3e-3
    assert distance(rebuilt("--no-mask"), tensor) < 0.1


@pytest.mark.parametrize("more, processes", [("", 1), ("--storage stream --order F", 3), ("--method hooi", 2)])
def test_scattered_gaps_are_remembered(rng, more, processes):
    tensor = field((13, 1, 17, 37)) + noise(rng, (13, 1, 17, 37)) / 100
    tensor[rng.random(tensor.shape) < 0.3] = np.nan
    np.save("x.npy", tensor)
    summary = tenfold("tucker", "x.npy", "--error", 0.03, *more.split(), "-o", "model.npz", processes=processes)
    values = rebuilt()
    assert np.array_equal(np.isnan(values), np.isnan(tensor))
    assert distance(values, tensor) == pytest.approx(summary["relative_error"]) and summary["relative_error"] <= 0.03
    np.testing.assert_allclose(rebuilt("--slice", "3::4,0,::-1,5", processes=2), values[3::4, 0, ::-1, 5], atol=1e-12)


def test_a_stopped_run_packs_when_it_has_resumed():
    tensor = field((12, 20, 18))
    np.save("x.npy", np.where(land(tensor.shape), np.nan, tensor))
    job = ("tucker", "x.npy", "--center", 0, "--error", 0.01, "--pack")
    unbroken = tenfold(*job)
    stopped = (*job, "--checkpoint", "state.npz")
    assert attempt(*stopped, "--time-limit", 1e-6).returncode == 75
    assert "offset" in read_model("state.npz")
    assert "checkpoint of another" in complaint(*stopped, "--center", 1)
    for _ in range(2):
        assert tenfold(*stopped)["relative_error"] == pytest.approx(unbroken["relative_error"], rel=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_a_packed_model_keeps_its_bounds(seed):
    rng = np.random.default_rng(seed)
    dtype = TYPES[seed % 4]
    shape = tuple(rng.choice([1, 2, 5, 13, 37], 2 + seed % 3, p=[0.1, 0.2, 0.3, 0.3, 0.1]))
    unit = 10.0 ** rng.choice([-25, 0, 25])
    tensor = (unit * (1 + field(shape, dtype) + noise(rng, shape, dtype) * rng.choice([0, 0.03, 1]))).astype(dtype)
    np.save("x.npy", np.asfortranarray(tensor) if seed % 2 else tensor)
    error, largest = rng.choice([0.2, 1e-2, 1e-4]), unit * rng.choice([0.3, 1e-3])
    bounds = [("--error", error), ("--max-error", largest), ("--error", error, "--max-error", largest)][seed // 4]
    summary = tenfold("tucker", "x.npy", *bounds, "--pack", "-o", "model.npz", processes=1 + 2 * (seed % 3 == 0))
    values = rebuilt()
    assert summary["bytes"] == Path("model.npz").stat().st_size
    assert distance(values, tensor) == pytest.approx(summary["relative_error"], rel=1e-2, abs=1e-6)
    assert "--error" not in bounds or distance(values, tensor) <= error
    assert "--max-error" not in bounds or abs(values - tensor).max() <= largest
    assert distance(decoded("model.npz"), values) < 20 * np.finfo(dtype).eps


@pytest.mark.slow
def test_a_core_of_many_pieces_decodes_alike_everywhere(rng):
    tensor = (field((90, 101, 127)) + noise(rng, (90, 101, 127)) / 5).astype("float32")
    tensor[rng.integers(0, 90, 30), 50, rng.integers(0, 127, 30)] += 4
    np.save("x.npy", tensor)
    tenfold("tucker", "x.npy", "--max-error", 0.1, "--pack", "-o", "model.npz", processes=3)
    assert read_model("model.npz")["packed_core"][3] > 2 and "corrections" in read_model("model.npz")
    values = rebuilt("--threads", 2)
    assert abs(values - tensor).max() <= 0.1
    assert abs(rebuilt("--slice", "7,3:50", processes=2) - values[7, 3:50]).max() < 1e-5
    assert abs(rebuilt("--slice", "80:,::-1", processes=4) - values[80:, ::-1]).max() < 1e-5


@pytest.mark.parametrize("extension", ["npz", "h5", "mat"])
def test_unpacking_keeps_the_mask_and_the_corrections(rng, extension):
    tensor = np.where(land((6, 20, 21)), np.nan, field((6, 20, 21)) + noise(rng, (6, 20, 21)) ** 3 / 100)
    np.save("x.npy", tensor)
    tenfold("tucker", "x.npy", "--standardize", 0, "--max-error", 0.05, "--pack", "-o", f"packed.{extension}")
    tenfold("convert", f"packed.{extension}", "-o", f"plain.{extension}", processes=2)
    tenfold("convert", f"plain.{extension}", "-o", "model.npz")
    assert json.loads(str(read_model("model.npz")["meta"]))["parts"] == ["scaling", "mask", "corrections"]
    np.testing.assert_allclose(decoded("model.npz"), rebuilt(model=f"packed.{extension}"), atol=1e-12)
    assert np.nanmax(abs(rebuilt() - tensor)) <= 0.05


@pytest.mark.slow
def test_damage_is_refused():
    tensor = field((10, 20, 21))
    np.save("x.npy", np.where(land(tensor.shape), np.nan, tensor))
    tenfold("tucker", "x.npy", "--center", 0, "--error", 0.01, "--pack", "-o", "model.npz")
    entries = dict(np.load("model.npz"))

    def flipped(name, place):
        return {**entries, name: entries[name] ^ (np.arange(len(entries[name])) == place % len(entries[name]))}

    damaged = [
        *({name: entries[name] for name in entries if name != lost} for lost in entries),
        *(flipped(name, place) for name in ("packed_core", "mask") for place in (0, 3, -1)),
        {**entries, "packed_core": entries["packed_core"][:-1]},
        {**entries, "packed_factor_0": entries["mask"]},
        {**entries, "offset": entries["offset"][:, 1:]},
    ]
    for number, spoilt in enumerate(damaged):
        np.savez("bad.npz", **spoilt)
        assert "bad.npz: " in complaint("reconstruct", "bad.npz", "-o", "y.npy", processes=1 + (number % 10 == 2))
    with zipfile.ZipFile("model.npz") as archive:
        assert archive.getinfo("meta.npy").compress_size < 1000


@pytest.mark.parametrize(
    "words, cause",
    [
        ("--ranks 2,2,2 --pack", "--pack needs --error"),
        ("--max-error 0.1", "--max-error needs --pack"),
        ("--max-error 1e-7 --pack", "below what float32 can hold"),
        ("--error 0.1 --pack --method hooi", "no use for --method hooi"),
        ("--error 0.1 --scale 0 --tol 1e-3", "no use for --tol"),
        ("--error 0.1 --scale 0,1", "takes one mode"),
        ("--error 0.1 --center 3", "there is no mode 3"),
        ("--error 0.1 --standardize 0 --center 1", "goes with neither"),
    ],
)
def test_bad_requests(words, cause):
    np.save("x.npy", field((4, 5, 6), "float32"))
    assert cause in complaint("tucker", "x.npy", *words.split(), "-o", "model.npz")
    assert not Path("model.npz").exists()


@pytest.mark.parametrize("value", [0, 3.7, np.nan])
@pytest.mark.parametrize("options", ["--error 1e-3", "--error 1e-3 --pack", "--max-error 0.1 --pack --standardize 0"])
def test_a_field_at_rest_is_archived(value, options):
    np.save("x.npy", x := np.full((4, 5, 6), value, float))
    tenfold("tucker", "x.npy", *options.split(), "-o", "m.npz", processes=2 if "--max" in options else 1)
    tenfold("reconstruct", "m.npz", "-o", "y.npy")
    assert np.allclose(np.load("y.npy"), x, rtol=1e-3, atol=0, equal_nan=True)


@pytest.mark.parametrize("value", [0, 1e5, np.nan])
def test_a_variable_at_rest_does_not_spoil_a_bound(rng, value):
    x = np.stack([np.full((9, 8, 7), value), 1e-9 * rng.random((9, 8, 7))]).astype("float32")
    np.save("x.npy", x)
    tenfold("tucker", "x.npy", "--standardize", 0, "--max-error", 1e-11, "--pack", "-o", "m.npz")
    tenfold("reconstruct", "m.npz", "-o", "y.npy")
    assert np.allclose(np.load("y.npy"), x, rtol=0, atol=1e-11, equal_nan=True)
