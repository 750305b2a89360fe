"""scripts/tenfold-plot, loaded as a module so that the tests can see what each figure holds."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import netCDF4
import numpy as np
import pytest
from matplotlib.figure import Figure
from program import ROOT, TENFOLD, tenfold
from reference import cp_tensor, noise, read_model, tucker_tensor, write_cp

main = runpy.run_path(str(ROOT / "scripts" / "tenfold-plot"))["main"]

STUDY = """study,processes,contraction_seconds,solve_seconds,communication_seconds,speedup,efficiency
strong,2,8,1,1,1,1
strong,4,4,1,3,1.25,0.625
"""


@pytest.fixture
def status(monkeypatch):
    monkeypatch.setenv("TENFOLD_LIBRARY", str(Path(TENFOLD).parent / "libtenfold.so"))

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["tenfold-plot", *map(str, words)])
        return main()

    return run


@pytest.fixture
def plot(status, monkeypatch):
    """Draws plot.svg, and returns its panels."""
    figures, save = [], Figure.savefig
    monkeypatch.setattr(Figure, "savefig", lambda self, *a, **k: (figures.append(self), save(self, *a, **k)))

    def run(*words):
        assert status(*words, "-o", "plot.svg") == 0
        return figures[-1].axes

    return run


@pytest.fixture
def factors(rng):
    factors = [noise(rng, (length, 2)) for length in (3, 30, 5)]
    write_cp("model.npz", factors)
    return factors


def texts():
    return {element.text for element in ElementTree.parse("plot.svg").findall(".//{*}text")}


def curves(panel):
    """Without the grey guide lines."""
    return [line.get_xydata() for line in panel.lines if line.get_color().startswith("#")]


def drawn(panel):
    return np.transpose([curve[:, 1] for curve in curves(panel)])


def test_each_mode_has_its_factor_on_the_axis_asked_for(plot, factors):
    Path("times.txt").write_bytes("\ufeff0.5\r\n2\r\n\r\n1e1".encode())
    panels = plot("factors", "model.npz", "--ticks", "0:times.txt", "--range", "2:-1:1", "--components", "1,0")
    for panel, factor, axis in zip(panels, factors, ([0.5, 2, 10], range(30), [-1, -0.5, 0, 0.5, 1]), strict=True):
        assert np.array_equal(drawn(panel), factor[:, ::-1]) and np.array_equal(curves(panel)[0][:, 0], axis)


def test_complex_factors_show_both_parts_on_one_scale_and_many_are_cut_openly(plot, rng):
    factors = [noise(rng, (length, 11)) + 1e-9j * noise(rng, (length, 11)) for length in (4, 6)]
    write_cp("model.npz", factors)
    *_, real, imaginary = plot("factors", "model.npz")
    assert np.array_equal(drawn(real) + 1j * drawn(imaginary), factors[1][:, :8]) and "The first 8 of 11" in texts()
    assert real.get_ylim() == imaginary.get_ylim() and real.get_ylim()[1] > drawn(real).max()


def test_a_block_term_brings_all_its_columns(plot):
    tenfold("generate", "btd", "--shape", "6x7x8", "--blocks", "2x2x2,3x2x3", "-o", "X.npy", "--truth", "model.npz")
    panels = plot("factors", "model.npz", "--components", 1)
    for panel, factor in zip(panels, read_model("model.npz")["factors"], strict=True):
        assert np.array_equal(drawn(panel), factor[:, 2:])
    assert "Term 1 (3×2×3)" in texts()


def test_a_model_of_another_format_is_read_through_the_library(plot):
    Path("-model.tns").write_text("ktensor\n2\n2 3\n1\n1\nmatrix\n2\n2 1\n0.6\n0.8\nmatrix\n2\n3 1\n0\n1\n0\n")
    assert drawn(plot("factors", "./-model.tns")[0]).tolist() == [[0.6], [0.8]]


def test_text_stays_text(plot, factors):
    words = ["$5 and $6", r"$\frac{$", "_first", r"\$x^2\$", "<b> & 100%", "Å: β", "{x}"]
    Path("names.txt").write_text("\n".join(words[4:]), "utf-8")
    labels = ("--label", words[2], "--label", words[3])
    plot("factors", "model.npz", "--title", words[0], "--mode-name", "1:" + words[1], *labels, "--ticks", "0:names.txt")
    assert texts() >= set(words)


def test_convergence_comes_from_a_summary_or_a_model(plot, factors):
    np.save("X.npy", cp_tensor(factors))
    summary = tenfold("cp", "X.npy", "--rank", 2, "--method", "als", "--max-iters", 5, "--tol", 0, "-o", "$a$.npz")
    Path("_b.json").write_text("\n" + json.dumps(summary), "utf-8-sig")
    (panel,) = plot("convergence", "$a$.npz", "_b.json")
    assert drawn(panel).T.tolist() == [summary["history"]] * 2 and texts() >= {"$a$", "_b"}


def test_the_rank_table_is_that_of_the_program(plot):
    tenfold("generate", "cp", "--shape", "9x8x7", "--rank", 2, "--noise", 0.01, "-o", "X.npy")
    summary = tenfold("rank", "X.npy", "--max-rank", 3, "--starts", 2)
    summary["candidates"][2]["core_consistency"] = -500
    Path("rank.json").write_text(json.dumps(summary))
    errors, consistency, agreement = plot("rank", "rank.json")
    assert curves(errors)[0].tolist() == [[row["rank"], row["relative_error"]] for row in summary["candidates"]]
    assert curves(agreement)[0][:, 1].tolist() == [row["agreement"] for row in summary["candidates"]]
    assert curves(consistency)[1].tolist() == [[3, 0]] and texts() >= {"Below zero", "Suggested rank, 2"}


@pytest.mark.parametrize("dtype, unit", [("float64", 1e200), ("complex64", 1)])
def test_spectra_are_those_of_the_unfoldings_at_any_scaling(plot, rng, dtype, unit):
    core = noise(rng, (2, 3, 4), dtype)
    factors = [noise(rng, (6, rank), dtype) for rank in core.shape]
    np.savez("model.npz", core=unit * core, **{f"factor_{mode}": factor for mode, factor in enumerate(factors)})
    tensor = tucker_tensor(core, factors)
    for mode, curve in enumerate(curves(plot("spectra", "model.npz")[0])):
        expected = np.linalg.svd(np.moveaxis(tensor, mode, 0).reshape(6, -1))[1] / np.linalg.norm(tensor)
        assert np.allclose(curve[:, 1], expected[: core.shape[mode]], atol=1e-6)


def test_scaling_has_its_ideal_from_the_first_row(plot):
    Path("study.csv").write_text(STUDY, "utf-8-sig", newline="\r\n")
    speedup, efficiency, phases = plot("scaling", "study.csv")
    assert [line.get_xydata().tolist() for line in speedup.lines] == [[[2, 1], [4, 2]], [[2, 1], [4, 1.25]]]
    assert drawn(efficiency).tolist() == [[100], [62.5]]
    assert {(2, 80), (4, 50)} <= set(map(tuple, phases.collections[0].get_paths()[0].vertices))


@pytest.mark.parametrize("name, start", [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")])
def test_the_extension_chooses_the_format(status, factors, name, start):
    assert status("factors", "model.npz", "-o", name) == 0
    picture = Path(name).read_bytes()
    assert picture.startswith(start) and b"/Type3" not in picture and sorted(os.listdir()) == [name, "model.npz"]


@pytest.mark.parametrize(
    "line, naming",
    [
        ("factors absent.npz", "absent.npz"),
        ("factors cut.npz", "cut.npz"),
        ("factors X.npy", "not a model"),
        ("factors newer.npz", "format_version"),
        ("factors uneven.npz", "columns"),
        ("factors model.npz --components 0,2", "no 2"),
        ("factors model.npz --mode-name 3:time", "no mode 3"),
        ("factors model.npz --ticks 1:study.csv", "3 lines, and the mode has 30"),
        ("factors model.npz --ticks 0:study.csv --range 0:1:2", "both"),
        ("factors model.npz --label one", "2 entries"),
        ("factors model.npz -o picture.doc", ".png"),
        ("factors model.npz -o absent/old.png", "absent/old.png"),
        ("scores model.npz --components 1", "two real components"),
        ("scores model.npz --mode 3", "no mode 3"),
        ("maps model.npz --modes 1,1", "two different modes"),
        ("outliers direct.json", "--by"),
        ("spectra model.npz", "not a Tucker model"),
        ("convergence model.npz", "'summary'"),
        ("convergence direct.json", "no iterations"),
        ("rank direct.json", "'candidates'"),
        ("scaling study.csv", "'x'"),
        ("rank stopped.json", "no rank"),
        ("scaling zero.csv", "process counts"),
        ("scaling direct.json", "two rows"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_older_picture(status, factors, capsys, line, naming):
    np.save("X.npy", np.ones((2, 2, 2)))
    np.savez("newer.npz", factor_0=factors[0], meta='{"format_version": 4}')
    write_cp("uneven.npz", [factors[0], factors[1][:, :1]])
    Path("cut.npz").write_bytes(Path("model.npz").read_bytes()[:300])
    Path("direct.json").write_text('{"history": []}')
    Path("study.csv").write_text(STUDY.replace("1.25", "x"))
    Path("zero.csv").write_text(STUDY.replace("strong,2", "strong,0"))
    Path("stopped.json").write_text('{"candidates": []}')
    Path("old.png").write_text("older")
    picture, *rest = line.split()
    assert status(picture, "-o", "old.png", *rest) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert naming in message and Path("old.png").read_text() == "older"


def test_a_tables_names_and_labels_are_the_axes(plot):
    rows = (f"{site},{nm},{nm + len(site)}\n" for site in ("$a$", "north") for nm in (95, 100, 250))
    Path("x.csv").write_text("site,nm,level\n" + "".join(rows))
    tenfold("cp", "x.csv", "--rank", 1, "-o", "model.npz")
    panels = plot("factors", "model.npz", "--mode-name", "1:Emission")
    assert {"site", "$a$", "north", "Emission"} <= texts()
    assert list(curves(panels[1])[0][:, 0]) == [95, 100, 250]


def test_a_python_without_matplotlib_is_told_so():
    done = subprocess.run([sys.executable, "-S", ROOT / "scripts" / "tenfold-plot"], capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.startswith("tenfold-plot: needs matplotlib")


def test_a_packed_model_is_drawn_with_its_coordinates_and_units(status, rng):
    with netCDF4.Dataset("x.nc", "w") as file:
        for name, length in ("depth", 5), ("x", 6):
            file.createDimension(name, length)
        file.createVariable("depth", "f4", ("depth",))[:] = 1000 * np.arange(5)
        file["depth"].units = "m"
        file.createVariable("T", "f8", ("depth", "x"))[:] = rng.random((5, 6))
    tenfold("tucker", "x.nc", "--dataset", "T", "--error", 0.1, "--pack", "-o", "packed.npz")
    assert status("factors", "-o", "out.svg", "packed.npz") == 0
    assert "depth (m)" in Path("out.svg").read_text() and "4000" in Path("out.svg").read_text()


def test_scores_are_named_points(plot, factors):
    Path("names.txt").write_text("$a$\nb\nc\n")
    (panel,) = plot("scores", "model.npz", "--components", "1,0", "--ticks", "0:names.txt")
    assert np.array_equal(curves(panel)[0], factors[0][:, ::-1]) and texts() >= {"$a$", "b", "c", "Component 1"}


def test_an_ll1_term_is_a_map_beside_its_profile(plot):
    tenfold("generate", "ll1", "--shape", "6x7x8", "--blocks", "2,3", "-o", "X.npy", "--truth", "model.npz")
    panels = plot("factors", "model.npz")
    maps = [np.reshape(panel.collections[0].get_array(), (6, 7)) for panel in panels[0:4:2]]
    profiles = [drawn(panel)[:, 0] for panel in panels[1:4:2]]
    assert np.allclose(np.einsum("rij,rk->ijk", maps, profiles), np.load("X.npy"))
    assert all(profile @ np.abs(profile) > 0 for profile in profiles)


def test_a_component_is_a_contour_map_on_the_modes_axes(plot, factors):
    contours, profile, _ = plot("maps", "model.npz", "--components", 1, "--modes", "2,1", "--range", "1:250:450")
    assert (contours.get_xlim(), contours.get_ylim()) == ((250, 450), (0, 4))
    assert np.array_equal(np.abs(drawn(profile)), np.abs(factors[0][:, 1:]))


def test_outliers_are_named_where_the_program_finds_them(plot, factors, rng):
    tensor = cp_tensor(factors) + 0.01 * noise(rng, (3, 30, 5))
    tensor[:, 17] += 1
    np.save("X.npy", tensor)
    summary = tenfold("compare", "model.npz", "X.npy", "--by", 1)
    Path("by.json").write_text(json.dumps(summary))
    (panel,) = plot("outliers", "by.json")
    assert [summary["leverage"][17], summary["slice_mean_squares"][17]] in curves(panel)[1].tolist()
    assert {text.get_text() for text in panel.texts} == set(map(str, summary["outliers"]))


def write_table(rng, names):
    days = np.datetime64("2021-12-20") + np.arange(30)
    x = cp_tensor([rng.random((n, 5)) for n in (12, len(days), names)]) + 0.05 * rng.random((12, len(days), names))
    rows = [f"p{i},{days[j]},gene {k},{x[i, j, k]}" for i, j, k in np.ndindex(x.shape)]
    Path("x.csv").write_text("\n".join(["patient,day,gene,value", *rows]))


def tick_texts(panels):
    return {label.get_text() for panel in panels for label in panel.get_xticklabels()}


@pytest.mark.parametrize(("names", "is_heat_map"), [(20, False), (70, True)])
def test_names_get_bars_or_a_heat_map_and_dates_are_dates(plot, rng, names, is_heat_map):
    write_table(rng, names)
    tenfold("cp", "x.csv", "--rank", 5, "--max-iters", 5, "-o", "model.npz")
    panels = plot("factors", "model.npz")
    of_genes = [panel for panel in panels if panel.get_xlabel() == "gene"]
    assert tick_texts(of_genes) == {f"gene {k}" for k in range(names)}
    assert all(bool(panel.images) == is_heat_map != bool(panel.patches) for panel in of_genes)
    assert any("Jan" in text or "2022" in text for text in tick_texts(p for p in panels if p.get_xlabel() == "day"))


def test_intervals_groups_and_the_held_out_error_are_drawn(plot, rng):
    write_table(rng, 6)
    tenfold("cp", "x.csv", "--rank", 2, "--bootstrap", 10, "-o", "model.npz")
    assert [len(panel.collections) for panel in plot("factors", "model.npz")] == [0, 2, 2]
    Path("groups.txt").write_text("treated\ncontrol\ncontrol\n" * 4)
    (panel,) = plot("scores", "model.npz", "--groups", "groups.txt")
    assert [len(line.get_xdata()) for line in panel.lines] == [4, 8]
    rows = tenfold("rank", "x.csv", "--max-rank", 2, "--folds", 2, "-o", "model.npz")["candidates"]
    (line,) = (line for line in plot("rank", "model.npz")[0].lines if line.get_label() == "Held out")
    assert list(line.get_ydata()) == [row["held_out_error"] for row in rows]
