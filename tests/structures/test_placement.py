import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from structure_files import SEQUENCE, chain_lines, dssp_text, read_chain

from foldstore.errors import FormatError
from foldstore.loaders.dssp import parse_dssp
from foldstore.loaders.placement import place_residues
from foldstore.records import Entry, Match


def positions(entry, sequence):
    return np.flatnonzero(place_residues(entry, sequence) >= 0).tolist()


@given(skip=st.sets(st.integers(0, 31), max_size=12), first=st.integers(-20, 500))
def test_missing_residues_leave_gaps_where_they_were(skip, first):
    entry = read_chain(chain_lines(ids=range(first, first + 32), skip=skip))
    assert positions(entry, SEQUENCE) == sorted(set(range(32)) - skip)


def test_numbering_settles_a_repeat():
    sequence = "MKTAYIAKGGGGGGGGSFVKSHF"
    skip = {8, 9, 10, 12, 13, 14, 15}
    assert 11 in positions(read_chain(chain_lines(sequence, skip=skip)), sequence)


def test_geometry_shows_a_gap_that_renumbering_hides():
    ids = [*range(1, 11), 0, 0, 0, *range(11, 30)]
    entry = read_chain(chain_lines(ids=ids, skip={10, 11, 12}))
    assert positions(entry, SEQUENCE) == [*range(10), *range(13, 32)]


def test_astrals_join_between_segments_stays_empty():
    entry = read_chain(chain_lines(skip=range(10, 20)))
    assert positions(entry, f"{SEQUENCE[:10]}X{SEQUENCE[20:]}") == [*range(10), *range(11, 23)]


def test_dssp_output_with_an_x_finds_its_place():
    rows = [("A", number, letter, "H") for number, letter in enumerate("XKTAYIAK", 1)]
    [structure] = parse_dssp(dssp_text(rows).encode(), "x.dssp")
    assert positions(structure.chains[0], "GS" + SEQUENCE) == list(range(2, 10))


def test_another_sequence_is_refused_at_its_first_difference():
    with pytest.raises(FormatError, match="residue 12, where the protein has W and the file has I"):
        place_residues(read_chain(chain_lines()), SEQUENCE[:11] + "W" + SEQUENCE[12:])


def test_an_unbroken_chain_is_not_split_to_fit():
    with pytest.raises(FormatError):
        place_residues(read_chain(chain_lines()), SEQUENCE[:15] + "WWW" + SEQUENCE[15:])


def test_unknown_residues_alone_prove_nothing():
    with pytest.raises(FormatError, match="unknown"):
        place_residues(read_chain(chain_lines("X" * 32)), SEQUENCE)


def test_a_prediction_must_cover_the_whole_sequence():
    with pytest.raises(FormatError):
        place_residues(Entry("x", SEQUENCE[:20], match=Match.NAME_OR_SEQUENCE), SEQUENCE)
