"""--memory holds, and so does its advice."""

import re

import numpy as np
import pytest
from program import attempt, tenfold, with_peak
from reference import cp_tensor

pytestmark = pytest.mark.slow
PACK = "tucker x.npy --pack --storage stream -o out.npz"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("memory")
    rng = np.random.default_rng(3)
    x = cp_tensor([rng.normal(size=(200, 3)) for _ in range(3)]) + 0.02 * rng.normal(size=(200, 200, 200))
    np.save(folder / "x.npy", x)
    tenfold("tucker", "x.npy", "--error", 0.005, "--pack", "-o", "packed.npz", cwd=folder)
    tenfold("tucker", "x.npy", "--error", 0.005, "-o", "plain.npz", cwd=folder)
    tenfold("generate", "cp", "--shape", "200x200x200", "--rank", 1, "--entries", 600_000, "-o", "list.tns", cwd=folder)
    return folder


def advice_of(result):
    assert result.returncode != 0
    return int(re.search(r"would do.* is --memory (\d+)M", result.stderr)[1])


@pytest.mark.parametrize(
    "job",
    [
        f"{PACK} --error 0.05",
        f"{PACK} --error 0.005",
        "convert packed.npz -o out.h5",
        "compare packed.npz x.npy",
        "compare plain.npz x.npy",
        "reconstruct packed.npz -o out.npy",
        "reconstruct packed.npz --at list.tns -o out.tns",
        "compare packed.npz list.tns",
        "compare plain.npz list.tns --unlisted missing",
    ],
)
def test_the_advice_works_and_so_does_more(folder, monkeypatch, job):
    """Advice from before the ranks or a list's length are known may be followed by a second."""
    monkeypatch.chdir(folder)
    words = [*job.split(), "--memory"]
    limit = advice_of(attempt(*words, "20M"))
    if ("--error" in job or "plain.npz list" in job) and (second := attempt(*words, f"{limit}M")).returncode != 0:
        limit = advice_of(second)
    for allowed in (limit, limit * 5 // 4, 2 * limit):
        result, peak = with_peak(*words, f"{allowed}M")
        assert result.returncode == 0 and peak <= allowed << 20, (allowed, result.stderr)


def test_a_dry_run_counts_the_compression_of_every_start_that_has_one():
    def peak(*options):
        job = "ll1", "--shape", "300x300x300", "--blocks", "30,30,30"
        return tenfold("bench", *job, *options, "--dry-run")["peak_memory_bytes"]

    plain = peak("--init", "random", "--method", "als")
    for start in "purest", "random":
        assert peak("--init", start) - plain == pytest.approx(peak() - plain, rel=0.2)
