"""The result of a reproduction: tables of measured and published figures, and plots."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from foldstore.analysis import display
from foldstore.analysis.run import Run
from foldstore.errors import FoldstoreError, StoreError, UsageError
from foldstore.files import replacing
from foldstore.text import as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PUBLISHED = " published"
"""The ending of a column that is shown in brackets, in the cells of the column that it names."""


@dataclass(eq=False, repr=False)
class Reproduction:
    """Rates are percentages. A table's column `run` gives the stored run behind each row."""

    paper: str
    heading: str
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    captions: dict[str, str] = field(default_factory=dict)
    figures: dict[str, "Figure"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """What could not be run, each with what to do about it."""
    files: list[Path] = field(default_factory=list)

    def __repr__(self) -> str:
        return display.as_text(self._parts())

    def _repr_html_(self) -> str:
        return display.as_html(self._parts())

    def add_table(self, name: str, caption: str, rows: Iterable[Mapping[str, Any]]) -> None:
        if listed := list(rows):
            table = pd.DataFrame(listed)
            # A count stays a whole number, though some rows have none.
            counts = {key for row in listed for key, cell in row.items() if isinstance(cell, int)}
            table = table.astype(dict.fromkeys(counts, "Int64"))
            self.tables[name], self.captions[name] = table, caption

    def add_notes(self, *notes: str) -> None:
        self.notes = list(dict.fromkeys([*self.notes, *notes]))

    def add_notes_of(self, runs: Iterable[tuple[str, Run]]) -> None:
        """Each of these runs' notes once, after the names of those that it is about."""
        about: dict[str, dict[str, None]] = {}
        for name, run in runs:
            for note in run.notes:
                about.setdefault(note, {})[name] = None
        self.add_notes(*(f"{', '.join(names)}: {note}" for note, names in about.items()))

    @contextmanager
    def attempt(self, what: str, advice: str = "") -> Iterator[None]:
        """Go on without this part if it fails for want of data or of a program."""
        try:
            yield
        except (StoreError, UsageError):
            raise
        except FoldstoreError as error:
            self.missing.append(f"Missing {what}: {str(error).rstrip('.')}. {advice}".strip())

    def save(self, folder: Path) -> None:
        """Write each table as CSV and each plot as PNG."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            with self._writing(folder, f"{name}.csv") as draft:
                table.map(as_text).to_csv(draft, index=False, float_format="%.6g")
        for name, figure in self.figures.items():
            with self._writing(folder, f"{name}.png") as draft:
                figure.savefig(draft, dpi=120)

    def to_dict(self) -> dict[str, Any]:
        tables = {
            name: {"caption": self.captions[name], "rows": table.to_dict("records")}
            for name, table in self.tables.items()
        }
        files = [str(path) for path in self.files]
        facts = {"notes": self.notes, "missing": self.missing, "files": files}
        return display.as_json({"paper": self.paper, "tables": tables, **facts})

    @contextmanager
    def _writing(self, folder: Path, name: str) -> Iterator[Path]:
        self.files.append(folder / f"{self.paper}-{name}")
        with replacing(self.files[-1]) as draft:
            yield draft

    def _parts(self) -> list[display.Part]:
        parts: list[display.Part] = [self.heading]
        if self.missing:
            parts.append("This reproduction is incomplete: see what is missing, at the end.")
        for name, table in self.tables.items():
            parts += [self.captions[name], _shown(name, table)]
        parts += self.notes
        if self.files:
            kinds = "Tables and plots" if self.figures else "Tables"
            parts.append(f"{kinds} are saved in the folder {self.files[0].parent}.")
        return [*parts, *self.missing]


def audited(run: Run, metric: str = "accuracy") -> dict[str, Any]:
    """The columns that end a row: the run's near copies, its score without them, and its id."""
    if run.settings.cv == "grouped":
        return {"run": run.run_id}
    return {
        "near copies": run.audit["near_copies"],
        "without them": 100 * run.without_copies.metric(metric),
        "run": run.run_id,
    }


def read_published(name: str, *index: str) -> pd.DataFrame:
    """One of the tables of figures from the papers."""
    path = Path(__file__).with_name("published") / f"{name}.tsv"
    return pd.read_csv(path, sep="\t", dtype=dict.fromkeys(index, str)).set_index(list(index))


def _shown(title: str, table: pd.DataFrame) -> pd.DataFrame:
    shown: dict[str, list[str]] = {}
    for name, column in table.items():
        places = 2 if "mcc" in f"{title} {name}".lower() else 1
        texts = [_cell(cell, places) for cell in column.tolist()]
        if (beside := name.removesuffix(PUBLISHED)) in shown:
            pairs = zip(shown[beside], texts, strict=True)
            shown[beside] = [f"{ours} ({theirs})" if theirs else ours for ours, theirs in pairs]
        else:
            shown[name] = texts
    return pd.DataFrame(shown)


def _cell(value: Any, places: int) -> str:
    if pd.isna(value):
        return ""
    # The nudge rounds a published 86.25 up, as its readers would.
    return f"{value + 1e-9:.{places}f}" if isinstance(value, float) else str(value)
