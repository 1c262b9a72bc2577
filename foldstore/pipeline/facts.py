"""A protein's labels, attributes and tracks, and what to do when a file gives one of them again."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from typing import Any, TypeAlias

import numpy as np

from foldstore.records import Label
from foldstore.store import Connection, proteins
from foldstore.store.tracks import StoredTrack, delete_tracks, read_tracks, write_tracks

Key: TypeAlias = tuple[str, str]
"""`labels` or a kind of track, and a source; or `attribute` and its name."""
Fact: TypeAlias = Label | StoredTrack | str


class Facts:
    """What the store holds of some proteins, and the changes that are yet to be written."""

    def __init__(self, db: Connection, dataset: str, protein_ids: Sequence[int]) -> None:
        self._db, self._dataset = db, dataset
        self._stored: dict[int, dict[Key, Fact]] = defaultdict(dict)
        self._changes: dict[int, dict[Key, Fact]] = {}
        if protein_ids:
            for (protein_id, source), label in proteins.read_labels(db, protein_ids).items():
                self._stored[protein_id]["labels", source] = label
            for protein_id, own in proteins.read_attributes(db, dataset, protein_ids).items():
                self._stored[protein_id] |= {("attribute", name): own[name] for name in own}

    def read_tracks(self, kinds: Collection[str], protein_ids: Sequence[int]) -> None:
        for kind in kinds if protein_ids else ():
            for row in read_tracks(self._db, kind, protein_ids):
                self._stored[row.protein_id][kind, row.source] = row

    def of(self, protein_id: int) -> dict[Key, Fact]:
        return {**self._stored.get(protein_id, {}), **self._changes.get(protein_id, {})}

    def is_stored(self, protein_id: int, key: Key) -> bool:
        return key in self._stored.get(protein_id, ())

    def change(self, protein_id: int, facts: dict[Key, Fact]) -> None:
        self._changes.setdefault(protein_id, {}).update(facts)

    def write(self) -> dict[Key, list[int]]:
        """Write the changes. Return the proteins whose track was replaced, by kind and source."""
        labels, tracks = {}, []
        attributes: dict[int, dict[str, str]] = defaultdict(dict)
        replaced: dict[Key, list[int]] = defaultdict(list)
        for protein_id, changes in self._changes.items():
            for key, fact in self.of(protein_id).items():
                if isinstance(fact, str):
                    attributes[protein_id][key[1]] = fact
                elif key in changes and isinstance(fact, Label):
                    labels[protein_id, key[1]] = fact
                elif key in changes and isinstance(fact, StoredTrack):
                    tracks.append(fact.given_to(protein_id))
                    if self.is_stored(protein_id, key):
                        replaced[key].append(protein_id)
        db, known = self._db, self._stored.keys()
        proteins.write_labels(db, labels, [key for key in labels if key[0] in known])
        proteins.write_attributes(db, self._dataset, attributes, attributes.keys() & known)
        for (kind, source), protein_ids in replaced.items():
            delete_tracks(db, kind, source, protein_ids)
        write_tracks(db, tracks)
        return replaced


def combine(old: Any, new: Any) -> Any | None:
    """The old fact itself if the new one adds nothing, a fuller one if it does, or None."""
    if isinstance(old, str):
        return old if old == new else None
    if isinstance(old, StoredTrack):
        track = combine(old.track, new.track)
        return track and (old if track is old.track else replace(old, track=track))
    if isinstance(old, Label):
        # A table of classes and one of a lab's own fold names describe the same proteins.
        if new.class_ and not old.class_:
            old = replace(old, scheme=new.scheme)
        new = replace(new, source=old.source, scheme=old.scheme)
    added = {}
    for name in (each.name for each in fields(old)):
        ours, theirs = getattr(old, name), getattr(new, name)
        if ours is None and theirs is not None:
            added[name] = theirs
        elif theirs is not None and not _equal(ours, theirs):
            return None
    return replace(old, **added) if added else old


def contradiction(key: Key, old: Fact, new: Fact) -> str:
    """Say how two facts differ."""
    kind, name = key
    if isinstance(old, StoredTrack):
        return f"its {kind} differs from the one that source {name} has"
    if isinstance(old, Label) and isinstance(new, Label):
        return f"its label is {_finest(new)}, but source {name} has {_finest(old)}"
    return f"its {name} is {new!r}, but the dataset has {old!r}"


def _finest(label: Label) -> str:
    levels = [each for each in (label.class_, label.fold, label.superfamily, label.family) if each]
    return levels[-1] if all(map(levels[-1].startswith, levels)) else ", ".join(levels)


def _equal(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, str):
        return bool(ours == theirs)
    if ours.dtype.kind == "f":
        return np.array_equal(ours.astype(np.float32), theirs.astype(np.float32), equal_nan=True)
    return np.array_equal(ours, theirs)
