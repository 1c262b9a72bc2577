"""How coordinates meet sequences, classifications and other datasets."""

import pytest

from foldstore.demo.simulate import write_dataset
from foldstore.errors import FoldstoreError

CLA = "d1abca1\t1abc\tA:1-30\ta.1.1.2\t1\tcl=1,cf=2,sf=3,fa=4,dm=5,sp=6,px=1\n"


@pytest.fixture(scope="module")
def atoms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "files"
    write_dataset(folder)
    text = min((folder / "structures").iterdir()).read_text()
    return [line for line in text.splitlines() if line.startswith("ATOM")]


@pytest.fixture
def pdb(write, atoms):
    def pdb(name, without=(), end="\n"):
        kept = [
            line[:60] + " 20.00" + line[66:] for line in atoms if int(line[22:26]) not in without
        ]
        header = ["HEADER    PROTEIN".ljust(62) + "1ABC", "EXPDTA    X-RAY DIFFRACTION"]
        return write(name, end.join([*header, *kept, "END", ""]))

    return pdb


@pytest.fixture
def fasta(write, pdb, db, tmp_path):
    other = type(db)(tmp_path / "other.duckdb")
    other.load(pdb("whole/1abc.pdb"))
    return write("all.fa", f">1ABC_1|Chains A, B|A protein\n{other.members().sequence.iloc[0]}\n")


def test_a_chain_that_is_a_member_is_not_cut(db, pdb, fasta, write):
    db.load(write("dir.cla.txt", CLA), fasta, pdb("1abc.pdb", end="\r"), dataset="chains")
    assert list(db.members("chains").index) == ["1ABC_1|Chains"]
    assert len(db.sql("from backbone")) == db.members("chains").length.iloc[0]
    db.load(pdb("1abc.pdb"), dataset="domains")
    assert db.members("domains").length.to_dict() == {"d1abca1": 30}


def test_missing_residues_are_not_coil_and_states_outlive_a_fuller_sequence(db, pdb, fasta):
    db.load(pdb("1abc.pdb", without=range(20, 30)))
    db.derive("dssp")
    alone = db.frame(None, "ss_content").to_numpy()
    assert "1 completed" in str(db.load(fasta))
    assert "?" * 10 in db.sql("from secondary_structure join members using (protein_id)").ss8[0]
    assert (db.frame(None, "ss_content").to_numpy() == alone).all()


def test_a_fuller_structure_completes_a_gapped_one(db, pdb):
    db.load(pdb("1abc.pdb", without=range(20, 30)))
    assert not db.load(pdb("1abc.pdb"), source="other").rejects
    seen = db.sql("select count(*) as n from backbone group by source order by source").n
    assert seen[1] - seen[0] == 10


def test_datasets_share_states_only_for_the_same_coordinates(db, pdb, fasta):
    for dataset, without in (("a", ()), ("b", ()), ("c", range(20, 30))):
        db.load(fasta, pdb("1abc.pdb", without), dataset=dataset)
    assert [db.derive("dssp", dataset).computed for dataset in "ab"] == [1, 0]
    with pytest.raises(FoldstoreError, match="other coordinates"):
        db.derive("dssp", "c")
    assert db.derive("dssp", "c", name="gapped").is_default


def test_replaced_coordinates_lose_their_states(db, pdb, fasta):
    db.load(fasta, pdb("1abc.pdb"))
    db.derive("dssp")
    db.load(pdb("1abc.pdb", without=range(20, 30)), replace=True)
    assert db.sql("from secondary_structure").empty
    assert db.derive("dssp").computed == 1


def test_alphafolds_best_model_is_named_by_its_folder(db, pdb):
    db.load(pdb("out/myp/ranked_0.pdb").parent, pdb("other/myp/ranked_1.pdb"))
    assert list(db.members().index) == ["myp", "myp_ranked_1"]


def test_imported_features_follow_a_protein_to_its_full_sequence(db, pdb, fasta, write):
    db.load(pdb("1abc.pdb", without=range(20, 30)))
    for value in (1, 2):
        db.define("lab", file=write("lab.csv", f"id,x\n1abc,{value}\n"))
    db.load(pdb("1abc.pdb", without=range(20, 25)), source="b")
    assert "backbone differs" in db.load(pdb("1abc.pdb"), source="b").rejects[0][2]
    db.load(fasta)
    assert db.frame(None, "lab@1,lab@2,lab").to_numpy().tolist() == [[1, 2, 2]]
    assert db.check() == []
    db.load(write("other.fa", ">1ABC_1|Chains\nMKV\n"), replace=True)
    assert db.frame(None, "lab").isna().all(axis=None)
