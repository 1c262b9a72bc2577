"""Ranking runs that share their folds, with a bootstrap over groups of related proteins."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr

from foldstore.analysis import display
from foldstore.analysis.run import Run
from foldstore.errors import FoldstoreError, UsageError, unknown_name

LOWER_IS_BETTER = ("rmse", "mae")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    runs: tuple[Run, ...]
    """Best first, as in `table`."""
    metric: str
    level: float
    table: pd.DataFrame
    """A row per run: its score and interval, and its paired test against the `reference`."""
    pairs: pd.DataFrame
    """Every test that was made. `first` and `second` are ranks."""
    reference: int
    """The rank that the table's differences are taken from."""
    holdout: Run | None = None
    """After a search, its winner on proteins that the search did not see."""

    def __repr__(self) -> str:
        return display.as_text(display.describe_comparison(self))

    def _repr_html_(self) -> str:
        return display.as_html(display.describe_comparison(self))

    def to_dict(self) -> dict[str, Any]:
        best = self.runs[0]
        result = {
            "metric": self.metric,
            "level": self.level,
            "n": best.scores.n,
            "baseline": best.baseline.metric(self.metric),
            "reference": self.reference,
            "ranking": self.table.to_dict("records"),
            "pairs": self.pairs.to_dict("records"),
            "holdout": self.holdout and self.holdout.to_dict(),
            "audit": best.audit,
            "notes": self.notes,
        }
        return display.as_json(result)

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for run in self.runs for note in run.notes))


def rank(
    runs: Sequence[Run],
    metric: str | None = None,
    level: float = 0.05,
    seed: int = 0,
    against_first: bool = False,
) -> Comparison:
    """Test every pair of runs, or the first against each other, with Holm's correction."""
    check_level(level)
    if not runs:
        raise UsageError("there is nothing to compare")
    for run in runs[1:]:
        _require_same_folds(runs[0], run)
    metric = choose_metric(runs[0], metric)
    order = np.argsort([-merit(run, metric) for run in runs], kind="stable")
    runs = [runs[index] for index in order]
    reference = int(order.argmin()) if against_first else 0
    scores = np.array([run.scores.metric(metric) for run in runs])
    draws = _bootstrap(runs, metric, seed)
    # Resampling loses rare labels, which shifts some metrics; the spread about the score is kept.
    deviations = (draws - draws.mean()) * np.sqrt([_dependence(run) for run in runs])
    pairs = pd.DataFrame(
        [
            (*pair, *_test(runs, scores, deviations, *pair))
            for pair in combinations(range(len(runs)), 2)
            if reference in pair or not against_first
        ],
        columns=["first", "second", "difference", "error", "p"],
    )
    pairs["p_adjusted"] = holm(pairs["p"].to_numpy(float))
    pairs["differs"] = pairs["p_adjusted"] < level
    table = pd.DataFrame(
        {
            "rank": np.arange(len(runs)) + 1,
            "run_id": [run.run_id for run in runs],
            "features": [",".join(run.features) for run in runs],
            "model": [run.settings.model for run in runs],
            "score": scores,
            "low": scores + deviations.quantile(level / 2),
            "high": scores + deviations.quantile(1 - level / 2),
            "difference": scores - scores[reference],
        }
    )
    least = 0 if metric in ("accuracy", "balanced_accuracy", "rmse", "mae") else None
    table[["low", "high"]] = table[["low", "high"]].clip(
        least, None if metric in ("rmse", "mae") else 1
    )
    own = pairs[(pairs["first"] == reference) | (pairs["second"] == reference)]
    table = table.join(own.set_index(own["first"] + own["second"] - reference)[["p", "p_adjusted"]])
    table["differs"] = table["p_adjusted"] < level
    pairs[["first", "second"]] += 1
    return Comparison(tuple(runs), metric, level, table, pairs, reference + 1)


def check_level(level: float) -> None:
    if not 0 < level <= 0.5:
        raise UsageError(f"--level is the share of false alarms, such as 0.05, not {level}")


def choose_metric(run: Run, metric: str | None) -> str:
    if metric is None:
        return "balanced_accuracy" if run.settings.balance else run.scores.metrics[0]
    name = metric.strip().lower().replace("-", "_").replace(" ", "_")
    if name not in run.scores.metrics:
        raise UsageError(unknown_name("metric for this target", metric, run.scores.metrics))
    return name


def merit(run: Run, metric: str) -> float:
    """A score on which more is always better."""
    value = run.scores.metric(metric)
    return -np.inf if np.isnan(value) else -value if metric in LOWER_IS_BETTER else value


def holm(p: NDArray[np.float64]) -> NDArray[np.float64]:
    """Holm's adjusted p-values, which bound the chance of any false alarm among them."""
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def _require_same_folds(first: Run, second: Run) -> None:
    for columns, what in (
        (["protein_id"], "test different proteins"),
        (["label"], "have different labels"),
        (["repeat", "fold"], "have different folds"),
    ):
        if not first.predictions[columns].equals(second.predictions[columns]):
            raise FoldstoreError(
                f"runs {first.run_id} and {second.run_id} {what}, so they cannot be paired; give "
                "their --features and --model to compare, which runs them on the same folds"
            )


def _bootstrap(runs: Sequence[Run], metric: str, seed: int) -> pd.DataFrame:
    """A column per run, and a row per sample of whole groups that all the runs share."""
    owners = pd.factorize(runs[0].predictions["group"])[0]
    size, rows = owners.max() + 1, np.arange(len(owners))
    generator = np.random.default_rng(seed)
    draws = []
    for _ in range(int(np.clip(10_000_000 // len(rows), 200, 1_000))):
        sample = rows.repeat(
            np.bincount(generator.integers(size, size=size), minlength=size)[owners]
        )
        draws.append([run.scores.take(sample).metric(metric) for run in runs])
    return pd.DataFrame(draws)


def _dependence(run: Run) -> float:
    """How much more a cross-validated score varies than the bootstrap finds.

    Each protein trains the models that test the others, which up to doubles the variance when they
    fit only noise. The excess fades as they find a signal; its curve comes from simulations.
    """
    if run.settings.cv == "split":
        return 1.0
    skill = run.scores.metric("spearman" if run.numeric else "mcc")
    return 1 + (1 - np.fmax(skill, 0)) ** 4


def _test(
    runs: Sequence[Run], scores: NDArray[Any], deviations: pd.DataFrame, first: int, second: int
) -> tuple[float, float, float]:
    """The difference of two scores, its standard error, and Student's two-sided p-value."""
    groups = runs[0].predictions["group"].nunique()
    difference = scores[first] - scores[second]
    if groups < 2 or np.isnan(difference):
        return difference, np.nan, 1.0
    error = (deviations[first] - deviations[second]).std() * np.sqrt(groups / (groups - 1))
    return difference, error, float(2 * stdtr(groups - 1, -abs(difference) / max(error, 1e-12)))
