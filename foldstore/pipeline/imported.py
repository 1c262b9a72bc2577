"""Features that another program computed: a matrix keyed by name becomes a versioned set."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from foldstore.errors import FoldstoreError, FormatError, UsageError
from foldstore.loaders.columns import column_key
from foldstore.loaders.containers import walk_files
from foldstore.loaders.matrices import NamedMatrix, parse_arrow, parse_matrix
from foldstore.loaders.names import protein_names
from foldstore.pipeline.defined import Defined
from foldstore.store import Store
from foldstore.store.datasets import find_dataset, member_ids, member_table
from foldstore.store.snapshots import Snapshot, store_snapshot
from foldstore.store.versions import FeatureVersion
from foldstore.text import count, some

if TYPE_CHECKING:
    import pandas as pd

MatrixSource: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"


def import_matrix(store: Store, name: str, source: MatrixSource, dataset: str | None) -> Defined:
    """Make the set hold the matrix's rows for this dataset. Other proteins keep theirs."""
    with store.reading() as db:
        dataset = find_dataset(db, dataset)
        table, unshared = member_table(db, dataset), member_ids(db, dataset, unshared=True)
    members = _Members.of(
        dict(zip(table["name"].to_pylist(), table["protein_id"].to_pylist(), strict=True))
    )
    origin, matrix = _read(source, lambda each: members.find(each) is not None)
    rows, strangers = _match(matrix, members, origin)
    if not rows:
        raise FoldstoreError(
            f"no name in {origin} ({some(strangers, 3)}) is that of a protein of {dataset} "
            f"({some(members.exact, 3)}); head the column of names id"
        )
    snapshot = Snapshot.of(
        name,
        "imported",
        matrix.columns,
        np.array(list(rows)),
        matrix.values[list(rows.values())],
        text=f"Imported from {origin}.",
        scope=np.union1d(unshared, list(rows)),
    )
    with store.writing() as db:
        version, written = store_snapshot(db, snapshot)
    absent = [each for each, protein_id in members.exact.items() if protein_id not in rows]
    notes = [
        f"{what.format(count(len(names), noun), dataset)}: {some(names)}"
        for names, noun, what in [
            ([*filter(None, matrix.left_out)], "column", "left out {} of labels, ids or text"),
            (strangers, "row", "left out {} with no protein in {}"),
            (absent, "protein", "no row for {} of {}"),
        ]
        if names
    ]
    return Defined(version, len(rows), written, tuple(notes))


@dataclass(frozen=True)
class _Members:
    exact: Mapping[str, int]
    loose: Mapping[str, set[int]]
    """By name or alias, in lower case."""

    @classmethod
    def of(cls, exact: Mapping[str, int]) -> "_Members":
        loose = defaultdict(set)
        for name, protein_id in exact.items():
            for alias in (name, *protein_names(name)[1]):
                loose[alias.lower()].add(protein_id)
        return cls(exact, loose)

    def find(self, given: str) -> int | None:
        """The protein of this name, or else the only one that it can stand for."""
        if given in self.exact:
            return self.exact[given]
        name, aliases = protein_names(given.strip().removeprefix(">"))
        found = (self.loose.get(each.lower(), ()) for each in (name, *aliases))
        return next((min(ids) for ids in found if len(ids) == 1), None)


def _read(source: MatrixSource, is_protein: Callable[[str], bool]) -> tuple[str, NamedMatrix]:
    if not isinstance(source, str | os.PathLike):
        import pyarrow as pa

        try:
            table = pa.Table.from_pandas(source.rename(columns=str), preserve_index=True)
        except (pa.ArrowException, ValueError) as error:
            raise FoldstoreError(f"cannot read the DataFrame: {error}") from None
        return "a DataFrame", parse_arrow(table, is_protein)
    if os.path.isdir(source):  # noqa: PTH112
        raise UsageError(f"{source} is a folder; name one file with a row for each protein")
    try:
        matrices = [parse_matrix(file, is_protein) for file in islice(walk_files([source]), 2)]
        if len(matrices) != 1:
            raise FormatError("an archive must hold just one file")
    except FormatError as error:
        place = "" if error.place == "file" else f", {error.place}"
        raise FoldstoreError(f"{source}{place}: {error}") from None
    return PurePath(source).name, matrices[0]


def _match(matrix: NamedMatrix, members: _Members, origin: str) -> tuple[dict[int, int], list[str]]:
    """The row of each protein, and the names that match none. An exact name goes first."""
    named = {members.exact[name] for name in matrix.names if name in members.exact}
    rows: dict[int, int] = {}
    strangers = []
    for row, name in enumerate(matrix.names):
        protein_id = members.find(name)
        if protein_id is None or (protein_id in named and name not in members.exact):
            strangers.append(name)
        elif (first := rows.setdefault(protein_id, row)) != row and not np.array_equal(
            matrix.values[first], matrix.values[row], equal_nan=True
        ):
            raise FoldstoreError(f"{origin} has two different rows for {some([name])}; keep one")
    return rows, strangers


def refuse_target(versions: Iterable[FeatureVersion], target: str) -> None:
    """A table that was both loaded and imported has brought its target in among the features."""
    for version in versions:
        name = version.variant.name
        columns = {column_key(each.removeprefix(name)) for each in version.columns}
        if version.definition.kind == "imported" and column_key(target) in columns:
            raise FoldstoreError(
                f"{name} has a column named like the target, {target}, so a model would be told "
                "its answers; import the file without that column, or rename it if it is no copy"
            )
