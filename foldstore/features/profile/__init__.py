"""Descriptors of PSI-BLAST and HMM profiles. The former have POSSUM's names and column order."""

from functools import partial

from foldstore.features.contract import feature_set

_RULES = (
    "The rows of X, B, Z, J, U and O count like any other. The values are NULL if the length L is\n"
    "less than {shortest}; a lag is never shrunk to fit."
)

pssm_set = partial(
    feature_set,
    inputs=["pssm"],
    piece=4_000,
    notes=(
        "S(i, a) is the PSSM's score for amino acid a at residue i, unscaled as in POSSUM (Wang\n"
        f"et al., Bioinformatics 33:2756, 2017).\n\n{_RULES}"
    ),
)

hmm_set = partial(
    feature_set,
    inputs=["hmm"],
    piece=4_000,
    notes=f"E(i, a) is the probability that match state i emits amino acid a.\n\n{_RULES}",
)
