"""How the chains of a structure file become named proteins, for coordinates and DSSP alike."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from foldstore.batch import join_tracks
from foldstore.loaders.names import file_stem, protein_names
from foldstore.loaders.sequences import check_length
from foldstore.records import Entry, Label, Match, Numbering, Structure
from foldstore.tracks import Track

_CODE = r"[1-9][a-z0-9]{3}"
_ARCHIVE_NAME = re.compile(rf"pdb({_CODE})", re.IGNORECASE)
_CODE_NAME = re.compile(rf"(?:pdb_0000)?({_CODE})", re.IGNORECASE)
_CHAIN_NAME = re.compile(rf"({_CODE})[_:.-]?([a-z0-9])_?", re.IGNORECASE)
_SID = re.compile(rf"[dg]{_CODE}[a-z0-9_.][a-z0-9_]")
_CATH_DOMAIN = re.compile(rf"{_CODE}[A-Za-z0-9]\d\d")
_MODEL_NAMES = (
    re.compile(r"(AF-(\w+(?:-\d+)?)-F1)-model.*"),
    re.compile(r"(.+)_(?:un)?relaxed_rank_0*1_.*"),
)


@dataclass(frozen=True, slots=True)
class Chain:
    """The residues that a file holds of one protein chain."""

    sequence: str
    numbering: Numbering
    tracks: tuple[Track, ...]


@dataclass(frozen=True, slots=True)
class Header:
    """What a file says about itself."""

    code: str | None = None
    predictor: str | None = None
    """The program that made the model, or None for an experimental structure."""
    sid: str | None = None
    label: Label | None = None
    chain_order: tuple[str, ...] = ()
    """The chains of a SCOP domain in the order of its sequence, in upper case."""


def pdb_code(text: str) -> str | None:
    """The PDB code in lower case, if the text is one."""
    found = _CODE_NAME.fullmatch(text.strip())
    return found[1].lower() if found else None


def content_hash(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()[:16]


def name_chains(
    chains: Sequence[Chain], name: str, header: Header, source: str | None, origin: str
) -> Structure | Entry:
    """Make one protein of a SCOP domain's file, and a protein for each chain of any other."""
    check_length(max(len(chain.sequence) for chain in chains))
    stem = file_stem(name)
    if archived := _ARCHIVE_NAME.fullmatch(stem):
        stem = archived[1]
    observed = header.predictor is None
    blank = Entry(
        stem, None, match=Match.RESIDUES_SEEN, source=source, observed=observed, origin=origin
    )
    if header.sid or _SID.fullmatch(stem):
        sid, aliases = protein_names(header.sid or stem)
        if sid[5:6] == ".":
            aliases += ("g" + sid[1:],)
        whole = _join(chains, header.chain_order)
        return replace(
            blank,
            name=sid,
            aliases=_others(sid, [*aliases, stem]),
            label=header.label,
            sequence=whole.sequence,
            tracks=whole.tracks,
        )
    # A CATH domain may keep its entry's header, but is no whole entry to cut.
    is_entry = observed and not _CATH_DOMAIN.fullmatch(stem)
    code = (header.code or pdb_code(stem)) if is_entry else None
    entries = []
    for chain, letter in zip(chains, _letters(chains), strict=True):
        own = stem if len(chains) == 1 else f"{stem}_{letter}"
        entries.append(
            replace(
                blank,
                name=own,
                aliases=_others(own, _spellings(stem, code, letter, alone=len(chains) == 1)),
                place=f"chain {letter}",
                sequence=chain.sequence,
                tracks=chain.tracks,
            )
        )
    numberings = tuple(chain.numbering for chain in chains)
    return Structure(code, tuple(entries), numberings, guessed=code != header.code)


def _join(chains: Sequence[Chain], order: tuple[str, ...]) -> Chain:
    if len(chains) == 1:
        return chains[0]
    rank = {chain: index for index, chain in enumerate(dict.fromkeys(order))}
    chains = sorted(chains, key=lambda each: rank.get(each.numbering.chain.upper(), len(rank)))
    kinds = zip(*(chain.tracks for chain in chains), strict=True)
    sequence = "".join(chain.sequence for chain in chains)
    return Chain(sequence, chains[0].numbering, tuple(map(join_tracks, kinds)))


def _letters(chains: Sequence[Chain]) -> list[str]:
    """The chain ids, with `_` for a blank, and a count after those that the file repeats."""
    seen: Counter[str] = Counter()
    letters = []
    for chain in chains:
        letter = chain.numbering.chain or "_"
        seen[letter] += 1
        letters.append(letter if seen[letter] == 1 else f"{letter}-{seen[letter]}")
    return letters


def _spellings(stem: str, code: str | None, letter: str, alone: bool) -> list[str]:
    """The names that papers and databases give this chain, the likeliest first."""
    bases = [stem, code] if code else [stem]
    for pattern in _MODEL_NAMES:
        if model := pattern.fullmatch(stem):
            bases += reversed(model.groups())
    if alone and (named := _CHAIN_NAME.fullmatch(stem)):
        bases, letter = [named[1]], named[2]
    forms = ["{}"] if letter == "_" else ["{}_{}", "{}{}", "{}:{}", "{}.{}", "{}"]
    if code or bases[0] != stem:
        # As the published benchmarks spell a chain, or an entry that has only one.
        forms += ["{}{}_", "{}-{}", *(["{}_", "{}__"] if alone else [])]
    return [form.format(base, letter) for base in bases for form in forms]


def _others(name: str, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(other for other in dict.fromkeys(names) if other != name)
