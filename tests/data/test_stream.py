"""--storage stream and --memory, and the commands that stream by themselves."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from jobs import ENDLESS, Running, on_each_process
from program import TENFOLD, complaint, tenfold, with_peak
from reference import TYPES, cp_tensor, distance, model_tensor, noise, write_cp

STREAM = ["--storage", "stream"]
SHAPE = (23, 19, 17)

COMPLETE = [
    "cp --rank 3 --method gd --max-iters 5",
    "cp --rank 3 --method gn --init svd --max-iters 5",
    "tucker --ranks 4,3,2 --method hosvd",
    "tucker --ranks 4,3,2 --method sthosvd",
    "tucker --error 0.2 --method hooi",
    "btd --blocks 2x2x2,1x2x2 --method gn --init svd --max-iters 4",
]
WITH_GAPS_TOO = [
    "cp --rank 3",
    "cp --rank 3 --method als --max-iters 6",
    "cp --rank 3 --method lbfgs --max-iters 6",
    "cp --rank 3 --constraint 0:orthogonal --constraint 1:smooth --constraint 2:sparse --method als --max-iters 6",
    "rank --max-rank 3 --starts 1",
    "tucker --ranks 3,3,3",
    "tucker --ranks 3,2,3 --method hooi --init random --max-iters 6",
    "btd --blocks 2x2x2,1x1x1 --method als --init svd --max-iters 6",
    "ll1 --blocks 2,1 --method als --init svd --max-iters 6",
]
CASES = [(job, False) for job in COMPLETE + WITH_GAPS_TOO] + [(job, True) for job in WITH_GAPS_TOO]


def planted(rng, shape=SHAPE, dtype="float64", rank=3, level=0.05):
    clean = cp_tensor([noise(rng, (length, rank), dtype) for length in shape])
    return (clean + level * clean.std() * noise(rng, shape, dtype)).astype(dtype)


def assert_same_fit(job, path, *streaming, processes=1, bound=1e-7):
    command, *options = job.split()
    held = tenfold(command, path, *options, "-o", "held.npz")
    streamed = tenfold(command, path, *options, *STREAM, *streaming, "-o", "streamed.npz", processes=processes)
    assert (held["storage"], streamed["storage"], streamed["device"]) == ("dense", "stream", "cpu")
    assert streamed["relative_error"] == pytest.approx(held["relative_error"], rel=bound)
    assert streamed["missing"] == held["missing"] and streamed.get("warnings") == held.get("warnings")
    assert distance(model_tensor("streamed.npz"), model_tensor("held.npz")) < bound**0.5
    return streamed


@pytest.mark.parametrize("number", range(len(CASES)))
@pytest.mark.slow
def test_streaming_changes_no_fit(rng, number):
    job, has_gaps = CASES[number]
    dtype = TYPES[number % 4]
    tensor = planted(rng, dtype=dtype)
    if has_gaps:
        tensor[rng.random(SHAPE) < 0.3] = np.nan
    np.save("x.npy", np.asarray(tensor, order="CF"[number // 4 % 2]))
    assert_same_fit(job, "x.npy", processes=3 if number % 3 == 0 else 1, bound=1e-3 if number % 2 == 0 else 1e-7)


def test_signs_and_fixed_factors_are_kept(rng):
    np.save("x.npy", np.abs(planted(rng)))
    assert_same_fit("ll1 --blocks 2,1 --constraint nonneg --method als --max-iters 5", "x.npy")
    assert_same_fit("cp --rank 2 --constraint nonneg --max-iters 5", "x.npy", processes=2)
    os.rename("held.npz", "start.npz")
    assert_same_fit("cp --rank 2 --init start.npz --fix 1 --max-iters 3", "x.npy")


@pytest.mark.slow
def test_a_large_core_with_gaps_and_empty_blocks(rng):
    tensor = noise(rng, (2, 67, 66, 65))
    tensor[rng.random(tensor.shape) < 0.01] = np.nan
    np.save("x.npy", tensor)
    job = "tucker --ranks 2,52,52,52 --method hooi --init random --max-iters 1"
    assert_same_fit(job, "x.npy", "--grid", "3x1x1x1", processes=3)


def save_as(kind, tensor):
    """The file's name, and the options that describe it."""
    if kind == "raw":
        tensor.T.tofile("x.raw")
        return ["x.raw", "--shape", "x".join(map(str, tensor.shape)), "--order", "F"]
    if kind in ("npz", "deflated"):
        (np.savez if kind == "npz" else np.savez_compressed)("x.npz", x=tensor.astype(">i2"))
        return ["x.npz"]
    if kind in ("mat", "mat7"):
        scipy.io.savemat("x.mat", {"other": np.ones((2, 2)), "x": tensor}, do_compression=kind == "mat7")
        return ["x.mat"]
    with h5py.File("x.h5", "w") as file:
        chunks = {"flat": None, "chunks": (4, 5, 6), "planes": (1, *tensor.shape[1:])}[kind]
        stored = file.create_dataset("x", data=2 * tensor, chunks=chunks, compression=chunks and "gzip")
        if chunks:
            stored.attrs["scale_factor"] = 0.5
        else:
            stored[...] = tensor
    return ["x.h5"]


