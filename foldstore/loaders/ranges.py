"""A table of domains: a protein's id, and the residues that make up one of its domains."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from foldstore.errors import FormatError
from foldstore.loaders.columns import column_key, find_roles, is_known_column
from foldstore.loaders.containers import File
from foldstore.loaders.tables import Row, read_rows
from foldstore.records import Reject

_RANGE = (
    *("range", "ranges", "domainrange", "residuerange", "region", "residues", "boundaries"),
    *("segments", "chopping", "positions", "location"),
)
_START = ("start", "from", "begin", "first", "domainstart", "envfrom")
_END = ("end", "to", "stop", "last", "domainend", "envto")
_SEGMENT = re.compile(
    r"(\d{1,9})(?:\.0)?\s*(?:[-\u2010-\u2015\u2212:]|\.\.|to)\s*(\d{1,9})(?:\.0)?"
)
_EXAMPLE = "as in 1-120, or 1-50,130-200 for a domain in two parts"


@dataclass(frozen=True, slots=True)
class Range:
    """Segments count from 1 along the sequence, and include both ends."""

    name: str
    segments: tuple[tuple[int, int], ...]
    place: str

    def __str__(self) -> str:
        return ",".join(f"{first}-{last}" for first, last in self.segments)

    def cut(self, sequence: str) -> str:
        if max(last for _, last in self.segments) > len(sequence):
            raise FormatError(f"the range {self} runs past the protein's {len(sequence)} residues")
        return "".join(sequence[first - 1 : last] for first, last in self.segments)


def parse_ranges(file: File) -> Iterator[Range | Reject]:
    """The domains of a table with the columns id and range, or id, start and end."""
    table = read_rows(file, _is_known)
    keys, rows = [column_key(name) for name in table.header], table.rows
    found = [next((keys.index(k) for k in names if k in keys), None) for names in (_START, _END)]
    columns = [keys.index(key) for key in _RANGE if key in keys][:1] or found
    if None not in columns:
        # Beside `protein`, a column `domain_id` names the domain and not its protein.
        others = ["-" * (i + 1) if "domain" in k else table.header[i] for i, k in enumerate(keys)]
        name = find_roles(others).get("id", min(set(range(len(keys) + 1)) - set(columns)))
    elif len(keys) in (2, 3) and _SEGMENT.match("-".join(table.header[1:])):
        name, columns = 0, [*range(1, len(keys))]
        rows = chain([Row("first row", table.header)], rows)
    else:
        name = len(keys)
    if name == len(keys):
        raise FormatError(
            "a table of domains needs the columns id and range, or id, start and end; "
            f"this one has: {', '.join(table.header)}"
        )
    for row in rows:
        if isinstance(row, Reject):
            yield row
            continue
        try:
            if not row.cells[name]:
                raise FormatError("it has no id")
            text = "-".join(row.cells[column or 0] for column in columns)
            yield Range(row.cells[name], parse_segments(text), row.place)
        except FormatError as error:
            yield Reject(f"{row.place} ({row.cells[name][:60]})", str(error))


def parse_segments(text: str) -> tuple[tuple[int, int], ...]:
    segments = tuple((int(first), int(last)) for first, last in _SEGMENT.findall(text))
    if not segments or _SEGMENT.sub("", text).strip(",;_+ "):
        raise FormatError(f"cannot read the range {text[:60]!r}; write it {_EXAMPLE}")
    if any(not 1 <= first <= last for first, last in segments):
        raise FormatError(f"the range {text} must count from 1, and end after it starts")
    if any(before[1] >= after[0] for before, after in pairwise(sorted(segments))):
        raise FormatError(f"the parts of the range {text} overlap")
    return segments


def _is_known(name: str) -> bool:
    return column_key(name) in (*_RANGE, *_START, *_END) or is_known_column(name)
