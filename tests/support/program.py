"""Starting the program. One process runs with no launcher, which is several times quicker."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TENFOLD = os.environ.get("TENFOLD", str(ROOT / "build" / "tenfold"))


def command_line(*words, processes=1):
    launcher = [ROOT / "scripts/dev/launch", processes] if processes > 1 else []
    return [str(word) for word in (*launcher, TENFOLD, *words)]


def attempt(*words, processes=1, environment=None, **settings):
    variables = {**os.environ, "LAUNCH_TIMEOUT": "100", **(environment or {})}
    line = command_line(*words, processes=processes)
    return subprocess.run(line, env=variables, input="", capture_output=True, text=True, timeout=120, **settings)


def tenfold(*words, **settings):
    """The summary of a run that must succeed."""
    result = attempt(*words, "--json", **settings)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def complaint(*words, status=2, **settings):
    """The one message of a run that must fail."""
    result = attempt(*words, **settings)
    messages = [line for line in result.stderr.splitlines() if line.startswith("tenfold: ")]
    assert (result.returncode, len(messages)) == (status, 1), result.stderr
    return messages[0]


def with_peak(*words):
    """The result of a run on one process, and the most memory that it had."""
    line = ["/usr/bin/time", "-f", "%M", "-o", "peak", *command_line(*words, "--json", "--quiet")]
    result = subprocess.run(line, capture_output=True, text=True, timeout=100)
    return result, 1024 * int(Path("peak").read_text().split()[-1])
