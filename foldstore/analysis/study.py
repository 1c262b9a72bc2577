"""All that a run needs, apart from its settings. Nothing here knows of a store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from foldstore.analysis.learning import LearnedSet
from foldstore.batch import Batch
from foldstore.predictors.hits import Hits
from foldstore.tracks import Track


@dataclass(frozen=True, eq=False)
class Block:
    """The values of one stored feature set, all finite, with a row per row of the study."""

    name: str
    columns: Sequence[str]
    values: NDArray[np.floating]
    version: str = ""
    """The view that pins these values."""


@dataclass(frozen=True)
class Origin:
    """Where a study came from, and what its reader should know."""

    dataset: str = ""
    test_dataset: str | None = None
    target: str = "class"
    sources: Mapping[str, str] = field(default_factory=dict)
    grouped_by: Sequence[str] = ()
    """What joins proteins into a group, beside homology."""
    left_out: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each reason, the names of the proteins that take no part."""
    notes: Sequence[str] = ()
    test_versions: Mapping[str, str] = field(default_factory=dict)
    """The view of each set that the test dataset reads from another source."""


@dataclass(frozen=True, eq=False)
class Study:
    rows: pd.DataFrame
    """dataset, protein_id, name, sequence, split, label, group and given_fold."""
    blocks: tuple[Block, ...] = ()
    learned: tuple[LearnedSet, ...] = ()
    origin: Origin = field(default_factory=Origin)
    links: Hits = field(default_factory=Hits.empty)
    """The alignments that make near copies. Of identical sequences, one row has them."""
    hits: Hits = field(default_factory=Hits.empty)
    """The alignments for learned sets, with each pair of rows once."""
    tracks: Mapping[str, Sequence[Track | None]] = field(default_factory=dict)
    references: Mapping[str, Batch] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        labels: ArrayLike,
        blocks: Mapping[str, ArrayLike],
        groups: ArrayLike | None = None,
        sequences: Sequence[str] | None = None,
        split: Sequence[str] | None = None,
    ) -> Self:
        """A study of plain arrays. Floats are quantities, and anything else is a label."""
        given = np.asarray(labels)
        numbers = np.arange(len(given))
        names = [f"p{number}" for number in numbers]
        rows = {
            "dataset": "",
            "protein_id": numbers,
            "name": names,
            "sequence": names if sequences is None else sequences,
            "split": split,
            "label": given if given.dtype.kind == "f" else given.astype(str),
            "group": numbers if groups is None else pd.factorize(np.asarray(groups))[0],
            "given_fold": None,
        }
        matrices = {name: np.asarray(values, float) for name, values in blocks.items()}
        return cls(
            pd.DataFrame(rows),
            tuple(
                Block(name, [f"{name}_{index}" for index in range(values.shape[1])], values)
                for name, values in matrices.items()
            ),
        )

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def labels(self) -> NDArray[Any]:
        return self.rows["label"].to_numpy()

    @cached_property
    def groups(self) -> NDArray[np.int64]:
        return self.rows["group"].to_numpy(np.int64)

    @cached_property
    def ranks(self) -> NDArray[np.int64]:
        """A number of its own for each row, whatever their order."""
        return np.argsort(self.rows.sort_values(["name", "sequence"], kind="stable").index)

    @property
    def numeric(self) -> bool:
        return self.labels.dtype.kind == "f"

    @property
    def features(self) -> tuple[str, ...]:
        return (*(block.name for block in self.blocks), *map(str, self.learned))

    @property
    def batch(self) -> Batch:
        return Batch(self.rows["sequence"].tolist())

    def take(self, rows: ArrayLike) -> Self:
        """The study of these rows, given as distinct indices or as a mask."""
        chosen = np.arange(len(self))[np.asarray(rows)]
        places, twins = np.full((2, len(self)), -1)
        sequences = pd.factorize(self.rows["sequence"])[0]
        places[chosen] = twins[sequences[chosen]] = np.arange(len(chosen))
        return replace(
            self,
            rows=self.rows.iloc[chosen].reset_index(drop=True),
            blocks=tuple(replace(block, values=block.values[chosen]) for block in self.blocks),
            links=_renumbered(self.links, twins[sequences]),
            hits=_renumbered(self.hits, places),
            tracks={kind: [each[row] for row in chosen] for kind, each in self.tracks.items()},
        )

    def select(self, features: Sequence[str]) -> Self:
        """The study with only these sets, in this order."""
        blocks = {block.name: block for block in self.blocks}
        learned = {str(each): each for each in self.learned}
        return replace(
            self,
            blocks=tuple(blocks[name] for name in features if name not in learned),
            learned=tuple(learned[name] for name in features if name in learned),
        )


def _renumbered(hits: Hits, places: NDArray[Any]) -> Hits:
    """Move each row to its new place, and drop the hits of those whose place is -1."""
    moved = replace(hits, query=places[hits.query], target=places[hits.target])
    return moved[(moved.query >= 0) & (moved.target >= 0)]
