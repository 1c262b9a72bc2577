"""The commands that score models: evaluate and compare."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from foldstore.cli.options import Dataset, Db, Sets, Source, connect

app = typer.Typer()


def _option(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


_MODELS = "ridge (default), svm, rf, boosting, lda, logreg, knn, nb, kstar or mahalanobis"
_RECIPES = "pbf, supersecondary, torsion-lda, pfp-rfsm or best"

Target = Annotated[str, _option("--target", "NAME", "class (default), fold or an attribute.")]
Features = Sets
Model = Annotated[
    str | None, _option("--model", "MODEL", f"{_MODELS}. Parameters follow, as in rf:trees=500.")
]
Recipe = Annotated[str | None, _option("--recipe", "NAME", f"Features and a model: {_RECIPES}.")]
Task = Annotated[
    str | None, _option("--task", "TASK", "classification or regression, where it is unclear.")
]
Group = Annotated[
    list[str] | None,
    _option("--group", "NAME", "Also keep each superfamily, or an attribute's values, together."),
]
Labels = Annotated[str | None, _option("--labels", "A,B", "Use only proteins with these labels.")]
Seed = Annotated[int, _option("--seed", "N", "Of the folds and the model; 0 by default.")]
Scaling = Annotated[
    str | None,
    _option("--scaling", "HOW", "balanced (default: sets weigh alike), standard, range or none."),
]
Balance = Annotated[bool, _option("--balance", None, "Give rare and common labels equal weight.")]
Cv = Annotated[str | None, _option("--cv", "HOW", "grouped (default), kfold, jackknife or split.")]
TestDataset = Annotated[
    str | None, _option("--test-dataset", "NAME", "Train on all of --dataset, and test on this.")
]
Folds = Annotated[
    str | None,
    _option("--folds", "N|ATTRIBUTE", "How many (5; 10 for kfold), or where each protein's is."),
]
Repeats = Annotated[int, _option("--repeats", "N", "Repeat with other folds, and pool the scores.")]
Json = Annotated[bool, _option("--json", None, "Print one JSON object.")]


@app.command()
def evaluate(
    dataset: Dataset = None,
    target: Target = "class",
    features: Features = None,
    model: Model = None,
    recipe: Recipe = None,
    cv: Cv = None,
    test_dataset: TestDataset = None,
    folds: Folds = None,
    repeats: Repeats = 1,
    group: Group = None,
    labels: Labels = None,
    task: Task = None,
    scaling: Scaling = None,
    balance: Balance = False,
    seed: Seed = 0,
    source: Source = None,
    export_folds: Annotated[
        Path | None, _option("--export-folds", "FILE", "Write each protein's fold as CSV.")
    ] = None,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Score a model on proteins that it was not trained on, and store the run.

    By default, related proteins are never on opposite sides.

    \b
    foldstore evaluate --dataset 25pdb --features ss_cbf11,ss_position
    foldstore evaluate --dataset 25pdb --recipe pbf --cv jackknife
    foldstore evaluate --dataset dd --target fold --features esm2 --cv split
    foldstore evaluate --dataset mine --target melting_point --features aac --group organism
    """
    run = connect(db).evaluate(
        dataset,
        target,
        features,
        model=model,
        recipe=recipe,
        cv=cv,
        test_dataset=test_dataset,
        folds=folds,
        repeats=repeats,
        group=group,
        labels=labels,
        task=task,
        scaling=scaling,
        balance=balance,
        seed=seed,
        source=source,
        export_folds=export_folds,
    )
    _show(run, as_json)


@app.command()
def compare(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="Numbers of stored runs.")
    ] = None,
    dataset: Dataset = None,
    target: Target = "class",
    features: Annotated[
        list[str] | None,
        typer.Option("--features", "-f", metavar="SETS", help="One combination; repeat for each."),
    ] = None,
    model: Annotated[
        list[str] | None, _option("--model", "MODEL", f"{_MODELS}; repeat for each.")
    ] = None,
    recipe: Annotated[
        list[str] | None, _option("--recipe", "NAME", f"{_RECIPES}; repeat for each.")
    ] = None,
    leave_one_out: Annotated[
        bool, _option("--leave-one-out", None, "Drop each set of the combination in turn.")
    ] = False,
    search: Annotated[
        bool, _option("--search", None, "Find the best combination; score it on unseen proteins.")
    ] = False,
    metric: Annotated[
        str | None,
        _option("--metric", "NAME", "The score to rank by; accuracy or rmse by default."),
    ] = None,
    level: Annotated[
        float, _option("--level", "P", "The chance of any false alarm; 0.05 by default.")
    ] = 0.05,
    cv: Cv = None,
    test_dataset: TestDataset = None,
    folds: Folds = None,
    repeats: Repeats = 1,
    group: Group = None,
    labels: Labels = None,
    task: Task = None,
    scaling: Scaling = None,
    balance: Balance = False,
    seed: Seed = 0,
    source: Source = None,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Rank feature combinations, models or stored runs on the same folds.

    One combination alone is compared with each of its sets.

    \b
    foldstore compare --dataset 25pdb --features aac --features ss_cbf11 --features aac,ss_cbf11
    foldstore compare --dataset 25pdb --features ss_cbf11 --model ridge,svm,rf
    foldstore compare --dataset 25pdb --features aac,ctdd,ss_cbf11 --leave-one-out
    foldstore compare --dataset 25pdb --features aac,ctdd,ss_cbf11 --search
    foldstore compare 3 7
    """
    comparison = connect(db).compare(
        dataset,
        target,
        features,
        models=model,
        recipes=recipe,
        runs=runs,
        leave_one_out=leave_one_out,
        search=search,
        metric=metric,
        level=level,
        cv=cv,
        test_dataset=test_dataset,
        folds=folds,
        repeats=repeats,
        group=group,
        labels=labels,
        task=task,
        scaling=scaling,
        balance=balance,
        seed=seed,
        source=source,
    )
    _show(comparison, as_json)


def _show(result: Any, as_json: bool) -> None:
    print(json.dumps(result.to_dict(), indent=2) if as_json else result)
