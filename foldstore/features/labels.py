"""Names of columns: those that several families share, and those that users give."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from math import prod

from foldstore.errors import UsageError
from foldstore.features.contract import MAX_WIDTH, check_range
from foldstore.tracks import AMINO_ACIDS

MAX_LAG = 1_000

BLAST_ORDER = "ARNDCQEGHILKMFPSTWYV"
"""The order of PSI-BLAST's columns, in which several descriptors are customarily given."""

BLAST_INDICES = [AMINO_ACIDS.index(residue) for residue in BLAST_ORDER]


def words(letters: Sequence[str], size: int) -> list[str]:
    """Every word of this size, with the last letter changing fastest: aa, ac, ad and so on."""
    joint = "" if isinstance(letters, str) else "_"
    return [joint.join(word).lower() for word in product(letters, repeat=size)]


def crossed(*parts: Sequence[str]) -> list[str]:
    """Every combination of the parts, with the last changing fastest."""
    _check_width(prod(map(len, parts)))
    return ["_".join(combination) for combination in product(*parts)]


def suffixed(names: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    """All the names with the first suffix, then all with the second, and so on."""
    _check_width(len(names) * len(suffixes))
    return [f"{name}_{suffix}" for suffix in suffixes for name in names]


def lags(lag: int) -> list[str]:
    """From lag1 to this lag, which must be in range."""
    check_range("lag", lag, 1, MAX_LAG)
    return [f"lag{each}" for each in range(1, lag + 1)]


def gaps(gap: int) -> list[str]:
    """From gap0 to this gap, which must be in range."""
    check_range("gap", gap, 0, MAX_LAG)
    return [f"gap{each}" for each in range(gap + 1)]


def column_names(given: Sequence[object]) -> list[str]:
    """A user's names for columns, in lower case, with underscores between letters and digits."""
    check_range("the number of columns", len(given), 1, MAX_WIDTH)
    names = ["_".join(re.findall(r"[^\W_]+", str(each).lower())) for each in given]
    counts = Counter(names)
    for each, name in zip(given, names, strict=True):
        if not name:
            raise UsageError(f"the column {each!r} needs a name with a letter or a digit")
        if counts[name] > 1:
            alike = [str(other) for other, same in zip(given, names, strict=True) if same == name]
            raise UsageError(f"the columns {alike[:5]} would all be named {name}; rename them")
    return names


def _check_width(width: int) -> None:
    """Refuse too many names before the time and memory are spent on making them."""
    check_range("the number of columns", width, 0, MAX_WIDTH)
