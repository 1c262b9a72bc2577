import random
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kinship import as_dict, families, mutant, protein

from foldstore.predictors import aligner
from foldstore.predictors.aligner import align, align_all
from foldstore.predictors.hits import related


@pytest.fixture(params=["exhaustive", "seeded"])
def method(request, monkeypatch):
    monkeypatch.setitem(aligner._TILE, request.param, (2500, 3000))
    monkeypatch.setattr(aligner, "_QUERY_RESIDUES", 1000)
    if request.param == "seeded":
        monkeypatch.setattr(aligner, "EXHAUSTIVE_RESIDUES", 0)


def test_measures_of_a_worked_pair():
    left, right = "WCHWYCFW", "YWCCHWFW"
    hits = align_all(["GGGG" + left + "DD" + right, left + right + "PP"])
    # Six W, four C and two each of H, Y and F, less a gap of two.
    score = 6 * 11 + 4 * 9 + 2 * (8 + 7 + 6) - 13
    assert hits.bits == pytest.approx([(0.267 * score - np.log(0.041)) / np.log(2)])
    assert hits.evalue == pytest.approx([0.041 * 22 * 18 * np.exp(-0.267 * score)], rel=1e-4)
    assert hits.identity == pytest.approx([16 / 18])
    assert hits.peak_identity == pytest.approx([1])
    assert hits.coverage == pytest.approx([16 / 18])


def test_just_the_relatives_are_related(method):
    hits = align_all(families(20, 3))
    wanted = {(3 * f + a, 3 * f + b) for f in range(20) for a, b in ((0, 1), (0, 2), (1, 2))}
    assert set(as_dict(hits[related(hits)])) == wanted


def test_a_hit_does_not_depend_on_company_order_or_workers(method):
    sequences = families(12, 4, 0.6)
    whole = as_dict(align_all(sequences, 1).mirrored())
    rows = random.Random(0).sample(range(48), 30)
    part = as_dict(align_all([sequences[row] for row in rows], 2).mirrored())
    assert len(part) > 20
    assert {(rows[a], rows[b]): value for (a, b), value in part.items()} == {
        pair: value for pair, value in whole.items() if set(pair) <= set(rows)
    }


def test_queries_against_targets_agree_with_all_against_all(method):
    sequences = [*families(8, 3), protein(9), *families(3, 3)]
    queries, targets = np.arange(0, 33, 2), np.arange(1, 33, 2)
    direct = align([sequences[i] for i in queries], [sequences[i] for i in targets])
    assert (direct.identity == 1).any()
    assert as_dict(direct) == as_dict(align_all(sequences).between(queries, targets))


def test_remote_relatives_are_found(method):
    sequences = [each for n in range(30) for each in (protein(n), mutant(protein(n), 0.4, n))]
    hits = align_all(sequences)
    assert set(as_dict(hits[related(hits)])) == {(2 * n, 2 * n + 1) for n in range(30)}


def test_titin_and_its_fragment(method):
    titin = protein(1, 35_000)
    hits = align_all([titin, mutant(titin[5000:12000], 0.7), titin[1950:2050], protein(2)])
    close = hits[related(hits)]
    assert list(as_dict(close)) == [(0, 1), (0, 2)]
    assert close.identity == pytest.approx([0.7, 1], abs=0.01)
    assert close.coverage == pytest.approx([1, 1], abs=0.01)


def test_unknown_residues_are_no_evidence(method):
    hits = align_all(["X" * 90, "X" * 80 + "UOBZJ", protein(1), protein(1).replace("A", "U")])
    assert list(as_dict(hits)) == [(2, 3)]


def test_copies_hit_each_other_unless_they_are_left_out():
    sequences = ["A", protein(1), "A", mutant(protein(1), 0.9), protein(1)]
    assert list(as_dict(align_all(sequences))) == [(0, 2), (1, 3), (1, 4), (3, 4)]
    assert list(as_dict(align_all(sequences, copies=False))) == [(1, 3)]


@given(st.lists(st.text("AWCHX", min_size=1, max_size=40), max_size=8))
def test_short_and_repetitive_sequences(sequences):
    hits = align_all(sequences, 1)
    assert (hits.query < hits.target).all()
    assert ((hits.coverage > 0) & (hits.coverage <= 1)).all()
    assert (hits.identity <= hits.peak_identity).all()


def test_scores_agree_with_blast(program, tmp_path):
    sequences = [protein(1, 200), mutant(protein(1, 200)[:90] + protein(1, 200)[95:], 0.6)]
    for name, sequence in zip("ab", sequences, strict=True):
        (tmp_path / name).write_text(f">{name}\n{sequence}\n")
    command = [program("blastp"), "-query", "a", "-subject", "b", "-comp_based_stats", "0"]
    output = subprocess.check_output([*command, "-outfmt", "6 bitscore pident"], cwd=tmp_path)
    bits, percent = map(float, output.split()[:2])
    hits = align_all(sequences)
    assert hits.bits == pytest.approx([bits], abs=1)
    assert hits.identity == pytest.approx([percent / 100], abs=0.01)


def test_variants_of_a_peptide_are_found(method):
    sequences = [each for n in range(20) for each in (protein(n, 16), mutant(protein(n, 16), 0.88))]
    hits = align_all(sequences)
    assert set(as_dict(hits[related(hits)])) == {(2 * n, 2 * n + 1) for n in range(20)}
