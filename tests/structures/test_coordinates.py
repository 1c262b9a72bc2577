from dataclasses import asdict

import gemmi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from structure_files import (
    ALPHA,
    SEQUENCE,
    as_mmcif,
    atom,
    backbone,
    chain_lines,
    entry_text,
    helix,
    read,
    read_chain,
    tracks,
)

from foldstore.errors import FormatError
from foldstore.geometry import CA
from foldstore.loaders.pdb_lines import backbone_lines
from foldstore.loaders.plain_pdb import read_plain
from foldstore.loaders.residues import gather_residues

both_formats = pytest.mark.parametrize("convert", [str, as_mmcif], ids=["pdb", "mmcif"])


@both_formats
def test_torsions_are_those_of_an_independent_program(convert):
    angles = np.random.default_rng(0).uniform(-179, 179, (len(SEQUENCE), 2))
    text = entry_text(chain_lines(atoms=backbone(angles)))
    ours = tracks(read_chain(convert(text)))["backbone"]
    chain = gemmi.read_pdb_string(text)[0][0]
    for index in range(1, len(SEQUENCE) - 1):
        theirs = gemmi.calculate_phi_psi(chain[index - 1], chain[index], chain[index + 1])
        assert (ours.phi[index], ours.psi[index]) == pytest.approx(np.degrees(theirs), abs=1e-3)
    assert np.abs(ours.omega[:-1]) == pytest.approx(180, abs=0.3)
    assert np.isnan([ours.phi[0], ours.psi[-1], ours.omega[-1]]).all()


def test_no_torsion_spans_a_break_even_if_the_numbers_run_on():
    ids = [*range(1, 11), 0, *range(11, 32)]
    ours = tracks(read_chain(chain_lines(ids=ids, skip=[10])))["backbone"]
    assert np.flatnonzero(np.isnan(ours.phi)).tolist() == [0, 10]
    assert np.flatnonzero(np.isnan(ours.psi)).tolist() == [9, 30]
    assert np.flatnonzero(np.isnan(ours.omega)).tolist() == [9, 30]


@both_formats
def test_insertion_codes_and_jumps_in_numbering_lose_nothing(convert):
    entry = read_chain(convert(entry_text(chain_lines("ACDEFG", ids=[-1, "1B", "1A", 1, 2, 52]))))
    ours = tracks(entry)["backbone"]
    assert entry.sequence == "ACDEFG"
    assert (ours.number.tolist(), ours.insertion) == ([-1, 1, 1, 1, 2, 52], " BA   ")
    assert ours.phi[1:] == pytest.approx(ALPHA[0], abs=0.2)


@both_formats
def test_chains_take_the_authors_ids(convert):
    text = entry_text(chain_lines("ACD", chain="H"), chain_lines("EFG", helix(3) + 20, "L"))
    structure = read(convert(text), "pdb1abc.ent.gz")
    assert [(each.name, each.sequence) for each in structure.chains] == [
        ("1abc_H", "ACD"),
        ("1abc_L", "EFG"),
    ]
    assert structure.code == "1abc"
    assert len({each.origin for each in structure.chains}) == 1


@both_formats
def test_modified_residues_count_and_ligands_do_not(convert):
    lines = chain_lines("AMSK").splitlines(keepends=True)
    for index, name in ((1, "MSE"), (2, "SEP")):
        for row in range(4 * index, 4 * index + 4):
            lines[row] = f"HETATM{lines[row][6:17]}{name}{lines[row][20:]}"
    ligands = (
        atom("CA", "CA", "A", 101, (9, 9, 9), record="HETATM")
        + chain_lines("E", helix(1) + 30, ids=[102]).replace("ATOM  ", "HETATM")
        + atom("O", "HOH", "A", 103, (5, 5, 5), record="HETATM")
    )
    assert read_chain(convert("".join(lines) + "TER\n" + ligands)).sequence == "AMSK"


def test_the_first_location_and_the_first_residue_type_stand():
    lines = chain_lines("ASA").splitlines(keepends=True)
    first = [line[:16] + "A" + line[17:] for line in lines[4:8]]
    second = [atom(name, "GLY", "A", 2, (9, 9, 9), alt="B") for name in ("N", "CA", "C", "O")]
    entry = read_chain("".join(lines[:4] + first + second + lines[8:]))
    assert entry.sequence == "ASA"
    assert tracks(entry)["backbone"].atoms == pytest.approx(helix(3), abs=1e-3)


@pytest.mark.parametrize(
    "layout",
    [
        "MODEL        1\n{}ENDMDL\nMODEL        2\n{}ENDMDL\nEND\n",
        "MODEL        1\n" + "REMARK   0 a long note\n" * 20 + "{}ENDMDL\nMODEL        2\n{}END\n",
        "{}END\n{}END\n",
    ],
    ids=["ensemble", "with-remarks", "trajectory"],
)
def test_only_the_first_model_is_read(layout):
    entry = read_chain(layout.format(chain_lines(), chain_lines(atoms=helix(32) + 5)))
    assert tracks(entry)["backbone"].atoms == pytest.approx(helix(32), abs=1e-3)


