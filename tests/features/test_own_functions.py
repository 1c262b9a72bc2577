"""The decorator and its fingerprints, without a store."""

import os
import pickle
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from foldstore import feature
from foldstore.batch import Batch
from foldstore.errors import FoldstoreError, UsageError
from foldstore.features.custom import OwnSets
from foldstore.tracks import Pssm, SecondaryStructure


def values(own, *sequences):
    return own.compute(Batch(sequences)).values.tolist()


def test_a_function_of_one_protein_stays_callable():
    @feature
    def lysines(sequence):
        return sequence.count("K")

    assert (lysines.columns, values(lysines, "KAK", "A")) == (["value"], [[2], [0]])
    assert lysines("KKK") == 3


@pytest.mark.parametrize("row", [(1, 2), np.array([1, 2]), {"b": 2, "Net charge": 1}])
def test_several_columns(row):
    own = feature(lambda sequence: row, name="pair", columns=["Net charge", "b"])
    assert (own.columns, values(own, "A")) == (["net_charge", "b"], [[1, 2]])


def test_parameters_and_fixed_defaults():
    @feature(columns=lambda k: [f"at{each}" for each in range(k)], shortest=lambda k: k)
    def start(sequence, k=1, scale=(("A", 5), ("C", 7))):
        return [dict(scale)[residue] for residue in sequence[:k]]

    longer = start.configure(k="2")
    assert (start.defaults, str(longer), values(longer, "CA")) == ({"k": 1}, "start:k=2", [[7, 5]])
    assert longer.compute(Batch(["A"])).reasons == {0: "shorter than 2 residues"}


def test_tracks_are_asked_for_by_name():
    @feature(columns=["helix", "squares", "confidence"])
    def mixed(ss, pssm, p_h):
        return ss.count("H"), (pssm**2).max(), p_h.mean()

    scores = np.full((2, 20), 12, np.int8)
    states = [SecondaryStructure("HH", p_h=np.ones(2, np.float32)), SecondaryStructure("HC")]
    batch = Batch.of(["AC", "DE"], states, [Pssm(scores, scores)] * 2)
    assert mixed.inputs == ("pssm", "ss")
    np.testing.assert_equal(mixed.compute(batch).values, [[2, 144, 1], [1, 144, np.nan]])
    np.testing.assert_equal(mixed.compute(batch.select([1])).values, [[1, 144, np.nan]])


def test_a_batch_function_cannot_spoil_the_batch():
    @feature(inputs=["pssm"])
    def wiper(batch):
        batch.pssm.scores[:] = 0
        return batch.lengths

    batch = Batch.of(["AC"], [Pssm(*np.ones((2, 2, 20), np.int8))])
    assert wiper.compute(batch).values.tolist() == [[2]]
    assert batch.pssm.scores.all()


def test_a_protein_that_fails_gets_null_and_the_reason():
    @feature
    def fragile(sequence):
        return None if sequence == "C" else {"A": 1}[sequence[0]] / sequence.count("K")

    matrix = fragile.compute(Batch(["AK", "XK", "A", "C"]))
    assert matrix.values[0] == 1
    assert matrix.reasons == {
        1: "KeyError: 'X'",
        2: "ZeroDivisionError: division by zero",
        3: "not defined for this protein",
    }


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda sequence: (1, 2, 3), "returned 3 values for a protein, but declares 1"),
        (lambda sequence: {"a": 1}, r"returned the keys \['a'\]"),
        (lambda batch: np.zeros((len(batch), 3)), "declares 1 columns"),
        (lambda sequence: sequence, "could not convert string"),
        (lambda sequence: sequence.cuont("A"), "wrong failed with AttributeError"),
    ],
)
def test_a_wrong_width_or_a_bug_stops_the_work(function, message):
    with pytest.raises(FoldstoreError, match=message):
        values(feature(function, name="wrong"), "ACD")


@pytest.mark.parametrize(
    ("function", "declaration", "message"),
    [
        (lambda sequence: 1, {"name": "aac"}, "built-in"),
        (lambda sequence: 1, {"name": "mine_v2"}, "version"),
        (lambda sequence: 1, {}, "cannot be named"),
        (lambda sequence: 1, {"name": "mine", "columns": ["A", "a"]}, "rename"),
        (lambda fold: 1, {"name": "mine"}, "cannot be given 'fold'"),
        (["a", "b"], {}, "by keyword"),
    ],
)
def test_wrong_declarations(function, declaration, message):
    with pytest.raises(UsageError, match=message):
        feature(function, **declaration)


