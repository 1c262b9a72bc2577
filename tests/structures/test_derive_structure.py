"""Structures and profiles through the store."""

import os
import subprocess

import pytest
from structure_files import HAIRPIN, SEQUENCE, backbone, chain_lines, entry_text

from foldstore.demo.proteins import simulate_proteins
from foldstore.errors import FoldstoreError, UsageError

CLASSIFICATION = "".join(
    f"d1abca{number}\t1abc\t{region}\t{sccs}\t{number}\tcl=1,cf=2\n"
    for number, region, sccs in [(1, "A:1-7", "b.1.1.1"), (2, "A:8-13", "b.2.1.1")]
)
STATES = "select name, ss8 from secondary_structure join proteins using (protein_id) order by name"


def write(folder, **texts):
    for name, text in texts.items():
        (folder / name).write_text(text)
    return [folder / name for name in texts]


def test_domains_are_cut_labelled_and_assigned_within_their_entry(db, tmp_path):
    entry = entry_text(chain_lines("V" * 14, backbone(HAIRPIN), ids=range(14)))
    db.load(write(tmp_path, entry=entry, classification=CLASSIFICATION))
    assert db.members()["fold"].to_dict() == {"d1abca1": "b.1", "d1abca2": "b.2"}
    assert db.derive("dssp").computed == 2
    assert db.sql(STATES).values.tolist() == [["d1abca1", "-EEEETT"], ["d1abca2", "EEEE--"]]
    assert db.derive("dssp").computed == 0


def test_states_lie_along_the_full_sequence(db, tmp_path):
    atoms = chain_lines(skip=[0, 1, 30, 31])
    db.load(write(tmp_path, x=atoms, sequences=f">x\n{SEQUENCE}\n"))
    db.derive("dssp")
    assert db.sql(STATES).values.tolist() == [["x", f"??-{'H' * 26}-??"]]


def test_proteins_without_a_backbone_are_named(db, tmp_path):
    trace = "".join(chain_lines().splitlines(keepends=True)[1::4])
    db.load(write(tmp_path, whole=chain_lines(), trace=trace, sequences=">bare\nMKV\n"))
    account = db.derive("dssp")
    assert (account.covered, sorted(account.failures)) == (1, ["bare", "trace"])


def test_a_dataset_without_coordinates_gets_advice(db, tmp_path):
    db.load(write(tmp_path, sequences=">bare\nMKV\n"))
    with pytest.raises(FoldstoreError, match="no coordinates"):
        db.derive("dssp")


@pytest.fixture(scope="module")
def database(program, tmp_path_factory):
    """A BLAST database of the simulated proteins, under a path with a space."""
    program("psiblast")
    folder = tmp_path_factory.mktemp("blast db")
    fasta = "".join(f">{each.name}\n{each.sequence}\n" for each in simulate_proteins())
    command = [program("makeblastdb"), "-dbtype", "prot", "-title", "test", "-out", "test"]
    offline = {**os.environ, "BLAST_USAGE_REPORT": "false"}
    subprocess.run(command, input=fasta, text=True, cwd=folder, check=True, env=offline)
    return folder / "test"


@pytest.fixture
def queries(db, tmp_path):
    known = next(simulate_proteins()).sequence
    fasta = f">known\n{known}\n>twin\n{known}\n>orphan\n{SEQUENCE}\n"
    db.load(write(tmp_path, sequences=fasta))
    return db


def test_psiblast_gives_profiles_resumes_and_names_proteins_with_no_hits(queries, database):
    account = queries.derive("pssm", database=database)
    assert (account.covered, account.failures) == (2, {"orphan": "psiblast found no hits"})
    [method] = queries.sql("select distinct method from tracks")["method"]
    for fact in ("psiblast 2.", str(database), "120 sequences", "-num_iterations 3", "0.001"):
        assert fact in method
    own = queries.sql("select min(score_w) as least from pssm where aa = 'W'")
    assert own["least"][0] > 5
    assert queries.derive("pssm", database=f"{database}.pin").computed == 0


def test_other_settings_never_mix_into_one_source(queries, database):
    queries.derive("pssm", database=database, iterations=1)
    with pytest.raises(FoldstoreError, match="--replace"):
        queries.derive("pssm", database=database)


def test_what_psiblast_needs_is_checked_first(queries, database, tmp_path, monkeypatch):
    with pytest.raises(UsageError, match="iterations"):
        queries.derive("pssm", database=database, iterations=0)
    with pytest.raises(FoldstoreError, match="makeblastdb -dbtype prot"):
        queries.derive("pssm", database=tmp_path / "sequences")
    with pytest.raises(FoldstoreError, match="cannot open the protein database"):
        queries.derive("pssm", database=tmp_path / "absent")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FoldstoreError, match="psiblast was not found"):
        queries.derive("pssm", database=database)
