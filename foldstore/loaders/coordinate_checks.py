"""Signs of a damaged or cut-short coordinate file that gemmi reads past."""

import re

from foldstore.errors import FormatError

_ATOM_RECORDS = (b"ATOM", b"HETATM", b"ANISOU")
_ARCHIVE_RECORDS = (b"\nSEQRES", b"\nEXPDTA", b"\nREMARK  99 ASTRAL")
_CLOSING = re.compile(rb"\n(?:END\b|MASTER|CONECT)")
_CUT_SHORT = "the file is cut short: {}; get it again"


def check_pdb(data: bytes, head: bytes) -> None:
    """The archives end every entry with END. In other files a cut between lines is invisible."""
    _check_text(data)
    before, last = [b"", b"", *data[-1000:].rstrip().splitlines()][-2:]
    if _CLOSING.search(data[-1000:]) and not last.startswith(_ATOM_RECORDS):
        return
    in_atoms = any(record.startswith(last[: len(record)]) for record in _ATOM_RECORDS)
    if _is_archived(head) and not _ends_last_chain(head, before, last):
        cause = "it has an archive's header but no END record"
        raise FormatError(f"{_CUT_SHORT.format(cause)}, or add END if it was cut on purpose")
    unfinished = not data.endswith((b"\n", b"\r")) and len(last) < len(before.rstrip())
    if in_atoms and unfinished:
        raise FormatError(_CUT_SHORT.format("it ends in the middle of an atom's line"))


def _is_archived(head: bytes) -> bool:
    return head.startswith(b"HEADER") and any(sign in head for sign in _ARCHIVE_RECORDS)


def _ends_last_chain(head: bytes, before: bytes, last: bytes) -> bool:
    declared = head.rpartition(b"\nSEQRES")[2][5:6] if b"\nSEQRES" in head else before[21:22]
    return last.startswith(b"TER") and before[21:22] == declared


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
