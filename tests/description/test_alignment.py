"""A model gives the same answer to the same data, however that is arranged and wherever it comes from."""

import csv
import datetime
from pathlib import Path

import netCDF4
import numpy as np
import pytest
from files import save_netcdf
from program import complaint, tenfold
from reference import cp_tensor, distance, model_tensor, noise, read_model, unfolded, write_cp

DAYS = [datetime.date(2023, 12, 13) + datetime.timedelta(9 * n) for n in range(7)]
LABELS = {"day": DAYS, "site": ["002", "010", "b", "c", "Ö"], "depth": [0.1 * n for n in range(6)]}
NAMES = list(LABELS)
FITS = [
    "cp --rank 2",
    "cp --rank 2 --center day --scale depth",
    "cp --rank 2 --standardize site",
    "tucker --ranks 3,2,4 --center day,site",
    "tucker --pack --error 0.2 --max-error 0.05 --scale site",
    "ll1 --blocks 2,1 --center depth",
]


class Arrangement:
    """The modes in an order, each with some of its indices in an order."""

    def __init__(self, modes=(0, 1, 2), indices=None):
        self.modes = list(modes)
        self.indices = indices or [list(range(len(labels))) for labels in LABELS.values()]

    def of(self, tensor):
        return tensor[np.ix_(*self.indices)].transpose(self.modes)

    def labels(self, mode):
        return [LABELS[NAMES[mode]][index] for index in self.indices[mode]]

    def save_netcdf(self, tensor, path="x.nc", since=DAYS[3]):
        coordinates = {name: (name, self.labels(mode)) for mode, name in enumerate(NAMES)}
        coordinates["day"] = (
            "day",
            [24 * (day - since).days for day in self.labels(0)],
            {"units": f"hours since {since}"},
        )
        save_netcdf(path, level=(" ".join(NAMES[mode] for mode in self.modes), self.of(tensor)), **coordinates)
        return path

    def save_table(self, tensor, path="x.csv"):
        labels = [
            [day.strftime("%d %b %Y") for day in self.labels(0)],
            self.labels(1),
            [f"{z:.3g}" for z in self.labels(2)],
        ]
        with open(path, "w", newline="", encoding="utf-8") as file:
            rows = csv.writer(file)
            rows.writerow([*(NAMES[mode] for mode in self.modes), "level"])
            for place, value in np.ndenumerate(self.of(tensor)):
                rows.writerow([*(labels[mode][index] for mode, index in zip(self.modes, place, strict=True)), value])
        return path

    def sorted(self):
        """As a table is read."""
        return Arrangement(self.modes, [sorted(own) for own in self.indices])


def shuffled(rng, dropped=0):
    return Arrangement(rng.permutation(3), [list(rng.permutation(len(labels))[dropped:]) for labels in LABELS.values()])


def rebuilt(*words, **settings):
    tenfold("reconstruct", *words, "-o", "rebuilt.npy", **settings)
    return np.load("rebuilt.npy")


