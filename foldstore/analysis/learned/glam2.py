"""Gapped motifs, found and scored by GLAM2 (Frith et al., PLoS Comput Biol 4:e1000071, 2008)."""

import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from foldstore.errors import FoldstoreError

_MATCH = re.compile(r"^(\d+) .* \+ (\S+)$", re.MULTILINE)
_MATCHES_PER_SEQUENCE = 4


def require_glam2() -> None:
    for program in ("glam2", "glam2scan"):
        if shutil.which(program) is None:
            raise FoldstoreError(
                f"the feature set motifs needs the program {program}, which is not on the PATH; "
                "install GLAM2 (on Debian or Ubuntu: apt install glam2), or leave motifs out"
            )


def find_motifs(sequences: Iterable[str], runs: int, patience: int, seed: int) -> list[str]:
    """The motif of each run, best first, whatever the order and the repeats of the sequences."""
    distinct = sorted(set(sequences))
    options = {"r": runs, "n": patience, "s": seed % 2**31, "z": min(2, len(distinct))}
    with TemporaryDirectory() as folder:
        _write_fasta(Path(folder, "sequences"), enumerate(distinct))
        flags = [f"-{flag}{value}" for flag, value in options.items()]
        output = _run(folder, "glam2", *flags, "p", "sequences")
    return re.split(r"^(?=Score: )", output, flags=re.MULTILINE)[1:]


def scan(motif: str, sequences: Sequence[str]) -> NDArray[np.float64]:
    """The score in bits of the motif's best match in each sequence, or NaN if there is none."""
    scores = np.full(len(sequences), np.nan)
    with TemporaryDirectory() as folder:
        Path(folder, "motif").write_text(motif)
        # glam2scan lists the best matches of the whole file, so some sequences need another round.
        while len(waiting := np.flatnonzero(np.isnan(scores))):
            _write_fasta(Path(folder, "sequences"), ((i, sequences[i]) for i in waiting))
            wanted = f"-n{_MATCHES_PER_SEQUENCE * len(waiting)}"
            matches = _MATCH.findall(_run(folder, "glam2scan", wanted, "p", "motif", "sequences"))
            if not matches:
                break
            for index, score in reversed(matches):
                scores[int(index)] = float(score)
    return scores


def _write_fasta(path: Path, records: Iterable[tuple[int, str]]) -> None:
    path.write_text("".join(f">{index}\n{sequence}\n" for index, sequence in records))


def _run(folder: str, *command: str) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise FoldstoreError(f"{command[0]} failed with status {result.returncode}: {cause}")
    return result.stdout
