"""An archive changes in one step or not at all, and damage stays in its window."""

import fcntl
import itertools
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from archived import windows
from datasets import RUN_BOUNDS, contents, save_run, values
from program import attempt, command_line, complaint, tenfold

APPEND = "--append", "--window", 2, "-o", "run.tenfold"


@pytest.fixture(autouse=True)
def archive(in_own_folder):
    save_run("first.nc")
    save_run("next.nc", 6)
    tenfold("archive", "first.nc", *RUN_BOUNDS, *APPEND)


def files():
    return {path.name: path.read_bytes() for path in Path("run.tenfold").iterdir()}


def restored():
    tenfold("reconstruct", "run.tenfold", "-o", "back.nc")
    return contents("back.nc")


def test_an_append_keeps_the_bounds_and_leaves_the_windows_alone():
    before = files()
    summary = tenfold("archive", "next.nc", "--max-error", "rain=0.01,T=1e-4", "--error", 0.1, *APPEND, processes=3)
    promises = [row["promise"] for row in summary["variables"][-3:]]
    assert promises == ["max-error 0.05", "max-error 0.01", "max-relative-error 0.01"] and summary["steps"] == 12
    assert all(files()[name].startswith(data) for name, data in before.items() if name != "index")
    assert summary["bytes"] == sum(map(len, files().values())) == tenfold("info", "run.tenfold")["bytes"]
    assert tenfold("compare", "run.tenfold", "first.nc", "next.nc")["holds"]
    assert tenfold("compare", "run.tenfold", "next.nc", "--dataset", "T")["variables"][-1]["max_error"] <= 1e-4


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"columns": 12}, "another grid: x has the length 12"),
        ({"lat": ("y x", np.zeros((11, 13)))}, "another grid: its lat differs"),
        ({"rain": None}, "lacks the variable rain"),
        ({"snow": ("time", np.zeros(6))}, "has the variable snow"),
        ({"rain": ("time x y", np.zeros((6, 13, 11)))}, "rain: has other dimensions"),
        ({"T": ("time z y x", np.zeros((6, 3, 11, 13), "f4"), {"units": "degC"})}, "T: is in 'degC'"),
        ({"time": ("time", np.arange(6.0, 12), {"units": "days since 2000-01-01"})}, "calendar standard"),
        ({"first": 5}, "its time 5 is not after the archive's latest, 5"),
        ({"units": "days since 1999-12-31"}, "its time 5 is not after"),
    ],
)
def test_steps_that_do_not_go_on_are_refused(changes, cause):
    before = files()
    save_run("bad.nc", **{"first": 6} | changes)
    message = complaint("archive", "bad.nc", *APPEND, processes=1 + ("columns" in changes))
    assert message.startswith("tenfold: bad.nc: ") and cause in message and files() == before


def test_nothing_is_replaced_by_less():
    before = files()
    assert "--append" in complaint("archive", "next.nc", "-o", "run.tenfold")
    assert "would be lost" in complaint("archive", "first.nc", "--dataset", "T", "-o", "run.tenfold")
    save_run("narrow.nc", columns=2)
    assert "more of the variable lat" in complaint("archive", "narrow.nc", "-o", "run.tenfold")
    assert "first.nc: is a file" in complaint("archive", "first.nc", "-o", "first.nc")
    assert "other files" in complaint("archive", "first.nc", "-o", ".") and files() == before
    assert "overlap" in complaint("archive", "next.nc", "next.nc", *APPEND)
    tenfold("archive", "first.nc", "next.nc", "--error", 0.1, "-o", "run.tenfold")
    assert files().keys() & before.keys() == {"index", "lock"}
    os.remove("run.tenfold/index")
    assert "other files" in complaint("archive", "next.nc", *APPEND)


