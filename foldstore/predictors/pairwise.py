"""Smith-Waterman alignment of one sequence with many, by Opal, under BLAST's default scoring."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyopal
from numpy.typing import NDArray

from foldstore.predictors.hits import spans
from foldstore.tracks import AMINO_ACIDS

# Opal charges `gap_open` for a gap's first residue, so this is BLAST's 11 + 1 a residue.
ALIGNER = pyopal.Aligner("BLOSUM62", gap_open=12, gap_extend=1)

# Karlin and Altschul's statistics for that scoring.
LAMBDA, K = 0.267, 0.041

PIECE = 2000
"""A traceback takes memory by the product of the lengths, so a longer target is cut in pieces."""
PIECE_EVALUE = 1e-4
"""Pieces that are at least this significant add up to the hit."""

# A tag's leader, linker and protease site would make unrelated constructs look like homologs.
_TAG = re.compile(
    rb"(?:M[A-Z]{0,5}|(?:KL)?(?:AAA)?LE)?H{5,}"
    rb"(?:[A-Z]{0,12}(?:LVPRGS(?:HM)?|ENLYFQ[GS]?|LEVLFQGP))?(?:[GM]{0,2}ASMTGGQQMGR[GD]S?)?"
)
_LETTERS = bytes(byte if chr(byte) in AMINO_ACIDS else ord("X") for byte in range(256))
_OWN_SCORES = bytes(
    max(int(ALIGNER.scoring_matrix[letter, letter]), 0) for letter in _LETTERS.decode()
)


def standard_letters(sequence: str) -> bytes:
    """The sequence with X for each residue that is not among the twenty, or is in a His tag."""
    letters = sequence.encode("ascii", "replace").upper().translate(_LETTERS) or b"X"
    return _TAG.sub(lambda tag: b"X" * len(tag[0]), letters) if b"HHHHH" in letters else letters


def to_bits(score: NDArray) -> NDArray[np.float64]:
    return (LAMBDA * score - math.log(K)) / math.log(2)


def self_bits(sequences: Sequence[str]) -> NDArray[np.float64]:
    """The score of each sequence's known residues against themselves."""
    scores = [sum(standard_letters(each).translate(_OWN_SCORES)) for each in sequences]
    return to_bits(np.array(scores))


class Targets:
    """Sequences that are ready to be aligned with."""

    def __init__(self, sequences: Sequence[bytes]) -> None:
        self.lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
        counts = -(-self.lengths // PIECE)
        pieces = [
            sequence[len(sequence) * first // count : len(sequence) * last // count]
            for sequence, count in zip(sequences, counts.tolist(), strict=True)
            for first, last in pairwise(range(count + 1))
        ]
        self._database = pyopal.Database(pieces, ALIGNER.alphabet)
        self._owners = np.repeat(np.arange(len(sequences)), counts)
        self._starts = np.concatenate(([0], np.cumsum(counts)))

    def align(
        self, query: bytes, chosen: NDArray[np.int64], max_evalue: float
    ) -> NDArray[np.float64]:
        """A row for each hit among the chosen targets, which are given in ascending order.

        Its columns are the target, bits, identity, peak identity and the target's coverage.
        """
        pieces = spans(self._starts[chosen], self._starts[chosen + 1] - self._starts[chosen])
        scores = np.array([each.score for each in self._run(query, pieces, "score")])
        lengths = self.lengths[self._owners[pieces]]
        evalues = len(query) * lengths * np.exp2(-to_bits(scores))
        limits = np.where(lengths > PIECE, PIECE_EVALUE, max_evalue)
        pieces = pieces[(evalues <= limits) & (scores > 0)]
        found: dict[int, tuple[int, int, str]] = {}
        results = self._trace(query, pieces)
        for target, result in zip(self._owners[pieces].tolist(), results, strict=True):
            score, span, path = found.get(target, (0, 0, ""))
            span += result.target_end - result.target_start + 1
            found[target] = score + result.score, span, path + result.alignment
        rows = np.array(
            [(key, score, *_identities(path), span) for key, (score, span, path) in found.items()],
            np.float64,
        ).reshape(-1, 5)
        rows[:, 1] = to_bits(rows[:, 1])
        rows[:, 4] /= self.lengths[list(found)]
        return rows

    def _trace(self, query: bytes, pieces: NDArray[np.int64]) -> list:
        """Full alignments. Of a very long query, each gets only the stretch before its end."""
        if len(query) <= 2 * PIECE:
            return self._run(query, pieces, "full")
        ends = (each.query_end + 1 for each in self._run(query, pieces, "end"))
        return [
            self._run(query[max(end - 2 * PIECE, 0) : end], piece, "full")[0]
            for end, piece in zip(ends, pieces[:, None], strict=True)
        ]

    def _run(self, query: bytes, pieces: NDArray[np.int64], mode: str) -> list:
        if not len(pieces):
            return []
        database = self._database.extract(pieces.tolist())
        # With pyopal 0.7.3, the default way of handling an overflow leaks memory at each call.
        return ALIGNER.align(query, database, mode=mode, overflow="simple")  # type: ignore[call-overload]


def cut(weights: NDArray[np.integer], most: float) -> list[slice]:
    """Consecutive slices that each weigh about `most`."""
    if not len(weights):
        return []
    totals = np.cumsum(weights)
    ends = np.searchsorted(totals, np.arange(most, totals[-1], most), side="right")
    return [slice(*each) for each in pairwise(sorted({0, *ends.tolist(), len(weights)}))]


def _identities(path: str) -> tuple[float, float]:
    """Identity as BLAST counts it, and the most that another aligner is likely to make of it.

    Aligners disagree on the gaps and the ends of a weak alignment. So the second leaves out the
    gaps, and a tenth of the residues at either end if that raises it.
    """
    paired = path.replace("I", "").replace("D", "")
    tenth = len(paired) // 10
    stretches = (paired, paired[tenth:], paired[: len(paired) - tenth])
    return paired.count("M") / len(path), max(each.count("M") / len(each) for each in stretches)
