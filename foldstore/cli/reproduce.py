"""The command that runs a published method in full."""

import json
from pathlib import Path
from typing import Annotated

import typer

from foldstore.analysis.recipes import RECIPES
from foldstore.cli.options import Db, Source, connect
from foldstore.text import format_table

app = typer.Typer()


@app.command()
def reproduce(
    paper: Annotated[
        str | None, typer.Argument(metavar="[PAPER]", help=f"One of {', '.join(RECIPES)}.")
    ] = None,
    dataset: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="Only these of the paper's benchmarks; for torsion-lda, the dataset to classify.",
        ),
    ] = None,
    library: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For torsion-lda, the dataset with the structures."),
    ] = None,
    output: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Where the tables and plots go.")
    ] = Path("reproduced"),
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    source: Source = None,
    db: Db = None,
) -> None:
    """Run a published method, and print the paper's figures beside the measured ones.

    Benchmarks are fetched and predictions derived as needed. If an input cannot be had, the rest
    is run, the output says what to load, and the exit status is 1. With no paper, they are listed.

    \b
    foldstore reproduce pbf --dataset 25pdb,fc699
    foldstore reproduce torsion-lda --dataset scope --library structures
    foldstore reproduce best --dataset dd
    """
    if paper is None:
        print(format_table(["paper", "method"], [(n, r.summary) for n, r in RECIPES.items()]))
        return
    report = connect(db).reproduce(paper, dataset, output=output, library=library, source=source)
    print(json.dumps(report.to_dict(), indent=2) if as_json else report)
    if report.missing:
        raise typer.Exit(1)
