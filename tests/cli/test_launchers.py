"""Processes that a launcher started together, but that MPI sees alone. tests/ports has real launchers do it."""

import os
import time

import pytest
from program import attempt, complaint, tenfold

GENERATE = ["generate", "cp", "--shape", "4x3x2", "--rank", 1, "-o", "x.npy"]
ALLOCATION = {"SLURM_NTASKS": "8", "SLURM_NPROCS": "8", "SLURM_PROCID": "0"}
STEP = {**ALLOCATION, "SLURM_STEP_NUM_TASKS": "8"}
OPEN_MPI = {"OMPI_COMM_WORLD_SIZE": "8", "OMPI_COMM_WORLD_RANK": "0"}


@pytest.mark.parametrize("variables", [STEP, OPEN_MPI, {"PMI_SIZE": "8"}], ids=["srun", "open-mpi", "mpich"])
def test_the_first_process_refuses(variables):
    message = complaint(*GENERATE, environment=variables)
    assert "started 8 processes" in message and not os.listdir()
    variables = {name: value for name, value in variables.items() if f"unset {name} " not in message}
    tenfold(*GENERATE, environment=variables)
    assert os.listdir() == ["x.npy"]


def test_the_others_say_nothing_and_leave_it_time_to_speak():
    began = time.monotonic()
    result = attempt(*GENERATE, environment={**STEP, "SLURM_PROCID": "5", "SLURM_PTY_PORT": "1"})
    assert (result.returncode, result.stderr) == (2, "") and not os.listdir()
    assert time.monotonic() - began > 1


@pytest.mark.parametrize(
    "variables",
    [ALLOCATION, {**STEP, "SLURM_STEP_NUM_TASKS": "1"}, {**STEP, "SLURM_PTY_PORT": "1"}, {**STEP, "PMI_SIZE": "1"}],
    ids=["batch-script", "one-task", "interactive-shell", "mpirun-within-a-step"],
)
def test_one_process_may_run_in_a_larger_job(variables):
    tenfold(*GENERATE, environment=variables)
    assert os.listdir() == ["x.npy"]
