"""Sparing a command the imports that it does not need.

DuckDB and pyarrow import pandas and `pyarrow.dataset` if they find them, which doubles the
start-up of a command. Both work without. Numpy starts a spinning thread on every core, which
these commands, with their own workers, never use.
"""

import os
import sys

_WITHOUT_PANDAS = {"fetch", "load", "derive", "sql", "status", "check", "compact", "remove"}
_WITHOUT_BUT_FOR_PLUGINS = {"features", "materialize", "export"}


class _Hider:
    def find_spec(self, name: str, *_: object) -> None:
        if name in ("pandas", "pyarrow.dataset"):
            raise ModuleNotFoundError(f"this command runs without {name}", name=name)


def spare_imports(command: str | None) -> None:
    if command in _WITHOUT_PANDAS | _WITHOUT_BUT_FOR_PLUGINS:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if command in _WITHOUT_PANDAS or (command in _WITHOUT_BUT_FOR_PLUGINS and not _has_plugins()):
        sys.meta_path.insert(0, _Hider())


def _has_plugins() -> bool:
    from foldstore.features.custom import OwnSets

    return bool(OwnSets())
