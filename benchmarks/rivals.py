"""Whole jobs beside the programs that users would do them with, start-up and storage included.

A slow peer may be given a share of the input. Its time is then its start-up plus its own timing of
the work, scaled up.
"""

import math
import random
import re
import statistics
import sys
import timeit
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import gemmi
import pandas as pd
from harness import FOLDSTORE, foldstore, measure, show, unpack, write_fasta, write_table

import foldstore as library
from foldstore.features.catalogue import builtin_sets
from foldstore.text import count

PROGRAMS = Path(__file__).with_name("rival_programs.py")
DESCRIPTORS = "AAC,DPC,CKSAAP,CTDC,CTDT,CTDD,CTriad,PAAC,QSOrder,Moran"
JOINED = (["aac", "ctdd", "ss_cbf11"], ["aac", "dpc", "ss_position"])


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
    for size, target in ((1, 2), (1000, 2), (15_000, 10)):
        fasta, some = write_fasta(data, work / "all.fa", size), math.ceil(size * peers.share)
        ours = _load_and_materialize(work / f"descriptors-{size}.duckdb", fasta, DESCRIPTORS)
        sample = write_fasta(data, work / "some.fa", some)
        theirs = peers.scaled(size / some, "ifeature", sample, work, DESCRIPTORS)
        yield f"10 sets of {count(size, 'protein')}", "iFeatureOmega", ours, theirs, target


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
    names = ("astral-domains", "homstrad-backbones", "pdb-entries")
    folders = [unpack(data / f"structures/{name}.tar.xz", work) for name in names]
    for folder in [*folders, _as_mmcif(folders[-1], work / "mmcif-entries")]:
        files = sorted(folder.iterdir())
        for times in sorted({1, math.ceil(900 / len(files))}):
            given = _copy(files, work / f"{folder.name}-{times}", times)
            stores = (work / f"{given.name}-{run}.duckdb" for run in range(3))
            ours = statistics.median(foldstore(store, "load", given).seconds for store in stores)
            scale, sample = (1, given) if peers.share == 1 else (times, folder)
            theirs = peers.scaled(scale, "biotite", sample)
            yield f"{times * len(files):,} of {folder.name}", "Biotite", ours, theirs, 8


def _as_mmcif(entries, folder):
    folder.mkdir()
    for path in entries.iterdir():
        entry = gemmi.read_structure(str(path))
        entry.setup_entities()
        entry.assign_label_seq_id()
        entry.make_mmcif_document().write_file(str(folder / f"{path.stem}.cif"))
    return folder


def _copy(files, folder, times):
    """Copies that are other proteins. ASTRAL's files name themselves in a remark."""
    folder.mkdir()
    for file, copy in product(files, range(times)):
        renamed = re.sub(rb"(SCOP-sid: \S+)", rb"\1-%d" % copy, file.read_bytes(), count=1)
        (folder / f"{file.stem}-{copy}{file.suffix}").write_bytes(renamed)
    return folder


def _frames(data, work, peers):
    db = library.open(work / "frames.duckdb")
    db.load(write_table(data, work / "frames.csv", 100_000))
    for names in JOINED:
        files = [work / f"{name}.parquet" for name in names]
        for name, file in zip(names, files, strict=True):
            db.frame(None, name).to_parquet(file)
        jobs = partial(db.frame, None, names), partial(_join_in_pandas, files)
        assert jobs[0]().equals(jobs[1]())
        ours, theirs = (min(timeit.repeat(job, number=1)) for job in jobs)
        sets = ",".join(names)
        yield f"a frame of {sets}", "Feast", ours, peers.run("feast", work, sets)[1], 3
        yield f"a frame of {sets}", "pandas on Parquet", ours, theirs, 0.5


def _join_in_pandas(files):
    first, *rest = map(pd.read_parquet, files)
    return first.join(rest)


def _start_up(data, work, peers):
    theirs = measure(sys.executable, "-c", "import duckdb", repeats=15).seconds
    yield "--help", "import duckdb", measure(FOLDSTORE, "--help", repeats=15).seconds, theirs, 0.5
    ours = foldstore(work / "descriptors-15000.duckdb", "sql", "select 1", repeats=15).seconds
    yield 'sql "select 1"', "import duckdb", ours, theirs, 1 / 3