def test_a_second_writer_is_refused():
    with open("run.tenfold/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another job is writing" in complaint("archive", "next.nc", *APPEND, processes=2)
        assert tenfold("info", "run.tenfold")["steps"] == 6


def test_a_stopped_job_goes_on_where_it_was():
    before = restored()
    shutil.copytree("run.tenfold", "unbroken.tenfold")
    tenfold("archive", "next.nc", *APPEND[:-1], "unbroken.tenfold")
    for processes in (1, 2):
        assert attempt("archive", "next.nc", *APPEND, "--time-limit", 1e-6, processes=processes).returncode == 75
        assert "not after" in complaint("archive", "first.nc", *APPEND) and restored() == before
    assert tenfold("archive", "next.nc", *APPEND)["resumed_from"] == 4
    tenfold("reconstruct", "unbroken.tenfold", "-o", "unbroken.nc")
    assert restored() == contents("unbroken.nc") and len(files()) == len(os.listdir("unbroken.tenfold"))


def test_staged_windows_serve_only_their_own_job():
    assert attempt("archive", "next.nc", *APPEND, "--time-limit", 1e-6).returncode == 75
    save_run("next.nc", 9, count=2)
    summary = tenfold("archive", "next.nc", *APPEND)
    assert (summary["resumed_from"], summary["steps"], len(files())) == (0, 8, 8)


def traced(call, *words):
    return ["strace", "-f", "-o", "trace", "-e", call, *command_line(*words)]


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
def test_an_append_may_end_at_any_flush(fault):
    before, kept = restored(), files()
    shutil.copytree("run.tenfold", "before")
    tenfold("archive", "next.nc", *APPEND)
    after, count = restored(), len(files())
    for when in itertools.count(1):
        shutil.rmtree("run.tenfold")
        shutil.copytree("before", "run.tenfold")
        line = traced(f"inject=fsync:{fault}:when={when}", "archive", "next.nc", *APPEND)
        status = subprocess.run(line, capture_output=True).returncode
        if not re.search("INJECTED|SIGKILL", Path("trace").read_text()):
            break
        is_done = restored() == after
        assert is_done or (status != 0 and restored() == before and (fault != "error=ENOSPC" or files() == kept))
        if not is_done:
            tenfold("archive", "next.nc", *APPEND)
            assert restored() == after and len(files()) == count
    assert when > 10


def test_an_append_reads_and_writes_no_more_as_the_archive_grows():
    def traffic(first):
        save_run("next.nc", first)
        subprocess.run(
            traced("trace=%file,pread64,pwrite64", "archive", "next.nc", *APPEND), capture_output=True, check=True
        )
        trace = Path("trace").read_text()
        return trace.count("run.tenfold"), sum(map(int, re.findall(r"(?m)p(?:read|write)64.* = (\d+)$", trace)))

    early = traffic(6)
    save_run("many.nc", 12, count=1200)
    tenfold("archive", "many.nc", *APPEND)
    late = traffic(1218)
    assert late[0] == early[0] and late[1] < 1.02 * early[1]


@pytest.mark.parametrize("damage", ["flip", "cut", "remove"])
def test_a_damaged_window_spares_the_others(damage):
    tenfold("reconstruct", "run.tenfold", "-o", "whole.nc")
    records = [record for _, _, record, _ in windows(Path("run.tenfold"))]
    path = Path("run.tenfold", records[2]["file"] + ".window")
    data = path.read_bytes()
    path.write_bytes(data[:50] + (bytes([data[50] ^ 4]) + data[51:] if damage == "flip" else b""))
    if damage == "remove":
        path.unlink()
    message = complaint("reconstruct", "run.tenfold", "-o", "back.nc", processes=2)
    assert f"window 2 (steps 2 to 3; {path.name})" in message and not Path("back.nc").exists()
    tenfold("reconstruct", "run.tenfold", "--slice", "::4", "-o", "back.nc")
    np.testing.assert_array_equal(values("back.nc", "T"), values("whole.nc", "T")[::4])
    assert tenfold("archive", "next.nc", *APPEND)["steps"] == 12


@pytest.mark.slow
def test_a_flipped_bit_is_refused_or_changes_nothing(rng):
    before, kept = restored(), {name: data for name, data in files().items() if data}
    for name, data in list(kept.items()) * 12:
        place = rng.integers(len(data))
        Path("run.tenfold", name).write_bytes(
            data[:place] + bytes([data[place] ^ 1 << rng.integers(8)]) + data[place + 1 :]
        )
        status = attempt("reconstruct", "run.tenfold", "-o", "back.nc").returncode
        assert status == 2 or (status == 0 and contents("back.nc") == before)
        Path("run.tenfold", name).write_bytes(data)


def test_an_append_clears_away_only_its_own_leftovers():
    save_run("early.nc")
    save_run("late.nc", first=6)
    tenfold("archive", "early.nc", "-o", "run.tenfold")
    Path("run.tenfold/in.partial-notes").write_text("mine")
    tenfold("archive", "late.nc", "--append", "-o", "run.tenfold")
    assert Path("run.tenfold/in.partial-notes").read_text() == "mine"
