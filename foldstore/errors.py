"""The errors that foldstore expects, and explains without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class FoldstoreError(Exception):
    """Something was refused or failed. The message says what, where and what to do."""


class UsageError(FoldstoreError):
    """The request itself is wrong, whatever the store holds."""


class FormatError(FoldstoreError):
    """A file, or a record in it, cannot be read. `place` is as in "line 12"."""

    def __init__(self, reason: str, place: str = "file") -> None:
        super().__init__(reason)
        self.place = place


class StoreError(FoldstoreError):
    """The store cannot be opened, locked or written."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> str:
    """Word the message for a name that is not among `known`, listing the near ones."""
    names = sorted(known)
    if not names:
        return f"unknown {what} {name!r}: there is none yet"
    if len(names) <= 12:
        return f"unknown {what} {name!r}; choose from: {', '.join(names)}"
    near = get_close_matches(name.lower(), names, n=5, cutoff=0.5)
    return f"unknown {what} {name!r}" + (f"; did you mean: {', '.join(near)}?" if near else "")
