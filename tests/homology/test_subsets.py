import numpy as np
import pytest
from kinship import families, load_table, mutant, protein

import foldstore
from foldstore.analysis.redundancy import thin_out
from foldstore.predictors import aligner
from foldstore.predictors.aligner import align_all
from foldstore.predictors.hits import Hits

HEADER = "id,sequence,sccs,tm,organism"
ROWS = [
    ("long", protein(1, 150), "a.1.1.1", 61.5, "yeast"),
    ("twin", protein(1, 150), "a.1.1.1", 9, "yeast"),
    ("close", mutant(protein(1, 150), 0.85)[:140], "a.1.1.1", 100, "yeast"),
    ("remote", mutant(protein(1, 150), 0.5, 1)[:130], "a.1.1.2", "NA", "fly"),
    ("other", protein(2), "a.2.1.1", 70, "fly"),
    ("beta", protein(3), "b.1.1.1", 55, "fly"),
    ("tiny", protein(4, 20), "g.1.1.1", 40, "it's"),
]


@pytest.fixture
def mine(db, tmp_path):
    load_table(db, tmp_path, ROWS, header=HEADER)
    return db


def names(db, dataset):
    return db.members(dataset).index.tolist()


def test_each_dropped_protein_has_its_reason(mine, cli):
    options = ["--where", "length > 50", "--max-identity", 70, "--min-per-label", 2]
    output = cli("dataset", "create", "new", "--from", "mine", *options).stdout
    assert "kept 3 of the 7 proteins" in output
    assert mine.members("new").equals(mine.members("mine").loc[["long", "remote", "other"]])
    dropped = mine.sql("from dropped where dataset = 'new'").set_index("name")
    assert dropped["reason"].to_dict() == {
        "tiny": "condition not met",
        "twin": "too similar",
        "close": "too similar",
        "beta": "label too rare",
    }
    assert dropped["detail"]["twin"] == "100.0% identical to long"
    assert dropped["detail"]["beta"] == "class b has only 1 of 2 needed"
    assert mine.check() == []


@pytest.mark.parametrize(("ceiling", "kept"), [(100, 6), (90, 6), (80, 5), (40, 4)])
def test_ceilings(mine, ceiling, kept):
    assert mine.create_dataset("new", "mine", max_identity=ceiling).kept == kept


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("tm > 60", ["long", "close", "other"]),
        ("tm is null", ["remote"]),
        ("Organism = 'it''s' -- a note", ["tiny"]),
        ("fold in ('a.2', 'b.1');", ["other", "beta"]),
        ("protein_id in (select protein_id from proteins where length < 30)", ["tiny"]),
    ],
)
def test_conditions(mine, condition, expected):
    mine.create_dataset("new", "mine", where=condition)
    assert names(mine, "new") == expected


def test_refusals_leave_the_store_as_it_was(mine, tmp_path):
    for options, message in [
        ({"where": "true; drop view proteins"}, "one SELECT"),
        ({"where": f"name in (select id from '{tmp_path / 'mine.csv'}')"}, "no other file"),
        ({"where": "colour = 1"}, "The columns are"),
        ({"where": "length > 1000"}, "no protein of mine would be left"),
        ({"max_identity": 0.4}, "is a percentage"),
        ({"min_per_label": 50}, "has only 5 of 50"),
        ({"target": "colour"}, "unknown target"),
        ({"test_fraction": 20}, "between 0 and 1"),
    ]:
        with pytest.raises(foldstore.FoldstoreError, match=message):
            mine.create_dataset("new", "mine", **options)
    assert mine.sql("from datasets")["dataset"].tolist() == ["mine"]


def test_repeating_changes_nothing_and_no_dataset_is_overwritten(mine):
    first = mine.create_dataset("new", "mine", target="organism", min_per_label=2)
    assert mine.create_dataset("new", "mine", target="organism", min_per_label=2) == first
    assert len(mine.sql("from dropped")) == 1
    for name in ("NEW", "mine"):
        with pytest.raises(foldstore.FoldstoreError, match="already"):
            mine.create_dataset(name, "mine")


def test_the_split_parts_no_homologs_whatever_the_order(db, tmp_path):
    rows = [(f"p{n}", each, "ab"[n // 3 % 2]) for n, each in enumerate(families(20, 3))]
    splits = []
    for dataset, ordered in (("up", rows), ("down", rows[::-1])):
        load_table(db, tmp_path, ordered, dataset, "id,sequence,class")
        made = db.create_dataset(f"{dataset}2", dataset, test_fraction=0.2, seed=3)
        assert made.splits == {"train": 48, "test": 12}
        splits.append(db.members(f"{dataset}2")["split"].to_dict())
    assert splits[0] == splits[1]
    assert all(splits[0][f"p{n}"] == splits[0][f"p{n // 3 * 3}"] for n in range(60))


@pytest.mark.parametrize("value", [lambda n: n % 12, lambda n: n / 7], ids=["labels", "quantity"])
def test_the_split_is_balanced_over_an_attribute_of_numbers(db, tmp_path, value):
    rows = [(f"p{n}", protein(n, 40), value(n)) for n in range(60)]
    load_table(db, tmp_path, rows, header="id,sequence,y")
    assert not db.create_dataset("new", "mine", target="y", test_fraction=0.2).notes
    assert db.members("new").query("split == 'test'")["y"].nunique() in range(10, 13)


def test_the_remains_of_a_large_set_get_the_closer_search(monkeypatch):
    sequences = families(15, 4, 0.62)
    exact = thin_out(sequences, 0.3, lambda rows: align_all([sequences[row] for row in rows]))
    monkeypatch.setattr(aligner, "EXHAUSTIVE_RESIDUES", 4000)
    staged = thin_out(sequences, 0.3, lambda rows: align_all([sequences[row] for row in rows]))
    assert len(staged) == len(exact) == 45


def test_a_protein_comes_back_if_its_partner_goes():
    def find_hits(rows):
        pairs = [(1, 2)] if len(rows) == 3 else [(0, 1)] if rows.tolist() == [0, 1] else []
        ends = np.array(pairs, int).reshape(-1, 2).T
        return Hits.of(np.full(3, 100), *ends, [99] * len(pairs), *np.ones((3, len(pairs))))

    assert thin_out(["A", "C", "D"], 0.3, find_hits) == {1: (0, 1.0)}
