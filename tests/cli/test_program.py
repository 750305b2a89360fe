"""What every command shares: usage, refusals, summaries and progress."""

import contextlib
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from files import save_netcdf
from program import attempt, command_line, complaint, tenfold
from reference import noise, write_cp

COMMANDS = (
    "cp",
    "coupled",
    "parafac2",
    "project",
    "rank",
    "tucker",
    "btd",
    "ll1",
    "archive",
    "reconstruct",
    "compare",
    "info",
    "generate",
    "convert",
    "bench",
)


@pytest.fixture(autouse=True)
def tensor(in_own_folder, rng):
    values = noise(rng, (7, 6, 5))
    np.save("x.npy", values)
    return values


def test_every_command_has_help_with_examples():
    overview = attempt("--help").stdout
    for name in COMMANDS:
        result = attempt(name, "--help")
        assert name in overview
        assert result.returncode == 0 and result.stdout.count(f"tenfold {name} ") >= 2


def test_one_process_prints_the_version():
    assert len(re.findall(r"^tenfold \d+\.\d+\.\d+", attempt("--version", processes=2).stdout, re.M)) == 1


@pytest.mark.parametrize(
    "words, cause",
    [
        ((), "no command"),
        (("parafac",), "parafac"),
        (("cp", "--rank", 2), "usage"),
        (("cp", "x.npy"), "--rank"),
        (("cp", "x.npy", "y.npy", "--rank", 2), "y.npy"),
        (("cp", "x.npy", "--rank"), "--rank"),
        (("cp", "x.npy", "--ran", 2), "--ran"),
        (("cp", "x.npy", "--rank", "two"), "two"),
        (("cp", "x.npy", "--rank", 2, "--slice", "0"), "--slice"),
        (("cp", "x.npy", "--rank", 2, "--method", "hooi"), "hooi"),
        (("cp", "x.npy", "--rank", 2, "-o", "x.npy"), "x.npy"),
        (("generate", "cp", "--rank", 2, "--shape", "3x4"), "-o"),
    ],
)
def test_bad_usage_is_named(words, cause):
    assert cause in complaint(*words)


@pytest.mark.parametrize("processes", [1, 3])
@pytest.mark.slow
def test_bad_input_is_named_once_and_the_older_output_stays(tensor, rng, processes):
    Path("model.npz").write_bytes(b"older")
    np.save("zero.npy", 0 * tensor)
    tensor[6, 1, 3] = -np.inf
    np.save("infinite.npy", tensor)
    write_cp("start.npz", [noise(rng, (length, 2)) for length in (7, 6, 4)])
    cases = {
        ("absent.npy",): "absent.npy",
        ("zero.npy",): "zero",
        ("infinite.npy",): "(6, 1, 3)",
        ("x.npy", "--init", "start.npz"): "7x6x4",
        ("x.npy", "--grid", "2x1x1"): "2x1x1",
    }
    for words, cause in cases.items():
        assert cause in complaint("cp", *words, "--rank", 2, "-o", "model.npz", processes=processes)
    assert Path("model.npz").read_bytes() == b"older"
    assert len(os.listdir()) == 5


def test_an_unwritable_output_is_found_before_the_entries_are_looked_at(tensor):
    np.save("x.npy", np.inf * tensor)
    assert "nowhere" in complaint("cp", "x.npy", "--rank", 2, "-o", "nowhere/model.npz", processes=2)


def test_a_tensor_that_cannot_fit_is_refused_with_its_size():
    assert "8 PB" in complaint("generate", "cp", "--rank", 1, "--shape", "100000x100000x100000", "-o", "huge.npy")


def test_an_unknown_kernel_is_refused():
    assert "TENFOLD_KERNEL" in complaint("info", "x.npy", environment={"TENFOLD_KERNEL": "mmx"})


def test_the_summary_is_the_same_for_a_script_a_person_and_the_model_file():
    job = ("cp", "x.npy", "--rank", 2, "--method", "als", "--max-iters", 4, "-o", "model.npz")
    summary = tenfold(*job, processes=2)
    assert summary["shape"] == [7, 6, 5] and summary["processes"] == np.prod(summary["grid"]) == 2
    assert (summary["iterations"], summary["resumed_from"], summary["stop"]) == (4, 0, "max_iters")
    assert {"read", "solve", "write", "communicate"} <= set(summary["seconds"])
    meta = json.loads(np.load("model.npz")["meta"].item())
    assert (meta["format_version"], meta["kind"], meta["options"]["rank"]) == (1, "cp", "2")
    assert meta["summary"]["history"] == summary["history"]
    plain = attempt(*job)
    assert f"{summary['relative_error']:.6g}" in plain.stdout and "--max-iters" in plain.stderr


def test_a_summary_that_cannot_be_printed_is_a_failure():
    with open("/dev/full", "w") as full:
        assert subprocess.run(command_line("info", "x.npy"), stdout=full, stderr=subprocess.PIPE).returncode == 1


LONG_JOB = ("cp", "x.npy", "--rank", 2, "--method", "als", "--tol", 0, "--max-iters", 10**9, "--time-limit", 2)


@pytest.mark.parametrize("processes", [1, 2])
@pytest.mark.slow
def test_a_terminal_gets_one_line_that_is_redrawn(processes):
    if processes > 1 and b"open-mpi" not in subprocess.check_output(["mpirun", "--version"]):
        pytest.skip("only Open MPI's launcher shows where its output goes")
    screen, terminal = pty.openpty()
    shown = b""
    line = command_line(*LONG_JOB, processes=processes)
    with subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=terminal):
        os.close(terminal)
        with contextlib.suppress(OSError):  # the end of a terminal's output
            while piece := os.read(screen, 4096):
                shown += piece
    os.close(screen)
    takes_whole_lines = processes > 1 and b") 4." not in subprocess.check_output(["mpirun", "--version"])
    start, end = (rb"\n", rb"\r\n") if takes_whole_lines else (rb"\r", rb"\x1b\[K")
    assert re.search(start + rb"als  iteration \d+  error 0\.\d+ .* it/s .* left" + end, shown)


def test_a_log_gets_a_few_plain_lines_and_quiet_none():
    log = attempt(*LONG_JOB).stderr
    assert 1 <= log.count("iteration") <= 4 and "\x1b" not in log
    assert "iteration" not in attempt(*LONG_JOB[:-1], 0.5, "--quiet").stderr


def test_options_may_follow_the_file_under_posixly_correct():
    np.save("x.npy", np.ones((2, 3, 4)))
    assert tenfold("cp", "x.npy", "--rank", 1, environment={"POSIXLY_CORRECT": "1"})["rank"] == 1


def test_a_misspelt_method_is_offered_the_commands_own():
    assert complaint("tucker", "x.npy", "--ranks", "2,2,2", "--method", "hoi").endswith("auto hosvd sthosvd hooi")
    assert "Methods: auto hosvd sthosvd hooi\n" in attempt("tucker", "--help").stdout


def test_control_characters_never_reach_the_terminal(netcdf):
    hostile = ["\x1b[31mred", "bell\a", "\x9b2J"]
    save_netcdf("a.nc", T=("s y x", np.random.default_rng(1).random((3, 4, 5)), {"units": "\x1b[2J"}), s=("s", hostile))
    jobs = "info a.nc", "cp a.nc --rank 1 -o m.npz", "info m.npz", "compare m.npz a.nc --by s", "info \x1b[2J.npy"
    for job in jobs:
        result = attempt(*job.split())
        assert not set(result.stdout + result.stderr) & set("\x1b\a\x9b"), job
    assert tenfold("info", "m.npz")["modes"][0]["first"] == hostile[0]
