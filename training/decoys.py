"""Inputs that are not single domains: shuffled sequences, and domains joined end to end."""

from collections.abc import Sequence

import numpy as np

from foldstore.predictors.esm.encoder import Encoding
from foldstore.predictors.esm.structure import PredictedStructure

SHUFFLED = 250
PEPTIDES = 50
REPEATS = 30


def shuffled(sequences: Sequence[str]) -> list[str]:
    """Shuffled domains, and a few peptides and short repeats cut from them."""
    random = np.random.default_rng(0)
    chosen = random.choice(sequences, SHUFFLED, replace=False)
    whole = ["".join(random.permutation(list(sequence))) for sequence in chosen]
    peptides = [sequence[: random.integers(1, 16)] for sequence in whole[:PEPTIDES]]
    repeats = [each[: random.integers(1, 4)] * random.integers(20, 50) for each in whole[:REPEATS]]
    return whole + peptides + repeats


def join(parts: Sequence[Encoding]) -> Encoding:
    """About what the encoder gives for the parts in one chain, at no cost."""
    lengths = [len(part.structure.ss.ss3) for part in parts]
    pooled = np.average([part.pooled for part in parts], axis=0, weights=lengths)
    tracks = zip(*(part.structure.tracks for part in parts), strict=True)
    return Encoding(pooled, PredictedStructure(*map(_concatenate, tracks)))


def _concatenate(tracks: Sequence) -> object:
    fields = []
    for values in zip(*(vars(track).values() for track in tracks), strict=True):
        if isinstance(values[0], np.ndarray):
            fields.append(np.concatenate(values))
        else:
            fields.append(values[0] and "".join(values))
    return type(tracks[0])(*fields)
