"""Descriptors of the sequence alone, with iFeatureOmega's names, defaults and column order."""

from functools import partial

from foldstore.features.contract import feature_set

sequence_set = partial(
    feature_set,
    skip_unknown=True,
    notes=(
        "X, B, Z, J, U and O are taken out first, and L is the length of what remains. The values\n"
        "are NULL if L is less than {shortest}; no lag or gap is shrunk to fit."
    ),
)
