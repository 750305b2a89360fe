"""A model as a Python object."""

import copy
import pickle
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import program
import pytest
import tenfold
import tensorly
import xarray
from reference import cp_tensor, distance, model_tensor, noise, tucker_tensor

FITS = {
    "cp": lambda X: tenfold.cp(X, 3, method="gn"),
    "tucker": lambda X: tenfold.tucker(X, (3, 2, 3), threads=1),
    "btd": lambda X: tenfold.btd(X, [(2, 3, 2), (1, 1, 1)], method="als", tol=0, max_iters=5),
    "ll1": lambda X: tenfold.ll1(X, [2, 1], method="als", tol=0, max_iters=5),
}
pytestmark = pytest.mark.filterwarnings("ignore::tenfold.TenfoldWarning")


@pytest.mark.parametrize("kind", FITS)
def test_its_parts_its_file_and_its_copies_are_one_tensor(X, kind):
    model = FITS[kind](X)
    model.save("model.npz")
    expected = model_tensor("model.npz")
    assert (model.kind, model.shape) == (kind, X.shape) and model.relative_error == pytest.approx(distance(expected, X))
    for same in (
        model,
        type(model)(*model),
        tenfold.load("model.npz"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert same.kind == kind and distance(np.asarray(same), expected) < 1e-14
    assert pickle.loads(pickle.dumps(model)).summary == model.summary
    assert f"relative_error={model.relative_error:.6g}" in repr(model) and "(11, 13, 7)" in model._repr_html_()


def test_a_packed_model_keeps_its_mask_and_its_size_in_a_pickle(X):
    X[2, 3] = np.nan
    model = pickle.loads(pickle.dumps(tenfold.tucker(X, error=0.05, pack=True, center=0)))
    model.save("model.npz")
    assert np.array_equal(np.isnan(model.to_array()), np.isnan(X)) and not np.isnan(model.to_array(masked=False)).any()
    assert distance(model.offset + model.scale * tucker_tensor(*model), model.to_array()) < 1e-12
    assert "packed_core" in np.load("model.npz")
    with pytest.warns(tenfold.TenfoldWarning, match="offset"):
        model.to_tensorly()


def test_indexing_is_numpys(rng):
    shape = (5, 7, 1, 6)
    model = tenfold.CPModel([2, -1], [noise(rng, (length, 2), "complex128") for length in shape])
    whole = cp_tensor(model.factors, model.weights)

    def draw(length):
        ends = [None if rng.random() < 0.3 else int(rng.integers(-9, 9)) for _ in range(2)]
        choices = [
            int(rng.integers(-length, length)),
            slice(*ends, rng.choice([-3, -1, 1, 2])),
            rng.integers(-length, length, 2),
        ]
        return choices[rng.integers(3)]

    keys = [(), ..., (..., 2), (None, 1, ..., None), np.arange(5) > 2, [], ([1, 2], [0, 6], [0, 0], [[5], [0]])]
    for key in keys + [tuple(map(draw, shape[: rng.integers(1, 5)])) for _ in range(200)]:
        np.testing.assert_allclose(model[key], whole[key], rtol=1e-12, strict=True, err_msg=str(key))
    for key in 5, (0, -8), (0,) * 5, 1.5, (..., ...), [True]:
        with pytest.raises(IndexError):
            model[key]


def test_a_part_of_a_huge_model_costs_what_the_part_does(rng):
    factors = [noise(rng, (10**5, 2)) for _ in range(4)]
    model = tenfold.CPModel(None, factors)
    assert np.allclose(model[7, 8, :, 9], factors[2] @ (factors[0][7] * factors[1][8] * factors[3][9]))
    assert np.allclose(model[([0, -1],) * 4], np.prod([factor[[0, -1]] for factor in factors], axis=0).sum(1))


def test_other_libraries_take_it_and_give_a_start(X):
    cp, tucker = FITS["cp"](X), FITS["tucker"](X)
    for model, expand in (cp, tensorly.cp_to_tensor), (tucker, tensorly.tucker_to_tensor):
        for values in expand(model), model.to_tensorly().to_tensor(), model.to_pyttb().double():
            assert distance(values, model.to_array()) < 1e-14
    for start in cp, cp.to_tensorly():
        again = tenfold.cp(X, 3, init=start, method="als", max_iters=1, threads=1)
        assert again.relative_error <= cp.relative_error * (1 + 1e-9) and again.compare(cp)["match_score"] > 0.9999
    assert tenfold.tucker(X, tucker.ranks, init=tucker, max_iters=1).relative_error == pytest.approx(
        tucker.relative_error
    )


def test_its_arrays_cannot_drift_from_it(X):
    model = FITS["cp"](X)
    weights, factors = model
    factors[0] *= 2
    assert distance(cp_tensor(factors, weights), 2 * model.to_array()) < 1e-14
    with pytest.raises(ValueError, match="read-only"):
        model.factors[0][0] = 1


@pytest.mark.parametrize(
    ("make", "naming"),
    [
        (lambda a: tenfold.CPModel([1, 1], [a, a]), "2 columns"),
        (lambda a: tenfold.CPModel([1j, 1, 1], [a, a]), "real"),
        (lambda a: tenfold.CPModel(None, [a]), "2 modes"),
        (lambda a: tenfold.CPModel(None, [a, a * np.nan]), "NaN"),
        (lambda a: tenfold.TuckerModel(np.ones((3, 2)), [a, a]), "factor 1"),
        (lambda a: tenfold.TuckerModel(np.ones((3, 3, 3)), [a, a]), "modes"),
        (lambda a: tenfold.TuckerModel(np.ones((3, 3)), [a, a[:2]]), "rank of 3"),
        (lambda a: tenfold.BlockTermModel([], [a, a, a]), "cores"),
    ],
)
def test_parts_that_do_not_fit_are_refused(make, naming):
    with pytest.raises(ValueError, match=naming):
        make(np.ones((4, 3)))


def test_judging_gives_the_programs_figures(X):
    X[4] += 0.3
    X[1, 2, 3] = np.nan
    np.save("X.npy", X)
    model = tenfold.choose_rank(X, 2, split_half=1, starts=1)
    model.save("model.npz")
    assert (
        all(0 < row["split_half"] <= 1 for row in model.summary["candidates"]) and "split half" in model._repr_html_()
    )
    expected = program.tenfold("compare", "model.npz", "X.npy", "--by", 0)
    for found in model.compare(X, by=0), model.compare("X.npy", by=0):
        assert all(np.allclose(found[key], expected[key]) for key in ("leverage", "slice_residuals", "outliers"))
    shuffled = tenfold.CPModel(model.weights, [model.factors[0][::-2], *model.factors[1:]])
    assert model.compare(shuffled, skip=0)["match_score"] == pytest.approx(1)
    assert np.allclose(model.fill(X), np.where(np.isnan(X), model.to_array(), X))


def test_it_draws_itself(X):
    model = tenfold.cp(X, 3, method="als", max_iters=9)
    figure = model.plot(mode_names={0: "$Sample"}, ticks={2: list("abcdefg")}, components=[2])
    assert np.array_equal(figure.axes[1].lines[1].get_ydata(), model.factors[1][:, 2])
    figure.savefig("factors.svg")
    assert ">$Sample<" in Path("factors.svg").read_text() and figure._repr_png_().startswith(b"\x89PNG")
    assert model.plot("convergence").axes[0].lines[0].get_ydata().tolist() == model.summary["history"]
    points = np.concatenate([line.get_xdata() for line in model.plot("outliers", X, by=1).axes[0].lines[:2]])
    assert np.allclose(np.sort(points), np.sort(model.compare(X, by=1)["leverage"]))
    for picture, naming in ("outliers", "needs the tensor"), ("spectra", "not a Tucker"), ("pie", "there are"):
        with pytest.raises(ValueError, match=naming):
            model.plot(picture)


def test_control_characters_leave_a_picture_xml(X):
    labels = {"\x1b[2Jname": [f"\x01{index}\x0b" for index in range(len(X))]}
    model = tenfold.cp(xarray.DataArray(X, labels, [*labels, "y", "x"]), 2)
    model.plot().savefig("factors.svg")
    assert ElementTree.parse("factors.svg").getroot().tag.endswith("svg")
    assert "\x1b" not in repr(model) + model._repr_html_()
