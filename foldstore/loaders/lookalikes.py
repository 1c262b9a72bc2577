"""Files that are not read, and what to tell the user that each one is."""

import re
from pathlib import PurePath

from foldstore.loaders.containers import File
from foldstore.loaders.names import without_compression
from foldstore.loaders.protein_tables import no_id_column
from foldstore.loaders.streams import SAVE_AS_UTF8, decode
from foldstore.loaders.tables import find_header
from foldstore.records import Reject, Skipped

_ALIGNMENT = (
    "it is {} alignment, not a set of proteins; load the query as FASTA, and a profile made from "
    "the alignment (hhmake, or psiblast -in_msa)"
)
_USE_PSSM = "load the ASCII PSSM instead (psiblast -out_ascii_pssm, or blastpgp -Q)"
_NUMBER = r"[-+]?[\d.]++(?:[eE][-+]?\d+)?"

# These could be taken for data that are read, so they are refused even within a folder.
_LOOKALIKES = tuple(
    (re.compile(r"(?:[ \t]*(?:#(?! STOCKHOLM).*)?\n)*+" + pattern), reason)
    for pattern, reason in (
        (r">(ss_pred|ss_dssp|ss_conf|sa_dssp)\b", _ALIGNMENT.format("an a3m")),
        ("# STOCKHOLM", _ALIGNMENT.format("a Stockholm")),
        ("CLUSTAL", _ALIGNMENT.format("a Clustal")),
        (r">[PF]1;", "it is in PIR format, which only looks like FASTA; convert it to FASTA"),
        (
            r"\d+ *\n[A-Z]+ *\n *-?\d\.\d+e",
            f"it is a .mtx profile from makemat or chkparse, on another scale; {_USE_PSSM}",
        ),
        (
            rf"[ \t]*({_NUMBER}[ \t,]+){{19}}{_NUMBER}[ \t]*\n",
            "it is a bare matrix of 20 numbers a row, such as JPred's scaled profile, with no "
            f"residues and no header, and is not a PSI-BLAST PSSM; {_USE_PSSM}",
        ),
        ("PssmWithParameters", f"it is a PSI-BLAST checkpoint in ASN.1; {_USE_PSSM}"),
        ("HMMER[23]", "it is a HMMER profile; of HMMs, only HHblits' .hhm files are read"),
        (
            r"\d+\t(\d+|-)\t([\d,]+|-) *\n\d+\t\d+\t([\d,]+,\d+|-) *\n",
            "it is SCOP's dir.hie, the tree of node numbers, which holds no labels; load dir.cla "
            "and dir.des",
        ),
        (r"\d+ ! ", "it is SCOP's dir.com, which holds comments; load dir.cla and dir.des"),
        (
            r"[de]\S{6}\s+\w{4}\s+\S+\s+\d+(\.\d{3}){4,}",
            "it is SCOP's dir.dom, the domain list from before release 1.55, which has no sccs; "
            "load a dir.cla",
        ),
        (
            r"\s*(?i:<!doctype html|<html|error\b:?|404\b|not found)",
            "it is an error message or a web page, saved in place of the data; download it again",
        ),
        ("version https://git-lfs", "it is a Git LFS pointer, not the data; run git lfs pull"),
    )
)
_OTHER_KINDS = tuple(
    (re.compile(pattern), kind)
    for pattern, kind in (
        (rb"\xff\xfe|\xfe\xff|(?:[ -~]\0){4}", f"UTF-16 text; {SAVE_AS_UTF8}"),
        (rb"\xd0\xcf\x11\xe0", "an old Excel or Word file; save a table as xlsx or CSV"),
        (rb"PAR1", "a Parquet file; save a table as CSV or xlsx"),
        (rb"\x28\xb5\x2f\xfd|\x1f\x9d|7z\xbc\xaf|Rar!", "packed by zstd, compress, 7-Zip or RAR"),
        (rb"%PDF", "a PDF document"),
        (rb"\{\\rtf", "an RTF document; save it as plain text"),
        (rb"(?s).{0,1023}\0", "a binary file"),
        (rb"\s*(PSI)?BLASTP? \d", "a BLAST report; search hits are read from -outfmt 6 or 7"),
        (rb"Query +\S.*\s+Match_columns", "an HHsearch report (.hhr)"),
        (rb"\s*(\{|\[\s*[{\[\"])", "JSON"),
        (rb"\s*<\?xml", "XML"),
        (rb"(LOCUS|ID)   ", "a GenBank, EMBL or UniProt flat file; download it as FASTA"),
        (rb"@.*\s+[A-Z]+\s+\+", "FASTQ, which holds DNA reads"),
    )
)
REPORT = re.compile(r"\s*(PSI)?BLASTP? \d|Query +\S.*\s+Match_columns")
"""Search reports, whose alignments hold lines that look like FASTA."""

