"""DSSP's classic output, of every version."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from foldstore.errors import FormatError
from foldstore.loaders.chains import Chain, Header, content_hash, name_chains, pdb_code
from foldstore.loaders.models import predictor_named, predictor_of_name
from foldstore.records import Numbering, Record
from foldstore.tracks import (
    Accessibility,
    Floats,
    SecondaryStructure,
    Torsions,
    maximum_area,
)

_TABLE = re.compile(rb"^  #  RESIDUE AA.*\n?", re.MULTILINE)
_TOTAL = re.compile(rb"^([ \d]{4}\d)[ \d]* TOTAL NUMBER OF RESIDUES", re.MULTILINE)
DSSP_STATES = "HGIEBTSP-"
_BRIDGED_CYSTEINES = re.compile("[a-z]")
_NUMBER, _INSERTION, _CHAIN, _RESIDUE, _STATE = slice(5, 10), 10, 11, 13, 16
_AREA, _PHI, _PSI = slice(34, 38), slice(103, 109), slice(109, 115)
# Version 3 writes > for a chain id of several letters, and the id itself at the end of the row.
_LONG_CHAIN = slice(153, 163)
_NO_ANGLE = 360


def parse_dssp(data: bytes, name: str) -> Iterator[Record]:
    """Read a classic file. Its proteins are named as those of the coordinates it was made from."""
    title = _TABLE.search(data)
    if title is None:
        raise FormatError(
            "expected DSSP's table, which starts with '#  RESIDUE AA STRUCTURE'; "
            "the file is cut short, or is not DSSP's output"
        )
    head = data[: title.start()]
    lines = data[title.end() :].rstrip().splitlines()
    places = np.arange(len(lines)) + head.count(b"\n") + 2
    short = np.fromiter(map(len, lines), np.intp, len(lines)) <= _RESIDUE
    if short.any():
        raise _damaged(places[short.argmax()])
    rows = np.array(lines, f"S{_LONG_CHAIN.stop}").view(np.uint8).reshape(-1, _LONG_CHAIN.stop)
    seen = rows[:, _RESIDUE] != ord("!")
    total = _TOTAL.search(head)
    if not seen.any() or (total and int(total[1].split()[-1]) != seen.sum()):
        raise FormatError(
            f"the table has {seen.sum()} residues, but its header counts "
            f"{int(total[1].split()[-1]) if total else 'some'}; run DSSP again"
        )
    chains = _read_chains(rows[seen], places[seen])
    header = _read_header(head.decode("latin-1"), name)
    yield name_chains(chains, name, header, "dssp", content_hash(data))


def _read_header(head: str, name: str) -> Header:
    found = re.search(r"^HEADER.{56}(.{4})", head, re.MULTILINE)
    code = pdb_code(found[1]) if found else None
    sid = re.search(r"^HEADER +SCOPe?/ASTRAL domain (\S+)", head, re.MULTILINE)
    predictor = predictor_named(head) or predictor_of_name(name)
    if found and found[1].startswith("AF-"):
        predictor = "alphafold"
    return Header(code, None if code else predictor, sid[1] if sid else None)


def _read_chains(rows: NDArray[np.uint8], places: NDArray[np.integer]) -> list[Chain]:
    sound = (rows[:, : _PSI.stop] >= ord(" ")).all(axis=1) & (rows < 127).all(axis=1)
    sound &= np.isin(rows[:, _STATE], list(f"{DSSP_STATES} ".encode()))
    sound &= np.strings.isalpha(rows[:, _RESIDUE].view("S1"))
    if not sound.all():
        raise _damaged(places[sound.argmin()])
    number, area, phi, psi = (_numbers(rows, each, places) for each in (_NUMBER, _AREA, _PHI, _PSI))
    phi[phi == _NO_ANGLE], psi[psi == _NO_ANGLE] = np.nan, np.nan
    sequence = _BRIDGED_CYSTEINES.sub("C", rows[:, _RESIDUE].tobytes().decode())
    states = rows[:, _STATE].tobytes().decode().replace(" ", "-")
    insertion = rows[:, _INSERTION].tobytes().decode()
    short, long = rows[:, _CHAIN].view("S1"), _column(rows, _LONG_CHAIN)
    ids = np.strings.strip(np.where((short == b">") & (long != b""), long, short))

    chains = []
    # A chain's rows need not be together: some versions list a hetero residue after all chains.
    for chain in dict.fromkeys(ids[np.flatnonzero(np.append(True, ids[1:] != ids[:-1]))]):
        own = np.flatnonzero(ids == chain)
        letters = _take(sequence, own)
        numbering = Numbering(chain.decode(), number[own].astype(np.int32), _take(insertion, own))
        tracks = (
            SecondaryStructure.of_dssp(_take(states, own)),
            relative_area(area[own], letters),
            Torsions(phi[own], psi[own]),
        )
        chains.append(Chain(letters, numbering, tracks))
    return chains


def _take(text: str, indices: NDArray[np.intp]) -> str:
    return np.frombuffer(text.encode(), np.uint8)[indices].tobytes().decode()


def _column(rows: NDArray[np.uint8], span: slice) -> NDArray[np.bytes_]:
    return rows[:, span].view(f"S{span.stop - span.start}")[:, 0]


def _numbers(rows: NDArray[np.uint8], span: slice, places: NDArray[np.integer]) -> Floats:
    texts = _column(rows, span)
    digits = np.strings.replace(np.strings.lstrip(texts, b" "), b".", b"", 1)
    sound = np.strings.isdigit(np.strings.replace(digits, b"-", b"", 1))
    sound &= np.strings.find(np.strings.lstrip(texts, b" "), b"-") <= 0
    if not sound.all():
        raise _damaged(places[sound.argmin()])
    return texts.astype(np.float32)


def _damaged(line: np.integer) -> FormatError:
    reason = "this is no whole row of DSSP's table; the file is damaged or cut short"
    return FormatError(reason, f"line {line}")


def relative_area(area: Floats, sequence: str) -> Accessibility:
    return Accessibility(np.minimum(area / maximum_area(sequence), 1))
