"""The per-residue tables of SPIDER, SPINE-X, SPOT-1D and NetSurfP.

Each program puts its columns in another order, so they are found by name.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from foldstore.errors import FormatError
from foldstore.loaders.names import check_name, protein_names, track_entries
from foldstore.loaders.residue_rows import NumberedRow, ResidueRows, split_proteins
from foldstore.loaders.sequences import parse_states
from foldstore.loaders.streams import Stream, read_lines
from foldstore.records import Entry, Match, Record, Reject
from foldstore.tracks import (
    Accessibility,
    Floats,
    SecondaryStructure,
    Torsions,
    Track,
    maximum_area,
)

_ROLES = {
    **dict.fromkeys(("", "index", "n", "no"), "position"),
    **dict.fromkeys(("aa", "seq"), "aa"),
    **dict.fromkeys(("ss", "ss3", "q3"), "ss3"),
    **dict.fromkeys(("ss8", "q8"), "ss8"),
    **{name: name for name in ("id", "asa", "rsa", "phi", "psi")},
    **{"phi1": "phi", "psi1": "psi"},
    **{f"p{mark}{state}": f"p_{state}" for mark in ("", "3", "q3") for state in "hec"},
}
_NETSURFP_TEXT = {"aa": 1, "id": 2, "position": 3, "rsa": 4, "p_h": 7, "p_e": 8, "p_c": 9}
_PUNCTUATION = re.compile(r"[\W_]")


def parse_prediction_table(stream: Stream, name: str) -> Iterator[Record]:
    """A header line, and a row for each residue."""
    lines = ((n, line) for n, line in enumerate(read_lines(stream), 1) if line.strip())
    title = next((line for _, line in lines if {"aa", "p_h"} <= set(_roles(line))), None)
    if title is None:
        raise FormatError("the prediction's header names no residues or no probabilities")
    separator, header = _separator(title), _keys(title)
    rows = ((n, _cells(line, separator)) for n, line in lines if line != title and line[0] != "#")
    roles = _roles(title)
    if "id" in roles:
        return _named_proteins(rows, roles, len(header))
    return _unnamed_proteins(rows, roles, header, name)


def parse_netsurfp_text(stream: Stream, name: str) -> Iterator[Record]:
    """NetSurfP's first layout. Its E and B mean exposed and buried; the state is the likeliest."""
    lines = ((n, line.split()) for n, line in enumerate(read_lines(stream), 1))
    # A name may hold blanks.
    rows = ((n, [*row[:3], *row[3:][-7:]]) for n, row in lines if row and row[0][0] != "#")
    return _named_proteins(rows, _NETSURFP_TEXT, 10)


def _separator(title: str) -> str | None:
    return next((mark for mark in ",;" if title.count(mark) > 3), None)


def _cells(line: str, separator: str | None) -> list[str]:
    if separator and '"' in line:
        line = line[: csv.field_size_limit()]
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    if separator == ";":
        line = line.replace(",", ".")
    return [cell.strip() for cell in line.split(separator)] if separator else line.split()


def _keys(title: str) -> list[str]:
    keys = [_PUNCTUATION.sub("", cell.lower()) for cell in _cells(title, _separator(title))]
    # A leading # heads the positions, unless a column of that name follows it.
    return keys[1:] if keys[:2] == ["", "index"] else keys


def _roles(title: str) -> dict[str, int]:
    return {_ROLES[key]: index for index, key in enumerate(_keys(title)) if key in _ROLES}


def _named_proteins(
    rows: Iterable[NumberedRow], roles: dict[str, int], width: int
) -> Iterator[Record]:
    """Of these programs, only NetSurfP names the protein on each row."""
    column = slice(roles["id"], roles["id"] + 1)
    for identifier, group in groupby(rows, lambda row: row[1][column]):
        word = next(iter("".join(identifier).lstrip(">").split()), "")
        try:
            [table] = split_proteins(group, width, restarts=False)
            place = f"line {table.lines[0]}"
            if not word:
                raise FormatError("the row has no name", place)
            name, aliases = protein_names(check_name(word))
            sequence, tracks = _read_protein(table, roles)
        except FormatError as error:
            yield Reject(f"{error.place} ({word[:60]})", str(error))
        else:
            match = Match.NAME_OR_SEQUENCE
            yield Entry(name, sequence, place, match, aliases, tracks=tracks, source="netsurfp")


