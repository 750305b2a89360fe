"""Runs whose single processes a test looks at, or interferes with."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from program import ROOT, TENFOLD

ENDLESS = ["--max-iters", 10**9, "--checkpoint", "state.npz", "--time-limit", 100]


def launch_line(processes, script, words):
    """Each process runs `script`, with its number in $rank and the program's command line in "$@"."""
    shell = ["sh", "-c", f"rank=${{OMPI_COMM_WORLD_RANK-$PMI_RANK}}; {script}", "sh"]
    return [str(word) for word in (ROOT / "scripts/dev/launch", processes, *shell, TENFOLD, *words)]


def on_each_process(processes, *words, before=":", around=()):
    """Every process's exit status, and the messages."""
    with tempfile.TemporaryDirectory() as folder:
        line = launch_line(processes, f'{before}; "$@"; echo $? >{folder}/$rank', [*words, "--quiet"])
        result = subprocess.run([*around, *line], input="", capture_output=True, text=True, timeout=60)
        assert result.returncode == 0, result.stderr
        statuses = [int(Path(folder, str(rank)).read_text()) for rank in range(processes)]
    return statuses, [line for line in result.stderr.splitlines() if line.startswith("tenfold: ")]


class Running:
    """A run that has saved a checkpoint in state.npz, and is still going."""

    def __init__(self, processes, *words):
        self.processes = processes
        line = launch_line(processes, 'echo $$ >pid$rank; exec "$@"', [*words, "--json", "--quiet"])
        with open("summary.json", "w") as output:
            self.launcher = subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.DEVNULL)

    def __enter__(self):
        while not Path("state.npz").exists():
            assert self.launcher.poll() is None
            time.sleep(0.01)
        return self

    def __exit__(self, *exception):
        self.launcher.terminate()
        self.launcher.wait(30)

    def process_ids(self):
        return [int(Path(f"pid{rank}").read_text()) for rank in range(self.processes)]

    def wait(self):
        return self.launcher.wait(30)

    def summary(self):
        return json.loads(Path("summary.json").read_text())
