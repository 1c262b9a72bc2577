"""Descriptors of the sequence alone, with iFeatureOmega's names, defaults and column order."""

from functools import partial

from foldstore.features.contract import feature_set

NOTES = (
    "X, B, Z, J, U and O are taken out first, and L is the length of what remains. The values are\n"
    "NULL if L is less than {shortest}; a lag or gap is never shrunk to fit."
)

sequence_set = partial(feature_set, skip_unknown=True, piece=50_000, notes=NOTES)
