"""The sections on runs: their ranking, their scores, the audit of their folds and their origin."""

from collections.abc import Mapping

import pandas as pd

from foldstore.analysis import display
from foldstore.analysis.display import figure, protocol, title
from foldstore.analysis.homology import near_copies
from foldstore.analysis.report import plots
from foldstore.analysis.report.drawing import MOST_LABELS, common_labels
from foldstore.analysis.report.page import Html, Page, note, side_by_side, table, tag, tiles
from foldstore.analysis.report.topics import Topic
from foldstore.analysis.run import Run
from foldstore.pipeline.hits import links_among
from foldstore.store import Store
from foldstore.store.datasets import choose_sources
from foldstore.store.versions import find_version
from foldstore.text import count

MOST_DETAILED = 12
"""The runs that get a plot of their own."""


def add_overview(page: Page, topic: Topic) -> None:
    page.topic(f"{topic.dataset}: {topic.target}" if topic.target else topic.dataset)
    facts: dict[str, object] = {"proteins": f"{len(topic.rows):,}"}
    if topic.target and not topic.numeric:
        facts["labels"] = f"{topic.rows['label'].nunique():,}"
    if topic.boards:
        metric, best = topic.boards[0].metric, topic.runs[0]
        facts |= {
            f"{title(metric)} of run {best.run_id}": figure(metric, best.scores.metric(metric)),
            "by always guessing": figure(metric, best.baseline.metric(metric)),
            "near copies in training": f"{best.audit['near_copies']:,}",
        }
    else:
        facts["residues"] = f"{topic.rows['sequence'].str.len().sum():,}"
        facts["distinct sequences"] = f"{topic.rows['sequence'].nunique():,}"
    page.add(tiles(facts), *map(note, display.describe_left_out(topic.left_out)))


def add_leaderboards(page: Page, topic: Topic) -> None:
    page.section("Leaderboard")
    if len(topic.boards) > 1:
        page.add(note("Runs are ranked together only if they have the same proteins and folds."))
    for board in topic.boards:
        best, metric = board.runs[0], board.metric
        _, shown, method, *_ = display.describe_comparison(board)
        page.add(tag("h3", f"{count(best.scores.n, 'test protein')}; {protocol(best)}"))
        if len(board.runs) == 1:
            page.add(table(pd.DataFrame(shown).iloc[:, 1:6]))
            continue
        drawn = plots.ranking(board.table, metric, best.baseline.metric(metric))
        caption = f"{' '.join(str(method).split())} That is the dashed line."
        page.add(table(pd.DataFrame(shown)), page.plot("leaderboard", drawn, caption))
    if topic.omitted:
        page.add(note(f"Not shown: {count(topic.omitted, 'earlier run')}; name them to see them."))


def add_scores(page: Page, topic: Topic) -> None:
    page.section(
        "Predicted against observed" if topic.numeric else "Confusion and per-class scores"
    )
    first, *others = topic.runs
    page.add(tag("h3", _name(first)), *_scores(page, first))
    for number, run in enumerate(others, 1):
        parts = _scores(page, run) if number < MOST_DETAILED else [_summary(run)]
        page.add(tag("details", tag("summary", _name(run)), *parts))


def _name(run: Run) -> str:
    return f"Run {run.run_id}: {', '.join(run.features)}; {run.settings.model}; {protocol(run)}"


def _summary(run: Run) -> Html:
    scores = run.scores.summary().items()
    return table(pd.DataFrame([{title(name): figure(name, value) for name, value in scores}]))


