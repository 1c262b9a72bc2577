import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from kinship import as_dict, families, load_table, mutant, protein

from foldstore.analysis.homology import homology_groups, near_copies
from foldstore.pipeline import hits as pipeline
from foldstore.pipeline.hits import hits_among, links_among
from foldstore.predictors import aligner
from foldstore.predictors.aligner import align_all
from foldstore.predictors.pairwise import Targets

SEQUENCES = families(10, 3)


@pytest.fixture
def tried(monkeypatch):
    """The number of targets of each query that is aligned."""
    numbers, real = [], Targets.align

    def counting(self, query, chosen, limit):
        numbers.append(len(chosen))
        return real(self, query, chosen, limit)

    monkeypatch.setattr(Targets, "align", counting)
    return numbers


def load(db, folder, sequences, dataset="mine"):
    load_table(db, folder, [(f"{dataset}{n}", each) for n, each in enumerate(sequences)], dataset)
    return db.sql("from members where dataset = ? order by 2", [dataset])["protein_id"].tolist()


def test_only_what_is_missing_is_computed(db, tmp_path, tried):
    first, second = load(db, tmp_path, SEQUENCES[::2]), load(db, tmp_path, SEQUENCES[1::2], "b")
    copies = load(db, tmp_path, SEQUENCES[:4], "c")
    for ids, pairs in ((first, 105), (second, 105), (first[3:9], 0), (first + second, 225)):
        hits_among(db.store, ids)
        assert sum(tried) == pairs
        tried.clear()
    stored = hits_among(db.store, second + copies + first + first[:1])
    assert not tried
    sequences = SEQUENCES[1::2] + SEQUENCES[:4] + SEQUENCES[::2] + SEQUENCES[:1]
    assert as_dict(stored) == as_dict(align_all(sequences))
    assert db.check() == []


def test_an_interrupted_search_resumes(db, tmp_path, tried, monkeypatch):
    ids, real = load(db, tmp_path, SEQUENCES), aligner.align_tile

    def failing(task):
        if task.ours.start > 15:
            raise KeyboardInterrupt
        return real(task)

    monkeypatch.setitem(aligner._TILE, "exhaustive", (500, 700))
    monkeypatch.setattr(pipeline, "_SECONDS_BETWEEN_COMMITS", 0)
    monkeypatch.setattr(aligner, "align_tile", failing)
    with pytest.raises(KeyboardInterrupt):
        hits_among(db.store, ids, 1)
    monkeypatch.setattr(aligner, "align_tile", real)
    resumed = hits_among(db.store, ids, 1)
    assert sum(tried) == 30 * 29 / 2
    assert as_dict(resumed) == as_dict(align_all(SEQUENCES))


def test_the_view_has_each_pair_from_both_sides(db, tmp_path):
    sequences = [*SEQUENCES, SEQUENCES[0]]
    ids = load(db, tmp_path, sequences)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        pairs = db.derive("hits", "mine", executor=executor)
    expected = as_dict(align_all(sequences).mirrored())
    assert 2 * pairs == len(expected)
    view = db.sql("select query_id, target_id, bits, evalue, identity, coverage from hits")
    assert len(view) == len(expected)
    for query, target, *measures in view.itertuples(index=False):
        assert measures == pytest.approx(
            expected[ids.index(query), ids.index(target)], rel=1e-6, abs=0
        )