@pytest.fixture
def tensor(rng):
    return cp_tensor([rng.random((len(labels), 2)) for labels in LABELS.values()]) + 0.1 * noise(rng, (7, 5, 6))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_every_command_gives_the_same_answer(tensor, seed):
    rng = np.random.default_rng(seed)
    command, *options = FITS[seed % len(FITS)].split()
    tenfold(command, Arrangement().save_netcdf(tensor, "fitted.nc", DAYS[0]), *options, "-o", "model.npz")
    values = rebuilt("model.npz")
    is_gap = rng.random(tensor.shape) < 0.2
    holed = np.where(is_gap, np.nan, tensor)
    written = shuffled(rng, dropped=seed % 3)
    is_table = seed // len(FITS) == 1
    path, seen = (written.save_table(holed), written.sorted()) if is_table else (written.save_netcdf(holed), written)
    where = {"processes": [1, 2, 4][seed % 3]}

    compared = tenfold("compare", "model.npz", path, "--by", "site", **where)
    model = read_model("model.npz")
    squares = np.nan_to_num(seen.of((holed - values) / model.get("scale", 1)) ** 2)
    assert compared["slice_residuals"] == pytest.approx(unfolded(squares, seen.modes.index(1)).sum(1))
    assert compared["labels"] == seen.labels(1) and "warnings" not in compared
    if "--pack" not in options:
        assert np.allclose(rebuilt("model.npz", "--fill", path, **where), seen.of(np.where(is_gap, values, tensor)))
    assert np.allclose(rebuilt("model.npz", "--at", written.save_table(holed), **where), written.of(values).ravel())


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_a_start_and_another_model_are_aligned_too(tensor, seed):
    rng = np.random.default_rng(seed)
    options = FITS[seed % 3].split()[1:]
    first = tenfold("cp", Arrangement().save_netcdf(tensor, "fitted.nc"), *options, "--tol", 1e-13, "-o", "model.npz")
    written = shuffled(rng)
    path, seen = (written.save_table(tensor), written.sorted()) if seed < 3 else (written.save_netcdf(tensor), written)
    kept = ("--rank", 2, "--init", "model.npz", "--fix", "site,depth")
    scored = tenfold("cp", path, *kept, "-o", "scored.npz", processes=1 + seed % 3)
    assert scored["relative_error"] == pytest.approx(first["relative_error"])
    assert distance(rebuilt("scored.npz"), seen.of(rebuilt("model.npz"))) < 1e-5
    assert tenfold("compare", "scored.npz", "model.npz", processes=2)["match_score"] == pytest.approx(1)
    started = tenfold("cp", path, *options, "--init", "model.npz", "--max-iters", 0)
    assert started["relative_error"] == pytest.approx(first["relative_error"])


@pytest.mark.parametrize(
    "scaling", ["--center 0", "--scale 2", "--center 0 --scale 1", "--center 1 --scale 2", "--standardize 0"]
)
@pytest.mark.parametrize(
    "count, more", [(1, ()), (9, ("--storage", "stream")), (4, ("--storage", "sparse", "--unlisted", "missing"))]
)
def test_new_samples_get_the_scores_that_they_would_have_had(rng, scaling, count, more):
    tensor = cp_tensor([rng.random((length, 2)) for length in (9, 5, 6)]) * np.logspace(0, 2, 6) + 0.01 * noise(
        rng, (9, 5, 6)
    )
    np.save("old.npy", tensor)
    np.save("new.npy", tensor[::-1][:count])
    tenfold("cp", "old.npy", "--rank", 2, *scaling.split(), "--tol", 1e-14, "--max-iters", 5000, "-o", "known.npz")
    repeated = scaling.split() if count == 9 else ()
    tenfold("cp", "new.npy", "--rank", 2, "--init", "known.npz", "--fix", "1,2", *repeated, *more, "-o", "new.npz")
    known, new = read_model("known.npz"), read_model("new.npz")
    assert distance(new["factor_0"] * new["weights"], (known["factor_0"] * known["weights"])[::-1][:count]) < 1e-4
    assert distance(rebuilt("new.npz"), rebuilt("known.npz")[::-1][:count]) < 1e-4


def test_another_scaling_is_refused_beside_fixed_factors(tensor):
    np.save("x.npy", tensor)
    tenfold("cp", "x.npy", "--rank", 2, "--center", 0, "-o", "known.npz")
    job = "cp", "x.npy", "--rank", 2, "--init", "known.npz", "--fix", "1,2"
    assert "centred otherwise" in complaint(*job, "--center", 1)
    assert "scaled otherwise" in complaint(*job, "--scale", 1, processes=2)


@pytest.mark.parametrize("scaling", ["--scale 2", "--center 0", "--center 1 --scale 2"])
def test_models_are_matched_in_common_units(rng, scaling):
    truth = [rng.random((length, 2)) for length in (9, 5, 6)]
    truth[2] *= np.logspace(0, 3, 6)[:, None]
    write_cp("truth.npz", truth)
    np.save("x.npy", cp_tensor(truth))
    tenfold("cp", "x.npy", "--rank", 2, *scaling.split(), "-o", "model.npz")
    assert tenfold("compare", "model.npz", "truth.npz", processes=3)["match_score"] == pytest.approx(1)
    assert tenfold("compare", "truth.npz", "model.npz")["match_score"] == pytest.approx(1)


