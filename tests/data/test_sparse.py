"""Tensors that are held as their listed entries, with zeros or gaps in the other places."""

import functools
from pathlib import Path

import numpy as np
import pytest
from files import read
from program import complaint, tenfold, with_peak
from reference import cp_tensor, distance, model_tensor, noise, read_model, tucker_tensor, write_cp

SHAPE = (17, 13, 19)
SPARSE = ["--storage", "sparse"]
MISSING = ["--unlisted", "missing"]


def save(path, indices, values):
    lines = (" ".join(map(repr, row)) for row in zip(*(np.array(indices) + 1).tolist(), values.tolist(), strict=True))
    Path(path).write_text("\n".join(lines) + "\n")


def save_some(rng, tensor, share, unlisted=0.0):
    """Lists a share of the entries in x.tns, with the last corner, and returns the tensor that this stands for."""
    is_listed = rng.random(tensor.shape) < share
    is_listed.flat[-1] = True
    save("x.tns", np.nonzero(is_listed), tensor[is_listed])
    return np.where(is_listed, tensor, unlisted)


def values_of(model):
    tenfold("reconstruct", model, "-o", "whole.npy")
    return np.load("whole.npy")


def places(rng, shape, count, skew=0):
    return np.unique([(length * rng.random(count) ** (1 + skew)).astype(int) for length in shape], axis=1)


def cp_values(factors, indices, weights=1):
    return (np.prod([factor[index] for factor, index in zip(factors, indices, strict=True)], axis=0) * weights).sum(1)


def error_among_zeros(path, indices, values):
    model = read_model(path)
    fitted = cp_values(model["factors"], indices, model["weights"])
    grams = np.prod([factor.T @ factor for factor in model["factors"]], axis=0)
    return np.sqrt(1 + (model["weights"] @ grams @ model["weights"] - 2 * values @ fitted) / (values @ values))


@pytest.mark.parametrize("unlisted", ["zero", "missing"])
@pytest.mark.parametrize(
    ("job", "processes"),
    [
        ("cp --rank 3 --method als", 5),
        ("cp --rank 3 --method gd", 1),
        ("cp --rank 3 --method lbfgs", 1),
        ("cp --rank 3 --method gn", 3),
        ("cp --rank 3 --method als --constraint nonneg --constraint 1:smooth=0.1", 1),
        ("cp --rank 3 --method als --constraint 0:orthogonal --constraint 2:sparse=0.01", 1),
        ("cp --rank 3 --method als --scale 1", 1),
        ("tucker --ranks 3,2,4 --method hooi", 4),
        ("btd --blocks 2x2x2,1x2x2 --method als", 1),
        ("btd --blocks 2x2x2,1x2x2 --method gn", 1),
        ("ll1 --blocks 2,1 --method als --constraint nonneg", 2),
    ],
)
@pytest.mark.slow
def test_the_same_start_gives_the_dense_model(rng, job, processes, unlisted):
    tensor = save_some(rng, rng.random(SHAPE), 0.3, 0 if unlisted == "zero" else np.nan)
    command, *options = job.split()
    words = [command, "x.tns", *options, "--unlisted", unlisted, "--tol", 0, "--max-iters", 3]
    if unlisted == "missing":  # where each storage prepares a random start with its own guess at the gaps
        tenfold(*words, "--init", "random", "-o", "start.npz")
    words += ["--init", "start.npz" if unlisted == "missing" else "random"]
    tenfold(*words, "--storage", "dense", "-o", "dense.npz")
    summary = tenfold(*words, *SPARSE, "-o", "sparse.npz", processes=processes)
    found, expected = (values_of(f"{name}.npz") for name in ("sparse", "dense"))
    assert summary["storage"] == "sparse" and distance(found, expected) < 1e-7
    if "--scale" not in options:
        assert summary["relative_error"] == pytest.approx(distance(model_tensor("sparse.npz"), tensor), rel=1e-7)


