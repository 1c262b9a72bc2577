from dataclasses import replace

import numpy as np
import pytest

from foldstore.analysis.comparison import search_sets
from foldstore.analysis.ranking import holm, rank
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Study
from foldstore.analysis.validation import validate
from foldstore.errors import FoldstoreError

QUICK = Settings("ridge:alpha=1,gamma=0.05,sharpness=1", folds=3)


def simulated(seed, signals, groups=90, copies=1):
    """A set for each strength of signal. The rows of a group are equal."""
    rng = np.random.default_rng(seed)
    labels = np.arange(groups) % 2
    blocks = {
        name: (rng.normal(size=(groups, 4)) + signal * labels[:, None]).repeat(copies, axis=0)
        for name, signal in signals.items()
    }
    return Study.of(labels.repeat(copies), blocks, np.arange(groups).repeat(copies))


def each_alone(study, settings=QUICK):
    return [validate(study.select([name]), settings) for name in study.features]


def test_equally_good_sets_differ_about_as_often_as_the_level():
    signals = np.linspace(0, 1, 100)
    studies = (simulated(seed, {"a": x, "b": x}, copies=2) for seed, x in enumerate(signals))
    p = np.array([rank(each_alone(study)).pairs["p_adjusted"][0] for study in studies])
    assert 1 <= (p < 0.05).sum() <= 10
    assert 12 <= (p < 0.2).sum() <= 28


def test_a_better_set_is_found_and_every_pair_is_counted():
    found = rank(each_alone(simulated(0, {"noise": 0, "strong": 2, "also": 2})))
    table = found.table.set_index("features")
    assert table["rank"]["noise"] == 3 and table["differs"].tolist() == [False, False, True]
    assert ((table["low"] <= table["score"]) & (table["score"] <= table["high"])).all()
    assert len(found.pairs) == 3
    assert found.pairs["p_adjusted"].min() == pytest.approx(3 * found.pairs["p"].min(), abs=0)


def test_copies_and_repeats_do_not_narrow_an_interval():
    def width(copies, repeats):
        study = simulated(1, {"a": 0.7}, copies=copies)
        [row] = rank(each_alone(study, replace(QUICK, repeats=repeats))).table.itertuples()
        return row.high - row.low

    assert width(5, 3) > 0.75 * width(1, 1)


def test_the_least_error_ranks_first():
    signal, noise = np.random.default_rng(0).normal(size=(2, 80, 1))
    found = rank(each_alone(Study.of(signal[:, 0], {"noise": noise, "signal": signal})))
    assert found.metric == "rmse" and found.table["features"].tolist() == ["signal", "noise"]


def test_holm_gives_the_worked_values():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_runs_on_other_folds_are_not_paired():
    study = simulated(0, {"a": 1})
    with pytest.raises(FoldstoreError, match="different folds"):
        rank([validate(study, replace(QUICK, seed=seed)) for seed in (0, 1)])


@pytest.mark.parametrize("others", [1, 5])
def test_a_search_scores_its_winner_on_groups_that_it_never_saw(others):
    signals = {f"noise{index}": 0 for index in range(others)} | {"signal": 2}
    found = search_sets(simulated(0, signals, copies=2), [QUICK])
    assert "signal" in found.holdout.features and found.holdout.accuracy > 0.85
    assert found.holdout.features == found.runs[0].features
    seen = {group for run in found.runs for group in run.rows["group"]}
    assert seen.isdisjoint(found.holdout.predictions["group"])
