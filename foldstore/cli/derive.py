"""`derive`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option, Typer

from foldstore.cli.options import Dataset, Db, Scheduler, Source, Workers, connect
from foldstore.text import count

app = Typer()
derive = Typer(no_args_is_help=True, help="Derive what a dataset lacks. Each of these resumes.")
app.add_typer(derive, name="derive")

Name = Annotated[str, Option("--name", metavar="SOURCE", help="The source to store it as.")]
Replace = Annotated[bool, Option("--replace", help="Renew what was derived with other settings.")]


def _derive(db: Path | None, what: str, dataset: str | None, **options: Any) -> None:
    account = connect(db).derive(what, dataset, **options)
    if isinstance(account, int):
        print(f"{count(account, 'pair')} of similar proteins, in the view `hits`")
    else:
        print(account)
        raise Exit(1 if account.proteins and not account.covered else 0)


@derive.command()
def ss(
    dataset: Dataset = None, workers: Workers = None, scheduler: Scheduler = None, db: Db = None
) -> None:
    """Predict secondary structure, accessibility and torsions with ESM-2 (source esm2).

    The same pass stores the feature set esm2. The first use downloads the model.

    \b
    foldstore derive ss --dataset mine
    """
    _derive(db, "ss", dataset, workers=workers, scheduler=scheduler)


@derive.command()
def dssp(
    dataset: Dataset = None,
    source: Source = None,
    name: Name = "dssp",
    replace: Replace = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    db: Db = None,
) -> None:
    """Assign secondary structure from coordinates, as DSSP does (source dssp).

    \b
    foldstore derive dssp --dataset domains
    """
    _derive(
        db,
        "dssp",
        dataset,
        source=source,
        name=name,
        replace=replace,
        workers=workers,
        scheduler=scheduler,
    )


@derive.command()
def pssm(
    database: Annotated[str, Option(metavar="DB", help="A protein database of makeblastdb.")],
    dataset: Dataset = None,
    iterations: Annotated[int, Option(metavar="N", help="The most rounds of search.")] = 3,
    evalue: Annotated[float, Option(help="The threshold for a hit to be included.")] = 0.001,
    name: Name = "psiblast",
    replace: Replace = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    db: Db = None,
) -> None:
    """Search a database with your psiblast, and store the profiles (source psiblast).

    \b
    foldstore derive pssm --dataset mine --database uniref90
    """
    search = {"database": database, "iterations": iterations, "evalue": evalue, "name": name}
    _derive(db, "pssm", dataset, **search, replace=replace, workers=workers, scheduler=scheduler)


@derive.command()
def hits(
    dataset: Dataset = None, workers: Workers = None, scheduler: Scheduler = None, db: Db = None
) -> None:
    """Align all of a dataset's proteins against each other, into the view hits.

    \b
    foldstore derive hits --dataset mine
    """
    _derive(db, "hits", dataset, workers=workers, scheduler=scheduler)
