"""Showing results: as text, as HTML in a notebook, and as JSON."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from foldstore.analysis.scores import BinaryScores, ClassScores, Scores
from foldstore.text import count, format_table, printable, some

if TYPE_CHECKING:
    from foldstore.analysis.ranking import Comparison
    from foldstore.analysis.run import Run

Part: TypeAlias = str | pd.DataFrame
"""A paragraph, or a table whose cells are ready to be shown."""

MOST_LABELS_SHOWN = 50
MOST_LABELS_CROSSED = 30

SHARES = ("accuracy", "balanced_accuracy", "sensitivity", "specificity", "precision")
TITLES = {
    "balanced_accuracy": "balanced accuracy",
    "mcc": "MCC",
    "roc_auc": "ROC-AUC",
    "pr_auc": "PR-AUC",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R2",
    "spearman": "Spearman",
}


def figure(metric: str, value: float) -> str:
    if math.isnan(value):
        return "-"
    if metric in SHARES:
        return f"{value:.1%}"
    return f"{value:.4g}" if metric in ("rmse", "mae") else f"{value:.3f}"


def title(metric: str) -> str:
    return TITLES.get(metric, metric)


def protocol(run: "Run") -> str:
    """How the proteins were divided, in a few words."""
    settings, origin, folds = run.settings, run.origin, run.folds[0]
    if settings.cv == "jackknife":
        return "jackknife"
    if settings.cv == "split":
        tested = f"of {origin.test_dataset}" if origin.test_dataset else "of the test split"
        return f"trained on {(folds < 0).sum():,}, tested on {(folds == 0).sum():,} {tested}"
    if isinstance(settings.folds, str):
        return f"{folds.max() + 1} folds from {settings.folds}"
    text = f"{settings.cv}, {folds.max() + 1} folds"
    if settings.cv == "grouped":
        text += f" of {count(run.rows['group'].nunique(), 'group')}"
        text += f" (by {', '.join(['homology', *origin.grouped_by])})"
    return text + (f", {settings.repeats} repeats" if settings.repeats > 1 else "")


def describe_run(run: "Run") -> list[Part]:
    return [_heading(run), *_by_label(run.scores), _summary(run), _audit(run), *run.notes]


def _heading(run: "Run") -> str:
    origin, settings = run.origin, run.settings
    sets = (
        f"{name} ({run.versions.get(name, 'learned')})".removesuffix(" ()") for name in run.features
    )
    facts = {
        "features": ", ".join(sets),
        "sources": ", ".join(f"{kind}={source}" for kind, source in origin.sources.items()),
        "model": settings.model
        + describe_chosen(run.chosen)
        + ", labels balanced" * settings.balance,
        "protocol": f"{protocol(run)}, seed {settings.seed}",
    }
    name = "Run" if run.run_id is None else f"Run {run.run_id}"
    lines = [f"{name}: {origin.target} of {origin.dataset or 'a study'}"]
    lines += [f"{key + ':':<10}{text}" for key, text in facts.items() if text]
    return "\n".join(lines)


def describe_comparison(comparison: "Comparison") -> list[Part]:
    best, metric, table = comparison.runs[0], comparison.metric, comparison.table
    sources = {f"{k}={s}": 0 for run in comparison.runs for k, s in run.origin.sources.items()}
    heading = (
        f"{'Search' if comparison.holdout else 'Comparison'}: {best.origin.target} of "
        f"{best.origin.dataset or 'a study'}, {count(best.scores.n, 'protein')}; {protocol(best)}"
    )
    shown = pd.DataFrame(
        {
            "rank": row.rank,
            "run": row.run_id,
            "features": row.features,
            "model": row.model,
            title(metric): figure(metric, row.score),
            f"{100 - 100 * comparison.level:g}% interval": (
                f"{figure(metric, row.low)} to {figure(metric, row.high)}"
            ),
            "difference": "" if math.isnan(row.p) else figure(metric, row.difference),
            "p": "" if math.isnan(row.p) else _p_value(row.p_adjusted),
            "differs": "" if math.isnan(row.p) else "yes" if row.differs else "no",
        }
        for row in table.itertuples()
    ).dropna(axis="columns", how="all")
    method = (
        f"Differences are from rank {comparison.reference}. Intervals and paired tests come from a "
        f"bootstrap over {count(best.predictions['group'].nunique(), 'group')}; p is corrected "
        f"for {count(len(comparison.pairs), 'test')} (Holm).\n"
        f"Always guessing {'the mean' if best.numeric else best.guess} gives "
        f"{figure(metric, best.baseline.metric(metric))}."
    )
    heading += f"\nsources: {', '.join(sources)}" if sources else ""
    parts: list[Part] = [heading, shown, method, _audit(best), *comparison.notes]
    if comparison.holdout:
        parts += [
            "A search flatters its winner. Report this score, on proteins that it did not see:",
            _heading(comparison.holdout),
            _summary(comparison.holdout),
            _audit(comparison.holdout),
        ]
    return parts


def describe_left_out(left_out: Mapping[str, Sequence[str]]) -> list[str]:
    return [
        f"Left out {count(len(names), 'protein')}, {reason}: {some(names)}."
        for reason, names in left_out.items()
    ]


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def describe_chosen(chosen: Sequence[Mapping[str, float]]) -> str:
    table = pd.DataFrame(list(chosen)).drop(columns="sharpness", errors="ignore")
    spans = (
        dict.fromkeys(f"{x:.4g}" for x in (each.min(), each.max())) for _, each in table.items()
    )
    texts = [f"{name} {' to '.join(span)}" for name, span in zip(table, spans, strict=True)]
    return f" ({', '.join(texts)})" if texts else ""


def _summary(run: "Run") -> pd.DataFrame:
    audit = run.audit
    rows = {"all": run.scores}
    if 0 < audit["identical"] < audit["near_copies"]:
        rows["without identical"] = run.without_identical
    if audit["near_copies"]:
        rows["without near copies"] = run.without_copies
    rows["baseline: the mean" if run.numeric else f"baseline: always {run.guess}"] = run.baseline
    return pd.DataFrame(
        {"test proteins": name, "n": scores.n}
        | {title(metric): figure(metric, value) for metric, value in scores.summary().items()}
        for name, scores in rows.items()
    )


def _audit(run: "Run") -> str:
    audit = run.audit
    return (
        f"Near copies in training: {audit['near_copies']:,} of "
        f"{count(run.scores.n, 'test protein')}, {audit['identical']:,} identical."
    )


def _by_label(scores: Scores) -> list[Part]:
    if not isinstance(scores, ClassScores):
        return []
    table = scores.per_class
    parts: list[Part] = []
    if len(table) > MOST_LABELS_SHOWN:
        parts.append(f"The {MOST_LABELS_SHOWN} commonest of {len(table):,} labels; --json has all:")
        table = table.nlargest(MOST_LABELS_SHOWN, "n")
    cells = {title(key): [figure(key, x) for x in table[key]] for key in table.columns.drop("n")}
    parts.append(table[["n"]].assign(**cells).reset_index())
    if len(scores.labels) <= MOST_LABELS_CROSSED:
        parts.append(scores.confusion.reset_index(names="true \\ predicted"))
    if isinstance(scores, BinaryScores):
        parts.append(f"PR-AUC takes {scores.labels[scores.positive]} as the positive label.")
    return parts


def as_text(parts: Sequence[Part]) -> str:
    return "\n\n".join(
        "\n".join(map(printable, part.split("\n")))
        if isinstance(part, str)
        else format_table(list(part), part.to_numpy().tolist())
        for part in parts
    )


def as_html(parts: Sequence[Part]) -> str:
    return "\n".join(
        f"<p>{escape(part)}</p>".replace("\n", "<br>")
        if isinstance(part, str)
        else part.to_html(index=False, escape=True)
        for part in parts
    )


def as_json(value: Any) -> Any:
    """The same in Python's own types, with None for NaN."""
    if isinstance(value, Mapping):
        return {key: as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
