from dataclasses import replace

import numpy as np
import pytest

from foldstore.analysis.learning import Queries, Training, find_learned
from foldstore.batch import Batch
from foldstore.errors import FoldstoreError, UsageError
from foldstore.predictors.hits import Hits
from foldstore.tracks import AMINO_ACIDS, Torsions

HELIX, STRAND, OTHER = (-60, -45), (-120, 130), (60, 40)


def training(sequences, labels=None, groups=None, hits=None, angles=None):
    return Training(
        Batch(sequences),
        np.array(labels or ["a"] * len(sequences), object),
        np.array(groups or range(len(sequences))),
        hits or Hits.empty(),
        {"torsions": angles} if angles else {},
        seed=0,
    )


def hits_of(*rows):
    query, target, evalue = map(np.array, zip(*rows, strict=True))
    half = np.full(len(rows), 0.5, np.float32)
    return Hits(query, target, -np.log2(evalue + 1e-300), evalue, half, half, half)


def around(middle):
    """The angles of a tripeptide."""
    phi, psi = middle
    return Torsions(np.float32([np.nan, phi, 0]), np.float32([0, psi, np.nan]))


def describe(learned, *sequences):
    return learned.describe(Queries(Batch(sequences), None))


def test_neighbours_put_each_hit_in_its_rank_and_label():
    learned = find_learned("neighbours:k=2").fit(training(["A", "C", "D"], ["x", "y", "y"]))
    hits = hits_of((0, 0, 1e-3), (0, 1, 1e-9), (0, 2, 1e-2), (2, 0, 0.0))
    values = learned.describe(Queries(Batch(["E", "F", "G"]), hits))
    assert learned.columns == ["1_x", "1_y", "2_x", "2_y"]
    assert values == pytest.approx(np.log([[1, 10, 4, 1], [1, 1, 1, 1], [301, 1, 1, 1]]))


def test_neighbours_as_p_values():
    learned = find_learned("neighbours:k=1:score=p").fit(training(["A", "C"], ["x", "y"]))
    values = learned.describe(Queries(Batch(["E"]), hits_of((0, 1, 0.01))))
    assert values[0] == pytest.approx([0, 1 - np.exp(-0.02)])


def test_a_training_protein_has_no_neighbour_in_its_own_group():
    hits = hits_of((0, 1, 1e-30), (0, 2, 1e-4)).mirrored()
    side = training(["A", "C", "D"], ["x", "x", "y"], [7, 7, 8], hits)
    values = find_learned("neighbours:k=1").fit(side).values
    assert (values > 0).tolist() == [[False, True], [False, False], [True, False]]


def test_library_entries_by_each_reading():
    # The arithmetic mean of psi is 36, and the circular one 166.
    angles = [around((-100, psi)) for psi in (150, 130, -170)]
    library = Batch.of(["ACD"] * 3, angles)
    side = replace(training(["ACD"]), reference=library)
    expected = {"shares": [0, 2 / 3, 1 / 3], "circular": [0, 1, 0], "arithmetic": [0, 0, 1]}
    for entry, shares in expected.items():
        learned = find_learned(f"tripeptide_content:entry={entry}").fit(side)
        assert learned.values[0] == pytest.approx(shares)


def test_library_passes_over_what_it_does_not_know():
    side = training(["ACD", "CDE", "WWW"], angles=[around(HELIX), around(STRAND), around(OTHER)])
    values = describe(find_learned("tripeptide_content").fit(side), "ACDE", "ACDXEKL", "AC", "KLM")
    assert values == pytest.approx(np.array([[1.5, 1.5, 0], [3, 0, 0], [1, 1, 1], [1, 1, 1]]) / 3)


def test_a_training_protein_is_described_without_its_own_angles():
    side = training(["ACD", "WWW"], angles=[around(HELIX), around(STRAND)])
    learned = find_learned("tripeptide_content").fit(side)
    assert learned.values.tolist() == [[0, 1, 0], [1, 0, 0]]
    assert describe(learned, "ACD").tolist() == [[1, 0, 0]]


def test_library_counts_a_repeated_protein_once():
    angles = [around(HELIX), around(HELIX), around(STRAND)]
    learned = find_learned("tripeptide_content").fit(training(["ACD", "ACD", "WWW"], angles=angles))
    assert describe(learned, "KLM").tolist() == [[0.5, 0.5, 0]]


def test_library_without_angles_says_what_to_load():
    with pytest.raises(FoldstoreError, match="library=DATASET"):
        find_learned("tripeptide_content").fit(training(["ACD"]))


def planted(random, motif):
    letters = "".join(random.choice(list(AMINO_ACIDS), 40))
    place = random.integers(40)
    return letters[:place] + motif + letters[place:]


def test_motifs_find_what_was_planted(program):
    program("glam2")
    random, words = np.random.default_rng(0), {"x": "WHCMYWHCFY", "y": "PDGNKPDGEK"}
    labels = ["x", "y"] * 6
    side = training([planted(random, words[label]) for label in labels], labels)
    learned = find_learned("motifs:runs=3:patience=300").fit(side)
    assert learned.columns == ["x_1", "x_2", "x_3", "y_1", "y_2", "y_3"]
    new = describe(learned, planted(random, words["x"]), planted(random, words["y"]), "XXXX", "A")
    assert np.isfinite(new).all()
    assert min(new[0, 0], new[1, 3]) > 15 > max(new[0, 3], new[1, 0])


def test_motifs_do_not_favour_the_proteins_they_came_from(program):
    program("glam2")
    random = np.random.default_rng(0)
    side = training([planted(random, "") for _ in range(7)], ["x"] * 6 + ["y"])
    omitted, kept = (
        find_learned(f"motifs:runs=3:patience=100:own={own}").fit(side).values
        for own in ("omit", "keep")
    )
    assert omitted[:6, 0].mean() < kept[:6, 0].mean() - 5
    assert omitted[6, 3:].tolist() == [0, 0, 0]
    assert (omitted[:6, 3:] == kept[:6, 3:]).all()


def test_motifs_without_the_program_say_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(FoldstoreError, match="apt install glam2"):
        find_learned("motifs").fit(training(["ACD"]))


@pytest.mark.parametrize(
    "name",
    [
        "motifs:runs=2",
        "motifs:own=x",
        "neighbours:k=0",
        "neighbours:score=e",
        "tripeptide_content:entry=x",
    ],
)
def test_parameters_out_of_range(name):
    with pytest.raises(UsageError, match=name.partition("=")[0]):
        find_learned(name).fit(training(["ACD"]))