def _scores(page: Page, run: Run) -> list[Html]:
    answers = run.predictions
    if run.numeric:
        drawn = plots.agreement(answers["label"], answers["predicted"], run.origin.target)
        caption = "Each protein, predicted by a model that did not see it. The line is equality."
        return [side_by_side(page.plot(f"run-{run.run_id}", drawn, caption), _summary(run))]
    counts, common = run.confusion, common_labels(run.rows["label"])
    caption = "Proteins by true and predicted label, shaded by their share of the row."
    if len(counts) > MOST_LABELS:
        rest = counts.loc[common].drop(columns=common).sum(axis=1).rename("any other")
        caption += f" The {MOST_LABELS} commonest of {len(counts):,} labels."
        counts = pd.concat([counts.loc[common, common], rest], axis=1)
    if run.settings.repeats > 1:
        caption += f" Summed over {run.settings.repeats} repeats."
    plot = page.plot(f"run-{run.run_id}", plots.confusion(counts), caption)
    each = run.per_class
    cells = {title(key): [figure(key, x) for x in each[key]] for key in each.columns.drop("n")}
    by_label = table(each[["n"]].assign(**cells).reset_index(), long=len(each) > MOST_LABELS)
    return [side_by_side(plot, tag("div", _summary(run), by_label), wide_first=len(counts) > 10)]


def add_audit(page: Page, store: Store, topic: Topic) -> None:
    tested = (topic.rows["split"] == "test").to_numpy(bool)
    if not topic.boards and (tested.all() or not tested.any()):
        return
    page.section("Split audit")
    meaning = (
        "A near copy is a training protein with 30% identity or more over half of the shorter."
    )
    if not topic.boards:
        links = links_among(store, topic.rows["protein_id"].to_numpy(), imported=[topic.dataset])
        found = near_copies(topic.rows["sequence"].tolist(), links, tested.astype(int))
        facts = {
            "test proteins": tested.sum(),
            "with a near copy in training": found.similar[tested].sum(),
            "identical": found.identical[tested].sum(),
        }
        page.add(table(pd.DataFrame([facts])), note(meaning))
        return
    metric = topic.boards[0].metric
    audits = (
        {
            "run": run.run_id,
            "protocol": protocol(run),
            "test proteins": run.scores.n,
            "with a near copy": run.audit["near_copies"],
            "identical": run.audit["identical"],
            title(metric): figure(metric, run.scores.metric(metric)),
            "without near copies": figure(metric, run.without_copies.metric(metric)),
        }
        for run in topic.runs
    )
    notes = dict.fromkeys(text for run in topic.runs for text in run.notes)
    page.add(table(pd.DataFrame(audits)), note(meaning), *map(note, notes))


def add_provenance(page: Page, store: Store, topic: Topic) -> None:
    page.section("Provenance")
    views = [version.view for version in topic.versions]
    for run in topic.runs:
        views += [*run.versions.values(), *run.origin.test_versions.values()]
    with store.reading() as db:
        versions = [find_version(db, view) for view in dict.fromkeys(views)]
        sources = choose_sources(db, topic.dataset)
    if topic.boards:
        page.add(table(pd.DataFrame(map(_origin, topic.runs))))
    elif sources:
        page.add(note(f"Sources: {_pairs(sources)}."))
    sets = (
        {
            "feature version": version.view,
            "kind": version.definition.kind,
            "columns": len(version.columns),
            "fingerprint": version.definition.fingerprint[:12],
            "definition": _first_words(version.definition.kind, version.definition.text),
        }
        for version in versions
    )
    page.add(table(pd.DataFrame(sets)))
    libraries = dict.fromkeys(_pairs(run.libraries, " ") for run in topic.runs)
    page.add(*(note(f"Run with {text}.") for text in libraries))


def _origin(run: Run) -> dict[str, object]:
    settings = run.settings
    return {
        "run": run.run_id,
        "made": f"{run.created:%Y-%m-%d %H:%M}",
        "features": ", ".join(run.versions.get(name, f"{name} (learned)") for name in run.features),
        "sources": _pairs(run.origin.sources),
        "model": f"{settings.model}{display.describe_chosen(run.chosen)}, scaling "
        f"{settings.scaling}{', labels weighted' * settings.balance}",
        "seed": settings.seed,
    }


def _pairs(facts: Mapping[str, str], between: str = "=") -> str:
    return ", ".join(f"{key}{between}{value}" for key, value in facts.items())


def _first_words(kind: str, text: str) -> str:
    words = " ".join((text.partition("\n")[0] if kind == "built-in" else text).split())
    return words if len(words) <= 400 else f"{words[:400]}…"
