"""From a table of atoms to the amino acids of each chain, without a loop over either."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import gemmi
import numpy as np
from numpy.typing import NDArray

from foldstore.errors import FormatError
from foldstore.geometry import CA, Indices, Mask, Points, ca_steps, peptide_bonds
from foldstore.tracks import AMINO_ACIDS, Floats

# Gemmi gives names as 8 bytes, which compare fastest as integers.
_BACKBONE_NAMES = np.array([b"N", b"CA", b"C", b"O"], "S8").view(np.int64)
_CALCIUM = _BACKBONE_NAMES[CA]
# Force fields name a residue by its protonation state.
_PROTONATED = {
    **dict.fromkeys(("HID", "HIE", "HIP", "HSD", "HSE", "HSP"), "H"),
    **{"CYX": "C", "CYM": "C", "ASH": "D", "GLH": "E", "LYN": "K", "ARN": "R"},
}
_UNLISTED = "?"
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
    named = _words(flat.atom_names)[:, None] == _BACKBONE_NAMES
    rows, slots = np.divmod(np.flatnonzero(named), 4)
    if not len(rows):
        raise _no_protein(flat)
    chain = _words(flat.chain_ids)[rows]
    ids = flat.resnums[rows].astype(np.int64) * 256 + flat.icodes[rows]
    starts = np.ones(len(rows), bool)
    starts[1:] = (ids[1:] != ids[:-1]) | (chain[1:] != chain[:-1])
    owners = starts.cumsum() - 1
    table = np.full((owners[-1] + 1, 4), -1)
    cells, earliest = np.unique(4 * owners + slots, return_index=True)
    table.put(cells, rows[earliest])
    single = owners[(slots == CA) & (flat.altlocs[rows] == 0)]

    names = _words(flat.residue_names)[table[:, CA]]
    kept = np.flatnonzero((table[:, CA] >= 0) & (names != _CALCIUM))
    table, first = table[kept], np.flatnonzero(starts)[kept]
    kinds, which = np.unique(names[kept], return_inverse=True)
    letters = np.array([_letter(kind) for kind in kinds.tolist()], "S1")[which]
    atoms, b_factors = flat.pos[table], flat.b_iso[table]
    absent = table < 0
    atoms[absent], b_factors[absent] = np.nan, np.nan

    kept = _in_polymer(flat, table[:, CA], letters, atoms, chain[first])
    if not len(kept):
        raise _no_protein(flat)
    atoms, first, alphas = atoms[kept], first[kept], table[kept, CA]
    if not (np.abs(atoms[~absent[kept]]) < _FARTHEST).all():
        raise FormatError("some coordinates are no numbers; get the file again")
    return Residues(
        letters[kept].tobytes().decode().upper().replace(_UNLISTED, "X"),
        chain[first].view("S8"),
        flat.resnums[alphas],
        flat.icodes[alphas].tobytes().decode("ascii"),
        atoms,
        b_factors[kept],
        _chain_bounds(chain[first], ids[first]),
        bool((single[1:] == single[:-1]).any()),
    )


def _words(names: NDArray[Any]) -> NDArray[np.int64]:
    return names.view(np.int64)[:, 0]


def _text(word: int) -> str:
    return np.int64(word).tobytes().rstrip(b"\0").decode()


@lru_cache(4096)
def _letter(word: int) -> str:
    """A residue's letter; that of its parent, in lower case, if it is a modified one."""
    name = _text(word)
    info = gemmi.find_tabulated_residue(name)
    if name in _PROTONATED:
        return _PROTONATED[name]
    if not info.is_amino_acid():
        return _UNLISTED
    return info.one_letter_code if info.one_letter_code.isalpha() else "x"


def _in_polymer(
    flat: gemmi.FlatStructure,
    alphas: Indices,
    letters: NDArray[np.bytes_],
    atoms: Points,
    chain: NDArray[np.int64],
) -> Indices:
    """Leave out free amino acids, and other ligands with an atom named CA."""
    listed = letters != _UNLISTED.encode()
    hetero = flat.het_flags[alphas] == ord("H")
    plain = listed & ~hetero
    if plain.all():
        return np.arange(len(alphas))
    bonded = (ca_steps(atoms) | peptide_bonds(atoms)) & (chain[1:] == chain[:-1])
    linked: Mask = np.append(bonded, False) | np.append(False, bonded)
    entity = flat.entity_type[alphas]
    polymer = entity == gemmi.EntityType.Polymer.value
    ligand = hetero & ~polymer & (entity != gemmi.EntityType.Unknown.value)
    modified = listed & ~np.isin(letters, np.frombuffer(AMINO_ACIDS.encode(), "S1"))
    return np.flatnonzero(~ligand & (plain | linked | modified | (listed & polymer)))


def _chain_bounds(chain: NDArray[np.int64], ids: NDArray[np.int64]) -> list[int]:
    """A chain ends where the chain id changes, or where the numbering starts over."""
    changes = chain[1:] != chain[:-1]
    bounds = [0]
    for index in (np.flatnonzero(changes | (ids[1:] < ids[:-1])) + 1).tolist():
        if changes[index - 1] or ids[index] in ids[bounds[-1] : index]:
            bounds.append(index)
    return [*bounds, len(ids)]


def _no_protein(flat: gemmi.FlatStructure) -> FormatError:
    names = [_text(word) for word in np.unique(_words(flat.residue_names)).tolist()]
    if any(gemmi.find_tabulated_residue(name).is_nucleic_acid() for name in names):
        return FormatError("the structure holds nucleic acid only, and no protein chain")
    return FormatError("the structure has no protein chain: no amino acid has a CA atom")
