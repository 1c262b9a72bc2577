"""Laying the residues that a file describes along the full sequence of their protein."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from math import log

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from foldstore.errors import FormatError
from foldstore.geometry import Indices, Mask, ca_steps
from foldstore.records import Entry, Match
from foldstore.tracks import UNKNOWN_RESIDUES, Backbone, Torsions

Letters = NDArray[np.uint8]

_ANY = 0
_WILDCARDS = bytes.maketrans(UNKNOWN_RESIDUES.encode(), bytes(len(UNKNOWN_RESIDUES)))
# Two unrelated residues agree about one time in 12 or less. With this, chance fits are rare.
_EVIDENCE_PER_RESIDUE = log(12)
_LEAST_EVIDENCE = log(50)
_UNEXPECTED = 1.0
# Titin in 500 pieces. Every place that a piece fits is held in memory.
_MOST_PLACES = 18_000_000


@dataclass(frozen=True, slots=True)
class _Run:
    """Residues that follow one another, and what is known of the gap before them."""

    start: int
    stop: int
    gaps: tuple[tuple[int, float], ...]
    """The likely numbers of missing residues, each with its cost."""
    broken: bool
    """Whether any other number is possible too, at the cost `_UNEXPECTED`."""


@dataclass(frozen=True, slots=True)
class _Fits:
    """The places of a run that leave room for those before it, in rising order."""

    ends: Indices
    costs: NDArray[np.float64]
    previous: Indices
    """For each, the index of the best fit of the run before."""


def place_residues(entry: Entry, sequence: str) -> Indices:
    """For each position of `sequence`, the index of the entry's residue there, or -1.

    Unknown residues match any residue, as long as half of the shorter sequence agrees outright.
    """
    own = entry.sequence or ""
    if own == sequence:
        return np.arange(len(sequence))
    ours, theirs = _letters(own), _letters(sequence)
    if len(own) == len(sequence) and _agree(ours, theirs).all():
        placed = np.arange(len(sequence))
    elif entry.match == Match.RESIDUES_SEEN:
        placed = _place_runs(entry, sequence)
    else:
        placed = _drop_joins(own, sequence)
    seen = placed >= 0
    if 2 * np.count_nonzero(ours[placed[seen]] == theirs[seen]) < seen.sum():
        raise FormatError(
            "too many residues are unknown to tell that this is the protein of that name",
            entry.place,
        )
    return placed


def _letters(sequence: str) -> Letters:
    return np.frombuffer(sequence.encode().translate(_WILDCARDS), np.uint8)


def _agree(first: Letters, second: Letters) -> Mask:
    return (first == second) | (first == _ANY) | (second == _ANY)


def _drop_joins(own: str, sequence: str) -> Indices:
    """Leave out the X that ASTRAL puts between segments, where the protein's sequence has none."""
    ours, theirs = _letters(own), _letters(sequence)
    kept = np.arange(len(own))
    joins = np.frombuffer(own.encode(), np.uint8) == ord("X")
    while True:
        length = min(len(kept), len(theirs))
        differs = np.flatnonzero(~_agree(ours[kept[:length]], theirs[:length]))
        first = int(differs[0]) if len(differs) else length
        if first == len(kept) == len(theirs):
            return kept
        earlier = np.flatnonzero(joins[kept[: first + 1]])
        if len(kept) <= len(theirs) or not len(earlier):
            raise _differing(own, sequence, first + len(own) - len(kept), first)
        kept = np.delete(kept, earlier[-1])


