"""A matrix of features with a row for each protein, as another program wrote it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from foldstore.errors import FormatError
from foldstore.loaders.columns import find_roles
from foldstore.loaders.containers import File
from foldstore.loaders.streams import peek, read_whole
from foldstore.loaders.tables import Row, read_rows
from foldstore.records import LEVELS, Reject

if TYPE_CHECKING:
    import pyarrow as pa

_SAMPLE = 100
_NO_FEATURES = {"id", *LEVELS, "sccs", "split", "label", "set"}
_WORDS = {
    **dict.fromkeys(("", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "?"), np.nan),
    **{"true": 1.0, "false": 0.0},
}
_ROW_NUMBERS = re.compile(r"|__index_level_\d+__|Unnamed: \d+")


@dataclass(frozen=True)
class NamedMatrix:
    names: list[str]
    columns: list[str]
    values: NDArray[np.float64]
    left_out: list[str]
    """The columns that hold labels, identifiers or text."""


def parse_matrix(file: File, is_protein: Callable[[str], bool]) -> NamedMatrix:
    """Read a Parquet file, a text table or a workbook. `is_protein` helps to find the names."""
    if file.outcome:
        raise FormatError(file.outcome.reason)
    if file.size is None:
        with file.open() as stream:
            data = read_whole(stream)
        file = File(file.name, len(data), data)
    with file.open() as stream:
        head, stream = peek(stream, 4)
        if head != b"PAR1":
            return _parse_text(file, is_protein)
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            source = stream if stream.seekable() else pa.BufferReader(read_whole(stream))
            return parse_arrow(pq.ParquetFile(source).read(), is_protein)
        except pa.ArrowException as error:
            raise FormatError(f"it is a damaged Parquet file ({error})") from None


def parse_arrow(table: "pa.Table", is_protein: Callable[[str], bool]) -> NamedMatrix:
    """The numeric columns of a table. A column of lists gives a feature for each element."""
    import pyarrow as pa

    header = table.column_names
    samples = [[str(cell) for cell in column[:20].to_pylist()] for column in table.columns]
    key = _find_key(header, samples, is_protein)
    columns, parts, left_out = [], [], []
    for index, (name, column) in enumerate(zip(header, table.columns, strict=True)):
        kind = getattr(column.type, "value_type", column.type)
        tests = (
            pa.types.is_integer,
            pa.types.is_floating,
            pa.types.is_boolean,
            pa.types.is_decimal,
        )
        if index == key:
            continue
        if not (_may_be_feature(name) and any(test(kind) for test in tests)):
            left_out.append(name)
        elif pa.types.is_nested(column.type):
            parts.append(_elements(name, column))
            columns += [f"{name}_{number + 1}" for number in range(parts[-1].shape[1])]
        else:
            parts.append(column.cast(pa.float64(), safe=False).to_numpy())
            columns.append(name)
    _check_filled(len(table), columns)
    names = [str(name) for name in table[key].to_pylist()]
    return NamedMatrix(names, columns, np.column_stack(parts), left_out)


def _elements(name: str, column: "pa.ChunkedArray") -> NDArray[np.float64]:
    import pyarrow.compute as pc

    lengths = pc.list_value_length(column).drop_null().unique().to_pylist()
    if len(lengths) != 1:
        raise FormatError(f"the lists in the column {name!r} must all have the same length")
    values = np.full((len(column), lengths[0]), np.nan)
    given = pc.list_flatten(column).cast("float64", safe=False).to_numpy()
    values[column.is_valid().to_numpy()] = given.reshape(
        len(column) - column.null_count, lengths[0]
    )
    return values


def _parse_text(file: File, is_protein: Callable[[str], bool]) -> NamedMatrix:
    table = read_rows(file)
    header, rows = table.header, _accepted(table.rows)
    if is_protein(header[0]) or all(
        re.fullmatch(r"[-+]?\d*[.,]\d+(e.\d+)?", each) for each in header[1:]
    ):
        rows = chain(
            [Row("the first row", [header[0], *(c.replace(",", ".") for c in header[1:])])], rows
        )
        header = ["id", *map(str, range(1, len(header)))]
    top = list(islice(rows, _SAMPLE))
    samples = [[row.cells[index] for row in top] for index in range(len(header))]
    key = _find_key(header, samples, is_protein)
    others = [index for index in range(len(header)) if index != key]
    kept = [i for i in others if _may_be_feature(header[i]) and not _is_text(samples[i])]
    columns = [header[index] for index in kept]
    _check_filled(len(top), columns)
    names, values = [], []
    for place, cells in chain(top, rows):
        names.append(cells[key])
        values.append(_parse_numbers([cells[index] for index in kept], columns, place))
    left_out = [header[index] for index in sorted(set(others) - set(kept))]
    return NamedMatrix(names, columns, np.array(values), left_out)


def _accepted(rows: Iterator[Row | Reject]) -> Iterator[Row]:
    for row in rows:
        if isinstance(row, Reject):
            raise FormatError(row.reason, row.record)
        yield row


def _find_key(
    header: Sequence[str], samples: Sequence[list[str]], is_protein: Callable[[str], bool]
) -> int:
    """Of the first column and those named like an id, the one that names the most proteins."""
    candidates = [
        index
        for index, name in enumerate(header)
        if not index or "id" in find_roles([name]) or _ROW_NUMBERS.fullmatch(name)
    ]
    if not candidates:
        raise FormatError("it has no columns")
    return max(
        candidates,
        key=lambda i: (sum(map(is_protein, samples[i])), "id" in find_roles([header[i]])),
    )


def _may_be_feature(name: str) -> bool:
    return not (_ROW_NUMBERS.fullmatch(name) or _NO_FEATURES & set(find_roles([name])))


def _is_text(cells: Sequence[str]) -> bool:
    """Whether a column is mostly words. Numbers in another notation are a mistake, not text."""
    words = [cell for cell in cells if cell.lower() not in (*_WORDS, "nan")]
    return 2 * sum(not re.match(r"\W*\d[\d\W]*(e.?\d+)?$|.?inf", c, re.I) for c in words) > len(
        words
    )


def _check_filled(rows: int, columns: Sequence[str]) -> None:
    if not rows or not columns:
        lacking = "column of numbers" if rows else "rows"
        raise FormatError(f"it has no {lacking}; expected the proteins' names, then the features")


def _parse_numbers(cells: list[str], columns: Sequence[str], place: str) -> NDArray[np.float64]:
    try:
        return np.array(cells, np.float64)
    except ValueError:
        return np.array([_parse_number(*each, place) for each in zip(cells, columns, strict=True)])


def _parse_number(cell: str, column: str, place: str) -> float:
    try:
        return float(_WORDS.get(cell.lower(), cell.replace("\N{MINUS SIGN}", "-")))
    except ValueError:
        raise FormatError(
            f"the column {column!r} has {cell[:40]!r}; expected a number such as -1234.5",
            place,
        ) from None
