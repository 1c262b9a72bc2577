"""The annotation that DSSP 4 adds to an mmCIF file."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np
from gemmi import cif

from foldstore.errors import FormatError
from foldstore.loaders.chains import Chain
from foldstore.loaders.dssp import DSSP_STATES, relative_area
from foldstore.tracks import Backbone, Floats, SecondaryStructure, Track

ResidueId: TypeAlias = tuple[str, ...]
"""The author's chain, number and insertion code, as mmCIF spells them."""

_CONFORMATIONS = {
    "HELX_RH_AL_P": "H",
    "HELX_RH_3T_P": "G",
    "HELX_RH_PI_P": "I",
    "HELX_LH_PP_P": "P",
    "STRN": "E",
    "TURN_TY1_P": "T",
    "TURN_P": "T",
    "BEND": "S",
}
_RANGE = (
    "conf_type_id beg_auth_asym_id beg_auth_seq_id ?pdbx_beg_PDB_ins_code "
    "end_auth_asym_id end_auth_seq_id ?pdbx_end_PDB_ins_code"
)
_SITE = "label_asym_id label_seq_id auth_asym_id auth_seq_id ?pdbx_PDB_ins_code"
_SUMMARY = "label_asym_id label_seq_id secondary_structure ?accessibility"


def parse_dssp_annotation(block: cif.Block, chains: Sequence[Chain]) -> list[Chain]:
    """The same chains with DSSP's tracks, or none if DSSP did not write this file.

    The helices and sheets that authors deposit use the same tables, and are not read.
    """
    summary = list(_rows(block, "_dssp_struct_summary.", _SUMMARY))
    if not summary and ("DSSP",) not in _rows(block, "_struct_conf_type.", "criteria"):
        return []
    ids: list[ResidueId] = [
        (chain.numbering.chain, str(number), code.strip())
        for chain in chains
        for number, code in zip(chain.numbering.number, chain.numbering.insertion, strict=True)
    ]
    indices = {residue: index for index, residue in enumerate(ids)}
    states = _unassigned(chains)
    area = np.full(len(ids), np.nan, np.float32)
    if summary:
        _read_summary(block, summary, indices, states, area)
    else:
        _read_ranges(block, indices, states)
    bounds = pairwise(accumulate((len(chain.sequence) for chain in chains), initial=0))
    return [
        _annotated(chain, "".join(states[start:stop]), area[start:stop])
        for chain, (start, stop) in zip(chains, bounds, strict=True)
    ]


def _rows(block: cif.Block, category: str, tags: str) -> Iterator[tuple[str, ...]]:
    """A table's rows, with empty text for what is absent or unknown."""
    table = block.find(category, tags.split())
    columns = [
        map(cif.as_string, table.column(index)) if table.has_column(index) else [""] * len(table)
        for index in range(table.width())
    ]
    return zip(*columns, strict=True)


def _unassigned(chains: Sequence[Chain]) -> list[str]:
    """Loop, or ? for a residue that DSSP passes over since it lacks an atom."""
    atoms = [each.atoms for chain in chains for each in chain.tracks if isinstance(each, Backbone)]
    return np.where(np.isfinite(np.concatenate(atoms)).all(axis=(1, 2)), "-", "?").tolist()


def _read_summary(
    block: cif.Block,
    summary: Sequence[tuple[str, ...]],
    indices: dict[ResidueId, int],
    states: list[str],
    area: Floats,
) -> None:
    """Later versions give a row per residue, under the archive's ids and not the author's."""
    authors = {row[:2]: row[2:] for row in _rows(block, "_atom_site.", _SITE)}
    for chain, number, state, exposed in summary:
        if len(state) > 1 or state not in DSSP_STATES:
            raise FormatError(f"{state[:20]!r} is no state of DSSP; the file is damaged")
        index = indices.get(authors.get((chain, number), ()))
        if index is not None:
            states[index], area[index] = state or "-", float(exposed or "nan")


def _read_ranges(block: cif.Block, indices: dict[ResidueId, int], states: list[str]) -> None:
    """Earlier versions give only ranges, in which a bridge is a strand of one residue."""
    for row in _rows(block, "_struct_conf.", _RANGE):
        if state := _CONFORMATIONS.get(row[0]):
            first, last = indices.get(row[1:4]), indices.get(row[4:])
            if first is None or last is None:
                raise FormatError(
                    f"DSSP's range {row[1]}:{row[2]}-{row[5]} has no atoms; the file is cut short, "
                    "or was edited since; run DSSP again"
                )
            state = "B" if state == "E" and first == last else state
            states[first : last + 1] = state * (last + 1 - first)


def _annotated(chain: Chain, states: str, area: Floats) -> Chain:
    tracks: tuple[Track, ...] = (SecondaryStructure.of_dssp(states),)
    if np.isfinite(area).any():
        tracks += (relative_area(area, chain.sequence),)
    return Chain(chain.sequence, chain.numbering, tracks)
