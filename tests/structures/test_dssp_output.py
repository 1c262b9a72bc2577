import numpy as np
import pytest
from structure_files import as_mmcif, chain_lines, dssp_text, entry_text, tracks

from foldstore.errors import FormatError
from foldstore.loaders.coordinates import parse_coordinates
from foldstore.loaders.dssp import parse_dssp

ROWS = [
    ("A", 1, "G", " "),
    ("A", 2, "a", "G"),
    ("A", 3, "X", "I"),
    None,
    ("A", 9, "a", "B"),
    None,
    ("B", 1, "K", "E"),
    ("B", 2, "P", "P"),
]
COORDINATES = as_mmcif(entry_text(chain_lines("GAGAGAGA", chain="Q", ids=range(11, 19))))
RANGES = """
loop_
_struct_conf.conf_type_id
_struct_conf.beg_auth_asym_id
_struct_conf.beg_auth_seq_id
_struct_conf.end_auth_asym_id
_struct_conf.end_auth_seq_id
STRN Q 11 Q 11
HELX_RH_AL_P Q 13 Q 16
STRN Q 17 Q 18
_struct_conf_type.id STRN
_struct_conf_type.criteria DSSP
"""
SUMMARY = """
loop_
_dssp_struct_summary.label_asym_id
_dssp_struct_summary.label_seq_id
_dssp_struct_summary.secondary_structure
_dssp_struct_summary.accessibility
Qxp 1 . 52.0
Qxp 2 T ?
Qxp 3 H 26.0
"""


def test_a_classic_table_gives_states_areas_and_angles_by_chain():
    [structure] = parse_dssp(dssp_text(ROWS).encode(), "1abc.dssp")
    first, second = structure.chains
    assert [(each.name, each.sequence) for each in (first, second)] == [
        ("1abc_A", "GCXC"),
        ("1abc_B", "KP"),
    ]
    assert (tracks(first)["ss"].ss8, tracks(first)["ss"].ss3) == ("-GIB", "CHHE")
    assert tracks(second)["ss"].ss3 == "EC"
    assert tracks(first)["rsa"].rsa[0] == 0.5
    assert tracks(first)["torsions"].phi == pytest.approx([np.nan, -60, -60, -60], nan_ok=True)
    assert (first.source, first.observed) == ("dssp", True)


def test_the_states_of_a_predicted_model_are_not_observed():
    text = dssp_text(ROWS, header=f"{'HEADER':50}01-JUN-22   AF-P1234")
    [structure] = parse_dssp(text.encode(), "mine.dssp")
    assert not structure.chains[0].observed


@pytest.mark.parametrize("cut", [30, 137, 500])
def test_a_table_that_is_cut_short_is_refused(cut):
    with pytest.raises(FormatError):
        list(parse_dssp(dssp_text(ROWS).encode()[:-cut], "1abc.dssp"))


def annotated(table):
    return [each.chains[0] for each in parse_coordinates((COORDINATES + table).encode(), "x.cif")]


def test_mmcif_ranges_give_states_beside_the_coordinates():
    coordinates, assigned = annotated(RANGES)
    assert (assigned.name, assigned.source) == (coordinates.name, "dssp")
    assert tracks(assigned)["ss"].ss8 == "B-HHHHEE"


def test_an_mmcif_summary_is_found_by_the_archives_ids():
    _, assigned = annotated(RANGES + SUMMARY)
    assert tracks(assigned)["ss"].ss8[:3] == "-TH"
    assert tracks(assigned)["rsa"].rsa[:3] == pytest.approx([0.5, np.nan, 0.25], nan_ok=True)


def test_the_authors_own_helices_are_not_taken_for_dssp():
    assert len(annotated(RANGES.replace("DSSP", "?"))) == 1