@pytest.mark.slow
def test_what_cannot_be_paired_is_refused_by_name(tensor):
    def save(path, dimensions="t y x", y=np.arange(5.0), unit="K", calendar="standard"):  # noqa: B008
        labels = {} if y is None else {dimensions.split()[1]: (dimensions.split()[1], y)}
        time = ("t", np.arange(7), {"units": "days since 2000-01-01", "calendar": calendar})
        save_netcdf(path, T=(dimensions, tensor, {"units": unit}), t=time, **labels)
        return path

    error = tenfold("cp", save("a.nc"), "--rank", 2, "-o", "model.npz")["relative_error"]
    for other, cause in [
        ({"y": np.arange(5) + 0.5}, "its y has the label 0.5, which the model lacks"),
        ({"y": [0, 0, 1, 2, 3]}, "stands twice"),
        ({"unit": "degC"}, "T is in 'degC'"),
        ({"calendar": "noleap"}, "has the calendar noleap"),
        ({"dimensions": "t row column", "y": None}, "has the mode row, and those of the model are t, y, x"),
    ]:
        assert cause in complaint("compare", "model.npz", save("b.nc", **other))
        assert cause in complaint("reconstruct", "model.npz", "--fill", "b.nc", "-o", "filled.nc", processes=2)
        assert tenfold("compare", "model.npz", "b.nc", "--by-position")["relative_error"] == pytest.approx(error)
        tenfold("reconstruct", "model.npz", "--fill", "b.nc", "--by-position", "-o", "filled.nc")
        tenfold("cp", "b.nc", "--rank", 2, "--init", "model.npz", "--max-iters", 1)
    renamed = tenfold("compare", "model.npz", save("b.nc", "t lat lon", unit="kelvin"))
    assert (
        renamed["relative_error"] == pytest.approx(error) and "lon is taken for the model's x" in renamed["warnings"][0]
    )


def test_variables_and_files_go_by_name(tensor):
    Path("copies").mkdir()
    for number, part in enumerate(tensor[:3]):
        for folder in ".", "copies":
            save_netcdf(f"{folder}/{'abc'[number]}.nc", u=("y x", part), v=("y x", part**2))
    error = tenfold("cp", "a.nc", "b.nc", "c.nc", "--dataset", "u,v", "--rank", 2, "-o", "model.npz")["relative_error"]
    others = "copies/c.nc", "copies/a.nc", "copies/b.nc", "--dataset", "v,u"
    assert tenfold("compare", "model.npz", *others)["relative_error"] == pytest.approx(error)
    tenfold("reconstruct", "model.npz", "--fill", *others, "-o", "filled.nc")
    with netCDF4.Dataset("filled.nc") as file:
        assert np.array_equal(file["u"][0], tensor[2])


def test_a_model_brings_the_marks_of_its_gaps(tensor):
    np.save("x.npy", np.where(tensor > 1, -999, tensor))
    error = tenfold("cp", "x.npy", "--rank", 2, "--missing-value", -999, "-o", "model.npz")["relative_error"]
    assert tenfold("compare", "model.npz", "x.npy")["relative_error"] == pytest.approx(error)
    assert tenfold("compare", "model.npz", "x.npy", "--missing-value", "nan")["missing"] == 0
    assert np.allclose(rebuilt("model.npz", "--fill", "x.npy"), np.where(tensor > 1, model_tensor("model.npz"), tensor))
    assert tenfold("cp", "x.npy", "--rank", 2, "--init", "model.npz", "--fix", "1,2")["missing"] == np.sum(tensor > 1)
    np.save("x.npy", tensor)
    assert "warnings" not in tenfold("compare", "model.npz", "x.npy")


def test_new_counts_have_zeros_for_the_labels_that_they_lack():
    Path("old.csv").write_text("sample,taxon,count\na,x,3\na,y,4\nb,x,6\nb,y,8\n")
    Path("new.csv").write_text("taxon,sample,count\ny,c,5\n")
    Path("new.tns").write_text("1 2 5\n")
    tenfold("cp", "old.csv", "--rank", 1, "--unlisted", "zero", "-o", "known.npz")
    for path, fixed in ("new.csv", "taxon"), ("new.tns", 1):
        tenfold("cp", path, "--rank", 1, "--init", "known.npz", "--fix", fixed, "-o", "new.npz")
        assert read_model("new.npz")["weights"] == pytest.approx([4])


