"""Alignments as arrays, and which of them make two proteins relatives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

MIN_IDENTITY = 0.3
MIN_COVERAGE = 0.5
SIGNIFICANT = 1e-5
"""The E-value of one pair. It is a search's 0.01 among a thousand proteins."""

_NEARLY = 0.75
_STRETCH_BITS = 65
"""About what 30 identical residues score."""
_SHORT_SIGNIFICANT = 1e-3


@dataclass(frozen=True, eq=False)
class Hits:
    """Alignments, as parallel arrays. `query` and `target` are indices into lists of proteins."""

    query: NDArray[np.int64]
    target: NDArray[np.int64]
    bits: NDArray[np.float32]
    evalue: NDArray[np.float64]
    """Chance alignments this good to expect of this one pair: both lengths times 2 ** -bits."""
    identity: NDArray[np.float32]
    """Identical residues over the alignment's columns, from 0 to 1."""
    peak_identity: NDArray[np.float32]
    """The same without gaps or a weak end, which aligners disagree on. Thresholds use this."""
    coverage: NDArray[np.float32]
    """The share of the shorter protein that is aligned."""

    @classmethod
    def of(
        cls,
        lengths: NDArray[np.int64],
        query: ArrayLike,
        target: ArrayLike,
        *measures: ArrayLike,
    ) -> "Hits":
        """From the proteins' lengths, the pairs, and bits, identity, peak identity and coverage."""
        one, other = np.asarray(query, np.int64), np.asarray(target, np.int64)
        bits, *shares = (np.asarray(each, np.float32) for each in measures)
        evalue = lengths[one] * lengths[other] * np.exp2(-bits.astype(np.float64))
        return cls(one, other, bits, evalue, *shares)

    @classmethod
    def empty(cls) -> "Hits":
        return cls.of(np.empty(0, np.int64), *[[]] * 6)

    @classmethod
    def join(cls, parts: Sequence["Hits"]) -> "Hits":
        columns = zip(*(vars(each).values() for each in (cls.empty(), *parts)), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.query)

    def __getitem__(self, which: Any) -> "Hits":
        return Hits(*(each[which] for each in vars(self).values()))

    def mirrored(self) -> "Hits":
        """These hits, and each from its other side."""
        return Hits.join([self, replace(self, query=self.target, target=self.query)])

    def at(self, rows: NDArray[np.int64]) -> "Hits":
        """Hits that were found among some rows of a list, as indices into the whole list."""
        return replace(self, query=rows[self.query], target=rows[self.target])

    def between(self, queries: ArrayLike, targets: ArrayLike) -> "Hits":
        """The hits from some rows to others, as indices into those two lists.

        These hits must hold each pair once.
        """
        return self.mirrored().spread(np.asarray(queries, np.int64), np.asarray(targets, np.int64))

    def spread(self, queries: NDArray[np.int64], targets: NDArray[np.int64]) -> "Hits":
        """Give each hit to all places in two lists that name its query and its target, in order."""
        hits, query = _places(self.query, queries)
        again, target = _places(self.target[hits], targets)
        order = np.argsort(query[again] * len(targets) + target, kind="stable")
        return replace(self[hits[again[order]]], query=query[again[order]], target=target[order])


def _places(sought: NDArray[np.int64], among: NDArray[np.int64]) -> tuple[NDArray, NDArray]:
    """All pairs of an index into each array at which the two are equal."""
    counts = np.bincount(among, minlength=sought.max(initial=0) + 1)
    found = spans((np.cumsum(counts) - counts)[sought], counts[sought])
    return np.repeat(np.arange(len(sought)), counts[sought]), np.argsort(among)[found]


def related(hits: Hits) -> NDArray[np.bool_]:
    """Whether each hit is significant, with 30% identity or more over half the shorter protein."""
    alike = (hits.peak_identity >= MIN_IDENTITY) & (hits.coverage >= MIN_COVERAGE)
    return alike & (hits.evalue <= SIGNIFICANT) | nearly_identical(hits)


def nearly_identical(hits: Hits) -> NDArray[np.bool_]:
    """Fragments that overlap too little, and peptides that are too short, for the general rule."""
    long_stretch = hits.bits >= _STRETCH_BITS
    short_variant = (hits.coverage >= _NEARLY) & (hits.evalue <= _SHORT_SIGNIFICANT)
    return (hits.peak_identity >= _NEARLY) & (long_stretch | short_variant)


def spans(starts: NDArray[np.integer], counts: NDArray[np.integer]) -> NDArray[np.int64]:
    """The runs of `counts` consecutive numbers from `starts`, end to end."""
    numbers = np.repeat(starts - (np.cumsum(counts) - counts), counts)
    numbers += np.arange(len(numbers))
    return numbers
