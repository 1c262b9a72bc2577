"""Third-party coordinate and DSSP files, against the values listed beside them."""

import csv
import gzip
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

from foldstore.errors import FormatError
from foldstore.geometry import CA, distances
from foldstore.loaders.coordinates import parse_coordinates
from foldstore.loaders.dssp import parse_dssp
from foldstore.predictors.dssp import assign_structure
from foldstore.records import Structure
from foldstore.tracks import maximum_area

FORMATS = Path(__file__).resolve().parents[3] / "shared" / "formats"
if not FORMATS.is_dir():
    pytest.skip("needs the third-party data in ../shared", allow_module_level=True)
FOLDERS = ("astral_pdbstyle", "pdb", "mmcif", "structure_dssp_pairs", "dssp")


def read_expected():
    expected = defaultdict(lambda: defaultdict(dict))
    with (FORMATS / "expected.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["file"].partition("/")[0] in FOLDERS:
                expected[row["file"]][row["record"]][row["property"]] = row["value"]
    return expected


EXPECTED = read_expected()
DSSP_FILES = [name for name in EXPECTED if ".dssp" in name]
EMPTY = {"astral_pdbstyle/d256ba_.ent": "no atoms", "pdb/104D_v30.pdb": "nucleic acid"}
COORDINATE_FILES = [name for name in EXPECTED if name not in (*DSSP_FILES, *EMPTY)]


def parse(name, parser=parse_coordinates):
    data = (FORMATS / name).read_bytes()
    return list(parser(gzip.decompress(data) if name.endswith(".gz") else data, Path(name).name))


def tracks_of(entry):
    return {track.kind: track for track in entry.tracks}


def paired(name, record):
    """Each chain with its expected values."""
    wanted = {key: values for key, values in EXPECTED[name].items() if "length" in values}
    if not isinstance(record, Structure):
        return zip([record], wanted.values(), strict=True)
    keys = [f"chain {each.chain or '(blank)'}" for each in record.numberings]
    assert sorted(keys) == sorted(wanted)
    return zip(record.chains, map(wanted.get, keys), strict=True)


def check_sequence(entry, values):
    assert len(entry.sequence) == int(values["length"])
    assert (entry.sequence[:10], entry.sequence[-10:]) == (values["first10"], values["last10"])


@pytest.mark.parametrize("name", COORDINATE_FILES)
def test_coordinates_give_the_expected_values(name):
    for entry, values in paired(name, parse(name)[0]):
        check_sequence(entry, values)
        backbone = tracks_of(entry)["backbone"]
        ids = [f"{n}{i}".strip() for n, i in zip(backbone.number, backbone.insertion, strict=True)]
        assert (ids[0], ids[-1]) == (values["first_resid"], values["last_resid"])
        assert len(backbone.insertion.replace(" ", "")) == int(values["insertion_code_residues"])
        alphas = backbone.atoms[:, CA]
        assert ",".join(f"{x:.3f}" for x in alphas[0]) == values["first_CA_xyz"]
        gaps = distances(alphas[1:], alphas[:-1]) > 4.5
        assert gaps.sum() == int(values["CA_gaps_over_4p5A"])
        assert np.isnan([backbone.phi[1:][gaps], backbone.psi[:-1][gaps]]).all()
        assert entry.observed == ("AF-" not in name) == (backbone.plddt is None)
        if sccs := EXPECTED[name]["-"].get("sccs"):
            assert (entry.name, entry.label.family) == (EXPECTED[name]["-"]["sid"], sccs)


@pytest.mark.parametrize(("name", "cause"), EMPTY.items())
def test_files_without_protein_are_refused(name, cause):
    with pytest.raises(FormatError, match=cause):
        parse(name)


@pytest.mark.parametrize("name", DSSP_FILES)
def test_dssp_output_gives_the_expected_values(name):
    for entry, values in paired(name, parse(name, parse_dssp)[0]):
        check_sequence(entry, values)
        tracks = tracks_of(entry)
        assert tracks["ss"].ss8 == values["ss"]
        for angle in ("phi", "psi"):
            given = float(values.get(f"{angle}_2", 360))
            if given != 360:
                assert getattr(tracks["torsions"], angle)[1] == pytest.approx(given)
        rsa = tracks["rsa"].rsa
        if (rsa < 1).all():
            area = rsa @ maximum_area(entry.sequence)
            assert area == pytest.approx(int(values["acc_sum"]), abs=0.5)


def test_annotated_mmcif_gives_the_states_of_the_classic_file():
    _, annotated = parse("structure_dssp_pairs/1cbs-dssp.cif")
    [classic] = parse("structure_dssp_pairs/1cbs.dssp", parse_dssp)
    assert annotated.chains[0].source == "dssp"
    assert tracks_of(annotated.chains[0])["ss"].ss8 == tracks_of(classic.chains[0])["ss"].ss8
    assert len(parse("structure_dssp_pairs/1cbs.cif.gz")) == 1


def test_assignment_agrees_with_mkdssp():
    agree = Counter()
    for name in COORDINATE_FILES:
        chains = list(paired(name, parse(name)[0]))
        given = [(entry.sequence, tracks_of(entry)["backbone"]) for entry, _ in chains]
        for (_, values), ours in zip(chains, assign_structure(given), strict=True):
            if len(theirs := values.get("mkdssp_ss", "")) == int(values["length"]):
                pairs = zip(ours.ss8, theirs.replace("P", "-"), strict=True)
                agree.update(one == other for one, other in pairs)
    assert agree.total() > 3000
    assert agree[True] / agree.total() > 0.995
