import subprocess

import numpy as np
import pytest
from structure_files import (
    ALPHA,
    HAIRPIN,
    backbone,
    chain_lines,
    entry_text,
    helix,
    read,
    tracks,
)

from foldstore.batch import take_residues
from foldstore.demo.proteins import simulate_proteins
from foldstore.loaders.dssp import parse_dssp
from foldstore.predictors.dssp import assign_structure


def chains_of(text):
    return [(each.sequence, tracks(each)["backbone"]) for each in read(text).chains]


def states(chains):
    return [each.ss8 for each in assign_structure(chains)]


def part(chain, start, stop):
    return chain[0][start:stop], take_residues(chain[1], np.arange(start, stop))


@pytest.mark.parametrize(
    ("angles", "ss8", "ss3"),
    [
        ([ALPHA] * 10, "-HHHHHHHH-", "CHHHHHHHHC"),
        ([(-49, -26)] * 7, "-GGGGG-", "CHHHHHC"),
        ([(-57, -70)] * 9, "-IIIIIII-", "CHHHHHHHC"),
        (HAIRPIN, "-EEEEETTEEEEE-", "CEEEEECCEEEEEC"),
        ([ALPHA], "-", "C"),
    ],
)
def test_ideal_backbones(angles, ss8, ss3):
    [track] = assign_structure(chains_of(chain_lines("A" * len(angles), backbone(angles))))
    assert (track.ss8, track.ss3) == (ss8, ss3)


def test_proline_gives_no_hydrogen_bond():
    assert "H" not in states(chains_of(chain_lines("P" * 10)))[0]


def test_a_sheet_may_run_between_chains():
    atoms = backbone(HAIRPIN)
    chains = chains_of(chain_lines("V" * 6, atoms[:6]) + chain_lines("V" * 6, atoms[8:], "B"))
    assert all("EEE" in each for each in states(chains))
    assert "E" not in states(chains[:1])[0]


def test_domains_in_any_order_and_overlap_get_the_states_of_their_chain():
    [chain] = chains_of(chain_lines("A" * 26, backbone([ALPHA] * 12 + HAIRPIN)))
    [whole] = states([chain])
    spans = [(20, 26), (0, 6), (6, 20), (3, 15)]
    assert states([part(chain, *span) for span in spans]) == [whole[slice(*span)] for span in spans]


def test_a_residue_without_its_atoms_is_not_seen_and_breaks_the_helix():
    [chain] = chains_of(chain_lines("A" * 15))
    chain[1].atoms[7, 3] = np.nan
    assert states([chain]) == ["-HHHHH-?-HHHHH-"]


@pytest.mark.parametrize("whole", [0, 3])
def test_a_trace_of_ca_atoms_gives_a_reason(whole):
    lines = chain_lines().splitlines(keepends=True)
    text = "".join(lines[: 4 * whole] + lines[4 * whole + 1 :: 4])
    assert assign_structure(chains_of(text)) == ["half or more of its residues lack N, C or O"]


def test_a_heap_of_atoms_gives_a_reason():
    atoms = np.random.default_rng(0).uniform(0, 5, (500, 4, 3))
    assert "one place" in assign_structure(chains_of(chain_lines("A" * 500, atoms)))[0]


def test_a_chain_as_long_as_titin():
    [(sequence, short)] = chains_of(chain_lines("A" * 5))
    long = take_residues(short, np.zeros(35_000, int))
    long.atoms[:] = helix(35_000)
    assert states([(sequence * 7000, long)]) == [f"-{'H' * 34_998}-"]


def test_agreement_with_mkdssp(program, tmp_path):
    protein = max(simulate_proteins(), key=lambda each: (each.sccs[0], len(each.sequence)))
    cell = "CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1\n"
    text = entry_text(cell + chain_lines(protein.sequence, protein.atoms))
    (tmp_path / "x.pdb").write_text(text)
    command = [program("mkdssp"), "--output-format", "dssp", tmp_path / "x.pdb"]
    [theirs] = parse_dssp(subprocess.run(command, capture_output=True, check=True).stdout, "x")
    expected = tracks(theirs.chains[0])["ss"].ss8.replace("P", "-")
    assert {"H", "E", "T", "S"} <= set(expected)
    assert states(chains_of(text)) == [expected]
