"""No damage brings any error but a refusal."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from structure_files import as_mmcif, chain_lines, dssp_text, entry_text, helix
from test_dssp_output import COORDINATES, RANGES, ROWS, SUMMARY

from foldstore.errors import FormatError
from foldstore.loaders.coordinates import parse_coordinates
from foldstore.loaders.dssp import parse_dssp

ENTRY = entry_text(chain_lines("MKTAY"), chain_lines("GSP", helix(3) + 9, "B"))
FILES = {
    "pdb": (parse_coordinates, ENTRY),
    "bare": (parse_coordinates, chain_lines("MKTAY")),
    "mmcif": (parse_coordinates, as_mmcif(ENTRY)),
    "ranges": (parse_coordinates, COORDINATES + RANGES),
    "summary": (parse_coordinates, COORDINATES + SUMMARY),
    "dssp": (parse_dssp, dssp_text(ROWS)),
}
INSERTS = st.binary(max_size=3) | st.sampled_from([b"\n", b" ", b"-", b"?", b"9" * 12, b"nan"])
EDITS = st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 3, 80, 9999]), INSERTS))


@pytest.mark.parametrize("kind", FILES)
@settings(max_examples=150)
@given(edits=EDITS)
def test_damage_is_read_or_refused(kind, edits):
    parse, text = FILES[kind]
    data = bytearray(text.encode())
    for place, length, insert in edits:
        start = int(place * len(data))
        data[start : start + length] = insert
    with suppress(FormatError):
        for structure in parse(bytes(data), "1abc"):
            for entry in structure.chains:
                assert entry.sequence.isalpha() and entry.sequence.isupper()
                lengths = {len(next(iter(vars(track).values()))) for track in entry.tracks}
                assert lengths == {len(entry.sequence)}


def test_an_entry_cut_anywhere_among_its_atoms_is_refused():
    for stop in range(ENTRY.index("ATOM") + 1, ENTRY.rindex("TER"), 7):
        with pytest.raises(FormatError):
            list(parse_coordinates(ENTRY[:stop].encode(), "1abc.pdb"))