def _place_runs(entry: Entry, sequence: str) -> Indices:
    """Fit each run whole and in order, with the gaps nearest to what the numbering says."""
    own = entry.sequence or ""
    ours, theirs = _letters(own), _letters(sequence)
    runs = _find_runs(entry)
    if len(runs) * len(sequence) > _MOST_PLACES:
        raise FormatError(f"its {len(runs):,} pieces are too many to place along its protein")
    layers = [_Fits(np.zeros(1, np.intp), np.zeros(1), np.zeros(1, np.intp))]
    for run in runs:
        fits = _extend(layers[-1], run, _occurrences(ours[run.start : run.stop], theirs))
        if not len(fits.ends):
            raise _misfit(entry, sequence, run, int(layers[-1].ends[0]))
        layers.append(fits)

    placed = np.full(len(sequence), -1)
    best = int(layers[-1].costs.argmin())
    free_choices = int(layers[-1].costs[best] // _UNEXPECTED)
    for run, fits in zip(reversed(runs), reversed(layers), strict=False):
        end = fits.ends[best]
        placed[end - (run.stop - run.start) : end] = np.arange(run.start, run.stop)
        best = fits.previous[best]

    seen = placed >= 0
    agreeing = np.count_nonzero((ours[placed[seen]] != _ANY) & (theirs[seen] != _ANY))
    chances = free_choices * log(len(sequence) - len(own) + 1)
    if agreeing * _EVIDENCE_PER_RESIDUE - chances < _LEAST_EVIDENCE:
        raise FormatError(
            f"its {len(own)} residues fit the protein's {len(sequence)} only in pieces so short "
            "that an unrelated sequence would too; check that it is the same protein",
            entry.place,
        )
    return placed


def _find_runs(entry: Entry) -> list[_Run]:
    length = len(entry.sequence or "")
    tracks = {type(track): track for track in entry.tracks}
    backbone, torsions = tracks.get(Backbone), tracks.get(Torsions)
    broken = np.zeros(length, bool)
    skipped = np.zeros(length, np.int64)
    if isinstance(backbone, Backbone):
        same_chain = backbone.chain[1:] == backbone.chain[:-1]
        broken[1:] = ~(ca_steps(backbone.atoms) & same_chain)
        skipped = np.maximum(np.diff(backbone.number.astype(np.int64), prepend=0) - 1, 0)
        skipped[1:] *= same_chain
    elif isinstance(torsions, Torsions):
        broken = np.isnan(torsions.phi)
    broken[0] = True
    bounds = [*np.flatnonzero(broken | (skipped > 0)).tolist(), length]
    return [
        _Run(start, stop, _likely_gaps(start, int(skipped[start]), broken[start]), broken[start])
        for start, stop in pairwise(bounds)
    ]


def _likely_gaps(start: int, skipped: int, broken: bool) -> tuple[tuple[int, float], ...]:
    if start == 0:
        return ((skipped, 0.0),)
    if not broken:
        # Numbering after a homologue skips numbers where no residue is missing.
        return (0, 0.0), (skipped, _UNEXPECTED / 1024)
    adjacent = (0, _UNEXPECTED * (1 + 1 / 1024))
    return ((skipped, 0.0), adjacent) if skipped else (adjacent,)


def _occurrences(piece: Letters, whole: Letters) -> Indices:
    if len(piece) > len(whole):
        return np.zeros(0, np.intp)
    windows = sliding_window_view(whole, len(piece))
    starts = np.flatnonzero(_agree(whole[: len(windows)], piece[:1]))
    # A few letters rule out most places; blocks keep the memory small in long repeats.
    for left, right in pairwise([1, *range(4, len(piece), 512), len(piece)]):
        starts = starts[_agree(windows[starts, left:right], piece[left:right]).all(axis=1)]
    return starts


def _extend(before: _Fits, run: _Run, starts: Indices) -> _Fits:
    """The cheapest way to reach each of these starts from a fit of the run before."""
    costs = np.full(len(starts), np.inf)
    previous = np.zeros(len(starts), np.intp)
    options = []
    for gap, cost in run.gaps:
        index = np.minimum(np.searchsorted(before.ends, starts - gap), len(before.ends) - 1)
        options.append((index, before.ends[index] == starts - gap, cost))
    if run.broken:
        is_least = before.costs == np.minimum.accumulate(before.costs)
        cheapest = np.maximum.accumulate(np.where(is_least, np.arange(len(is_least)), 0))
        index = np.searchsorted(before.ends, starts + (run.start == 0)) - 1
        options.append((cheapest[index], index >= 0, _UNEXPECTED))
    for index, possible, cost in options:
        offered = before.costs[index] + cost
        better = possible & (offered < costs)
        costs[better], previous[better] = offered[better], index[better]
    fits = np.isfinite(costs)
    return _Fits(starts[fits] + run.stop - run.start, costs[fits], previous[fits])


def _misfit(entry: Entry, sequence: str, run: _Run, earliest: int) -> FormatError:
    """Find where a run that fits nowhere was meant to be, and the first residue that differs."""
    own = entry.sequence or ""
    piece = own[run.start : run.stop]
    anchor = SequenceMatcher(None, piece[:200], sequence[earliest:], False).find_longest_match()
    shift = earliest + (anchor.b - anchor.a if anchor.size >= 5 else 0)
    if shift < earliest:
        return _differing(own, sequence, run.start, earliest)
    facing = sequence[shift : shift + len(piece)]
    differs = np.flatnonzero(~_agree(_letters(piece[: len(facing)]), _letters(facing)))
    if not len(differs) and len(facing) == len(piece):
        return _differing(own, sequence, run.start, earliest)
    first = int(differs[0]) if len(differs) else len(facing)
    return _differing(own, sequence, run.start + first, shift + first)


def _differing(own: str, sequence: str, index: int, position: int) -> FormatError:
    found, expected = (_describe(*each) for each in ((own, index), (sequence, position)))
    return FormatError(
        f"its sequence ({len(own)} residues) is not that of the protein ({len(sequence)}): "
        f"the first difference is at residue {position + 1}, where the protein has {expected} "
        f"and the file has {found}"
    )


def _describe(sequence: Sequence[str], index: int) -> str:
    return sequence[index] if index < len(sequence) else "no more residues"
