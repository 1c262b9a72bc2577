"""A tour of foldstore on simulated data, which needs no download."""
