"""pip's build step: makes the library and the program, unless TENFOLD_LIBRARY names a build's, and adds both."""

import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LibraryHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        library = os.environ.get("TENFOLD_LIBRARY")
        if not library:
            library = "build/libtenfold.so"
            jobs = f"-j{len(os.sched_getaffinity(0))}"
            subprocess.run(["make", "-s", jobs, "BUILD=build", library, "build/tenfold"], cwd=self.root, check=True)
        if (program := Path(self.root, library).with_name("tenfold")).is_file():
            build_data["shared_scripts"][str(program)] = "tenfold"
        if version == "editable":  # the package then finds it in the checkout
            return
        build_data["force_include"][str(Path(self.root, library))] = "tenfold/libtenfold.so"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
