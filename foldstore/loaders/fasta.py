"""FASTA, with UniProt, NCBI, ASTRAL and plain headers."""

import re
from collections.abc import Callable, Iterator

from foldstore.errors import FormatError
from foldstore.loaders import limits
from foldstore.loaders.labels import parse_class, parse_sccs
from foldstore.loaders.names import check_name, protein_names
from foldstore.loaders.sequences import are_states, parse_sequence
from foldstore.loaders.streams import Stream, as_text, oversize_record
from foldstore.records import Entry, Label, Match, Record, Reject

FOLD_SECTION = re.compile(r"^FOLD *\((\d+)\)[ \t]*(.*)$", re.MULTILINE)
"""The line that stands before each fold's records in the Ding and Dubchak sets."""

_COMMENT = re.compile(rf"^[ \t]*[;#].*$|{FOLD_SECTION.pattern}", re.MULTILINE)
_STATES = "HGIEBTSC"
_CLASS_NOTE = re.compile(r"\(([^()]+) class\)")
_RCSB_ENTITY = re.compile(r"((\d\w{3})_\d+)\|Chains? (\w+)(?:\[auth (\w+)\])?")
_INDENTED_HEADER = re.compile(r"\n[ \t\ufeff]+>")
_HEADLESS = re.compile(r"^[A-Za-z]{25,}\*?[ \t]*$", re.MULTILINE)


def split_records(stream: Stream) -> Iterator[tuple[int, str, str] | Reject]:
    """The line number, header and body of each record, in bounded memory."""
    line, pending = 0, "\n"
    with as_text(stream) as text:
        while pending:
            block = text.read(limits.MEGABYTE)
            joined = pending + block
            if " >" in joined or "\t>" in joined or "\ufeff" in joined:
                joined = _INDENTED_HEADER.sub("\n>", joined)
            records = joined.split("\n>")
            # What stands before the first header keeps a line end, so that it is never empty.
            pending = (records.pop() or " ") if block else ""
            for record in records:
                if line:
                    header, _, body = record.partition("\n")
                    yield line, header, body
                elif _HEADLESS.search(record):
                    yield Reject("line 1", "a sequence stands before the first header (>name)")
                line += record.count("\n") + 1
            if len(pending) > limits.RECORD_SIZE:
                raise oversize_record("the sequence", _describe(max(line, 1), pending[:60]))


def parse_records(stream: Stream, parse: Callable[[str, str, str], Entry]) -> Iterator[Record]:
    """Apply `parse` to each header, body and place. A record that it refuses spoils no other."""
    for record in split_records(stream):
        if isinstance(record, Reject):
            yield record
            continue
        line, header, body = record
        try:
            yield parse(header, body, f"line {line}")
        except FormatError as error:
            yield Reject(_describe(line, header), str(error))


def _describe(line: int, header: str) -> str:
    words = header.split(None, 1)
    return f"line {line} ({words[0][:60]})" if words else f"line {line}"


def parse_fasta(stream: Stream, name: str) -> Iterator[Record]:
    return parse_records(stream, parse_record)


def parse_record(header: str, body: str, place: str) -> Entry:
    name, aliases, label = parse_header(header)
    letters = body.replace("\n", "")
    if not letters.isalpha():
        letters = _COMMENT.sub("", body)
    sequence = parse_sequence(letters)
    if not sequence[-8:].strip(_STATES) and _ends_in_states(body.split()):
        raise FormatError("its last line holds secondary-structure states, and not residues")
    return Entry(name, sequence, place, Match.DECLARES, aliases, label)


def _ends_in_states(lines: list[str]) -> bool:
    paired = len(lines) == 2 and 20 <= len(lines[0]) == len(lines[1])
    return are_states(lines[-1]) or (
        paired and bool(lines[0].strip(_STATES)) and not lines[1].strip(_STATES)
    )


def parse_header(header: str) -> tuple[str, tuple[str, ...], Label | None]:
    """The name is the first word. An sccs after it, or "(alpha class)" beside it, is the label."""
    if entity := _RCSB_ENTITY.match(header):
        return header.split()[0], (entity[1], f"{entity[2]}_{entity[4] or entity[3]}"), None
    label = None
    note = _CLASS_NOTE.search(header) if " class)" in header else None
    if note and (class_ := parse_class(note[1])):
        label = Label(class_)
        header = header[: note.start()] or header[note.end() :].replace(" ", "")
    words = header.split(None, 2)
    if not words:
        raise FormatError("its header has no name")
    if len(words) > 1 and words[1][1:2] == ".":
        label = parse_sccs(words[1])
    return *protein_names(check_name(words[0])), label
