"""Tables as people and spreadsheets save them: a header and rows of text."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

from foldstore.errors import FormatError
from foldstore.loaders import limits
from foldstore.loaders.columns import is_known_column
from foldstore.loaders.containers import File
from foldstore.loaders.streams import (
    NOT_UTF8,
    SAVE_AS_UTF8,
    Stream,
    explaining_damage,
    peek,
    read_lines,
    read_whole,
)
from foldstore.records import Reject

_SEPARATORS = ("\t", ",", ";", "|", " ")
_TITLE_ROWS = 60
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_GROUPED_POINT = re.compile(r"[+-]?\d{1,3}([, ]\d{3})+\.\d+")
_GROUPED_COMMA = re.compile(r"[+-]?\d{1,3}([. ]\d{3})+,\d+")
# An apostrophe keeps a spreadsheet from taking a cell for a formula.
_GUARDED = ("'=", "'+", "'-", "'@")


class Row(NamedTuple):
    place: str
    cells: list[str]


@dataclass(frozen=True, slots=True)
class Table:
    """Cells are stripped, and every row has one for each column of the header."""

    header: list[str]
    rows: Iterator[Row | Reject]


Known: TypeAlias = Callable[[str], bool]


def read_rows(file: File, known: Known = is_known_column) -> Table:
    """The table in a text file, or the first one in a workbook.

    The header is the row with the most names that are `known`; failing that, the first row that
    is as wide as most. A file that holds no table raises `FormatError`, and so do the rows of
    one that turns out to be damaged.
    """
    if file.outcome:
        raise FormatError(file.outcome.reason)

    def tables() -> Generator[Table, None, None]:
        with file.open() as stream:
            yield from read_tables(stream, known)

    opened = tables()
    first = next(opened, None)
    if first is None:
        raise FormatError("it holds no table: expected a header, and rows below it")

    def rows() -> Iterator[Row | Reject]:
        try:
            with explaining_damage():
                yield from first.rows
        finally:
            opened.close()

    return Table(first.header, rows())


def read_tables(stream: Stream, known: Known = is_known_column) -> Iterator[Table]:
    """The table of a text file, or of each sheet of a workbook."""
    head, stream = peek(stream, 4)
    if head == b"PK\x03\x04":
        yield from _read_workbook(read_whole(stream), known)
        return
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise FormatError(f"it is UTF-16 text; {SAVE_AS_UTF8}")
    lines = read_lines(stream)
    top = _top(lines)
    separator = _find_separator(top, known)
    rows = _split_lines(chain(top, lines), separator)
    if table := _below_header(rows, known, decimal_comma=separator == ";"):
        if "\ufffd" in "".join(table.header):
            raise FormatError(f"the header {NOT_UTF8}")
        yield table


def _find_separator(lines: Sequence[str], known: Known = is_known_column) -> str:
    def merit(separator: str) -> tuple[bool, int, int]:
        rows = [row.cells for row in _split_lines(lines, separator) if isinstance(row, Row)]
        rows = [cells for cells in rows if any(cells)]
        if not rows:
            return False, 0, 0
        index, names = _find_header(rows, known)
        width = _width(rows[index])
        fitting = sum(_width(cells) <= width <= len(cells) for cells in rows[index + 1 :])
        # Blanks also stand within cells, so they separate only where nothing else does.
        fits = width > 1 and (fitting > 0 or index + 1 == len(rows))
        return fits and (separator != " " or names > 1), names * (separator != " "), fitting

    return max(_SEPARATORS, key=merit)


def find_header(lines: Sequence[str]) -> list[str]:
    """The header that the first lines of a text file give, if most rows below it fit."""
    top = _top(iter(lines))
    rows = _split_lines(top, _find_separator(top))
    table = _below_header(rows, is_known_column)
    if table is None:
        return []
    fits = [isinstance(row, Row) for row in table.rows]
    return table.header if 2 * sum(fits) >= len(fits) - 1 else []


def _top(lines: Iterator[str]) -> list[str]:
    """Enough of the start to hold any title, the header and some rows."""
    top, filled = [], 0
    for line in islice(lines, 100 * _TITLE_ROWS):
        top.append(line)
        filled += bool(line.strip(' \t\n,;"'))
        if filled == _TITLE_ROWS:
            break
    return top


def _split_lines(lines: Iterable[str], separator: str) -> Iterator[Row | Reject]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    while True:
        first = reader.line_num + 1
        try:
            cells = next(reader, None)
        except csv.Error:
            yield Reject(
                f"line {first}" if reader.line_num == first else f"lines {first}-{reader.line_num}",
                f"a cell is too long: the limit is {csv.field_size_limit():,} characters, and "
                f"{limits.SEQUENCE_LENGTH:,} for a sequence (or a quotation mark is not closed)",
            )
            continue
        if cells is None:
            return
        if reader.line_num > first and _swallows_rows(cells, separator):
            place = f"lines {first}-{reader.line_num}"
            yield Reject(place, "a quotation mark is not closed, so these lines ran together")
        else:
            yield Row(f"line {first}", [cell.strip() for cell in cells])


def _swallows_rows(cells: Sequence[str], separator: str) -> bool:
    """Whether a cell of several lines holds what look like the table's own rows."""
    return any(
        all(line.count(separator) >= max(len(cells) - 1, 1) for line in inner)
        for cell in cells
        if (inner := [line for line in cell.split("\n")[1:] if line.strip()])
    )


