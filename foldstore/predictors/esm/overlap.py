"""Whether the structure head has seen a sequence, from a sketch of its training chains."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldstore.predictors.esm import WEIGHTS

_WORD = 8
# Two sequences of 80% identity share about this many of their words: 0.8 ** 8 is 0.17.
_SHARED = 0.15
_LEAST_SHARED = 2


def overlaps_head_training(sequences: Sequence[str]) -> NDArray[np.bool_]:
    """Tell which sequences are, or lie within, near copies of chains that trained the head.

    Near means about 80% identity or more. Remote homologs are not found.
    """
    return overlaps(sequences, WEIGHTS / "head-chains.npz")


def overlaps(sequences: Sequence[str], sketch_file: Path) -> NDArray[np.bool_]:
    known = _training_words(sketch_file)
    found = np.zeros(len(sequences), bool)
    for index, sequence in enumerate(sequences):
        words = sketch(sequence)
        shared = np.sum(known.take(known.searchsorted(words), mode="clip") == words)
        found[index] = shared >= max(_LEAST_SHARED, _SHARED * len(words))
    return found


def sketch(sequence: str) -> NDArray[np.uint32]:
    """Hash each word of eight residues, and keep the lowest quarter of the hashes' range."""
    letters = sequence.upper().encode("ascii", "replace")
    count = max(len(letters) - _WORD + 1, 0)
    # Eight letters are one 64-bit integer, so a stride of one byte reads every word.
    words: NDArray[np.uint64] = np.ndarray(count, "<u8", letters, strides=(1,))
    golden_ratio, half = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
    mixed = words * golden_ratio
    hashes = ((mixed ^ (mixed >> half)) * golden_ratio >> half).astype(np.uint32)
    return np.unique(hashes[hashes < 2**30])


def sketch_gaps(sequences: Sequence[str]) -> NDArray[np.uint32]:
    """The array `gaps` of a sketch file. Gaps compress, and sorted hashes do not."""
    words, counts = np.unique(np.concatenate([*map(sketch, sequences)]), return_counts=True)
    # Words in many chains are purification tags and linkers.
    return np.diff(words[counts < 8], prepend=0).astype(np.uint32)


@cache
def _training_words(path: Path) -> NDArray[np.uint32]:
    with np.load(path) as arrays:
        return np.cumsum(arrays["gaps"], dtype=np.uint32)
