"""The Fortran module, beside the header that it mirrors, and its example."""

import re
import subprocess
from pathlib import Path

import numpy as np
from program import ROOT, TENFOLD, tenfold

MODULE = ROOT / "src/fortran/tenfold.f90"
BUILD = Path(TENFOLD).parent
STRICT = ["-std=f2018", "-Wall", "-Wextra", "-Werror", "-ffpe-trap=invalid,zero,overflow"]


def run(*words):
    result = subprocess.run(list(map(str, words)), input="", capture_output=True, text=True, timeout=100)
    assert result.returncode == 0, result.stderr
    return result.stdout


def build(source):
    run("mpif90", *STRICT, MODULE, source, f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-ltenfold", "-o", "program")


def as_passed(declaration):
    if re.search(r"[*[]|callback", declaration):
        return "address"
    return next(
        (kind for kind in ("double", "void") if kind in declaration),
        "long" if re.search(r"long|int64_t", declaration) else "int",
    )


def prototypes(text):
    found = re.findall(
        r"(?m)^(?:TENFOLD_API )?([\w *]+?)\b(tenfold_\w+) ?\(([^;]*)\);", re.sub(r"(?s)/\*.*?\*/", "", text)
    )
    return {
        name: [as_passed(part) for part in (result, *(arguments or "void").split(","))]
        for result, name, arguments in found
    }


def test_every_function_is_bound_as_the_header_declares_it():
    declared = prototypes((ROOT / "include/tenfold.h").read_text())
    del declared["tenfold_context_create"]
    # gfortran cannot print the prototype of an assumed type, which is passed as an address like any other array.
    Path("module.f90").write_text(MODULE.read_text().replace("type(*)", "real(c_double)"))
    assert (
        prototypes(run("gfortran", "-fsyntax-only", "-fc-prototypes", "module.f90")) == declared and len(declared) > 80
    )


def test_the_simulation_finds_its_puffs():
    build(ROOT / "docs/examples/in_situ.f90")
    for step, line in enumerate(run(ROOT / "scripts/dev/launch", 6, "./program").splitlines()):
        model = np.load(f"step_{step}.npz")
        centres = np.transpose([np.abs(model[f"factor_{mode}"]).argmax(axis=0) for mode in range(3)])
        assert centres.tolist() == [[34 + step, 20, 16], [22 + step, 30, 8], [10 + step, 10, 24]]
        assert f"x = {34 + step} {22 + step} {10 + step}," in line and float(line.split()[-1]) < 1e-6
    assert step == 2
    run(ROOT / "scripts/dev/launch", 2, "./program", 5)
    tenfold("reconstruct", "puffs.tenfold", "--dataset", "concentration", "-o", "back.npy")
    hours, x, y, z = np.ogrid[0:2.1:0.125, :48, :40, :32]
    variance, origins = 16 + 2 * hours, [(10, 10, 24), (22, 30, 8), (34, 20, 16)]
    squares = [(x - a - hours) ** 2 + (y - b) ** 2 + (z - c) ** 2 for a, b, c in origins]
    field = sum((puff + 1) * np.exp(-own / (2 * variance)) for puff, own in enumerate(squares)) / variance**1.5
    assert np.abs(np.load("back.npy") - field).max() <= 1e-6


def test_texts_and_optional_arguments_cross_over():
    Path("texts.f90").write_text("""
        use tenfold
        type(c_ptr) :: options, context, tensor, model, report
        character(20) :: padded = "max-iters"
        print '(i0, a)', tenfold_options_create(options), "|" // tenfold_options_get(options, padded) // "|"
        print '(i0)', tenfold_options_set(options, padded, "many")
        print '(a)', tenfold_last_error()
        print '(i0)', tenfold_options_set(options, "shape", "4x5x6"), tenfold_options_set(options, "rank", "2")
        print '(i0)', tenfold_context_create_local(c_null_ptr, context)
        print '(i0)', tenfold_generate(context, TENFOLD_CP, options, tensor)
        print '(i0)', tenfold_decompose(tensor, TENFOLD_CP, options, c_null_ptr, model)
        print '(i0)', tenfold_model_describe(model, report)
        print '(a)', tenfold_report_text(report, "kind")
        end
    """)
    build("texts.f90")
    unset, status, message, *statuses, kind = run("./program").splitlines()
    assert (
        (unset, status, set(statuses), kind) == ("0||", "2", {"0"}, "cp")
        and "max-iters" in message
        and "many" in message
    )
