"""The published methods, each run in full with the paper's figures beside the measured ones."""

import os
from importlib import import_module
from pathlib import Path

from foldstore.analysis.papers.report import Reproduction
from foldstore.analysis.parameters import Names, split_names
from foldstore.analysis.recipes import RECIPES
from foldstore.errors import FoldstoreError, UsageError, unknown_name
from foldstore.store.connection import Store
from foldstore.store.datasets import SourceChoice


def reproduce(
    store: Store,
    paper: str,
    datasets: Names = None,
    output: str | os.PathLike[str] | None = None,
    library: str | None = None,
    source: SourceChoice = None,
) -> Reproduction:
    """Run a paper on its datasets, or on some of them, and save the results in `output`."""
    name = paper.strip().lower().replace("_", "-")
    if name not in RECIPES:
        raise UsageError(unknown_name("paper", paper, RECIPES))
    if library is not None and name != "torsion-lda":
        raise UsageError("--library is for torsion-lda only")
    folder = None if output is None else Path(output).expanduser()
    if folder is not None:
        _check_folder(folder)
    module = import_module(f"{__name__}.{name.replace('-', '_')}")
    options = {"library": library} if library else {}
    report: Reproduction = module.reproduce(store, split_names(datasets), source, **options)
    if not report.tables:
        raise FoldstoreError("\n".join(report.missing))
    if folder is not None:
        report.save(folder)
    return report


def _check_folder(folder: Path) -> None:
    """Refuse a folder that cannot be written before minutes of work, not after."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise FoldstoreError(f"cannot write to {folder}; name another folder with --output")
