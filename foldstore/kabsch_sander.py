"""Secondary structure from the hydrogen bonds of a backbone.

The rules are those of Kabsch and Sander (Biopolymers 22:2577, 1983), with the later preference for
pi helices over alpha helices (Touw et al., Nucleic Acids Res. 43:D364, 2015).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from foldstore.geometry import (
    CA,
    C,
    Indices,
    Mask,
    N,
    O,
    Points,
    close_pairs,
    distances,
    peptide_bonds,
)

PARALLEL, ANTIPARALLEL = 1, -1
"""How a bridge's second residue moves when its first moves one along the ladder."""

_COUPLING = 0.42 * 0.20 * 332
_WEAKEST_BOND = -0.5
_FARTHEST_PARTNER = 9.0
_LEAST_BEND = np.cos(np.radians(70))
_LOOP = ord("-")


@dataclass(frozen=True, eq=False)
class Ladders:
    """Runs of bridges of one sense: the first joins `left` to `right`, where left < right."""

    left: Indices
    right: Indices
    lengths: Indices
    sense: int

    def strands(self) -> tuple[Indices, Indices]:
        """The first and last residues of the left strands, and then of the right ones."""
        ends = self.right + self.sense * (self.lengths - 1)
        return (
            np.concatenate([self.left, np.minimum(self.right, ends)]),
            np.concatenate([self.left + self.lengths - 1, np.maximum(self.right, ends)]),
        )


@dataclass(frozen=True, eq=False)
class BondNetwork:
    """The hydrogen bonds of one or more structures, and the patterns that they make."""

    atoms: Points
    complete: Mask
    """Which residues have all four atoms. The others take no part."""
    fragments: Indices
    """For each residue, the number of its stretch of unbroken chain."""
    acceptors: Indices
    """Shape (2, length): the residues whose C=O each N-H is bonded to, or -1."""

    @classmethod
    def of(cls, atoms: Points, prolines: Mask, offsets: Iterable[int]) -> Self:
        """Find the bonds within each of the structures that lie between two offsets."""
        bounds = list(offsets)
        complete = np.isfinite(atoms.sum(axis=(1, 2)))
        atoms = np.where(complete[:, None, None], atoms, np.nan)
        follows = np.concatenate([[False], peptide_bonds(atoms), [False]])
        follows[bounds] = False
        follows = follows[: len(atoms)]
        pairs = close_pairs(atoms[:, CA], _FARTHEST_PARTNER, bounds)
        acceptors = _find_acceptors(atoms, follows & ~prolines, *pairs)
        return cls(atoms, complete, np.cumsum(~follows), acceptors)

    @cached_property
    def ladders(self) -> tuple[Ladders, Ladders]:
        """The parallel and the antiparallel ones. A lone bridge is a ladder of length 1."""
        slots, donors = np.nonzero(self.acceptors >= 0)
        acceptors = self.acceptors[slots, donors]
        # Each kind of bridge is two bonds: given one of them, look for the other.
        across = self._bonded(acceptors, donors - 2)
        mutual = self._bonded(acceptors, donors)
        flanking = self._bonded(acceptors + 2, donors - 2)
        parallel = self._bridges(donors[across] - 1, acceptors[across])
        antiparallel = self._bridges(
            np.concatenate([donors[mutual], donors[flanking] - 1]),
            np.concatenate([acceptors[mutual], acceptors[flanking] + 1]),
        )
        antiparallel = np.setdiff1d(antiparallel, parallel, assume_unique=True)
        return self._join(parallel, PARALLEL), self._join(antiparallel, ANTIPARALLEL)

    def states(self) -> str:
        """One of HGIEBTS for each residue, - for a loop, and ? where an atom is missing."""
        size = len(self.atoms)
        states = np.full(size, _LOOP, np.uint8)
        for ladders in self.ladders:
            states[cover(*ladders.strands(), size)] = ord("B")
        for ladders in self.ladders:
            first, last = ladders.strands()
            long = first < last
            states[cover(first[long], last[long], size)] = ord("E")
            states[cover(*self._bulges(ladders), size)] = ord("E")
        turns = {span: self._turns(span) for span in (3, 4, 5)}
        for span, state, replaces in ((4, "H", b"-BE"), (3, "G", b"-"), (5, "I", b"-H")):
            starts = turns[span][1:][np.diff(turns[span]) == 1]
            window = states[starts[:, None] + np.arange(span)]
            starts = starts[np.isin(window, list(replaces)).all(axis=1)]
            states[cover(starts, starts + span - 1, size)] = ord(state)
        for span, starts in turns.items():
            states[cover(starts + 1, starts + span - 1, size) & (states == _LOOP)] = ord("T")
        states[self._bends() & (states == _LOOP)] = ord("S")
        states[~self.complete] = ord("?")
        return states.tobytes().decode()

    def _bonded(self, donors: Indices, acceptors: Indices) -> Mask:
        inside = (donors < len(self.atoms)) & (acceptors >= 0)
        first, second = self.acceptors.take(donors, axis=1, mode="clip")
        return inside & ((first == acceptors) | (second == acceptors))

    def _unbroken(self, first: Indices, last: Indices) -> Mask:
        inside = (first >= 0) & (last < len(self.atoms))
        fragment = self.fragments.take(first, mode="clip")
        return inside & (fragment == self.fragments.take(last, mode="clip"))

    def _turns(self, span: int) -> Indices:
        starts = np.flatnonzero(self.complete)
        return starts[self._bonded(starts + span, starts) & self._unbroken(starts, starts + span)]

    def _bends(self) -> Mask:
        steps = self.atoms[2:, CA] - self.atoms[:-2, CA]
        before, after = steps[:-2], steps[2:]
        lengths = np.linalg.norm(steps, axis=1)
        sharp = (before * after).sum(axis=1) < _LEAST_BEND * lengths[:-2] * lengths[2:]
        bends = np.zeros(len(self.atoms), bool)
        bends[2:-2] = sharp & (self.fragments[4:] == self.fragments[:-4])
        return bends

    def _bridges(self, one: Indices, other: Indices) -> Indices:
        """The pairs that can be bridges, each once, as left * length + right in rising order."""
        left, right = np.minimum(one, other), np.maximum(one, other)
        inner = self._unbroken(left - 1, left + 1) & self._unbroken(right - 1, right + 1)
        return np.unique((left * len(self.atoms) + right)[inner & (right - left >= 3)])

    def _join(self, bridges: Indices, sense: int) -> Ladders:
        left, right = np.divmod(bridges, max(len(self.atoms), 1))
        diagonal = right - sense * left
        order = np.lexsort((left, diagonal))
        left, right, diagonal = left[order], right[order], diagonal[order]
        continues = (np.diff(diagonal) == 0) & (np.diff(left) == 1)
        firsts = np.flatnonzero(np.append(len(left) > 0, ~continues))
        lengths = np.diff(firsts, append=len(left))
        order = np.argsort(left[firsts], kind="stable")
        return Ladders(left[firsts][order], right[firsts][order], lengths[order], sense)

    def _bulges(self, ladders: Ladders) -> tuple[Indices, Indices]:
        """The stretches that link two ladders, with at most 1 and 4 extra residues."""
        lefts = ladders.left + ladders.lengths - 1
        rights = ladders.right + ladders.sense * (ladders.lengths - 1)
        start, stop = np.searchsorted(ladders.left, [lefts + 1, lefts + 6])
        counts = stop - start
        earlier = np.repeat(np.arange(len(lefts)), counts)
        later = np.arange(len(earlier)) + np.repeat(stop - counts.cumsum(), counts)
        left_gap = ladders.left[later] - lefts[earlier]
        right_gap = (ladders.right[later] - rights[earlier]) * ladders.sense
        lower = np.minimum(ladders.right[later], rights[earlier])
        linked = (right_gap >= 0) & (right_gap < 6) & (np.minimum(left_gap, right_gap) < 3)
        linked &= self._unbroken(lefts[earlier], ladders.left[later])
        linked &= self._unbroken(lower, lower + right_gap)
        firsts = np.concatenate([lefts[earlier][linked], lower[linked]])
        return firsts, firsts + np.concatenate([left_gap[linked], right_gap[linked]])


