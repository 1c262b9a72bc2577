"""Many proteins laid end to end, so that a feature is a few array operations for all of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from foldstore.tracks import (
    AMINO_ACIDS,
    UNKNOWN_RESIDUES,
    Accessibility,
    Backbone,
    Hmm,
    Pssm,
    SecondaryStructure,
    Torsions,
    Track,
)

UNKNOWN = len(AMINO_ACIDS)
"""The code of X, B, Z, J, U and O."""

_CODES = bytes(AMINO_ACIDS.find(chr(byte)) % (UNKNOWN + 1) for byte in range(256))
_DROP_UNKNOWN = str.maketrans("", "", UNKNOWN_RESIDUES)


@dataclass(frozen=True, eq=False)
class Batch:
    """Sequences, with one track of each needed kind that runs along all of them."""

    sequences: Sequence[str]
    tracks: Mapping[str, Track] = field(default_factory=dict)

    @classmethod
    def of(cls, sequences: Sequence[str], *tracks: Sequence[Track]) -> Self:
        """Build a batch from sequences and, for each kind, a list with a track per protein."""
        return cls(sequences, {each[0].kind: join_tracks(each) for each in tracks})

    def __len__(self) -> int:
        return len(self.sequences)

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.fromiter(map(len, self.sequences), np.int64, len(self))

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Protein i holds the residues from `offsets[i]` to `offsets[i + 1]`."""
        return np.concatenate(([0], np.cumsum(self.lengths)))

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        """For each residue, the index of its protein."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def positions(self) -> NDArray[np.int64]:
        """For each residue, its index in its protein, from 0."""
        return np.arange(self.offsets[-1]) - np.repeat(self.offsets[:-1], self.lengths)

    @cached_property
    def codes(self) -> NDArray[np.uint8]:
        """For each residue, its index in `AMINO_ACIDS`, or `UNKNOWN`."""
        return np.frombuffer("".join(self.sequences).encode().translate(_CODES), np.uint8)

    @property
    def standard(self) -> "Batch":
        """The batch without its unknown residues, so that their neighbours become adjacent."""
        # A batch that cached itself would be a cycle, and outlive its last use.
        return self if self._stripped is None else self._stripped

    @cached_property
    def _stripped(self) -> "Batch | None":
        unknown = self.codes == UNKNOWN
        if not unknown.any():
            return None
        sequences = list(self.sequences)
        owners = np.searchsorted(self.offsets, np.flatnonzero(unknown), side="right") - 1
        for index in set(owners.tolist()):
            sequences[index] = sequences[index].translate(_DROP_UNKNOWN)
        tracks = {
            kind: take_residues(track, np.flatnonzero(~unknown))
            for kind, track in self.tracks.items()
        }
        return Batch(sequences, tracks)

    @cached_property
    def seen(self) -> "Batch | None":
        """The batch without the residues that a structure gave no state, if there are any."""
        states = self.ss.ss8 or ""
        if "?" not in states:
            return None
        kept = np.frombuffer(states.encode(), np.uint8) != ord("?")
        # A protein that has three states alone is padded with ? throughout.
        kept |= (np.bincount(self.owners, kept, len(self)) == 0)[self.owners]
        letters = np.frombuffer("".join(self.sequences).encode(), np.uint8)[kept].tobytes().decode()
        bounds = np.concatenate(([0], np.cumsum(kept)))[self.offsets].tolist()
        tracks = {kind: take_residues(t, np.flatnonzero(kept)) for kind, t in self.tracks.items()}
        return Batch([letters[start:stop] for start, stop in pairwise(bounds)], tracks)

    @property
    def ss(self) -> SecondaryStructure:
        return cast(SecondaryStructure, self.tracks["ss"])

    @property
    def rsa(self) -> Accessibility:
        return cast(Accessibility, self.tracks["rsa"])

    @property
    def torsions(self) -> Torsions:
        return cast(Torsions, self.tracks["torsions"])

    @property
    def backbone(self) -> Backbone:
        return cast(Backbone, self.tracks["backbone"])

    @property
    def pssm(self) -> Pssm:
        return cast(Pssm, self.tracks["pssm"])

    @property
    def hmm(self) -> Hmm:
        return cast(Hmm, self.tracks["hmm"])

    def select(self, proteins: NDArray[np.integer] | Sequence[int]) -> "Batch":
        """The batch of these proteins, in this order."""
        chosen = np.asarray(proteins, np.int64)
        bare = Batch([self.sequences[index] for index in chosen])
        if not self.tracks:
            return bare
        residues = np.repeat(self.offsets[chosen], bare.lengths) + bare.positions
        tracks = {kind: take_residues(track, residues) for kind, track in self.tracks.items()}
        return Batch(bare.sequences, tracks)

    def pieces(self, residues: int) -> Iterator["Batch"]:
        """The same proteins in order, in batches of about this many residues. Tracks are views."""
        cuts = np.flatnonzero(np.diff(self.offsets[:-1] // residues)) + 1
        for first, last in pairwise([0, *cuts.tolist(), len(self)]):
            span = slice(self.offsets[first], self.offsets[last])
            tracks = {kind: _slice_track(track, span) for kind, track in self.tracks.items()}
            yield Batch(self.sequences[first:last], tracks)


def track_fields(track: Track) -> dict[str, Any]:
    """A track's strings and arrays by name."""
    return {each.name: getattr(track, each.name) for each in fields(track)}


def join_tracks(tracks: Sequence[Track]) -> Track:
    """Lay tracks of one kind end to end, padding a field that only some of them have."""
    rows = [track_fields(track) for track in tracks]
    lengths = [len(next(iter(row.values()))) for row in rows]
    joined: dict[str, Any] = {}
    for name in rows[0]:
        given = next((row[name] for row in rows if row[name] is not None), None)
        if given is not None:
            parts = [
                blank_field(name, given, length) if row[name] is None else row[name]
                for row, length in zip(rows, lengths, strict=True)
            ]
            joined[name] = "".join(parts) if isinstance(given, str) else np.concatenate(parts)
    return type(tracks[0])(**joined)


def take_residues(track: Track, residues: NDArray[np.integer]) -> Track:
    """The track at these indices. An index of -1 gives a residue that was not seen."""
    taken: dict[str, Any] = {}
    for name, values in track_fields(track).items():
        if isinstance(values, str):
            letters = np.frombuffer((values + blank_field(name, values, 1)).encode(), np.uint8)
            taken[name] = letters[residues].tobytes().decode()
        elif values is not None:
            taken[name] = values[residues]
            taken[name][residues < 0] = blank_field(name, values, 1)
    return type(track)(**taken)


def _slice_track(track: Track, span: slice) -> Track:
    given = {name: values for name, values in track_fields(track).items() if values is not None}
    return replace(track, **{name: values[span] for name, values in given.items()})


def blank_field(name: str, like: Any, length: int) -> Any:
    """A track's field for residues that have no value, of the same type as `like`."""
    if isinstance(like, str):
        return {"ss3": "C", "ss8": "?", "insertion": " "}[name] * length
    shape = (length, *like.shape[1:])
    return (
        np.full(shape, np.nan, like.dtype)
        if like.dtype.kind == "f"
        else np.zeros(shape, like.dtype)
    )
