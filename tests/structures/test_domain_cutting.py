import numpy as np
import pytest
from structure_files import SEQUENCE, chain_lines, entry_text, helix, read, tracks

from foldstore.loaders.domains import cut_domains
from foldstore.records import Domain, Label, Reject

OTHER = "GSHMDEWYNP"
ENTRY = entry_text(chain_lines(), chain_lines(OTHER, helix(10) + 30, "B"))


def cut(*regions, text=ENTRY, class_="a"):
    domains = [
        Domain(f"d1abca{number}", Label(class_), "1abc", region)
        for number, region in enumerate(regions, 1)
    ]
    return list(cut_domains(read(text, "1abc.pdb"), domains))


@pytest.mark.parametrize(
    ("region", "sequence"),
    [
        ("A:", SEQUENCE),
        ("A:3-10", SEQUENCE[2:10]),
        ("A:1-5,A:20-32", SEQUENCE[:5] + SEQUENCE[19:]),
        ("B:,A:1-4", OTHER + SEQUENCE[:4]),
        ("A:-5-4", SEQUENCE[:4]),
        ("A:30-99", SEQUENCE[29:]),
    ],
)
def test_a_domain_has_the_residues_of_its_ranges(region, sequence):
    domain = cut(region)[0]
    assert (domain.name, domain.sequence, domain.label.class_) == ("d1abca1", sequence, "a")
    assert len(tracks(domain)["backbone"].atoms) == len(sequence)


def test_ranges_follow_insertion_codes_in_the_order_of_the_file():
    text = entry_text(chain_lines("ACDEFG", ids=["1B", "1A", 1, 2, "2A", 3]))
    assert [each.sequence for each in cut("A:1B-2", "A:2A-3", text=text)] == ["ACDE", "FG"]


def test_no_torsion_joins_two_segments():
    ours = tracks(cut("A:1-5,A:20-32")[0])["backbone"]
    assert np.flatnonzero(np.isnan(ours.phi)).tolist() == [0, 5]
    assert np.flatnonzero(np.isnan(ours.psi)).tolist() == [4, 17]


def test_a_chain_in_no_domain_stays_a_protein():
    assert [each.name for each in cut("A:")] == ["d1abca1", "1abc_B"]


def test_an_artefact_is_never_a_domain():
    assert [each.name for each in cut("A:1-3", class_="l")] == ["1abc_A", "1abc_B"]


def test_a_blank_chain_is_the_only_chain_or_else_ambiguous():
    assert cut("-", text=entry_text(chain_lines()))[0].sequence == SEQUENCE
    assert "ambiguous" in cut("-")[0].reason


@pytest.mark.parametrize("region", ["A:200-300", "A:1-5,C:", "A:x"])
def test_a_range_that_the_file_lacks_is_refused(region):
    assert isinstance(cut(region)[0], Reject)


def test_a_file_that_is_only_named_like_an_entry_is_not_cut():
    assert [each.name for each in cut("A:1-8", text=chain_lines())] == ["1abc"]
