"""The published benchmarks: where their files are, whom to credit, and how each is read."""

import io
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote

from foldstore.loaders.fasta import FOLD_SECTION, parse_fasta
from foldstore.loaders.protein_tables import parse_table
from foldstore.records import Entry, Label, NodeName, Record


@dataclass(frozen=True, slots=True)
class BenchmarkFile:
    name: str
    """Its name in the cache folder."""
    url: str
    sha256: str
    split: str | None = None


@dataclass(frozen=True, slots=True)
class Benchmark:
    description: str
    credit: str
    files: tuple[BenchmarkFile, ...]


def _url(commit: str, path: str) -> str:
    return f"https://raw.githubusercontent.com/{commit}/{quote(path)}"


_KURGAN = "rankss/BINF6210-Assignment5/72be6ab1267d24739110a224410bff70714916c7"
_WANG = "Xiaoheng-Wang12/Wang-xiaoheng/f83ed46ed547e78919771fd55d3300a46710f55f"
_SHEN = "MsAlEhR/bio-protein-fold-recognition/f15cf6f4a5093ca0d7547445eaed81860841f2e9"
_ASFOLD = "Bioinformatics-Laboratory/project/ded45e056d7d4f5e79f696241a7c4c986aa90ab1"

BENCHMARKS = {
    "25pdb": Benchmark(
        "1,673 domains in four classes, with PSIPRED's predictions",
        "Kurgan and Homaeian, Pattern Recognition 39:2323 (2006); predictions by Kurgan et al.",
        (
            BenchmarkFile(
                "25PDB.csv",
                _url(_KURGAN, "25PDB.csv"),
                "2cb8d3a8cc70433969ed1c454ef90e41efd13831b8ed0da891e67172f6fbd46c",
            ),
        ),
    ),
    "fc699": Benchmark(
        "858 domains in four classes, with PSIPRED's predictions",
        "Kurgan, Cios and Chen, BMC Bioinformatics 9:226 (2008)",
        (
            BenchmarkFile(
                "FC699.csv",
                _url(_KURGAN, "FC699.csv"),
                "66ef8dd32e6d6279f79786d59450d2b8122a746d43a92741cd1ced8645177dc4",
            ),
        ),
    ),
    "1189": Benchmark(
        "1,092 domains in four classes",
        "Wang and Yuan, Proteins 38:165 (2000)",
        (
            BenchmarkFile(
                "1189_dataset.fasta",
                _url(_WANG, "1189 dataset"),
                "1333db9eb2248e8a7e928d632ab1a8d05342190f8a8c537773a078fb8671e7a8",
            ),
        ),
    ),
    "640": Benchmark(
        "640 domains in four classes",
        "Chen, Kurgan and Ruan, Journal of Computational Chemistry 29:1596 (2008)",
        (
            BenchmarkFile(
                "640_dataset.fasta",
                _url(_WANG, "640 dataset"),
                "077376b89d94a12159d5d8b3325c8cec0058047b6646c3af2bd332b3af185efa",
            ),
        ),
    ),
    "dd": Benchmark(
        "311 training and 383 test domains in 27 folds",
        "Ding and Dubchak, Bioinformatics 17:349 (2001); sequences provided by Hong-bin Shen",
        (
            BenchmarkFile(
                "training-sequences.txt",
                _url(_SHEN, "data/f86/training-sequences.txt"),
                "f13e378019d3168fb9698b5880a75cd305d0a1dbe4697b292624e164c9279418",
                "train",
            ),
            BenchmarkFile(
                "test-sequences.txt",
                _url(_SHEN, "data/f86/test-sequences.txt"),
                "2c5677ead0986621a1fb019a6ba11e8fe8dbef110245fd518283e2d67b6c5c18",
                "test",
            ),
        ),
    ),
    "edd": Benchmark(
        "3,416 ASTRAL domains in the 27 folds of dd",
        "after Dong, Zhou and Guan, Bioinformatics 25:2655 (2009); domains from SCOP and ASTRAL",
        (
            BenchmarkFile(
                "EDD.fasta",
                _url(_ASFOLD, "ASFold/data/EDD/EDD.fasta"),
                "74904fa05590d784342698085c9875332300c63771151552b3f4920a6b3ffa9c",
            ),
        ),
    ),
}

# Ding and Dubchak's folds 1 to 27, as SCOP numbers them now. EDD has them in another order.
_DD_FOLDS = (
    *("a.1", "a.3", "a.4", "a.24", "a.26", "a.39"),
    *("b.1", "b.6", "b.121", "b.29", "b.34", "b.40", "b.42", "b.47", "b.60"),
    *("c.1", "c.3", "c.23", "c.2", "c.37", "c.47", "c.55", "c.69", "c.93"),
    *("d.15", "d.58", "g.3"),
)


def parse_benchmark(name: str, file_name: str, data: bytes) -> Iterator[Record]:
    """The members that one file gives a benchmark. The file must have passed its checksum."""
    if name == "dd":
        split = next(file.split for file in BENCHMARKS[name].files if file.name == file_name)
        return _parse_dd(data, split)
    if name == "edd":
        return _parse_edd(data)
    if file_name.endswith(".csv"):
        return _parse_kurgan(data)
    lines = (line if line[:1] == b">" else _whole(line) for line in data.splitlines())
    return parse_fasta(io.BytesIO(b"\n".join(lines)), file_name)


def _whole(text: bytes) -> bytes:
    """An 8 joins the segments of a domain, and is no residue."""
    return text.replace(b"8", b"")


def _parse_kurgan(data: bytes) -> Iterator[Record]:
    rows = (line.partition(b",") for line in data.splitlines())
    table = b"\n".join(name + comma + _whole(rest) for name, comma, rest in rows)
    for record in parse_table(io.BytesIO(table), ""):
        if isinstance(record, Entry) and record.label:
            # FC699's fold column is not SCOP's.
            record = replace(record, label=Label(record.label.class_))
        yield record


def _parse_dd(data: bytes, split: str | None) -> Iterator[Record]:
    text = data.decode()
    sections = list(FOLD_SECTION.finditer(text))[-len(_DD_FOLDS) :]
    starts = [text.count("\n", 0, section.start()) + 1 for section in sections]
    for record in parse_fasta(io.BytesIO(data), ""):
        if isinstance(record, Entry):
            fold = _DD_FOLDS[bisect(starts, int(record.place.split()[1])) - 1]
            record = replace(record, label=Label(fold[0], fold), split=split)
        yield record


def _parse_edd(data: bytes) -> Iterator[Record]:
    for section in FOLD_SECTION.finditer(data.decode()):
        fold, _, name = section[2].split("\t")
        yield NodeName(fold, name.strip())
    seen = set()
    for record in parse_fasta(io.BytesIO(data), ""):
        if not isinstance(record, Entry):
            yield record
        elif record.name not in seen:
            seen.add(record.name)
            yield record
