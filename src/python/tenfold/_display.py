"""A model in a line of text, and in a notebook."""

import html
import re
from collections.abc import Iterable, Mapping
from typing import Any

SUMMARY_KEYS = ("relative_error", "compression", "iterations", "stop", "agreement", "suggested", "reason")
MOST_SHOWN_ITEMS = 12


def printable(text: str) -> str:
    """A terminal takes control characters for commands, and XML forbids them. A file's name need not be Unicode."""
    controls = "[\x00-\x1f\x7f-\x9f\ufffe\uffff]"
    return re.sub(controls, lambda found: f"\\x{ord(found[0]):02x}", text.encode(errors="replace").decode())


def shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(shown, value[:MOST_SHOWN_ITEMS])) + (", …" if len(value) > MOST_SHOWN_ITEMS else "")
    return "–" if value is None else f"{value:.6g}" if isinstance(value, float) else printable(str(value))


def one_line(name: str, facts: Mapping[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={shown(value)}' for key, value in facts.items())})"


def row(cells: Iterable[Any], tag: str = "td") -> str:
    opened = f'<{tag} style="text-align: left">'
    return "<tr>" + "".join(f"{opened}{html.escape(shown(cell))}</{tag}>" for cell in cells) + "</tr>"


def as_html(name: str, facts: Mapping[str, Any], summary: Mapping[str, Any]) -> str:
    lines = {**facts, **{key: summary[key] for key in SUMMARY_KEYS if key in summary}}
    rows = [row((key.replace("_", " "), value)) for key, value in lines.items()]
    rows += [row(("note", sentence)) for sentence in summary.get("warnings", ())]
    tables = [row((name, ""), "th") + "".join(rows)]
    if candidates := summary.get("candidates"):
        heading = row((key.replace("_", " ") for key in candidates[0]), "th")
        tables.append(heading + "".join(row(candidate.values()) for candidate in candidates))
    return "".join(f"<table>{table}</table>" for table in tables)