_SUFFIXES = {
    **dict.fromkeys(("fasta", "fa", "faa", "fas", "fsa"), "FASTA"),
    **dict.fromkeys(("pdb", "ent", "cif", "mmcif"), "a coordinate file"),
    **dict.fromkeys(("csv", "tsv", "xlsx", "xls"), "a table of proteins"),
    **dict.fromkeys(("ss", "ss2", "horiz", "spd3", "spd33", "spxout", "spot1d"), "a prediction"),
    **{"pssm": "an ASCII PSSM", "hhm": "an HHblits profile", "dssp": "DSSP's output"},
    **dict.fromkeys(("tar", "tgz", "zip", "zst", "7z", "rar"), "an archive that can be read"),
}
_BARE_SEQUENCE = re.compile(r"\s*([A-Z]{25,}\s+)*[A-Z]{25,}\s*[A-Z]*\*?\s*")
_INSERTIONS = re.compile(r"[a-z.\s]")


def name_lookalike(head: str, name: str) -> str | None:
    """Why a file that resembles a known format is not read."""
    for pattern, reason in _LOOKALIKES:
        if pattern.match(head):
            return reason
    records = [record.partition("\n")[2] for record in f"\n{head}".split("\n>")[1:]]
    if len(records) > 1 and _suffix(name) in ("a3m", "a2m"):
        return _ALIGNMENT.format("an a3m")
    # The last record of a long head may be incomplete.
    return _name_alignment(records[:-1] if len(records) > 2 and len(head) > 30_000 else records)


def _name_alignment(records: list[str]) -> str | None:
    """All rows of an alignment have as many columns, not counting a3m's lower-case insertions."""
    rows = ["".join(record.split()) for record in records]
    gapped = any("-" in row for row in rows)
    if len(rows) < 2 or not all(row.strip("HEC-") for row in rows):
        return None
    if len(set(map(len, rows))) == 1:
        return _ALIGNMENT.format("a FASTA or a3m") if gapped else None
    if rows[0].isupper() and len({len(_INSERTIONS.sub("", row)) for row in rows}) == 1:
        return _ALIGNMENT.format("an a3m")
    return None


def _suffix(name: str) -> str:
    return PurePath(without_compression(name)).suffix[1:].lower()


def explain_unknown(start: bytes, file: File) -> Reject | Skipped:
    """A file of no known format is refused if it is named, is UTF-16 or has a data suffix."""
    promised = _SUFFIXES.get(_suffix(file.name))
    kind = next((kind for pattern, kind in _OTHER_KINDS if pattern.match(start)), None)
    text = decode(start)
    header = [] if kind else find_header(text.splitlines(keepends=True))
    if not text.strip():
        reason = "it is empty"
    elif kind:
        reason = f"it is {kind}"
    elif _BARE_SEQUENCE.fullmatch(text):
        reason = "it is a sequence with no FASTA header; put a line such as >name above it"
    elif _suffix(file.name) in ("csv", "tsv") or (len(header) > 1 and not promised and file.named):
        reason = f"its format is not known, or {no_id_column(header)}"
    else:
        first = text.strip().partition("\n")[0][:60]
        reason = f"it is not {promised or 'in a format that foldstore reads'}: it starts {first!r}"
    is_meant = file.named or promised or start.startswith((b"\xff\xfe", b"\xfe\xff"))
    return Reject("file", reason) if is_meant else Skipped(reason)
