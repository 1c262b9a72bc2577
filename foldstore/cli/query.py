"""`sql` and `export`."""

import shutil
import sys
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Annotated

from typer import Argument, Option, Typer

from foldstore.cli.options import Dataset, Db, Format, OutputFormat, Sets, Source, connect
from foldstore.cli.output import print_rows

app = Typer()


@app.command()
def sql(
    query: Annotated[str, Argument(help="One SELECT statement; - reads it from standard input.")],
    format: Format = OutputFormat.TABLE,
    source: Source = None,
    db: Db = None,
) -> None:
    """Query the store, in DuckDB's SQL. A query can only read.

    The views are proteins, members, labels, attributes, secondary_structure, residues, backbone,
    pssm, hits, rejects, runs, predictions, feature_versions, and features.NAME for each set.
    With --source, they show that source alone, for the kinds of data that it has.

    \b
    foldstore sql "select class, count(*) from members where dataset = '25pdb' group by class"
    foldstore sql "from proteins join features.aac using (protein_id)" --format csv
    """
    from foldstore.store.query import run_query

    text = sys.stdin.read() if query == "-" else query
    # The result is set aside first, so that a slow reader of it does not hold the store.
    with SpooledTemporaryFile(1 << 24, "w+", encoding="utf-8", newline="") as result:
        with run_query(connect(db).store, text, source=source) as cursor:
            columns = [name for name, *_ in cursor.description]
            rows = chain.from_iterable(iter(lambda: cursor.fetchmany(2048), []))
            print_rows(columns, rows, format, result)
        result.seek(0)
        shutil.copyfileobj(result, sys.stdout)


@app.command()
def export(
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="A .parquet, .csv, .npz or .fasta file."),
    ],
    dataset: Dataset = None,
    features: Sets = None,
    source: Source = None,
    missing: Annotated[
        str | None,
        Option(
            "--missing", metavar="KIND", help="Only members that lack this, such as ss or pssm."
        ),
    ] = None,
    db: Db = None,
) -> None:
    """Write a dataset's members with their labels, and their features or else their sequences.

    Features that are missing are materialized first.

    \b
    foldstore export --dataset 25pdb --features aac,ss_cbf11 --output 25pdb.parquet
    foldstore export --dataset mine --missing pssm --output to_search.fasta
    """
    print(connect(db).export(dataset, features, output=output, source=source, missing=missing))
