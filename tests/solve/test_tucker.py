"""Tucker models: the methods against NumPy, the promise of --error, and reading a model back."""

import numpy as np
import pytest
from program import complaint, tenfold
from reference import distance, model_tensor, noise, read_model, tucker_tensor, unfolded, write_cp


def leading(tensor, mode, count):
    return np.linalg.svd(unfolded(tensor, mode), full_matrices=False)[0][:, :count]


def projected(tensor, factors):
    return tucker_tensor(tensor, [factor @ factor.conj().T for factor in factors])


def swept(tensor, factors, sweeps):
    factors = list(factors)
    for mode in list(range(tensor.ndim)) * sweeps:
        others = [np.eye(len(f)) if n == mode else f.conj().T for n, f in enumerate(factors)]
        factors[mode] = leading(tucker_tensor(tensor, others), mode, factors[mode].shape[1])
    return factors


def graded(rng, shape, decades, dtype="float64"):
    """The singular values of each mode fall through about that many powers of ten."""
    wide = np.result_type(dtype, np.float64).name
    bases = [np.linalg.qr(noise(rng, (n, n), wide))[0] * np.logspace(0, -decades, n) for n in shape]
    return tucker_tensor(noise(rng, shape, wide), bases).astype(dtype)


def planted(rng, shape, ranks):
    return tucker_tensor(noise(rng, ranks), [noise(rng, size) for size in zip(shape, ranks, strict=True)])


def fitted(tensor, *options, **settings):
    """The summary and the model's tensor. The factors must be orthonormal and the reported error true."""
    np.save("x.npy", tensor)
    summary = tenfold("tucker", "x.npy", *options, "-o", "model.npz", **settings)
    slack = 50 * np.finfo(tensor.dtype).eps
    for factor in read_model("model.npz")["factors"]:
        assert np.abs(factor.conj().T @ factor - np.eye(factor.shape[1])).max() < slack
    rebuilt = model_tensor("model.npz")
    assert summary["relative_error"] == pytest.approx(distance(rebuilt, tensor), rel=1e-5, abs=slack)
    return summary, rebuilt


@pytest.mark.parametrize(("dtype", "order", "processes"), [("float64", "F", 3), ("complex128", "C", 4)])
def test_hosvd_and_hooi_follow_their_definitions_through_scalapack(rng, dtype, order, processes):
    tensor = np.asarray(noise(rng, (33, 5, 4, 6), dtype), order=order)
    start = [leading(tensor, mode, rank) for mode, rank in enumerate((7, 2, 4, 3))]
    forced = {"processes": processes, "environment": {"TENFOLD_SCALAPACK_SIZE": "2"}}
    _, direct = fitted(tensor, "--ranks", "7,2,4,3", "--method", "hosvd", **forced)
    assert distance(direct, projected(tensor, start)) < 1e-11
    _, iterated = fitted(tensor, "--ranks", "7,2,4,3", "--method", "hooi", "--init", "svd", "--max-iters", 2, **forced)
    assert distance(iterated, projected(tensor, swept(tensor, start, 2))) < 1e-11


@pytest.mark.parametrize(("decay", "rank"), [(0.7, 2), (0.9, 5), (0.9, 12)])
@pytest.mark.parametrize("shape", [(43, 41, 47), (233, 229, 227)])
@pytest.mark.slow
def test_auto_keeps_the_strongest_of_orthogonal_components(rng, shape, decay, rank):
    """Every other choice of them is a fixed point of HOOI too. The longer modes repay a compression."""
    weights = decay ** np.arange(30)
    bases = [np.linalg.qr(noise(rng, (n, 30)))[0] for n in shape]
    tensor = np.einsum("r,ir,jr,kr->ijk", weights, *bases, optimize=True)
    least = np.linalg.norm(weights[rank:]) / np.linalg.norm(weights)
    np.save("x.npy", tensor)
    for seed, processes in enumerate((1, 1, 1, 3)):
        summary = tenfold("tucker", "x.npy", "--ranks", f"{rank},{rank},{rank}", "--seed", seed, processes=processes)
        assert summary["relative_error"] == pytest.approx(least, rel=1e-6)


@pytest.mark.parametrize(
    ("shape", "ranks", "processes"), [((43, 41, 47), (5, 3, 4), 1), ((17, 19, 16, 18), (2, 4, 3, 2), 3)]
)
def test_one_sweep_finishes_a_sketch_that_ends_at_a_gap(rng, shape, ranks, processes):
    tensor = planted(rng, shape, ranks)
    tensor += 1e-3 * tensor.std() * noise(rng, shape)
    start = [leading(tensor, mode, rank) for mode, rank in enumerate(ranks)]
    summary, _ = fitted(tensor, "--ranks", ",".join(map(str, ranks)), processes=processes)
    assert summary["iterations"] == 1
    assert summary["relative_error"] == pytest.approx(
        distance(projected(tensor, swept(tensor, start, 3)), tensor), rel=1e-5
    )


