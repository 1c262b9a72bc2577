"""The `foldstore` program: its list of commands, and the one handler of expected errors."""

import gc
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import pairwise
from typing import Annotated

import typer

from foldstore import __version__
from foldstore.cli.options import Db
from foldstore.cli.startup import spare_imports
from foldstore.errors import FoldstoreError, UsageError

# Each command's module and summary. Only the module of the command that runs is imported.
COMMANDS = {
    "demo": ("demo", "See it work on a small simulated dataset."),
    "predict": ("predict", "Predict class and fold, or a trained model's target."),
    "fetch": ("load", "Download published benchmarks as datasets."),
    "load": ("load", "Load sequences, labels, structures and profiles."),
    "dataset": ("dataset", "Make a dataset from another."),
    "derive": ("derive", "Derive secondary structure, PSSMs or similarity."),
    "features": ("features", "List and explain the feature sets."),
    "materialize": ("features", "Compute feature sets as versioned tables."),
    "define": ("define", "Define a feature set by a query or a file."),
    "sql": ("query", "Query the store."),
    "export": ("query", "Write features or sequences to a file."),
    "evaluate": ("evaluate", "Score a model, on folds that do not leak."),
    "compare": ("evaluate", "Rank feature combinations, models or runs."),
    "train": ("predict", "Train a model on a dataset, and name it."),
    "reproduce": ("reproduce", "Repeat a published method beside its figures."),
    "report": ("report", "Write runs or a dataset as one HTML page."),
    "bundle": ("bundle", "Pack a run with all that is needed to repeat it."),
    "rerun": ("bundle", "Repeat a run or a bundle, and confirm it."),
    "status": ("upkeep", "Show what the store holds."),
    "check": ("upkeep", "Verify the store's integrity."),
    "compact": ("upkeep", "Shrink the store's file."),
    "remove": ("upkeep", "Remove a dataset, a feature version or a model."),
}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"foldstore {__version__}")
        raise typer.Exit


_Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
]


def _foldstore(db: Db = None, version: _Version = False) -> None:
    """A feature store for protein structural class and fold prediction.

    \b
    foldstore predict proteins.fasta
    foldstore fetch 25pdb
    foldstore evaluate --dataset 25pdb --target class --features ss_cbf11,ss_position
    """
    if db:
        os.environ["FOLDSTORE_DB"] = str(db)


def _command(arguments: Sequence[str]) -> str | None:
    words = (word for before, word in pairwise(["", *arguments]) if before != "--db")
    return next((word for word in words if word in COMMANDS), None)


def build_app(arguments: Sequence[str]) -> typer.Typer:
    """The program, with the command that these arguments name and placeholders for the others."""
    app = typer.Typer(
        callback=_foldstore,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    if command := _command(arguments):
        app.add_typer(import_module(f"foldstore.cli.{COMMANDS[command][0]}").app)
        return app
    for name, (_, summary) in COMMANDS.items():
        app.command(name, help=summary)(lambda: None)
    return app


@contextmanager
def _quiet_if_cut_off() -> Iterator[None]:
    """When a reader such as `head` has left, end as a program that SIGPIPE stopped would."""
    try:
        try:
            yield
        finally:
            print(end="", flush=True)
    except (BrokenPipeError, SystemExit) as end:
        # Typer turns a broken pipe into exit status 1.
        if not any(isinstance(each, BrokenPipeError) for each in (end, end.__context__)):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(141)


@_quiet_if_cut_off()
def main() -> None:
    # Loading makes millions of records and no cycles; collecting less often saves a third.
    gc.set_threshold(200_000, 20, 20)
    spare_imports(_command(sys.argv[1:]))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        build_app(sys.argv[1:])(prog_name="foldstore")
    except FoldstoreError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()
