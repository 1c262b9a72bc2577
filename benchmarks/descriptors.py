"""Compare every descriptor with the peers that have it: the values, and the time to compute them.

    python benchmarks/descriptors.py DATA --peers PYTHON

DATA holds scope/scope-2.08-40.fa.gz and profiles/jpred4-pssms.tar.xz. PYTHON is an interpreter
that has the packages of peers.txt. Times are CPU time on one thread, from parsed input to values in
memory. The exit status is 1 if values disagree or a set misses its speed target.
"""

import argparse
import gzip
import json
import os
import random
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from foldstore.batch import Batch
from foldstore.features.catalogue import builtin_sets
from foldstore.features.contract import FeatureSet
from foldstore.features.labels import BLAST_ORDER
from foldstore.tracks import AMINO_ACIDS, Pssm

TOLERANCE = 1e-4
NEAR_ZERO = 1e-8
"""Differences are relative to the peer's value, or to this if that is smaller."""

BATCH = 2_000
PLAIN_COMPOSITION = {"aac", "gaac", "distancepair"}


@dataclass(frozen=True)
class Result:
    """What one peer did for one set."""

    spec: str
    peer: str
    timed: int
    seconds_per_residue: float
    values: np.ndarray | None


def read_sequences(data: Path, count: int) -> list[str]:
    text = gzip.decompress((data / "scope/scope-2.08-40.fa.gz").read_bytes()).decode()
    sequences = ["".join(record.splitlines()[1:]) for record in text.split("\n>")]
    return random.Random(0).sample(sequences, count)


def extract_pssms(data: Path, folder: Path) -> tuple[list[str], Batch]:
    """Write out the PSSMs that pssmpro can take: of 50 residues or more, all of them standard."""
    names, sequences, tracks = [], [], []
    order = [BLAST_ORDER.index(residue) for residue in AMINO_ACIDS]
    with tarfile.open(data / "profiles/jpred4-pssms.tar.xz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            text = archive.extractfile(member).read().decode()
            rows = [words for words in map(str.split, text.splitlines()) if len(words) == 44]
            sequence = "".join(row[1] for row in rows)
            if len(sequence) >= 50 and set(sequence) <= set(AMINO_ACIDS):
                halves = np.array([row[2:42] for row in rows], np.int8).reshape(-1, 2, 20)
                names.append(f"{len(names)}.pssm")
                (folder / names[-1]).write_text(text)
                sequences.append(sequence)
                tracks.append(Pssm(*(halves[:, half].take(order, axis=1) for half in (0, 1))))
    return names, Batch.of(sequences, tracks)


def run_peers(python: str, folder: Path, job: dict[str, object]) -> list[Result]:
    (folder / "job.json").write_text(json.dumps(job))
    subprocess.run(
        [python, "-W", "ignore", Path(__file__).with_name("descriptor_peers.py"), folder],
        env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    results = []
    for index, row in enumerate(json.loads((folder / "results.json").read_text())):
        path = folder / f"{index}.npy"
        results.append(Result(*row, np.load(path) if path.exists() else None))
    return results


def resolve(spec: str) -> FeatureSet:
    name, *settings = spec.split(":")
    return builtin_sets()[name].configure(**dict(each.split("=") for each in settings))


def as_the_peer_has_it(features: FeatureSet, batch: Batch) -> np.ndarray:
    """Our values, with the departures of docs/peers.md undone."""
    values = features.compute(batch).values.astype(float)
    if features.name in ("pssm_ac", "pssm_cc"):
        return values / batch.lengths[:, None]
    if features.name == "protparam":
        point = features.columns.index("isoelectric_point")
        values[:, point] = values[:, point].clip(4.05, 12)
        return np.delete(values, features.columns.index("aliphatic_index"), axis=1)
    return values


def difference(features: FeatureSet, batch: Batch, theirs: np.ndarray) -> float:
    """The greatest relative difference. Values that are not finite must be in the same places."""
    ours = as_the_peer_has_it(features, batch.select(range(len(theirs))))
    finite = np.isfinite(theirs)
    if not np.array_equal(np.isfinite(ours), finite):
        return np.inf
    ours, theirs = ours[finite], theirs[finite]
    return np.max(np.abs(ours - theirs) / np.maximum(np.abs(theirs), NEAR_ZERO))


def seconds_per_residue(features: FeatureSet, proteins: Batch) -> float:
    """The best of three runs, each on new batches, so that encoding the residues is included."""
    chunks = np.array_split(np.arange(len(proteins)), -(-len(proteins) // BATCH))
    times = []
    for _ in range(3):
        batches = [proteins.select(chunk) for chunk in chunks]
        start = time.process_time()
        for batch in batches:
            features.compute(Batch(batch.sequences, batch.tracks))
        times.append(time.process_time() - start)
    return min(times) / proteins.offsets[-1]


def report(results: list[Result], sequences: Batch, profiles: Batch) -> bool:
    """Print a row for each set, and say whether all of them passed."""
    print("| set | compared with | difference | fastest peer | timed on | ours, µs | ratio | |")
    print("|---|---|---|---|---|---|---|---|")
    passed = True
    for spec in dict.fromkeys(result.spec for result in results):
        features, peers = resolve(spec), [each for each in results if each.spec == spec]
        proteins = profiles if features.inputs else sequences
        compared = [each for each in peers if each.values is not None]
        worst = max(difference(features, proteins, each.values) for each in compared)
        fastest = min(peers, key=lambda each: each.seconds_per_residue)
        ours = seconds_per_residue(features, proteins)
        ratio = fastest.seconds_per_residue / ours
        target = 100 if features.inputs else 3 if spec in PLAIN_COMPOSITION else 10
        faults = ["DISAGREES"] * int(worst > TOLERANCE) + ["SLOW"] * int(ratio < target)
        passed &= not faults
        print(
            f"| `{spec}` | {', '.join(each.peer for each in compared)} | {worst:.0e} "
            f"| {fastest.peer} | {fastest.timed:,} | {ours * proteins.lengths.mean() * 1e6:.1f} "
            f"| {ratio:,.0f}x | {' '.join(faults)} |"
        )
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("data", type=Path)
    add("--peers", required=True, metavar="PYTHON")
    add("--checked", type=int, default=200, help="proteins whose values are compared (200)")
    add("--proteins", type=int, default=10_000, help="sequences that are timed (10,000)")
    add(
        "--seconds", type=float, default=3, help="time a slow peer on what it does in this long (3)"
    )
    add("--sets", default=".*", help="a regular expression for the names of the sets (all)")
    options = parser.parse_args()

    sequences = read_sequences(options.data, options.proteins)
    with tempfile.TemporaryDirectory() as temporary, threadpool_limits(1):
        pssms, profiles = extract_pssms(options.data, Path(temporary))
        job = {name: getattr(options, name) for name in ("checked", "seconds", "sets")}
        job |= {"sequences": sequences, "pssms": pssms}
        results = run_peers(options.peers, Path(temporary), job)
        return 0 if report(results, Batch(sequences), profiles) else 1


if __name__ == "__main__":
    sys.exit(main())