def test_hosvd_has_the_unfoldings_singular_vectors(rng):
    tensor = save_some(rng, noise(rng, SHAPE), 0.2)
    tenfold("tucker", "x.tns", "--ranks", "3,4,2", "--method", "hosvd", *SPARSE, "-o", "model.npz", processes=3)
    bases = [np.linalg.svd(np.moveaxis(tensor, n, 0).reshape(SHAPE[n], -1))[0][:, :r] for n, r in enumerate((3, 4, 2))]
    assert distance(model_tensor("model.npz"), tucker_tensor(tensor, [u @ u.T for u in bases])) < 1e-5


def save_local_components(rng, rank):
    tensor = cp_tensor([(1 + rng.random((n, rank))) * (rng.random((n, rank)) < 0.12) for n in (83, 71, 67)])
    tensor[-1, -1, -1] += 1e-300  # which gives the file its shape
    save("x.tns", np.nonzero(tensor), tensor[tensor != 0])
    return tensor


def test_the_default_finds_local_components_and_its_small_error_is_true(rng):
    tensor = save_local_components(rng, 8)
    summary = tenfold("cp", "x.tns", "--rank", 8, *SPARSE, "-o", "model.npz", processes=2)
    error = distance(model_tensor("model.npz"), tensor)
    assert error < 1e-6 and summary["relative_error"] == pytest.approx(error, rel=1e-3, abs=1e-14)


def test_the_rank_is_found(rng):
    save_local_components(rng, 3)
    assert tenfold("rank", "x.tns", "--max-rank", 5, *SPARSE)["suggested"] == 3


@pytest.mark.parametrize("job", ["cp --rank 3", "tucker --ranks 2,3,2", "btd --blocks 2x2x2,1x1x1", "ll1 --blocks 2,1"])
def test_a_few_entries_complete_each_kind_of_model(job):
    command, *size = job.split()
    planted = ["generate", command, "--shape", "61x53x47", *size]
    tenfold(*planted, "--entries", 12000, *MISSING, "-o", "x.tns")
    tenfold(*planted, "-o", "whole.npy")
    assert tenfold(command, "x.tns", *size, *SPARSE, "-o", "model.npz")["storage"] == "sparse"
    found, expected = model_tensor("model.npz"), np.load("whole.npy")
    assert distance(found * np.vdot(found, expected) / np.vdot(found, found), expected) < 1e-4


def test_slices_with_too_few_entries_get_a_warning(rng):
    indices = places(rng, (40, 30, 200), 500)
    save("x.tns", indices, rng.random(indices.shape[1]))
    assert tenfold("cp", "x.tns", "--rank", 4, *MISSING, *SPARSE, "--max-iters", 2)["warnings"]


@pytest.mark.slow
def test_more_places_than_integers_cost_what_the_entries_do(rng):
    indices = places(rng, (70001, 60013, 50021, 40009, 30011), 20000, skew=5)
    values = rng.random(indices.shape[1])
    save("x.tns", indices, values)
    result, peak = with_peak("cp", "x.tns", "--rank", 2, "--max-iters", 3, "-o", "model.npz")
    assert result.returncode == 0 and peak < 100e6
    expected = error_among_zeros("model.npz", indices, values)
    assert tenfold("compare", "model.npz", "x.tns", processes=3)["relative_error"] == pytest.approx(expected)
    assert tenfold("info", "x.tns")["listed"] == len(values)
    assert "--center cannot keep the tensor sparse" in complaint("cp", "x.tns", "--rank", 2, "--center", 0)
    assert "--error cannot keep the tensor sparse" in complaint("tucker", "x.tns", "--error", 0.1, processes=2)
    assert "memory" in complaint("cp", "x.tns", "--rank", 2, "--storage", "dense")


