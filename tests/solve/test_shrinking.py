"""What the default puts into gaps is judged on entries that were hidden from it. No tensor here is of low rank."""

import numpy as np
import pytest
from program import complaint, tenfold
from reference import cp_tensor, distance, model_tensor

SHAPE = (23, 17, 13)
JOBS = [
    "cp --rank 5",
    "cp --rank 4 --constraint nonneg",
    "cp --rank 3 --constraint 0:orthogonal --constraint 1:smooth",
    "tucker --ranks 4,4,4",
    "tucker --ranks 3,3,3 --constraint nonneg",
    "ll1 --blocks 2,3",
    "btd --blocks 2x2x1,1x2x2",
]
STORAGES = ["--storage dense", "--storage stream", "--storage sparse --unlisted missing"]


def unplanted(rng):
    """Bumps with a mean, a skewed field or counts."""
    places = np.stack(np.meshgrid(*(np.linspace(0, 1, n) for n in SHAPE), indexing="ij"), axis=-1)
    bumps = sum(np.exp(-8 * np.square((places - rng.random(3)) @ rng.normal(size=(3, 3))).sum(-1)) for _ in range(6))
    noise = rng.normal(size=SHAPE)
    return [20 + bumps + 0.05 * noise, np.exp(bumps + 0.3 * noise), rng.poisson(4 * bumps) * 1.0][rng.integers(3)]


def hidden_places(rng, pattern, share):
    if pattern == "entries":
        return rng.random(SHAPE) < share
    if pattern == "fibres":
        return np.broadcast_to(rng.random((*SHAPE[:2], 1)) < share, SHAPE)
    i, _, k = np.ogrid[: SHAPE[0], : SHAPE[1], : SHAPE[2]]
    return np.broadcast_to((i / SHAPE[0] + k / SHAPE[2] + rng.random()) % 1 < share, SHAPE)


def slice_means(holed):
    """The overall mean plus an effect for each slice, by plain least squares with a small ridge."""
    known = np.nonzero(~np.isnan(holed))
    design = np.hstack([np.eye(n)[index] for n, index in zip(holed.shape, known, strict=False)])
    mean = holed[known].mean()
    effects = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ (holed[known] - mean))
    a, b, c = np.split(effects, np.cumsum(holed.shape)[:-1])
    return mean + a[:, None, None] + b[:, None] + c


