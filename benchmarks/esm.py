"""Compare the encoder with transformers, and measure the time and memory of `foldstore predict`.

    python benchmarks/esm.py DATA --peers PYTHON

DATA holds scope/scope-2.08-40.fa.gz. PYTHON is an interpreter that has torch and transformers.
The exit status is 1 if a target is missed. Streaming 2,000 domains takes about 8 CPU minutes.
"""

import argparse
import gzip
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import foldstore, measure

from foldstore.predictors.esm.checkpoint import DEFAULT_SIZE
from foldstore.predictors.esm.encoder import Encoder
from foldstore.predictors.esm.sizes import SIZES


def read_sequences(data: Path) -> list[str]:
    text = gzip.decompress((data / "scope/scope-2.08-40.fa.gz").read_bytes()).decode()
    sequences = ["".join(record.splitlines()[1:]) for record in text.split("\n>")]
    return random.Random(0).sample(sequences, len(sequences))


def write_fasta(sequences: list[str], folder: Path) -> Path:
    fasta = folder / "proteins.fasta"
    fasta.write_text("".join(f">p{index}\n{each}\n" for index, each in enumerate(sequences)))
    return fasta


def compare(sequences: list[str], peers: str, threads: int, folder: Path) -> bool:
    """The encoder's time includes the structure head, which the peer does not have."""
    listing, output = folder / "sequences.txt", folder / "peer.npz"
    listing.write_text("\n".join(sequences))
    command = [peers, Path(__file__).with_name("esm_peer.py"), listing, output, threads]
    peer = measure(*command, *SIZES[DEFAULT_SIZE].layers).seconds
    store, fasta = folder / "timed.duckdb", write_fasta(sequences, folder)
    stored = sum(foldstore(store, *c).seconds for c in (["load", fasta], ["materialize", "esm2"]))
    print(f"load and materialize: {stored:.1f} s, against {peer:.1f} s: {peer / stored:.1f}x")
    with np.load(output) as arrays:
        theirs, their_seconds = arrays["pooled"], arrays["seconds"]

    list(Encoder().encode(["MKV" * 10] * threads, threads))
    cpu, wall = time.process_time(), time.perf_counter()
    ours = np.array([encoding.pooled for encoding in Encoder().encode(sequences, threads)])
    seconds = np.array([time.process_time() - cpu, time.perf_counter() - wall])

    norms = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    cosines, ratios = np.vecdot(ours, theirs) / norms, their_seconds / seconds
    print(f"cosine to transformers: least {cosines.min():.4f}, mean {cosines.mean():.4f}")
    print(f"{sum(map(len, sequences)) / seconds[0]:.0f} residues per CPU second")
    print(f"speed over transformers: {ratios[0]:.1f}x by CPU time, {ratios[1]:.1f}x by the clock")
    return cosines.min() >= 0.998 and min(ratios[0], peer / stored) >= 2


def predict(sequences: list[str], folder: Path) -> tuple[float, float]:
    """Run the command, and return its seconds by the clock and its peak memory in MB."""
    fasta = write_fasta(sequences, folder)
    command = [sys.executable, "-m", "foldstore", "predict", str(fasta), "--format", "csv"]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        rows = sum(1 for _ in process.stdout) - 1
        _, status, usage = os.wait4(process.pid, 0)
    if status or rows != len(sequences):
        sys.exit(f"predict gave {rows} rows for {len(sequences)} proteins")
    seconds = time.perf_counter() - start
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"predict, {rows} rows: {seconds:.1f} s, {cpu:.1f} s of CPU, {megabytes:.0f} MB")
    return seconds, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", required=True, metavar="PYTHON")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--compared", type=int, default=40, help="domains given to transformers")
    parser.add_argument("--streamed", type=int, default=2000, help="domains given to predict")
    arguments = parser.parse_args()
    sequences = read_sequences(arguments.data)
    # In a process of its own: a child's peak memory starts from its parent's size.
    build = "from foldstore.predictors.esm.encoder import Encoder; Encoder().fingerprint()"
    subprocess.run([sys.executable, "-c", build], check=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        one = [next(sequence for sequence in sequences if len(sequence) == 200)]
        quick = min(predict(one, folder)[0] for _ in range(3)) < 3
        # The longest comes first in both files, since it sets the size of the working arrays.
        streamed = sequences[: arguments.streamed]
        streamed.insert(0, streamed.pop(streamed.index(max(streamed, key=len))))
        _, small = predict(streamed[: len(streamed) // 5], folder)
        _, large = predict(streamed, folder)
        agrees = compare(
            sequences[: arguments.compared], arguments.peers, arguments.threads, folder
        )
    sys.exit(not (quick and large < min(2000, 1.25 * small) and agrees))


if __name__ == "__main__":
    main()
