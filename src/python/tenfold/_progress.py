"""A progress bar on long work, and Ctrl-C."""

import ctypes
import math
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from tenfold._declarations import Progress, Reading
from tenfold._library import Handle, call, exclusively

QUIET_SECONDS = 1.0
SECONDS_BETWEEN = 0.2
BAR_LETTERS = 20


def bar(done: float, total: float) -> str:
    return f"[{'#' * round(BAR_LETTERS * min(1, done / total) if total else 0):<{BAR_LETTERS}}]"


def describe_fit(now: Progress) -> str:
    count = f" {bar(now.iteration, now.max_iterations)} {now.iteration}/{now.max_iterations}" if now.iteration else ""
    error = "" if math.isnan(now.relative_error) else f", error {now.relative_error:.6g}"
    return f"{now.phase.decode()}{count}{error}"


def describe_reading(now: Reading) -> str:
    return f"reading {bar(now.bytes, now.total_bytes)} {now.bytes / 1e6:.0f} of {now.total_bytes / 1e6:.0f} MB"


def someone_watches() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


class Watch:
    def __init__(self, shows_bar: bool) -> None:
        self.began = time.monotonic()
        self.next_showing = self.began + QUIET_SECONDS if shows_bar else math.inf
        self.width = 0
        self.interruption: BaseException | None = None

    def show(self, line: str) -> None:
        self.width = max(self.width, len(line))
        print(f"\r{line:<{self.width}}", end="" if line else "\r", file=sys.stderr, flush=True)

    def answers(self, describe: Callable[[Any], str]) -> Generator[int, Any, None]:
        """Tells the library whether to stop. Python runs a pending signal's handler as soon as the callback is entered.
        A function could not catch what that raises, but a generator resumes inside its `try`."""
        while True:
            try:
                while True:
                    now = yield self.interruption is not None
                    if time.monotonic() >= self.next_showing:
                        self.next_showing = time.monotonic() + SECONDS_BETWEEN
                        self.show(f"tenfold: {describe(now.contents)}, {time.monotonic() - self.began:.0f} s")
            except GeneratorExit:
                return
            except BaseException as raised:
                self.interruption = raised

    def callback(self, structure: type[ctypes.Structure], describe: Callable[[Any], str]) -> Any:
        answers = self.answers(describe)
        next(answers)
        return ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(structure))(answers.send)


@contextmanager
def watching(context: Handle, shows_bar: bool) -> Iterator[None]:
    """Raises at its end what interrupted the library's work."""
    watch = Watch(shows_bar)
    callbacks = {
        "context_set_progress": watch.callback(Progress, describe_fit),
        "context_set_reading_progress": watch.callback(Reading, describe_reading),
    }
    with exclusively():
        try:
            for setter, callback in callbacks.items():
                call(setter, context, callback, None)
            yield
        finally:
            for setter in callbacks:
                call(setter, context, None, None)
            if watch.width:
                watch.show("")
    if watch.interruption:
        raise watch.interruption
