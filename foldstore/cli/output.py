"""Printing rows as a table, as CSV or as JSON."""

import csv
import json
import math
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import IO, Any

from foldstore.text import as_text, table_lines


def print_rows(
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    format: str = "table",
    file: IO[str] | None = None,
) -> None:
    """Print the rows as they come, or in a table once there are enough to set its widths."""
    file = file or sys.stdout
    if format == "csv":
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_text, columns))
        writer.writerows([None if cell != cell else as_text(cell) for cell in row] for row in rows)
    elif format == "json":
        keys = _distinct(columns)
        file.write("[")
        for index, row in enumerate(rows):
            text = json.dumps(dict(zip(keys, map(_plain, row), strict=True)), default=str)
            file.write(f"{',' * bool(index)}\n{text}")
        file.write("\n]\n")
    else:
        file.writelines(f"{line}\n" for line in table_lines(columns, rows))


def _distinct(names: Sequence[str]) -> list[str]:
    """An object cannot have a key twice, so the second `name` becomes `name_1`."""
    seen: Counter[str] = Counter()
    keys = []
    for name in names:
        keys.append(f"{name}_{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return keys


def _plain(value: Any) -> Any:
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    if isinstance(value, dict):
        return {str(key): _plain(each) for key, each in value.items()}
    return value
