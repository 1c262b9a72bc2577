"""The domain lists and node names of SCOP, SCOPe, SCOP2 and CATH."""

import re
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from itertools import chain
from pathlib import PurePath
from typing import Any, TypeAlias

from foldstore.errors import FormatError
from foldstore.loaders.labels import parse_cath_code, parse_sccs
from foldstore.loaders.streams import Stream, read_lines
from foldstore.records import Domain, Label, NodeName, Record, Reject

_LineParser: TypeAlias = Callable[[str, str | None, str], Record | None]

_RELEASES = (
    (re.compile(r"SCOP release (\d{4}-\d\d-\d\d)"), "scop2-{}"),
    (re.compile(r"SCOPe release (\d\.\d+)|scope[._-](?:txt_)?(\d\.\d+)"), "scope-{}"),
    (re.compile(r"SCOP release (\d\.\d+[A-C]?)|scop[._-](?:txt_)?(\d\.\d+[A-C]?)"), "scop-{}"),
    (re.compile(r"(?:CATH VERSION:\s*|(?i:cath)\S*[.-])v(\d+[._]\d+[._]\d+)"), "cath-{}"),
)
_SCOP2_LINEAGE = re.compile(r"TP=\d+,CL=(\d{7}),CF=(\d{7}),SF=(\d{7}),FA=(\d{7})")
_CATH_SEGMENT = re.compile(r"(-?\d+)\(?([A-Za-z]?)\)?-(-?\d+)\(?([A-Za-z]?)\)?:(\w+)")


def parse_scop_domains(stream: Stream, name: str) -> Iterator[Record]:
    """`dir.cla`."""
    return _parse_lines(stream, name, _scop_domain)


def parse_scop_names(stream: Stream, name: str) -> Iterator[Record]:
    """`dir.des`, down to the families."""
    return _parse_lines(stream, name, _scop_name)


def parse_scop2_domains(stream: Stream, name: str) -> Iterator[Record]:
    """`scop-cla`, by the ids of its family-level domains.

    One that spans several superfamilies has a row for each, and keeps the levels they agree on.
    """
    domains: dict[str, Domain] = {}
    for record in _parse_lines(stream, name, _scop2_domain, "scop2"):
        if not isinstance(record, Domain):
            yield record
        elif (first := domains.setdefault(record.name, record)).label != record.label:
            levels = zip(astuple(first.label), astuple(record.label), strict=True)
            agreed: list[Any] = [ours if ours == theirs else None for ours, theirs in levels]
            domains[record.name] = replace(first, label=Label(*agreed))
    yield from domains.values()


def parse_scop2_names(stream: Stream, name: str) -> Iterator[Record]:
    """`scop-des`."""
    return _parse_lines(stream, name, _scop2_name, "scop2")


def parse_cath_domains(stream: Stream, name: str) -> Iterator[Record]:
    """`cath-domain-list`, which has no residue ranges."""
    return _parse_lines(stream, name, _cath_domain, "cath")


def parse_cath_b_domains(stream: Stream, name: str) -> Iterator[Record]:
    """The daily CATH-B list."""
    return _parse_lines(stream, name, _cath_b_domain, "cath-b")


def parse_cath_names(stream: Stream, name: str) -> Iterator[Record]:
    """`cath-names`."""
    return _parse_lines(stream, name, _cath_name, "cath")


def _parse_lines(
    stream: Stream, name: str, parse: _LineParser, unnamed: str | None = None
) -> Iterator[Record]:
    lines = enumerate(read_lines(stream), 1)
    source = None
    for first in lines:
        if first[1].strip() and not first[1].startswith("#"):
            break
        source = source or _release(first[1])
    else:
        return
    source = source or _release(PurePath(name).name) or unnamed
    for number, line in chain([first], lines):
        if line[0] == "#" or line.isspace():
            continue
        try:
            if record := parse(line, source, f"line {number}"):
                yield record
        except FormatError as error:
            yield Reject(f"line {number} ({line.split()[0][:60]})", str(error))


def _release(text: str) -> str | None:
    for pattern, form in _RELEASES:
        if found := pattern.search(text):
            return form.format(found[found.lastindex or 1].replace("_", "."))
    return None


def _bad_row(expected: str) -> FormatError:
    return FormatError(f"the row is damaged or cut short; expected {expected}")


def _scop_domain(line: str, source: str | None, place: str) -> Domain:
    cells = line.split()
    label = parse_sccs(cells[3], source) if len(cells) == 6 else None
    if label is None or label.family is None:
        raise _bad_row("sid, PDB code, region, sccs, sunid and lineage, as in dir.cla")
    return Domain(cells[0], label, cells[1].lower(), cells[2], place)


def _scop_name(line: str, source: str | None, place: str) -> NodeName | None:
    cells = line.split(None, 4)
    if len(cells) < 5 or not parse_sccs(cells[2]):
        raise _bad_row("sunid, level, sccs, sid and description, as in dir.des")
    if cells[1] not in ("cl", "cf", "sf", "fa"):
        return None
    return NodeName(cells[2], _whole_name(cells[4]), source)


def _whole_name(text: str) -> str:
    if not text.endswith("\n"):
        raise FormatError("the last line has no end, so its name may be cut short")
    return text.strip()


def _scop2_domain(line: str, source: str | None, place: str) -> Domain:
    cells = line.split()
    lineage = _SCOP2_LINEAGE.fullmatch(cells[-1]) if len(cells) == 11 else None
    if lineage is None:
        raise _bad_row("the 11 columns of SCOP2's scop-cla")
    label = Label(lineage[1], lineage[2], lineage[3], lineage[4], "scop2", source)
    return Domain(cells[0], label, cells[1].lower(), cells[2], place)


def _scop2_name(line: str, source: str | None, place: str) -> NodeName | None:
    cells = line.split(None, 1)
    if len(cells) < 2 or not cells[0].isdigit():
        raise _bad_row("a node's number and name, as in SCOP2's scop-des")
    # The four protein types are numbered as CATH's classes are, and are in no label.
    return NodeName(cells[0], _whole_name(cells[1]), source) if len(cells[0]) > 1 else None


def _cath_domain(line: str, source: str | None, place: str) -> Domain:
    cells = line.split()
    label = parse_cath_code(".".join(cells[1:6]), source) if len(cells) == 12 else None
    if label is None:
        raise _bad_row("the 12 columns of a CATH domain list")
    return Domain(cells[0], label, cells[0][:4].lower(), None, place)


def _cath_b_domain(line: str, source: str | None, place: str) -> Domain:
    cells = line.split()
    label = parse_cath_code(cells[2], source) if len(cells) == 4 else None
    segments = [_CATH_SEGMENT.fullmatch(part) for part in cells[-1].split(",")]
    if label is None or not all(segments):
        raise _bad_row("domain, version, CATH code and ranges, as in CATH-B")
    region = ",".join(segment.expand(r"\5:\1\2-\3\4") for segment in segments if segment)
    return Domain(cells[0], label, cells[0][:4].lower(), region, place)


def _cath_name(line: str, source: str | None, place: str) -> NodeName | None:
    node, colon, name = line.partition(":")
    if not colon or len(node.split()) != 2:
        raise _bad_row("a node, a domain and a name after a colon, as in cath-names")
    return NodeName(node.split()[0], _whole_name(name), source) if name.strip() else None