def test_sthosvd_takes_the_mode_that_shrinks_most_first(rng):
    tensor = noise(rng, (8, 20, 8))
    expected = tensor
    for mode, rank in ((1, 2), (2, 3), (0, 5)):
        basis = leading(expected, mode, rank)
        expected = projected(expected, [basis if n == mode else np.eye(i) for n, i in enumerate(tensor.shape)])
    assert distance(fitted(tensor, "--ranks", "5,2,3", "--method", "sthosvd")[1], expected) < 1e-11


def test_hooi_starts_from_a_file_of_any_scaling(rng):
    tensor = noise(rng, (9, 8, 7))
    factors = [1e5 * noise(rng, (n, 3)) for n in tensor.shape]
    np.savez("start.npz", core=noise(rng, (3, 3, 3)), **{f"factor_{n}": f for n, f in enumerate(factors)})
    _, rebuilt = fitted(tensor, "--ranks", "3,3,3", "--method", "hooi", "--init", "start.npz", "--max-iters", 1)
    assert distance(rebuilt, projected(tensor, swept(tensor, [np.linalg.qr(f)[0] for f in factors], 1))) < 1e-11


def test_random_starts_do_not_depend_on_the_grid_and_the_best_is_kept(rng):
    tensor = noise(rng, (20, 18, 16))
    job = ("--ranks", "4,3,3", "--init", "random", "--starts", 3, "--max-iters", 4, "--tol", 0)
    summary, alone = fitted(tensor, *job)
    assert summary["relative_error"] == min(start["relative_error"] for start in summary["starts"])
    assert summary["history"] == sorted(summary["history"], reverse=True)
    assert distance(fitted(tensor, *job, "--grid", "1x2x2", processes=4)[1], alone) < 1e-10


def test_auto_ends_as_well_as_hooi_on_a_slowly_falling_spectrum(rng):
    tensor = graded(rng, (60, 50, 40), 2)
    auto, hooi = (fitted(tensor, "--ranks", "6,5,4", "--method", method)[0] for method in ("auto", "hooi"))
    assert auto["stop"] == "tol"
    assert auto["relative_error"] < hooi["relative_error"] * (1 + 1e-4)


@pytest.mark.parametrize("method", ["auto", "hosvd", "sthosvd", "hooi"])
def test_ranks_may_exceed_what_the_tensor_and_the_other_ranks_allow(rng, method):
    summary, _ = fitted(1e-200 * planted(rng, (30, 3, 4), (2, 2, 2)), "--ranks", "20,3,3", "--method", method)
    assert summary["ranks"] == [20, 3, 3]
    assert summary["relative_error"] < 1e-14


@pytest.mark.parametrize(
    ("dtype", "error", "method", "processes"),
    [
        ("float64", 2e-14, "auto", 1),
        ("complex128", 1e-12, "hosvd", 3),
        ("float32", 1e-5, "sthosvd", 1),
        ("complex64", 1e-3, "hooi", 1),
    ],
)
def test_the_error_is_met_and_no_rank_can_be_lowered(rng, dtype, error, method, processes):
    tensor = graded(rng, (30, 24, 20), 18, dtype)
    summary, rebuilt = fitted(tensor, "--error", error, "--method", method, processes=processes)
    assert distance(rebuilt, tensor) <= error
    model = read_model("model.npz")
    stored = model["core"].size + sum(factor.size for factor in model["factors"])
    assert summary["compression"] == pytest.approx(tensor.size / stored)
    rounding = 50 * np.finfo(dtype).eps
    for mode in range(3):
        last_slice = np.linalg.norm(model["core"].take(-1, mode)) / np.linalg.norm(tensor)
        assert np.linalg.norm([summary["relative_error"], last_slice, rounding]) > 0.99 * error


@pytest.mark.parametrize("method", ["auto", "hosvd", "sthosvd"])
def test_noise_that_all_modes_share_is_counted_once(rng, method):
    signal = planted(rng, (66, 65, 64), (3, 4, 2))
    tensor = signal + 0.1 * signal.std() * noise(rng, signal.shape)
    assert fitted(tensor, "--error", 0.101, "--method", method)[0]["ranks"] == [3, 4, 2]


def test_an_error_below_the_noise_is_met_with_a_note(rng):
    np.save("x.npy", noise(rng, (6, 7, 8)))
    summary = tenfold("tucker", "x.npy", "--error", 1e-4)
    assert summary["relative_error"] <= 1e-4 and "larger than the tensor" in summary["warnings"][0]


def test_a_large_core_is_fitted_and_read_back_in_parts(rng):
    tensor = graded(rng, (75, 70, 68), 0.5)
    job = ("--ranks", "66,65,64", "--method", "hooi", "--init", "svd", "--max-iters", 1)
    summary, rebuilt = fitted(tensor, *job, processes=3)
    start = [leading(tensor, mode, rank) for mode, rank in enumerate((66, 65, 64))]
    assert distance(rebuilt, projected(tensor, swept(tensor, start, 1))) < 1e-10
    assert tenfold("compare", "model.npz", "x.npy")["relative_error"] == pytest.approx(summary["relative_error"])
    tenfold("reconstruct", "model.npz", "--slice", "::-7,5,60:", "-o", "part.npy", processes=2)
    assert distance(np.load("part.npy"), rebuilt[::-7, 5, 60:]) < 1e-13
    assert fitted(tensor, "--error", 0.1, processes=2)[0]["relative_error"] <= 0.1