def _width(cells: Sequence[str]) -> int:
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def _find_header(rows: Sequence[list[str]], known: Known) -> tuple[int, int]:
    """The index of the header, and how many of its names are known."""
    usual = Counter(map(_width, reversed(rows))).most_common(1)[0][0]
    merits = [
        (len({cell for cell in cells[:200] if len(cell) < 60 and known(cell)}), _width(cells))
        for cells in rows
    ]
    # One known word in a title, or in a row of data, does not make a header.
    first_wide = next(index for index, (_, width) in enumerate(merits) if width >= usual)
    index = max(range(len(rows)), key=lambda i: (merits[i][0], merits[i][1] >= usual, -i))
    if merits[index][0] < 2 and merits[index][1] < usual:
        index = first_wide
    return index, merits[index][0]


def _below_header(
    rows: Iterator[Row | Reject], known: Known, decimal_comma: bool = False
) -> Table | None:
    filled = (row for row in rows if isinstance(row, Reject) or any(row.cells))
    top = list(islice(filled, _TITLE_ROWS))
    readable = [row for row in top if isinstance(row, Row)]
    if not readable:
        return None
    title = readable[_find_header([row.cells for row in readable], known)[0]]
    header = title.cells[: _width(title.cells)]
    below: Iterable[Row | Reject] = chain(top[top.index(title) + 1 :], filled)
    if decimal_comma and any(any(map(_DECIMAL_COMMA.fullmatch, row.cells)) for row in readable):
        below = map(_check_points, below)
    return Table([header[0].lstrip("# "), *header[1:]], _fit_rows(below, header, decimal_comma))


def _check_points(row: Row | Reject) -> Row | Reject:
    """Beside decimal commas, 1.450 may be a fraction or a whole number."""
    if isinstance(row, Row) and (cell := next(filter(_THOUSANDS.fullmatch, row.cells), None)):
        reason = f"{cell} is ambiguous in a table with decimal commas; write it without the point"
        return Reject(row.place, reason)
    return row


def _fit_rows(
    rows: Iterable[Row | Reject], header: list[str], decimal_comma: bool
) -> Iterator[Row | Reject]:
    width, folded = len(header), [name.lower() for name in header]
    for row in rows:
        if isinstance(row, Reject):
            yield row
            continue
        place, cells = row
        if cells[0].startswith("#") and (cells[0][1:2] in "# " or _width(cells) == 1):
            continue
        if len(cells) != width:
            if not _width(cells) <= width < len(cells):
                yield Reject(
                    f"{place} ({cells[0][:60]})",
                    f"the row has {len(cells)} cells and the header has {width}: it is cut "
                    "short, or a separator is missing or stands unquoted in a cell",
                )
                continue
            del cells[width:]
        joined = "".join(cells)
        if "\ufffd" in joined:
            yield Reject(place, f"the row {NOT_UTF8}")
            continue
        if "'" in joined or "," in joined or not joined.isascii():
            cells[:] = [_plain(cell, decimal_comma) for cell in cells]
        if cells[-1].lower() != folded[-1] or [cell.lower() for cell in cells] != folded:
            yield row


def _plain(cell: str, decimal_comma: bool) -> str:
    """Undo a spreadsheet's formatting, where that can be done in only one way."""
    cell = cell.replace("\xa0", " ").replace("\u202f", " ").replace("\u2212", "-")
    if cell.startswith(_GUARDED):
        return cell[1:]
    if _GROUPED_POINT.fullmatch(cell):
        return cell.replace(",", "").replace(" ", "")
    if _GROUPED_COMMA.fullmatch(cell) or (decimal_comma and _DECIMAL_COMMA.fullmatch(cell)):
        return cell.replace(".", "").replace(" ", "").replace(",", ".")
    return cell


def _read_workbook(data: bytes, known: Known) -> Iterator[Table]:
    import openpyxl

    with _workbook_errors():
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible" and (table := _below_header(_sheet_rows(sheet), known)):
            yield table


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    # The size that a sheet declares may be wrong, and would then hide rows.
    sheet.reset_dimensions()
    values, number, width = sheet.iter_rows(values_only=True), 0, 0
    while True:
        with _workbook_errors():
            batch = list(islice(values, 1000))
        if not batch:
            return
        for row in batch:
            cells = ["" if value is None else str(value).strip() for value in row]
            number, width = number + 1, max(width, len(cells))
            yield Row(f"sheet {sheet.title}, row {number}", cells + [""] * (width - len(cells)))


@contextmanager
def _workbook_errors() -> Iterator[None]:
    """Openpyxl warns of styles that it drops, and has no error type of its own for damage."""
    with warnings.catch_warnings(action="ignore"):
        try:
            yield
        except Exception as error:
            raise FormatError(f"it is no xlsx workbook, or a damaged one ({error})") from None
