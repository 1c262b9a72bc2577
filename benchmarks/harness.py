"""What the benchmarks of whole commands share: timing a process, and making inputs of any size."""

import gzip
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foldstore.text import format_table

FOLDSTORE = Path(sys.executable).with_name("foldstore")


@dataclass(frozen=True)
class Measure:
    seconds: float
    cpu_seconds: float
    megabytes: int
    """The peak resident memory."""
    output: str


def measure(*command, repeats=1, cwd=None) -> Measure:
    """The quickest of some runs of a process, which must succeed."""
    return min((_measure(command, cwd) for _ in range(repeats)), key=lambda each: each.seconds)


# A child inherits its parent's peak memory, so the command is started from a small process.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, end="")
sys.exit(os.waitstatus_to_exitcode(status))
"""


def _measure(command, cwd):
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    result = subprocess.run(launch, cwd=cwd, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"failed: {' '.join(launch[4:])}\n{result.stderr[-2000:]}")
    output, _, last = result.stdout.rpartition("\n")
    seconds, cpu_seconds, kilobytes = map(float, last.split())
    return Measure(seconds, cpu_seconds, round(kilobytes / 1024), output)


def foldstore(store, *arguments, repeats=1) -> Measure:
    return measure(FOLDSTORE, "--db", store, *arguments, repeats=repeats, cwd=store.parent)


def show(title, columns, rows):
    rows = [[float(f"{c:.3g}") if isinstance(c, float) else c for c in row] for row in rows]
    print(f"\n{title}\n{format_table(columns, rows)}", flush=True)


def unpack(archive: Path, work: Path) -> Path:
    with tarfile.open(archive) as packed:
        packed.extractall(work, filter="data")
    return work / archive.name.split(".")[0]


def proteins(data: Path, number: int, seed: int = 0):
    """Names, sequences, states and classes of distinct proteins with SCOPe's lengths.

    Each is a domain with its residues shuffled, so no two are related. The states are random.
    """
    text = gzip.decompress((data / "scope/scope-2.08-40.fa.gz").read_bytes()).decode()
    records = [record.splitlines() for record in text.split("\n>")]
    domains = [(lines[0].split()[1][0], "".join(lines[1:]).encode()) for lines in records]
    rng = np.random.default_rng(seed)
    kinds = np.where(np.arange(200_000) % 2, rng.choice(list(b"HE"), 200_000), ord("C"))
    states = np.repeat(kinds.astype(np.uint8), rng.integers(2, 12, 200_000)).tobytes().decode()
    for index, chosen in enumerate(rng.integers(len(domains), size=number)):
        label, residues = domains[chosen]
        sequence = rng.permutation(np.frombuffer(residues, np.uint8)).tobytes().decode()
        start = index * 97 % (len(states) - len(sequence))
        yield f"p{seed}_{index}", sequence, states[start : start + len(sequence)], label


def write_table(data: Path, path: Path, number: int, seed: int = 0) -> Path:
    with path.open("w") as file:
        file.write("id,sequence,ss,class\n")
        file.writelines(",".join(row) + "\n" for row in proteins(data, number, seed))
    return path


def write_fasta(data: Path, path: Path, number: int) -> Path:
    with path.open("w") as file:
        file.writelines(f">{name}\n{sequence}\n" for name, sequence, *_ in proteins(data, number))
    return path
