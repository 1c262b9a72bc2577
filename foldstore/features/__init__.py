"""Pure functions of a batch of proteins, a module per family, and their catalogue."""