def test_centring_a_small_tensor_makes_it_dense(rng):
    save_some(rng, rng.random(SHAPE), 0.1)
    words = ["cp", "x.tns", "--rank", 2, "--center", 0, "--method", "als", "--init", "random", "--max-iters", 3]
    asked, dense = tenfold(*words, *SPARSE), tenfold(*words, "--storage", "dense")
    assert asked["storage"] == "dense" and asked["history"] == pytest.approx(dense["history"])


@pytest.mark.parametrize("processes", [1, 3])
@pytest.mark.slow
def test_values_at_listed_places_and_the_test_error(rng, processes):
    factors = [noise(rng, (n, 3)) for n in (900, 800, 700)]
    write_cp("model.npz", factors)
    held_out = rng.permutation(places(rng, (500, 800, 300), 200), axis=1)
    expected = cp_values(factors, held_out)
    measured = expected + noise(rng, expected.shape)
    save("held_out.tns", held_out, measured)
    np.savetxt("bare.tns", held_out.T + 1, "%d")
    run = functools.partial(tenfold, processes=processes)
    run("reconstruct", "model.npz", "--at", "held_out.tns", "-o", "values.npy")
    run("reconstruct", "model.npz", "--at", "bare.tns", "-o", "values.tns")
    assert np.allclose(np.load("values.npy"), expected)
    assert np.allclose(np.loadtxt("values.tns"), np.column_stack([held_out.T + 1, expected]))
    error = run("compare", "model.npz", "held_out.tns", *MISSING)["relative_error"]
    assert error == pytest.approx(distance(expected, measured))
    Path("outside.tns").write_text("1 1 1\n901 1 1\n")
    assert "line 2" in complaint(
        "reconstruct", "model.npz", "--at", "outside.tns", "-o", "none.npy", processes=processes
    )


def test_a_tables_rows_are_predicted_by_their_labels():
    users, films = {"ann": 1, "bob": 2, "cy": 3}, {"Up": 1, "Heat": 5, "Big": 2}
    rows = [f"{user},{film},{a * b}" for user, a in users.items() for film, b in films.items()]
    Path("known.csv").write_text("\n".join(["user,film,stars", *rows[:-2]]))
    Path("wanted.csv").write_text("user,film\ncy,Heat\nann,Big\n")
    tenfold("cp", "known.csv", "--rank", 1, *SPARSE, "-o", "model.npz")
    tenfold("reconstruct", "model.npz", "--at", "wanted.csv", "-o", "values.npy", processes=2)
    assert np.allclose(np.load("values.npy"), [15, 2], rtol=1e-4)
    Path("wanted.csv").write_text("user,film\ndi,Heat\n")
    assert "di" in complaint("reconstruct", "model.npz", "--at", "wanted.csv", "-o", "none.npy")


def test_listed_values_of_an_archive_are_those_of_its_reconstruction(rng):
    tensor = 50 + noise(rng, SHAPE)
    tensor[3, 4] = np.nan
    np.save("x.npy", tensor)
    tenfold("tucker", "x.npy", "--error", 0.5, "--max-error", 1, "--standardize", 2, "--pack", "-o", "model.npz")
    np.savetxt("all.tns", np.argwhere(np.ones(SHAPE)) + 1, "%d")
    tenfold("reconstruct", "model.npz", "--at", "all.tns", "-o", "values.npy", processes=2)
    np.testing.assert_allclose(np.load("values.npy").reshape(SHAPE), values_of("model.npz"), rtol=1e-12)


@pytest.mark.parametrize("unlisted", [0, np.nan])
@pytest.mark.slow
def test_written_coordinates_keep_the_shape_and_the_meaning_of_the_rest(rng, unlisted):
    tensor = np.where(rng.random(SHAPE) < 0.1, noise(rng, SHAPE), unlisted)
    tensor[-1] = tensor[:, 0] = unlisted
    np.save("x.npy", tensor)
    tenfold("convert", "x.npy", *(MISSING if unlisted else []), "-o", "x.tns", processes=3)
    assert len(np.loadtxt("x.tns")) == np.count_nonzero(np.nan_to_num(tensor))
    for storage in ("dense", "sparse"):
        np.testing.assert_array_equal(read("x.tns", "--storage", storage, processes=2), tensor)


