"""Which chains train the structure head, and which are held out to choose and score it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from data import Chain, relatives

HELD_OUT = 150
_SEED_WORD = 12


def choose_chains(
    chains: Sequence[Chain],
    excluded: Sequence[str],
    domains: Sequence[str],
    others: int,
    work: Path,
) -> tuple[list[Chain], list[Chain]]:
    """Return training and held-out chains, unrelated to each other and to `excluded`.

    Encoding is the main cost, so training takes the chains with angles, the parts of the rest that
    are among `domains` (which the classifier needs encoded anyway), and only `others` more.
    """
    purged = {hit.query for hit in relatives(_sequences(chains), excluded, work)}
    order = np.random.default_rng(0).permutation(len(chains))
    chains = [chains[index] for index in order if index not in purged]
    held_out = [chain for chain in chains if chain.has_angles][:HELD_OUT]
    purged = {hit.target for hit in relatives(_sequences(held_out), _sequences(chains), work)}
    chains = [c for index, c in enumerate(chains) if index not in purged and c not in held_out]

    measured = [chain for chain in chains if chain.has_angles]
    rest = [chain for chain in chains if not chain.has_angles]
    parts = list(_find_domains(rest, domains))
    cut = [chain.cut(part) for chain, found in zip(rest, parts, strict=True) for part in found]
    whole = [chain for chain, found in zip(rest, parts, strict=True) if not found]
    return measured + cut + whole[:others], held_out


def _sequences(chains: Sequence[Chain]) -> list[str]:
    return [chain.sequence for chain in chains]


def _find_domains(chains: Sequence[Chain], domains: Sequence[str]) -> Iterator[list[str]]:
    by_start = defaultdict(list)
    for domain in domains:
        by_start[domain[:_SEED_WORD]].append(domain)
    for sequence in _sequences(chains):
        words = {sequence[start : start + _SEED_WORD] for start in range(len(sequence))}
        yield sorted({d for word in words for d in by_start.get(word, ()) if d in sequence})
