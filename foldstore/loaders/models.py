"""Telling a predicted model from an experimental structure."""

import re

import numpy as np

from foldstore.loaders.residues import Residues

NO_CONFIDENCE = "model"
"""The source of a theoretical model whose B column is no pLDDT."""

_ROUGHEST_CONFIDENCE = 6
"""The mean change of pLDDT from one residue to the next is a few points."""

_PROGRAMS = re.compile(
    r"alphafold|colabfold|esmfold|openfold|omegafold|rosettafold|boltz|chai-?1|protenix",
    re.IGNORECASE,
)
_ALPHAFOLD_FILES = re.compile(r"^AF-\w+(-\d+)?-F\d|^ranked_\d|relaxed_(model|rank)_\d")


def predictor_named(text: str) -> str | None:
    """The first structure predictor that the text mentions."""
    found = _PROGRAMS.search(text)
    return found[0].lower() if found else None


def predictor_of_name(name: str) -> str | None:
    """The predictor whose output is called like this file."""
    return "alphafold" if _ALPHAFOLD_FILES.search(name) else predictor_named(name)


def resembles_plddt(residues: Residues) -> bool:
    """Whether the B column of a file that does not say what it is holds AlphaFold's confidence.

    That has one value for each residue, up to 100, in chains without gaps. So have some
    temperature factors, but they jump from residue to residue, or else rise at the ends of a chain,
    where confidence falls.
    """
    nitrogen, alpha, carbon, oxygen = residues.b_factors.T
    if (nitrogen != alpha).any() or (carbon != alpha).any() or (oxygen != alpha).any():
        return False
    gaps = np.count_nonzero(np.diff(residues.number) != 1)
    if alpha.min() <= 0 or alpha.max() > 100 or gaps > len(residues.bounds) - 2:
        return False
    if len(alpha) < 2 or np.abs(np.diff(alpha)).mean() > _ROUGHEST_CONFIDENCE:
        return False
    ends = max(alpha[0], alpha[-1]) if np.median(alpha) < 70 else (alpha[0] + alpha[-1]) / 2
    return bool(alpha.max() > 50 and ends < np.median(alpha))
