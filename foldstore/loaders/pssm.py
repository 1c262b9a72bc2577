"""The ASCII PSSM of PSI-BLAST, as legacy BLAST and BLAST+ write it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from foldstore.errors import FormatError
from foldstore.loaders.names import track_entries
from foldstore.loaders.sequences import check_length
from foldstore.records import Record
from foldstore.tracks import AMINO_ACIDS, Pssm, Track

_TITLE = b"position-specific scoring matrix"
_HEADER = re.compile(
    rb"A([ \t]+)R(?:[ \t]+[A-Z]){18}((?:[ \t]+[A-Z]){20})?[ \t]*\n\s*?(?=^.*\S)", re.M
)
_ROW = re.compile(rb"\s*(\d+)\s+([A-Za-z])((?:\s*-\d+|\s+\d+){20})((?:\s+\d+){20})(?:\s.*)?")
_NUMBER = re.compile(rb"-?\d+")
_BLANK_LINE = re.compile(rb"\n[ \t]*\n|\n *K +Lambda")
_MORE_ROWS = re.compile(rb"\s*+\d+\s+[A-Za-z]\s")
_COLUMNS = rb" *1 (?P<residue>.) +(?P<scores>(?:%b\d){20}) *(?P<percents>(?:...\d){20})[ \n\0]"
_FIRST_ROW = {3: re.compile(_COLUMNS % b".."), 4: re.compile(_COLUMNS % b"...")}
_WIDEST = 200

# A cell of four characters is one 32-bit word. This multiplier sends no two valid words to the
# same slot, so one look-up gives a cell's value, and another shows whether it is a number at all.
_MULTIPLIER, _SHIFT = np.uint32(0x9E39EAC1), np.uint32(22)
_WORDS = np.frombuffer(b"".join(b"%4d" % value for value in range(-99, 101)), "<u4")
_SLOTS = _WORDS * _MULTIPLIER >> _SHIFT
_KNOWN, _VALUES = np.full(1024, _WORDS[0]), np.zeros(1024, np.int8)
_KNOWN[_SLOTS], _VALUES[_SLOTS] = _WORDS, range(-99, 101)


def parse_pssm(data: bytes, name: str) -> Iterator[Record]:
    """Both halves of each matrix. Of several iterations on one sequence, the last counts."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    matrices: dict[str, tuple[Track, ...]] = {}
    end = 0
    while header := _HEADER.search(data, end):
        if not header[2]:
            raise FormatError("the PSSM has scores but no percentages; expected both halves")
        sequence, values, end = _read_rows(data, header.end(), len(header[1]) + 1)
        if _MORE_ROWS.match(data, end):
            raise FormatError("a blank line breaks the PSSM", f"line {_line_of(data, end) + 1}")
        scores, percents = _column_order(header[0])
        matrices[sequence] = (Pssm(values.take(scores, 1), values.take(percents, 1)),)
    if not matrices:
        raise FormatError("the PSSM is cut short: it has no rows")
    return track_entries(name, list(matrices.items()), None)


def _line_of(data: bytes, offset: int) -> int:
    return data.count(b"\n", 0, offset) + 1


@lru_cache(16)
def _column_order(header: bytes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    letters = b"".join(header.split()).decode()
    if letters[:20] != letters[20:] or sorted(letters[:20]) != list(AMINO_ACIDS):
        raise FormatError("the PSSM's header does not name each of the 20 amino acids twice")
    order = np.array([letters.index(letter) for letter in AMINO_ACIDS])
    return order, order + 20


def _read_rows(data: bytes, start: int, width: int) -> tuple[str, NDArray[np.int8], int]:
    """The residues and cells of the rows from `start` on, and the offset at which they end."""
    size = max(data.find(b"\n", start) + 1 - start, 1)
    line_ends = data[start + size - 1 :: size]
    length = len(line_ends) - len(line_ends.lstrip(b"\n"))
    check_length(length)
    end = start + length * size - 1
    if _BLANK_LINE.match(data, end) and (read := _read_aligned(data[start : end + 1], size, width)):
        return *read, end

    # The rows differ in length, as when one ends in "inf", or the file is damaged.
    blank = _BLANK_LINE.search(data, start)
    end = blank.start() if blank else len(data)
    if not blank and _TITLE in data[:start]:
        raise FormatError(
            "the PSSM is cut short: it ends before the K and Lambda lines that close it",
            f"line {_line_of(data, end - 1)}",
        )
    check_length(data.count(b"\n", start, end))
    lines = data[start:end].rstrip().split(b"\n")
    read = _read_aligned(np.array(lines, f"S{_WIDEST}").tobytes(), _WIDEST, width)
    return *(read or _read_loose(lines, _line_of(data, start))), end


def _read_aligned(rows: bytes, size: int, width: int) -> tuple[str, NDArray[np.int8]] | None:
    """Read rows of `size` bytes all at once, if they stand in the columns of the first."""
    length = len(rows) // size
    first = _FIRST_ROW[width].match(rows, 0, size) if width in _FIRST_ROW else None
    if not first or rows[-size:].split(None, 1)[:1] != [b"%d" % length]:
        return None
    residues = rows[first.start("residue") :: size]
    if not residues.isalpha() or rows[first.end() - 1 :: size].strip(b" \n\0"):
        return None
    words = np.empty((length, 40), "<u4")
    scores, percents = first.start("scores") + width - 4, first.start("percents")
    words[:, :20] = np.ndarray((length, 20), "<u4", rows, scores, (size, width))
    words[:, 20:] = np.ndarray((length, 20), "<u4", rows, percents, (size, 4))
    if width == 3:
        words[:, :20] = words[:, :20] & 0xFFFFFF00 | ord(" ")
    slots = (words * _MULTIPLIER >> _SHIFT).astype(np.intp)
    values = _VALUES.take(slots)
    if _KNOWN.take(slots).tobytes() != words.tobytes() or values[:, 20:].min() < 0:
        return None
    return residues.decode().upper(), values


def _read_loose(lines: Sequence[bytes], first_line: int) -> tuple[str, NDArray[np.int8]]:
    """Read row by row: for other spacing, and to say which row is wrong."""
    residues, values = [], []
    for index, line in enumerate(lines):
        place = f"line {first_line + index}"
        row = _ROW.fullmatch(line[:1000])
        if row is None:
            raise FormatError(
                "the PSSM is damaged or cut short: expected a position, a residue, 20 scores and "
                "20 percentages",
                place,
            )
        if int(row[1]) != index + 1:
            raise FormatError(f"the PSSM has position {int(row[1])}; expected {index + 1}", place)
        numbers = [int(cell) for cell in _NUMBER.findall(row[3] + row[4])]
        if min(numbers) < -128 or max(numbers[:20]) > 127 or max(numbers[20:]) > 100:
            raise FormatError("the PSSM has a score or a percentage out of range", place)
        residues.append(row[2])
        values.append(numbers)
    return b"".join(residues).decode().upper(), np.array(values, np.int8)
