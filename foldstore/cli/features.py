"""`features` and `materialize`."""

from textwrap import fill, shorten
from typing import Annotated

from typer import Argument, Typer

from foldstore.cli.options import (
    Dataset,
    Db,
    Format,
    OutputFormat,
    Scheduler,
    Source,
    Workers,
    connect,
)
from foldstore.cli.output import print_rows

app = Typer()

_MOST_COLUMNS = 60


@app.command()
def features(
    name: Annotated[str | None, Argument(help="A set to explain.")] = None,
    format: Format = OutputFormat.TABLE,
    db: Db = None,
) -> None:
    """List the feature sets, or explain one: its formula, inputs, columns and source.

    \b
    foldstore features
    foldstore features ss_position:k=5
    """
    from foldstore.analysis.listing import Listed, list_sets

    sets = list_sets(connect(db).store, name)
    if format != OutputFormat.TABLE:
        print_rows(list(Listed.__annotations__), ([*vars(each).values()] for each in sets), format)
    elif name is None:
        rows = (
            [s.name, s.inputs, s.width, shorten(s.summary, 70, placeholder="...")] for s in sets
        )
        print_rows(["name", "inputs", "columns", "summary"], rows)
    else:
        for each in sets:
            parameters = ", ".join(f"{key}={value}" for key, value in each.parameters.items())
            columns = each.columns
            if len(columns) > _MOST_COLUMNS:
                columns = (*columns[:8], "...", *columns[-2:])
            print(f"{each.name}\n\n{each.description}\n")
            print(f"inputs: {each.inputs}\nparameters: {parameters or 'none'}")
            if columns:
                names = f"columns ({each.width:,}): {', '.join(columns)}"
                print(fill(names, 100, subsequent_indent="  "))


@app.command()
def materialize(
    sets: Annotated[list[str], Argument(help="As in aac,ss_position:k=5.")],
    dataset: Dataset = None,
    source: Source = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    db: Db = None,
) -> None:
    """Compute feature sets as versioned tables. Only the rows that are missing are computed.

    \b
    foldstore materialize aac,ss_cbf11 --dataset 25pdb
    foldstore materialize ss_position:k=5 --dataset 25pdb --source ss=esm2
    """
    tables = connect(db).materialize(
        sets, dataset=dataset, source=source, workers=workers, scheduler=scheduler
    )
    print(*tables, sep="\n")
