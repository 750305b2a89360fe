"""Block terms: sweeps against NumPy, the models that they contain, finding planted terms, and refusals."""

import numpy as np
import pytest
from program import complaint, tenfold
from reference import distance, model_tensor, noise, read_model, tucker_tensor, unfolded, write_cp


def sizes_of(command, blocks):
    words = blocks.split(",")
    return [(int(w), int(w), 1) if command == "ll1" else tuple(map(int, w.split("x"))) for w in words]


def random_terms(rng, shape, sizes, dtype="float64"):
    """Each is a core and its factors."""
    return [(noise(rng, size, dtype), [noise(rng, p, dtype) for p in zip(shape, size, strict=True)]) for size in sizes]


def total(terms):
    return sum(tucker_tensor(*term) for term in terms)


def write_terms(path, terms):
    factors = [np.hstack(parts) for parts in zip(*(factors for _, factors in terms), strict=True)]
    cores = {f"core_{r}": core for r, (core, _) in enumerate(terms)}
    np.savez(path, **cores, **{f"factor_{n}": factor for n, factor in enumerate(factors)})


def with_noise(rng, clean, level):
    extra = noise(rng, clean.shape, clean.dtype.name)
    return clean + level * np.linalg.norm(clean) / np.linalg.norm(extra) * extra


def sweep(tensor, terms, solves_cores):
    """Least squares on the written-out design matrices, in place."""
    for mode in range(tensor.ndim):
        rows = [
            unfolded(tucker_tensor(core, [np.eye(f.shape[1]) if n == mode else f for n, f in enumerate(factors)]), mode)
            for core, factors in terms
        ]
        solution = np.linalg.lstsq(np.vstack(rows).T, unfolded(tensor, mode).T, rcond=None)[0].T
        parts = np.split(solution, np.cumsum([len(row) for row in rows])[:-1], axis=1)
        for (_, factors), part in zip(terms, parts, strict=True):
            factors[mode] = part
    if not solves_cores:
        return
    units = [(core, unit.reshape(core.shape), factors) for core, factors in terms for unit in np.eye(core.size)]
    design = np.column_stack([tucker_tensor(unit, factors).ravel() for _, unit, factors in units])
    for core, _ in terms:
        core[...] = 0
    for (core, unit, _), value in zip(units, np.linalg.lstsq(design, tensor.ravel(), rcond=None)[0], strict=True):
        core += value * unit


@pytest.mark.parametrize(
    ("command", "blocks", "shape", "dtype", "processes"),
    [
        ("btd", "2x3x2,1x2x2", (7, 6, 5), "complex128", 3),
        ("btd", "4x4x3,3x3x4", (9, 11, 8), "float64", 1),
        ("btd", "2x2x2x1,1x2x2x2", (5, 4, 5, 3), "float64", 4),
        ("ll1", "1,2,3", (7, 8, 5), "complex128", 2),
        ("ll1", "3,3,2", (11, 5, 3), "float64", 7),
    ],
)
def test_als_takes_the_textbook_sweeps(rng, command, blocks, shape, dtype, processes):
    tensor = noise(rng, shape, dtype)
    terms = random_terms(rng, shape, sizes_of(command, blocks), dtype)
    np.save("x.npy", tensor)
    write_terms("start.npz", terms)
    job = (command, "x.npy", "--blocks", blocks, "--method", "als", "--init", "start.npz", "--max-iters", 3)
    summary = tenfold(*job, "-o", "model.npz", processes=processes)
    for error in summary["history"]:
        sweep(tensor, terms, command == "btd")
        assert error == pytest.approx(distance(total(terms), tensor), rel=1e-7)
    assert summary["iterations"] == 3 and distance(model_tensor("model.npz"), total(terms)) < 1e-6
    model = read_model("model.npz")
    assert [core.shape for core in model["cores"]] == sizes_of(command, blocks)
    for mode, factor in enumerate(model["factors"]):
        for part in np.split(factor, np.cumsum([core.shape[mode] for core in model["cores"]])[:-1], axis=1):
            assert np.allclose(part.conj().T @ part, np.eye(part.shape[1]), atol=1e-12)


@pytest.mark.parametrize("method", ["auto", "als", "gn"])
def test_one_term_is_tucker(rng, method):
    np.save("x.npy", with_noise(rng, total(random_terms(rng, (13, 11, 12), [(3, 4, 2)])), 0.1))
    tenfold("tucker", "x.npy", "--ranks", "3,4,2", "--tol", 1e-13, "-o", "tucker.npz")
    tenfold("btd", "x.npy", "--blocks", "3x4x2", "--method", method, "--tol", 1e-13, "-o", "term.npz")
    assert distance(model_tensor("term.npz"), model_tensor("tucker.npz")) < 1e-6


