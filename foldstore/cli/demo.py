"""`demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

app = Typer()


@app.command()
def demo(
    keep: Annotated[
        Path | None, Option(metavar="FOLDER", help="A new folder, to keep the files and the store.")
    ] = None,
) -> None:
    """Load, query and evaluate a small simulated dataset.

    It downloads nothing, and works in a temporary folder with a store of its own.
    """
    from foldstore.demo import run_demo

    run_demo(keep)
