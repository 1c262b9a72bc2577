from dataclasses import replace

import numpy as np
import pytest

from foldstore.batch import Batch
from foldstore.errors import FoldstoreError, UsageError
from foldstore.features.catalogue import builtin_sets
from foldstore.features.contract import feature_set
from foldstore.pipeline import fill
from foldstore.store import matrices

A, B, C = "MKVLAAGIWDE", "GSHMTEYKLVV", "ACDEFGHIKLM"
HELIX, STRAND = "CHHHHHHHHHC", "CEEEECCEEEC"


@pytest.fixture
def db(db, write, ss2):
    fasta = write("all.fa", f">a\n{A}\n>b\n{B}\n>c\n{C}\n")
    db.load(fasta, ss2("a.ss2", A, HELIX), ss2("b.ss2", B, HELIX), dataset="d")
    return db


def table(db, name):
    query = f"select * exclude (protein_id, sequence, length) from proteins join features.{name}"
    return db.sql(f"{query} using (protein_id) order by name").set_index("name")


def test_new_proteins_and_late_inputs_append(db, write, ss2):
    aac, content = db.materialize("d", ["aac", "ss_content"])
    assert (aac.computed, content.computed, content.missing) == (3, 2, 1)
    db.load(write("more.fa", ">d\nWWWW\n"), ss2("c.ss2", C, STRAND), dataset="d")
    aac, content = db.materialize(["aac", "ss_content"], dataset="d")
    assert (aac.computed, aac.version.number) == (1, 1)
    assert (content.computed, content.version.number) == (1, 1)


def test_what_cannot_be_computed_is_null_with_a_reason(db):
    frame = db.frame("d", "ss_content,paac")
    assert list(frame.index) == ["a", "b", "c"]
    assert frame.ss_content_h.isna().tolist() == [False, False, True]
    assert frame.attrs["reasons"]["ss_content__psipred_v1"] == {"c": "no ss from psipred"}
    assert db.sql("select count(*) as n, count(paac_a) as given from features.paac").n[0] == 3


def test_a_replaced_track_makes_the_next_version(db, ss2):
    db.materialize("aac,ss_content")
    before = table(db, "ss_content")
    db.load(ss2("a.ss2", A, STRAND), dataset="d", replace=True)
    assert table(db, "ss_content_v1").equals(before)
    assert table(db, "ss_content").equals(table(db, "ss_content_v2"))
    assert table(db, "ss_content").ss_content_h.tolist() == [0, before.ss_content_h["b"]]
    assert db.frame("d", "ss_content@1").dropna().equals(before)
    assert [each.version.number for each in db.materialize("aac,ss_content")] == [1, 2]


def test_a_replaced_sequence_makes_the_next_version(db, write):
    db.materialize("aac,dpc")
    before = table(db, "dpc")
    db.load(write("new.fa", ">a\nWWWW\n"), dataset="d", replace=True)
    assert table(db, "dpc_v1").equals(before)
    assert table(db, "dpc_v2").dpc_ww.tolist() == [1, 0, 0]
    with pytest.raises(FoldstoreError, match="no row for 1 protein"):
        db.frame("d", "aac@1")
    assert db.check() == []


def test_a_changed_definition_makes_the_next_version(db, monkeypatch):
    before = db.frame("d", "aac")
    aac = builtin_sets()["aac"]
    doubled = replace(aac, revision="new", function=lambda batch: 2 * aac.compute(batch).values)
    monkeypatch.setitem(builtin_sets(), "aac", doubled)
    assert db.frame("d", "aac").equals(2 * before)
    assert db.frame("d", "aac@1").equals(before)


@pytest.mark.parametrize("name", ["aac@2", "aac_v2", "dpc@1"])
def test_an_absent_version_fails(db, name):
    db.materialize("aac")
    with pytest.raises(FoldstoreError, match=name[:3]):
        db.frame("d", name)


def test_the_short_name_stays_with_the_first_default_variant(db, ss2):
    db.load(ss2("a.ss2", A, STRAND), dataset="d", source="other")
    [special] = db.materialize("ss_position:k=5")
    [first] = db.materialize("ss_position")
    before = table(db, "ss_position")
    [other] = db.materialize("ss_position", source="other")
    assert special.version.names == ["ss_position__k5__psipred"]
    assert special.version.columns[0].startswith("ss_position_k5_")
    assert first.version.names == ["ss_position", "ss_position__psipred"]
    assert other.version.names == ["ss_position__other"]
    assert table(db, "ss_position").equals(before)
    assert db.frame("d", "ss_position,ss_position__other").columns.is_unique


