"""How records meet each other and the store, whatever their format."""

from concurrent.futures import Future

import pytest

from foldstore.demo.simulate import write_dataset
from foldstore.errors import FoldstoreError
from foldstore.pipeline import processes, reading, spool

A, B = "MKVLAAGIWDE", "GSHMTEYKLVV"
HELIX, STRAND = "CHHHHHHHHHC", "CEEEECCEEEC"
CLA = "d1abca_\t1abc\tA:\ta.1.1.2\t1\tcl=1,cf=2,sf=3,fa=4,dm=5,sp=6,px=1\n"
EVERYTHING = """select dataset, name, sequence, split, class, fold, source, ss3
    from members join proteins using (protein_id) left join secondary_structure using (protein_id)
    order by all"""


def rows(db, query):
    return [tuple(row) for row in db.sql(query).astype(object).fillna("").to_numpy()]


def states(db):
    return dict(
        rows(db, "select name, ss3 from proteins join secondary_structure using (protein_id)")
    )


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "files"
    write_dataset(folder)
    return folder


def test_loading_twice_changes_nothing(db, simulated):
    db.load(simulated)
    db.materialize("aac,ss_content")
    before = db.status()
    again = db.load(simulated, replace=True)
    assert {outcome for _, outcome in again.counts} <= {"unchanged", "read"}
    assert (db.status().coverage, db.status().features) == (before.coverage, before.features)
    assert db.check() == []


