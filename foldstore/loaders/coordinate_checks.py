"""Signs of a damaged or cut-short coordinate file that gemmi reads past."""

import re

import numpy as np

from foldstore.errors import FormatError

_ATOM_RECORDS = (b"ATOM", b"HETATM", b"ANISOU")
_FIRST_ATOM = re.compile(rb"\n(?:ATOM|HETATM)")
_CLOSING = re.compile(rb"\n(?:END\b|MASTER|CONECT)")
_ATOM, _HETATM = np.frombuffer(b"ATOMHETA", np.uint32)
_XYZ = slice(30, 54)
_NUMERALS = b" 0123456789.+-"
_CUT_SHORT = "the file is cut short: {}; get it again"


def check_pdb(data: bytes) -> tuple[bytes, bytes]:
    """Check a file in PDB format, and return its header and the records of its first model."""
    _check_text(data)
    first = _FIRST_ATOM.search(data)
    start = 0 if data.startswith(_ATOM_RECORDS) else first.end() if first else len(data)
    head = data[: data.rfind(b"\n", 0, start) + 1]
    _check_ending(data, head)
    stop = data.find(b"\nENDMDL", start) if b"MODEL " in head[-200:] else -1
    model = data[len(head) : stop + 1 or None]
    if faulty := _faulty_line(model):
        line = head.count(b"\n") + faulty
        reason = "expected x, y and z as numbers in columns 31 to 54; the file is damaged"
        raise FormatError(f"{reason} or cut short", f"line {line}")
    return head, model


def check_mmcif(data: bytes) -> None:
    """The archives close every table with a #. In other files a cut between rows is invisible."""
    _check_text(data)
    last = data[-1000:].rstrip().rpartition(b"\n")[2]
    if last.startswith(b"#"):
        return
    among_atoms = last.startswith(_ATOM_RECORDS)
    if among_atoms and b"\n#" in data and b"\n_pdbx_database_status." in data:
        raise FormatError(_CUT_SHORT.format("it ends among its atoms, with no closing #"))


def _check_text(data: bytes) -> None:
    if (position := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, position) + 1
        raise FormatError("the file is damaged: it holds zero bytes; get it again", f"line {line}")


def _check_ending(data: bytes, head: bytes) -> None:
    before, last = [b"", b"", *data[-1000:].rstrip().splitlines()][-2:]
    if _CLOSING.search(data[-1000:]) and not last.startswith(_ATOM_RECORDS):
        return
    has_header = head.startswith(b"HEADER")
    in_atoms = any(record.startswith(last[: len(record)]) for record in _ATOM_RECORDS)
    if has_header and (in_atoms or b"\nSEQRES" in head):
        raise FormatError(_CUT_SHORT.format("it has a HEADER record but no END record"))
    unfinished = not data.endswith((b"\n", b"\r")) and len(last) < len(before.rstrip())
    if in_atoms and unfinished:
        raise FormatError(_CUT_SHORT.format("it ends in the middle of an atom's line"))


def _faulty_line(model: bytes) -> int | None:
    """The first line of an atom whose coordinates are no numbers: gemmi would read them as 0."""
    padded = b"\n" + model + b"\n" * (_XYZ.stop + 1)
    starts = np.flatnonzero(np.frombuffer(padded, np.uint8, len(model) + 1) == ord("\n")) + 1
    records = np.ndarray(len(model) + 2, np.uint32, padded, strides=(1,))[starts]
    lines = np.flatnonzero((records == _ATOM) | (records == _HETATM))
    width = _XYZ.stop - _XYZ.start
    windows = np.ndarray(len(model) + 2, f"V{width}", padded, _XYZ.start, (1,))
    fields = windows[starts[lines]].tobytes()
    strays = fields.translate(None, _NUMERALS)
    return int(lines[fields.index(strays[0]) // width]) + 1 if strays else None