@pytest.mark.parametrize("kind", ["raw", "npz", "mat", "flat", "chunks", "planes"])
def test_every_format_in_pieces(rng, kind):
    tensor = np.round(100 * planted(rng))
    words = [*save_as(kind, tensor), "--ranks", "3,3,3", "--method", "hosvd"]
    summary = tenfold("tucker", *words, *STREAM, "-o", "model.npz", processes=2)
    assert distance(model_tensor("model.npz"), tensor) == pytest.approx(summary["relative_error"], rel=1e-9)
    assert summary["relative_error"] < 0.06
    # All is kept, so each entry is read once. A shared chunk is read twice, and a checksum takes a pass.
    assert summary["passes"] == pytest.approx(
        tenfold("tucker", *words, *STREAM, "--dry-run", "--processes", 2)["passes"], abs=0.01
    )
    assert summary["passes"] == 2 if kind == "npz" else 1 <= summary["passes"] < 1.4


@pytest.mark.parametrize("kind", ["deflated", "mat7", "text"])
@pytest.mark.slow
def test_another_format_is_refused_with_the_command_that_cures_it(rng, kind):
    tensor = np.round(100 * planted(rng, (5, 4, 3)))
    name = "it's $(here); x"
    if kind == "text":
        Path(name).write_text("".join(f"{i + 1} {j + 1} {k + 1} {v}\n" for (i, j, k), v in np.ndenumerate(tensor)))
    else:
        os.rename(save_as(kind, tensor)[0], name)
    cure = shlex.split(complaint("cp", name, "--rank", 2, *STREAM, processes=2).split("once: ")[1])
    assert cure[:3] == ["tenfold", "convert", name]
    tenfold(*cure[1:])
    assert np.array_equal(np.load(cure[-1]), tensor)
    assert tenfold("cp", cure[-1], "--rank", 2, *STREAM)["storage"] == "stream"


def test_a_deflated_npz_is_streamed_only_in_its_own_order(rng):
    np.savez_compressed("x.npz", x=planted(rng))
    assert tenfold("info", "x.npz", *STREAM, processes=2)["storage"] == "stream"
    assert "tenfold convert x.npz" in complaint("info", "x.npz", "--n-rank", *STREAM)


