"""Published properties of the residues, read on first use from the files that cite them."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from foldstore.errors import UsageError, unknown_name
from foldstore.features.sequence.kernels import Reals


@cache
def read_rows(table: str) -> list[tuple[str, list[str]]]:
    """The name and the further words of each row of a file in `data`."""
    text = (Path(__file__).parent / "data" / f"{table}.txt").read_text(encoding="ascii")
    rows = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return [(name, values) for name, *values in rows]


@cache
def matrix(table: str) -> Reals:
    """All the numbers of a file, with a column for each of `AMINO_ACIDS`."""
    return np.array([values for _, values in read_rows(table)], np.float64)


@cache
def scales(table: str, *names: str) -> Reals:
    """A row for each of `AMINO_ACIDS`, and a column for each of these rows of the file."""
    rows = dict(read_rows(table))
    return np.array([rows[name] for name in names], np.float64).T


def standardize(values: Reals) -> Reals:
    """Give each scale a mean of 0 and a variance of 1 over the twenty residues."""
    return (values - values.mean(axis=0)) / values.std(axis=0)


def parse_accessions(text: str) -> list[str]:
    """The AAindex accession numbers in a parameter, with any separator and letter case."""
    accessions = re.findall(r"[A-Z0-9]+", text.upper())
    known = dict(read_rows("aaindex"))
    for accession in accessions:
        if accession not in known:
            listed = [name.lower() for name in known]
            raise UsageError(unknown_name("AAindex scale", accession.lower(), listed))
    if not accessions or len(set(accessions)) < len(accessions):
        raise UsageError(
            f"aaindex must name one or more scales, each once, as in KYTJ820101+HOPT810101; "
            f"not {text!r}"
        )
    return accessions