def test_imported_hits_add_to_the_check_and_never_replace_it(db, tmp_path):
    sequences = [*SEQUENCES[:2], protein(50), protein(51), protein(52)]
    ids = load(db, tmp_path, sequences)
    table = tmp_path / "search.m8"
    table.write_text(
        "mine2\tmine2\t100\t120\t0\t0\t1\t120\t1\t120\t1e-80\t250\n"
        "mine2\tMINE3\t45.0\t100\t55\t0\t1\t100\t11\t110\t1e-20\t90\n"
        "mine2\tstranger\t45.0\t100\t55\t0\t1\t100\t11\t110\t1e-20\t90\n"
        "mine2\tmine4\t45.0\t300\t55\t0\t1\t300\t11\t310\t1e-20\t90\n"
    )
    for _ in range(2):
        assert len(db.load(table, dataset="mine", source="blast").rejects) == 2
    assert db.sql("select source, evalue from hits").to_numpy().tolist() == [["blast", 1e-20]]
    reasons = " ".join(db.sql("from rejects")["reason"])
    assert "no protein named stranger" in reasons
    assert "has only 120" in reasons
    groups = homology_groups(sequences, hits_among(db.store, ids, imported=["mine"]))
    assert groups[0] == groups[1] != groups[2] == groups[3] != groups[4]
    assert len(set(homology_groups(sequences, hits_among(db.store, ids)))) == 4
    assert db.create_dataset("child", "mine", max_identity=40).kept == 3


def test_a_mutational_scan_is_not_aligned_pair_by_pair(db, tmp_path, tried):
    scan = [mutant(protein(1), 0.98, n) for n in range(600)]
    sequences = [*scan, protein(1), mutant(protein(1), 0.5) + "A", protein(2)]
    links = links_among(db.store, load(db, tmp_path, sequences))
    groups = homology_groups(sequences, links)
    assert len(set(groups[:-1])) == 1
    assert groups[-1] != groups[0]
    found = near_copies(sequences, links, [0] * 601 + [1, 1])
    assert found.similar.tolist() == [True] * 602 + [False]
    assert not found.identical.any()
    assert db.create_dataset("thin", "mine", max_identity=70).kept == 3
    assert sum(tried) < 100


def fragments(number):
    """A family whose members differ in length, so that none can stand in for the others."""
    return [mutant(protein(1), 0.9, n)[n % 7 : 120 - n % 11] for n in range(number)]


@pytest.mark.parametrize("most_exhaustive", [10**9, 0])
def test_a_large_family_is_linked_by_few_pairs(db, tmp_path, tried, monkeypatch, most_exhaustive):
    monkeypatch.setattr(aligner, "LINKS", 0)
    monkeypatch.setattr(aligner, "EXHAUSTIVE_RESIDUES", most_exhaustive)
    # The last is a relative of one member only, by that member's own tail.
    sequences = [*fragments(300), protein(1) + protein(2, 60), protein(3), protein(2, 60)]
    links = links_among(db.store, load(db, tmp_path, sequences))
    groups = homology_groups(sequences, links)
    assert np.flatnonzero(groups != groups[0]).tolist() == [301]
    assert sum(tried) < 300 * 299 / 2 / 10
    assert near_copies(sequences, links, np.arange(303) % 10).similar[:300].mean() > 0.99


def test_spared_pairs_are_aligned_when_they_are_needed(db, tmp_path, tried, monkeypatch):
    monkeypatch.setattr(aligner, "LINKS", 0)
    sequences = fragments(40)
    ids = load(db, tmp_path, sequences)
    assert len(links_among(db.store, ids)) < 200
    tried.clear()
    links_among(db.store, ids)
    assert not tried
    assert len(set(homology_groups(sequences[::9], links_among(db.store, ids[::9])))) == 1
    assert as_dict(hits_among(db.store, ids)) == as_dict(align_all(sequences))


def test_alignments_go_with_the_last_protein_of_their_sequence(db, tmp_path, monkeypatch):
    monkeypatch.setattr(aligner, "LINKS", 0)
    sequences = fragments(40)
    kept = load(db, tmp_path, sequences[::9], "kept")
    links_among(db.store, load(db, tmp_path, sequences))
    db.remove(dataset="mine")
    assert len(set(homology_groups(sequences[::9], links_among(db.store, kept)))) == 1
    assert db.sql("select distinct query_key from _store.alignments").size == 5
    db.remove(dataset="kept")
    assert db.sql("from _store.alignments").empty
    assert db.sql("from _store.searches").empty
