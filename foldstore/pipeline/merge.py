"""Merging a chunk of entries into a dataset. An entry goes in whole, or not at all."""

from collections.abc import Sequence
from itertools import takewhile

from foldstore.batch import track_fields
from foldstore.errors import FormatError
from foldstore.loaders.psipred import FIRST_PASS
from foldstore.pipeline.facts import Fact, Facts, Key, combine, contradiction
from foldstore.pipeline.loading import Loading, SourceTaken
from foldstore.pipeline.matching import Roster
from foldstore.pipeline.placing import difference, moved_tracks, placed, refuse_if_cut_short
from foldstore.pipeline.schemes import displace_labels
from foldstore.records import Entry, Match
from foldstore.store import Connection, proteins
from foldstore.store.datasets import Standing, add_dataset, remember_source
from foldstore.store.imports import inherit_rows
from foldstore.store.proteins import Member
from foldstore.store.removal import retire_proteins, retire_tracks
from foldstore.store.rows import advance_counter, read_counter
from foldstore.store.tracks import StoredTrack
from foldstore.tracks import TRACK_TYPES

_SEQUENCE, _SPLIT = ("sequence", ""), ("split", "")


class Merge:
    """The part of the store that some entries touch, changed in memory and then written."""

    def __init__(self, db: Connection, loading: Loading, entries: Sequence[Entry]) -> None:
        self._db, self._loading = db, loading
        names = {name for entry in entries for name in (entry.name, *entry.aliases)}
        sequences = {e.sequence or "" for e in entries if e.match <= Match.NAME_OR_SEQUENCE}
        members = proteins.find_members(db, loading.dataset, names, sequences)
        self._roster = Roster(members)
        self._ids = proteins.find_proteins(db, names | {each.name for each in members})
        self._facts = Facts(db, loading.dataset, list(self._ids.values()))
        kinds = {track.kind for entry in entries for track in entry.tracks}
        self._facts.read_tracks(kinds, list(self._ids.values()))
        if entries[0].match < Match.NAME:
            # A member that a track brought may get its proper name or its full sequence here.
            given = {(entry.name, entry.sequence) for entry in entries}
            loose = {m.name for m in members if m.brought_by and (m.name, m.sequence) not in given}
            ids = [id for (name, _), id in self._ids.items() if loose and name in loose | names]
            self._facts.read_tracks(TRACK_TYPES.keys() - kinds, ids)
        labels = ((loading.source_of_label(each), each.label) for each in entries if each.label)
        self._displaced = displace_labels(db, loading, labels)
        self._first = self._last = read_counter(db, "serial")
        self._stored = {each.protein_id for each in members}
        self._new: list[Member] = []
        self._changed: dict[int, Member | None] = {}
        self._sources: dict[tuple[str, str, Standing], None] = {}
        self._successors: dict[int, int] = {}
        self._forebears: dict[int, int] = {}
        """For each protein that got its full sequence or its proper name, the id that it had."""

    def add(self, file: str, entry: Entry, *, by_sequence: bool) -> bool:
        """Take an entry or raise `FormatError`. Return False if it must wait for `by_sequence`."""
        file_start = self._loading.file_starts.setdefault(file, self._last + 1)
        if member := self._roster.named(entry, file_start):
            self._meet(member, entry)
            return True
        if entry.sequence is None:
            raise FormatError(
                f"no protein of dataset {self._loading.dataset} has this name; load its sequence "
                "too, or name the dataset that has it with --dataset"
            )
        twins = self._roster.twins(entry.sequence) if entry.match == Match.NAME_OR_SEQUENCE else []
        if twins and not by_sequence:
            return False
        takers = [twin for twin in twins if self._is_free(twin, entry)]
        for twin, changes in [(twin, self._compare(twin, entry)) for twin in takers]:
            self._accept(twin, entry, changes)
        if not takers:
            protein = self._protein(entry.name, entry.sequence, entry)
            self._enter(protein, entry, None, self._waiting_tracks(entry))
        return True

    def _waiting_tracks(self, entry: Entry) -> dict[Key, Fact]:
        """Tracks that would have found this protein by its sequence, had it been loaded first."""
        twins = self._roster.twins(entry.sequence or "") if entry.match == Match.DECLARES else []
        # Members that tracks brought come before the declared ones, of which there may be many.
        for twin in takewhile(lambda each: each.brought_by, twins):
            if twin.brought_by == Match.NAME_OR_SEQUENCE:
                facts = self._facts.of(twin.protein_id).items()
                return {k: f for k, f in facts if isinstance(f, StoredTrack) and not f.method}
        return {}

    def _meet(self, member: Member, entry: Entry) -> None:
        """Settle whose sequence stands: the member's or the entry's."""
        sequence = entry.sequence or member.sequence
        for track in (
            () if entry.sequence else (t for e in (entry, *entry.beside) for t in e.tracks)
        ):
            if (length := len(next(iter(track_fields(track).values())))) != len(sequence):
                raise FormatError(f"its {track.kind} has {length} residues, not {len(sequence)}")
        is_fuller = entry.match == Match.RESIDUES_SEEN and len(sequence) > len(member.sequence)
        outranks = entry.match < member.brought_by + is_fuller
        name = entry.name if outranks and entry.match == Match.DECLARES else member.name
        if (name, sequence) == (member.name, member.sequence):
            self._enter(member, entry)
            return
        try:
            if not outranks:
                entry = placed(entry, member.sequence)
            else:
                moved = moved_tracks(member, self._facts.of(member.protein_id), sequence)
        except FormatError as error:
            if member.brought_by == entry.match == Match.NAME_OR_SEQUENCE:
                refuse_if_cut_short(sequence, member.sequence)
            may_give_sequence = entry.match <= member.brought_by
            if not (may_give_sequence and self._loading.may_replace(member, _SEQUENCE)):
                advice = self._loading.advice(member, _SEQUENCE) if may_give_sequence else ""
                reason = difference(sequence, member.sequence) if outranks else str(error)
                raise FormatError(reason + advice) from None
            self._enter(self._protein(name, sequence, entry), entry, member)
        else:
            if outranks:
                self._enter(self._protein(name, sequence, entry), entry, member, moved)
            else:
                self._enter(member, entry)

    def _protein(self, name: str, sequence: str, entry: Entry) -> Member:
        protein_id = self._ids.get((name, sequence)) or self._serial()
        return Member(protein_id, name, sequence, int(entry.match), [], entry.aliases)

    def _serial(self) -> int:
        """Ids and positions are drawn from one series, which never goes back."""
        self._last += 1
        return self._last

    def _enter(
        self,
        member: Member,
        entry: Entry,
        former: Member | None = None,
        tracks: dict[Key, Fact] | None = None,
    ) -> None:
        """Apply the entry to a member, which may be new, or take the place of a former one."""
        split = self._loading.split or entry.split
        if entry.split and entry.split != split:
            raise FormatError(f"the file puts it in {entry.split}, but --split says {split}")
        inherited = tracks or {}
        if former:
            facts = self._facts.of(former.protein_id).items()
            inherited = {k: fact for k, fact in facts if k[0] not in TRACK_TYPES} | inherited
        for key in self._facts.of(member.protein_id) if inherited else ():
            inherited.pop(key, None)
        changes = self._compare(member, entry, inherited)
        if inherited:
            self._facts.change(member.protein_id, inherited)
        outcome = "unchanged" if member.places else "new"
        if former:
            self._roster.remove(former)
            self._changed[former.protein_id] = None
            self._successors[former.protein_id] = member.protein_id
            outcome = "replaced" if tracks is None else "completed"
            forebear = self._forebears.pop(former.protein_id, former.protein_id)
            if outcome == "completed":
                self._forebears[member.protein_id] = forebear
            else:
                self._loading.notes.add("a replaced sequence has lost its earlier per-residue data")
        if not member.places:
            self._admit(member, former)
        if outcome != "unchanged" or entry.match == Match.DECLARES:
            self._loading.tally["proteins", outcome] += 1
        if split:
            self._place(member, split)
        if entry.match < member.brought_by:
            member.brought_by = int(entry.match)
            self._changed[member.protein_id] = member
        self._accept(member, entry, changes)

    def _admit(self, member: Member, former: Member | None) -> None:
        is_new = (member.name, member.sequence) not in self._ids
        if is_new:
            self._ids[member.name, member.sequence] = member.protein_id
            self._new.append(member)
        if former:
            names = dict.fromkeys((*member.aliases, former.name, *former.aliases))
            member.aliases = tuple(name for name in names if name != member.name)
            member.places = former.places
        else:
            member.places = [(None, member.protein_id if is_new else self._serial())]
        self._roster.add(member)
        self._changed[member.protein_id] = member

    def _place(self, member: Member, split: str) -> None:
        splits = [each for each, _ in member.places]
        if splits == [None] or (splits != [split] and self._loading.may_replace(member, _SPLIT)):
            member.places = [(split, member.places[0][1])]
            self._changed[member.protein_id] = member
        elif split not in splits:
            member.places.append((split, self._serial()))
            self._changed[member.protein_id] = member
            self._loading.tally["proteins", "now in both splits"] += 1
        self._loading.claim(member, _SPLIT)

    def _offered(self, entry: Entry) -> dict[Key, Fact]:
        loading = self._loading
        facts: dict[Key, Fact] = {("attribute", name): value for name, value in entry.attributes}
        if entry.label:
            source = loading.source_of_label(entry)
            if self._displaced:
                source = self._displaced.get((source, entry.label), source)
            facts["labels", source] = entry.label
        for part in (entry, *entry.beside):
            for track in part.tracks:
                source = loading.source_of_tracks(part, beside=part is not entry)
                stored = StoredTrack(0, source, part.observed, _origin(entry), None, track)
                facts[track.kind, source] = stored
        return facts

    def _compare(
        self, member: Member, entry: Entry, inherited: dict[Key, Fact] | None = None
    ) -> dict[Key, tuple[str, Fact]]:
        """For each fact of the entry: whether it is new, replaced or unchanged, and its value."""
        offered = self._offered(entry)
        held = self._facts.of(member.protein_id) | (inherited or {}) if offered else {}
        changes: dict[Key, tuple[str, Fact]] = {}
        for key, new in offered.items():
            if (old := held.get(key)) is None:
                changes[key] = ("new", new)
            elif (both := combine(old, new)) is not None:
                changes[key] = ("unchanged" if both is old else "completed", both)
            elif self._is_foreign(member, key):
                raise SourceTaken(key[1])
            elif self._loading.may_replace(member, key):
                changes[key] = ("replaced", new)
            else:
                raise FormatError(contradiction(key, old, new) + self._loading.advice(member, key))
        return changes

    def _accept(self, member: Member, entry: Entry, changes: dict[Key, tuple[str, Fact]]) -> None:
        if entry.sequence:
            self._loading.claim(member, _SEQUENCE)
        for key, (outcome, fact) in changes.items():
            kind, name = key
            if outcome != "unchanged":
                self._facts.change(member.protein_id, {key: fact})
            if kind == "attribute":
                self._loading.tally[f"attribute {name}", outcome] += 1
            else:
                self._loading.tally[f"{kind} from {name}", outcome] += 1
                self._sources[kind, name, _standing(fact, entry)] = None
            self._loading.claim(member, key)

    def _is_foreign(self, member: Member, key: Key) -> bool:
        is_stored = self._facts.is_stored(member.protein_id, key)
        return key[0] in TRACK_TYPES and key[1] in self._loading.foreign and is_stored

    def _is_free(self, twin: Member, entry: Entry) -> bool:
        """Whether a member may take the tracks of an entry that has only its sequence."""
        held = self._facts.of(twin.protein_id)
        return all(
            old.origin == _origin(entry)
            or (old.origin != twin.name and self._loading.may_replace(twin, key))
            for key in self._offered(entry)
            if isinstance(old := held.get(key), StoredTrack)
        )

    def write(self) -> None:
        db, dataset = self._db, self._loading.dataset
        members = [member for member in self._changed.values() if member]
        if members:
            add_dataset(db, dataset, self._loading.description)
            advance_counter(db, "serial", self._last - self._first)
            proteins.add_proteins(db, self._new)
            proteins.write_memberships(db, dataset, members, self._changed.keys() & self._stored)
        if aliases := [(each.protein_id, alias) for each in members for alias in each.aliases]:
            proteins.add_aliases(db, aliases)
        others = set(self._displaced.values())
        for kind, source, standing in sorted(self._sources, key=lambda each: each[1] in others):
            remember_source(db, dataset, kind, source, standing)
            self._loading.sources[kind, source] = None
            self._loading.foreign.discard(source)
        if replaced := self._facts.write():
            self._loading.stale.update(*replaced.values())
            retire_tracks(db, replaced)
        if self._successors:
            self._loading.stale.update(self._successors.values())
            inherit_rows(db, self._forebears)
            retire_proteins(db, dataset, list(self._successors))


def _standing(fact: Fact, entry: Entry) -> Standing:
    if isinstance(fact, StoredTrack) and fact.observed:
        return Standing.OBSERVED
    return Standing.FIRST_PASS if entry.source == FIRST_PASS else Standing.OWN


def _origin(entry: Entry) -> str:
    return entry.origin or entry.name
