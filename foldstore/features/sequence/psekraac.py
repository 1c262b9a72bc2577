"""Counts of short words over the reduced alphabets of PseKRAAC: a set for each type of alphabet."""

from functools import cache

from foldstore.batch import Batch
from foldstore.features.contract import FeatureSet, check_choice, check_range
from foldstore.features.labels import MAX_LAG, words
from foldstore.features.sequence import sequence_set
from foldstore.features.sequence.kernels import Alphabet, Counts, count_words
from foldstore.features.sequence.scales import read_rows

_DEFAULT_GROUPS = {
    **{"1": 2, "2": 2, "3a": 2, "3b": 2, "4": 5, "5": 3, "6a": 4, "6b": 5, "6c": 5, "7": 2},
    **{"8": 2, "9": 2, "10": 2, "11": 2, "12": 2, "13": 4, "14": 2, "15": 2, "16": 2},
}

_DESCRIPTION = """Pseudo k-tuple reduced amino acid composition.

Residues are replaced by their groups in the set's alphabet of `groups` groups, and each word of
`k` groups (1 to 3) is counted. A column names each group by its residues. The values are counts.
With `lag` 1, the words are adjacent residues, and one starts at every (`gap` + 1)-th residue: the
paper's g-gap model. `gap=0` with a greater `lag` is its lambda-correlation model, in which a word
starts at every residue and its letters are `lag` apart.

Source: Zuo et al., Bioinformatics 33:122 (2017).
"""


@cache
def _alphabets(kind: str) -> dict[int, Alphabet]:
    """The alphabets of one type, by their number of groups."""
    return {len(groups): groups for name, groups in read_rows("reduced_alphabets") if name == kind}


def _declare(kind: str, default_groups: int) -> FeatureSet:
    def columns(groups: int, k: int, gap: int, lag: int) -> list[str]:
        check_choice("groups", groups, _alphabets(kind))
        check_range("k", k, 1, 3)
        check_range("gap", gap, 0, MAX_LAG)
        check_range("lag", lag, 1, MAX_LAG)
        return words(_alphabets(kind)[groups], k)

    def count(
        batch: Batch, groups: int = default_groups, k: int = 2, gap: int = 2, lag: int = 1
    ) -> Counts:
        return count_words(batch, k, _alphabets(kind)[groups], lag, stride=gap + 1)

    count.__doc__ = _DESCRIPTION
    name = f"psekraac_type_{kind}"
    return sequence_set(columns, shortest=lambda k, lag: (k - 1) * lag + 1, name=name)(count)


SETS = [_declare(kind, groups) for kind, groups in _DEFAULT_GROUPS.items()]
