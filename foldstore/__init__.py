"""A feature store for protein structural class and fold prediction. Start with `foldstore.open`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from os import PathLike

    from foldstore.api import Database

__version__ = "0.1.0"

# Each name is imported from its module on first use, so that commands start quickly.
_EXPORTS = {
    "Database": "api",
    "FeatureTransformer": "transformer",
    "FoldstoreError": "errors",
    "GroupedKFold": "analysis.splitter",
    "UsageError": "errors",
    "feature": "features.custom",
    "predict": "analysis.prediction",
    "rerun": "analysis.rerun",
}


def open(path: "str | PathLike[str] | None" = None) -> "Database":
    """The store at `path`, else at $FOLDSTORE_DB, else at ./foldstore.duckdb.

    The first `load` or `fetch` creates the file. It is held only while a method reads or writes.
    """
    from foldstore.api import Database

    return Database(path)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return ["open", *_EXPORTS]
