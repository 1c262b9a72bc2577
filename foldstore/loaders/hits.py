"""The tabular output of BLAST, DIAMOND and MMseqs2."""

import re
from collections.abc import Iterator, Sequence

from foldstore.errors import FormatError
from foldstore.loaders.columns import column_key
from foldstore.loaders.names import protein_names
from foldstore.loaders.streams import Stream, read_lines
from foldstore.records import Hit, Record, Reject

_FIELDS = {
    "query": "query qseqid qaccver qacc queryid queryaccver queryacc",
    "target": "target sseqid saccver sacc subjectid subjectaccver subjectacc",
    "identity": "pident fident identity",
    "length": "length alnlen alignmentlength",
    "qstart": "qstart",
    "qend": "qend",
    "tstart": "sstart tstart",
    "tend": "send tend",
    "evalue": "evalue",
    "bits": "bitscore bits",
}
_STANDARD = (0, 1, 2, 3, 6, 7, 8, 9, 10, 11)
_NO_ROW = re.compile(r"#|\s*$|Search has CONVERGED")


def parse_hits(stream: Stream, name: str) -> Iterator[Record]:
    """The standard 12 columns, or any that a header or a `# Fields:` comment names."""
    columns: Sequence[int] = _STANDARD
    for number, line in enumerate(read_lines(stream), 1):
        cells = line.split("\t" if "\t" in line else ",")
        if line.startswith("# Fields:"):
            columns = _find_columns(line.partition(":")[2].split(","))
        elif cells[0] in ("query", "qseqid") and cells[1:2] in (["target"], ["sseqid"]):
            columns = _find_columns(cells)
        elif not _NO_ROW.match(line):
            try:
                yield _parse_hit([cells[index] for index in columns], f"line {number}")
            except (IndexError, ValueError):
                reason = "the row is damaged or cut short; expected the columns of BLAST's table"
                yield Reject(f"line {number}", reason)


def _find_columns(header: Sequence[str]) -> list[int]:
    keys = {column_key(name.strip()): index for index, name in enumerate(header)}
    found = {
        field: next((keys[name] for name in names.split() if name in keys), -1)
        for field, names in _FIELDS.items()
    }
    if missing := [field for field, index in found.items() if index < 0]:
        raise FormatError(
            f"the table of hits has no {', '.join(missing)}; write the standard 12 columns"
        )
    return list(found.values())


def _parse_hit(cells: Sequence[str], place: str) -> Hit:
    query, target = (protein_names(cell.strip())[0] for cell in cells[:2])
    length, query_start, query_end, target_start, target_end = map(int, cells[3:8])
    identity, evalue, bits = float(cells[2]), float(cells[8]), float(cells[9])
    spans = abs(query_end - query_start) + 1, abs(target_end - target_start) + 1
    sane = 0 <= identity <= 100 and evalue >= 0 and abs(bits) < 1e9
    if not (sane and query and target and length >= 0 and max(length, *spans) < 1e9):
        raise ValueError
    # BLAST gives a percentage, which for a hit is never as low as 1; MMseqs2 gives a fraction.
    fraction = identity / 100 if identity > 1 else identity
    return Hit(query, target, fraction, length, bits, evalue, *spans, place)
