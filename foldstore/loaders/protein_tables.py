"""A table with a row for each protein: its sequence, states, labels, split and attributes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from foldstore.errors import FormatError
from foldstore.loaders.columns import column_key, find_roles
from foldstore.loaders.labels import class_scheme, combine_labels, parse_cath_code, parse_sccs
from foldstore.loaders.names import check_name, protein_names
from foldstore.loaders.sequences import parse_sequence, parse_states
from foldstore.loaders.streams import Stream
from foldstore.loaders.tables import Row, Table, read_tables
from foldstore.records import Entry, Match, Record, Reject
from foldstore.tracks import Floats, SecondaryStructure, Torsions, Track

_SAMPLE = 1000
_MISSING = frozenset(
    ("", "NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", "-", "?")
)
# None may be a label, beside low and high.
_NO_ATTRIBUTE = _MISSING - {"None"}
_SPLITS = {
    **dict.fromkeys(("train", "training", "trainset", "trainingset"), "train"),
    **dict.fromkeys(("test", "testing", "testset", "testingset"), "test"),
}
_STATES = ("ss", "ss8")
# The word in a column's name that tells who made its states, and whether they are observed.
_MAKERS = {"": False, "psipred": False, "dssp": True, "observed": True}
_HELD_OUT = frozenset(("val", "valid", "validation", "dev"))
_SUMMARIES = frozenset(("total", "sum", "mean", "average"))
_MANGLED_ID = re.compile(r"\d([.,]\d+)?[eE]\+\d+|\d{4}-\d\d-\d\d 00:00:00|\d\d?-[A-Z][a-z]{2}")


@dataclass(frozen=True, slots=True)
class _Maker:
    """The columns of states and angles that one source gave."""

    source: str | None
    observed: bool
    roles: dict[str, int]


@dataclass(frozen=True, slots=True)
class _Layout:
    roles: dict[str, int]
    attributes: tuple[tuple[str, int], ...]
    scheme: str
    makers: tuple[_Maker, ...]
    """At least one. Those that predict come first."""


def parse_table(stream: Stream, name: str) -> Iterator[Record]:
    """Read a text table, or each sheet of a workbook that has an id column."""
    header, found = None, False
    for table in read_tables(stream):
        header = header or table.header
        if "id" in find_roles(table.header):
            found = True
            yield from parse_rows(table)
    if not found:
        raise no_id_column(header or [])


def no_id_column(header: Sequence[str]) -> FormatError:
    seen = ", ".join(repr(name[:30]) for name in header[:8]) or "none"
    return FormatError(
        f"the table has no id column (its columns: {seen}); expected a header with id, and any "
        "of sequence, ss, class, fold, sccs and split"
    )


def parse_rows(table: Table) -> Iterator[Record]:
    sample = list(islice(table.rows, _SAMPLE))
    if not sample:
        raise FormatError("the table has a header and no rows")
    layout = _find_layout(table.header, [row.cells for row in sample if isinstance(row, Row)])
    for row in chain(sample, table.rows):
        if isinstance(row, Reject):
            yield row
            continue
        try:
            entry = _parse_row(row, layout)
            if entry.sequence or entry.name.lower() not in _SUMMARIES:
                yield entry
        except FormatError as error:
            name = row.cells[layout.roles["id"]][:60]
            yield Reject(f"{row.place} ({name})" if name else row.place, str(error))


def _find_layout(header: Sequence[str], sample: Sequence[list[str]]) -> _Layout:
    roles, keys = find_roles(header), [column_key(name) for name in header]
    columns = [[row[i] for row in sample if row[i] not in _MISSING] for i in range(len(header))]

    def values(role: str) -> list[str]:
        return columns[roles[role]] if role in roles else []

    def mostly(role: str, test: Callable[[str], object]) -> bool:
        return _mostly(values(role), test)

    if _holds_numbers(columns, roles.get("sequence")):
        del roles["sequence"]
    roles = {role: index for role, index in roles.items() if role not in _STATES}
    makers = _find_makers(header, columns)
    chains = [index for index, key in enumerate(keys) if key in ("chain", "chainid")]
    if chains and keys[roles["id"]].startswith("pdb") and mostly("id", lambda code: len(code) == 4):
        roles["chain"] = chains[0]
    used = {index for role, index in roles.items() if role not in ("label", "set")}
    used.update(index for maker in makers for index in maker.roles.values())
    if mostly("label", lambda cell: "." in cell and (parse_sccs(cell) or parse_cath_code(cell))):
        roles.setdefault("sccs", roles["label"])
    elif class_scheme(values("label")) != "custom":
        roles.setdefault("class", roles["label"])
    if values("set") and all(column_key(cell) in _SPLITS for cell in values("set")):
        roles.setdefault("split", roles["set"])

    return _Layout(
        roles,
        tuple((name, index) for index, name in enumerate(header) if name and index not in used),
        class_scheme(values("class")),
        makers,
    )


def _find_makers(header: Sequence[str], columns: Sequence[list[str]]) -> tuple[_Maker, ...]:
    """Sort the columns of states by the program that their names give."""
    keys = [column_key(name) for name in header]
    told = [next((word for word in _MAKERS if word and word in key), "") for key in keys]
    makers: list[_Maker] = []
    for word, observed in _MAKERS.items():
        own = [
            name if each == word and not _holds_numbers(columns, index) else ""
            for index, (name, each) in enumerate(zip(header, told, strict=True))
        ]
        if roles := {role: i for role, i in find_roles(own).items() if role in _STATES}:
            is_named = word != "observed" or makers
            makers.append(_Maker(word if word and is_named else None, observed, roles))
    makers = makers or [_Maker(None, False, {})]
    if "phi" in keys and "psi" in keys and _mostly(columns[keys.index("phi")], lambda c: " " in c):
        # Beside observed states, angles are observed too.
        makers[-1].roles.update(phi=keys.index("phi"), psi=keys.index("psi"))
    return tuple(makers)


def _mostly(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def _holds_numbers(columns: Sequence[list[str]], index: int | None) -> bool:
    """A column such as "residues" or "ss" may hold a count or a fraction, as an attribute."""
    return index is not None and _mostly(columns[index], lambda cell: cell[0].isdigit())


def _parse_row(row: Row, layout: _Layout) -> Entry:
    place, cells = row
    given = {role: cells[i] for role, i in layout.roles.items() if cells[i] not in _MISSING}
    name, aliases = _parse_id(cells[layout.roles["id"]], given.get("chain"))
    sequence = parse_sequence(given["sequence"]) if "sequence" in given else None
    levels = given.get("fold", ""), given.get("superfamily", ""), given.get("family", "")
    first, *others = layout.makers
    attributes = [(key, cells[i]) for key, i in layout.attributes if cells[i] not in _NO_ATTRIBUTE]
    if given.get("split", "").lower() in _HELD_OUT:
        attributes.append(("split", given.pop("split")))
    return Entry(
        name,
        sequence,
        place,
        Match.DECLARES if sequence else Match.NAME,
        aliases,
        combine_labels(layout.scheme, given.get("class", ""), levels, given.get("sccs", "")),
        _parse_split(given["split"]) if "split" in given else None,
        tuple(attributes),
        _parse_tracks(cells, first, sequence) if first.roles else (),
        first.source,
        first.observed,
        beside=tuple(_beside(cells, maker, sequence) for maker in others) if others else (),
    )


def _parse_id(text: str, chain: str | None) -> tuple[str, tuple[str, ...]]:
    if not text:
        raise FormatError("the row has no id")
    if _MANGLED_ID.fullmatch(text):
        raise FormatError(
            "a spreadsheet has turned the id into a number or a date; format the column as text, "
            "and type the id again"
        )
    if chain:
        return check_name(f"{text}_{chain}"), (text + chain, f"{text}:{chain}")
    return protein_names(check_name(text.removeprefix(">") or text))


def _parse_split(text: str) -> str:
    split = _SPLITS.get(column_key(text))
    if split is None:
        raise FormatError(
            f"the split is {text!r}; expected train, test or nothing (rename the column to keep "
            "other values as an attribute)"
        )
    return split


def _beside(cells: list[str], maker: _Maker, sequence: str | None) -> Entry:
    tracks = _parse_tracks(cells, maker, sequence)
    return Entry("", sequence, tracks=tracks, source=maker.source, observed=maker.observed)


def _parse_tracks(cells: list[str], maker: _Maker, sequence: str | None) -> tuple[Track, ...]:
    given = {role: cells[i] for role, i in maker.roles.items() if cells[i] not in _MISSING}
    tracks: tuple[Track, ...] = ()
    if "ss" in given or "ss8" in given:
        tracks += (_parse_states(given, sequence),)
    if "phi" in given or "psi" in given:
        length = len(sequence or given.get("phi", "").split())
        tracks += (Torsions(*(_parse_angles(given, name, length) for name in ("phi", "psi"))),)
    return tracks


def _parse_states(given: dict[str, str], sequence: str | None) -> SecondaryStructure:
    length = len(sequence or given.get("ss") or given["ss8"])
    if "ss8" not in given:
        return parse_states(given["ss"], length)
    eight = parse_states(given["ss8"], length, eight=True)
    three = parse_states(given["ss"], length) if "ss" in given else eight
    return SecondaryStructure(three.ss3, eight.ss8)


def _parse_angles(given: dict[str, str], column: str, length: int) -> Floats:
    words = ["nan" if word in _MISSING else word for word in given.get(column, "").split()]
    try:
        angles = np.array(words, np.float64)
    except ValueError:
        raise FormatError(f"{column} must be numbers with spaces between them") from None
    if len(angles) != length or (abs(angles) > 360).any():
        raise FormatError(f"{column} must be an angle in degrees for each of {length} residues")
    # DSSP writes 360 for an angle that is not defined.
    return np.where(angles == 360, np.nan, angles - 360 * np.round(angles / 360)).astype(np.float32)
