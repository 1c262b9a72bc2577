"""Cutting a whole PDB entry into the domains of a classification."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldstore.batch import join_tracks, take_residues
from foldstore.errors import FormatError
from foldstore.records import Domain, Entry, Numbering, Reject, Structure
from foldstore.tracks import Backbone, Torsions, Track

_SEGMENT = re.compile(r"(?:(\w*):)?(?:(-?\d{1,9})([A-Za-z]?)(?:-(-?\d{1,9})([A-Za-z]?))?|-)?")
_ARTEFACTS = "l"
_LEAST_COVER = 0.9


@dataclass(frozen=True, slots=True)
class _Segment:
    chain: int
    """The index of a chain of the structure."""
    start: int
    stop: int


def cut_domains(structure: Structure, domains: Sequence[Domain]) -> Iterator[Entry | Reject]:
    """Give each domain the residues of its ranges. A chain that is in no domain stays a protein.

    A domain of chains that the file does not hold is passed over, since files of single chains
    keep their entry's header.
    """
    found: list[tuple[Domain, list[_Segment]]] = []
    rejects = []
    for domain in domains:
        try:
            found.append((domain, _locate(structure.numberings, domain.region or "-")))
        except FormatError as error:
            if not _is_artefact(domain):
                rejects.append(Reject(f"domain {domain.name} ({domain.region})", str(error)))
    if structure.guessed and not _covers(structure, [each for _, own in found for each in own]):
        yield from structure.chains
        return
    yield from rejects
    found = [(domain, own) for domain, own in found if own and not _is_artefact(domain)]
    for domain, segments in found:
        yield _cut(structure, domain, segments)
    touched = {segment.chain for _, segments in found for segment in segments}
    yield from (chain for index, chain in enumerate(structure.chains) if index not in touched)


def _is_artefact(domain: Domain) -> bool:
    return domain.label.scheme == "scop" and domain.label.class_ == _ARTEFACTS


def _covers(structure: Structure, segments: Sequence[_Segment]) -> bool:
    """Whether the ranges account for their chains, as they would in the entry that they mean."""
    chains = {segment.chain for segment in segments}
    residues = sum(len(structure.numberings[chain].number) for chain in chains)
    covered = sum(segment.stop - segment.start for segment in segments)
    return bool(segments) and covered >= _LEAST_COVER * residues


def _locate(chains: Sequence[Numbering], region: str) -> list[_Segment]:
    parts = [_SEGMENT.fullmatch(part.strip()) for part in region.split(",")]
    ranges = [part for part in parts if part]
    if len(ranges) < len(parts):
        raise FormatError("its region cannot be read; expected one like A: or A:1-50,B:3-70A")
    indices = [_find_chain(chains, part[1]) for part in ranges]
    if all(index is None for index in indices):
        return []
    segments = []
    for index, part in zip(indices, ranges, strict=True):
        if index is None:
            raise FormatError(f"the file has no protein chain {part[1]}; load the whole entry")
        start, stop = _find_range(chains[index], part)
        if start < stop:
            segments.append(_Segment(index, start, stop))
        elif len(ranges) == 1 or not _is_short(part):
            raise FormatError(
                f"the file has no residue of {part[0]}; it may be renumbered, or part of the entry"
            )
    return segments


def _is_short(part: re.Match[str]) -> bool:
    """A few residues may all lack a CA, in a file that is otherwise whole."""
    return abs(int(part[4] or part[2]) - int(part[2])) < 5


def _find_chain(chains: Sequence[Numbering], wanted: str | None) -> int | None:
    ids = [each.chain for each in chains]
    if wanted and wanted != "_":
        return ids.index(wanted) if wanted in ids else None
    if "" in ids:
        return ids.index("")
    # The PDB has since given a letter to the chains that old releases of SCOP knew as blank.
    if len(ids) > 1:
        raise FormatError(
            f"its region names no chain, which is ambiguous, since the file has {', '.join(ids)}; "
            "load a later release of the classification"
        )
    return 0


def _find_range(chain: Numbering, part: re.Match[str]) -> tuple[int, int]:
    """A range runs in the order of the file, which need not be that of the numbers."""
    if part[2] is None:
        return 0, len(chain.number)
    first = _find_residue(chain, int(part[2]), part[3], inwards=1)
    number, insertion = part.group(4, 5) if part[4] else part.group(2, 3)
    last = _find_residue(chain, int(number), insertion, inwards=-1)
    return (0, 0) if first is None or last is None else (first, last + 1)


def _find_residue(chain: Numbering, number: int, insertion: str, inwards: int) -> int | None:
    """The index of this residue or, if it was not observed, of the nearest inside the range."""
    code = ord(insertion or " ")
    codes = np.frombuffer(chain.insertion.encode(), np.uint8)
    beyond = ((chain.number.astype(np.int64) - number) * 256 + codes - code) * inwards
    candidates = beyond >= 0
    if beyond.all():
        # A propeptide is numbered 1P, 2P, ... apart from the 1, 2, ... that follow it.
        runs = (codes[1:] == codes[:-1]) & (chain.number[1:] != chain.number[:-1])
        series = np.where(np.append(runs, False) | np.append(False, runs), codes, ord(" "))
        candidates &= series == (code if code in series else ord(" "))
    indices = np.flatnonzero(candidates)
    return int(indices[beyond[indices].argmin()]) if len(indices) else None


def _cut(structure: Structure, domain: Domain, segments: Sequence[_Segment]) -> Entry:
    letters, pieces = [], []
    for segment in segments:
        chain = structure.chains[segment.chain]
        residues = np.arange(segment.start, segment.stop)
        letters.append((chain.sequence or "")[segment.start : segment.stop])
        pieces.append([_open_ends(take_residues(track, residues)) for track in chain.tracks])
    return replace(
        structure.chains[segments[0].chain],
        name=domain.name,
        aliases=("g" + domain.name[1:],) if domain.name[5:6] == "." else (),
        place=f"domain {domain.region}",
        label=domain.label,
        sequence="".join(letters),
        tracks=tuple(join_tracks(kind) for kind in zip(*pieces, strict=True)),
    )


def _open_ends(piece: Track) -> Track:
    """Blank the angles that need a residue outside the segment."""
    if isinstance(piece, Backbone | Torsions):
        piece.phi[0] = piece.psi[-1] = np.nan
    if isinstance(piece, Backbone):
        piece.omega[-1] = np.nan
    return piece
