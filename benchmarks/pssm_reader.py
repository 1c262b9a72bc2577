"""Time the reading of PSSM files against pssmpro's reader, and check that the values agree.

    python benchmarks/pssm_reader.py DATA --peers PYTHON

DATA holds profiles/jpred4-pssms.tar.xz. PYTHON is an interpreter that has the packages of
peers.txt. Times are CPU time, the best of five passes, from a folder of files to arrays in memory.
foldstore's time includes telling each file's format and checking every cell; pssmpro's reader
leaves the cells as text. The exit status is 1 if values disagree or the ratio is under 5.
"""

import argparse
import json
import subprocess
import sys
import tarfile
import tempfile
import time
import timeit
from pathlib import Path

from foldstore.loaders.containers import walk_files
from foldstore.loaders.formats import parse_file

TARGET = 5
PEER = """
import json, pathlib, sys, time, timeit
from pssmpro.features import read_pssm_matrix

def read():
    return [read_pssm_matrix(path) for path in sorted(pathlib.Path(sys.argv[1]).rglob("*.pssm"))]

seconds = min(timeit.repeat(read, timer=time.process_time, number=1, repeat=5))
print(json.dumps([seconds, [int(matrix[:, 1:].astype(int).sum()) for matrix in read()]]))
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", required=True)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(arguments.data / "profiles/jpred4-pssms.tar.xz") as archive:
            archive.extractall(folder, filter="data")

        def read():
            return [entry.tracks[0] for file in walk_files([folder]) for entry in parse_file(file)]

        ours = min(timeit.repeat(read, timer=time.process_time, number=1, repeat=5))
        sums = [int(pssm.scores.sum() + pssm.percents.sum()) for pssm in read()]
        output = subprocess.check_output([arguments.peers, "-c", PEER, folder], text=True)
    theirs, their_sums = json.loads(output.splitlines()[-1])
    agree = sums == their_sums
    print(
        f"{len(sums):,} PSSMs: foldstore {ours:.3f} s, pssmpro {theirs:.3f} s, "
        f"{theirs / ours:.1f}x; the sums of their cells {'agree' if agree else 'DIFFER'}"
    )
    return int(not agree or theirs < TARGET * ours)


if __name__ == "__main__":
    sys.exit(main())
