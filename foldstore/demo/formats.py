"""Simulated proteins as the text of each file format."""

from collections.abc import Iterator, Sequence

import gemmi
import numpy as np

from foldstore.demo.proteins import BLAST_ORDER, CLASS_NAMES, FOLDS, STATES, Protein
from foldstore.geometry import Points

_NOTE = "simulated by foldstore; no real protein"
_LEVELS = ("cl", "cf", "sf", "fa")
_RESIDUE_NAMES = {
    letter: gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA) for letter in BLAST_ORDER
}
_ATOM = "ATOM  %5d  %-3s %s A%4d    %8.3f%8.3f%8.3f  1.00  0.00           %s  "
_PSSM_ROW = "%5d %s  " + "%4d" * 20 + " " + "%4d" * 20 + "  %4.2f %8.2f"


def format_files(proteins: Sequence[Protein]) -> Iterator[tuple[str, str]]:
    """Each file's path inside the dataset's folder, and its text."""
    yield "sequences.fa", "".join(map(_format_fasta, proteins))
    yield from _format_classification(proteins)
    for protein in proteins:
        yield f"structures/{protein.name}.pdb", format_pdb(protein.sequence, protein.atoms)
        yield f"psipred/{protein.name}.ss2", _format_ss2(protein)
        yield f"pssm/{protein.name}.pssm", _format_pssm(protein)


def format_pdb(sequence: str, atoms: Points) -> str:
    """The backbone of chain A, numbered from 1."""
    lines = [f"TITLE     {_NOTE.upper()}", "EXPDTA    THEORETICAL MODEL"]
    for number, (letter, residue) in enumerate(zip(sequence, atoms.tolist(), strict=True), 1):
        for name, xyz in zip(("N", "CA", "C", "O"), residue, strict=True):
            serial = len(lines) - 1
            lines.append(_ATOM % (serial, name, _RESIDUE_NAMES[letter], number, *xyz, name[0]))
    return _text([*lines, "TER", "END"])


def _text(lines: Sequence[str]) -> str:
    return "\n".join(lines) + "\n"


def _format_fasta(protein: Protein) -> str:
    sequence = protein.sequence.lower()
    rows = [sequence[start : start + 60] for start in range(0, len(sequence), 60)]
    return _text([f">{protein.name} {protein.sccs} (A:) {_NOTE}", *rows])


def _format_classification(proteins: Sequence[Protein]) -> Iterator[tuple[str, str]]:
    sunids: dict[str, int] = {}
    rows, descriptions = [], []
    for protein in proteins:
        parts = protein.sccs.split(".")
        nodes = {level: ".".join(parts[:depth]) for depth, level in enumerate(_LEVELS, 1)}
        nodes |= {level: f"{level} {protein.name}" for level in ("dm", "sp", "px")}
        for level, node in nodes.items():
            if node not in sunids:
                sunids[node] = 900_001 + len(sunids)
                sccs = node if level in _LEVELS else protein.sccs
                sid = protein.name if level == "px" else "-"
                descriptions.append(f"{sunids[node]}\t{level}\t{sccs}\t{sid}\t{_describe(node)}")
        lineage = ",".join(f"{level}={sunids[node]}" for level, node in nodes.items())
        code, sunid = protein.name[1:5], sunids[nodes["px"]]
        rows.append(f"{protein.name}\t{code}\tA:\t{protein.sccs}\t{sunid}\t{lineage}")
    for name, lines in (("dir.cla.txt", rows), ("dir.des.txt", descriptions)):
        yield name, _text([f"# {name}", f"# {_NOTE}", *lines])


def _describe(node: str) -> str:
    return "Simulated " + (FOLDS[node][0] if node in FOLDS else CLASS_NAMES.get(node, node))


def _format_ss2(protein: Protein) -> str:
    lines = [f"# PSIPRED VFORMAT (PSIPRED layout; {_NOTE})", ""]
    rows = zip(protein.sequence, protein.probabilities.tolist(), strict=True)
    for number, (letter, row) in enumerate(rows, 1):
        state = STATES[row.index(max(row))]
        lines.append(f"{number:4} {letter} {state}  {row[0]:6.3f} {row[1]:6.3f} {row[2]:6.3f}")
    return _text(lines)


def _format_pssm(protein: Protein) -> str:
    """This format has no place for a comment."""
    bits = np.log2(20 * protein.frequencies)
    numbers = np.hstack([2 * bits, 100 * protein.frequencies]).round().astype(int).tolist()
    information = (protein.frequencies * bits).sum(axis=1)
    lines = [
        "",
        "Last position-specific scoring matrix computed, weighted observed percentages rounded "
        "down, information per position, and relative weight of gapless real matches to "
        "pseudocounts",
        " " * 9 + "".join(f"{letter:>4}" for letter in 2 * BLAST_ORDER),
    ]
    for index, letter in enumerate(protein.sequence):
        lines.append(_PSSM_ROW % (index + 1, letter, *numbers[index], information[index], 1))
    return _text(
        [
            *lines,
            "",
            "                      K         Lambda",
            "Standard Ungapped    0.1340     0.3180",
            "Standard Gapped      0.0410     0.2670",
            "PSI Ungapped         0.1340     0.3180",
            "PSI Gapped           0.0410     0.2670",
        ]
    )
