"""Wording and laying out results as plain text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

FORMULA = r"^[\s]*[=+\-@]|^[\t\r]"
"""How a cell starts if a spreadsheet would run it."""
PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"

_MEASURED_ROWS = 20_000
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def count(number: int, noun: str) -> str:
    """As in "1 protein" and "1,673 proteins"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    texts = [printable(str(name)) for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def as_text(cell: Any) -> Any:
    """Put an apostrophe before a CSV cell that a spreadsheet would take for a formula."""
    if isinstance(cell, str) and re.match(FORMULA, cell) and not re.match(PLAIN_NUMBER, cell):
        return f"'{cell}"
    return cell


def format_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join(table_lines(columns, rows))


def table_lines(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Aligned columns under a rule, with numbers to the right. The first rows set the widths."""
    rest = iter(rows)
    first = list(islice(rest, _MEASURED_ROWS))
    lines = [[printable(name) for name in columns], *([*map(_cell, row)] for row in first)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    numeric = [any(isinstance(row[i], int | float) for row in first) for i in range(len(widths))]
    lines.insert(1, ["-" * width for width in widths])
    pairs = zip(numeric, widths, strict=True)
    form = "  ".join(f"{{:{'>' if right else '<'}{width or ''}}}" for right, width in pairs)
    for line in chain(lines, (map(_cell, row) for row in rest)):
        yield form.format(*line).rstrip()


def _cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    return f"{value:.6g}" if isinstance(value, float) else printable(str(value))