def test_terms_of_rank_one_are_cp(rng):
    terms = random_terms(rng, (9, 8, 7), [(1, 1, 1)] * 3, "complex128")
    np.save("x.npy", with_noise(rng, total(terms), 0.1))
    tenfold("cp", "x.npy", "--rank", 3, "--tol", 1e-13, "-o", "cp.npz")
    for command, blocks in (("btd", "1x1x1,1x1x1,1x1x1"), ("ll1", "1,1,1")):
        tenfold(command, "x.npy", "--blocks", blocks, "--tol", 1e-13, "-o", "terms.npz")
        assert distance(model_tensor("terms.npz"), model_tensor("cp.npz")) < 1e-6

    start = [noise(rng, (length, 3)) for length in (9, 8, 7)]
    write_cp("cp.npz", start)
    write_terms("terms.npz", [(np.ones((1, 1, 1)), [factor[:, [r]] for factor in start]) for r in range(3)])
    sweeps = ("x.npy", "--method", "als", "--max-iters", 5, "--init")
    expected = tenfold("cp", *sweeps, "cp.npz", "--rank", 3)["history"]
    assert tenfold("ll1", *sweeps, "terms.npz", "--blocks", "1,1,1")["history"] == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("command", "blocks", "shape", "dtype", "missing"),
    [
        ("btd", "3x3x3,2x4x3,4x2x3", (20, 21, 22), "float32", 0),
        ("btd", "3x3x2,2x2x1,2x3x3", (14, 15, 16), "complex128", 0),
        ("btd", "3x3x3,3x3x3,3x3x3", (20, 21, 6), "float64", 0),
        ("btd", "3x3x3,2x4x3", (20, 21, 22), "float64", 0.5),
        ("btd", ",".join(["6x6x6"] * 10), (64, 64, 64), "float64", 0),
        ("ll1", "2,3,4", (20, 21, 22), "complex64", 0),
        ("ll1", "3,3,3,3", (9, 30, 10), "float64", 0),
        ("ll1", "2,3,4", (20, 21, 22), "float64", 0.5),
        ("ll1", "10,15,15,20", (70, 65, 8), "float64", 0),
    ],
)
def test_the_default_finds_planted_terms(rng, command, blocks, shape, dtype, missing):
    terms = random_terms(rng, shape, sizes_of(command, blocks), dtype)
    tensor = np.where(rng.random(shape) < missing, np.nan, with_noise(rng, total(terms), 0.01)).astype(dtype)
    np.save("x.npy", tensor)
    write_terms("truth.npz", terms)
    summary = tenfold(command, "x.npy", "--blocks", blocks, "-o", "model.npz")
    assert summary["relative_error"] == pytest.approx(distance(model_tensor("model.npz"), tensor), rel=1e-4)
    assert summary["relative_error"] < distance(total(terms), tensor)
    assert tenfold("compare", "model.npz", "truth.npz")["match_score"] > 0.99


@pytest.mark.parametrize("processes", [1, 3])
def test_nonnegative_maps_and_spectra_are_unmixed(rng, processes):
    shape = (18, 17, 12)
    terms = [
        (np.eye(size)[:, :, None], [rng.random((n, r)) ** 3 for n, r in zip(shape, (size, size, 1), strict=True)])
        for size in (2, 3, 2)
    ]
    np.save("x.npy", with_noise(rng, total(terms), 0.01))
    write_terms("truth.npz", terms)
    tenfold("ll1", "x.npy", "--blocks", "2,3,2", "--constraint", "nonneg", "-o", "model.npz", processes=processes)
    model = read_model("model.npz")
    assert all(array.min() >= 0 for array in model["factors"] + model["cores"])
    assert tenfold("compare", "model.npz", "truth.npz")["match_score"] > 0.99


@pytest.mark.parametrize(
    ("blocks", "shape", "cause"),
    [
        ("4x4x2,3x3x3", (9, 9, 9), "splits into smaller terms"),
        ("5x2x2,3x3x3", (9, 9, 9), "exceeds the product"),
        ("3x3x3,3x3x3", (5, 5, 5), "not unique"),
        ("3x3x3,2x4x3", (9, 9, 9), None),
    ],
)
def test_sizes_that_rule_out_uniqueness_get_a_warning(rng, blocks, shape, cause):
    np.save("x.npy", noise(rng, shape))
    job = ("btd", "x.npy", "--blocks", blocks, "--method", "als", "--init", "random", "--tol", 0, "--max-iters", 1)
    warnings = tenfold(*job).get("warnings", [])
    assert [cause in warning for warning in warnings] == ([True] if cause else [])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("btd x.npy --blocks 2x9x2", "9"),
        ("btd x.npy --blocks 2x0x2", "--blocks"),
        ("btd x.npy --blocks 2x2,2x2x2", "modes"),
        ("btd x.npy --blocks 2x2x2 --constraint nonneg", "--constraint"),
        ("btd x.npy --blocks 4x4x4,4x4x4 --init algebraic", "--init algebraic"),
        ("ll1 four.npy --blocks 2,2", "3"),
        ("ll1 x.npy --blocks 2,2 --method lbfgs", "lbfgs"),
        ("ll1 x.npy --blocks 2,2 --constraint sparse", "sparse"),
        ("ll1 x.npy --blocks 2,2 --constraint nonneg --method gn", "gn"),
    ],
)
def test_what_cannot_be_done_is_refused(rng, words, cause):
    np.save("x.npy", noise(rng, (5, 6, 7)))
    np.save("four.npy", noise(rng, (4, 4, 4, 4)))
    assert cause in complaint(*words.split())
