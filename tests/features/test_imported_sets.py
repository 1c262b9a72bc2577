import gzip

import numpy as np
import pandas as pd
import pytest

from foldstore import FoldstoreError
from foldstore.errors import FormatError
from foldstore.loaders.containers import File
from foldstore.loaders.matrices import parse_matrix


@pytest.fixture
def define(db, load, tmp_path):
    load("p1,ACDK,HHHC,a", "sp|P2|X_Y,KK,EE,b")

    def run(text, dataset="mine"):
        (tmp_path / "m.csv").write_text(text)
        return db.define("lab", file=tmp_path / "m.csv", dataset=dataset)

    return run


def parse(content):
    data = content.encode() if isinstance(content, str) else content
    return parse_matrix(File("m", len(data), data), {"p1", "p2"}.__contains__)


@pytest.mark.parametrize(
    "content",
    [
        "name,x,y\np1,1.5,2\np2,-3,\n",
        "\ufeffMy features\r\n\r\nID;x;y\r\np1;1,5;2\r\n;;\r\np2;-3;NA\r\n",
        "#\tx\ty\np1\t1.5\t2\np2\t-3\tnan\n",
        ",x,y\np1,1.5,2\np2,-3,\n",
        ",x,name,y\n0,1.5,p1,2\n1,-3,p2,\n",
        "protein_id,name,class,label,note,x,y\n7,p1,1,0,good,1.5,2\n8,p2,2,1,bad,-3,\n",
        gzip.compress(b"sample,x,y\np1,1.5,2\np2,-3,\n", mtime=0),
        pd.DataFrame({"x": [1.5, -3], "y": [2, None], "fold": 1}, ["p1", "p2"]).to_parquet(),
    ],
    ids=range(8),
)
def test_files_as_programs_and_people_save_them(content):
    matrix = parse(content)
    assert (matrix.names, matrix.columns) == (["p1", "p2"], ["x", "y"])
    np.testing.assert_equal(matrix.values, [[1.5, 2], [-3, np.nan]])


@pytest.mark.parametrize("first", ["p1", "p0"])
def test_a_file_without_a_header_keeps_its_first_row(first):
    matrix = parse(f"{first},0.5,1.0\np2,2,3\n")
    assert (matrix.columns, matrix.values.tolist()) == (["1", "2"], [[0.5, 1], [2, 3]])


def test_dipeptides_are_not_taken_for_sequences():
    assert parse("name,AA,SS\np1,1,2\n").columns == ["AA", "SS"]


def test_a_column_of_lists():
    frame = pd.DataFrame({"id": ["p1", "p2"], "e": [None, [1, 2]]})
    matrix = parse(frame.to_parquet())
    assert matrix.columns == ["e_1", "e_2"]
    np.testing.assert_equal(matrix.values, [[np.nan, np.nan], [1, 2]])
    with pytest.raises(FormatError, match="same length"):
        parse(frame.assign(e=[[1], [1, 2]]).to_parquet())


def test_faults_name_the_file_and_the_line(db, define):
    for text, message in {
        "id,x\np1,1\nP2,one\n": r"m.csv, line 3: the column 'x' has 'one'",
        'id,x,y\np1,"1,234",1\n': "has '1,234'",
        "id,x,y\np1,1,2\nP2,1\np3,1,2\n": "line 3",
        "id,x\np1,1\np1,2\n": "two different rows for p1",
        "id,x\nq,1\n": r"no name in m.csv \(q\)",
        "id,x,X\np1,1,2\n": "rename",
        "id,class\np1,1\n": "no column of numbers",
        "id,x\n": "no rows",
        "": "no table",
        "PAR1 and so on": "damaged Parquet",
    }.items():
        with pytest.raises(FoldstoreError, match=message):
            define(text)
    assert db.sql("from feature_versions").empty


def test_versions(db, define):
    first = define("id,x\np1,1\nstranger,5\n")
    assert first.notes == (
        "left out 1 row with no protein in mine: stranger",
        "no row for 1 protein of mine: sp|P2|X_Y",
    )
    assert define("id,x\np1,1\nP2,2\n").version.number == 1
    assert define("id,x\nP2,2\np1,1\n").written == 0
    changed = define("id,x\np1,1\nP2,0.1\n")
    assert (changed.version.number, changed.written) == (2, 1)
    assert define("id,y\np1,1\n").version.number == 3
    frame = db.frame("mine", ["lab@1", "lab@2", "lab"])
    np.testing.assert_equal(frame.to_numpy(), [[1, 1, 1], [2, 0.1, np.nan]])


def test_another_dataset_adds_its_rows(db, define, load):
    define("id,x\np1,1\n")
    load("p1,WWW,CCC,a", dataset="other")
    assert define("id,x\np1,2\n", "other").version.number == 1
    assert [db.frame(each, "lab").loc["p1", "lab_x"] for each in ("mine", "other")] == [1, 2]


def test_a_wide_data_frame_keeps_every_bit(db, define):
    values = np.random.default_rng(0).normal(size=(2, 300))
    db.define("wide", file=pd.DataFrame(values, ["P2", "p1"]))
    assert np.array_equal(db.frame("mine", "wide"), values[::-1])


def test_a_set_that_holds_the_target_cannot_be_evaluated(db, tmp_path):
    random = np.random.default_rng(0)
    sequences = ["".join(random.choice(list("ADKLMW"), 30)) for _ in range(30)]
    table = pd.DataFrame({"sequence": sequences, "Tm": random.normal(size=30), "x": 1.5})
    table.rename("p{}".format).to_csv(tmp_path / "all.csv", index_label="id")
    db.load(tmp_path / "all.csv")
    db.define("lab", file=tmp_path / "all.csv")
    with pytest.raises(FoldstoreError, match="named like the target"):
        db.evaluate(target="tm", features="lab")
