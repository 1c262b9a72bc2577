"""Picking the pairs of a large set that are worth aligning. The loops are compiled by Numba.

A pair is picked if it shares a spaced word, the 32 residues around that word are alike, and a
stretch through it scores well without gaps. That depends on the two sequences alone.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import intrinsic
from numpy import uint32, uint64
from numpy.typing import NDArray

from foldstore.predictors.pairwise import ALIGNER

# Sixteen kinds of residue, so that one fits in four bits. The upper two bits are its class.
KINDS = ("MW", "IV", "L", "FY", "A", "G", "T", "S", "C", "N", "P", "H", "E", "Q", "D", "KR")
SHAPES = (
    "1111", "11011", "101101", "1100101", "1010011", "11001001", "10010011", "100101001",
    "110000101", "101000011", "1001000101", "1100010001",
)  # fmt: skip

LEAST_ALIKE, SURELY_ALIKE = 35, 60
"""Around a word, 3 for each residue of one kind and 1 of one class. In between, a score decides."""
LEAST_SCORE, USUAL_SCORE = 36, 40
"""BLOSUM62 without gaps: for any pair, and for two proteins of the usual length."""
USUAL_LENGTH, SCORE_BY_LOG_LENGTH = 185, 4.0
"""Longer proteins score more by chance, and cost more to align."""
MANY = 16
"""A word that picks this many targets belongs to a large family."""

_REACH, _LANES = 32, 32
_WORDS = len(KINDS) ** 4
_LOWEST_BITS = np.uint64(0x0101010101010101)

# Runs of one residue would pair most of a set with itself.
_UNSPECIFIC = re.compile(rb"([A-WYZ])\1{5,}")

# A residue's code has its kind in the lower four bits. X has two codes, one for each side: they
# are of one class, so that the few residues of two peptides can be alike enough.
_OUR_X, _THEIR_X = 32 + KINDS.index("S"), 32 + KINDS.index("T")
_CODES = {
    letter: kind + 16 * index
    for kind, each in enumerate(KINDS)
    for index, letter in enumerate(each)
}
_LETTERS = [{code: letter for letter, code in _CODES.items()}.get(code, "X") for code in range(64)]
_SCORES = np.array([[ALIGNER.scoring_matrix[a, b] for b in _LETTERS] for a in _LETTERS], np.int8)


class _Text(NamedTuple):
    """Sequences end to end, with enough X around each that no stretch joins two."""

    codes: NDArray[np.uint8]
    eights: NDArray[np.uint64]
    """The eight codes from each place on, as one number."""
    starts: NDArray[np.int64]
    """Of each sequence, and of one more."""
    handicaps: NDArray[np.float64]
    """What each sequence's length adds to the score that is needed."""


class _Uses(NamedTuple):
    """The places at which one word stands, in the order of the text."""

    owners: NDArray[np.uint32]
    windows: NDArray[np.uint8]
    marks: NDArray[np.uint32]
    """Each of the four bits of the 32 middle kinds, in blocks that suit vector instructions."""
    handicaps: NDArray[np.float64]
    """The text's own."""


class _Picks(NamedTuple):
    earlier: NDArray[np.int64]
    many: int
    picked: NDArray[np.uint8]
    spared: NDArray[np.bool_]


