"""The five figures of Dai et al. (2013)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from foldstore.batch import Batch
from foldstore.features.segments import STATES, Segments

LIMITS = (5, 10, 15, 20, 25, 30)
_LONGEST_DRAWN = 60
_CLASS_NAMES = {"a": "all-α", "b": "all-β", "c": "α/β", "d": "α+β"}


def count_distances(batch: Batch, labels: NDArray[Any]) -> pd.Series:
    """How often a state recurs after each distance, indexed by state, label and distance."""
    segments = Segments.of(batch)
    runs = pd.DataFrame(
        {"state": np.take(STATES, segments.states), "label": labels[segments.owners]}
    )
    within = runs.assign(distance=1, count=segments.lengths - 1)
    between = runs.assign(distance=segments.gaps(), count=1).query("distance > 0")
    return pd.concat([within, between]).groupby(["state", "label", "distance"])["count"].sum()


def cumulative_shares(distances: Mapping[str, pd.Series]) -> Iterator[dict[str, Any]]:
    for dataset, counts in distances.items():
        for state, own in counts.groupby("state"):
            lengths = own.index.get_level_values("distance")
            shares = {f"k={k}": 100 * own[lengths <= k].sum() / own.sum() for k in LIMITS}
            yield {"dataset": dataset, "state": state.upper(), **shares}


def helix_distances(dataset: str, counts: pd.Series, shortest: int) -> Figure:
    title = f"Distances between successive helix residues in {dataset}, from {shortest}"
    figure, panels = _panels(title, list(_CLASS_NAMES.values()), "count")
    distances = np.arange(shortest, _LONGEST_DRAWN + 1)
    for axes, label in zip(panels, _CLASS_NAMES, strict=True):
        axes.bar(distances, [counts.get(("h", label, each), 0) for each in distances])
        axes.set_xlabel("distance, residues")
    return figure


def combinations(alone: pd.DataFrame, position: pd.DataFrame, content: pd.DataFrame) -> Figure:
    datasets = alone["dataset"].unique().tolist()
    title = "Content sets, alone and joined; a dash is the published figure"
    figure, panels = _panels(title, datasets, "accuracy, %")
    series = {"alone": alone, "with ss_content": content, "with ss_position": position}
    for axes, dataset in zip(panels, datasets, strict=True):
        own = {name: table[table["dataset"] == dataset] for name, table in series.items()}
        named = {
            name: table.set_index(table["features"].str.extract("ss_([a-z]+)", expand=False))
            for name, table in own.items()
        }
        _bars(axes, named["with ss_position"].index.tolist(), named)
        axes.tick_params("x", rotation=45)
    return _with_legend(figure)


def cumulative(shares: pd.DataFrame) -> Figure:
    datasets = shares["dataset"].unique().tolist()
    figure, panels = _panels("Distances within a state that are k or less", datasets, "share, %")
    for axes, dataset in zip(panels, datasets, strict=True):
        for _, row in shares[shares["dataset"] == dataset].iterrows():
            axes.plot(LIMITS, row.filter(like="k="), marker="o", label=row["state"])
        axes.set_xlabel("k, residues")
    return _with_legend(figure)


def limited(alone: pd.DataFrame, with_limits: pd.DataFrame) -> Figure:
    title = "ss_position with and without a limit; a dash is the published figure"
    figure, (axes,) = _panels(title, [""], "accuracy, %")
    rows = pd.concat([alone, with_limits]).set_index(["features", "dataset"])
    series = {name: rows.xs(name) for name in ("ss_position", "ss_position:k=5")}
    _bars(axes, alone["dataset"].unique().tolist(), series)
    return _with_legend(figure)


def _panels(title: str, names: Sequence[str], quantity: str) -> tuple[Figure, list[Axes]]:
    columns = min(len(names), 2)
    rows = -(-len(names) // columns)
    figure = Figure((4 + 3 * columns, 1 + 3.2 * rows), layout="constrained")
    figure.suptitle(title)
    panels: list[Axes] = []
    for place, name in enumerate(names, 1):
        shared = panels[0] if panels else None
        panels.append(
            figure.add_subplot(rows, columns, place, title=name, ylabel=quantity, sharey=shared)
        )
    return figure, panels


def _bars(axes: Axes, names: list[str], series: Mapping[str, pd.DataFrame]) -> None:
    width = 0.8 / len(series)
    for offset, (label, table) in enumerate(series.items()):
        places = np.arange(len(names)) + (offset + 0.5) * width - 0.4
        rows = table.reindex(names)
        axes.bar(places, rows["overall"], width, label=label)
        axes.hlines(rows["published"], places - width / 2, places + width / 2, color="black")
    axes.set_xticks(range(len(names)), names)
    axes.set_ylim(0, 100)


def _with_legend(figure: Figure) -> Figure:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
