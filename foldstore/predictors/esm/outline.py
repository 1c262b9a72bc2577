"""The order of a chain's predicted helices and strands, which a mean over its residues loses."""

import re
from itertools import product

import numpy as np

from foldstore.predictors.esm.structure import PredictedStructure
from foldstore.tracks import Floats

_PARTS = (1, 3, 6, 12)
_WORDS = [
    re.compile(f"(?={''.join(word)})")
    for size in range(1, 5)
    for word in product("HE", repeat=size)
]
_ENDS = 3


def outline(structure: PredictedStructure) -> Floats:
    """A fixed number of values, scaled so that the distance between two outlines is meaningful.

    They are the helix, strand and exposed shares of equal parts of the chain, the counts of short
    runs of elements, the first and last elements, and the length.
    """
    ss = structure.ss
    tracks = np.array([ss.p_h, ss.p_e, structure.rsa.rsa]).T
    place = (np.arange(len(tracks)) + 0.5) / len(tracks)
    shares = []
    for parts in _PARTS:
        weights = np.exp(-1.5 * (place * parts - np.arange(parts)[:, None] - 0.5) ** 2)
        shares.append((weights @ tracks / weights.sum(axis=1, keepdims=True)).ravel() / parts**0.25)
    elements = "".join(run[0] for run in re.findall("H{5,}|E{2,}", ss.ss3))
    counts = 0.35 * np.sqrt([len(word.findall(elements)) for word in _WORDS])
    ends = elements[:_ENDS].ljust(_ENDS) + elements[-_ENDS:].rjust(_ENDS)
    kinds = [0.4 * (element == kind) for element in ends for kind in "HE"]
    return np.concatenate([*shares, counts, kinds, [1.5 * np.log(len(tracks))]], dtype=np.float32)
