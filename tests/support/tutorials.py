"""Runs the commands of a page of the manual, as its reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from program import ROOT, TENFOLD


def follow(page, leaving_out=None):
    """Returns the variables of its Python blocks, and what its shell blocks printed."""
    programs = Path("programs").absolute()
    programs.mkdir()
    for name, path in (
        ("tenfold", TENFOLD),
        ("tenfold-scaling", ROOT / "scripts/scaling"),
        ("tenfold-plot", ROOT / "scripts/tenfold-plot"),
    ):
        (programs / name).symlink_to(path)
    settings = {
        f"OMPI_{name}": "1"
        for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe")
    }
    environment = (
        os.environ
        | settings
        | {"PATH": os.pathsep.join([str(programs), os.path.dirname(sys.executable), os.environ["PATH"]])}
    )
    variables, printed = {}, ""
    for language, block in re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", (ROOT / page).read_text()):
        if leaving_out and re.search(leaving_out, block):
            continue
        if language == "python":
            exec(block, variables)
            continue
        done = subprocess.run(
            ["bash", "-ec", block], env=environment, input="", capture_output=True, text=True, timeout=200
        )
        assert done.returncode == 0, block + done.stderr
        printed += done.stdout
    return variables, printed
