"""`report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from foldstore.cli.options import Db, connect

app = Typer()


@app.command()
def report(
    runs: Annotated[
        list[str] | None, Argument(metavar="[RUN]...", help="Runs' numbers, or last.")
    ] = None,
    dataset: Annotated[
        str | None, Option("--dataset", "-d", metavar="NAME", help="Else that of the last run.")
    ] = None,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The page to write.")
    ] = Path("report.html"),
    svg: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also write each plot there, as SVG.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="NAME", help="Show only this target; else every run's.")
    ] = None,
    features: Annotated[
        list[str] | None,
        Option("--features", "-f", metavar="SETS", help="Plot these; else the best run's."),
    ] = None,
    db: Db = None,
) -> None:
    """Write one self-contained HTML page on a dataset and its runs, or on chosen runs.

    \b
    foldstore report
    foldstore report --dataset 25pdb --output 25pdb.html
    foldstore report 3 7 --svg figures/
    """
    options = {"dataset": dataset, "output": output, "svg": svg, "target": target}
    print(f"wrote {connect(db).report(runs or [], features=features, **options)}")  # type: ignore[arg-type]