def test_a_damaged_npz_is_not_streamed(rng):
    np.savez("x.npz", x=planted(rng))
    data = bytearray(Path("x.npz").read_bytes())
    data[len(data) // 2] ^= 1
    Path("x.npz").write_bytes(data)
    assert "damaged" in complaint("cp", "x.npz", "--rank", 2, *STREAM, processes=2)


@pytest.mark.parametrize(
    "value, cause, method",
    [
        *((np.inf, "(20, 3, 5) is infinite", method) for method in ("auto", "sthosvd")),
        *((0, "every entry is zero", method) for method in ("auto", "sthosvd")),
        (np.nan, "missing entries", "sthosvd"),
    ],
)
def test_what_the_first_pass_finds_is_refused_as_usual(rng, value, cause, method):
    tensor = planted(rng) * (value != 0)
    tensor[20, 3, 5] = value
    np.save("x.npy", tensor)
    size = ["--error", 0.1] if method == "auto" and value != 0 else ["--ranks", "2,2,2"]
    statuses, messages = on_each_process(2, "tucker", "x.npy", *size, "--method", method, *STREAM)
    assert statuses == [2, 2] and len(messages) == 1 and cause in messages[0]


@pytest.mark.parametrize("extension", ["npy", "npz", "h5", "mat", "raw"])
def test_a_streamed_tensor_is_written_in_every_format(rng, extension):
    tensor = np.asfortranarray(noise(rng, (7, 2, 13, 5), "complex64"))
    np.save("x.npy", tensor)
    assert tenfold("convert", "x.npy", "-o", f"y.{extension}", processes=3)["passes"] == 1
    described = ["--shape", "7x2x13x5", "--dtype", "complex64"]
    assert tenfold("convert", f"y.{extension}", *described, *STREAM, "-o", "z.npy")["storage"] == "stream"
    assert np.array_equal(np.load("z.npy"), tensor) and sorted(os.listdir()) == ["x.npy", f"y.{extension}", "z.npy"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """175 MB, which is three times MEMORY and five times what that leaves."""
    path = tmp_path_factory.mktemp("large") / "large.npy"
    tenfold("generate", "cp", "--shape", "280x280x280", "--rank", 4, "--noise", 0.01, "-o", path)
    yield path
    path.unlink()


MEMORY = 60 << 20


@pytest.mark.parametrize(
    "job",
    [
        "cp --rank 4",
        "cp --rank 60 --method als --tol 0 --max-iters 1",
        "tucker --error 0.02",
        "tucker --ranks 40,40,40 --method sthosvd",
        "ll1 --blocks 2,2 --method als --init svd --tol 0 --max-iters 2",
    ],
)
@pytest.mark.slow
def test_a_fit_keeps_to_its_memory_and_to_the_passes_that_were_predicted(large, job):
    command, *options = job.split()
    words = [command, large, *options, *STREAM, "--memory", MEMORY]
    result, peak = with_peak(*words)
    assert result.returncode == 0 and peak <= MEMORY, result.stderr
    streamed = json.loads(result.stdout)
    assert streamed["relative_error"] == pytest.approx(tenfold(command, large, *options)["relative_error"], rel=1e-3)
    assert 1 < streamed["passes"] == pytest.approx(tenfold(*words, "--dry-run")["passes"], rel=0.35)


def test_what_fits_is_read_once_and_the_survey_takes_no_pass_of_its_own(large):
    def passes(memory):
        return tenfold("tucker", large, "--ranks", "4,4,4", *STREAM, "--memory", memory)["passes"]

    assert passes("1G") == 1 < passes("190M") < 1.6 and 2.5 < passes("50M") <= 3


@pytest.mark.slow
def test_the_other_commands_keep_to_their_memory(large):
    tenfold("tucker", large, "--ranks", "4,4,4", "-o", "model.npz")
    np.savez_compressed("zeros.npz", x=np.zeros((280, 280, 280)))
    jobs = [
        ["info", large, "--n-rank", "--n-rank-tol", 0.01],
        ["compare", "model.npz", large],
        ["reconstruct", "model.npz", "--slice", "::-1", "-o", "y.npy"],
        ["reconstruct", "model.npz", "--fill", large, "-o", "filled.npz"],
        ["convert", "y.npy", "-o", "y.mat"],
        ["convert", "zeros.npz", "--dtype", "float32", "-o", "zeros.h5"],
    ]
    for job in jobs:
        result, peak = with_peak(*job, "--memory", MEMORY)
        assert result.returncode == 0 and peak <= MEMORY, (job, result.stderr)
    assert distance(scipy.io.loadmat("y.mat")["X"][::-1], model_tensor("model.npz")) < 1e-13


def test_a_tensor_larger_than_the_disk_is_not_begun():
    write_cp("model.npz", [np.ones((40000, 1))] * 3)
    assert "512 TB" in complaint("reconstruct", "model.npz", "-o", "x.npy", status=1)
    assert os.listdir() == ["model.npz"]


@pytest.mark.slow
def test_too_little_memory_is_refused_with_what_would_do(large):
    assert "--storage stream" in complaint("cp", large, "--rank", 4, "--memory", "100M")
    words = ["cp", large, "--rank", 1500, "--method", "als", "--init", "random", "--max-iters", 0, *STREAM]
    least = int(re.search(r"--memory (\d+)M", complaint(*words, "--memory", "30M", processes=2))[1])
    tenfold(*words, "--memory", f"{least}M", processes=2)
    assert "--memory" in complaint(*words, "--memory", f"{least - 10}M", processes=2)
    assert "300M" in complaint("info", large, "--memory", "lots")


@pytest.mark.parametrize("storage, memory", [("dense", 260 << 20), ("stream", MEMORY)])
def test_ranks_that_outgrow_the_memory_end_in_a_message(large, storage, memory):
    result, peak = with_peak("tucker", large, "--error", 1e-3, "--storage", storage, "--memory", memory)
    assert result.returncode == 1 and "--memory" in result.stderr and peak <= memory


def endless(large):
    shutil.copy(large, "x.npy")
    return ["cp", "x.npy", "--rank", 3, "--method", "als", "--tol", 0, *STREAM, "--memory", MEMORY]


@pytest.mark.parametrize("event", ["changed", "vanished"])
def test_a_file_that_changes_ends_the_run_and_leaves_the_checkpoint(large, event):
    words = endless(large)
    change = "printf 12345678 | dd of=x.npy bs=1 seek=9000 conv=notrunc" if event == "changed" else "rm x.npy"
    meanwhile = ["sh", "-c", f'(until [ -e state.npz ]; do sleep 0.02; done; {change}) 2>&- & "$@"', "sh"]
    statuses, messages = on_each_process(2, *words, *ENDLESS, "--checkpoint-every", 0, around=meanwhile)
    assert statuses == [1, 1] and len(messages) == 1 and f"x.npy: the file {event}" in messages[0]
    resumed = tenfold("cp", large, *words[2:8], "--max-iters", 0, "--checkpoint", "state.npz")
    assert resumed["resumed_from"] > 0 and resumed["storage"] == "dense"


def test_a_run_that_is_stopped_within_a_pass_goes_on_as_if_unbroken(large):
    words = endless(large)
    with Running(2, *words, *ENDLESS, "--checkpoint-every", 0) as job:
        os.kill(job.process_ids()[1], signal.SIGUSR1)
        assert job.wait() == 75
    last = ["--max-iters", job.summary()["iterations"] + 2]
    resumed = tenfold(*words, *last, "--checkpoint", "state.npz")
    assert np.allclose(resumed["history"], tenfold(*words[:8], *last)["history"], rtol=1e-7)


@pytest.mark.slow
def test_a_slow_pass_shows_its_bytes_and_the_time_left():
    """The process is put to sleep in a pass, which a file of holes makes long enough to catch."""
    with open("x.raw", "wb") as file:
        file.truncate(8 * 500**3)
    line = [TENFOLD, "info", "x.raw", "--shape", "500x500x500"]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        while int(Path(f"/proc/{process.pid}/io").read_text().split()[1]) < 1e8:
            time.sleep(0.001)
        process.send_signal(signal.SIGSTOP)
        time.sleep(1.1)
        process.send_signal(signal.SIGCONT)
        shown = process.stderr.read()
    assert re.match(r"pass 1  0\.\d of 1\.0 GB  \d+ MB/s  0:00:\d\d left\n", shown)