def test_outliers_go_by_the_mean_square(rng):
    errors = 0.05 * noise(rng, (40, 20, 20))
    errors[27] *= 3
    errors[8:][rng.random((32, 20, 20)) < 0.7] = np.nan
    tensor = cp_tensor([rng.random((length, 2)) + 0.2 for length in errors.shape]) + errors
    np.save("x.npy", tensor)
    tenfold("cp", "x.npy", "--rank", 2, "-o", "model.npz")
    for storage in "dense", "sparse":
        found = tenfold(
            "compare", "model.npz", "x.npy", "--by", 0, "--storage", storage, "--unlisted", "missing", processes=3
        )
        assert found["outliers"] == [27]
        assert found["slice_mean_squares"] == pytest.approx(
            np.nanmean((tensor - model_tensor("model.npz")) ** 2, (1, 2))
        )


def save_rows(path, header, rows):
    Path(path).write_text("\n".join(",".join(map(str, row)) for row in [header, *rows]) + "\n")


def test_one_spelling_may_be_two_days():
    for path, days in (("eu.csv", ("02/01/2023", "01/02/2023")), ("us.csv", ("01/02/2023", "02/01/2023"))):
        save_rows(path, ("day", "j", "v"), [(days[i], j, 10**i * (j + 1)) for i in range(2) for j in range(3)])
    tenfold("cp", "eu.csv", "--dates", "dmy", "--rank", 1, "-o", "m.npz")
    assert tenfold("compare", "m.npz", "us.csv", "--dates", "mdy")["relative_error"] < 1e-12


@pytest.mark.parametrize("scaling", [("--center", 1), ("--standardize", 0), ("--scale", 0)])
def test_new_samples_may_have_the_old_numbers(scaling, rng):
    tensors = np.einsum("bir,jr,kr->bijk", rng.random((2, 6, 2)), rng.random((5, 2)), rng.random((4, 2)))
    for path, values in zip(("old.csv", "new.csv"), tensors, strict=True):
        save_rows(path, ("i", "j", "k", "v"), [(*place, value) for place, value in np.ndenumerate(values)])
    np.save("new.npy", tensors[1])
    tenfold("cp", "old.csv", "--rank", 2, *scaling, "-o", "m.npz")
    fixed = "--rank", 2, "--init", "m.npz", "--fix", "1,2"
    for name in ("csv", "npy"):
        tenfold("cp", f"new.{name}", *fixed, "-o", f"{name}.npz")
    for key in ("scale", "offset", "weights"):
        assert np.allclose(np.load("csv.npz").get(key, 0), np.load("npy.npz").get(key, 0))
    save_rows("cut.csv", ("i", "j", "k", "v"), [(*place, v) for place, v in np.ndenumerate(tensors[1, :, :3])])
    if scaling[0] == "--scale":
        assert "only some of the model's labels of j" in tenfold("cp", "cut.csv", *fixed)["warnings"][0]
    else:
        assert "only some of the model's labels of j" in complaint("cp", "cut.csv", *fixed)


@pytest.mark.parametrize("labels", [("0 days", "2 days", "10 days"), ("−5", "−1", "3"), ("1 day", "9 days", "11 days")])
def test_quantities_are_in_the_order_of_their_numbers(labels):
    save_rows("x.csv", ("t", "j", "v"), [(labels[i], j, i) for i in (2, 0, 1) for j in range(2)])
    tenfold("convert", "x.csv", "-o", "x.npy")
    assert np.load("x.npy")[:, 0].tolist() == [0, 1, 2]


def test_years_with_months_could_be_days():
    save_rows("x.csv", ("t", "j", "v"), [(t, j, 1) for t in ("22-Dec", "23-Jan", "23-Feb") for j in range(2)])
    assert "--dates dm or --dates ym" in complaint("info", "x.csv")
    assert tenfold("info", "x.csv", "--dates", "ym")["modes"][0]["first"] == "22-Dec"