def test_files_of_coordinates_are_stacked(rng):
    tensors = []
    for day in range(3):
        tensors.append(save_some(rng, noise(rng, (7, 5)), 0.4))
        Path("x.tns").rename(f"day{day}.tns")
    np.testing.assert_array_equal(read("day0.tns", "day1.tns", "day2.tns", *SPARSE, processes=2), np.stack(tensors))


def test_skewed_entries_are_generated_alike_and_balanced_on_any_processes():
    planted = ["cp", "--shape", "5000x3000x2000", "--rank", 2, "--entries", 50000, "--skew", 3]
    lists = []
    for processes in (1, 3):
        tenfold("generate", *planted, "-o", "x.tns", processes=processes)
        lists.append(np.unique(np.loadtxt("x.tns"), axis=0))
    np.testing.assert_allclose(*lists, atol=1e-12)
    assert len(lists[0]) == pytest.approx(50000, rel=0.05) and np.median(lists[0][:, 0]) < 500
    held = tenfold("bench", *planted, "--method", "als", "--max-iters", 1, processes=8)["entries"]
    assert held["most"] <= 1.3 * len(lists[0]) / 8


@pytest.mark.parametrize("job", ["cp --rank 3 --method als", "tucker --ranks 2,3,2 --method hooi --unlisted missing"])
def test_a_checkpoint_goes_on_with_other_processes(rng, job):
    save_some(rng, rng.random(SHAPE), 0.3)
    command, *options = job.split()
    words = [command, "x.tns", *options, *SPARSE, "--init", "random", "--tol", 0, "--max-iters"]
    tenfold(*words, 3, "--checkpoint", "state.npz", processes=2)
    resumed = tenfold(*words, 7, "--checkpoint", "state.npz", processes=3)
    assert resumed["history"] == pytest.approx(tenfold(*words, 7)["history"], rel=1e-8)
    save_some(rng, rng.random(SHAPE), 0.3)
    assert "state.npz" in complaint(*words, 9, "--checkpoint", "state.npz")


@pytest.mark.parametrize(
    ("line", "options", "cause"),
    [
        ("1 1 2147483649 1", [], "line 40001: an index is a whole number"),
        ("1 1 201 1", ["--shape", "200x200x200"], "line 40001: the index 201"),
        ("7 1 1 1", MISSING, "line 40001"),
        ("7 1 1", [], "line 40001"),
        ("7 1 2 inf", [], "inf"),
        ("2000000000 2000000000 2000000000 1", ["--memory", "1G"], "memory"),
    ],
)
@pytest.mark.parametrize("processes", [1, 3])
def test_a_bad_entry_is_named_whichever_process_reads_it(line, options, cause, processes):
    good = [f"{i % 200 + 1} {i // 200 + 1} 1 0.12345678901234567890123456789" for i in range(40000)]
    Path("x.tns").write_text("\n".join([*good, line, "1 1 2 1"]) + "\n")
    assert cause in complaint("cp", "x.tns", "--rank", 2, *SPARSE, *options, processes=processes)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_all_processes_parse_a_table_with_line_breaks_in_its_labels(rng, ending):
    tensor = np.round(noise(rng, (211, 307)), 6)
    order = rng.permutation(np.argwhere(np.ones(tensor.shape)))
    rows = [f'"site {i:03}{ending}""a"",b",{j},{tensor[i, j]}' for i, j in order]
    Path("x.csv").write_bytes(ending.join(["site,day,value", *rows]).encode())
    alone = read("x.csv")
    np.testing.assert_array_equal(alone[np.argsort(alone[:, 0])], tensor[np.argsort(tensor[:, 0])])
    np.testing.assert_array_equal(read("x.csv", *SPARSE, processes=5), alone)