@pytest.mark.parametrize("name", ["aac", "ctdd", "dpc"])
def test_sql_and_frames_agree_for_any_workers(db, name, monkeypatch):
    monkeypatch.setattr(fill, "_TASK_RESIDUES", 12)
    monkeypatch.setattr(matrices, "_MANY_VALUES", 20)
    db.materialize(name, workers=3)
    expected = builtin_sets()[name].compute(Batch([A, B, C])).values
    assert np.array_equal(db.frame("d", name), expected)
    assert np.array_equal(table(db, name), expected)


@pytest.mark.parametrize("name", ["ctdd", "dpc", "ss_content"])
def test_a_read_in_pieces_equals_a_plain_one(db, name, write, monkeypatch):
    db.load(write("short.fa", ">short\nX\n"), dataset="d")
    [made] = db.materialize(name)
    monkeypatch.setattr(matrices, "_MANY_VALUES", 0)
    for ids in ([1, 3], [4, 1, 4, 9], [3], [2, 3, 4]):
        with db.store.reading() as connection:
            plain, pieced = (matrices.read_matrix(connection, made.version, ids, n) for n in (0, 3))
        assert np.array_equal(plain.values, pieced.values, equal_nan=True)
        assert plain.reasons == pieced.reasons


def test_work_on_an_input_that_is_replaced_meanwhile_is_done_again(db, ss2, monkeypatch):
    compute = fill._compute

    def interfering(task):
        monkeypatch.setattr(fill, "_compute", compute)
        db.load(ss2("a.ss2", A, STRAND), dataset="d", replace=True)
        return compute(task)

    monkeypatch.setattr(fill, "_compute", interfering)
    assert db.frame("d", "ss_content").ss_content_h["a"] == 0


@pytest.mark.parametrize(
    ("sets", "error", "message"),
    [
        ("aacc", UsageError, "did you mean: .*aac"),
        ("aac:k=2", UsageError, "unknown parameter"),
        ("ss_position:k", UsageError, "cannot read"),
        ("", UsageError, "at least one"),
        ("pssm_summary", FoldstoreError, "derive pssm"),
        ("rsa_mean", FoldstoreError, "foldstore derive ss --dataset d"),
    ],
)
def test_a_bad_request_is_explained(db, sets, error, message):
    with pytest.raises(error, match=message):
        db.materialize(sets)


def test_removing_a_version_leaves_the_others(db, ss2):
    db.materialize("ss_content")
    db.load(ss2("a.ss2", A, STRAND), dataset="d", replace=True)
    latest = table(db, "ss_content")
    db.remove(version="ss_content@1")
    assert table(db, "ss_content").equals(latest)
    db.remove(version="ss_content@2")
    assert db.materialize("ss_content")[0].version.number == 3
    assert db.check() == []


def test_removing_a_dataset_leaves_the_others(db, write):
    db.load(write("two.fa", f">a\n{A}\n"), dataset="two")
    db.remove(dataset="d")
    assert list(db.sql("from proteins").name) == ["a"]
    assert db.check() == []


def test_a_query_is_not_answered_from_another_source_than_the_datasets(db, ss2):
    db.materialize("ss_content")
    db.define("helix", "select protein_id, ss_content_h as share from features.ss_content")
    db.load(ss2("a.ss2", A, STRAND), dataset="two", source="other")
    with pytest.raises(FoldstoreError, match="--source ss=psipred"):
        db.frame("two", "helix")
    assert db.frame("two", "helix", source="psipred").helix_share["a"] > 0


def test_an_import_leaves_the_rows_of_other_datasets(db, write):
    db.define("lab", file=write("one.csv", "id,x\na,1\nb,2\n"), dataset="d")
    db.load(write("two.fa", f">b\n{B}\n>new\nWWW\n"), dataset="two")
    db.define("lab", file=write("two.csv", "id,x\nnew,3\n"), dataset="two")
    assert db.frame("d", "lab").lab_x.dropna().to_dict() == {"a": 1, "b": 2}


def test_wide_sets_have_null_in_sql_too(db, write):
    db.load(write("one.fa", ">short\nM\n"), dataset="d")
    db.materialize("dpc")
    header, cells = ",".join(f"x{i}" for i in range(300)), ",0.1" * 299
    db.define("lab", file=write("lab.csv", f"id,{header}\na,{cells}\nb,2{cells}\n"))
    query = "select count(*), count(dpc_aa), count(lab_x0), max(lab_x1) from features.dpc left join"
    assert db.sql(f"{query} features.lab using (protein_id)").iloc[0].tolist() == [4, 3, 1, 0.1]


def test_a_wide_set_refuses_what_single_precision_cannot_hold():
    wide = feature_set([f"c{i}" for i in range(300)], name="huge")(lambda _: [[1e60] * 300])
    with pytest.raises(FoldstoreError, match="single precision"):
        wide.compute(Batch([A]))
