import numpy as np
import pytest

from foldstore import FoldstoreError, feature
from foldstore.features import custom


def column(db, request, **options):
    return db.frame("mine", [request], **options).iloc[:, 0].tolist()


def test_only_what_is_missing_is_computed(db, load):
    seen = []

    @feature
    def size(sequence):
        seen.append(sequence)
        return len(sequence)

    load("p1,ACDK,HHHC,a")
    assert column(db, size) == [4]
    load("p2,KK,EE,b")
    assert column(db, "size") == [4, 2]
    assert seen == ["ACDK", "KK"]
    [(kind, text)] = db.sql("select kind, definition from feature_versions").to_numpy()
    assert kind == "python" and "return len(sequence)" in text


def test_a_changed_function_or_value_gives_a_new_version(db, load):
    load("p1,ACDK,HHHC,a")
    scale = {"K": 1}
    feature(lambda sequence: scale["K"] * sequence.count("K"), name="lys")
    assert column(db, "lys") == [1]
    scale["K"] = 2
    assert column(db, "lys") == [2]
    feature(lambda sequence: 3, name="lys")
    assert [column(db, each) for each in ("lys", "lys@1", "lys@2", "lys@3")] == [[3], [1], [2], [3]]
    with pytest.raises(FoldstoreError, match="no lys@4"):
        column(db, "lys@4")


def test_stored_values_are_read_without_the_code(db, load):
    @feature
    def states(ss, state="H"):
        return ss.count(state)

    load("p1,ACDK,HHHC,a")
    load("p1,ACDK,HHCC,a", source="second")
    requests = [("states", None), ("states", "ss=second"), ("states:state=C", None)]
    assert [column(db, each, source=source) for each, source in requests] == [[3], [2], [1]]
    custom._DECLARED.clear()
    assert [column(db, each, source=source) for each, source in requests] == [[3], [2], [1]]
    load("p2,KK,HH,b")
    np.testing.assert_equal(column(db, "states"), [3, np.nan])


def test_a_failing_function_stores_nothing(db, load):
    load("p1,ACDK,HHHC,a")
    with pytest.raises(FoldstoreError, match="declares 39"):
        column(db, feature(lambda sequence: [1, 2, 3], name="ctd", columns=range(39)))
    assert db.sql("from feature_versions").empty


def test_short_and_identical_sequences_keep_their_rows(db, load):
    load("tiny,AC,CC,a", "one,ACDKXACDK,CCCCCCCCC,a", "twin,ACDKXACDK,CCCCCCCCC,b")
    frame = db.frame("mine", ["moran", "aac"])
    assert frame.isna().sum(axis=1).to_dict() == {"tiny": 24, "one": 0, "twin": 0}
    assert frame.attrs["reasons"] == {"moran_v1": {"tiny": "shorter than 4 standard residues"}}
    assert frame.loc["one", "aac_a"] == frame.loc["twin", "aac_a"] == 0.25


def test_a_function_may_change_its_inputs_and_keeps_its_name_from_queries(db, load):
    load("p1,ACDK,HHHC,a")
    assert column(db, feature(lambda ss: ss.count("H"), name="idea")) == [3]
    assert column(db, feature(lambda sequence: len(sequence), name="idea")) == [4]
    custom._DECLARED.clear()
    assert column(db, "idea") == [4]
    with pytest.raises(FoldstoreError, match="a Python set in this store"):
        db.define("idea", "select protein_id, length from proteins")
