"""Small structures for tests, and their text in each format."""

import gemmi
import numpy as np

from foldstore.demo.proteins import build_backbone
from foldstore.loaders.coordinates import parse_coordinates

SEQUENCE = "MKTAYIAKQRQISFVKSHFSRQLEERLGLIEV"
ALPHA, BETA = (-62, -43), (-135, 128)
HAIRPIN = [BETA] * 6 + [(60, -120), (-80, 0)] + [BETA] * 6


def backbone(angles):
    return build_backbone(*np.array(angles, float).T)


def helix(length):
    return backbone([ALPHA] * length)


def atom(name, residue, chain, resid, xyz, *, record="ATOM", alt=" ", b=20.0):
    resid = str(resid)
    resid = f"{resid:>5}" if resid[-1].isalpha() else f"{resid:>4} "
    x, y, z = xyz
    return (
        f"{record:6}    1  {name:3}{alt}{residue:>3} {chain}{resid}   "
        f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00{b:6.2f}           {name[0]}  \n"
    )


def chain_lines(sequence=SEQUENCE, atoms=None, chain="A", ids=None, skip=(), b=None):
    """The ATOM records of a chain, by default a helix, without the residues at indices `skip`."""
    atoms = helix(len(sequence)) if atoms is None else atoms
    lines = []
    for index, letter in enumerate(sequence):
        residue = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)
        resid = index + 1 if ids is None else ids[index]
        for name, xyz in zip(("N", "CA", "C", "O"), atoms[index], strict=True):
            if index not in skip:
                lines.append(atom(name, residue, chain, resid, xyz, b=b[index] if b else 20))
    return "".join(lines)


def entry_text(*chains, code="1ABC"):
    header = f"{'HEADER    TEST':50}01-JAN-00   {code}\nEXPDTA    X-RAY DIFFRACTION\n"
    return header + "".join(chain + "TER\n" for chain in chains) + "END\n"


def as_mmcif(text):
    structure = gemmi.read_pdb_string(text)
    structure.setup_entities()
    structure.assign_label_seq_id(force=True)
    return structure.make_mmcif_document().as_string()


def read(text, name="test.pdb"):
    [record] = parse_coordinates(text.encode(), name)
    return record


def read_chain(text, name="test.pdb"):
    [entry] = read(text, name).chains
    return entry


def tracks(entry):
    return {track.kind: track for track in entry.tracks}


def dssp_text(rows, header=""):
    """A classic table of rows (chain, number, letter, state), with None for a break."""
    lines = [
        "==== Secondary Structure Definition by the program DSSP ====",
        header,
        f"{sum(map(bool, rows)):5}  1  0  0  0 TOTAL NUMBER OF RESIDUES, NUMBER OF CHAINS",
        "  #  RESIDUE AA STRUCTURE BP1 BP2  ACC",
    ]
    for serial, row in enumerate(rows, 1):
        chain, number, letter, state = row or (" ", "", "!", " ")
        start = f"{serial:5}{number:>5} {chain} {letter}  {state}"
        lines.append(f"{start:34}{52:4}{'':65}{360 if serial == 1 else -60:6.1f}{-40:6.1f}{'':21}")
    return "\n".join(lines) + "\n"