@pytest.mark.parametrize("forking", [True, False])
def test_chunks_processes_and_order_do_not_matter(db, simulated, tmp_path, monkeypatch, forking):
    monkeypatch.setattr(processes, "can_fork", lambda: forking)
    db.load(simulated, workers=1)
    other = type(db)(tmp_path / "other.duckdb")
    monkeypatch.setattr(spool, "CHUNK_BYTES", 300_000)
    monkeypatch.setattr(spool, "_CHUNKS_IN_MEMORY", 1)
    monkeypatch.setattr(reading, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(Future, "done", lambda future: future.exception() is None)
    for part in ("structures", "pssm", "sequences.fa", "psipred"):
        paths = [simulated / "dir.cla.txt", simulated / part]
        assert not other.load(paths, workers=2).rejects
    assert rows(other, EVERYTHING) == rows(db, EVERYTHING)
    sets = "torsion_content,pssm_summary"
    assert other.frame(None, sets).sort_index().equals(db.frame(None, sets).sort_index())
    assert len(other.sql("from proteins")) == len(db.sql("from proteins"))


def test_a_contradiction_is_refused_and_the_rest_loaded(db, write):
    db.load(write("a.fa", f">a\n{A}\n"))
    result = db.load(write("b.fa", f">a\n{A[:4]}W{A[5:]}\n>b\n{B}\n"))
    [(file, record, reason)] = rows(db, "from rejects")
    assert result.rejects == [(file, record, reason)]
    assert file.endswith("b.fa") and record == "line 1 (a)" and "residue 5" in reason
    assert rows(db, "select name, sequence from proteins order by 1") == [("a", A), ("b", B)]


def test_replace_takes_the_new_sequence_and_keeps_the_labels(db, write, ss2):
    db.load(
        write("a.csv", f"id,sequence,class,split,tm\na,{A},b,test,50\n"), ss2("a.ss2", A, HELIX)
    )
    new = write("a.fa", f">a\n{B}\n")
    assert db.load(new).rejects
    assert not db.load(new, replace=True).rejects
    assert rows(db, EVERYTHING) == [("default", "a", B, "test", "b", "", "", "")]
    assert rows(db, "select name, value from attributes") == [("tm", "50")]
    assert rows(db, "from rejects") == []
    assert db.check() == []


def test_replace_does_not_choose_between_records_of_one_load(db, write):
    twice = write("a.fa", f">a\n{A}\n>a\n{B}\n")
    for _ in range(2):
        assert len(db.load(twice, replace=True).rejects) == 1
        assert rows(db, "select sequence from proteins") == [(A,)]


def test_strict_loads_all_or_nothing(db, write, ss2):
    db.load(write("a.fa", f">a\n{A}\n"))
    with pytest.raises(FoldstoreError, match="nothing was loaded"):
        db.load(write("b.fa", f">b\n{B}\n"), ss2("a.ss2", B, HELIX), strict=True)
    assert rows(db, "select name from proteins") == [("a",)]
    assert len(rows(db, "from rejects")) == 1


def test_a_record_goes_in_whole_or_not_at_all(db, write):
    db.load(write("a.csv", f"id,sequence,class\na,{A},a\n"))
    assert db.load(write("b.csv", "id,class,tm,split\na,b,50,test\n")).rejects
    assert rows(db, "select class, split from members") == [("a", "")]
    assert rows(db, "from attributes") == []


def test_one_name_may_be_two_proteins_in_two_datasets(db, write):
    db.load(write("a.csv", f"id,sequence,class\nx,{A},a\ny,{B},a\n"), dataset="one")
    db.load(write("b.csv", f"id,sequence,class\nx,{B},c\ny,{B},b\n"), dataset="two")
    assert len(rows(db, "from proteins")) == 3
    assert list(db.members("one")["class"]) == ["a", "a"]
    assert list(db.members("TWO")["class"]) == ["c", "b"]


def test_a_protein_may_be_in_both_splits(db, write):
    for split in ("train", "test", "test"):
        db.load(write("a.fa", f">a\n{A}\n"), split=split)
    assert list(db.members().split) == ["train", "test"]
    assert list(db.frame(None, "aac").index) == ["a", "a"]


def test_tracks_match_by_name_then_by_sequence(db, write, ss2):
    fasta = write("all.fa", f">sp|P12345|ONE\n{A}\n>two\n{A}\n>three\n{A}\n")
    files = [ss2("0.ss2", A, HELIX), ss2("p12345.ss2", A, STRAND), ss2("new.ss2", B, STRAND)]
    assert not db.load(*files, fasta).rejects
    assert states(db) == {"sp|P12345|ONE": STRAND, "two": HELIX, "three": HELIX, "new": STRAND}


def test_identical_sequences_keep_every_name(db, ss2):
    db.load(ss2("a.ss2", A, HELIX), ss2("b.ss2", A, HELIX))
    assert states(db) == {"a": HELIX, "b": HELIX}


def test_a_track_of_another_sequence_is_refused(db, write, ss2):
    [(_, _, reason)] = db.load(
        write("a.fa", f">a\n{A}\n"), ss2("a.ss2", A[:-1] + "W", HELIX)
    ).rejects
    assert "11" in reason
    assert states(db) == {}


def test_a_later_sequence_file_names_the_protein_that_a_track_brought(db, write, ss2):
    db.load(ss2("P12345.ss2", A, HELIX))
    db.load(write("a.fa", f">sp|P12345|ONE\n{A}\n"))
    assert states(db) == {"sp|P12345|ONE": HELIX}


def test_chains_that_differ_only_in_case_stay_apart(db, write):
    db.load(write("a.fa", f">1abc_A\n{A}\n>1abc_a\n{A}\n"))
    assert list(db.members().index) == ["1abc_A", "1abc_a"]
    [(_, _, reason)] = db.load(write("a.csv", "id,class\n1ABC_A,a\n")).rejects
    assert "ambiguous" in reason


@pytest.mark.parametrize("order", [1, -1])
def test_a_classification_labels_proteins_before_or_after_them(db, write, order):
    for file in [write("dir.cla.txt", CLA), write("a.fa", f">d1abca_\n{A}\n>x\n{B}\n")][::order]:
        db.load(file, **({"source": "scop-1"} if "cla" in file.name else {"dataset": "mine"}))
    assert rows(db, "select dataset, family from members order by 2 nulls first") == [
        ("mine", ""),
        ("mine", "a.1.1.2"),
    ]


def test_a_dataset_keeps_its_first_source(db, write, ss2):
    db.load(ss2("first/a.ss2", A, HELIX), dataset="one")
    db.load(ss2("second/a.ss2", A, STRAND), dataset="two", source="other")
    db.load(ss2("second/a.ss2", A, STRAND), dataset="one", source="other")
    assert db.frame("one", "ss_content").ss_content_e["a"] == 0
    assert db.frame("one", "ss_content", source="ss=Other").ss_content_h["a"] == 0
    assert db.frame("two", "ss_content").ss_content_h["a"] == 0


def test_the_command_reports_rejects_and_skipped_files(cli, write, tmp_path):
    write("in/a.fa", f">a\n{A}\n>bad\nMK!V\n")
    write("in/README", "About these files.\n")
    result = cli("load", "in", status=1)
    assert "1 new" in result.stdout and "skipped: 1" in result.stdout
    assert "bad" in result.stderr
    assert "no such file" in cli("load", "absent.fa", status=1).stderr
    assert "train or test" in cli("load", "in", "--split", "dev", status=2).stderr
    assert "1 new" in cli("load", "-", "--dataset", "piped", input=f">b\n{B}\n").stdout


def test_a_prediction_that_came_first_reaches_a_protein_of_its_sequence(db, write, ss2):
    db.load(ss2("job1.ss2", A, HELIX))
    db.load(write("a.fa", f">a\n{A}\n>b\n{A}\n"))
    assert states(db) == {"job1": HELIX, "a": HELIX, "b": HELIX}


def test_replace_moves_a_protein_to_one_split(db, write):
    file = write("a.fa", f">a\n{A}\n")
    db.load(file, split="train")
    assert "1 now in both splits" in str(db.load(file, split="test"))
    db.load(file, split="test", replace=True)
    assert list(db.members().split) == ["test"]


def test_a_classification_gives_way_only_to_labels_that_cover_as_much(db, write):
    db.load(write("first.txt", CLA.replace("a.1.1.2", "g.1.1.1")), source="first")
    db.load(
        write("dir.cla.txt", CLA + CLA.replace("d1abca_", "d1abcb_")), dataset="d", source="own"
    )
    db.load(write("a.fa", f">d1abca_\n{A}\n>d1abcb_\n{B}\n"), dataset="d")
    assert "stays own" in str(db.load(write("one.csv", "id,class\nd1abca_,b\n"), dataset="d"))
    assert list(db.members("d")["class"]) == ["a", "a"]
    assert "is now d" in str(db.load(write("two.csv", "id,class\nd1abcb_,c\n"), dataset="d"))
    assert list(db.members("d")["class"]) == ["b", "c"]


def test_a_removed_dataset_does_not_contradict_a_later_one(db, write, ss2):
    db.load(write("a.csv", f"id,sequence,class\na,{A},a\n"), ss2("a.ss2", A, HELIX))
    db.materialize("ss_content")
    db.remove(dataset="default")
    assert not db.load(
        write("a.csv", f"id,sequence,class\na,{A},b\n"), ss2("a.ss2", A, STRAND)
    ).rejects
    assert db.frame(None, "ss_content").ss_content_h["a"] == 0
    assert db.check() == []


@pytest.mark.parametrize("replace", [False, True])
def test_two_datasets_keep_their_own_runs_of_one_program(db, ss2, replace):
    db.load(ss2("first/a.ss2", A, HELIX), dataset="one")
    files = [ss2("second/0.ss2", B, STRAND), ss2("second/a.ss2", A, STRAND)]
    account = db.load(files, dataset="two", replace=replace)
    assert not account.rejects and account.counts["ss from psipred-two", "new"] == 2
    assert db.load(files, dataset="two").counts == {("ss from psipred-two", "unchanged"): 2}
    assert db.frame("one", "ss_content").ss_content_e.tolist() == [0]
    assert db.frame("two", "ss_content").ss_content_h.tolist() == [0, 0]


def test_a_table_may_hold_torsions(db, write):
    lines = ["id,sequence,phi,psi", "a,MKV,NA -60 300,140 -45.5 360", "b,MKV,1 2,3 4", ""]
    [(_, _, reason)] = db.load(write("a.csv", "\n".join(lines))).rejects
    assert "each of 3 residues" in reason
    assert rows(db, "select phi, psi from residues") == [("", 140), (-60, -45.5), (-60, "")]


def scheme_rows(db):
    query = "select source, scheme, name, class, fold from labels join proteins using (protein_id)"
    return rows(db, f"{query} order by all")


def test_each_scheme_of_labels_is_a_source_of_its_own(db, write):
    db.load(write("a.csv", f"id,sequence,class\np1,{A},all-alpha\n"), dataset="d")
    cath = write("b.csv", f"id,sequence,class\np1,{A},Mainly Alpha\np2,{B},Mainly Alpha\n")
    own = write("c.csv", "id,sequence,class\np3,MKV,1\n")
    for _ in range(2):
        loaded = db.load(cath, own, dataset="d")
        assert not loaded.rejects
        assert "kept as source d-cath" in str(loaded)
        assert scheme_rows(db) == [
            ("d", "scop", "p1", "a", ""),
            ("d-cath", "cath", "p1", "1", ""),
            ("d-cath", "cath", "p2", "1", ""),
            ("d-custom", "custom", "p3", "1", ""),
        ]
    assert db.members()["class"].fillna("").tolist() == ["a", "", ""]


@pytest.mark.parametrize("order", [1, -1])
def test_own_fold_names_may_stand_below_scops_classes_but_not_beside_its_folds(db, write, order):
    classes = write("a.csv", f"id,sequence,class\np1,{A},c\n")
    for file in [classes, write("b.csv", f"id,sequence,fold\np1,{A},barrel\n")][::order]:
        db.load(file, dataset="d")
    db.load(write("c.csv", f"id,sequence,class,fold\np2,{B},a,globin\np3,MKV,b,\n"), dataset="d")
    db.load(write("d.fa", ">p4 c.1.1.1\nMKW\n"), dataset="d")
    assert scheme_rows(db) == [
        ("d", "scop", "p1", "c", "barrel"),
        ("d", "scop", "p2", "a", "globin"),
        ("d", "scop", "p3", "b", ""),
        ("d-scop", "scop", "p4", "c", "c.1"),
    ]


def test_a_source_takes_the_scheme_of_most_rows(db, write):
    db.load(write("a.csv", "id,sequence,fold\np1,MK,unknown\np2,MV,a.1\np3,MW,b.1\n"))
    assert db.members()["fold"].fillna("").tolist() == ["", "a.1", "b.1"]


def test_labels_that_are_all_replaced_may_change_their_scheme(db, write):
    db.load(write("a.csv", f"id,sequence,class\np1,{A},a\np2,{B},b\n"))
    db.load(write("b.csv", "id,class\np1,large\n"), replace=True)
    assert db.members()["class"].tolist() == ["a", "b"]
    db.load(write("c.csv", "id,class\np1,large\np2,small\n"), replace=True)
    assert db.members()["class"].tolist() == ["large", "small"]
    db.load(write("d.csv", "id,class\np1,a\n"), replace=True)
    assert db.members()["class"].tolist() == ["large", "small"]


def test_a_named_source_keeps_to_one_scheme(db, write):
    cath = "1abcA00     1    10   490    10     1     1     1     1     1   153 1.000\n"
    db.load(write("dir.cla", CLA), source="x")
    db.load(write("cath.txt", cath), write("a.csv", "id,sequence,class\np,MK,big\n"), source="x")
    query = "select source, scheme from classifications union select source, scheme from labels"
    assert sorted(rows(db, query)) == [("x", "scop"), ("x-cath", "cath"), ("x-custom", "custom")]


@pytest.mark.parametrize(
    ("columns", "source", "predicted", "observed"),
    [
        ("psipred,dssp", None, "psipred", "dssp"),
        ("PSIPRED,dssp8", None, "psipred", "dssp"),
        ("ss,ss_dssp", None, "default", "dssp"),
        ("predicted ss,observed ss", None, "default", "observed"),
        ("psipred,dssp", "lab", "lab", "lab-dssp"),
    ],
)
def test_two_columns_of_states_are_two_sources(db, write, columns, source, predicted, observed):
    table = write("t.csv", f"id,sequence,{columns}\np1,MKV,HHC,EEC\np2,MKW,,CCC\np3,MKY,HHH,C\n")
    loaded = db.load(table, source=source)
    assert (len(loaded.rejects), loaded.counts["proteins", "unchanged"]) == (1, 0)
    query = "select source, observed, ss3 from secondary_structure order by protein_id, observed"
    assert rows(db, query) == [
        (predicted, False, "HHC"),
        (observed, True, "EEC"),
        (observed, True, "CCC"),
    ]
    assert rows(db, "select source from sources") == [(predicted,)]
    assert db.sql("from attributes").empty


def test_both_columns_of_states_must_fit_a_protein_that_is_only_named(db, write):
    db.load(write("a.fa", ">p1\nMKV\n"))
    assert "2 residues" in db.load(write("t.csv", "id,psipred,dssp\np1,HHC,EE\n")).rejects[0][2]
    assert states(db) == {}


def test_a_tables_angles_go_with_its_observed_states(db, write):
    db.load(write("t.csv", "id,sequence,psipred,dssp,phi,psi\np1,MK,HH,EE,1 2,3 4\n"))
    query = "select source, observed from tracks where kind = 'torsions'"
    assert rows(db, query) == [("dssp", True)]


@pytest.mark.parametrize("replace", [False, True])
def test_a_prediction_that_is_cut_short_takes_nothing_away(db, ss2, write, replace):
    db.load(ss2("a.ss2", A, HELIX))
    [(*_, reason)] = db.load(ss2("a.ss2", A[:6], HELIX[:6]), replace=replace).rejects
    assert "this file is probably cut short" in reason
    assert rows(db, "select ss3 from secondary_structure") == [(HELIX,)]
    trimmed = db.load(write("a.fa", f">a\n{A[:6]}\n"), replace=True)
    assert "lost its earlier per-residue data" in repr(trimmed)
