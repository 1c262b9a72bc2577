"""From a table of atoms to the amino acids of each chain."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import gemmi
import numpy as np
from numpy.typing import NDArray

from foldstore.errors import FormatError
from foldstore.geometry import CA, Indices, Mask, Points, ca_steps, peptide_bonds
from foldstore.tracks import AMINO_ACIDS, Floats

# Gemmi gives names as 8 bytes, which compare fastest as integers.
_BACKBONE_NAMES = np.array([b"N", b"CA", b"C", b"O"], "S8").view(np.int64)
# Force fields name a residue by its protonation state.
_PROTONATED = {
    **dict.fromkeys(("HID", "HIE", "HIP", "HSD", "HSE", "HSP"), "H"),
    **{"CYX": "C", "CYM": "C", "ASH": "D", "GLH": "E", "LYN": "K", "ARN": "R"},
}
_UNLISTED, _CALCIUM = b"?", b"!"
_STANDARD = {
    f"{gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)} ".encode(): letter
    for letter in AMINO_ACIDS
}
_FARTHEST = 1e6


@dataclass(frozen=True, slots=True, eq=False)
class Residues:
    """The amino acids that have a CA, chain after chain."""

    sequence: str
    chain: NDArray[np.bytes_]
    number: NDArray[np.int32]
    insertion: str
    atoms: Points
    b_factors: Floats
    """Of N, CA, C and O; NaN for an atom that is absent."""
    bounds: list[int]
    """Where each chain starts, and where the last one ends."""
    merged: bool
    """Whether some residue has a second CA that is no alternate location."""


def gather_residues(structure: gemmi.Structure) -> Residues:
    """Take the first model, and the first location of each atom."""
    del structure[1:]
    structure.merge_chain_parts()
    flat = gemmi.FlatStructure(structure) if len(structure) else None
    if flat is None or not len(flat.resnums):
        raise FormatError("there are no atoms; expected ATOM records or an _atom_site table")
    atom_names = _words(flat.atom_names)
    chain = _words(flat.chain_ids)
    ids = flat.resnums * np.int64(256) + flat.icodes
    starts = np.ones(len(ids), bool)
    starts[1:] = (ids[1:] != ids[:-1]) | (chain[1:] != chain[:-1])
    owners = starts.cumsum() - 1
    slots, rows = np.divmod(np.flatnonzero(_BACKBONE_NAMES[:, None] == atom_names), len(ids))
    table = np.full(4 * (owners[-1] + 1), len(ids))
    np.minimum.at(table, 4 * owners[rows] + slots, rows)
    table = table.reshape(-1, 4).compress(table[CA::4] < len(ids), axis=0)
    single = owners[(atom_names == _BACKBONE_NAMES[CA]) & (flat.altlocs == 0)]

    alphas = table[:, CA]
    letters = b"".join(map(_letter, _words(flat.residue_names)[alphas].tolist()))
    atoms, b_factors = (_take(each, table) for each in (flat.pos, flat.b_iso))
    kept = _in_polymer(flat, alphas, np.frombuffer(letters, "S1"), atoms, chain[alphas])
    if not kept.any():
        raise _no_protein(flat)
    if not kept.all():
        alphas, atoms, b_factors = alphas[kept], atoms[kept], b_factors[kept]
        letters = np.frombuffer(letters, "S1")[kept].tobytes()
    if not np.abs(flat.pos).max() < _FARTHEST:
        raise FormatError("some coordinates are no numbers; get the file again")
    return Residues(
        letters.upper().replace(_UNLISTED, b"X").decode(),
        chain[alphas].view("S8"),
        flat.resnums[alphas],
        flat.icodes[alphas].tobytes().decode("ascii"),
        atoms,
        b_factors,
        chain_bounds(chain[alphas], ids[alphas]),
        bool((single[1:] == single[:-1]).any()),
    )


def standard_letters(names: list[bytes]) -> str | None:
    """The sequence of names such as b"ALA ", or None unless all are standard."""
    try:
        return "".join(map(_STANDARD.__getitem__, names))
    except KeyError:
        return None


def _take(values: NDArray[Any], rows: Indices) -> NDArray[Any]:
    """The row past the last stands for an atom that is absent."""
    blank = np.full((1, *values.shape[1:]), np.nan, values.dtype)
    return np.concatenate([values, blank]).take(rows, axis=0)


def _words(names: Any) -> NDArray[np.int64]:
    return names.view(np.int64)[:, 0]


def _text(word: int) -> str:
    return np.int64(word).tobytes().rstrip(b"\0").decode()


@lru_cache(4096)
def _letter(word: int) -> bytes:
    """A residue's letter; that of its parent, in lower case, if it is a modified one."""
    name = _text(word)
    info = gemmi.find_tabulated_residue(name)
    if name in _PROTONATED:
        return _PROTONATED[name].encode()
    if not info.is_amino_acid():
        return _CALCIUM if name == "CA" else _UNLISTED
    return info.one_letter_code.encode() if info.one_letter_code.isalpha() else b"x"


def _in_polymer(
    flat: gemmi.FlatStructure,
    alphas: Indices,
    letters: NDArray[np.bytes_],
    atoms: Points,
    chain: NDArray[np.int64],
) -> Mask:
    """Leave out free amino acids, and other ligands with an atom named CA."""
    listed = (letters != _UNLISTED) & (letters != _CALCIUM)
    hetero = flat.het_flags[alphas] == ord("H")
    plain = listed & ~hetero
    if plain.all():
        return plain
    bonded = (ca_steps(atoms) | peptide_bonds(atoms)) & (chain[1:] == chain[:-1])
    linked: Mask = np.append(bonded, False) | np.append(False, bonded)
    entity = flat.entity_type[alphas]
    polymer = entity == gemmi.EntityType.Polymer.value
    ligand = hetero & ~polymer & (entity != gemmi.EntityType.Unknown.value)
    modified = listed & ~np.isin(letters, np.frombuffer(AMINO_ACIDS.encode(), "S1"))
    return ~ligand & (letters != _CALCIUM) & (plain | linked | modified | (listed & polymer))


def chain_bounds(chain: NDArray[np.integer], ids: NDArray[np.int64]) -> list[int]:
    """A chain ends where the chain id changes, or where the numbering starts over."""
    changes = chain[1:] != chain[:-1]
    bounds = [0]
    seen: set[int] = set()
    falls = np.flatnonzero(changes | (ids[1:] < ids[:-1])) + 1
    for start, stop in pairwise([0, *falls.tolist()]):
        seen.update(ids[start:stop].tolist())
        if changes[stop - 1] or ids[stop] in seen:
            bounds.append(stop)
            seen.clear()
    return [*bounds, len(ids)]


def _no_protein(flat: gemmi.FlatStructure) -> FormatError:
    names = [_text(word) for word in np.unique(_words(flat.residue_names)).tolist()]
    if any(gemmi.find_tabulated_residue(name).is_nucleic_acid() for name in names):
        return FormatError("the structure holds nucleic acid only, and no protein chain")
    return FormatError("the structure has no protein chain: no amino acid has a CA atom")
