"""The sections on the proteins themselves, and on their features."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from foldstore.analysis.report import plots
from foldstore.analysis.report.drawing import common_labels, label_styles
from foldstore.analysis.report.page import Html, Page, note, side_by_side, table
from foldstore.analysis.report.topics import Topic
from foldstore.analysis.scaling import Scaler
from foldstore.store import Store
from foldstore.store.datasets import choose_sources
from foldstore.store.tracks import read_tracks
from foldstore.text import count

MOST_LISTED = 20_000
MOST_TORSIONS = 5_000
"""Of proteins in a Ramachandran plot."""


def add_features(page: Page, topic: Topic) -> None:
    page.section("Features")
    values = pd.concat(topic.values, axis=1)
    values = values.loc[:, ~values.columns.duplicated() & (values.max() > values.min())]
    if len(values) < 3 or values.empty:
        page.add(note("Too few proteins have these features, or they do not vary."))
        return
    labels = topic.rows["label"][values.index].rename(topic.target) if topic.target else None
    sets = ", ".join(version.view for version in topic.versions)
    sample = f" for {len(values):,} of the proteins" * (len(values) < len(topic.rows))
    page.add(note(f"From {sets}{sample}."))
    the_map = _map(page, topic, labels)
    if labels is None or labels.nunique() < 2:
        page.add(the_map)
        return
    merits = explained_shares(values, labels).nlargest(15)
    measure = "squared rank correlation" if topic.numeric else "share of variance between labels"
    caption = (
        f"The features that say most about {topic.target}, each taken alone and by rank, of "
        f"{values.shape[1]:,}. They describe all the proteins, and were not used to choose a model."
    )
    boxes = "Dots are medians, bars the middle half, and lines the 5th to the 95th percentile."
    page.add(
        side_by_side(page.plot("features", plots.bars(merits, measure), caption), the_map),
        page.plot(
            "distributions",
            plots.distributions(values[_unlike(values[merits.index], 4)], labels),
            f"The best features that do not repeat each other, by {topic.target}. "
            + ("" if topic.numeric else boxes + _only_common(labels)),
        ),
    )


def explained_shares(values: pd.DataFrame, labels: pd.Series) -> pd.Series:
    """For each column, the share of its ranks' variance that the labels account for."""
    ranks = values.rank()
    ranks -= ranks.mean()
    if labels.dtype.kind == "f":
        target = labels.rank() - labels.rank().mean()
        between = (target @ ranks) ** 2 / (target @ target)
    else:
        groups = ranks.groupby(labels)
        between = groups.size() @ groups.mean() ** 2
    return between / (ranks**2).sum()


def _unlike(values: pd.DataFrame, most: int) -> list[str]:
    """The first columns, passing over those that nearly repeat an earlier one."""
    likeness = values.corr("spearman").abs()
    kept: list[str] = []
    for name in values:
        if not (likeness.loc[name, kept] > 0.9).any():
            kept.append(name)
    return kept[:most]


def _map(page: Page, topic: Topic, labels: pd.Series | None) -> Html:
    blocks = [each.to_numpy() for each in topic.values]
    scaled = Scaler.fit(blocks, "balanced").apply(blocks)
    # A column of zeros gives a set with one column its second component.
    left, strengths, _ = randomized_svd(np.pad(scaled, ((0, 0), (0, 1))), 2, random_state=0)
    figure = plots.protein_map(left * strengths, strengths**2 / np.square(scaled).sum(), labels)
    caption = "Each protein on the first two principal components of the standardised features."
    return page.plot("map", figure, caption + _only_common(labels))


def _only_common(labels: pd.Series | None) -> str:
    if labels is None or labels.dtype.kind == "f":
        return ""
    shown, known = len(label_styles(labels)), labels.nunique()
    return f" Only the {shown} commonest of {known:,} labels are named." * (shown < known)


def add_proteins(page: Page, store: Store, topic: Topic) -> None:
    page.section("Proteins")
    lengths = topic.rows["sequence"].str.len()
    caption = f"From {lengths.min():,} to {lengths.max():,} residues; median {lengths.median():g}."
    parts = [page.plot("lengths", plots.histogram(lengths, "length"), caption)]
    if topic.target:
        labels = topic.rows["label"].rename(topic.target)
        figure = (
            plots.histogram(labels, topic.target) if topic.numeric else plots.label_counts(labels)
        )
        caption = f"Proteins by {topic.target}.{_only_common(labels)}"
        parts.insert(0, page.plot("labels", figure, caption))
    page.add(side_by_side(*parts))
    _add_ramachandran(page, store, topic)


def _add_ramachandran(page: Page, store: Store, topic: Topic) -> None:
    rows = topic.rows.drop_duplicates("protein_id").set_index("protein_id")
    rows = rows.sample(min(len(rows), MOST_TORSIONS), random_state=0)
    with store.reading() as db:
        used = topic.runs[0].origin.sources if topic.boards else {}
        source = {**choose_sources(db, topic.dataset), **used}.get("torsions", "").split(",")[0]
        found = read_tracks(db, "torsions", rows.index.to_numpy(), source) if source else []
    if not found:
        return
    tracks = pd.Series({each.protein_id: each.track for each in found})
    panels = {"all proteins": tracks}
    if topic.target and not topic.numeric and rows["label"].nunique() <= 7:
        labels = rows["label"][tracks.index]
        panels = {label: tracks[labels == label] for label in common_labels(labels)}
    kinds = sorted({"observed" if each.observed else "predicted" for each in found})
    caption = (
        f"Ramachandran plot of {count(len(found), 'protein')}: {' and '.join(kinds)} angles, from "
        f"{source}. Darker is commoner."
    )
    figure = plots.ramachandran({name: _angles(each) for name, each in panels.items()})
    page.add(page.plot("ramachandran", figure, caption))


def _angles(tracks: pd.Series) -> tuple[NDArray[Any], NDArray[Any]]:
    phi, psi = np.hstack([(track.phi, track.psi) for track in tracks])
    known = np.isfinite(phi + psi)
    return phi[known], psi[known]


def add_listing(page: Page, topic: Topic) -> None:
    """Every protein. With a run, the worst predictions come first."""
    rows = topic.rows
    listing = pd.DataFrame({"name": rows["name"], "length": rows["sequence"].str.len()})
    if rows["split"].notna().any():
        listing["split"] = rows["split"]
    if topic.target:
        listing["observed" if topic.numeric else "label"] = rows["label"]
    order = "In the order of loading."
    if topic.boards:
        run = topic.runs[0]
        answers = run.predictions.drop_duplicates("row").set_index("row")
        listing["predicted"] = answers["predicted"]
        if topic.numeric:
            error = (answers["predicted"] - answers["label"]).abs()
        else:
            error = (answers["predicted"] != answers["label"]) * (1 + answers["probability"])
            listing["probability"] = answers["probability"].map("{:.2f}".format)
        listing["test fold"] = answers["fold"].astype(str)
        listing["copy in training"] = answers["copy"]
        worst = error.reindex(rows.index).sort_values(ascending=False, kind="stable")
        listing, order = listing.loc[worst.index], f"By run {run.run_id}, worst mistakes first."
    for name in listing.select_dtypes("float"):
        listing[name] = listing[name].map("{:.5g}".format, na_action="ignore")
    page.section("Each protein")
    more = f" These are the first {MOST_LISTED:,}." * (len(listing) > MOST_LISTED)
    page.add(note(order + more), table(listing.head(MOST_LISTED), long=True))
