"""Column names for words of residues and for lags, which several families share."""

from collections.abc import Iterable, Sequence
from itertools import product

from foldstore.features.contract import check_range

MAX_LAG = 1_000


def words(letters: Sequence[str], size: int) -> list[str]:
    """Every word of this size, with the last letter changing fastest: aa, ac, ad and so on."""
    joint = "" if isinstance(letters, str) else "_"
    return [joint.join(word).lower() for word in product(letters, repeat=size)]


def crossed(*parts: Iterable[str]) -> list[str]:
    """Every combination of the parts, with the last changing fastest."""
    return ["_".join(combination) for combination in product(*parts)]


def suffixed(names: Sequence[str], suffixes: Iterable[str]) -> list[str]:
    """All the names with the first suffix, then all with the second, and so on."""
    return [f"{name}_{suffix}" for suffix in suffixes for name in names]


def lags(lag: int) -> list[str]:
    """From lag1 to this lag, which must be in range."""
    check_range("lag", lag, 1, MAX_LAG)
    return [f"lag{each}" for each in range(1, lag + 1)]


def gaps(gap: int) -> list[str]:
    """From gap0 to this gap, which must be in range."""
    check_range("gap", gap, 0, MAX_LAG)
    return [f"gap{each}" for each in range(gap + 1)]
