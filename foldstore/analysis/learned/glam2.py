"""Gapped motifs, found and scored by GLAM2 (Frith et al., PLoS Comput Biol 4:e1000071, 2008)."""

import re
import shutil
import subprocess
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from foldstore.errors import FoldstoreError

_ALIGNMENT = re.compile(r"^Score: .*\n\n(.*)\n((?:.+\n)+)", re.MULTILINE)
_MATCH = re.compile(r"^(\d+) .* \+ (\S+)$", re.MULTILINE)
_MATCHES_PER_SEQUENCE = 4


@dataclass(frozen=True)
class Motif:
    """An alignment, from which glam2scan derives its scores."""

    key: str
    """The line that marks the motif's columns."""
    lines: tuple[tuple[str, str], ...]
    """Each aligned sequence, with its line of the alignment."""

    def without(self, sequences: Collection[str]) -> "Motif":
        return Motif(self.key, tuple(each for each in self.lines if each[0] not in sequences))

    def scan(self, sequences: Sequence[str]) -> NDArray[np.float64]:
        """The score in bits of the best match in each sequence, or 0 where none can be had."""
        scores = np.full(len(sequences), np.nan if self.lines else 0.0)
        with TemporaryDirectory() as folder:
            lines = [self.key, *(line for _, line in self.lines), ""]
            Path(folder, "motif").write_text("\n".join(lines))
            # glam2scan lists the best matches of the whole file, so some need another round.
            while len(waiting := np.flatnonzero(np.isnan(scores))):
                _write_fasta(folder, ((index, sequences[index]) for index in waiting.tolist()))
                wanted = f"-n{_MATCHES_PER_SEQUENCE * len(waiting)}"
                matches = _MATCH.findall(_run(folder, "glam2scan", wanted, "p", "motif", "fasta"))
                if not matches:
                    break
                for index, score in reversed(matches):
                    scores[int(index)] = float(score)
        return np.nan_to_num(scores)


def require_glam2() -> None:
    for program in ("glam2", "glam2scan"):
        if shutil.which(program) is None:
            raise FoldstoreError(
                f"the feature set motifs needs the program {program}, which is not on the PATH; "
                "install GLAM2 (on Debian or Ubuntu: apt install glam2)"
            )


@lru_cache(maxsize=256)
def find_motifs(sequences: frozenset[str], runs: int, patience: int, seed: int) -> list[Motif]:
    """The motif of each run, best first."""
    ordered = sorted(sequences)
    options = {"r": runs, "n": patience, "s": seed, "z": min(2, len(ordered))}
    with TemporaryDirectory() as folder:
        _write_fasta(folder, enumerate(ordered))
        flags = [f"-{flag}{value}" for flag, value in options.items()]
        output = _run(folder, "glam2", *flags, "p", "fasta")
    return [
        Motif(key, tuple((ordered[int(line.split()[0])], line) for line in lines.splitlines()))
        for key, lines in _ALIGNMENT.findall(output)
    ]


def _write_fasta(folder: str, records: Iterable[tuple[int, str]]) -> None:
    Path(folder, "fasta").write_text("".join(f">{index}\n{text}\n" for index, text in records))


def _run(folder: str, *command: str) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise FoldstoreError(f"{command[0]} failed with status {result.returncode}: {cause}")
    return result.stdout
