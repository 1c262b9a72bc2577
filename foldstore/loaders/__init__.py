"""A module per format: bytes in, typed records out."""
