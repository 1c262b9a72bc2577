import numpy as np

from foldstore.analysis.homology import near_copies
from foldstore.predictors.aligner import align_all
from foldstore.predictors.hits import Hits


def test_the_audit_finds_the_known_overlaps(db, shared, monkeypatch):
    monkeypatch.setenv("FOLDSTORE_DATA", str(shared / "data" / "benchmarks"))
    db.fetch("dd", "25pdb", "1189", "640")
    dd = db.members("dd")
    sequences, tested = dd["sequence"].tolist(), (dd["split"] == "test").to_numpy()
    found = near_copies(sequences, align_all(sequences, copies=False), tested)
    assert found.identical[tested].sum() == 49
    assert found.similar[tested].sum() > 49
    training = db.members("25pdb")["sequence"].tolist()
    for name, repeats in (("1189", 200), ("640", 80)):
        both = training + db.members(name)["sequence"].tolist()
        tested = np.arange(len(both)) >= len(training)
        assert near_copies(both, Hits.empty(), tested).identical[tested].sum() == repeats
