"""Predictions as they come, with an account of what got none."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeAlias

from foldstore.errors import FoldstoreError
from foldstore.text import printable

if TYPE_CHECKING:
    import pandas as pd

Row: TypeAlias = Sequence[Any]

MOST_REJECTS = 1_000
"""Later ones are logged and counted, but not kept."""


@dataclass
class Predictions:
    """The rows can be read once, and the account is complete only after that."""

    columns: Sequence[str] = ()
    rows: Iterator[Row] = field(default_factory=lambda: iter(()))
    rejects: list[tuple[str, str, str]] = field(default_factory=list)
    """File, record and reason."""
    failures: int = 0
    """The records that were refused, and the rows that have no prediction."""

    def start(self, columns: Sequence[str], rows: Iterable[Row]) -> None:
        """Work up to the first row, so that most errors come before anything is printed."""
        rest = iter(rows)
        first = list(islice(rest, 1))
        if not first:
            raise FoldstoreError("found no protein to predict for")
        self.columns, self.rows = columns, chain(first, rest)

    def refuse(self, file: str, record: str, reason: str) -> None:
        self.failures += 1
        if len(self.rejects) < MOST_REJECTS:
            self.rejects.append((file, record, reason))
        warn(f"refused {file}, {record}: {reason}")

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(list(self.rows), columns=list(self.columns))
        frame.attrs["rejects"] = self.rejects
        return frame


def warn(message: str) -> None:
    logging.getLogger("foldstore").warning(printable(message))
