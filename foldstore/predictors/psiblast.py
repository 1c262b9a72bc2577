"""Profiles from the user's own PSI-BLAST and database."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from glob import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from foldstore.errors import FoldstoreError, UsageError

MOST_ITERATIONS = 100

_DATABASE_FILE = re.compile(r"(\.\d{2,3})?\.p(al|in|hr|sq|db)$")
_SIZE = re.compile(r"[\d,]+ sequences; [\d,]+ total residues")
_INSTALL = "install BLAST+ (ncbi-blast+ in Debian, blast in Bioconda) and put it on the PATH"
_QUERY_REFUSED = 3
"""The exit status of BLAST+ when its engine cannot use a query, such as one that is all X."""


@dataclass(frozen=True)
class Psiblast:
    """A search that is ready to run."""

    database: str
    options: tuple[str, ...]
    description: str
    """The program's version, the database and its size, and the settings."""

    @classmethod
    def prepare(
        cls, database: str | os.PathLike[str], iterations: int = 3, evalue: float = 0.001
    ) -> Self:
        """Check the settings, the program and the database."""
        if not 1 <= iterations <= MOST_ITERATIONS:
            raise UsageError(f"iterations must be from 1 to {MOST_ITERATIONS}, not {iterations}")
        if not 0 < evalue < float("inf"):
            raise UsageError(f"evalue must be a number above 0, not {evalue}")
        # With hits reported that are too weak to include, psiblast would write plain BLOSUM62 as
        # though it were a profile. So the two thresholds are one.
        options = ["-num_iterations", str(iterations)]
        options += ["-evalue", f"{evalue:g}", "-inclusion_ethresh", f"{evalue:g}"]
        if iterations == 1:
            options.append("-save_pssm_after_last_round")
        version = _run("psiblast", "-version").stdout.partition("\n")[0].replace(":", "").strip()
        path = _locate(os.fspath(database))
        description = f"{version}, database {path} ({_measure(path)}), {' '.join(options)}"
        return cls(path, tuple(options), description)

    def search(self, sequence: str) -> bytes | str:
        """The ASCII PSSM of the last iteration that ran, or the reason why there is none."""
        with TemporaryDirectory(prefix="foldstore-") as folder:
            profile = Path(folder, "query.pssm")
            result = _run(
                "psiblast",
                *("-db", _quoted(self.database), *self.options),
                *("-outfmt", "6", "-out", os.devnull, "-out_ascii_pssm", str(profile)),
                text=f">query\n{sequence}\n",
            )
            if result.returncode == _QUERY_REFUSED:
                return f"psiblast refused it: {_complaint(result)}"
            if result.returncode:
                raise FoldstoreError(f"psiblast failed: {_complaint(result)}")
            written = profile.read_bytes() if profile.exists() else b""
        return written or "psiblast found no hits"


def _locate(database: str) -> str:
    """The full path of a database or of one of its files. BLAST looks up other names in BLASTDB."""
    path = Path(_DATABASE_FILE.sub("", database)).expanduser().absolute()
    if any(_DATABASE_FILE.search(file.name) for file in path.parent.glob(f"{escape(path.name)}.*")):
        return os.path.normpath(path)
    if path.is_file():
        raise FoldstoreError(
            f"{database} is a file, and no BLAST database; if it is FASTA, first run: "
            f"makeblastdb -dbtype prot -in {database}"
        )
    return database


def _measure(database: str) -> str:
    result = _run("blastdbcmd", "-db", _quoted(database), "-dbtype", "prot", "-info")
    size = _SIZE.search(result.stdout)
    if size is None:
        raise FoldstoreError(
            f"cannot open the protein database {database} ({_complaint(result)}); "
            "give the path that makeblastdb wrote, without a suffix"
        )
    return size[0]


def _quoted(database: str) -> str:
    """BLAST takes a name with spaces for a list of databases."""
    return f'"{database}"' if " " in database else database


def _run(program: str, *arguments: str, text: str = "") -> subprocess.CompletedProcess[str]:
    path = shutil.which(program)
    if path is None:
        raise FoldstoreError(f"the program {program} was not found; {_INSTALL}")
    # BLAST+ reports each run to NCBI unless told not to.
    environment = {"BLAST_USAGE_REPORT": "false", **os.environ}
    try:
        return subprocess.run(
            [path, *arguments], input=text, capture_output=True, errors="replace", env=environment
        )
    except OSError as error:
        raise FoldstoreError(f"cannot run {path}: {error.strerror}; {_INSTALL}") from None


def _complaint(result: subprocess.CompletedProcess[str]) -> str:
    lines = [line for line in result.stderr.splitlines() if not line.startswith("Warning")]
    return " ".join(" ".join(lines).split())[:300] or f"exit status {result.returncode}"