def cover(firsts: Indices, lasts: Indices, size: int) -> Mask:
    """Which of `size` residues lie in at least one of these inclusive ranges."""
    changes = np.bincount(firsts, minlength=size + 1) - np.bincount(lasts + 1, minlength=size + 1)
    return changes[:size].cumsum() > 0


def _find_acceptors(atoms: Points, has_hydrogen: Mask, first: Indices, second: Indices) -> Indices:
    """Of the close pairs, keep each N-H's two strongest bonds."""
    donors, acceptors = np.concatenate([first, second]), np.concatenate([second, first])
    possible = has_hydrogen[donors] & (donors != acceptors + 1)
    donors, acceptors = donors[possible], acceptors[possible]
    energies = _energies(atoms, donors, acceptors)
    bonds = np.flatnonzero(energies < _WEAKEST_BOND)
    bonds = bonds[np.lexsort((acceptors[bonds], energies[bonds], donors[bonds]))]
    donors, acceptors = donors[bonds], acceptors[bonds]
    ranks = np.arange(len(donors)) - np.searchsorted(donors, donors)
    table = np.full((2, len(atoms)), -1)
    table[ranks[ranks < 2], donors[ranks < 2]] = acceptors[ranks < 2]
    return table


def _energies(atoms: Points, donors: Indices, acceptors: Indices) -> NDArray[np.floating]:
    """In kcal/mol, with each hydrogen 1 Å from its nitrogen and opposite the preceding C=O."""
    with np.errstate(divide="ignore", invalid="ignore"):
        carbonyls = (atoms[:, C] - atoms[:, O]) / distances(atoms[:, C], atoms[:, O])[:, None]
        hydrogens = atoms[:, N] + np.roll(carbonyls, 1, axis=0)
        n, h = atoms[:, N].take(donors, axis=0), hydrogens.take(donors, axis=0)
        c, o = atoms[:, C].take(acceptors, axis=0), atoms[:, O].take(acceptors, axis=0)
        repelling = 1 / distances(o, n) + 1 / distances(c, h)
        attracting = 1 / distances(o, h) + 1 / distances(c, n)
        return np.round(_COUPLING * (repelling - attracting), 3)
