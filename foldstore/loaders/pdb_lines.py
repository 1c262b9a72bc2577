"""The lines of a PDB file that hold a backbone, so that gemmi has no others to read."""

import re

import numpy as np

from foldstore.errors import FormatError
from foldstore.geometry import Indices, Mask

_FIRST_ATOM = re.compile(rb"\n(?:ATOM|HETATM)")
_ATOM, _HETATM, _MODEL, _CA = np.frombuffer(b"ATOMHETAMODE CA ", "<u4")
_TER, _END, _WATER = np.frombuffer(b"TER\0END\0HOH\0", "<u4")
_THREE_LETTERS = 0xFFFFFF
_NAME, _ALTERNATE, _RESIDUE_NAME, _RESIDUE_ID, _XYZ = 12, 16, 17, slice(20, 27), 30
# Older files keep other text where the element and the charge now stand.
_WIDTH = 66
LINE = _WIDTH + 1
"""The length of every line that is given back, with its end."""
_COLUMNS = np.arange(LINE)
_NUMERALS = b" 0123456789.+-"
_NUMBER = re.compile(rb" *[+-]?(\d+\.?\d*|\.\d+) *")
# Modulo 255 a word is the sum of its bytes, and so the same however a name is aligned in its field.
_IS_BACKBONE = np.isin(np.arange(255), np.frombuffer(b"N   CA  C   O   ", "<u4") % 255)


def split_header(data: bytes) -> bytes:
    """The lines before the first atom."""
    if data.startswith((b"ATOM", b"HETATM")):
        return b""
    first = _FIRST_ATOM.search(data)
    return data[: first.start() + 1] if first else data


def backbone_lines(data: bytes, head: bytes) -> bytes:
    """The first model's TER records and atoms N, CA, C and O, or all of it if it has no CA."""
    stop = data.find(b"\nENDMDL", len(head)) if b"MODEL " in head[-200:] else -1
    model = memoryview(data)[len(head) : stop + 1 or None]
    text = b"".join([b"\n", model, b"\n" * (_WIDTH + 2)])
    edges = np.flatnonzero(np.frombuffer(text, np.uint8, len(model) + 2) == ord("\n")) + 1
    words = np.ndarray(len(text) - 3, "<u4", text, strides=(1,))
    records = words[edges]
    closing = (records & _THREE_LETTERS == _END) | (records == _MODEL)
    closing[-1] = True
    starts, records = edges[: closing.argmax()], records[: closing.argmax()]

    atoms: Mask = (records == _ATOM) | (records == _HETATM)
    if (faulty := _first_faulty(_windows(text, starts[atoms] + _XYZ, 24).tobytes())) is not None:
        line = head.count(b"\n") + np.flatnonzero(atoms)[faulty] + 1
        reason = "expected x, y and z as numbers in columns 31 to 54; the file is damaged"
        raise FormatError(f"{reason} or cut short", f"line {line}")

    names = words[starts + _NAME] % 255
    if not (atoms & (names == _CA % 255)).any():
        return model.tobytes()
    wanted = atoms & _IS_BACKBONE.take(names)
    wanted &= words[starts + _RESIDUE_NAME] & _THREE_LETTERS != _WATER
    kept = np.flatnonzero(wanted | (records & _THREE_LETTERS == _TER))
    lines = _windows(text, starts[kept], LINE).view(np.uint8).reshape(len(kept), -1)
    lengths = edges[kept + 1] - edges[kept] - 1
    short = np.flatnonzero(lengths < _WIDTH)
    lines[short] = np.where(lengths[short, None] > _COLUMNS, lines[short], ord(" "))
    lines[:, _WIDTH] = ord("\n")
    return lines.tobytes()


def separate_chains(lines: bytes) -> bytes:
    """Put a TER wherever a residue's id comes again, or gemmi would take the two for one.

    Simulation programs write several chains under one id, and start their numbers over.
    """
    separated = []
    seen: set[bytes] = set()
    current = None
    for line in lines.splitlines():
        residue = line[_RESIDUE_ID]
        if line.startswith(b"TER"):
            seen, current = set(), None
        elif residue != current:
            if residue in seen and line[_ALTERNATE] == ord(" "):
                separated.append(b"TER")
                seen = set()
            seen.add(residue)
            current = residue
        separated.append(line)
    return b"\n".join(separated)


def _windows(text: bytes, starts: Indices, width: int) -> np.ndarray:
    return np.ndarray(len(text) - width + 1, f"V{width}", text, strides=(1,))[starts]


def _first_faulty(fields: bytes) -> int | None:
    """The first atom whose three coordinates are not a number each: gemmi would not complain."""
    if not fields.translate(None, _NUMERALS) and not fields[4::8].strip(b"."):
        return None
    starts = range(0, len(fields), 8)
    return next((at // 24 for at in starts if not _NUMBER.fullmatch(fields, at, at + 8)), None)