def _unnamed_proteins(
    rows: Iterable[NumberedRow], roles: dict[str, int], header: list[str], name: str
) -> Iterator[Record]:
    source, proteins = _program(header), []
    chances = {role: index for role, index in roles.items() if role.startswith("p_")}
    for table in split_proteins(rows, len(header), restarts=roles.get("position") == 0):
        cells = (cell for index in chances.values() for cell in table.columns[index])
        if source == "spot1d" and any(cell.startswith("-") for cell in cells):
            # SPOT-1D-LM writes raw scores under the names that its relatives give to probabilities.
            source = "spot1d-lm"
            roles = {role: index for role, index in roles.items() if role not in chances}
        proteins.append(_read_protein(table, roles))
    return track_entries(name, proteins, source)


def _program(header: list[str]) -> str | None:
    """These files name no program, but each has columns that only its program writes."""
    if "phi1" in header:
        return "spinex"
    if "p3h" in header:
        return "spot1d" if "asa" in header else "spot1d2"
    if "hsealphaup" in header:
        return "spider3"
    return "spider2" if any(key.startswith("thetai") for key in header) else None


def _read_protein(rows: ResidueRows, roles: dict[str, int]) -> tuple[str, tuple[Track, ...]]:
    if "position" in roles:
        rows.check_positions(roles["position"], int(rows.columns[roles["position"]][0] != "0"))
    sequence = rows.residues(roles["aa"])
    tracks: list[Track] = [_read_states(rows, roles)]
    if "rsa" in roles:
        tracks.append(Accessibility(rows.numbers(roles["rsa"], -1, 2, "a fraction").clip(0, 1)))
    elif "asa" in roles:
        area = rows.numbers(roles["asa"], -50, 1000, "an area in square ångströms")
        tracks.append(Accessibility((area / maximum_area(sequence)).clip(0, 1)))
    if "phi" in roles and "psi" in roles:
        phi, psi = (rows.numbers(roles[key], -360, 360, "an angle") for key in ("phi", "psi"))
        tracks.append(Torsions(_wrapped(phi), _wrapped(psi)))
    return sequence, tuple(tracks)


def _wrapped(angles: Floats) -> Floats:
    """Within -180 to 180. An angle of exactly 360 stands for none."""
    turned = np.where(np.abs(angles) > 180, angles - 360 * np.sign(angles), angles)
    return np.where(angles == 360, np.float32("nan"), turned)


def _read_states(rows: ResidueRows, roles: dict[str, int]) -> SecondaryStructure:
    chances = None
    if {"p_h", "p_e", "p_c"} <= set(roles):
        columns = [roles[f"p_{state}"] for state in "hec"]
        chances = np.array([rows.numbers(each, 0, 100.1, "a probability") for each in columns])
        # The first SPOT-1D writes percentages.
        in_percent = np.median(chances.sum(axis=0)) > 50
        chances = chances / 100 if in_percent else np.array(list(map(rows.probabilities, columns)))
    if "ss3" in roles:
        ss3 = rows.letters(roles["ss3"], "HEC-", "the state H, E or C").replace("-", "C")
    elif chances is not None:
        ss3 = np.frombuffer(b"HEC", np.uint8)[chances.argmax(axis=0)].tobytes().decode()
    else:
        raise FormatError("the prediction has neither states nor all three probabilities")
    ss8 = None
    if "ss8" in roles:
        letters = rows.letters(roles["ss8"], "HGIEBTSPCL-", "one of DSSP's states")
        ss8 = parse_states(letters, len(letters), eight=True).ss8
    return SecondaryStructure(ss3, ss8, *(() if chances is None else chances))
