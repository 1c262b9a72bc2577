"""Programs and models that derive per-residue data and similarity."""
