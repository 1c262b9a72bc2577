import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge as TheirRidge
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

from foldstore.analysis import ridge
from foldstore.analysis.fitting import fit
from foldstore.analysis.models import MODELS
from foldstore.analysis.settings import Settings
from foldstore.analysis.study import Study
from foldstore.analysis.svm import Svm
from foldstore.analysis.validation import validate
from foldstore.errors import FoldstoreError, UsageError

QUICK = {"rf": "rf:trees=20", "boosting": "boosting:trees=15:rate=0.3"}
GENERAL = {name: model for name, model in MODELS.items() if not model.pretrained}
ALL = [QUICK.get(name, name) for name in GENERAL]
REGRESSORS = [QUICK.get(name, name) for name, model in GENERAL.items() if model.regresses]


def blobs(size, apart, seed=0, classes=3):
    classes = np.arange(size) % classes
    noise = np.random.default_rng(seed).normal(size=(size, 4))
    return noise + apart * np.eye(4)[classes], classes


@pytest.mark.parametrize("model", ALL)
def test_every_model_learns_labels_and_can_skip_its_tuning(model):
    (values, labels), (new, truth) = blobs(60, 4), blobs(60, 4, seed=1)
    study, settings = Study.of(labels, {"x": values}), Settings(model)
    fitted = fit(study, settings)
    answers = fitted.predict([new])
    assert np.mean(answers.predicted == truth.astype(str)) > 0.85
    assert ((answers.probability > 0.3) & (answers.probability <= 1 + 1e-9)).all()
    again = fit(study, settings, fitted.chosen).predict([new])
    assert again.probability == pytest.approx(answers.probability)


@pytest.mark.parametrize("model", REGRESSORS)
def test_a_known_numeric_signal_is_recovered(model):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(240, 2))
    signal = 500 + 30 * values[:, 0] + 10 * values[:, 1] ** 2
    study = Study.of(signal + rng.normal(0, 5, 240), {"x": values})
    run = validate(study, Settings(model, folds=3))
    assert run.r2 > 0.8 and run.spearman > 0.9
    assert 4.5 < run.rmse < run.baseline.rmse / 2


@pytest.mark.parametrize("model", ALL)
@pytest.mark.parametrize("constant", [False, True])
def test_every_model_copes_with_rare_labels_and_flat_columns(model, constant):
    values = np.column_stack([blobs(9, 4)[0] * (not constant), np.ones(9)])
    run = validate(Study.of(list("aaaabbbcd"), {"x": values}), Settings(model, folds=2))
    assert run.n == 9 and run.unlearnable == ["c", "d"]
    assert run.answers["probability"].notna().all()


@pytest.mark.parametrize("model", ["ridge", "svm", "lda", "knn:k=15", "logreg", "nb"])
def test_balancing_finds_more_of_a_rare_label(model):
    rng = np.random.default_rng(0)
    rare = np.arange(1300) % 10 == 0
    values = rng.normal(size=(1300, 2)) + rare[:, None]
    study = Study.of(rare, {"x": values}).take(np.arange(300))
    plain, balanced = (
        fit(study, Settings(model, balance=balance)).predict([values[300:][rare[300:]]]).predicted
        for balance in (False, True)
    )
    assert np.mean(balanced == "True") > np.mean(plain == "True") + 0.2


@pytest.mark.parametrize(("c", "gamma"), [(0.03, 0.1), (1, 0.25), (32, 1)])
def test_the_svm_jackknife_is_that_of_scikit_learn(c, gamma):
    values, classes = blobs(90, 1.5)
    classes[0] = 3
    predicted, _ = Svm(c, gamma).jackknife(values, classes, np.ones(90))
    expected = cross_val_predict(SVC(C=c, gamma=gamma), values, classes, cv=LeaveOneOut())
    assert (predicted == expected).all()


def test_ridge_and_its_jackknife_are_those_of_scikit_learn():
    values, _ = blobs(40, 1)
    targets = values[:, 0] ** 2 - np.mean(values[:, 0] ** 2)
    theirs = TheirRidge(alpha=0.5, kernel="precomputed")
    kernel = rbf_kernel(values, gamma=0.2) + 1
    ours = ridge.KernelRidge(0.5, 0.2).fit(values, targets, np.ones(40))
    assert ours.answer(values)[0] == pytest.approx(theirs.fit(kernel, targets).predict(kernel))
    expected = cross_val_predict(theirs, kernel, targets, cv=LeaveOneOut())
    assert ours.jackknife(values, targets, np.ones(40))[0] == pytest.approx(expected)


def test_ridge_on_landmarks_is_close_to_the_exact_solution():
    (values, classes), (new, _) = blobs(600, 2), blobs(300, 2, seed=1)
    values[300:] = values[:300]
    exact, rough = (
        ridge.KernelRidge(1, 0.05, landmarks=count).fit(values, classes, np.ones(600)).answer(new)
        for count in (0, 150)
    )
    assert np.mean(exact[0] == rough[0]) > 0.98


def test_tuning_in_single_precision_chooses_alike():
    values, labels = blobs(300, 1.5)
    study = Study.of(labels, {"x": values}, groups=np.arange(300) // 2)
    exact, rough = (fit(study, Settings(each)).chosen for each in ("ridge", "ridge:landmarks=99"))
    assert rough == pytest.approx({**exact, "landmarks": 99}, rel=0.01)


@pytest.mark.parametrize("model", ["ridge", "rf:trees=20", "knn:k=1", "lda"])
def test_a_jackknife_does_not_remember_the_protein(model):
    values, labels = blobs(90, 0)
    run = validate(Study.of(labels, {"x": values}), Settings(model, "jackknife"))
    assert run.n == 90 and run.accuracy < 0.5
    assert "A jackknife scales and tunes once" in str(run)


def test_a_wide_set_does_not_drown_a_narrow_one():
    values, labels = blobs(120, 3)
    noise = np.random.default_rng(5).normal(size=(120, 2000))
    study = Study.of(labels, {"narrow": values, "wide": noise})
    balanced, standard = (
        validate(study, Settings("knn:k=9", scaling=each)) for each in ("balanced", "standard")
    )
    assert balanced.accuracy > 0.9 and standard.accuracy < 0.7


def test_a_users_estimator_is_copied_and_may_weigh_labels_by_name():
    values, classes = blobs(90, 1, classes=2)
    estimator = RidgeClassifier(class_weight={"x": 1000, "y": 1})
    study = Study.of(np.array(["y", "x"])[classes], {"x": values})
    run = validate(study, Settings("mine", estimator=estimator))
    assert set(run.answers["predicted"]) == {"x"} and run.roc_auc > 0.6
    assert not hasattr(estimator, "coef_")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("svn", "choose from"),
        ("svm:cost=1", "unknown parameter"),
        ("svm:c=-1", "from 0 up"),
        ("rf:trees", "cannot read"),
        ("rf:trees=0", "cannot fit"),
        ("knn:k=500", "cannot fit"),
    ],
)
def test_a_wrong_model_is_explained(model, message):
    values, labels = blobs(30, 1)
    with pytest.raises(FoldstoreError, match=message):
        validate(Study.of(labels, {"x": values}), Settings(model))


def test_what_would_not_fit_is_refused_before_it_starts():
    values, labels = blobs(20_000, 1)
    study = Study.of(labels, {"x": values})
    for settings in (Settings("svm"), Settings("lda", "jackknife")):
        with pytest.raises(FoldstoreError, match="at most"):
            validate(study, settings)
    with pytest.raises(UsageError, match="cannot predict a number"):
        validate(Study.of(values[:, 0], {"x": values}), Settings("lda"))
