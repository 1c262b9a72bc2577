"""The report's plots. Each takes plain data, and returns a figure."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from foldstore.analysis.display import SHARES, title
from foldstore.analysis.report.drawing import BLUE, GREY, INK, dots, label_styles, short

HALF, FULL = 5.2, 10.8
"""Widths in inches."""


def ranking(table: pd.DataFrame, metric: str, baseline: float) -> Figure:
    """Each run's score with its interval, beside that of always guessing."""
    figure = Figure((FULL, 0.65 + 0.26 * len(table)))
    axes, places = figure.subplots(), np.arange(len(table))
    axes.hlines(places, table["low"], table["high"], color=BLUE, linewidth=2.5, alpha=0.45)
    axes.scatter(table["score"], places, color=BLUE, zorder=3)
    if math.isfinite(baseline):
        axes.axvline(baseline, color=GREY, linestyle="--")
    names = (
        f"{short(r.features, 44)}, {short(r.model)} (run {r.run_id})" for r in table.itertuples()
    )
    axes.set_yticks(places, names)
    axes.set(xlabel=title(metric), ylim=(len(table) - 0.4, -0.6))
    axes.grid(axis="x")
    if metric in SHARES:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def confusion(counts: pd.DataFrame) -> Figure:
    """Counts, shaded by their share of the true label's row."""
    rows, columns = counts.shape
    few = columns <= 10
    figure = Figure((3.0 + 0.2 * columns, 2.1 + 0.2 * rows) if few else (6.4, 6.2))
    axes, cells = figure.subplots(), counts.to_numpy()
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    filled = np.ma.masked_equal(shares, 0)
    axes.pcolor(*edges, filled, cmap="Blues", vmin=-0.1, vmax=1, edgecolors="white", lw=0.5)
    for row, column in zip(*np.nonzero(cells), strict=True):
        colour = "white" if shares[row, column] > 0.55 else INK
        place: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
        axes.text(column, row, cells[row, column], color=colour, size=9 if few else 6.5, **place)
    names = [short(name, 16) for name in counts.columns]
    upright = sum(map(len, names)) <= (30 if few else 60)
    axes.set_xticks(range(columns), names, rotation=0 if upright else 90)
    axes.set_yticks(range(rows), [short(name, 16) for name in counts.index])
    axes.set(xlabel="predicted", ylabel="true", facecolor="#f7f9fb")
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def agreement(observed: pd.Series, predicted: pd.Series, target: str) -> Figure:
    figure = Figure((HALF, 4))
    axes = figure.subplots()
    axes.scatter(observed, predicted, color=BLUE, **dots(len(observed)))
    axes.axline((observed.mean(),) * 2, slope=1, color=GREY, linestyle="--")
    axes.set(xlabel=f"observed {short(target, 40)}", ylabel="predicted")
    return figure


def bars(values: pd.Series, measure: str) -> Figure:
    figure = Figure((HALF, 4))
    axes = figure.subplots()
    axes.barh(range(len(values)), values, color=BLUE, height=0.68)
    axes.set_yticks(range(len(values)), [short(name, 42) for name in values.index])
    axes.set(xlabel=measure, ylim=(max(len(values), 8) - 0.4, -0.6), xlim=(0, None))
    axes.grid(axis="x")
    return figure


