"""Runs of equal states in strings that are laid end to end."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldstore.batch import Batch

STATES = ("h", "e", "c")
HELIX, STRAND, COIL = range(3)

_CODES = bytes({"H": HELIX, "E": STRAND}.get(chr(byte), COIL) for byte in range(256))


def residue_states(batch: Batch) -> NDArray[np.uint8]:
    """For each residue, the index of its secondary structure in `STATES`."""
    return np.frombuffer(batch.ss.ss3.encode().translate(_CODES), np.uint8)


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> NDArray[np.float64]:
    """The quotient, or 0 where the denominator is 0."""
    above, below = np.broadcast_arrays(numerator, denominator)
    return np.divide(above, below, out=np.zeros(above.shape), where=below != 0)


@dataclass(frozen=True, eq=False)
class Segments:
    """Maximal runs of one state, in order. Each array has an entry per run."""

    proteins: int
    owners: NDArray[np.int64]
    states: NDArray[np.uint8]
    starts: NDArray[np.int64]
    """Where the run begins in its own protein's string, from 1."""
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, batch: Batch) -> Self:
        """The helices, strands and coils of every protein."""
        return cls._split(residue_states(batch), batch.offsets)

    @classmethod
    def _split(cls, states: NDArray[np.uint8], offsets: NDArray[np.int64]) -> Self:
        boundary = np.zeros(len(states) + 1, bool)
        boundary[1:-1] = states[1:] != states[:-1]
        boundary[offsets] = True
        edges = np.flatnonzero(boundary)
        firsts = edges[:-1]
        proteins = len(offsets) - 1
        owners = np.repeat(np.arange(proteins), np.diff(np.searchsorted(edges, offsets)))
        return cls(proteins, owners, states[firsts], firsts - offsets[owners] + 1, np.diff(edges))

    def where(self, kept: NDArray[np.bool_]) -> "Segments":
        return Segments(
            self.proteins,
            self.owners[kept],
            self.states[kept],
            self.starts[kept],
            self.lengths[kept],
        )

    def reduced(self) -> "Segments":
        """The runs of the reduced string, which has a letter for each helix and each strand."""
        letters = self.where(self.states != COIL)
        offsets = np.searchsorted(letters.owners, np.arange(self.proteins + 1))
        return self._split(letters.states, offsets)

    @property
    def is_first(self) -> NDArray[np.bool_]:
        return np.diff(self.owners, prepend=-1) != 0

    @property
    def is_last(self) -> NDArray[np.bool_]:
        return np.diff(self.owners, append=self.proteins) != 0

    def total(self, values: ArrayLike | None = None) -> NDArray[np.float64]:
        """The sum of a value per run, or the number of runs, for each protein and state.

        Sums are taken in each protein's own order, so that its neighbours cannot change a bit.
        """
        weights = None if values is None else np.asarray(values, np.float64)
        sums = np.bincount(3 * self.owners + self.states, weights, 3 * self.proteins)
        return sums.astype(np.float64).reshape(-1, 3)

    def longest(self) -> NDArray[np.int64]:
        """The length of the longest run, for each protein and state."""
        longest = np.zeros(3 * self.proteins, np.int64)
        np.maximum.at(longest, 3 * self.owners + self.states, self.lengths)
        return longest.reshape(-1, 3)

    def position_sums(self) -> NDArray[np.float64]:
        """The sum of the positions that each state holds, for each protein."""
        return self.total(self.lengths * (2 * self.starts + self.lengths - 1) // 2)

    def gaps(self) -> NDArray[np.int64]:
        """For each run, the distance to its start from the last residue in its state, or 0."""
        gaps = np.zeros_like(self.starts)
        for state in range(3):
            runs = np.flatnonzero(self.states == state)
            earlier, later = runs[:-1], runs[1:]
            distances = self.starts[later] - (self.starts[earlier] + self.lengths[earlier] - 1)
            gaps[later] = distances * (self.owners[later] == self.owners[earlier])
        return gaps
