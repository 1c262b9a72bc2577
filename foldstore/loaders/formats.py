"""Which format a file is in, told by its content, and the parser that reads it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from foldstore.errors import FormatError
from foldstore.loaders import (
    classifications,
    fasta,
    hhm,
    hits,
    predictions,
    protein_tables,
    psipred,
    pssm,
    state_fasta,
    streams,
)
from foldstore.loaders.columns import find_roles
from foldstore.loaders.containers import File
from foldstore.loaders.limits import FILE_SIZE, PROFILE_SIZE, STREAM_SIZE
from foldstore.loaders.lookalikes import REPORT, explain_unknown, name_lookalike
from foldstore.loaders.tables import find_header
from foldstore.records import Record, Reject

_HEAD = 1 << 16
_COMMENTS = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+")


@dataclass(frozen=True, slots=True)
class Format:
    """A format, how to tell it, and its parser."""

    matches: Callable[[str], object]
    """Given the start of the file."""
    parse: Callable[[Any, str], Iterator[Record]]
    whole: int | None = None
    """The limit on its size, if the parser takes all the bytes. Otherwise it takes a stream."""


def _starts(pattern: str) -> Callable[[str], object]:
    """The first line that is neither blank nor a comment starts like this."""
    return re.compile(_COMMENTS.pattern + pattern).match


def _has_line(pattern: str, within: int = 3000) -> Callable[[str], object]:
    compiled = re.compile(rf"\n(?:{pattern})")
    return lambda head: compiled.search("\n" + head[:within])


def _is_protein_table(head: str) -> bool:
    roles = find_roles(find_header(head.splitlines(keepends=True)))
    return "id" in roles or len(roles) > 1


def _parse_coordinates(data: bytes, name: str) -> Iterator[Record]:
    from foldstore.loaders.coordinates import parse_coordinates

    return parse_coordinates(streams.unix_lines(data), name)


def _parse_dssp(data: bytes, name: str) -> Iterator[Record]:
    from foldstore.loaders.dssp import parse_dssp

    return parse_dssp(streams.unix_lines(data), PurePath(name).name)


_PDB_HEADER = "(HEADER|TITLE |COMPND|REMARK|CRYST1|EXPDTA|SEQRES)  "
_PSSM = r"Last position-specific|\s*+A\s+R\s+N\s+D\s+C\s+Q\s+E\s"
_HORIZ = r"# *PSIPRED HFORMAT|Conf: *\d+\s*\nPred:"
_DSSP = r"==== Secondary Structure Def|  #  RESIDUE AA"
_ATOM = r"(?:ATOM  |HETATM)[ \dA-Za-z*]{5}.{16,19}[ -]*\d+\.\d"
_NUMBER = r"[-+.\deE]++"
_SCOP_DOMAIN = r"\S+\s+\w{4}\s+\S+\s+[a-l](\.\d+){3}\s+\d+\s+\w\w=\d"
_SCOP_NAME = r"\d+\s+(cl|cf|sf|fa|dm|sp|px)\s+[a-l][.\d]*\s"
_SCOP2_DOMAIN = r"\d+\s.*\sTP=\d+,CL="
_SCOP2_NAME = "# NODE_ID NODE_NAME|1000000 All alpha"
_CATH_DOMAIN = r"\d\w{4}\d\d([ \t]+\d+){10}[ \t]+[\d.]+ *\n"
_CATH_B_DOMAIN = r"\d\w{4,}\d\d\s+(v[\d_]+|putative)\s+\d(\.\d+){3,}\s"
_CATH_NAME = r"\d[.\d]*\s+\d\w{4}\d\d\s+:"
_NETSURFP_ROW = rf"[BE]\s+[A-Z]\s+\S.*\s\d+(\s+{_NUMBER}){{6}} *\n"
_PREDICTION_HEADER = r"(?i:.{0,20}\b(aa|seq)\b.{0,200}(p\(3?-?h\)|p_h\b|p3h\b|p\[q3_h\]))"
_HITS_HEADER = r"# Fields: |(query|qseqid)\t(target|sseqid)\t"
_HIT = rf"([^\t,\n]++[\t,]){{2}}[\d.]+([\t,]\d+){{7}}([\t,] *{_NUMBER}){{2}}\s"

_TABLE = Format(_is_protein_table, protein_tables.parse_table)
_FORMATS = (
    Format(_starts(_PSSM), pssm.parse_pssm, PROFILE_SIZE),
    Format(_has_line("# *PSIPRED VFORMAT", 100), psipred.parse_vertical),
    Format(_starts(r" *\d+\s+[A-Z*]\s+[HEC](\s+[\d.]+){3} *\n"), psipred.parse_vertical),
    Format(_has_line(_HORIZ), psipred.parse_horizontal, PROFILE_SIZE),
    Format(_starts(r"HHsearch \d"), hhm.parse_hhm, PROFILE_SIZE),
    Format(_starts(r">\w+:\w+:(sequence|secstr)\s"), state_fasta.parse_rcsb),
    Format(state_fasta.is_s4pred, state_fasta.parse_s4pred),
    Format(_starts(r"(;.*\n\s*)*+[ \t]*>"), fasta.parse_fasta),
    Format(_has_line(_DSSP, 8000), _parse_dssp, FILE_SIZE),
    Format(_starts(r"(?i:data_)\S*\s+(#.*\s+)*+(_|loop_)"), _parse_coordinates, FILE_SIZE),
    Format(_starts(f"{_PDB_HEADER}|{_ATOM}"), _parse_coordinates, FILE_SIZE),
    Format(_has_line(_ATOM, _HEAD), _parse_coordinates, FILE_SIZE),
    Format(_has_line(_SCOP_DOMAIN), classifications.parse_scop_domains),
    Format(_has_line(_SCOP_NAME), classifications.parse_scop_names),
    Format(_has_line(_SCOP2_DOMAIN), classifications.parse_scop2_domains),
    Format(_has_line(_SCOP2_NAME), classifications.parse_scop2_names),
    Format(_has_line(_CATH_DOMAIN), classifications.parse_cath_domains),
    Format(_has_line(_CATH_B_DOMAIN), classifications.parse_cath_b_domains),
    Format(_has_line(_CATH_NAME), classifications.parse_cath_names),
    Format(_has_line(_NETSURFP_ROW), predictions.parse_netsurfp_text),
    Format(_has_line(_PREDICTION_HEADER), predictions.parse_prediction_table),
    Format(_has_line(_HITS_HEADER), hits.parse_hits),
    Format(_starts(_HIT), hits.parse_hits),
    # FASTA below some lines of prose.
    Format(_has_line(r">.*\n[A-Za-z]{10,}\*? *\n", 8000), fasta.parse_fasta),
    _TABLE,
)


def parse_file(file: File) -> Iterator[Record]:
    """What a file holds. Bad input raises nothing: it gives a `Reject`, or `Skipped`."""
    if file.outcome:
        yield file.outcome
        return
    try:
        with file.open() as stream:
            yield from _parse_stream(file, stream)
    except FormatError as error:
        yield Reject(error.place, str(error))


def _parse_stream(file: File, stream: streams.Stream) -> Iterator[Record]:
    start, stream = streams.peek(stream, _HEAD)
    found = _find_format(start, file.name)
    if found is None:
        yield explain_unknown(start, file)
        return
    streams.check_size(file.size or 0, found.whole or STREAM_SIZE)
    if found.whole is None:
        yield from found.parse(stream, file.name)
    else:
        data = start if len(start) < _HEAD else streams.read_whole(stream, found.whole)
        yield from found.parse(data, file.name)


def _find_format(start: bytes, name: str) -> Format | None:
    if start.startswith(b"PK\x03\x04"):
        return _TABLE if name.lower().endswith((".xlsx", ".xlsm")) or b"xl/" in start else None
    if b"\0" in start[:1024]:
        return None
    head = streams.decode(start)
    if REPORT.match(head):
        return None
    found = next((each for each in _FORMATS if each.matches(head)), None)
    is_loose = found is None or found.parse in (fasta.parse_fasta, _TABLE.parse)
    if is_loose and (reason := name_lookalike(head, name)):
        raise FormatError(reason)
    return found
