"""Every command and its Python method, on stores of several sizes."""

import os
import shlex
import sys

from harness import foldstore, measure, show, unpack, write_fasta, write_table

SETS = "aac,ctdd,ss_cbf11"
# The most proteins that a step is timed on.
ALL, ALIGNED, EMBEDDED = 10**9, 15_000, 100
JOIN = "select class, avg(aac_a) from members join features.aac using (protein_id) group by 1"
OWN = "select protein_id, aac_k + aac_r as basic from features.aac"

# The least and most proteins, the command, and the method.
STEPS = [
    (1, ALL, "load in.csv -d d", "load('in.csv', dataset='d')"),
    (1, ALL, "features", "features()"),
    (1, ALL, f"materialize {SETS}", f"materialize('{SETS}')"),
    (1, ALL, f"define own --sql '{OWN}'", f"define('own', '{OWN}')"),
    (1, ALL, f"sql '{JOIN}'", f"sql('{JOIN}')"),
    (1, ALL, f"export -f {SETS} -o x.parquet", f"export('d', '{SETS}', output='x.parquet')"),
    (1, ALL, None, f"frame('d', '{SETS}')"),
    (1, ALIGNED, "derive hits", "derive('hits')"),
    (100, ALIGNED, "evaluate -f aac,ss_cbf11", "evaluate('d', 'class', 'aac,ss_cbf11')"),
    (100, ALIGNED, "compare -f aac -f ss_cbf11", "compare('d', 'class', ['aac', 'ss_cbf11'])"),
    (100, ALIGNED, "report 1", "report(1)"),
    (100, ALIGNED, "bundle 1 -o x.zip", "bundle(1, 'x.zip')"),
    (100, ALIGNED, "rerun 1", "rerun(1)"),
    (100, ALL, "train -f aac --name m", "train(features='aac', name='m')"),
    (100, ALL, "predict -d d --model m --format csv", "predict(dataset='d', model='m')"),
    (1, ALL, "dataset create e --from d --where 'length > 5'",
        "create_dataset('e', 'd', where='length > 5')"),
    (1, ALL, "status", "status()"),
    (1, ALL, "check", "check()"),
    (1, ALL, "remove --dataset e", "remove(dataset='e')"),
    (1, ALL, "compact", "compact()"),
    (1, EMBEDDED, "derive ss -d d", "derive('ss', 'd')"),
    (1, EMBEDDED, "predict in.fa", "predict('in.fa')"),
]  # fmt: skip

# The steps whose input has a size of its own.
FIXED = [
    ("demo", None),
    ("fetch fc699", "fetch('fc699')"),
    ("reproduce pbf --dataset fc699", "reproduce('pbf', 'fc699')"),
    ("load homstrad-backbones -d h", "load('homstrad-backbones', dataset='h')"),
    ("derive dssp -d h", "derive('dssp', 'h')"),
    ("load ten.fa -d ten", "load('ten.fa', dataset='ten')"),
    ("derive pssm -d ten --database blast.fa", "derive('pssm', 'ten', database='blast.fa')"),
]

# A notebook has pandas and scikit-learn imported already.
METHOD = """
import time, pandas, sklearn.base, foldstore
db = foldstore.open("python.duckdb")
start = time.perf_counter()
db.{}
print(time.perf_counter() - start)
"""


def run(data, work, sizes, methods=True):
    for size in sizes:
        folder = work / f"commands-{size}"
        folder.mkdir()
        write_table(data, folder / "in.csv", size)
        write_fasta(data, folder / "in.fa", min(size, EMBEDDED))
        steps = [step for least, most, *step in STEPS if least <= size <= most]
        _show(f"{size:,} proteins", folder, steps, methods)
    os.environ["FOLDSTORE_DATA"] = str(data / "benchmarks")
    unpack(data / "structures/homstrad-backbones.tar.xz", work)
    library = write_fasta(data, work / "blast.fa", 10_000)
    (work / "ten.fa").write_text("".join(library.read_text().splitlines(keepends=True)[:20]))
    measure("makeblastdb", "-dbtype", "prot", "-in", library)
    _show("Inputs of their own", work, FIXED, methods)


def _show(title, folder, steps, methods):
    rows = []
    for command, method in steps:
        row = [(command or method)[:40], None, None, None, None]
        if command:
            ours = foldstore(folder / "command.duckdb", *shlex.split(command))
            row[1:3] = ours.seconds, ours.megabytes
        if method and methods:
            ours = measure(sys.executable, "-c", METHOD.format(method), cwd=folder)
            row[3:] = float(ours.output.split()[-1]), ours.megabytes
        rows.append(row)
    show(title, ["step", "command s", "peak MB", "Python s", "peak MB"], rows)
