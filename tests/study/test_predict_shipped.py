"""The way from files and datasets to the shipped model, with a stand-in for its weights."""

import subprocess
import sys
from itertools import count, islice

import numpy as np
import pytest

import foldstore
from foldstore.analysis.prediction import shipped, stored, stream_predictions
from foldstore.errors import FoldstoreError, UsageError
from foldstore.predictors.esm.classifier import Prediction
from foldstore.predictors.esm.encoder import Encoder, Encoding
from foldstore.predictors.esm.structure import read_structure
from foldstore.records import Entry

LONG = "MKVLAAGIWDEFHNPQRSTY" * 3


@pytest.fixture
def encoded(monkeypatch):
    """The sequences that were encoded. A prediction's fold_name is the sequence itself."""
    seen = []

    def encode(self, sequences, threads=None):
        for sequence in sequences:
            seen.append(sequence)
            structure = read_structure(np.ones((len(sequence), 8), np.float32))
            yield Encoding(np.full(self.width, len(sequence), np.float32), structure)

    def classify(sequences, encodings):
        for sequence, encoding in zip(sequences, encodings, strict=True):
            assert encoding.pooled[0] == len(encoding.structure.ss.ss3) == len(sequence)
            yield Prediction(
                "a", 0.9, "a.1", sequence, 0.8, (("a.2", 0.1),), "d", "a.1.1.1", 1, None
            )

    monkeypatch.setattr(Encoder, "encode", encode)
    monkeypatch.setattr(Encoder, "fits_shipped_weights", lambda self: True)
    monkeypatch.setattr(Encoder, "fingerprint", lambda self: "stand-in")
    for module in (shipped, stored):
        monkeypatch.setattr(module, "classify", classify)
    return seen


@pytest.fixture
def fasta(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "in.fa"
    path.write_text(f">short\nMKV\n>sp|P1|LONG_X\n{LONG}\n>twin\nmkv\n")
    return path


def test_rows_follow_the_file_and_no_store_is_made(encoded, fasta):
    fasta.write_text(fasta.read_text() + ">bad\nMK1V\n>short\nWWW\n")
    frame = foldstore.predict(fasta)
    assert list(frame)[:6] == [
        *("name", "class", "class_probability", "fold", "fold_name", "fold_probability")
    ]
    assert frame["name"].tolist() == ["short", "sp|P1|LONG_X", "twin", "short"]
    assert frame["fold_name"].tolist() == ["MKV", LONG, "MKV", "WWW"]
    assert frame["runners_up"][0] == "a.2 (0.10)"
    assert sorted(encoded) == ["MKV", LONG, "WWW"]
    assert [record for _, record, _ in frame.attrs["rejects"]] == ["line 7 (bad)"]
    assert [each.name for each in fasta.parent.iterdir()] == ["in.fa"]


def test_a_mapping_is_checked_like_a_file(encoded):
    frame = foldstore.predict({"one": "mk v", "none": None})
    assert frame["fold_name"].tolist() == ["MKV"]
    assert frame.attrs["rejects"] == [("sequences", "none", "it has no sequence")]


def test_an_endless_input_gives_rows_as_it_goes(encoded):
    proteins = (Entry(f"p{n}", LONG + "A" * (n % 50)) for n in count())
    _, rows = shipped.predict(proteins, None, None, workers=1)
    assert [row[0] for row in islice(rows, 500)] == [f"p{n}" for n in range(500)]
    assert len(encoded) == 50


def test_files_of_one_protein_give_it_one_row(encoded, files):
    expected = foldstore.predict(files / "new" / "sequences.fa")
    assert foldstore.predict(files / "new").equals(expected)
    assert foldstore.predict(files / "new" / "pssm", files / "new" / "psipred").equals(expected)


@pytest.mark.parametrize(
    "table",
    [
        'id,range\nP1,1-10\nP1,"11-12,21-23"\n',
        "My domains\n\nDomain ID;Protein;Range\nx;p1;1 \u2013 10\ny;p1;11..12_21..23\n",
        "sp|P1|LONG_X\t1-10\nsp|P1|LONG_X\t11-12,21-23\n",
    ],
)
def test_domains_get_a_row_each(encoded, fasta, table):
    fasta.with_name("domains.txt").write_text(table, encoding="utf-8")
    frame = foldstore.predict(fasta, domains="domains.txt")
    assert frame["range"].tolist() == ["1-3", "1-10", "11-12,21-23", "1-3"]
    assert frame["fold_name"].tolist() == ["MKV", LONG[:10], "EFMKV", "MKV"]
    assert not frame.attrs["rejects"]


def test_bad_domains_are_named(encoded, fasta):
    rows = "P1,5,9\nP1,0,4\nP1,9,5\nP1,x,5\nshort,1,4\nabsent,1,2\n"
    fasta.with_name("domains.csv").write_text(f"id,start,end\n{rows}")
    frame = foldstore.predict(fasta, domains="domains.csv")
    assert frame["fold_name"].tolist() == [LONG[4:9], "MKV"]
    causes = ["count from 1", "end after it starts", "cannot read", "runs past", "no protein has"]
    for (_, _, reason), cause in zip(frame.attrs["rejects"], causes, strict=True):
        assert cause in reason
    fasta.with_name("domains.csv").write_text("id,length\nP1,5\n")
    with pytest.raises(FoldstoreError, match="needs the columns id and range"):
        foldstore.predict(fasta, domains="domains.csv")


def test_a_dataset_is_embedded_once_and_its_rows_are_saved(encoded, fasta, db):
    db.load(fasta, dataset="mine")
    assert db.predict(dataset="mine").equals(foldstore.predict(fasta))
    created = db.sql("select created from predictions order by protein_id")
    encoded.clear()
    fasta.write_text(">later\nWWW\n>again\nMKV\n")
    db.load(fasta, dataset="mine")
    assert db.predict(dataset="mine")["fold_name"].tolist() == ["MKV", LONG, "MKV", "WWW", "MKV"]
    assert encoded == ["WWW"]
    saved = db.sql("from predictions order by protein_id")
    assert saved["created"][:3].equals(created["created"])
    first = saved.loc[0, ["model", "name", "class", "fold", "fold_probability"]]
    assert first.tolist() == ["scope", "short", "a", "a.1", 0.8]
    assert db.check() == []


def test_wrong_requests_are_explained(fasta):
    with pytest.raises(UsageError, match="not for both"):
        stream_predictions([fasta], dataset="mine")
    with pytest.raises(UsageError, match="name a file"):
        stream_predictions([], path="absent.duckdb")
    fasta.write_text(">bad\n123\n")
    with pytest.raises(FoldstoreError, match="no protein"):
        foldstore.predict(fasta)


def test_the_path_of_a_file_imports_no_heavy_library():
    code = (
        "import sys, foldstore.cli.predict, foldstore.analysis.prediction;"
        "print({'pandas', 'sklearn', 'duckdb', 'scipy', 'pyarrow'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