def test_a_mode_too_long_for_a_gram_matrix(rng):
    tensor = planted(rng, (1100, 35, 32), (3, 3, 2))
    tensor += 0.01 * tensor.std() * noise(rng, tensor.shape)
    vectors = np.linalg.eigh(unfolded(tensor, 0) @ unfolded(tensor, 0).T)[1][:, -3:]
    fitted(tensor, "--ranks", "3,3,2", "--method", "hosvd")
    found = read_model("model.npz")["factors"][0]
    assert distance(found @ found.T, vectors @ vectors.T) < 1e-9
    assert fitted(tensor, "--error", 0.011, "--method", "hosvd")[0]["ranks"] == [3, 3, 2]


@pytest.mark.parametrize("kind", ["cp", "tucker", "btd"])
def test_a_slice_costs_nothing_of_the_whole(rng, kind):
    factors = [noise(rng, (50000, 4), "complex128") for _ in range(3)]
    core = np.zeros((4, 4, 4))
    entries = {f"factor_{n}": factor for n, factor in enumerate(factors)}
    if kind == "cp":
        core[np.diag_indices(4, 3)] = 1
        write_cp("model.npz", factors)
    else:
        core[:2, :2, :2], core[2:, 2:, 2:] = first, second = noise(rng, (2, 2, 2, 2))
        np.savez(
            "model.npz", **entries, **({"core": core} if kind == "tucker" else {"core_0": first, "core_1": second})
        )
    tenfold("reconstruct", "model.npz", "--slice=-3:,::9000,17", "-o", "part.npy")
    expected = tucker_tensor(core, [factors[0][-3:], factors[1][::9000], factors[2][17:18]])[..., 0]
    assert distance(np.load("part.npy"), expected) < 1e-14


def test_a_generated_tensor_has_its_ranks_and_noise():
    job = ("generate", "tucker", "--shape", "12x13x14", "--ranks", "2,5,3", "--truth", "truth.npz", "-o", "x.npy")
    tenfold(*job, "--noise", 1e-6)
    assert tenfold("info", "x.npy", "--n-rank")["n_rank"] == [12, 13, 14]
    assert tenfold("info", "x.npy", "--n-rank", "--n-rank-tol", 1e-5)["n_rank"] == [2, 5, 3]
    assert tenfold("compare", "truth.npz", "x.npy")["relative_error"] == pytest.approx(1e-6, rel=1e-3)
    described = tenfold("info", "truth.npz")
    assert (described["kind"], described["ranks"]) == ("tucker", [2, 5, 3])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tucker x.npy --ranks 2,6,2", "rank of 6 in mode 1, whose length is only 5"),
        ("tucker x.npy --ranks 2,2", "has 2 modes, but the tensor has 3"),
        ("tucker x.npy", "needs --ranks or --error"),
        ("tucker x.npy --ranks 2,2,2 --error 0.1", "not both"),
        ("tucker x.npy --error 1e-15", "below what float64 can hold"),
        ("tucker x.npy --error 1e-6 --dtype float32", "below what float32 can hold"),
        ("tucker x.npy --error 0.1 --init random", "cannot start at random"),
        ("tucker x.npy --error 0.1 --starts 2", "--starts needs --ranks"),
        ("tucker x.npy --ranks 2,2,2 --method als", "no --method als"),
        ("tucker x.npy --ranks 2,2,2 --method hosvd --tol 0.1", "no use for --tol"),
        ("tucker gaps.npy --ranks 2,2,2 --method sthosvd", "missing entries"),
        ("info gaps.npy --n-rank", "missing entries"),
        ("info x.npy --n-rank-tol 0.1", "needs --n-rank"),
        ("reconstruct model.npz --slice 0,5 -o part.npy", "5 is out of range"),
    ],
)
def test_bad_input_is_refused_by_name(rng, words, cause):
    tensor = noise(rng, (4, 5, 6))
    np.save("x.npy", tensor)
    np.save("gaps.npy", np.where(tensor > 1, np.nan, tensor))
    write_cp("model.npz", [noise(rng, (n, 1)) for n in tensor.shape])
    assert cause in complaint(*words.split())


@pytest.mark.parametrize(("rank", "dtype"), [(10, "float64"), (14, "float64"), (8, "float32")])
@pytest.mark.parametrize("processes", [1, 2])
def test_the_default_stops_where_its_gains_are_lost_in_rounding(rank, dtype, processes):
    np.save("hilbert.npy", (1 / (1 + np.indices((130, 120, 110)).sum(0))).astype(dtype))
    job = ["tucker", "hilbert.npy", "--ranks", f"{rank},{rank},{rank}"]
    summary = tenfold(*job, processes=processes)
    assert summary["iterations"] <= 3
    assert summary["relative_error"] < 1.001 * tenfold(*job, "--method", "hooi")["relative_error"]
