"""Seeded jobs that between them have every pair of capabilities, and the check of one such job against NumPy."""

import itertools
import json
import os
import random
from pathlib import Path

import numpy as np
import pytest
from program import attempt, tenfold
from reference import cp_tensor, distance, model_tensor, noise, read_model

CHOICES = {
    "job": [
        "cp --rank 2",
        "cp --rank 2 --constraint 1:unimodal",
        "rank --max-rank 2 --starts 1 --split-half 1",
        "tucker --ranks 2,3,2",
        "tucker --ranks 2,3,2 --constraint nonneg",
        "tucker --error 0.3",
        "tucker --error 0.3 --pack",
        "btd --blocks 2x2x1,1x1x1",
        "ll1 --blocks 2,1",
    ],
    "storage": ["dense", "stream", "sparse"],
    "files": ["one", "stacked", "joined"],
    "scaling": ["", "--center 0", "--scale 2", "--standardize 2"],
    "gaps": [0, 0.2],
    "dtype": ["float64", "float32", "complex128"],
    "processes": [1, 3],
    "resumed": [False, True],
}


def pairs_in(case):
    return set(itertools.combinations(case.items(), 2))


def covering_cases(choices, refusal=lambda case: None):
    """Jobs that work, and then refused ones for the pairs that only those have. Each is the best of some random ones at
    adding pairs. COMBINATION_SEED gives another set."""
    rng = random.Random(os.environ.get("COMBINATION_SEED", "0"))
    every = [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]
    covered = set()
    for cases in [case for case in every if not refusal(case)], [case for case in every if refusal(case)]:
        lacking = set().union(*map(pairs_in, cases)) - covered
        while lacking:
            best = max(rng.choices(cases, k=200), key=lambda case: len(lacking & pairs_in(case)))
            if lacking & pairs_in(best):
                yield pytest.param(best, id=" ".join(str(value) for value in best.values() if value))
            covered |= pairs_in(best)
            lacking -= covered


def begin_with_checkpoint(words, case):
    """On other processes than the job's own."""
    first = attempt(*words, processes=4 - case["processes"])
    assert first.returncode == 0 and Path("state.npz").exists(), first.stderr


def draw_tensor(case):
    rng = np.random.default_rng(random.Random(str(case)).getrandbits(32))
    shape = (5, *rng.integers(6, 12, 2))
    tensor = cp_tensor([rng.random((n, 3)) ** 2 for n in shape]) + 0.02 * noise(rng, shape, case["dtype"])
    tensor *= 10 ** rng.random(shape[2]) * (rng.random(shape) > 0.05)
    return np.where(rng.random(shape) < case["gaps"], np.nan, tensor).astype(case["dtype"])


def save_files(tensor, files):
    parts = {"one": [tensor], "stacked": tensor, "joined": np.split(tensor, [1, 5], axis=1)}[files]
    for number, part in enumerate(parts):
        np.save(f"part{number}.npy", part)
    return [f"part{number}.npy" for number in range(len(parts))] + ["--join", 1] * (files == "joined")


def as_fitted(tensor, scaling):
    """The offset and the scale that the options ask for."""
    centred = {"--center 0": (0,), "--standardize 2": (0, 1)}.get(scaling)
    observed = np.ma.masked_invalid(tensor.astype(np.result_type(tensor, float)))
    offset = observed.mean(centred, keepdims=True) if centred else 0
    scale = np.sqrt((abs(observed - offset) ** 2).mean((0, 1), keepdims=True)) if "2" in scaling else 1
    return np.ma.filled(offset, np.nan), np.ma.filled(scale, np.nan)


def expected_refusal(case):
    if case.get("device") == "gpu" and case["storage"] == "stream":
        return "--storage stream"
    return "complex numbers have no" if "complex" in case["dtype"] and "--constraint" in case["job"] else None


def check_case(case):
    tensor = draw_tensor(case)
    command, *options = case["job"].split()
    source = [
        *save_files(tensor, case["files"]),
        "--storage",
        case["storage"],
        "--unlisted",
        "missing" if case["gaps"] else "zero",
    ]
    words = [
        command,
        *source,
        *options,
        *case["scaling"].split(),
        "--device",
        case.get("device", "cpu"),
        "-o",
        "model.npz",
    ]
    iterates = "--error" not in options
    if case["resumed"]:
        words += ["--checkpoint", "state.npz"]
    if case["resumed"] and not expected_refusal(case):
        begin_with_checkpoint([*words, *["--max-iters", 1] * iterates], case)
    result = attempt(*words, *["--max-iters", 30] * iterates, "--json", processes=case["processes"])
    if naming := expected_refusal(case):
        assert result.returncode == 2 and not Path("model.npz").exists()
        assert naming in result.stderr or "complex numbers have no" in result.stderr
        return
    assert result.returncode == 0, result.stderr
    summary = json.loads(result.stdout)

    tenfold("convert", "model.npz", "-o", "plain.npz")
    model = read_model("plain.npz")
    values = model.get("offset", 0) + model.get("scale", 1) * model_tensor("plain.npz")
    offset, scale = as_fitted(tensor, case["scaling"])
    error = distance((values - offset) / scale, (tensor - offset) / scale)
    assert summary["relative_error"] == pytest.approx(error, rel=1e-4) and summary["missing"] == np.isnan(tensor).sum()
    assert tenfold("compare", "model.npz", *source, "--by", 1)["relative_error"] == pytest.approx(error, rel=1e-4)
    if not iterates:
        assert error <= 0.3
        return
    # The plain job may find another minimum, but none that is much lower.
    np.save("whole.npy", tensor)
    plain = [command, "whole.npy", *options, *case["scaling"].split(), "--max-iters", 30]
    if command != "rank" or summary["suggested"] == 2:
        assert error < 1.1 * tenfold(*plain)["relative_error"]