@pytest.mark.parametrize("case", [pytest.param(n, marks=[pytest.mark.slow] * (n >= 7)) for n in range(63)])
def test_a_fill_is_never_wild(case):
    rng = np.random.default_rng(case)
    job, storage, pattern = JOBS[case % 7], STORAGES[case % 3], ["entries", "fibres", "bands"][case // 21]
    tensor, hidden = unplanted(rng), hidden_places(rng, pattern, [0.1, 0.5, 0.8, 0.9, 0.95][case % 5])
    np.save("x.npy", holed := np.where(hidden, np.nan, tensor))
    tenfold(*job.split(), "x.npy", *storage.split(), "-o", "m.npz")
    fill, low, high = model_tensor("m.npz")[hidden], np.nanmin(holed), np.nanmax(holed)
    assert low - 2 * (high - low) < fill.min() and fill.max() < high + 2 * (high - low)
    assert np.linalg.norm(fill - tensor[hidden]) < 1.5 * np.linalg.norm((slice_means(holed) - tensor)[hidden])


@pytest.mark.parametrize("job", ["cp --rank 3", "tucker --ranks 3,3,3", "ll1 --blocks 1,1,1"])
@pytest.mark.parametrize("share", [0.2, 0.7])
def test_gaps_that_the_data_determine_are_fitted_as_by_least_squares(rng, job, share):
    tensor = cp_tensor([rng.normal(size=(n, 3)) for n in (31, 29, 23)], np.ones(3))
    gaps = np.where(rng.random(tensor.shape) < share, np.nan, 0)
    np.save("exact.npy", tensor + gaps)
    tenfold(*job.split(), "exact.npy", "-o", "m.npz")
    assert distance(model_tensor("m.npz"), tensor) < 1e-9
    np.save("x.npy", tensor + gaps + 0.2 * rng.normal(size=tensor.shape))
    plain, shrunk = (tenfold(*job.split(), "x.npy", *ridge) for ridge in (["--ridge", 0], []))
    assert "ridge" not in plain and shrunk["ridge"] > 0 and "warnings" not in shrunk
    assert shrunk["relative_error"] == pytest.approx(plain["relative_error"], rel=1e-3)


def test_a_few_gaps_at_large_values_do_not_count_as_straying(rng):
    tensor = cp_tensor([rng.normal(size=(n, 3)) for n in (31, 29, 23)], np.ones(3))
    large = np.argsort(np.abs(tensor**2 / np.mean(tensor**2) - 3), axis=None)[:30]
    noisy = tensor + 0.2 * rng.normal(size=tensor.shape)
    noisy.flat[large] = np.nan
    np.save("x.npy", noisy)
    assert tenfold("cp", "x.npy", "--rank", 3, "-o", "m.npz")["shrunk_toward"] == "the slices' means"
    assert distance(model_tensor("m.npz").flat[large], tensor.flat[large]) < 0.05


def test_complete_data_are_not_shrunk(rng):
    np.save("x.npy", unplanted(rng))
    plain, default = (tenfold("cp", "x.npy", "--rank", 2, *ridge) for ridge in (["--ridge", 0], []))
    assert plain["history"] == default["history"] and "ridge" not in default


@pytest.mark.parametrize("share", [0, 0.4])
@pytest.mark.parametrize(
    "job",
    [
        *(f"cp --rank 3 --method {method}" for method in ("auto", "als", "lbfgs", "gn")),
        "cp --rank 3 --constraint nonneg",
        "tucker --ranks 2,3,2 --method hooi",
        "tucker --ranks 2,2,2 --constraint nonneg",
        *(f"btd --blocks 2x2x1,1x2x2 --method {method}" for method in ("als", "gn")),
        "ll1 --blocks 2,1",
    ],
)
def test_a_fixed_ridge_is_on_the_squares_of_the_terms(rng, job, share):
    """At the minimum, scaling any one term cannot lower the objective."""
    tensor = rng.random((7, 6, 5)) ** 3
    seen = rng.random(tensor.shape) >= share
    np.save("x.npy", np.where(seen, tensor, np.nan))
    summary = tenfold(*job.split(), "x.npy", "--ridge", 0.2, "--tol", 1e-13, "--max-iters", 3000, "-o", "m.npz")
    terms, weight = terms_of("m.npz"), 0.2 * seen.mean()
    residual = (tensor - sum(terms)) * seen
    objective = np.sum(residual**2) + weight * sum(np.sum(term**2) for term in terms)
    assert summary["ridge"] == 0.2 and summary["objective"] ** 2 == pytest.approx(objective / np.sum(tensor[seen] ** 2))
    for term in terms:
        assert np.sum(residual * term) == pytest.approx(weight * np.sum(term**2), rel=1e-4)


def terms_of(path):
    model = dict(np.load(path))
    cores = [model[name] for name in sorted(model) if name.startswith("core")]
    cores = cores or [np.full((1, 1, 1), weight) for weight in model["weights"]]
    ends = np.cumsum([core.shape for core in cores], axis=0)
    return [
        np.einsum(
            "abc,ia,jb,kc->ijk", core, *(model[f"factor_{n}"][:, end[n] - core.shape[n] : end[n]] for n in range(3))
        )
        for core, end in zip(cores, ends, strict=False)
    ]


@pytest.mark.parametrize("method", ["als", "lbfgs", "gn"])
def test_every_method_finds_the_same_shrunk_minimum(rng, method):
    np.save("x.npy", np.where(rng.random(SHAPE) < 0.8, np.nan, np.exp(rng.normal(size=SHAPE) / 2)))
    tight = "cp", "x.npy", "--rank", 1, "--tol", 1e-13
    default, named = tenfold(*tight), tenfold(*tight, "--method", method, "--ridge", "auto", processes=3)
    assert named["ridge"] > 0.1 and named["objective"] == pytest.approx(default["objective"], rel=1e-8)


def test_the_warnings_are_the_same_in_every_storage(rng):
    holed = np.where(rng.random(SHAPE) < 0.93, np.nan, rng.normal(size=SHAPE))
    holed[4] = np.nan
    np.save("x.npy", holed)
    for storage in STORAGES:
        found = tenfold("cp", "x.npy", "--rank", 1, *storage.split())["warnings"]
        assert len(found) == 2 and "slice 4 of mode 0 has no observed entry" in found[0] and "too few" in found[1]


@pytest.mark.parametrize(("shape", "count", "decay"), [((40,) * 4, 10_000, 1), ((60,) * 3, 9000, 0.15)])
@pytest.mark.parametrize("seed", range(3))
def test_a_list_is_completed_with_four_modes_or_weak_components(shape, count, decay, seed):
    rng = np.random.default_rng(seed)
    tensor = cp_tensor([rng.normal(size=(n, 3)) for n in shape], decay ** np.arange(3))
    known = np.unique(rng.integers(shape[0], size=(count, len(shape))), axis=0)
    np.savetxt("x.tns", np.c_[known + 1, tensor[tuple(known.T)]], ["%d"] * len(shape) + ["%.17g"])
    tenfold("cp", "x.tns", "--rank", 3, "--unlisted", "missing", "--storage", "sparse", "-o", "m.npz")
    assert distance(model_tensor("m.npz"), tensor) < 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_a_fit_that_misses_the_factors_says_so(seed):
    rng = np.random.default_rng(seed)
    tensor = cp_tensor([rng.standard_normal((150, 3)) for _ in range(3)])
    known = rng.random(tensor.shape) < 35 / 150**2
    np.savetxt("x.tns", np.c_[np.argwhere(known) + 1, tensor[known]], "%d %d %d %.17g")
    summary = tenfold("cp", "x.tns", "--shape", "150x150x150", "--rank", 3, "--unlisted", "missing", "-o", "m.npz")
    missed = distance(model_tensor("m.npz"), tensor)
    assert missed < 1.5 and (missed > 0.01) == ("too few" in str(summary.get("warnings")))


def test_sparse_tucker_finds_local_components(rng):
    clusters = [[rng.permutation(60)[(60 * rng.random(900) ** 6).astype(int)] for _ in range(3)] for _ in range(9)]
    counts = np.zeros((60,) * 3)
    np.add.at(counts, tuple(np.hstack(clusters)), 1)
    np.save("x.npy", counts)
    dense, sparse = (tenfold("tucker", "x.npy", "--ranks", "3,3,3", "--storage", way) for way in ("dense", "sparse"))
    assert sparse["relative_error"] < 1.005 * dense["relative_error"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("cp --rank 1 --ridge -1", "neither auto nor a number"),
        ("cp --rank 1 --ridge much", "neither auto nor a number"),
        ("tucker --error 0.1 --ridge 1", "needs --ranks"),
        ("tucker --ranks 1,1,1 --method hosvd --ridge 1", "cannot honour --ridge"),
    ],
)
def test_a_ridge_that_cannot_be_honoured_is_refused(words, cause):
    np.save("x.npy", np.ones((3, 3, 3)))
    assert cause in complaint(*words.split(), "x.npy")


@pytest.mark.parametrize("option", ["--scale", "--standardize"])
def test_an_empty_slice_is_centred_and_scaled_as_the_others_are(rng, option):
    holed = 280 + rng.normal(size=SHAPE)
    holed[5] = np.nan
    np.save("x.npy", holed)
    tenfold("cp", "x.npy", "--rank", 2, option, 0, "-o", "model.npz")
    tenfold("reconstruct", "model.npz", "--slice", 5, "-o", "slice.npy")
    assert abs(np.load("slice.npy") - 280).max() < 2
