"""The terms of one load, and what it remembers from chunk to chunk."""

from collections import Counter
from dataclasses import dataclass, field

from foldstore.pipeline.facts import Key
from foldstore.records import Entry
from foldstore.store.proteins import Member


@dataclass
class Loading:
    """What one load was asked for, and what its chunks must know of those before them."""

    dataset: str
    source: str | None = None
    split: str | None = None
    replace: bool = False
    description: str = ""
    claims: set[tuple[str, Key]] = field(default_factory=set)
    """What this load has said of each name, and so may not replace again."""
    file_starts: dict[str, int] = field(default_factory=dict)
    """The position at which each file's new members start."""
    tally: Counter[Key] = field(default_factory=Counter)
    """How many of each thing were new, replaced or unchanged."""
    stale: set[int] = field(default_factory=set)
    """Proteins whose input was replaced."""
    sources: dict[Key, None] = field(default_factory=dict)
    """Each kind and source that it has given."""
    notes: set[str] = field(default_factory=set)
    foreign: set[str] = field(default_factory=set)
    """Sources of tracks that other datasets use, and this one does not."""
    aside: set[str] = field(default_factory=set)
    """Sources whose tracks this dataset keeps under `own_name`."""

    def own_name(self, source: str) -> str:
        return f"{source}-{self.dataset}".lower().replace(",", "-").replace("=", "-")

    def source_of_label(self, entry: Entry) -> str:
        return self.source or (entry.label and entry.label.source) or self.dataset

    def source_of_tracks(self, entry: Entry, *, beside: bool) -> str:
        source = self.source or entry.source or self.dataset
        if beside and self.source:
            source = f"{source}-{entry.source}"
        return self.own_name(source) if source in self.aside else source

    def claim(self, member: Member, key: Key) -> None:
        if self.replace:
            self.claims.add((member.name, key))

    def may_replace(self, member: Member, key: Key) -> bool:
        return self.replace and (member.name, key) not in self.claims

    def advice(self, member: Member, key: Key) -> str:
        if self.replace:
            return f"; this load has already given {member.name} the other"
        if member.places and member.places[0][1] >= next(iter(self.file_starts.values())):
            return f"; this load has the name {member.name} twice, so remove or rename one"
        beside = "--dataset" if key[0] in ("sequence", "attribute") else "--source"
        return f"; take the new one with --replace, or keep both with another {beside}"


class SourceTaken(Exception):
    """Another dataset has another run of the same program for a protein that they share."""
