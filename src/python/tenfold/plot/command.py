"""Draws Tenfold's models, summaries and scaling studies, as PNG, PDF or SVG."""

import argparse
import math
import sys
import tempfile
from dataclasses import fields
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from tenfold._display import printable
from tenfold.plot import OF_SEVERAL_SOURCES, Settings, draw
from tenfold.plot.drawing import COLOURS
from tenfold.plot.reading import Refusal, about

# In its messages, argparse names a kind of value by the function that reads it.


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(text)
    return int(text)


def numbers(text: str) -> list[int]:
    return [whole_number(word) for word in text.split(",")]


def mode_and_text(text: str) -> tuple[int, str]:
    mode, rest = text.split(":", 1)
    return whole_number(mode), rest


def mode_and_range(text: str) -> tuple[int, tuple[float, float]]:
    mode, rest = mode_and_text(text)
    first, last = map(float, rest.split(":"))
    if first == last or not math.isfinite(last - first):
        raise ValueError(text)
    return mode, (first, last)


def inches(text: str) -> tuple[float, float]:
    width, height = map(float, text.split("x"))
    if not (1 <= width <= 30 and 1 <= height <= 30):
        raise argparse.ArgumentTypeError("each side must be from 1 to 30 inches")
    return width, height


def resolution(text: str) -> int:
    if not 30 <= whole_number(text) <= 1200:
        raise argparse.ArgumentTypeError("must be from 30 to 1200")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tenfold-plot", description=__doc__, allow_abbrev=False)
    pictures = parser.add_subparsers(title="pictures", metavar="PICTURE", required=True)

    def add_picture(name: str, job: str, operand: str) -> argparse.ArgumentParser:
        picture = pictures.add_parser(name, help=job, description=f"Draws {job}.", allow_abbrev=False)
        picture.set_defaults(picture=name)
        picture.add_argument("source", nargs="+" if name in OF_SEVERAL_SOURCES else 1, metavar=operand, type=Path)
        picture.add_argument("-o", "--output", required=True, type=Path, metavar="FILE", help=".png, .pdf or .svg")
        picture.add_argument("--title", metavar="TEXT", help="a line above the panels")
        picture.add_argument("--size", type=inches, metavar="WxH", help="of the panels together, in inches")
        picture.add_argument("--dpi", type=resolution, default=300, metavar="N", help="a PNG's dots an inch (300)")
        return picture

    factors = add_picture("factors", "a model's factors, a panel for each mode", "MODEL")
    scores = add_picture("scores", "one mode's components against each other", "MODEL")
    maps = add_picture("maps", "each component as a map over two modes, beside its profile", "MODEL")
    outliers = add_picture("outliers", "residual against leverage, from tenfold compare --by", "RUN")
    convergence = add_picture("convergence", "the error after each iteration", "RUN")
    add_picture("rank", "the table of tenfold rank", "RUN")
    spectra = add_picture("spectra", "a Tucker model's singular values in each mode", "MODEL")
    scaling = add_picture("scaling", "speed-up and efficiency in scaling studies", "CSV")

    def add_repeated(picture: argparse.ArgumentParser, name: str, field: str, **details: Any) -> None:
        picture.add_argument(name, action="append", dest=field, **details)

    for picture in (factors, scores, maps, convergence, scaling):
        add_repeated(picture, "--label", "labels", metavar="TEXT", help="a legend entry; repeat it for each")
    for picture in (factors, maps, spectra):
        add_repeated(picture, "--mode-name", "mode_names", type=mode_and_text, metavar="MODE:TEXT", help="its name")
    for picture, usual in ((factors, len(COLOURS)), (scores, 3), (maps, len(COLOURS))):
        picture.add_argument(
            "--components", type=numbers, metavar="R,...", help=f"which to draw; by default the first {usual}"
        )
        add_repeated(
            picture, "--range", "ranges", type=mode_and_range, metavar="MODE:FIRST:LAST", help="an evenly spaced axis"
        )
    for picture in (factors, scores, maps, outliers):
        add_repeated(
            picture,
            "--ticks",
            "ticks",
            type=mode_and_text,
            metavar="MODE:FILE",
            help="an axis: a number or name a line",
        )
    scores.add_argument("--mode", type=whole_number, metavar="MODE", help="whose indices are the points (0)")
    scores.add_argument("--groups", type=Path, metavar="FILE", help="colour the points: each one's group, one a line")
    maps.add_argument("--modes", type=numbers, metavar="Y,X", help="by default the last two, and 0,1 for ll1")
    return parser.parse_args()


def settings_of(args: argparse.Namespace) -> Settings:
    given = {field.name: value for field in fields(Settings) if (value := getattr(args, field.name, None)) is not None}
    for by_mode in given.keys() & {"mode_names", "ranges", "ticks"}:
        given[by_mode] = dict(given[by_mode])
    return Settings(**given)


def save(figure: Figure, path: Path, dpi: int) -> None:
    """The picture appears whole or not at all."""
    with about(path), tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        figure.savefig(draft, dpi=dpi)
        draft.replace(path)


def main() -> int:
    args = parse_arguments()
    try:
        if args.output.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise Refusal(f"{args.output}: the name must end in .png, .pdf or .svg")
        save(draw(args.picture, *args.source, settings=settings_of(args)), args.output, args.dpi)
    except Refusal as refusal:
        print(f"tenfold-plot: {printable(str(refusal))}", file=sys.stderr)
        return 2
    return 0
