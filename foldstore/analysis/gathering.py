"""Building a study from a store: afresh, or again from what a run has pinned."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldstore.analysis.homology import homology_groups
from foldstore.analysis.learning import LearnedSet, find_learned
from foldstore.analysis.members import Roster, read_rows
from foldstore.analysis.parameters import Names, split_names
from foldstore.analysis.sources import describe_sources, sources_for_test, sources_of
from foldstore.analysis.study import Block, Origin, Study
from foldstore.analysis.targets import LEVELS, clean_text
from foldstore.errors import FoldstoreError, UsageError
from foldstore.features.contract import Matrix
from foldstore.pipeline.hits import hits_among, links_among
from foldstore.pipeline.imported import refuse_target
from foldstore.pipeline.materialize import materialize
from foldstore.pipeline.sets import parse_sets
from foldstore.predictors.hits import Hits, related
from foldstore.store.connection import Store
from foldstore.store.datasets import SourceChoice, choose_sources, find_dataset
from foldstore.store.matrices import read_matrix
from foldstore.store.tracks import read_batch, read_tracks
from foldstore.store.versions import FeatureVersion, find_version
from foldstore.tracks import TRACK_TYPES

MOST_CELLS = 1_000_000_000
"""Of proteins times columns. A run holds about three copies of them."""

COLUMNS = ["dataset", "protein_id", "name", "sequence", "split", "label", "group", "given_fold"]


def name_sets(features: Names) -> tuple[str, ...]:
    """Each set once, spelled as a study spells it."""
    names = (str(find_learned(text) or parse_sets(text)[0]) for text in split_names(features))
    return tuple(dict.fromkeys(names))


def gather(
    store: Store,
    dataset: str | None,
    target: str,
    features: Names,
    *,
    test_dataset: str | None = None,
    task: str | None = None,
    group: Names = (),
    source: SourceChoice = None,
    labels: Names = None,
    folds: str | None = None,
    keep_splits: bool = False,
    check: Callable[[Study], None] = lambda study: None,
    linked: bool = True,
) -> Study:
    """Read a dataset's labels, features and homology, computing what is missing.

    `folds` names an attribute. `check` may refuse the labelled rows before anything costly is done.
    Unless it is `linked`, the study's groups know of no alignments: see `link`.
    """
    names = name_sets(features)
    if not names:
        raise UsageError("name feature sets with --features; `foldstore features` lists them")
    target, keys = _column_name(target), [_column_name(name) for name in split_names(group)]
    wanted = {"label": target} | {f"group {key}": key for key in keys}
    wanted |= {"given_fold": _column_name(folds)} if folds else {}
    with store.reading() as db:
        dataset = find_dataset(db, dataset)
        rows = read_rows(db, dataset, source, wanted)
        remembered = choose_sources(db, dataset, source)
        if test_dataset is not None:
            test_dataset = find_dataset(db, test_dataset)
            if test_dataset == dataset:
                raise UsageError(f"{dataset} cannot be its own --test-dataset; use --cv split")
            tested = read_rows(db, test_dataset, source, wanted)
            sides = (rows.assign(split="train"), tested.assign(split="test"))
            rows = pd.concat([side.drop_duplicates("protein_id") for side in sides])
    roster = Roster(rows.reset_index(drop=True))
    if keep_splits and roster.rows["split"].notna().any():
        roster.drop(roster.rows["split"].isna(), "in neither split")
    elif test_dataset is None:
        roster.merge_splits()
    roster.label(target, task, split_names(labels))
    roster.rows = roster.rows.assign(
        given_fold=clean_text(roster.rows["given_fold"]) if folds else None
    )
    if folds:
        roster.drop(roster.rows["given_fold"].isna(), f"with no {folds}")
    check(Study(roster.rows, (), _learned(names), Origin(dataset, test_dataset, target)))

    stored = [name for name in names if not find_learned(name)]
    versions = _materialize(store, dataset, stored, source)
    refuse_target(versions.values(), target)
    with store.reading() as db:
        sources = sources_of(db, versions.values())
        chosen = (
            sources_for_test(db, dataset, test_dataset, sources, source) if test_dataset else {}
        )
    others = _materialize(store, test_dataset, stored, chosen) if test_dataset else {}
    others = {name: other for name, other in others.items() if other.view != versions[name].view}
    blocks = _complete_blocks(store, roster, versions, others)
    with store.reading() as db:
        notes = describe_sources(db, roster.rows, sources, test_dataset, chosen)
    kinds = [kind for each in _learned(names) for kind in each.inputs]
    kinds += ["labels"] * (target in LEVELS)
    extra = roster.keys(keys)
    origin = Origin(
        dataset,
        test_dataset,
        target,
        {kind: remembered[kind] for kind in kinds if kind in remembered} | sources,
        keys,
        roster.left_out,
        [*roster.notes, *notes],
        {name: version.view for name, version in others.items()},
    )
    rows = roster.rows
    groups = homology_groups(rows["sequence"].tolist(), Hits.empty(), rows["family"], extra)
    rows = rows.assign(group=groups)[COLUMNS].reset_index(drop=True)
    study = _with_inputs(store, Study(rows, blocks, _learned(names), origin))
    return link(store, study) if linked else study


def link(store: Store, study: Study, rows: NDArray[np.intp] | None = None) -> Study:
    """The study with the links among these rows, or all, and with the groups that they join."""
    links = read_links(store, study, rows)
    groups = homology_groups(study.batch.sequences, links, extra=[study.groups])
    return replace(study, links=links, rows=study.rows.assign(group=groups))


def read_links(store: Store, study: Study, rows: NDArray[np.intp] | None = None) -> Hits:
    rows = np.arange(len(study)) if rows is None else rows
    ids, datasets = study.rows["protein_id"].to_numpy()[rows], study.rows["dataset"].unique()
    links = links_among(store, ids, imported=list(datasets))
    return links[related(links)].at(rows)


def restore(
    store: Store,
    origin: Origin,
    rows: pd.DataFrame,
    features: Sequence[str],
    versions: Mapping[str, str],
) -> Study:
    """The study of a stored run or model, from its rows and pinned versions. It has no links."""
    with store.reading() as db:
        sequences = read_batch(db, rows["protein_id"].to_numpy()).sequences
        pinned, others = (
            {name: find_version(db, each[name]) for name in features if name in each}
            for each in (versions, origin.test_versions)
        )
    roster = Roster(rows.assign(sequence=sequences))
    blocks = _complete_blocks(store, roster, pinned, others)
    for reason, names in roster.left_out.items():
        raise FoldstoreError(f"the store has lost values of this run: {names[0]} is now {reason}")
    learned = _learned(name for name in features if name not in versions)
    return _with_inputs(store, Study(roster.rows, blocks, learned, origin))


def _column_name(name: str) -> str:
    known = name.strip().lower()
    return known if known in (*LEVELS, "split") else "family" if known == "sccs" else name.strip()


def _learned(names: Iterable[str]) -> tuple[LearnedSet, ...]:
    return tuple(filter(None, map(find_learned, names)))


def _materialize(
    store: Store, dataset: str, names: Sequence[str], source: SourceChoice
) -> dict[str, FeatureVersion]:
    made = materialize(store, dataset, names, source=source) if names else []
    return {name: each.version for name, each in zip(names, made, strict=True)}


def _complete_blocks(
    store: Store,
    roster: Roster,
    versions: Mapping[str, FeatureVersion],
    for_test: Mapping[str, FeatureVersion],
) -> tuple[Block, ...]:
    """Read the values, and drop from the roster each protein that lacks any."""
    rows, width = roster.rows, sum(len(version.columns) for version in versions.values())
    if len(rows) * width > MOST_CELLS:
        raise FoldstoreError(
            f"{len(rows):,} proteins by {width:,} columns would need about "
            f"{len(rows) * width * 12 / 1e9:.0f} GB; a run takes {MOST_CELLS:,} values at most"
        )
    matrices = {}
    for name, version in versions.items():
        matrix = matrices[name] = _read(store, rows, version, for_test.get(name))
        lacking = np.flatnonzero(~np.isfinite(matrix.values).all(axis=1))
        reasons = [matrix.reasons.get(row, "a value is missing") for row in lacking.tolist()]
        for reason, unfit in pd.Series(rows.index[lacking]).groupby(np.array(reasons)):
            roster.drop(roster.rows.index.isin(unfit), f"without {name} ({reason})")
    kept = (
        rows.index.get_indexer(roster.rows.index) if len(roster.rows) < len(rows) else slice(None)
    )
    return tuple(
        Block(name, version.columns, matrices[name].values[kept], version.view)
        for name, version in versions.items()
    )


def _read(
    store: Store, rows: pd.DataFrame, version: FeatureVersion, for_test: FeatureVersion | None
) -> Matrix:
    ids = rows["protein_id"].to_numpy()
    with store.reading() as db:
        if for_test is None:
            return read_matrix(db, version, ids)
        # The rows of a test dataset come after all the others.
        start = int((rows["split"] == "train").sum())
        first, second = (
            read_matrix(db, version, ids[:start]),
            read_matrix(db, for_test, ids[start:]),
        )
    moved = {start + row: reason for row, reason in second.reasons.items()}
    return Matrix(np.vstack([first.values, second.values]), {**first.reasons, **moved})


def _with_inputs(store: Store, study: Study) -> Study:
    """Add what the learned sets read."""
    ids, origin = study.rows["protein_id"].to_numpy(), study.origin
    references = {
        str(each): batch
        for each in study.learned
        if each.reference and (batch := each.reference(store, ids, **each.changed)) is not None
    }
    inputs = {kind for each in study.learned if str(each) not in references for kind in each.inputs}
    tracks = {}
    with store.reading() as db:
        for kind in inputs & set(TRACK_TYPES) & set(origin.sources):
            found = read_tracks(db, kind, ids, origin.sources[kind])
            by_id = {each.protein_id: each.track for each in found}
            tracks[kind] = [by_id.get(protein_id) for protein_id in ids.tolist()]
    hits = hits_among(store, ids) if "hits" in inputs else study.hits
    return replace(study, hits=hits, tracks=tracks, references=references)
