"""The command that defines a feature set of the user's own."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from foldstore.cli.options import Dataset, Db, connect

app = typer.Typer()


@app.command()
def define(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The new set, or one to change.")],
    sql: Annotated[
        str | None,
        typer.Option("--sql", metavar="QUERY", help="Gives protein_id and columns of numbers."),
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option("--file", metavar="FILE", help="CSV, TSV, xlsx or Parquet, keyed by name."),
    ] = None,
    dataset: Dataset = None,
    db: Db = None,
) -> None:
    """Define a versioned feature set by a query, or import one from a file.

    A query reads proteins, the per-residue views and other feature sets, but never labels. It is
    run again whenever the set is used, and gets a new version if what it reads has changed. A
    file's rows are matched by name to the proteins of a dataset.

    \b
    foldstore define size --sql "select protein_id, ln(length) as log from proteins"
    foldstore define lab --file embeddings.parquet --dataset mine
    """
    defined = connect(db).define(name, sql, file=file, dataset=dataset)
    for note in defined.notes:
        print(f"note: {note}", file=sys.stderr)
    print(defined)
