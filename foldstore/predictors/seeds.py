"""Picking the pairs of a large set that are worth aligning.

A pair is picked if it shares a spaced word whose surroundings are alike too. That depends on the
two sequences alone: there is no ranking, and no cap on the number of partners.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from foldstore.predictors.pairwise import ALIGNER, spans

# Sixteen kinds of residue, so that one fits in four bits.
KINDS = ("A", "S", "T", "C", "D", "N", "E", "Q", "KR", "G", "H", "IV", "LM", "FY", "P", "W")
SHAPES = (
    "11111", "111011", "1101011", "1110011", "11001101", "10110101", "110010011", "101100101",
    "111000101", "1100100101", "1001101001", "1010001011", "11000100011", "10010010011",
)  # fmt: skip

LEAST_ALIKE, SURELY_ALIKE = 9, 17
"""Of the 32 residues around a word, how many are of the same kind. In between, a score decides."""
LEAST_SCORE = 38
"""BLOSUM62, without gaps, within the 64 residues around a word."""

_MARGIN = 40
_WORDS_AT_ONCE = 1 << 16

# Runs of one residue would pair most of a set with itself.
_UNSPECIFIC = re.compile(rb"([A-WYZ])\1{5,}")


def _table(groups: Sequence[str]) -> NDArray[np.uint8]:
    table = np.full(256, len(groups), np.uint8)
    for code, letters in enumerate(groups):
        table[list(letters.encode())] = code
    return table


_KIND = _table(KINDS)
_LETTER = _table(ALIGNER.alphabet)
_RAISED_SCORES = np.zeros((256, 256), np.uint8)
_RAISED_SCORES[: len(ALIGNER.alphabet), : len(ALIGNER.alphabet)] = (
    np.array(ALIGNER.scoring_matrix) + 4
)


class Text:
    """Sequences end to end, with enough X between them that no window sees two."""

    def __init__(self, sequences: Sequence[bytes], filler: str) -> None:
        """`filler` is the kind that X counts as in a window. The two sides must differ in it."""
        gap = b"X" * _MARGIN
        joined = _UNSPECIFIC.sub(lambda run: b"X" * len(run[0]), gap.join([b"", *sequences, b""]))
        text = np.frombuffer(joined, np.uint8)
        widths = [len(each) + _MARGIN for each in sequences]
        self.owners = np.repeat(np.arange(len(sequences)), widths)
        self.kinds = _KIND[text]
        self.windows = sliding_window_view(_LETTER[text], 64)
        filled = np.where(self.kinds == len(KINDS), KINDS.index(filler), self.kinds)
        planes = [_bit_windows(filled >> bit & 1) for bit in range(4)]
        self.marks = (planes[0] << 32 | planes[1], planes[2] << 32 | planes[3])

    def words(self, shape: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The words of known residues in ascending order, and where each starts."""
        size = len(self.owners)
        words, seen = np.zeros(size, np.uint32), np.zeros(size, np.uint8)
        for offset in (index for index, used in enumerate(shape) if used == "1"):
            words <<= 4
            words |= self.kinds[offset : offset + size]
            seen |= self.kinds[offset : offset + size]
        places = np.flatnonzero(seen < len(KINDS))
        both = np.sort(words[places].astype(np.int64) << 32 | places)
        return both >> 32, both & 0xFFFFFFFF


def _bit_windows(bits: NDArray[np.integer]) -> NDArray[np.uint64]:
    """For each place, the 32 bits from there on."""
    packed = bits.astype(np.uint64)
    for width in (1, 2, 4, 8, 16):
        packed = packed[:-width] | packed[width:] << np.uint64(width)
    return packed


def seeded_pairs(queries: Sequence[bytes], targets: Sequence[bytes]) -> NDArray[np.int64]:
    """Rows of a query's and a target's index, in ascending order."""
    ours, theirs = Text(queries, "W"), Text(targets, "C")
    keys = np.empty(0, np.int64)
    for shape in SHAPES:
        keys = _distinct(np.concatenate([keys, *_pairs(ours, theirs, shape)]))
    return np.column_stack((keys >> 32, keys & 0xFFFFFFFF))


def _pairs(ours: Text, theirs: Text, shape: str) -> Iterator[NDArray[np.int64]]:
    (our_words, our_places), (words, places) = ours.words(shape), theirs.words(shape)
    our_marks = [each[our_places - 12] for each in ours.marks]
    marks = [each[places - 12] for each in theirs.marks]
    uses = np.bincount(our_words, minlength=len(KINDS) ** shape.count("1"))
    first, counts = (np.cumsum(uses) - uses)[words], uses[words]
    for part in cut(counts, _WORDS_AT_ONCE):
        one = spans(first[part], counts[part])
        other = np.repeat(np.arange(part.start, part.stop), counts[part])
        unlike = our_marks[0].take(one) ^ marks[0].take(other)
        unlike |= our_marks[1].take(one) ^ marks[1].take(other)
        alike = 32 - np.bitwise_count((unlike | unlike >> 32).astype(np.uint32))
        likely = np.flatnonzero(alike >= LEAST_ALIKE)
        here, there = our_places[one[likely]], places[other[likely]]
        good = alike[likely] >= SURELY_ALIKE
        good[~good] = _score(ours, here[~good], theirs, there[~good]) >= LEAST_SCORE
        yield _distinct(ours.owners[here[good]] << 32 | theirs.owners[there[good]])


def _score(ours: Text, here: NDArray, theirs: Text, there: NDArray) -> NDArray[np.int16]:
    """The best score of a stretch through each word, in steps of eight residues."""
    pairs = ours.windows[here - 28].astype(np.uint16) << 8 | theirs.windows[there - 28]
    # Eight scores are added by one multiplication, each raised by 4 so that none borrows.
    scores = _RAISED_SCORES.take(pairs)
    eights = scores.view(np.uint64) * np.uint64(0x0101010101010101) >> 56
    steps = np.ascontiguousarray(eights.T, np.int16) - 32
    left, right = steps[0], steps[7]
    for step in (1, 2, 3):
        left = np.maximum(left, 0) + steps[step]
        right = np.maximum(right, 0) + steps[7 - step]
    return left + right


def _distinct(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    keys.sort()
    return keys[np.diff(keys, prepend=-1) != 0]


def cut(weights: NDArray[np.integer], most: float) -> list[slice]:
    """Consecutive slices that each weigh about `most`."""
    if not len(weights):
        return []
    totals = np.cumsum(weights)
    ends = np.searchsorted(totals, np.arange(most, totals[-1], most), side="right")
    return [slice(*each) for each in pairwise(sorted({0, *ends.tolist(), len(weights)}))]
