"""`status`, `check`, `compact` and `remove`."""

import json
from dataclasses import asdict
from typing import Annotated

from typer import Exit, Option, Typer

from foldstore.cli.options import Db, connect

app = Typer()


@app.command()
def status(
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False, db: Db = None
) -> None:
    """Show the datasets, their coverage by each source, the feature versions and the size."""
    found = connect(db).status()
    print(json.dumps(asdict(found), indent=2) if as_json else found)


@app.command()
def check(db: Db = None) -> None:
    """Read the whole store, and verify it. The exit status is 0 if it is sound."""
    faults = connect(db).check()
    print("\n".join(faults) or "the store is sound")
    raise Exit(1 if faults else 0)


@app.command()
def compact(db: Db = None) -> None:
    """Compress the store's file, and drop its free space. This needs room for a copy."""
    before, after = connect(db).compact()
    print(f"compacted from {before / 1e6:,.1f} MB to {after / 1e6:,.1f} MB")


@app.command()
def remove(
    dataset: Annotated[str | None, Option("--dataset", metavar="NAME")] = None,
    version: Annotated[str | None, Option("--version", metavar="TABLE@N")] = None,
    model: Annotated[str | None, Option("--model", metavar="NAME")] = None,
    db: Db = None,
) -> None:
    """Remove a model, or a dataset or a feature version that no run or model uses.

    A dataset's proteins go with it, except those that another dataset or a feature table has.

    \b
    foldstore remove --dataset trial
    foldstore remove --version aac@1
    """
    connect(db).remove(dataset=dataset, version=version, model=model)
    print(f"removed {dataset or version or model}; `foldstore compact` gives the space back")
