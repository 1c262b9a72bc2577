"""The names of proteins, as files and headers give them."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from foldstore.errors import FormatError
from foldstore.loaders import limits
from foldstore.loaders.streams import NOT_UTF8
from foldstore.records import Entry, Match
from foldstore.tracks import Track

_COMPRESSION = re.compile(r"(?<=.)\.(gz|bgz|bz2|xz)$", re.IGNORECASE)
_SUFFIXES = re.compile(
    r"""(?<=.)(\.(
        gz|bgz|bz2|xz|txt|out|csv|tsv|fasta|fas|faa|fsa|fa|seq|pep|aa|a3m
        |pdb\d*|ent|cif|mmcif|atm|dssp|ss|ss2|horiz|psipred|s4pred|spd3|spd33|i[0-3]c?|spxout
        |spot1d[\w-]*|netsurfp|rsa|pssm|ascii|ascii_pssm|asciipssm|mat|matrix|blast|hhm
    ))+$""",
    re.IGNORECASE | re.VERBOSE,
)
_GENETIC_DOMAIN = re.compile(r"g\d[a-z0-9]{3}\.[a-z0-9]")
_PLACEHOLDERS = frozenset(("query", "seq", "sequence", "input", "output", "out", "pssm", "stdin"))
_DATABASES = frozenset(("sp", "tr", "gi", "ref", "gb", "emb", "dbj", "pir", "prf", "lcl", "gnl"))


def without_compression(name: str) -> str:
    """`1abc.pdb.gz` gives `1abc.pdb`."""
    return _COMPRESSION.sub("", name)


def file_stem(name: str) -> str:
    """Strip a file's base name of its known suffixes, and of no others.

    `1AIU.fasta.ss2` gives `1AIU`, but `d1qd6.1.ent` gives `d1qd6.1`.
    """
    return _SUFFIXES.sub("", name)


def protein_names(identifier: str) -> tuple[str, tuple[str, ...]]:
    """The name that an identifier gives a protein, and its aliases, the likeliest first."""
    if "|" not in identifier:
        if "." in identifier and _GENETIC_DOMAIN.fullmatch(identifier):
            return "d" + identifier[1:], (identifier,)
        return identifier, ()
    first, *rest = identifier.split("|")
    if first == "pdb" and len(rest) == 2:
        return identifier, ("_".join(rest), "".join(rest))
    if first == "cath" and len(rest) == 2:
        return identifier, (rest[1].partition("/")[0],)
    if first in _DATABASES:
        return identifier, tuple(part for part in rest if part and part not in _DATABASES)
    return identifier, (first,) if first else ()


def check_name(name: str) -> str:
    """Refuse a name that shows damage to its file."""
    if len(name) > limits.NAME_LENGTH:
        raise FormatError(f"its name is longer than the limit of {limits.NAME_LENGTH} characters")
    if "\ufffd" in name:
        raise FormatError(f"its name {NOT_UTF8}")
    if not name.isprintable():
        raise FormatError(f"its name, {name!r}, holds a character that cannot be printed")
    return name


def name_of_file(path: str) -> str:
    """The protein that a file is named for. `P12345/query.pssm` is named by its folder."""
    stem = file_stem(os.path.basename(path))  # noqa: PTH119  (pathlib is slow for many files)
    return PurePath(path).parent.name or stem if is_placeholder(stem) else stem


def is_placeholder(stem: str) -> bool:
    return stem.lower() in _PLACEHOLDERS


def track_entries(
    path: str, proteins: Sequence[tuple[str, tuple[Track, ...]]], source: str | None
) -> Iterator[Entry]:
    """Name the sequences and tracks of a file that names none. Several are numbered."""
    stem = name_of_file(path)
    for number, (sequence, tracks) in enumerate(proteins, 1):
        name, aliases = protein_names(stem if len(proteins) == 1 else f"{stem}_{number}")
        place = "file" if len(proteins) == 1 else f"protein {number}"
        yield Entry(
            name, sequence, place, Match.NAME_OR_SEQUENCE, aliases, tracks=tracks, source=source
        )
