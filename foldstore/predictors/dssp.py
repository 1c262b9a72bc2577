"""DSSP's states for the chains or domains of one structure, with no outside program."""

from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from foldstore.geometry import CA, Indices, Points, is_crowded, peptide_bonds
from foldstore.kabsch_sander import BondNetwork
from foldstore.tracks import Backbone, SecondaryStructure


def assign_structure(chains: list[tuple[str, Backbone]]) -> list[SecondaryStructure | str]:
    """The states of each sequence and backbone, or the reason why it has none.

    All must be in one coordinate frame. They are put together again first, so a sheet may run
    between chains, and a helix across the end of a domain. They may overlap.
    """
    if not chains:
        return []
    atoms = np.concatenate([backbone.atoms for _, backbone in chains])
    letters = np.frombuffer("".join(sequence for sequence, _ in chains).encode(), np.uint8)
    order, places = _assemble(
        atoms,
        np.concatenate([backbone.chain for _, backbone in chains]),
        np.concatenate([backbone.number for _, backbone in chains]),
    )
    if is_crowded(atoms[order, CA]):
        return ["hundreds of residues of its structure lie in one place"] * len(chains)
    network = BondNetwork.of(atoms[order], letters[order] == ord("P"), (0, len(order)))
    states = np.frombuffer(f"{network.states()}?".encode(), np.uint8)[places].tobytes().decode()
    bounds = accumulate((len(sequence) for sequence, _ in chains), initial=0)
    return [_track(states[start:stop], atoms[start:stop]) for start, stop in pairwise(bounds)]


def _assemble(
    atoms: Points, chain: NDArray[np.str_], number: NDArray[np.int32]
) -> tuple[Indices, Indices]:
    """Each whole residue once, in the structure's order, and where each given one went, or -1."""
    whole = np.flatnonzero(np.isfinite(atoms).all(axis=(1, 2)))
    keys = atoms[whole].reshape(-1, 12).view(f"V{12 * atoms.itemsize}")[:, 0]
    _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
    kept = np.sort(whole[firsts])
    # Unbroken stretches are sorted whole, since numbers need not rise within them.
    starts = np.ones(len(kept), bool)
    starts[1:] = ~peptide_bonds(atoms[kept])
    heads = kept[starts][starts.cumsum() - 1]
    order = kept[np.lexsort((number[heads], chain[heads]))]
    places = np.full(len(atoms), -1)
    places[order] = np.arange(len(order))
    places[whole] = places[whole[firsts]][copies]
    return order, places


def _track(states: str, atoms: Points) -> SecondaryStructure | str:
    """A few whole residues in a chain of CA atoms must not make the rest look like coil."""
    whole = len(states) - states.count("?")
    if 2 * whole <= np.isfinite(atoms[:, CA, 0]).sum():
        return "half or more of its residues lack N, C or O"
    return SecondaryStructure.of_dssp(states)
