"""PSIPRED's vertical and horizontal layouts, which S4PRED writes too."""

import re
from collections.abc import Iterator

from foldstore.errors import FormatError
from foldstore.loaders.names import track_entries, without_compression
from foldstore.loaders.residue_rows import ResidueRows, split_proteins
from foldstore.loaders.sequences import check_length, parse_states
from foldstore.loaders.streams import Stream, decode, peek, read_lines
from foldstore.records import Record
from foldstore.tracks import SecondaryStructure, Track

FIRST_PASS = "psipred-pass1"
"""The source of a `.ss` file. PSIPRED's second network changes it into the `.ss2` beside it."""

_PROGRAM = re.compile(r"# *PSIPRED [VH]FORMAT \(([A-Za-z][\w-]*)")
_HORIZONTAL_TITLE = re.compile(r"^(?=# *PSIPRED HFORMAT)", re.MULTILINE)
_BLOCK_LINE = re.compile(r"^[ \t]*(Conf|Pred|AA):(.*)", re.MULTILINE)


def parse_vertical(stream: Stream, name: str) -> Iterator[Record]:
    """`.ss2` and `.ss`: position, residue, state, and the probabilities of C, H and E."""
    head, stream = peek(stream, 200)
    lines = enumerate(map(str.split, read_lines(stream)), 1)
    rows = (row for row in lines if row[1] and row[1][0][0] != "#")
    proteins = list(map(_vertical_protein, split_proteins(rows, 6)))
    unnamed = FIRST_PASS if without_compression(name).lower().endswith(".ss") else "psipred"
    return track_entries(name, proteins, _program(decode(head), unnamed))


def _vertical_protein(rows: ResidueRows) -> tuple[str, tuple[Track, ...]]:
    rows.check_positions(0)
    p_c, p_h, p_e = map(rows.probabilities, (3, 4, 5))
    states = rows.letters(2, "HEC", "the state H, E or C")
    return rows.residues(1), (SecondaryStructure(states, None, p_h, p_e, p_c),)


def parse_horizontal(data: bytes, name: str) -> Iterator[Record]:
    """`.horiz`: blocks of confidence digits, states and residues. The digits are not kept."""
    text = decode(data)
    first, *others = _HORIZONTAL_TITLE.split(text)
    parts = [first, *others] if _BLOCK_LINE.search(first) or not others else others
    return track_entries(name, list(map(_horizontal_protein, parts)), _program(text, "psipred"))


def _horizontal_protein(text: str) -> tuple[str, tuple[Track, ...]]:
    lines = _BLOCK_LINE.findall(text)
    if not lines or [key for key, _ in lines] != ["Conf", "Pred", "AA"] * (len(lines) // 3):
        raise FormatError("the prediction is cut short: expected blocks of Conf, Pred and AA lines")
    digits, states, residues = ([value.strip() for _, value in lines[i::3]] for i in range(3))
    for number, block in enumerate(zip(digits, states, residues, strict=True), 1):
        if len(set(map(len, block))) > 1 or not re.fullmatch("[A-Za-z*]*", block[2]):
            raise FormatError(
                "the block is damaged or cut short: expected a digit, a state and a residue for "
                "each position",
                f"block {number}",
            )
    sequence = "".join(residues).upper().replace("*", "X")
    if not sequence:
        raise FormatError("the prediction has no residues")
    check_length(len(sequence))
    return sequence, (parse_states("".join(states), len(sequence)),)


def _program(text: str, unnamed: str) -> str:
    named = _PROGRAM.search(text, 0, 2000)
    return named[1].lower() if named else unnamed
