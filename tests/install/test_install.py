import json
import re
import sys

import numpy as np
import pytest
from installation import EXAMPLES, ROOT, attempt, files_under, flags, launch, make, run

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
HEADER = (ROOT / "include" / "tenfold.h").read_text()
VERSION = re.search(r'TENFOLD_VERSION "(.*)"', HEADER)[1]
SONAME = "libtenfold.so." + VERSION.split(".")[0]


@pytest.fixture
def tensor(installed):
    run("tenfold", "generate", "cp", "--shape", "9x8x7", "--rank", 2, "-o", "X.npy", "--truth", "truth.npz")
    return "X.npy"


def test_the_programs_run(tensor):
    assert run("tenfold", "--version").split()[:2] == ["tenfold", VERSION]
    summary = json.loads(launch(2, "tenfold", "cp", tensor, "--rank", 2, "-o", "model.npz", "--json"))
    assert summary["processes"] == 2 and summary["relative_error"] < 1e-6


def test_a_scaling_study_runs_and_is_drawn(installed, tmp_path, monkeypatch):
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        monkeypatch.setenv("OMPI_" + name, "1")
    monkeypatch.delenv("TENFOLD", raising=False)
    scaling, plot = ((sys.executable, installed.prefix / "bin" / name) for name in ("tenfold-scaling", "tenfold-plot"))
    run(*scaling, "strong", "--processes", "1,2", "-o", "study.csv", "--", "cp", "--shape", "9x8x7", "--rank", 2)
    run(*plot, "scaling", "study.csv", "-o", "study.pdf")
    assert (tmp_path / "study.pdf").read_bytes().startswith(b"%PDF")
    assert files_under(installed.prefix / "share/tenfold/slurm") == files_under(ROOT / "scripts/slurm")


def test_the_manual_and_the_completion_are_found(installed):
    page = run("man", "--manpath", installed.prefix / "share/man", "tenfold")
    assert "--max-iters" in page and VERSION in page
    completion = installed.prefix / "share/bash-completion/completions/tenfold"
    assert "tenfold" in run("bash", "-c", 'source "$0" && complete -p tenfold', completion)
    press_tab = 'source "$0"; COMP_WORDS=(tenfold btd --method); COMP_CWORD=3; _tenfold tenfold "" --method'
    assert run("bash", "-c", press_tab + '; echo "${COMPREPLY[@]}"', completion).split() == ["auto", "als", "gn"]


def test_everyone_may_read_what_is_installed_whatever_the_umask(from_clone):
    for path in from_clone.prefix.rglob("*"):
        if "__pycache__" in path.parts:  # Python's own
            continue
        needed = 0o555 if path.is_dir() or path.parent.name == "bin" else 0o444
        assert path.stat().st_mode & needed == needed, path


@pytest.mark.parametrize("compiler", [("cc", "-std=c99"), ("c++", "-std=c++11", "-x", "c++")], ids=["c", "c++"])
def test_a_program_builds_with_pkg_config_alone(tensor, compiler):
    run(*compiler, *STRICT, EXAMPLES / "decompose_file.c", *flags("--cflags", "--libs"), "-o", "example")
    assert f"[{SONAME}]" in run("readelf", "--dynamic", "example") and flags("--modversion") == [VERSION]
    weights = launch(3, "./example", tensor, 2, "model.npz").split("weights")[1].split()
    assert np.allclose(np.array(weights, float), np.load("truth.npz")["weights"], rtol=1e-4)


def test_a_program_links_the_static_library(tensor):
    linking = [flag.replace("-ltenfold", "-l:libtenfold.a") for flag in flags("--cflags", "--libs", "--static")]
    run("cc", EXAMPLES / "decompose_file.c", *linking, "-o", "example")
    assert "libtenfold" not in run("readelf", "--dynamic", "example")
    assert float(run("./example", tensor, 2, "model.npz").split()[2]) < 1e-6


@pytest.mark.parametrize("installed, processes", [("from_clone", 5), ("from_tarball", 1)], indirect=["installed"])
def test_the_simulation_finds_its_puffs(installed, processes):
    run("cc", "-std=c99", *STRICT, EXAMPLES / "in_situ.c", *flags("--cflags", "--libs"), "-lm", "-o", "in_situ")
    errors = [float(line.split()[-1]) for line in launch(processes, "./in_situ").splitlines()]
    assert len(errors) == 3 and max(errors) < 1e-6
    for step in range(3):
        model = np.load(f"step_{step}.npz")
        centres = np.transpose([np.abs(model[f"factor_{mode}"]).argmax(axis=0) for mode in range(3)])
        assert centres.tolist() == [[34 + step, 20, 16], [22 + step, 30, 8], [10 + step, 10, 24]]


@pytest.mark.parametrize("library, table", [("libtenfold.so", "--dynamic"), ("libtenfold.a", "--extern-only")])
def test_exactly_the_header_is_exported(from_clone, library, table):
    listing = run("nm", table, "--defined-only", from_clone.prefix / "lib" / library)
    exported = set(re.findall(r"(?m)^\w+ \w (\S+)$", listing))
    assert exported == set(re.findall(r"TENFOLD_API [^(;#]*\b(tenfold_\w+)\(", HEADER))


def test_uninstall_removes_what_install_wrote_and_no_more(from_tarball, tmp_path):
    settings = ("PREFIX=/usr", "LIBDIR=/usr/lib64", f"DESTDIR={tmp_path}")
    (tmp_path / "usr/bin").mkdir(parents=True)
    (tmp_path / "usr/bin/tenfold-notes").touch()
    built = {path: path.lstat().st_mtime_ns for path in from_tarball.source.rglob("*")}
    for _ in range(2):
        make(from_tarball.source, "install", *settings)
    assert built == {path: path.lstat().st_mtime_ns for path in from_tarball.source.rglob("*")}
    assert {f"usr/lib64/{SONAME}", f"usr/lib64/libtenfold.so.{VERSION}"} < files_under(tmp_path)
    description = (tmp_path / "usr/lib64/pkgconfig/tenfold.pc").read_text()
    assert "libdir=/usr/lib64\n" in description and str(tmp_path) not in description and "rpath" not in description
    make(from_tarball.source, "uninstall", *settings)
    assert files_under(tmp_path) == {"usr/bin/tenfold-notes"}


@pytest.mark.parametrize("goal, naming", [("install", "absolute"), ("uninstall", "absolute"), ("dist", "git checkout")])
def test_make_refuses(from_tarball, tmp_path, goal, naming):
    result = attempt("make", "-C", from_tarball.source, goal, "PREFIX=~/tools", f"DESTDIR={tmp_path}/")
    assert result.returncode != 0 and naming in result.stderr and not files_under(tmp_path)
