"""SCOPe's domains, and cross-validation that holds out whole families and superfamilies."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from data import read_fasta

PARTS = 5
SINGLY_HELD_OUT = 0.04
LARGEST_HELD_OUT = 30
"""Larger groups always train: a new group is rarely large, and a few would decide the score."""


@dataclass(frozen=True, eq=False)
class Domains:
    """Sorted by sccs."""

    names: np.ndarray
    sccs: np.ndarray
    sequences: np.ndarray

    @classmethod
    def read(cls, path: Path) -> "Domains":
        records = [(header[0], header[1], sequence) for header, sequence in read_fasta(path)]
        records.sort(key=lambda record: record[1])
        return cls(*map(np.array, zip(*records, strict=True)))

    def level(self, depth: int) -> np.ndarray:
        """Each domain's class (1), fold (2), superfamily (3) or family (4)."""
        return np.array([".".join(sccs.split(".")[:depth]) for sccs in self.sccs])


@dataclass(frozen=True, eq=False)
class Split:
    """Masks over the domains. The last four are held out, and differ in what training has seen."""

    train: np.ndarray
    known_family: np.ndarray
    new_family: np.ndarray
    new_superfamily: np.ndarray
    new_fold: np.ndarray


def splits(domains: Domains, seed: int = 0) -> Iterator[Split]:
    random = np.random.default_rng(seed)
    folds, superfamilies, families = (domains.level(depth) for depth in (2, 3, 4))

    def deal(groups: np.ndarray) -> np.ndarray:
        _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        parts = random.permutation(len(sizes)) % PARTS
        return np.where(sizes <= LARGEST_HELD_OUT, parts, -1)[group]

    superfamily_part, family_part = deal(superfamilies), deal(families)
    # A family numbered 0 is a bin of unassigned domains, whose true families may be in training.
    assigned = ~np.char.endswith(families, ".0")
    for part in range(PARTS):
        train = (superfamily_part != part) & ~((family_part == part) & assigned)
        train &= random.random(len(train)) > SINGLY_HELD_OUT
        fold_seen, superfamily_seen, family_seen = (
            np.isin(of, of[train]) for of in (folds, superfamilies, families)
        )
        scored = ~train & assigned
        yield Split(
            train,
            scored & family_seen,
            scored & superfamily_seen & ~family_seen,
            scored & fold_seen & ~superfamily_seen,
            scored & ~fold_seen,
        )
