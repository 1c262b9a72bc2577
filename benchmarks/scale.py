"""How time and memory grow with the number of proteins, and how a cluster shares the work."""

import os
import time

from harness import foldstore, show, write_fasta, write_table

import foldstore as library
from foldstore.features.catalogue import builtin_sets

SETS = ",".join(["aac", "ctdd", *(name for name in builtin_sets() if name.startswith("ss_"))])
SOURCE = ("--source", "random")


def run(data, work, largest):
    sizes = (largest // 10, largest)
    small, large = (_time_store(data, work, size) for size in sizes)
    rows = [
        (
            step,
            small[step].seconds,
            each.seconds,
            each.seconds / small[step].seconds,
            each.megabytes,
        )
        for step, each in large.items()
    ]
    columns = ["step", *(f"{size:,} s" for size in sizes), "ratio", "peak MB"]
    show("Ten times the proteins", columns, rows)
    more = write_table(data, work / "more.csv", 100, seed=2)
    rows = []
    for name, store in (("empty", "empty.duckdb"), (f"{largest:,}", f"{largest}.duckdb")):
        commands = (["load", more, *SOURCE], ["materialize", SETS])
        rows.append([name, *(foldstore(work / store, *c, "-d", "d").seconds for c in commands)])
    show("Adding 100 proteins", ["store", "load s", "materialize s"], rows)
    scored = foldstore(work / f"{sizes[0]}.duckdb", "evaluate", "-d", "d", "-f", "aac,ss_cbf11")
    row = (scored.seconds, scored.megabytes)
    show(f"Grouping and evaluating {sizes[0]:,} proteins", ["s", "peak MB"], [row])


def _time_store(data, work, size):
    store, table = work / f"{size}.duckdb", write_table(data, work / "scale.csv", size)
    training = write_table(data, work / "training.csv", 500, seed=1)
    foldstore(store, "load", training, "-d", "training", *SOURCE)
    foldstore(store, "train", "--features", "aac,ss_cbf11", "--model", "lda", "--name", "m")
    commands = {
        "load": ["load", table, *SOURCE],
        "materialize": ["materialize", SETS],
        "export": ["export", "--features", SETS, "--output", work / "scale.parquet"],
        "predict": ["predict", "--model", "m", "--format", "csv"],
    }
    return {step: foldstore(store, *each, "-d", "d") for step, each in commands.items()}


def run_cluster(data, work, proteins=150):
    from distributed import Client, LocalCluster

    fasta, seconds = write_fasta(data, work / "cluster.fa", proteins), []
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    for workers in (1, 2):
        db = library.open(work / f"cluster-{workers}.duckdb")
        db.load(fasta, dataset="timed")
        db.load(write_table(data, work / "warm.csv", 8, seed=3), dataset="warm")
        options = {"n_workers": workers, "threads_per_worker": 1, **loopback}
        with LocalCluster(**options, scheduler_kwargs={"dashboard": False}) as cluster:
            with Client(cluster) as client:
                for core, pid in zip(
                    os.sched_getaffinity(0), client.run(os.getpid).values(), strict=False
                ):
                    for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
                        os.sched_setaffinity(int(thread), {core})
            db.materialize("warm", "esm2", scheduler=cluster.scheduler_address)
            start = time.perf_counter()
            db.materialize("timed", "esm2", scheduler=cluster.scheduler_address)
            seconds.append(time.perf_counter() - start)
    row = (*seconds, seconds[0] / seconds[1])
    show(f"Embedding {proteins} proteins on Dask", ["1 worker s", "2 workers s", "ratio"], [row])
