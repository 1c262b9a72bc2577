"""`bundle` and `rerun`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from foldstore.cli.evaluate import Json
from foldstore.cli.options import Db, connect

app = Typer()


@app.command()
def bundle(
    run: Annotated[str, Argument(metavar="[RUN]", help="A run's number, or last.")] = "last",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="By default run-N.zip.")
    ] = None,
    db: Db = None,
) -> None:
    """Pack a run into one zip of Parquet and JSON files, which `rerun` repeats anywhere.

    \b
    foldstore bundle 3 --output supplement.zip
    """
    path = connect(db).bundle(run, output)
    print(
        f"wrote {path} ({path.stat().st_size / 1e3:,.0f} kB); `foldstore rerun {path}` repeats it"
    )


@app.command()
def rerun(
    run: Annotated[
        str, Argument(metavar="[RUN|FILE]", help="A run's number, last, or a bundle.")
    ] = "last",
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Repeat a run and confirm its predictions. The exit status is 1 if any differs.

    A bundle needs no store, and nothing in it is executed.

    \b
    foldstore rerun 3
    foldstore rerun supplement.zip
    """
    result = connect(db).rerun(run)
    print(json.dumps(result.to_dict(), indent=2) if as_json else result)
    raise Exit(0 if result.confirmed else 1)
