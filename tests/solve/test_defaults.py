"""With no tuning, on data that is not planted from the model: the right answer, or a warning."""

import numpy as np
import pytest
from program import complaint, tenfold
from reference import cp_tensor, distance, model_tensor, noise, read_model

SHAPE = (23, 19, 17)
SOLVERS = {
    "cp": "cp --rank 4",
    "cp-nonneg": "cp --rank 4 --constraint nonneg",
    "cp-gn": "cp --rank 2 --method gn",
    "tucker": "tucker --ranks 5,5,4",
    "hooi": "tucker --ranks 5,5,4 --method hooi",
    "hooi-random": "tucker --ranks 4,4,4 --method hooi --init random",
    "btd": "btd --blocks 3x3x3,1x1x1",
    "btd-als": "btd --blocks 3x3x3 --method als --init svd",
    "ll1": "ll1 --blocks 2,2",
}


def temperatures(rng, shape=SHAPE):
    x, y, z = np.meshgrid(*[np.linspace(0, 1, n) for n in shape], indexing="ij", sparse=True)
    return 288 + 9 * np.sin(4 * x + 3 * y) * np.cos(2 * z) + 6 * np.tanh(3 * (x - y + z)) + noise(rng, shape) / 20


def slow_decay(rng):
    return cp_tensor([rng.random((n, 40)) ** 3 for n in SHAPE], np.arange(1, 41) ** -1.5)


def graded(rng, shape=SHAPE):
    tensor = cp_tensor([rng.random((n, 4)) ** 2 for n in shape], np.logspace(0, -4, 4))
    return tensor + 1e-7 * tensor.std() * noise(rng, shape)


def hide(rng, shape, pattern):
    gaps = np.zeros(shape, bool)
    if pattern == "fibres":
        gaps[:, rng.random(shape[1:]) < 0.1] = True
    else:
        gaps.flat[rng.choice(gaps.size, pattern, replace=False)] = True
    return gaps


def solve(tensor, job, **settings):
    np.save("x.npy", tensor)
    command, *options = job.split()
    return tenfold(command, "x.npy", *options, "-o", "m.npz", **settings)


def says(summary, words):
    return any(words in warning for warning in summary.get("warnings", []))


