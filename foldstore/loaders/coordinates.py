"""PDB and mmCIF files: the protein chains of the first model, with their backbones."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePath

import gemmi
import numpy as np

from foldstore.errors import FormatError
from foldstore.geometry import compute_torsions
from foldstore.loaders.chains import Chain, content_hash, name_chains
from foldstore.loaders.coordinate_checks import check_mmcif, check_pdb
from foldstore.loaders.coordinate_headers import parse_mmcif_header, parse_pdb_header
from foldstore.loaders.dssp_mmcif import parse_dssp_annotation
from foldstore.loaders.mmcif_rows import backbone_rows
from foldstore.loaders.models import NO_CONFIDENCE, predictor_of_name, resembles_plddt
from foldstore.loaders.pdb_lines import backbone_lines, separate_chains, split_header
from foldstore.loaders.plain_pdb import read_plain
from foldstore.loaders.residues import Residues, gather_residues
from foldstore.records import Numbering, Record
from foldstore.tracks import Backbone, Floats, Torsions

# AlphaFold writes the models of each protein to a folder of its name.
_RANKED = re.compile(r"(?:^|/)([^/.][^/]*)/ranked_(\d+)\.[^/]+$")
_MMCIF = re.compile(rb"\s*(?:#[^\n]*\n\s*)*data_", re.IGNORECASE)


def parse_coordinates(data: bytes, path: str) -> Iterator[Record]:
    """Read a `Structure` of chains, or one `Entry` from the file of a SCOP domain."""
    name = PurePath(path).name
    data = data.removeprefix(b"\xef\xbb\xbf")
    block = None
    try:
        if _MMCIF.match(data):
            check_mmcif(data)
            block = gemmi.cif.read_string(backbone_rows(data))[0]
            header, experimental = parse_mmcif_header(block)
            residues = gather_residues(gemmi.make_structure_from_block(block))
        else:
            head = split_header(data)
            check_pdb(data, head)
            header, experimental = parse_pdb_header(head)
            residues = _read_pdb(backbone_lines(data, head))
        if not (experimental or header.predictor):
            guess = "alphafold" if resembles_plddt(residues) else None
            header = replace(header, predictor=predictor_of_name(name) or guess)
        chains = _split_chains(residues, _plddt(residues, header.predictor))
        assigned = [] if block is None else parse_dssp_annotation(block, chains)
    except (RuntimeError, ValueError, IndexError, OverflowError) as error:
        raise _unreadable(error) from None
    if ranked := _RANKED.search(path):
        name = ranked[1] if ranked[2] == "0" else f"{ranked[1]}_ranked_{ranked[2]}"
    origin = content_hash(residues.atoms.tobytes())
    yield name_chains(chains, name, header, header.predictor, origin)
    if assigned:
        yield name_chains(assigned, name, header, "dssp", origin)


def _read_pdb(lines: bytes) -> Residues:
    residues = read_plain(lines) or gather_residues(gemmi.read_pdb_string(lines))
    if not residues.merged:
        return residues
    return gather_residues(gemmi.read_pdb_string(separate_chains(lines), split_chain_on_ter=True))


def _unreadable(error: Exception) -> FormatError:
    """Gemmi reports a fault of syntax as one of several built-in errors, with its line."""
    cause = " ".join(str(error).split())[:200]
    line = re.match(r"\w+:(\d+)", cause)
    reason = f"the coordinates are damaged or cut short ({cause}); get the file again"
    return FormatError(reason, f"line {line[1]}" if line else "file")


def _plddt(residues: Residues, predictor: str | None) -> Floats | None:
    if predictor is None or predictor == NO_CONFIDENCE:
        return None
    values = residues.b_factors[:, 1]
    highest = values.max()
    if not 0 < highest <= 100:
        return None
    # ESMFold and RoseTTAFold write fractions.
    return values * np.float32(100) if highest <= 1 else values.copy()


def _split_chains(residues: Residues, plddt: Floats | None) -> list[Chain]:
    chains = []
    atoms = residues.atoms.astype(np.float32)
    for start, stop in pairwise(residues.bounds):
        part = slice(start, stop)
        ids = Numbering(
            residues.chain[start].decode(), residues.number[part], residues.insertion[part]
        )
        phi, psi, omega = compute_torsions(residues.atoms[part])
        backbone = Backbone(
            atoms[part],
            np.full(stop - start, ids.chain),
            ids.number,
            ids.insertion,
            phi,
            psi,
            omega,
            None if plddt is None else plddt[part],
        )
        chains.append(Chain(residues.sequence[part], ids, (backbone, Torsions(phi, psi))))
    return chains
