"""How well a protein matches the sequence motifs of each label."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from foldstore.analysis.learned.glam2 import Motif, find_motifs, require_glam2
from foldstore.analysis.learning import Learned, Training, learned_set
from foldstore.errors import FoldstoreError
from foldstore.features.contract import check_choice, check_range
from foldstore.pipeline.workers import Workers

PER_LABEL = 3
MOST_LABELS = 200
PARTS = 16


@learned_set(costly=True, needs_classes=True)
def motifs(training: Training, runs: int = 10, patience: int = 2_000, own: str = "omit") -> Learned:
    """A protein's scores against the three best gapped motifs of each label.

    Formula: GLAM2 searches each label's training sequences `runs` times, and ends a search after
    `patience` steps without a gain. A column is glam2scan's best score, in bits, for one motif.
    Source: Li, Wu and Chen, J. Biomedical Science and Engineering 6:1161 (2013).
    Departure: a training protein is scored with itself, and in a grouped run its group, taken out
    of the motif's alignment, or it would match far better than any new protein; own=keep leaves
    it in. Some bias remains, as the search saw it, and can make a model worse; test proteins have
    no part in the search. GLAM2's own patience is 10,000.
    Needs the program glam2, and at most 200 labels. Unknown residues match nothing.
    """
    check_range("motifs:runs", runs, PER_LABEL, 1_000)
    check_range("motifs:patience", patience, 1, 1_000_000)
    check_choice("motifs:own", own, ("omit", "keep"))
    require_glam2()
    labels = np.unique(training.labels)
    if len(labels) > MOST_LABELS:
        raise FoldstoreError(
            f"motifs takes at most {MOST_LABELS} labels, and this run has {len(labels):,}; "
            "keep the common ones with `foldstore dataset create --min-per-label`"
        )
    sequences = np.array(training.batch.sequences, object)

    def learn(label: str) -> list[tuple[Motif, NDArray[np.float64]]]:
        rows = np.flatnonzero(training.labels == label)
        best = find_motifs(frozenset(sequences[rows]), runs, patience, training.seed)[:PER_LABEL]
        parts = _parts(rows, training.groups) if own == "omit" else []
        return [(motif, _held_out_scores(motif, sequences, parts)) for motif in best]

    learned = (each for three in Workers().map(learn, labels) for each in three)
    found, values = zip(*learned, strict=True)
    columns = [f"{label}_{rank}" for label in labels for rank in range(1, PER_LABEL + 1)]
    return Learned(
        columns, np.column_stack(values), lambda queries: _scan(found, queries.batch.sequences)
    )


def _parts(rows: NDArray[np.intp], groups: NDArray[np.int64]) -> list[NDArray[np.intp]]:
    """These rows by group, or if there are many groups, by several of them."""
    part = np.unique(groups[rows], return_inverse=True)[1] % PARTS
    return [rows[part == each] for each in range(part.max() + 1)]


def _held_out_scores(
    motif: Motif, sequences: NDArray[np.object_], parts: Sequence[NDArray[np.intp]]
) -> NDArray[np.float64]:
    scores = motif.scan(sequences.tolist())
    for rows in parts:
        scores[rows] = motif.without(set(sequences[rows])).scan(sequences[rows].tolist())
    return scores


def _scan(found: Sequence[Motif], sequences: Sequence[str]) -> NDArray[np.float64]:
    return np.column_stack(list(Workers().map(lambda motif: motif.scan(sequences), found)))
