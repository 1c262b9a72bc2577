"""Finding the members of a dataset that an entry speaks of."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from foldstore.errors import FormatError
from foldstore.records import Entry, Match
from foldstore.store.proteins import Member
from foldstore.text import some


class Roster:
    """Members by name, by alias and by sequence."""

    def __init__(self, members: Iterable[Member]) -> None:
        self._exact: dict[str, Member] = {}
        self._folded: dict[str, list[Member]] = defaultdict(list)
        self._sequences: dict[str, list[Member]] = defaultdict(list)
        for member in members:
            self.add(member)

    def add(self, member: Member) -> None:
        self._exact[member.name] = member
        for name in {each.casefold() for each in (member.name, *member.aliases)}:
            self._folded[name].append(member)
        self._sequences[member.sequence].append(member)

    def remove(self, member: Member) -> None:
        del self._exact[member.name]
        for name in {each.casefold() for each in (member.name, *member.aliases)}:
            self._folded[name].remove(member)
        self._sequences[member.sequence].remove(member)

    def twins(self, sequence: str) -> list[Member]:
        return self._sequences.get(sequence, [])

    def called(self, name: str) -> list[Member]:
        """The member of just this name, else all that have it as an alias or in another case."""
        return [self._exact[name]] if name in self._exact else self._folded.get(name.casefold(), [])

    def named(self, entry: Entry, file_start: int) -> Member | None:
        """The member that has the entry's name, else one of its aliases, else either in any case.

        Members from position `file_start` on came from the entry's own file, and so are others.
        """
        if exact := self._exact.get(entry.name):
            return exact
        for found in self._candidates(entry):
            found = [each for each in found if each.places[0][1] < file_start]
            found = [each for each in found if _may_be(entry, each)]
            found = [each for each in found if each.sequence == entry.sequence] or found
            if len(found) == 1:
                return found[0]
            if found and entry.match >= Match.RESIDUES_SEEN:
                names = some(each.name for each in found)
                raise FormatError(f"the name is ambiguous, since it could be any of {names}")
        return None

    def near(self, entry: Entry) -> list[Member]:
        """The members that have the entry's name or one of its aliases, in any case."""
        return next(filter(None, self._candidates(entry)), [])

    def _candidates(self, entry: Entry) -> Iterator[list[Member]]:
        names = (entry.name, *entry.aliases)
        near = [(name, found) for name in names if (found := self._folded.get(name.casefold()))]
        if not near:
            return
        if entry.match == Match.DECLARES:
            # Two sequence records may well share an alias, such as the first field of a header.
            near = [
                (name, [m for m in found if name == entry.name or _answers_to(m, name)])
                for name, found in near
            ]
        yield from ([m for m in found if m.name == name] for name, found in near)
        yield from ([m for m in found if name in m.aliases] for name, found in near)
        yield from (found for _, found in near)


def _answers_to(member: Member, name: str) -> bool:
    return member.brought_by != Match.DECLARES or member.name.casefold() == name.casefold()


def _may_be(entry: Entry, member: Member) -> bool:
    """Whether a name that is only nearly the member's can stand for it."""
    if entry.match == member.brought_by == Match.DECLARES:
        return entry.sequence == member.sequence
    is_structure = any(track.kind == "backbone" for track in entry.tracks)
    return not (is_structure and member.brought_by == Match.RESIDUES_SEEN)
