"""The tests of the program with --device gpu share the helpers and fixtures of tests/cli."""

import runpy
import sys
from pathlib import Path

CLI = Path(__file__).resolve().parents[1] / "cli"
sys.path.insert(0, str(CLI))
shared = runpy.run_path(str(CLI / "conftest.py"))
in_own_folder, rng = shared["in_own_folder"], shared["rng"]
