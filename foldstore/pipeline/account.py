"""The account of a load."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePath

from foldstore.text import count, printable, some


@dataclass
class Loaded:
    dataset: str
    description: str = ""
    files: int = 0
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By what it is, and by whether it was new, completed, replaced or unchanged."""
    rejects: list[tuple[str, str, str]] = field(default_factory=list)
    """File, record and reason."""
    skipped: list[tuple[str, str]] = field(default_factory=list)
    """File and reason."""
    notes: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        lines = [f"{self.dataset}: read {count(self.files, 'file')}"]
        lines += [f"  {self.description}"] * bool(self.description)
        for what in dict.fromkeys(what for what, _ in self.counts):
            parts = (f"{n:,} {how}" for (each, how), n in self.counts.items() if each == what)
            lines.append(f"  {printable(what)}: {', '.join(parts)}")
        if names := [PurePath(file).name for file, _ in self.skipped]:
            lines.append(f"  skipped: {count(len(names), 'file')}, not read as data: {some(names)}")
        if self.rejects:
            lines.append(f"  refused: {count(len(self.rejects), 'record')}")
        return "\n".join([*lines, *(f"  note: {note}" for note in self.notes)])

    def refusals(self, most: int = 10) -> str:
        """The first few rejects, a line each."""
        lines = [printable(f"refused {f}, {r}: {why}") for f, r, why in self.rejects[:most]]
        if len(self.rejects) > most:
            lines.append(f'all {len(self.rejects):,} are in: foldstore sql "from rejects"')
        return "\n".join(lines)
