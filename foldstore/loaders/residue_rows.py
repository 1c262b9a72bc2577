"""What the predictors' files have in common: a row for each residue, read by column."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import TypeAlias

import numpy as np

from foldstore.errors import FormatError
from foldstore.loaders import limits
from foldstore.tracks import Floats

NumberedRow: TypeAlias = tuple[int, list[str]]
"""A line's number, and its cells."""


@dataclass(frozen=True, slots=True)
class ResidueRows:
    """The rows of one protein. A fault is reported with its line."""

    lines: Sequence[int]
    columns: Sequence[Sequence[str]]

    @classmethod
    def of(cls, lines: Sequence[int], rows: Sequence[Sequence[str]], width: int) -> "ResidueRows":
        if set(map(len, rows)) != {width}:
            index = next(index for index, row in enumerate(rows) if len(row) != width)
            raise FormatError(
                f"the row is damaged or cut short: it has {len(rows[index])} values; "
                f"expected {width}",
                f"line {lines[index]}",
            )
        return cls(lines, list(zip(*rows, strict=True)))

    def fault(self, index: int, column: int, expected: str) -> FormatError:
        found = self.columns[column][index][:30]
        return FormatError(f"expected {expected}, found {found!r}", f"line {self.lines[index]}")

    def check_positions(self, column: int, first: int = 1) -> None:
        expected = list(map(str, range(first, first + len(self.lines))))
        if list(self.columns[column]) != expected:
            index = next(i for i, cell in enumerate(self.columns[column]) if cell != expected[i])
            raise self.fault(index, column, f"position {expected[index]}")

    def letters(self, column: int, allowed: str, what: str) -> str:
        cells = self.columns[column]
        text = "".join(cells).upper()
        if len(text) != len(cells) or text.strip(allowed) or "" in cells:
            index = next(
                i for i, cell in enumerate(cells) if len(cell) != 1 or cell.upper() not in allowed
            )
            raise self.fault(index, column, what)
        return text

    def residues(self, column: int) -> str:
        # PSIPRED writes * for the letters that it does not know.
        return self.letters(column, ascii_uppercase + "*", "an amino acid").replace("*", "X")

    def numbers(self, column: int, low: float, high: float, what: str) -> Floats:
        cells = self.columns[column]
        try:
            values = np.array(list(map(float, cells)))
        except ValueError:
            values = np.array(list(map(_number_or_nan, cells)))
        valid = (values >= low) & (values <= high)
        if not valid.all():
            raise self.fault(int(valid.argmin()), column, what)
        return values.astype(np.float32)

    def probabilities(self, column: int) -> Floats:
        return self.numbers(column, 0, 1.001, "a probability from 0 to 1")


def _number_or_nan(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return float("nan")


def split_proteins(
    rows: Iterable[NumberedRow], width: int, restarts: bool = True
) -> Iterator[ResidueRows]:
    """The rows of each protein. With `restarts`, the first row's position starts another."""
    lines: list[int] = []
    held: list[list[str]] = []
    for line, row in rows:
        if restarts and held and row[0] == held[0][0]:
            yield ResidueRows.of(lines, held, width)
            lines, held = [], []
        elif len(held) == limits.SEQUENCE_LENGTH:
            raise FormatError(
                f"the sequence is too long: the limit is {limits.SEQUENCE_LENGTH:,} residues",
                f"line {line}",
            )
        lines.append(line)
        held.append(row)
    if not held:
        raise FormatError("the prediction is cut short: it has no residues")
    # Where all other rows end in as many decimals, a last one with fewer was cut.
    *others, last = (len(row[-1].partition(".")[2]) for row in held[-50:])
    if len(others) > 4 and len(set(others)) == 1 and last < others[0] <= 4:
        raise FormatError("the last row is cut short", f"line {lines[-1]}")
    yield ResidueRows.of(lines, held, width)