def distributions(values: pd.DataFrame, labels: pd.Series) -> Figure:
    """For each column, a box for each label, or a scatter against a number."""
    numeric = labels.dtype.kind == "f"
    styles = {} if numeric else label_styles(labels)
    figure = Figure((FULL, 2.3 if numeric else max(1.9, 0.7 + 0.18 * len(styles))))
    panels = figure.subplots(1, values.shape[1], sharey=True, squeeze=False)[0]
    for axes, (name, column) in zip(panels, values.items(), strict=True):
        axes.set_title(short(name, 42), size=9 if len(str(name)) < 32 else 7.5)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        if numeric:
            axes.scatter(column, labels, color=BLUE, **dots(4 * len(labels)))
            continue
        places, colours = np.arange(len(styles)), [style["color"] for style in styles.values()]
        spread = column.groupby(labels).quantile([0.05, 0.25, 0.5, 0.75, 0.95]).unstack()
        low, first, median, third, high = spread.loc[list(styles)].to_numpy().T
        axes.hlines(places, low, high, colours, linewidth=1)
        axes.hlines(places, first, third, colours, linewidth=12 if len(styles) < 8 else 7)
        axes.scatter(median, places, 16, "white", edgecolors=INK, linewidths=0.7, zorder=3)
        axes.grid(axis="x")
    if numeric:
        panels[0].set_ylabel(short(labels.name))
    else:
        panels[0].set_yticks(range(len(styles)), map(short, styles))
        panels[0].set_ylim(len(styles) - 0.4, -0.6)
    return figure


def protein_map(points: NDArray[Any], shares: Sequence[float], labels: pd.Series | None) -> Figure:
    figure = Figure((HALF, 4))
    axes, how, (x, y) = figure.subplots(), dots(len(points)), points.T
    axes.set(xlabel=f"component 1 ({shares[0]:.0%})", ylabel=f"component 2 ({shares[1]:.0%})")
    axes.set(xticks=[], yticks=[])
    if labels is None:
        axes.scatter(x, y, color=BLUE, **how)
    elif labels.dtype.kind == "f":
        figure.colorbar(axes.scatter(x, y, c=labels, **how), label=short(labels.name))
    else:
        styles = label_styles(labels)
        if (rare := ~labels.isin(styles).to_numpy()).any():
            axes.scatter(x[rare], y[rare], color="#d5dae0", **how)
        drawn = [
            axes.scatter(x[labels == label], y[labels == label], **style, **how)
            for label, style in styles.items()
        ]
        figure.legend(
            drawn,
            [short(label, 16 if len(styles) <= 16 else 10) for label in styles],
            loc="outside right upper",
            ncols=1 + (len(styles) > 16),
            markerscale=math.sqrt(30 / how["s"]),
            handletextpad=0.1,
            columnspacing=0.4,
        )
    return figure


def label_counts(labels: pd.Series) -> Figure:
    styles, figure = label_styles(labels), Figure((HALF, 2.4))
    axes, names = figure.subplots(), [short(label, 14) for label in styles]
    colours = [style["color"] for style in styles.values()]
    axes.bar(range(len(styles)), labels.value_counts()[list(styles)], 0.7, color=colours)
    axes.set_xticks(range(len(styles)), names, rotation=90 * (sum(map(len, names)) > 40))
    axes.set(xlabel=short(labels.name, 40), ylabel="proteins")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def histogram(values: pd.Series, name: str) -> Figure:
    figure = Figure((HALF, 2.4))
    axes = figure.subplots()
    axes.hist(values, min(40, 5 + len(values) // 8), color=BLUE, edgecolor="white", linewidth=0.4)
    axes.set(xlabel=short(name, 40), ylabel="proteins")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def ramachandran(angles: Mapping[str, tuple[NDArray[Any], NDArray[Any]]]) -> Figure:
    """The density of phi and psi, in a panel for each name."""
    size = min(3.4, FULL / len(angles))
    figure = Figure((size * len(angles), size + 0.15))
    panels = figure.subplots(1, len(angles), sharey=True, squeeze=False)[0]
    ticks, span = [-180, -90, 0, 90, 180][:: 1 + (size < 2)], (-180, 180)
    for axes, (name, (phi, psi)) in zip(panels, angles.items(), strict=True):
        density = np.histogram2d(psi, phi, 72, [span, span])[0]
        shading = {"cmap": "Blues", "norm": PowerNorm(0.35), "interpolation": "none"}
        axes.imshow(np.ma.masked_equal(density, 0), origin="lower", extent=span * 2, **shading)
        axes.set(title=short(name), xlabel="φ (°)", xticks=ticks, yticks=ticks)
        axes.spines[:].set_visible(True)
    panels[0].set_ylabel("ψ (°)")
    return figure
