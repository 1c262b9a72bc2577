"""Letting one sequence stand in for a crowd of variants, whose pairs are too many to align."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

CROWD = 200
"""The fewest distinct sequences that make a crowd, as in a mutational scan."""
CROWD_IDENTITY = 0.9
"""Each has the length of their stand-in, and at least this share of its residues."""


def stand_ins(sequences: Sequence[str]) -> NDArray[np.int64]:
    """For each row, the first with its sequence, or with the most typical one of its crowd.

    Which sequence stands in for which does not depend on the order of the rows.
    """
    firsts: dict[str, int] = {}
    for row, sequence in enumerate(sequences):
        firsts.setdefault(sequence, row)
    by_length = defaultdict(list)
    for sequence in firsts:
        by_length[len(sequence)].append(sequence)
    leaders: dict[str, str] = {}
    for length, peers in by_length.items():
        if length and len(peers) >= CROWD:
            leaders |= _crowds(sorted(peers))
    return np.array([firsts[leaders.get(each, each)] for each in sequences], np.int64)


def _crowds(peers: Sequence[str]) -> dict[str, str]:
    """The stand-in of each of these sequences, all of one length, that is in a crowd."""
    text = "".join(peers).encode("ascii", "replace")
    residues = np.frombuffer(text, np.uint8).reshape(len(peers), -1)
    leaders = np.full(len(peers), -1)
    # A crowd shows as many sequences with one same quarter. If none does, they are all aligned.
    for quarter in np.array_split(residues, 4, axis=1):
        sharing = defaultdict(list)
        for row in np.flatnonzero(leaders < 0):
            sharing[quarter[row].tobytes()].append(row)
        for rows in (each for each in sharing.values() if len(each) >= CROWD // 4):
            consensus = [np.bincount(column).argmax() for column in residues[rows].T]
            leader = rows[(residues[rows] == consensus).sum(axis=1).argmax()]
            close = ((residues == residues[leader]).mean(axis=1) >= CROWD_IDENTITY) & (leaders < 0)
            if close[leader] and close.sum() >= CROWD:
                leaders[close] = leader
    return {peers[row]: peers[leader] for row, leader in enumerate(leaders.tolist()) if leader >= 0}
