"""The options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import foldstore

if TYPE_CHECKING:
    from foldstore.api import Database


class OutputFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


Db = Annotated[
    Path | None,
    Option("--db", metavar="PATH", help="The store; else $FOLDSTORE_DB, else ./foldstore.duckdb."),
]
Dataset = Annotated[
    str | None, Option("--dataset", "-d", metavar="NAME", help="Needed if the store has several.")
]
Source = Annotated[
    list[str] | None,
    Option("--source", metavar="[KIND=]NAME", help="Use this source, not the dataset's own."),
]
Sets = Annotated[
    list[str] | None,
    Option("--features", "-f", metavar="SETS", help="As in aac,ss_position:k=5,dpc@2."),
]
Workers = Annotated[
    int | None,
    Option("--workers", metavar="N", min=1, help="The default follows the number of cores."),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Compute on this Dask cluster.")
]
Format = Annotated[OutputFormat, Option("--format", case_sensitive=False)]


def connect(db: Path | None) -> "Database":
    return foldstore.open(db)
