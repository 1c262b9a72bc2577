import json
from dataclasses import replace

import numpy as np
import pytest

from foldstore.analysis.folds import make_folds
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Study
from foldstore.analysis.validation import validate
from foldstore.errors import FoldstoreError, UsageError


def triplets(seed=0, **options):
    """Fifty groups of three near-equal rows, with a random label for each group."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(50, 8)).repeat(3, axis=0) + rng.normal(0, 0.01, (150, 8))
    labels = rng.permutation(np.arange(50) % 2).repeat(3)
    return Study.of(labels, {"x": values}, np.arange(150) // 3, **options)


def test_groups_stay_whole_and_repeats_differ():
    study = triplets()
    folds = make_folds(study, Settings(repeats=2))
    assert (np.ptp(folds.reshape(2, 50, 3), axis=2) == 0).all()
    assert (folds[0] != folds[1]).any()
    assert (folds == make_folds(study, Settings(repeats=2))).all()
    run = validate(study, Settings("lda", repeats=2))
    assert (run.folds == folds).all() and run.n == 150 and len(run.predictions) == 300


def test_folds_do_not_depend_on_the_order_of_rows():
    study, order = triplets(), np.random.default_rng(0).permutation(150)
    for settings in (Settings(), Settings(cv="kfold")):
        assert (
            make_folds(study, settings)[:, order] == make_folds(study.take(order), settings)
        ).all()


def test_only_grouped_folds_keep_copies_from_giving_labels_away():
    assert validate(triplets(), Settings(cv="kfold")).accuracy > 0.95
    assert validate(triplets(), Settings()).accuracy < 0.7


@pytest.mark.parametrize("model", ["ridge", "svm", "logreg", "knn"])
def test_the_test_side_has_no_say_in_scaling_or_tuning(model):
    study = triplets(split=["train"] * 120 + ["test"] * 30)
    [block] = study.blocks
    values, labels = block.values.copy(), study.labels.copy()
    values[121:] *= 1000
    labels[120:] = "0"
    changed = replace(
        study, rows=study.rows.assign(label=labels), blocks=(replace(block, values=values),)
    )
    first, second = (validate(each, Settings(model, "split")) for each in (study, changed))
    assert first.chosen == second.chosen
    assert first.answers.iloc[0].equals(second.answers.iloc[0])


def test_inner_folds_are_grouped_too():
    grouped, plain = (validate(triplets(), Settings(cv=cv)) for cv in ("grouped", "kfold"))
    assert grouped.answers["probability"].mean() < 0.7 < plain.answers["probability"].mean()


def test_the_baseline_guesses_from_the_training_side():
    split = ["train"] * 5 + ["test"] * 4
    study = Study.of(list("aaabbbbba"), {"x": np.arange(9.0)[:, None]}, split=split)
    run = validate(study, Settings(cv="split"))
    assert (run.guess, run.baseline.accuracy) == ("a", 0.25)


def test_a_run_is_plain_json_and_shows_names_as_text():
    study = triplets()
    labels = np.where(study.labels == "0", "<script>", "b")
    run = validate(replace(study, rows=study.rows.assign(label=labels)), Settings("nb"))
    result = json.loads(json.dumps(run.to_dict(), allow_nan=False))
    assert result["per_class"]["<script>"]["n"] == 75 and result["roc_auc"] == run.roc_auc
    assert "<script>" not in run._repr_html_() and "&lt;script&gt;" in run._repr_html_()
    assert not hasattr(run, "rmse")


@pytest.mark.parametrize(
    "options",
    [
        {"cv": "loo"},
        {"folds": "1"},
        {"folds": 2.5},
        {"repeats": 0},
        {"seed": -1},
        {"cv": "jackknife", "folds": 3},
        {"cv": "grouped", "folds": "batch"},
        {"fold": 3},
    ],
)
def test_contradictory_settings_are_refused(options):
    with pytest.raises(UsageError):
        Settings.parse(options)


@pytest.mark.parametrize(
    ("labels", "groups", "settings", "message"),
    [
        ("aaaa", "1234", Settings(), "nothing to learn"),
        ("abab", "1111", Settings(), "2 groups"),
        ("aabb", "1122", Settings(), "no class can be learned"),
        ("abab", "1234", Settings(cv="split"), "needs both sides"),
    ],
)
def test_a_hopeless_study_is_refused(labels, groups, settings, message):
    with pytest.raises(FoldstoreError, match=message):
        validate(Study.of(list(labels), {"x": np.eye(4)}, list(groups)), settings)