def seeded_pairs(
    queries: Sequence[bytes], targets: Sequence[bytes], earlier: NDArray[np.int64], sparing: bool
) -> Iterator[tuple[NDArray[np.int64], bool]]:
    """For each query, the targets that are picked among the first `earlier`, an ascending array.

    If `sparing`, each word of a large family meets only some of its targets. The second value says
    whether the query has such a word.
    """
    ours, theirs = _text(queries, _OUR_X), _text(targets, _THEIR_X)
    picked = np.zeros((len(queries), len(targets) // 8 + 1), np.uint8)
    picks = _Picks(earlier, MANY if sparing else 2**62, picked, np.zeros(len(queries), np.bool_))
    for shape in SHAPES:
        offsets = tuple(index for index, used in enumerate(shape) if used == "1")
        _search(ours, theirs, offsets, picks)
    for bits, spared in zip(picked, picks.spared.tolist(), strict=True):
        yield np.flatnonzero(np.unpackbits(bits, bitorder="little").view(np.bool_)), spared


def _text(sequences: Sequence[bytes], unknown: int) -> _Text:
    joined = (b"X" * _REACH).join([b"", *sequences, b""])
    joined = _UNSPECIFIC.sub(lambda run: b"X" * len(run[0]), joined)
    table = bytes(_CODES.get(chr(byte), unknown) for byte in range(256))
    lengths = np.fromiter(map(len, sequences), np.int64)
    codes = np.frombuffer(joined.translate(table), np.uint8)
    return _Text(
        codes,
        np.ndarray(len(codes) - 7, np.uint64, codes, strides=1),
        np.cumsum([_REACH, *lengths + _REACH]),
        SCORE_BY_LOG_LENGTH * np.log(lengths / USUAL_LENGTH),
    )


@njit(nogil=True)
def _search(ours: _Text, theirs: _Text, offsets: tuple[int, ...], picks: _Picks) -> None:
    (our_firsts, our_rows), (firsts, rows) = _index(ours, offsets), _index(theirs, offsets)
    for word in range(_WORDS):
        here = our_rows[our_firsts[word] : our_firsts[word + 1]]
        there = rows[firsts[word] : firsts[word + 1]]
        if len(here) and len(there):
            _compare(_gather(ours, here), _gather(theirs, there), picks)


@njit
def _compare(ours: _Uses, theirs: _Uses, picks: _Picks) -> None:
    """Compare the uses of one word, a block of targets at a time."""
    queries, our_windows, our_marks, our_handicaps = ours
    targets, windows, marks, handicaps = theirs
    earlier, many, picked, spared = picks
    reach = 0
    for one, query in enumerate(queries):
        while reach < len(targets) and targets[reach] < earlier[query]:
            reach += 1
        own = _marks(our_marks, one // _LANES, one % _LANES)
        blocks, found = (reach + _LANES - 1) // _LANES, 0
        # Queries start at different blocks, so that no target is always spared.
        block = query % max(blocks, 1)
        for _ in range(blocks):
            if found >= many:
                spared[query] = True
                break
            block = block + 1 if block + 1 < blocks else 0
            likely = uint32(0)
            for lane in range(_LANES):
                alike = _alike(own, _marks(marks, block, lane))
                likely = uint32(likely | uint32(alike >= LEAST_ALIKE) << lane)
            while likely:
                lane = _ones(uint32(~likely & likely - 1))
                likely = uint32(likely & likely - 1)
                other = _LANES * block + lane
                if other >= reach:
                    break
                target = targets[other]
                if _alike(own, _marks(marks, block, lane)) < SURELY_ALIKE:
                    score = _score(our_windows, uint64(one), windows, uint64(other))
                    if score < LEAST_SCORE:
                        continue
                    if score < USUAL_SCORE + our_handicaps[query] + handicaps[target]:
                        continue
                picked[query, target // 8] |= 1 << target % 8
                found += 1


@njit
def _index(text: _Text, offsets: tuple[int, ...]) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """The first row of each word, and a row for each use: its sequence, and its middle place."""
    words = np.empty(len(text.codes) - _REACH, np.int32)
    firsts = np.zeros(_WORDS + 2, np.int64)
    for place in range(len(words)):
        word = seen = 0
        for offset in offsets:
            code = text.codes[uint64(place + offset)]
            word, seen = word << 4 | code & 15, seen | code
        words[place] = word if seen < 32 else _WORDS
        firsts[words[place] + 1] += 1
    for word in range(_WORDS):
        firsts[word + 1] += firsts[word]
    rows, free = np.empty((firsts[_WORDS], 2), np.uint32), firsts.copy()
    for owner in range(len(text.starts) - 1):
        for place in range(text.starts[owner], text.starts[owner + 1] - _REACH):
            word = words[place]
            if word < _WORDS:
                rows[free[word], 0], rows[free[word], 1] = owner, place + offsets[-1] // 2
                free[word] += 1
    return firsts, rows


@njit
def _gather(text: _Text, rows: NDArray[np.uint32]) -> _Uses:
    """Copy the surroundings together, since each is read many times and the text is large."""
    eights = np.empty((len(rows), 8), np.uint64)
    for use in range(len(rows)):
        first = uint64(rows[use, 1] - _REACH)
        for part in range(8):
            eights[use, part] = text.eights[first + uint64(8 * part)]
    marks = np.zeros((len(rows) // _LANES + 1, 4 * _LANES), np.uint32)
    for use in range(len(rows)):
        for bit in range(4):
            # The order of the 32 bits is of no account, as long as it is always the same.
            mark = uint64(0)
            for part in range(4):
                mark |= (eights[use, 2 + part] >> uint64(bit) & _LOWEST_BITS) << uint64(part)
            marks[use // _LANES, _LANES * bit + use % _LANES] = mark | mark >> uint64(28)
    return _Uses(rows[:, 0], eights.view(np.uint8), marks, text.handicaps)


@njit(inline="always")
def _marks(marks: NDArray[np.uint32], block: int, lane: int) -> tuple[int, int, int, int]:
    at = uint64(block)
    return marks[at, lane], marks[at, lane + 32], marks[at, lane + 64], marks[at, lane + 96]


@njit
def _alike(ours: tuple[int, ...], theirs: tuple[int, ...]) -> np.uint32:
    classes = ours[2] ^ theirs[2] | ours[3] ^ theirs[3]
    kinds = ours[0] ^ theirs[0] | ours[1] ^ theirs[1] | classes
    return uint32(96 - 2 * _ones(uint32(kinds)) - _ones(uint32(classes)))


@njit(inline="always")
def _score(ours: NDArray[np.uint8], one: uint64, theirs: NDArray[np.uint8], other: uint64) -> int:
    """The best score of a stretch without gaps through the middle of two windows."""
    left = right = 0
    for step in range(_REACH):
        left = max(left + _SCORES[ours[one, step], theirs[other, step]], 0)
        right = max(right + _SCORES[ours[one, 63 - step], theirs[other, 63 - step]], 0)
    return left + right


def _count_bits(typing: Any, number: Any) -> Any:
    return number(number), lambda context, builder, signature, given: builder.ctpop(given[0])


# Numba 0.68 lacks `np.bitwise_count`.
_ones: Any = intrinsic(_count_bits)