CELL = """
import functools, re
import numpy as np, foldstore

SCALE = {"A": 1.0}
GROUP = {"K", "R", "H"}
WEIGHTS = np.array([1.0, 2.0])
PATTERN = re.compile("N.S")

class Model:
    offset = 10
    def __init__(self): self.slope = 20
    def apply(self, x): return self.slope * x + self.offset + 30

MODEL = Model()

@functools.cache
def helper(residue, power=40):
    return SCALE.get(residue, 50) ** power

def enclosing(shift):
    return lambda: shift

shifted = enclosing(60)
unused = 70

@foldstore.feature(shortest=80)
def mine(sequence, k=90):
    '''Words.'''
    total = sum(helper(each) for each in sequence if each in GROUP)  # A comment.
    return MODEL.apply(total) * WEIGHTS[0] + shifted() + len(PATTERN.findall(sequence))
"""


def revision(cell):
    exec(cell, {"__name__": "__main__"})
    return OwnSets()["mine"].revision


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((str(number), "7") for number in (10, 20, 30, 40, 50, 60, 80, 90)),
        *(('"A": 1.0', '"A": 1.5'), ('"H"', '"D"'), ("2.0]", "3.0]"), ("N.S", "N.T")),
        *(("sum(", "max("), ("if each in", "if each not in")),
    ],
)
def test_a_change_to_the_code_or_to_what_it_uses_is_a_new_revision(old, new):
    assert revision(CELL.replace(old, new)) != revision(CELL)


@pytest.mark.parametrize(
    ("old", "new"),
    [("70", "7"), ("Words", "Others"), ("# A comment.", "\n\n"), ("SCALE =", "\n\nSCALE =")],
)
def test_comments_layout_and_unused_values_are_no_new_revision(old, new):
    assert revision(CELL.replace(old, new)) == revision(CELL)


def test_the_revision_is_the_same_in_another_process():
    script = CELL + "print(mine.revised().revision)"
    variables = {**os.environ, "PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    assert printed.strip() == revision(CELL)


def test_a_set_can_be_sent_to_a_worker_process():
    revision(CELL.replace("@functools.cache", ""))
    sent = OwnSets()["mine"].configure(k=1)
    script = (
        "import pickle, sys; from foldstore.batch import Batch;"
        "print(pickle.load(sys.stdin.buffer).compute(Batch(['K' * 80])).values.tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(sent))
    assert printed.decode().strip() == str(values(sent, "K" * 80))


def test_a_value_changed_later_counts_but_the_functions_own_cache_does_not():
    scale, memo = {"A": 1}, {}

    @feature
    def cached(sequence):
        return memo.setdefault(sequence, scale["A"])

    first = OwnSets()["cached"]
    values(first, "AA", "CC")
    assert memo and OwnSets()["cached"].revision == first.revision
    scale["A"] = 2
    values(first, "DD")
    assert OwnSets()["cached"].revision != first.revision


def test_a_package_offers_sets_by_an_entry_point_and_its_helpers_count(tmp_path, monkeypatch):
    (tmp_path / "lab-1.0.dist-info").mkdir()
    (tmp_path / "lab-1.0.dist-info/METADATA").write_text("Name: lab\nVersion: 1.0\n")
    (tmp_path / "lab-1.0.dist-info/entry_points.txt").write_text(
        "[foldstore.features]\nlab_size = lab_sets:size\nbare = lab_helpers:scale\ngone = nil:x\n"
    )
    (tmp_path / "lab_helpers.py").write_text("FACTOR = 2\ndef scale(x): return FACTOR * x\n")
    source = """
        import foldstore

        @foldstore.feature
        def size(sequence):
            import lab_helpers
            return lab_helpers.scale(len(sequence))
    """
    (tmp_path / "lab_sets.py").write_text(textwrap.dedent(source))
    monkeypatch.syspath_prepend(tmp_path)
    assert "lab_size" in list(OwnSets())
    found = OwnSets()["lab_size"]
    assert (found.name, values(found, "ACD")) == ("lab_size", [[6]])
    assert "lab_helpers.scale" in found.text
    sys.modules["lab_helpers"].FACTOR = 3
    assert OwnSets()["lab_size"].revision != found.revision
    for name, message in {"bare": "must be decorated", "gone": "cannot load nil:x"}.items():
        with pytest.raises(FoldstoreError, match=message):
            OwnSets()[name]


def test_the_names_of_sets_from_outside_the_catalogue_are_kept_free():
    from foldstore.analysis.learning import learned_sets

    for name in ["esm2", *learned_sets()]:
        with pytest.raises(UsageError, match="built-in"):
            feature(lambda sequence: 1, name=name)
