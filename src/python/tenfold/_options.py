"""The library's options as keywords: `--max-iters 50` is `max_iters=50`."""

import difflib
import inspect
import os
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count, takewhile
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tenfold._declarations import OptionInfo
from tenfold._library import Handle, c_text, call

Function = TypeVar("Function", bound=Callable[..., Any])


class Option(NamedTuple):
    name: str
    placeholder: str
    default: str
    commands: str
    help: str


def read_table() -> Iterator[Option]:
    for address in takewhile(bool, (call("option_at", index) for index in count())):
        info = OptionInfo.from_address(address)
        fields = info.name, info.placeholder, info.default_value, info.commands, info.help
        yield Option(*((field or b"").decode() for field in fields))


# A dry run's option has no use here.
TABLE = {option.name.replace("-", "_"): option for option in read_table() if option.name != "processes"}


def keywords_of(command: str) -> dict[str, Option]:
    return {keyword: option for keyword, option in TABLE.items() if command in option.commands.split()}


def as_text(value: Any, separators: str = ",x") -> str:
    """A value as the command line has it. Lists are parted by commas, lists within them by x, and a mapping's keys are
    the modes of its values."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return ",".join(f"{mode}:{kind}" for mode, kinds in value.items() for kind in as_text(kinds).split(","))
    if isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0:
        return separators[0].join(as_text(item, separators[-1]) for item in value)
    return str(value)


def names_in(value: Any) -> list[Any]:
    """The items of a list, or of a text with commas."""
    if isinstance(value, str):
        return [name.strip() for name in value.split(",")]
    return list(value) if isinstance(value, Iterable) else [value]


def check_keywords(command: str, given: Mapping[str, Any]) -> None:
    known = keywords_of(command)
    for keyword in given.keys() - known.keys():
        hint = "".join(f"; did you mean '{name}'?" for name in difflib.get_close_matches(keyword, known, n=1))
        raise TypeError(f"{command} has no keyword '{keyword}'{hint}")


def option_text(keyword: str, value: Any) -> str:
    if isinstance(value, Mapping) and "NAME=" in TABLE[keyword].placeholder:
        return ",".join(f"{name}={bound}" for name, bound in value.items())
    return np.dtype(value).name if keyword == "dtype" else as_text(value)


@contextmanager
def make_options(given: Mapping[str, Any]) -> Iterator[Handle]:
    with Handle("options") as options:
        call("options_create", options.out)
        for keyword, value in given.items():
            if value is not None:
                call("options_set", options, c_text(TABLE[keyword].name), c_text(option_text(keyword, value)))
        yield options


def describe(keyword: str, option: Option) -> str:
    heading = f"{keyword} : {option.placeholder or 'bool'}" + (f", default {option.default}" if option.default else "")
    return heading + "\n" + textwrap.indent(textwrap.fill(option.help, 76), "    ")


def takes_options_of(command: str, shared_help: str = "") -> Callable[[Function], Function]:
    """Shows the command's options in a function's signature and help, in place of its **options."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        added = {key: option for key, option in keywords_of(command).items() if key not in signature.parameters}
        keywords = [inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None) for key in added]
        function.__signature__ = signature.replace(parameters=[*own, *keywords])  # type: ignore[attr-defined]
        parts = [inspect.getdoc(function) or "", shared_help, "Other Parameters\n----------------"]
        function.__doc__ = "\n\n".join(filter(None, parts)) + "\n" + "\n".join(map(describe, added, added.values()))
        return function

    return decorate