@pytest.mark.parametrize("data", [temperatures, slow_decay, graded])
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.slow
def test_hidden_entries_come_back_about_as_well_as_the_others_are_fitted(solver, data):
    seed = list(SOLVERS).index(solver) + len(data.__name__)
    rng = np.random.default_rng(seed)
    whole = data(rng)
    complete = solve(whole, SOLVERS[solver])["relative_error"]
    worst = np.abs(model_tensor("m.npz") - whole).max()
    for pattern in (1 + 29 * (seed % 2), [2000, "fibres"][seed // 2 % 2]):
        gaps = hide(rng, SHAPE, pattern)
        summary = solve(np.where(gaps, np.nan, whole), SOLVERS[solver])
        assert summary["relative_error"] < 1.25 * complete, pattern
        assert np.abs(model_tensor("m.npz") - whole)[gaps].max() < 3 * worst, pattern
        assert not says(summary, "do not determine")


@pytest.mark.parametrize(
    ("job", "dtype", "order"), [("tucker --ranks 5,5,4", "float32", "F"), ("cp --rank 3", "complex128", "C")]
)
def test_the_route_around_gaps_does_not_depend_on_the_grid(rng, job, dtype, order):
    tensor = np.asarray(np.where(hide(rng, SHAPE, 1500), np.nan, slow_decay(rng)), dtype, order)
    solve(tensor, job)
    alone = model_tensor("m.npz")
    solve(tensor, job, processes=3)
    assert distance(model_tensor("m.npz"), alone) < 1e-4


@pytest.mark.parametrize("job", ["cp --rank 5", "tucker --ranks 5,5,5"])
def test_graded_components_are_found_from_a_few_entries(rng, job):
    clean = cp_tensor([noise(rng, (n, 5)) for n in (61, 59, 53)], np.logspace(0, -1, 5))
    tensor = np.where(rng.random(clean.shape) < 0.97, np.nan, clean + 0.01 * clean.std() * noise(rng, clean.shape))
    solve(tensor, job)
    assert distance(model_tensor("m.npz"), clean) < 0.01


@pytest.mark.parametrize(("shape", "rank"), [((3,) * 9, 5), ((2,) * 15, 4), ((5,) * 7, 9), ((4,) * 11, 5)])
def test_planted_models_of_high_order_are_found(rng, shape, rank):
    clean = cp_tensor([noise(rng, (n, rank)) for n in shape])
    tensor = clean + 0.01 * clean.std() * noise(rng, shape)
    assert solve(tensor, f"cp --rank {rank}")["relative_error"] < distance(clean, tensor)


@pytest.mark.parametrize(
    "job", ["tucker --ranks 4,19,17", "btd --blocks 4x19x17", "tucker --ranks 3,3,3", "cp --rank 3"]
)
@pytest.mark.parametrize("processes", [1, 4])
def test_fibres_that_were_never_observed_beat_the_mean_even_where_the_model_leaves_them_open(rng, job, processes):
    tensor = temperatures(rng)
    hidden = tensor[:, 7:9, 5:8].copy()
    tensor[:, 7:9, 5:8] = np.nan
    solve(tensor, job, processes=processes)
    assert np.linalg.norm(model_tensor("m.npz")[:, 7:9, 5:8] - hidden) < np.linalg.norm(np.nanmean(tensor) - hidden)


def test_more_free_numbers_than_observed_entries_get_a_warning(rng):
    tensor = np.where(rng.random((12, 12, 12)) < 0.7, np.nan, noise(rng, (12, 12, 12)))
    assert says(solve(tensor, "tucker --ranks 8,8,8 --max-iters 30"), "too few to determine")
    assert says(solve(tensor, "tucker --ranks 8,8,8 --max-iters 30 --ridge 0"), "do not determine")


@pytest.mark.parametrize("job", ["btd --blocks 1x1x1,1x1x1", "ll1 --blocks 1,1"])
def test_block_terms_that_cancel_are_named(rng, job):
    (a, b), (c, d), (e, f) = (noise(rng, (2, n)) for n in (7, 8, 9))
    border = cp_tensor([np.transpose(columns) for columns in ([b, a, a], [c, d, c], [e, e, f])])
    summary = solve(border, job)
    assert summary["degenerate"] == [0, 1] and says(summary, "terms 0, 1 may mean nothing")
    assert "degenerate" not in solve(cp_tensor([noise(rng, (n, 2)) for n in (7, 8, 9)]), job)


def test_block_terms_that_collapse_are_named(rng):
    summary = solve(-rng.random((7, 8, 9)), "ll1 --blocks 2,1 --constraint nonneg")
    assert summary["collapsed"] == [0, 1] and says(summary, "terms 0, 1 collapsed")


def test_rank_skips_what_is_hopeless_but_fits_two_past_its_suggestion(rng):
    clean = cp_tensor([noise(rng, (n, 3)) for n in SHAPE])
    summary = solve(clean + 0.1 * noise(rng, SHAPE), "rank --max-rank 12")
    assert summary["suggested"] == 3 and [row["rank"] for row in summary["candidates"]] == list(range(1, 13))
    assert [row["relative_error"] is None for row in summary["candidates"]] == [False] * 5 + [True] * 7


@pytest.mark.parametrize("processes", [1, 4])
def test_the_purest_pixels_give_the_spectra(rng, processes):
    spectra = rng.random((15, 3)) ** 2
    maps = np.stack([np.outer(*[np.roll(np.arange(n) < n / 2, r * n // 3) for n in (12, 18)]) for r in range(3)], 2)
    job = "ll1 --blocks 2,2,2 --constraint nonneg --init purest --max-iters 0 --grid 2x1x2"
    maps = maps / np.maximum(1, maps.sum(2, keepdims=True)) ** 4
    solve(maps @ spectra.T, job if processes > 1 else job.partition(" --grid")[0], processes=processes)
    cosines = read_model("m.npz")["factors"][2].T @ (spectra / np.linalg.norm(spectra, axis=0))
    assert cosines.max(axis=0).min() > 0.999
    assert "cp has no --init purest" in complaint("cp", "x.npy", "--rank", 2, "--init", "purest")


def slow_spectrum(rng):
    tensor = cp_tensor([rng.random((70, 150)) ** 3 for _ in range(3)], 1 / np.arange(1, 151))
    np.save("x.npy", tensor)
    return tensor


@pytest.mark.parametrize(
    "job", ["cp --rank 70", "btd --blocks 20x20x20,20x20x20,20x20x20", "ll1 --blocks 20,20,20 --constraint nonneg"]
)
@pytest.mark.parametrize("limit", [0.001, 0.3])
def test_a_search_that_is_stopped_gives_its_best_attempt(rng, job, limit):
    tensor = slow_spectrum(rng)
    summary = solve(tensor, f"{job} --time-limit {limit}", processes=2)
    assert (summary["stop"], summary["iterations"]) == ("time_limit", 0) and summary["relative_error"] < 1
    assert summary["relative_error"] == pytest.approx(distance(model_tensor("m.npz"), tensor))
