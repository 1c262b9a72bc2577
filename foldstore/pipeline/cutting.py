"""Deciding whether a structure enters a dataset as its domains or as its chains."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from foldstore.pipeline.loading import Loading
from foldstore.pipeline.matching import Roster
from foldstore.pipeline.reading import Item
from foldstore.records import Entry, Match, Reject, Structure
from foldstore.store import Connection
from foldstore.store.classifications import read_domains
from foldstore.store.datasets import choose_sources
from foldstore.store.proteins import find_members


def cut_structures(db: Connection, loading: Loading, items: Sequence[Item]) -> Iterator[Item]:
    """Turn each structure into entries, and pass the other records on."""
    from foldstore.loaders.domains import cut_domains

    structures = [record for _, record in items if isinstance(record, Structure)]
    preferred = [loading.source, choose_sources(db, loading.dataset).get("labels")]
    domains = read_domains(db, {each.code for each in structures if each.code}, preferred)
    names = {domain.name for own in domains.values() for domain in own}
    for chain in (chain for s in structures if s.code in domains for chain in s.chains):
        names.update((chain.name, *chain.aliases))
    roster = Roster(find_members(db, loading.dataset, names, ()))
    for file, record in items:
        if not isinstance(record, Structure):
            yield file, record
        elif own := domains.get(record.code or ""):
            parts = _choose(loading, roster, record, list(cut_domains(record, own)))
            yield from ((file, part) for part in parts)
        else:
            yield from ((file, chain) for chain in record.chains)


def _choose(
    loading: Loading, roster: Roster, structure: Structure, parts: list[Entry | Reject]
) -> Sequence[Entry | Reject]:
    """The domains, unless the user's sequences show that the dataset is one of whole chains."""
    whole = {chain.name for chain in structure.chains}
    cut = [part for part in parts if isinstance(part, Entry) and part.name not in whole]
    uncut = {part.name for part in parts if isinstance(part, Entry)}
    members = [(c, m) for c in structure.chains if c.name not in uncut for m in roster.near(c)]
    is_declared = any(member.brought_by < Match.RESIDUES_SEEN for _, member in members)
    if is_declared and not any(roster.near(domain) for domain in cut):
        return structure.chains
    if members and not is_declared:
        loading.notes.add(
            "chains that were loaded before the classification stay beside their domains; "
            "load the files into a new dataset to have the domains alone"
        )
    # The classification itself labels a domain, by its name.
    unlabelled = [replace(part, label=None) if isinstance(part, Entry) else part for part in parts]
    return [*unlabelled, *{chain.name: chain for chain, _ in members}.values()]