@pytest.mark.parametrize("between", ["TER\n", ""])
def test_chains_that_share_an_id_are_told_apart(between):
    text = chain_lines("ACDEF", chain=" ") + between + chain_lines("AKDLM", helix(5) + 30, " ")
    assert [each.sequence for each in read(text).chains] == ["ACDEF", "AKDLM"]


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda line: line[:54],
        lambda line: line + "\r",
        lambda line: line[:54] + "\r",
        lambda line: line[:72] + "1ABC 123",
        lambda line: line[:12] + line[13:16] + " " + line[16:],
    ],
    ids=["no-occupancy", "crlf", "short-crlf", "line-numbers", "names-at-the-left"],
)
def test_other_layouts_give_the_same(rewrite):
    entry = read_chain("".join(rewrite(line) + "\n" for line in chain_lines().splitlines()))
    assert entry.sequence == SEQUENCE
    assert tracks(entry)["backbone"].atoms == pytest.approx(helix(32), abs=1e-3)


def test_a_chain_of_ca_atoms_is_kept_without_angles():
    entry = read_chain("".join(chain_lines().splitlines(keepends=True)[1::4]))
    ours = tracks(entry)["backbone"]
    assert entry.sequence == SEQUENCE
    assert ours.atoms[:, CA] == pytest.approx(helix(32)[:, CA], abs=1e-3)
    assert np.isnan([ours.phi, ours.psi, ours.omega]).all()


CONFIDENCE = [60 + 35 * np.sin(np.pi * index / 31) for index in range(32)]


@pytest.mark.parametrize(
    ("head", "name", "scale", "source"),
    [
        ("TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION\n", "x.pdb", 1, "alphafold"),
        ("", "AF-P12345-F1-model_v4.pdb", 1, "alphafold"),
        ("", "renamed.pdb", 1, "alphafold"),
        ("PARENT N/A\n", "x.pdb", 0.01, "predicted"),
    ],
)
def test_predicted_models_keep_plddt_and_are_not_observed(head, name, scale, source):
    entry = read_chain(head + chain_lines(b=[scale * each for each in CONFIDENCE]), name)
    assert (entry.source, entry.observed) == (source, False)
    assert tracks(entry)["backbone"].plddt == pytest.approx(CONFIDENCE, abs=0.5)


@pytest.mark.parametrize(
    "text",
    [
        entry_text(chain_lines(b=CONFIDENCE)),
        chain_lines(b=[120 - each for each in CONFIDENCE]),
        chain_lines(b=[20, 60, 35, 80, 45, 30, 55, 25] * 4),
    ],
    ids=["header", "mobile-ends", "rough"],
)
def test_temperature_factors_are_no_plddt(text):
    entry = read_chain(text)
    assert entry.observed
    assert tracks(entry)["backbone"].plddt is None


def test_an_astral_file_is_one_labelled_protein_in_the_order_of_its_region():
    remarks = ("ASTRAL-version: 1.75", "SCOP-sid: d1abc.1", "SCOP-sccs: g.1.1.1", "Region: b:,a:")
    head = "".join(f"REMARK  99 ASTRAL {remark}\n" for remark in remarks)
    entry = read(head + chain_lines("ACD") + chain_lines("KLM", helix(3) + 20, "B"))
    assert (entry.name, entry.sequence, entry.aliases[0]) == ("d1abc.1", "KLMACD", "g1abc.1")
    assert (entry.label.family, entry.label.source) == ("g.1.1.1", "scop-1.75")


def test_a_cath_domain_is_no_entry_to_cut():
    assert read(entry_text(chain_lines()), "1abcA01").code is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (entry_text(), "no atoms"),
        (atom("P", "DA", "A", 1, (0, 0, 0)), "nucleic acid"),
        (atom("O", "HOH", "A", 1, (0, 0, 0), record="HETATM"), "no protein chain"),
        (entry_text(chain_lines()).removesuffix("TER\nEND\n"), "cut short"),
        (chain_lines()[:-30], "cut short"),
        (chain_lines().replace("   1.458", "********"), "columns 31 to 54"),
        (chain_lines().replace("A   5 ", "A 1005  ", 1), "columns 31 to 54"),
    ],
    ids=["empty", "dna", "water", "no-end", "mid-line", "overflow", "shifted"],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, cause):
    with pytest.raises(FormatError, match=cause):
        read(text)


def test_a_missing_end_is_no_fault_once_the_last_chain_is_closed():
    text = entry_text("SEQRES   1 A   32  MET\n" + chain_lines()).removesuffix("END\n")
    assert read_chain(text).sequence == SEQUENCE
    assert read_chain("HEADER    MY PROTEIN\n" + chain_lines()).sequence == SEQUENCE
    with pytest.raises(FormatError, match="cut short"):
        read(text.replace("  MET\n", "  MET\nSEQRES   1 B    1  GLY\n"))


def test_a_faulty_line_is_named():
    with pytest.raises(FormatError) as caught:
        read(entry_text(chain_lines().replace("   1.458", "   1.4x8")))
    assert caught.value.place == "line 4"


@given(
    seed=st.integers(0, 999),
    first=st.integers(-999, 9990),
    chain=st.sampled_from(" Ab1"),
    reach=st.sampled_from([1, 999]),
)
def test_the_shortcut_for_plain_files_reads_as_gemmi_does(seed, first, chain, reach):
    random = np.random.default_rng(seed)
    atoms = random.uniform(-reach, 9 * reach, (2, 4, 4, 3))
    ids, b = [first, f"{first}A", first + 1, first + 9], random.uniform(0, 999, 4).tolist()
    text = chain_lines("ACDE", atoms[0], chain, ids, b=b) + "TER\n"
    lines = backbone_lines((text + chain_lines("WYGP", atoms[1], "Z")).encode(), b"")
    ours, theirs = read_plain(lines), gather_residues(gemmi.read_pdb_string(lines))
    np.testing.assert_equal(asdict(ours), asdict(theirs))
