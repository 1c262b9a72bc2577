"""`predict` and `train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from foldstore.cli import evaluate as shared
from foldstore.cli.options import Dataset, Db, Format, OutputFormat, Source, Workers, connect
from foldstore.cli.output import print_rows

app = Typer()


@app.command()
def predict(
    files: Annotated[
        list[str] | None,
        Argument(metavar="[FILE]...", help="FASTA, or whatever `load` reads; - is standard input."),
    ] = None,
    dataset: Annotated[
        str | None, Option("--dataset", "-d", metavar="NAME", help="Predict for it, and save.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="One that `train` made; else the shipped one.")
    ] = None,
    domains: Annotated[
        Path | None, Option(metavar="TABLE", help="Columns id and range; gives a row per domain.")
    ] = None,
    format: Format = OutputFormat.TABLE,
    source: Source = None,
    workers: Workers = None,
    db: Db = None,
) -> None:
    """Predict SCOPe's class and fold from sequence, or a trained model's target.

    Files and the shipped model need no store. A record that cannot be read is named, the others
    are predicted, and the exit status is 1.

    \b
    foldstore predict proteins.fasta
    foldstore predict proteins.fasta --domains domains.csv --format csv > folds.csv
    foldstore predict new.fasta pssms/ --model mine
    foldstore predict --dataset screen --model mine
    """
    from foldstore.analysis.prediction import stream_predictions

    result = stream_predictions(
        files or [],
        path=db,
        dataset=dataset,
        model=model,
        domains=domains,
        source=source,
        workers=workers,
    )
    print_rows(result.columns, result.rows, format)
    raise Exit(1 if result.failures else 0)


@app.command()
def train(
    name: Annotated[str, Option("--name", metavar="NAME", help="For `predict --model NAME`.")],
    dataset: Dataset = None,
    target: shared.Target = "class",
    features: shared.Features = None,
    model: shared.Model = None,
    recipe: shared.Recipe = None,
    group: shared.Group = None,
    labels: shared.Labels = None,
    task: shared.Task = None,
    scaling: shared.Scaling = None,
    balance: shared.Balance = False,
    seed: shared.Seed = 0,
    source: Source = None,
    include_test: Annotated[
        bool, Option("--include-test", help="Also train on the dataset's test split.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Take the place of a model of this name.")
    ] = False,
    db: Db = None,
) -> None:
    """Train a model on a dataset's labels or numbers, and keep it under a name.

    It prints no score: `evaluate` with the same options measures how good the model is.

    \b
    foldstore train --dataset 25pdb --recipe pbf --name pbf
    foldstore train --dataset mine --target melting_point --features esm2 --name melting
    """
    trained = connect(db).train(
        dataset,
        target,
        features,
        name=name,
        model=model,
        recipe=recipe,
        group=group,
        labels=labels,
        task=task,
        scaling=scaling,
        balance=balance,
        seed=seed,
        source=source,
        include_test=include_test,
        replace=replace,
    )
    print(trained)
