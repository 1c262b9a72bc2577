"""An mmCIF file without the rows that a backbone does not need, which gemmi reads far sooner."""

import re

import numpy as np

_TAGS = re.compile(rb"(?:\n_[\w.\[\]]+ *)+")
_END = re.compile(rb"\n[#\n]")


def backbone_rows(data: bytes) -> bytes:
    """Blank lines take the place of the other atoms, so that a fault keeps its line number."""
    if table := _plain_table(data, b"_atom_site_anisotrop."):
        _, start, stop, lines = table
        data = data[: data.index(b"\n", start + 1)] + b"\n" * (lines - 1) + data[stop:]
    table = _plain_table(data, b"_atom_site.")
    if not table or b"_atom_site.label_atom_id" not in table[0]:
        return data
    tags, start, stop, lines = table
    before = rb"[^ \n]++ ++" * tags.index(b"_atom_site.label_atom_id")
    rows = re.compile(rb"\n" + before + rb"(?:N|CA|C|O) [^\n]*+").findall(data, start, stop)
    if not any(b" CA " in row for row in rows):
        return data
    return b"".join([data[:start], *rows, b"\n" * (lines - len(rows)), data[stop:]])


def _plain_table(data: bytes, category: bytes) -> tuple[list[bytes], int, int, int] | None:
    """A table's tags, and where its rows start and stop, and their number, if each is a line."""
    loop = data.find(b"\nloop_\n" + category)
    header = _TAGS.match(data, loop + len(b"\nloop_")) if loop >= 0 else None
    end = header and _END.search(data, header.end())
    if not header or not end:
        return None
    tags, start, stop = header[0].split(), header.end(), end.start()
    text = np.frombuffer(data, np.uint8)[start:stop]
    lines, blank = np.count_nonzero(text == ord("\n")), text <= ord(" ")
    values = np.count_nonzero(blank[:-1] > blank[1:])
    return (tags, start, stop, int(lines)) if lines > 1 and values == lines * len(tags) else None
