"""HH-suite's profiles: the emissions of the match states."""

import re
from collections.abc import Iterator
from pathlib import PurePath

import numpy as np

from foldstore.errors import FormatError
from foldstore.loaders.names import check_name, file_stem, is_placeholder, protein_names
from foldstore.loaders.residue_rows import ResidueRows
from foldstore.loaders.sequences import check_length
from foldstore.loaders.streams import decode
from foldstore.records import Entry, Match, Record, Reject
from foldstore.tracks import AMINO_ACIDS, Hmm

_START = re.compile(r"^(?=HHsearch \d)", re.MULTILINE)
_NAME = re.compile(r"^NAME[ \t]+(\S+)", re.MULTILINE)
_LENGTH = re.compile(r"^LENG[ \t]+(\d{1,9})", re.MULTILINE)
_COLUMNS = re.compile(r"^HMM((?:[ \t]+[A-Z]){20})[ \t]*$", re.MULTILINE)
_END = re.compile(r"^//", re.MULTILINE)
_NEVER = 999_999
"""Stands for *: a score whose probability rounds to zero."""


def parse_hhm(data: bytes, name: str) -> Iterator[Record]:
    """A lone profile is named by its file, and each of several by its NAME line."""
    before, *models = _START.split(decode(data).replace("\0", ""))
    stem = file_stem(PurePath(name).name)
    own = None if len(models) > 1 or is_placeholder(stem) else stem
    line = before.count("\n") + 1
    for model in models:
        try:
            yield _parse_model(model, line, own)
        except FormatError as error:
            yield Reject(error.place, str(error))
        line += model.count("\n")


def _parse_model(text: str, line: int, stem: str | None) -> Entry:
    named, length, columns, end = (each.search(text) for each in (_NAME, _LENGTH, _COLUMNS, _END))
    if not (named and length and columns and end) or sorted(columns[1].split()) != [*AMINO_ACIDS]:
        raise FormatError(
            "the .hhm profile is cut short or damaged: expected NAME, LENG and HMM lines, and // "
            "at the end",
            f"line {line}",
        )
    check_length(int(length[1]))
    first = line + text.count("\n", 0, columns.end())
    lines = text[columns.end() : end.start()].replace("*", str(_NEVER)).split("\n")
    numbers = [number for number, row in enumerate(lines) if row[:1].isalpha()]
    if len(numbers) != int(length[1]) or not numbers:
        raise FormatError(
            f"the profile has {len(numbers)} match states, but LENG says {length[1]}",
            f"line {line}",
        )
    rows = ResidueRows.of([first + n for n in numbers], [lines[n].split() for n in numbers], 23)
    rows.check_positions(1)
    order = columns[1].split()
    costs = [rows.numbers(2 + order.index(aa), 0, _NEVER, "a score or *") for aa in AMINO_ACIDS]
    # The file holds -1000 log2 p.
    emissions = np.exp2(np.column_stack(costs) / np.float32(-1000))
    inner, inner_aliases = protein_names(check_name(named[1]))
    name, aliases = protein_names(stem or inner)
    others = dict.fromkeys(each for each in (*aliases, inner, *inner_aliases) if each != name)
    return Entry(
        name,
        rows.residues(0),
        f"line {line}",
        Match.NAME_OR_SEQUENCE,
        tuple(others),
        tracks=(Hmm(emissions),),
        source="hhblits",
    )
