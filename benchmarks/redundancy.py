"""Time `dataset create` beside MMseqs2's search, and let MMseqs2 check the ceiling.

python benchmarks/redundancy.py scope-2.08-40.fa.gz --where "class <= 'd'" --max-identity 25
python benchmarks/redundancy.py scope-2.08-40.fa.gz --group 100000 --families 1000
python benchmarks/redundancy.py scope-2.08-40.fa.gz --recall 5000
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import foldstore
from foldstore.analysis.homology import homology_groups
from foldstore.pipeline.hits import links_among
from foldstore.predictors.aligner import Library
from foldstore.predictors.hits import related
from foldstore.tracks import AMINO_ACIDS

COLUMNS = ["query", "target", "fident", "qcov", "tcov", "evalue"]


@contextmanager
def timed(what):
    """Print the time that the block takes, and add its CPU seconds to the list that is given."""
    seconds, wall, cpu = [], time.monotonic(), sum(os.times()[:4])
    yield seconds
    seconds.append(sum(os.times()[:4]) - cpu)
    print(f"{what}: {time.monotonic() - wall:.0f} s, {seconds[0]:.0f} s of CPU", flush=True)


def search(db, dataset, folder, workers):
    """MMseqs2's hits among a dataset's proteins, at its highest sensitivity."""
    db.export(dataset, output=folder / "set.fasta")
    command = ["mmseqs", "easy-search", "set.fasta", "set.fasta", "hits.tsv", "work", "-a"]
    command += ["-s", "7.5", "-e", "0.001", "--format-output", ",".join(COLUMNS)]
    command += ["--threads", str(workers)]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    hits = pd.read_csv(folder / "hits.tsv", sep="\t", names=COLUMNS)
    assert len(hits), "MMseqs2 found nothing, not even each protein itself"
    return hits[hits["query"] != hits["target"]]


def ceiling(db, folder, options):
    with timed("dataset create") as ours:
        made = db.create_dataset(
            "thin",
            "all",
            where=options.where,
            max_identity=options.max_identity,
            workers=options.workers,
        )
    print(made, flush=True)
    with timed("MMseqs2 on what is kept") as theirs:
        hits = search(db, "thin", folder, options.workers)
    print(f"CPU time of that check over that of dataset create: {theirs[0] / ours[0]:.2f}")
    above = hits[hits["fident"] > options.max_identity / 100]
    for least in (0, 0.5, 0.8):
        long = above[above[["qcov", "tcov"]].max(axis=1) >= least]
        share = len({*long["query"], *long["target"]}) / made.kept
        print(f"with a partner above the ceiling over {least:.0%} of the shorter: {share:.2%}")


def mutate(sequence, most, random):
    """A copy with up to this share of its residues changed, and a gap for every ten changes."""
    share, residues = random.uniform(0, most), np.array(list(sequence))
    changed = random.random(len(residues)) < share
    residues[changed] = random.choice(list(AMINO_ACIDS), changed.sum())
    copy = "".join(residues)
    for _ in range(changed.sum() // 10):
        place, length = random.integers(len(copy)), random.geometric(0.4)
        added = "".join(random.choice(list(AMINO_ACIDS), length)) * random.integers(2)
        copy = copy[:place] + added + copy[place + length * (not added) :]
    return copy


def recall(db, folder, options):
    """How much the seeded search finds of what links a sample of the proteins."""
    sequences = np.random.default_rng(0).permutation(db.members("all")["sequence"].tolist())
    library, found = Library(sequences[: options.recall].tolist()), {}
    for method in ("exhaustive", "seeded"):
        with timed(method):
            hits = library.find(method, np.zeros_like(library.lengths), options.workers)
        found[method] = hits[related(hits)]
    links, seeded = found.values()
    kept = np.isin(links.query << 32 | links.target, seeded.query << 32 | seeded.target)
    groups = homology_groups(library.sequences, seeded)
    clear = (links.identity >= 0.3) & (links.evalue < 1e-7)
    for name, which in (("all", links.evalue >= 0), ("30% identical, below 1e-7", clear)):
        together = (groups[links.query] == groups[links.target])[which].mean()
        print(f"{name}: {which.sum():,}, found {kept[which].mean():.2%}, grouped {together:.2%}")


def grouping(db, folder, options):
    """Group mutated copies of some of the proteins."""
    random = np.random.default_rng(0)
    originals = random.permutation(db.members("all")["sequence"].tolist())[: options.families]
    origins = np.arange(options.group) % len(originals)
    sequences = [mutate(originals[origin], options.changed, random) for origin in origins]
    (folder / "big.fasta").write_text("".join(f">p{n}\n{s}\n" for n, s in enumerate(sequences)))
    db.load(folder / "big.fasta", dataset="big")
    query = """select protein_id from members join proteins using (protein_id)
        where dataset = 'big' order by name[2:]::int"""
    ids = db.sql(query)["protein_id"].to_numpy()
    for run in ("first", "second"):
        with timed(f"{run} grouping of {len(ids):,} proteins"):
            hits = links_among(db.store, ids, options.workers)
            groups = homology_groups(sequences, hits)
    whole = pd.Series(groups).groupby(origins).nunique().eq(1).mean()
    print(f"{len(hits):,} hits, {groups.max() + 1:,} groups, largest {np.bincount(groups).max():,}")
    print(f"originals whose copies are all in one group: {whole:.2%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fasta")
    parser.add_argument("--where")
    parser.add_argument("--max-identity", type=float, default=25)
    parser.add_argument("--group", type=int, help="time the grouping of this many proteins instead")
    parser.add_argument("--families", type=int, help="which are copies of this many originals")
    parser.add_argument("--changed", type=float, default=0.5, help="in up to this share")
    parser.add_argument("--recall", type=int, help="compare the two searches on this many instead")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        db = foldstore.open(Path(name, "store.duckdb"))
        db.load(options.fasta, dataset="all")
        work = grouping if options.group else recall if options.recall else ceiling
        work(db, Path(name), options)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
