"""Secondary structure in files that look like FASTA: S4PRED's `.fas` and RCSB's `ss.txt`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from foldstore.errors import FormatError
from foldstore.loaders.fasta import parse_header, parse_records, split_records
from foldstore.loaders.names import check_name
from foldstore.loaders.residue_rows import ResidueRows
from foldstore.loaders.sequences import are_states, parse_sequence, parse_states
from foldstore.loaders.streams import Stream
from foldstore.records import Entry, Match, Record, Reject, Skipped

_FIRST_RECORD = re.compile(r"\s*>.*\n([A-Za-z]+) *\n([HEC]+)\s*(?:\n>|\n\d|\Z)")


def is_s4pred(head: str) -> bool:
    """Whether the first record's second line holds states. A tag of histidines does not."""
    first = _FIRST_RECORD.match(head)
    if first is None:
        return False
    residues, states = first.groups()
    cut_short = first.end(2) == len(head) and len(residues) > 80
    whole = len(states) == len(residues) > 4
    return are_states(states) or (states[0] == "C" and (whole or cut_short))


def parse_s4pred(stream: Stream, name: str) -> Iterator[Record]:
    """A header, the sequence, its states and perhaps the probabilities of C, H and E."""
    return parse_records(stream, _parse_prediction)


def _parse_prediction(header: str, body: str, place: str) -> Entry:
    name, aliases, label = parse_header(header)
    lines = [line.strip() for line in body.split("\n") if line.strip()]
    if len(lines) not in (2, 5):
        raise FormatError(
            "the S4PRED record is cut short or damaged: expected a line of residues, a line of "
            "states and perhaps three of probabilities"
        )
    sequence = parse_sequence(lines[0])
    states = parse_states(lines[1], len(sequence))
    if columns := [line.split() for line in lines[2:]]:
        if any(len(each) != len(sequence) or len(each[-1]) < len(each[0]) for each in columns):
            raise FormatError("the probabilities are cut short: expected three for each residue")
        p_c, p_h, p_e = map(ResidueRows([0] * len(sequence), columns).probabilities, range(3))
        states = replace(states, p_h=p_h, p_e=p_e, p_c=p_c)
    match = Match.NAME_OR_SEQUENCE
    return Entry(name, sequence, place, match, aliases, label, tracks=(states,), source="s4pred")


def parse_rcsb(stream: Stream, name: str) -> Iterator[Record]:
    """For each chain, a `sequence` record and a `secstr` record, in which a blank is a loop."""
    records = (record for record in split_records(stream) if not isinstance(record, Reject))
    for chain, parts in groupby(records, lambda record: record[1].rpartition(":")[0]):
        found = {header.rpartition(":")[2].strip(): (line, body) for line, header, body in parts}
        place = f"line {min(line for line, _ in found.values())}"
        try:
            yield _parse_chain(chain, {key: body for key, (_, body) in found.items()}, place)
        except FormatError as error:
            yield Reject(f"{place} ({chain[:60]})", str(error))


def _parse_chain(chain: str, bodies: dict[str, str], place: str) -> Entry | Skipped:
    if "sequence" not in bodies or "secstr" not in bodies:
        raise FormatError("ss.txt is cut short or damaged: expected a sequence and a secstr record")
    if not bodies["secstr"].strip() and set(bodies["sequence"]) <= set("ACGTUINX\n"):
        return Skipped(f"{chain} is DNA or RNA")
    sequence = parse_sequence(bodies["sequence"])
    widths = [len(line) for line in bodies["sequence"].split()]
    lines = bodies["secstr"].split("\n")
    # An editor may have trimmed the blanks from line ends. A line that was cut has no end.
    if len(lines) > len(widths) or "disorder" in bodies or not bodies["secstr"].count(" \n"):
        lines[: len(widths)] = map(str.ljust, lines, widths)
    states = "".join(lines)
    if disorder := "".join(bodies.get("disorder", "").split()):
        if len(disorder) != len(states):
            raise FormatError("the disorder record is not as long as the sequence")
        states = "".join("?" if d == "X" else s for d, s in zip(disorder, states, strict=True))
    code, _, letter = chain.partition(":")
    return Entry(
        check_name(chain),
        sequence,
        place,
        Match.RESIDUES_SEEN,
        tuple(f"{each}{mark}{letter}" for mark in ("_", "", ".") for each in (code, code.lower())),
        tracks=(parse_states(states, len(sequence), eight=True),),
        source="rcsb",
        observed=True,
    )
