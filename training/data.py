"""The training data: SCOPe's domains, chains with DSSP's output, and searches between them."""

import csv
import gzip
import hashlib
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from foldstore.files import replacing
from foldstore.predictors.esm.encoder import Encoder, Encoding
from foldstore.predictors.esm.structure import STATES, PredictedStructure
from foldstore.tracks import Accessibility, Floats, SecondaryStructure, Torsions, maximum_area

UNRESOLVED = -100
_THREE_STATES = str.maketrans("GIBTSP-", "HHECCCC")


@dataclass(frozen=True, eq=False)
class Chain:
    """A chain and its observed structure. What is not known is UNRESOLVED or NaN."""

    sequence: str
    states: np.ndarray
    rsa: Floats
    angles: Floats
    """Shape (2, length): phi and psi in radians."""

    @property
    def has_angles(self) -> bool:
        return not np.isnan(self.angles).all()

    def cut(self, part: str) -> "Chain":
        start = self.sequence.index(part)
        kept = slice(start, start + len(part))
        return Chain(part, self.states[kept], self.rsa[kept], self.angles[:, kept])


@dataclass(frozen=True)
class Alignment:
    query: int
    target: int
    identity: float
    evalue: float
    coverage: float
    """The share of the better covered of the two sequences."""


def read_fasta(path: Path) -> Iterator[tuple[list[str], str]]:
    """Yield the words of each header, and the sequence."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        for record in ("\n" + file.read()).split("\n>")[1:]:
            header, *lines = record.splitlines()
            yield header.split(), "".join(lines).upper()


def read_chains(path: Path) -> list[Chain]:
    """Read a gzipped table: `sequence` with `ss3`, `resolved` or `ss8`, `acc`, `phi`, `psi`."""
    with gzip.open(path, "rt") as file:
        return [_read_chain(row) for row in csv.DictReader(file, delimiter="\t")]


def _read_chain(row: dict[str, str]) -> Chain:
    sequence = row["sequence"]
    letters = row.get("ss3") or row["ss8"].translate(_THREE_STATES)
    states = np.array([STATES.index(letter) for letter in letters])
    if "resolved" in row:
        states[np.array(list(row["resolved"])) != "1"] = UNRESOLVED
    area, phi, psi = (
        np.array(row.get(name, "NA " * len(sequence)).replace("NA", "nan").split(), np.float32)
        for name in ("acc", "phi", "psi")
    )
    rsa = np.minimum(area / maximum_area(sequence), 1)
    return Chain(sequence, states, rsa, np.radians([phi, psi]))


def cache_file(folder: Path, *parts: str, suffix: str = ".npy") -> Path:
    """Where a result that depends only on `parts` is kept, so that a script can resume."""
    folder.mkdir(parents=True, exist_ok=True)
    return folder / (hashlib.sha256(" ".join(parts).encode()).hexdigest()[:20] + suffix)


def search(queries: Sequence[str], targets: Sequence[str], work: Path) -> list[Alignment]:
    """Run MMseqs2 at its highest sensitivity. Each query's hits come best first."""
    table = cache_file(work / "searches", *queries, "against", *targets, suffix=".tsv")
    if not table.exists():
        with TemporaryDirectory() as folder, replacing(table) as draft:
            for name, sequences in (("queries", queries), ("targets", targets)):
                records = (f">{index}\n{sequence}\n" for index, sequence in enumerate(sequences))
                Path(folder, name).write_text("".join(records))
            command = ["mmseqs", "easy-search", "queries", "targets", str(draft), "tmp", "-v", "1"]
            command += ["-s", "7.5", "-e", "10", "-a"]
            command += ["--format-output", "query,target,fident,evalue,qcov,tcov"]
            subprocess.run(command, cwd=folder, check=True)
    rows = np.loadtxt(table, ndmin=2).tolist()
    return [Alignment(int(row[0]), int(row[1]), row[2], row[3], max(row[4:])) for row in rows]


def relatives(queries: Sequence[str], targets: Sequence[str], work: Path) -> list[Alignment]:
    """The hits that are clear homologs, or have 25% identity and are significant or long."""
    return [
        hit
        for hit in search(queries, targets, work)
        if hit.evalue <= 0.001
        or (hit.identity >= 0.25 and (hit.evalue <= 0.01 or hit.coverage >= 0.8))
    ]


def load_states(sequence: str, work: Path) -> np.ndarray:
    """A sequence's states as (layers, length, width), computed once."""
    path = cache_file(work / "states", sequence)
    if not path.exists():
        with replacing(path) as draft:
            np.save(draft, Encoder().states(sequence).astype(np.float16))
    return np.load(path)


def load_encoding(sequence: str, work: Path) -> Encoding:
    """A sequence's encoding, computed once. Empty this cache after training another head."""
    path = cache_file(work / "encodings", sequence)
    if not path.exists():
        save_encoding(next(Encoder().encode([sequence])), path)
    pooled, tracks = np.split(np.load(path), [-6 * len(sequence)])
    *odds, rsa, phi, psi = tracks.reshape(6, -1)
    ss3 = "".join(STATES[state] for state in np.argmax(odds, axis=0))
    ss = SecondaryStructure(ss3, None, *odds)
    return Encoding(pooled, PredictedStructure(ss, Accessibility(rsa), Torsions(phi, psi)))


def save_encoding(encoding: Encoding, path: Path) -> None:
    ss, rsa, torsions = encoding.structure.tracks
    tracks = (ss.p_h, ss.p_e, ss.p_c, rsa.rsa, torsions.phi, torsions.psi)
    with replacing(path) as draft:
        np.save(draft, np.concatenate([encoding.pooled, *tracks]))
