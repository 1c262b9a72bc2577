"""`fetch` and `load`."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from foldstore.cli.options import Db, Workers, connect

app = Typer()


@app.command()
def fetch(
    names: Annotated[list[str], Argument(help="25pdb, fc699, 1189, 640, dd or edd.")],
    db: Db = None,
) -> None:
    """Download published benchmarks. Each becomes a dataset of its name.

    Files are kept in $FOLDSTORE_DATA, else in your cache folder.

    \b
    foldstore fetch 25pdb fc699
    """
    accounts = connect(db).fetch(names)
    for account in accounts:
        print(account)
    raise Exit(1 if any(account.rejects for account in accounts) else 0)


@app.command()
def load(
    paths: Annotated[list[str], Argument(help="Files, folders and archives; - is standard input.")],
    dataset: Annotated[
        str, Option("--dataset", "-d", metavar="NAME", help="The dataset to add to.")
    ] = "default",
    source: Annotated[
        str | None,
        Option(metavar="NAME", help="Else the program or release in the file, else the dataset."),
    ] = None,
    split: Annotated[str | None, Option(metavar="train|test", help="The proteins' split.")] = None,
    replace: Annotated[
        bool, Option("--replace", help="Take values that contradict the stored ones.")
    ] = False,
    strict: Annotated[
        bool, Option("--strict", help="Load nothing if anything is refused.")
    ] = False,
    workers: Workers = None,
    db: Db = None,
) -> None:
    """Load sequences, labels, classifications, structures, predictions and profiles.

    Each file's format is told by its content, and loading it twice changes nothing. A record that
    is bad, or contradicts the store, goes to the view `rejects`; the rest is loaded, and the exit
    status is 1.

    \b
    foldstore load proteins.fasta labels.csv psipred/ pssms.tar.gz --dataset mine
    foldstore load dir.cla.scope.2.08-stable.txt structures/ --dataset domains
    foldstore load held_out.fasta --dataset mine --split test
    """
    account = connect(db).load(
        paths,
        dataset=dataset,
        source=source,
        split=split,
        replace=replace,
        strict=strict,
        workers=workers,
    )
    print(account)
    raise Exit(1 if account.rejects else 0)
