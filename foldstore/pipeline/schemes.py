"""Keeping each source of labels to one scheme, so that a target never mixes two."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import TypeAlias

from foldstore.pipeline.loading import Loading
from foldstore.records import Label
from foldstore.store import Connection
from foldstore.store.classifications import sample_labels, switch_labels
from foldstore.store.datasets import choose_sources, read_coverage

_Levels: TypeAlias = tuple[tuple[int, str], ...]
"""The depth and the scheme of each level that a label has."""


def displace_labels(
    db: Connection, loading: Loading, offers: Iterable[tuple[str, Label]]
) -> dict[tuple[str, Label], str]:
    """For each label that does not fit its source, the source that takes it instead.

    A source that has no labels yet takes the commonest kind.
    """
    counts = Counter(offers)
    kinds: Counter[tuple[str, _Levels]] = Counter()
    for (source, label), number in counts.items():
        kinds[source, _levels(label)] += number
    held: dict[str, dict[int, str]] = {}

    def taker(source: str, levels: _Levels) -> str:
        if source not in held:
            held[source] = dict(each for old in sample_labels(db, source) for each in _levels(old))
        for depth, scheme in levels:
            if held[source].get(depth, scheme) != scheme:
                other = taker(f"{source}-{scheme}", levels)
                loading.notes.add(
                    f"source {source} has {held[source][depth]} labels, "
                    f"so the {scheme} ones are kept as source {other}"
                )
                return other
        held[source].update(levels)
        return source

    takers = {kind: taker(*kind) for kind, _ in kinds.most_common()}
    sources = {(source, label): takers[source, _levels(label)] for source, label in counts}
    return {offer: source for offer, source in sources.items() if source != offer[0]}


def settle_scheme(db: Connection, loading: Loading) -> None:
    """With `replace`, a dataset takes another scheme if the load gives as many labels in it."""
    if not loading.replace:
        return
    current = choose_sources(db, loading.dataset).get("labels", "")
    covered = read_coverage(db, loading.dataset, "labels").get(current, 0)
    stem = f"{loading.source or loading.dataset}-"
    for kind, source in loading.sources:
        given = sum(n for (what, _), n in loading.tally.items() if what == f"labels from {source}")
        are_kin = all(f"{each}-".startswith(stem) for each in (source, current))
        if kind == "labels" and are_kin and given >= covered:
            switch_labels(db, loading.dataset, source)


@lru_cache(1 << 15)
def _levels(label: Label) -> _Levels:
    """Below a class of SCOP or CATH, what does not continue its code is a name of the user's."""
    texts = (label.class_, label.fold, label.superfamily, label.family)
    code = "" if label.scheme == "scop2" else f"{label.class_}."
    return tuple(
        (depth, label.scheme if not depth or text.startswith(code) else "custom")
        for depth, text in enumerate(texts)
        if text
    )
