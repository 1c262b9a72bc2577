"""The `dataset` commands."""

from typing import Annotated

import typer
from typer import Argument, Option

from foldstore.cli.options import Db, Source, Workers, connect

app = typer.Typer()
dataset = typer.Typer(help="Make a dataset from another.", no_args_is_help=True)
app.add_typer(dataset, name="dataset")


@dataset.command()
def create(
    name: Annotated[str, Argument(metavar="NAME", help="The name of the new dataset.")],
    parent: Annotated[
        str | None,
        Option("--from", metavar="NAME", help="Its parent. Needed if the store has several."),
    ] = None,
    where: Annotated[
        str | None,
        Option(
            metavar="SQL",
            help="A condition on name, sequence, length, split, class, fold, superfamily, family "
            "and attributes.",
        ),
    ] = None,
    max_identity: Annotated[
        float | None,
        Option(metavar="PERCENT", help="Of proteins more identical than this, keep the longest."),
    ] = None,
    min_per_label: Annotated[
        int | None, Option(metavar="N", help="Drop labels that are left with fewer proteins.")
    ] = None,
    target: Annotated[
        str | None,
        Option(
            metavar="LABEL",
            help="The label to count and to balance: class (the default), fold, superfamily, "
            "family or an attribute. Proteins without it are dropped.",
        ),
    ] = None,
    test_fraction: Annotated[
        float | None,
        Option(metavar="SHARE", help="Split off a test set, such as 0.2, parting no homologs."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="The seed of the split.")] = 0,
    source: Source = None,
    workers: Workers = None,
    db: Db = None,
) -> None:
    """Make a dataset from another. The view `dropped` says why each protein was left out.

    \b
    foldstore dataset create four --from scope --where "class <= 'd'" --max-identity 25
    foldstore dataset create folds --from scope --target fold --min-per-label 20 --test-fraction 0.2
    """
    made = connect(db).create_dataset(
        name,
        parent,
        where=where,
        max_identity=max_identity,
        min_per_label=min_per_label,
        target=target,
        test_fraction=test_fraction,
        seed=seed,
        source=source,
        workers=workers,
    )
    print(made)
