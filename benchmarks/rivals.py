"""Whole jobs beside the programs that users would do them with, start-up and storage included.

A slow peer may be given a share of the input. Its time is then its start-up plus its own timing of
the work, scaled up.
"""

import random
import shutil
import sys
import timeit
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from harness import FOLDSTORE, foldstore, measure, show, unpack, write_fasta, write_table

import foldstore as library
from foldstore.features.catalogue import builtin_sets

PROGRAMS = Path(__file__).with_name("rival_programs.py")
DESCRIPTORS = "AAC,DPC,CKSAAP,CTDC,CTDT,CTDD,CTriad,PAAC,QSOrder,Moran"
JOINED = "aac,ctdd,ss_cbf11"


@dataclass(frozen=True)
class Peers:
    python: str
    share: float
    """How much of the input the slow ones get."""

    def run(self, *arguments):
        """The seconds of the whole process, and of the work alone."""
        whole = measure(self.python, PROGRAMS, *arguments)
        return whole.seconds, float(whole.output.split()[-1])

    def scaled(self, scale, *arguments):
        whole, work = self.run(*arguments)
        return whole + (scale - 1) * work


def run(data, work, peers):
    jobs = (_descriptors, _profiles, _structures, _frames, _start_up)
    rows = [row for job in jobs for row in job(data, work, peers)]
    columns = ["work", "beside", "foldstore s", "peer s", "speed ratio", "target"]
    show("Beside the peers", columns, [(*row[:4], row[3] / row[2], row[4]) for row in rows])


def _load_and_materialize(store, given, sets):
    return foldstore(store, "load", given).seconds + foldstore(store, "materialize", sets).seconds


def _descriptors(data, work, peers):
    fasta, some = write_fasta(data, work / "all.fa", 15_000), round(15_000 * peers.share)
    ours = _load_and_materialize(work / "descriptors.duckdb", fasta, DESCRIPTORS)
    theirs = peers.scaled(
        15_000 / some, "ifeature", write_fasta(data, work / "some.fa", some), work, DESCRIPTORS
    )
    yield "10 sets of 15,000 proteins", "iFeatureOmega", ours, theirs, 10


def _profiles(data, work, peers):
    files = sorted(unpack(data / "profiles/jpred4-pssms.tar.xz", work).rglob("*.pssm"))
    # pssmpro fails on profiles that are shorter than its windows.
    files = [file for file in files if len(file.read_bytes().splitlines()) > 60][:1000]
    some = random.Random(0).sample(files, max(round(len(files) * peers.share / 10), 3))
    folders = [_copy(files, work / "pssms", 1), _copy(some, work / "some-pssms", 1)]
    sets = builtin_sets().items()
    names = ",".join(name for name, each in sets if "POSSUM" in each.notes)
    ours = _load_and_materialize(work / "profiles.duckdb", folders[0], names)
    sizes = [sum(file.stat().st_size for file in chosen) for chosen in (files, some)]
    theirs = peers.scaled(sizes[0] / sizes[1], "pssmpro", folders[1], work, names)
    yield f"{names.count(',') + 1} sets of {len(files):,} PSSMs", "pssmpro", ours, theirs, 100


def _structures(data, work, peers):
    for name, copies in (("homstrad-backbones", (1, 10)), ("pdb-entries", (1, 25))):
        folder = unpack(data / f"structures/{name}.tar.xz", work)
        whole, reading = peers.run("biotite", folder)
        for times in copies:
            given = _copy(sorted(folder.iterdir()), work / f"{name}-{times}", times)
            ours = foldstore(work / f"{given.name}.duckdb", "load", given).seconds
            files = len(list(given.iterdir()))
            yield f"{files:,} of {name}", "Biotite", ours, whole + (times - 1) * reading, 8


def _copy(files, folder, times):
    folder.mkdir()
    for file in files:
        for copy in range(times):
            shutil.copy(file, folder / f"{file.stem}-{copy}{file.suffix}")
    return folder


def _frames(data, work, peers):
    db = library.open(work / "frames.duckdb")
    db.load(write_table(data, work / "frames.csv", 100_000))
    names = JOINED.split(",")
    for name in names:
        db.frame(None, name).to_parquet(work / f"{name}.parquet")

    def in_pandas():
        first, *rest = (pd.read_parquet(work / f"{name}.parquet") for name in names)
        return first.join(rest)

    assert in_pandas().equals(db.frame(None, JOINED))
    ours, theirs = (
        min(timeit.repeat(f, number=1)) for f in (lambda: db.frame(None, JOINED), in_pandas)
    )
    what = "a frame of 3 sets, 100,000 rows"
    yield what, "Feast", ours, peers.run("feast", work, JOINED)[1], 3
    yield what, "pandas on Parquet", ours, theirs, 0.5


def _start_up(data, work, peers):
    theirs = measure(sys.executable, "-c", "import duckdb", repeats=15).seconds
    yield "--help", "import duckdb", measure(FOLDSTORE, "--help", repeats=15).seconds, theirs, 0.5
    ours = foldstore(work / "descriptors.duckdb", "sql", "select 1", repeats=15).seconds
    yield 'sql "select 1"', "import duckdb", ours, theirs, 1 / 3
