"""Every pair of capabilities, for losses, studies and models of several parts."""

from pathlib import Path

import numpy as np
import pytest
from combinations import begin_with_checkpoint, covering_cases, draw_tensor
from parts import joint_distance, save, values_of_part
from program import complaint, tenfold

pytestmark = pytest.mark.slow

CHOICES = {
    "job": [
        *(f"cp --rank 2 --loss {loss}" for loss in ("poisson", "gamma", "bernoulli", "negative-binomial=3")),
        "cp --rank 2 --loss huber --weights w.npy",
        "tucker --ranks 2,2,2 --weights w.npy",
        "coupled --rank 2",
        "parafac2 --rank 2",
    ],
    "storage": ["dense", "stream", "sparse"],
    "more": ["", "--constraint nonneg", "--scale 2", "--folds 2", "--starts 4", "--bootstrap 3"],
    "gaps": [0, 0.2],
    "dtype": ["float64", "float32"],
    "processes": [1, 3],
    "resumed": [False, True],
}


def save_data(command, tensor):
    """Returns the words that name them, and the parts."""
    np.save("w.npy", 1.0 + np.arange(tensor.shape[2]) % 2)
    if command == "coupled":
        parts = [tensor, tensor[:, 0]]
        return [*save(parts), "--indices", "ijk,ik", "--part-weights", "1,1"], parts
    parts = [own[: 4 + k % 3] for k, own in enumerate(tensor)] if command == "parafac2" else [tensor]
    return save(parts), parts


def values_of(path, command, count):
    if command in ("coupled", "parafac2"):
        return [values_of_part(path, k) for k in range(count)]
    tenfold("reconstruct", path, "-o", "values.npy")
    return [np.load("values.npy")]


def draw_for(case):
    tensor = np.abs(draw_tensor(case))
    if "bernoulli" in case["job"]:
        return np.where(np.isnan(tensor), tensor, tensor > np.nanmedian(tensor))
    return tensor + ("gamma" in case["job"])


def expected_refusal(case):
    command = case["job"].split()[0]
    if command != "cp" and "--bootstrap" in case["more"]:
        return "--bootstrap"
    has_domain = command == "cp" and "huber" not in case["job"]
    if (command, case["storage"]) == ("parafac2", "stream") or (has_domain and "--scale" in case["more"]):
        return "does not go with"
    return None


@pytest.mark.parametrize("case", covering_cases(CHOICES, expected_refusal))
def test_an_analysis_of_many_capabilities(case):
    command, *options = case["job"].split()
    files, parts = save_data(command, draw_for(case))
    reading = ["--storage", case["storage"], "--unlisted", "missing" if case["gaps"] else "zero"]
    plain = [command, *files, *options, *case["more"].split()]
    words = [*plain, *reading, *["--checkpoint", "state.npz"] * case["resumed"]]
    if naming := expected_refusal(case):
        assert naming in complaint(*words, "-o", "model.npz") and not Path("model.npz").exists()
        return
    if case["resumed"]:
        begin_with_checkpoint([*words, "--max-iters", 1], case)
    summary = tenfold(*words, "--max-iters", 40, "-o", "model.npz", processes=case["processes"])
    error = joint_distance(values_of("model.npz", command, len(parts)), parts)
    if "--scale" not in plain:
        assert summary["relative_error"] == pytest.approx(error, rel=1e-3)
    assert summary["missing"] == sum(np.isnan(part).sum() for part in parts)
    assert ("--folds" in plain) == ("held_out_error" in summary)
    assert ("--bootstrap" in plain) == ("bootstrap" in summary)
    assert summary["relative_error"] < 1.15 * tenfold(*plain, "--max-iters", 40)["relative_error"]

    named = [word for word in files if word.endswith(".npy")]
    tenfold("project", "model.npz", *named, *reading, "-o", "again.npz", processes=case["processes"])
    assert joint_distance(values_of("again.npz", command, len(parts)), parts) < 1.2 * error
