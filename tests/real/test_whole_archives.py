"""The published benchmarks and real archives, through the store."""

import pytest

MEMBERS = {"25pdb": 1673, "fc699": 858, "1189": 1092, "640": 640, "dd": 694, "edd": 3416}


@pytest.fixture
def data(shared, monkeypatch):
    monkeypatch.setenv("FOLDSTORE_DATA", str(shared / "data/benchmarks"))
    return shared / "data"


def test_the_benchmarks_load_side_by_side(db, data):
    assert not any(account.rejects for account in db.fetch(list(MEMBERS)))
    assert {row["dataset"]: row["members"] for row in db.status().datasets} == MEMBERS
    assert db.members("25pdb")["class"].value_counts().sort_index().tolist() == [443, 443, 346, 441]
    assert db.check() == []


def test_a_model_runs_on_sequence_structure_and_profile_features(db, data):
    db.fetch("25pdb", "dd")
    assert not db.load(data / "profiles/dd-profiles.tar.xz", dataset="dd").rejects
    run = db.evaluate("dd", "fold", ["aac", "ss_cbf11", "pssm_summary"], model="lda", cv="split")
    assert run.n == 383
    assert run.accuracy > 0.5


@pytest.mark.parametrize(
    ("archive", "proteins"), [("structures/astral-domains", 120), ("profiles/jpred4-pssms", 1117)]
)
def test_an_archive_loads_in_full(db, data, archive, proteins):
    assert not db.load(data / f"{archive}.tar.xz").rejects
    assert len(db.members()) == proteins
