"""Strings of residues and of secondary-structure states, checked on the way in."""

import re

from foldstore.errors import FormatError
from foldstore.loaders import limits
from foldstore.loaders.streams import NOT_UTF8
from foldstore.tracks import SecondaryStructure

# Shorter than this, a real peptide could be made of the letters of DNA, or of states, alone.
_TELLING_LENGTH = 20
_NO_RESIDUE = re.compile("[^A-Za-z]")
_STATES_ALONE = re.compile(r"[HGIEBTSPCL~.-]+")
_NO_STATE = re.compile(r"[^HGIEBTSP?-]")
_LOOPS = str.maketrans("CL ~._", "------")
_THREE_STATES = str.maketrans("HGIEBTSP-?", "HHHEECCCCC")


def parse_sequence(text: str) -> str:
    """Residues in upper case, without blanks or a final *. Every letter is a residue."""
    if not (text.isascii() and text.isalpha()):
        text = "".join(text.split()).removesuffix("*")
        if not text:
            raise FormatError("it has no sequence")
        if stray := _NO_RESIDUE.search(text):
            raise FormatError(_explain(text, stray))
    check_length(len(text))
    sequence = text.upper()
    if len(sequence) >= _TELLING_LENGTH:
        if not sequence.strip("ACGTUN") and len(set(sequence)) >= 4:
            raise FormatError("the sequence is DNA or RNA; translate it to amino acids")
        if are_states(sequence):
            raise FormatError(_STATES_ONLY)
    return sequence


def check_length(length: int) -> None:
    if length > limits.SEQUENCE_LENGTH:
        raise FormatError(
            f"the sequence is too long: {length:,} residues, and the limit is "
            f"{limits.SEQUENCE_LENGTH:,}"
        )


def are_states(text: str) -> bool:
    """Whether this is too long a string of H, E and C to be a protein's residues."""
    return len(text) >= _TELLING_LENGTH and not text.strip("HEC") and len(set(text)) > 1


_STATES_ONLY = (
    "it is a string of secondary-structure states with no residues, and neither a protein "
    "sequence nor DSSP's output; give the states in the ss column of a table, beside the sequence"
)


def _explain(text: str, stray: re.Match[str]) -> str:
    if _STATES_ALONE.fullmatch(text):
        return _STATES_ONLY
    if stray[0] == "\ufffd":
        return f"the sequence {NOT_UTF8}"
    where = f"the sequence has {stray[0]!r} at position {stray.start() + 1}"
    if stray[0] in "-.":
        return f"{where}: a gap, as in an alignment; remove the gaps"
    if stray[0] == "*":
        return f"{where}: a stop, which may stand only at the end"
    return f"{where}, which is no amino acid"


def parse_states(text: str, length: int, eight: bool = False) -> SecondaryStructure:
    """Three states or DSSP's eight, one for each residue. C, L, - and a blank all mean a loop."""
    if len(text) != length:
        raise FormatError(f"it has {len(text)} secondary-structure states for {length} residues")
    if not eight and not text.strip("HEC"):
        return SecondaryStructure(text)
    ss8 = text.upper().translate(_LOOPS)
    if stray := _NO_STATE.search(ss8):
        raise FormatError(
            f"the secondary structure has {stray[0]!r} at position {stray.start() + 1}; "
            "expected H, E and C, or DSSP's eight states"
        )
    return SecondaryStructure(
        ss8.translate(_THREE_STATES), ss8 if eight or ss8.strip("HE-") else None
    )
