"""Signs of a damaged or cut-short coordinate file that gemmi reads past."""

import re

from foldstore.errors import FormatError

_ATOM_RECORDS = (b"ATOM", b"HETATM", b"ANISOU")
_CLOSING = re.compile(rb"\n(?:END\b|MASTER|CONECT)")
_CUT_SHORT = "the file is cut short: {}; get it again"


def check_pdb(data: bytes, head: bytes) -> None:
    """The archives end every entry with END. In other files a cut between lines is invisible."""
    _check_text(data)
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
