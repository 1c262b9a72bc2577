"""What loaders and predictors hand to the store."""

from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from foldstore.tracks import Track

LEVELS = ("class", "fold", "superfamily", "family")


@dataclass(frozen=True, slots=True)
class Label:
    """A place in a classification. In SCOP's scheme: c, c.1, c.1.2 and c.1.2.3."""

    class_: str | None = None
    fold: str | None = None
    superfamily: str | None = None
    family: str | None = None
    scheme: str = "scop"
    """That of the class: scop, scop2, cath or custom."""
    source: str | None = None
    """The release that the file names, such as scope-2.08."""


class Match(IntEnum):
    """How an entry finds its protein. One load takes its entries in this order."""

    DECLARES = 0
    """A FASTA record or a table row with a sequence: it is the protein."""
    NAME_OR_SEQUENCE = 1
    """A prediction or a profile of the whole sequence."""
    RESIDUES_SEEN = 2
    """Coordinates or DSSP's output: by name only, and residues may be missing."""
    NAME = 3
    """A table row with no sequence."""


@dataclass(frozen=True, slots=True)
class Entry:
    """What a file says about one protein."""

    name: str
    sequence: str | None
    """Upper case. Tracks are as long as this."""
    place: str = "file"
    """Where in the file it stands, as in "line 12"."""
    match: Match = Match.DECLARES
    aliases: tuple[str, ...] = ()
    """Other names that its protein may have, the likeliest first."""
    label: Label | None = None
    split: str | None = None
    attributes: tuple[tuple[str, str], ...] = ()
    tracks: tuple[Track, ...] = ()
    source: str | None = None
    """The program that the file names as the maker of the tracks, such as psipred."""
    observed: bool = False
    """Whether the tracks come from an experimental structure."""
    origin: str | None = None
    """The same for all chains and domains of one structure, which share a coordinate frame."""
    beside: tuple["Entry", ...] = ()
    """The tracks of further sources, in a row of a table."""


@dataclass(frozen=True, slots=True, eq=False)
class Numbering:
    """The author's ids for the residues of one chain."""

    chain: str
    number: NDArray[np.int32]
    insertion: str
    """An insertion code for each residue, or a space."""


@dataclass(frozen=True, slots=True)
class Structure:
    """A whole PDB entry, which is cut into domains if a classification has them."""

    code: str | None
    """The PDB code, in lower case."""
    chains: tuple[Entry, ...]
    numberings: tuple[Numbering, ...] = ()
    """One for each chain."""
    guessed: bool = False
    """Whether the code comes from the file's name alone, and so may be no PDB code at all."""


@dataclass(frozen=True, slots=True)
class Domain:
    """A row of a classification. It labels the protein of its name, and creates none."""

    name: str
    label: Label
    code: str | None = None
    """The PDB code, in lower case."""
    region: str | None = None
    """In SCOP's notation: `A:`, `-` or `A:1-50,B:3-70A`."""
    place: str = "file"


@dataclass(frozen=True, slots=True)
class NodeName:
    """The name of a class, fold, superfamily or family, as in c.1 and "TIM beta/alpha-barrel"."""

    node: str
    name: str
    source: str | None = None


@dataclass(frozen=True, slots=True)
class Hit:
    """An alignment of two proteins, from a search program's table."""

    query: str
    target: str
    identity: float
    """Identical residues over the alignment's length, from 0 to 1."""
    length: int
    bits: float
    evalue: float
    query_span: int
    target_span: int
    """How many residues of each protein the alignment covers."""
    place: str = "file"


@dataclass(frozen=True, slots=True)
class Reject:
    """A record, or a whole file, that was refused."""

    record: str
    """Its place and, where known, its name: "line 12 (1abc_A)"."""
    reason: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file in a folder or archive that holds no data, such as a README. This is no failure."""

    reason: str


Record: TypeAlias = Entry | Structure | Domain | NodeName | Hit | Reject | Skipped
