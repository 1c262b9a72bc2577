"""Laying tracks along another sequence of the same protein."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

from foldstore.batch import take_residues
from foldstore.errors import FormatError
from foldstore.pipeline.facts import Fact, Key
from foldstore.records import Entry, Match
from foldstore.store.proteins import Member
from foldstore.store.tracks import StoredTrack


def moved_tracks(member: Member, facts: Mapping[Key, Fact], sequence: str) -> dict[Key, Fact]:
    """The member's tracks along a fuller sequence, but for those derived from the old one."""
    loaded = {
        key: fact
        for key, fact in facts.items()
        if isinstance(fact, StoredTrack) and (fact.origin or sequence == member.sequence)
    }
    tracks = tuple(fact.track for fact in loaded.values())
    as_loaded = Entry(member.name, member.sequence, match=Match(member.brought_by), tracks=tracks)
    moved = zip(loaded.items(), placed(as_loaded, sequence).tracks, strict=True)
    return {key: replace(fact, track=track) for (key, fact), track in moved}


def placed(entry: Entry, sequence: str) -> Entry:
    """The entry with its tracks laid along a member's sequence."""
    if entry.sequence == sequence:
        return entry
    if entry.match == Match.DECLARES:
        raise FormatError(difference(entry.sequence or "", sequence))
    from foldstore.loaders.placement import place_residues

    residues = place_residues(entry, sequence)
    return replace(entry, tracks=tuple(take_residues(each, residues) for each in entry.tracks))


def refuse_if_cut_short(ours: str, stored: str) -> None:
    """A prediction that ends between two lines looks whole, until it meets one that is."""
    if ours.startswith(stored) or stored.startswith(ours):
        suspect = "this file" if len(ours) < len(stored) else "the file that brought the protein"
        raise FormatError(
            f"it has {len(ours):,} residues and the protein {len(stored):,}, with the same start, "
            f"so {suspect} is probably cut short; if not, or to mend that, load the right "
            "sequence as FASTA with --replace"
        )


def difference(ours: str, stored: str) -> str:
    shared = len([*takewhile(bool, map(str.__eq__, ours, stored))])
    letters = [each[shared : shared + 1] or "the end" for each in (ours, stored)]
    return (
        f"the dataset has another sequence under this name: at residue {shared + 1} this has "
        f"{letters[0]}, and that has {letters[1]}"
    )
