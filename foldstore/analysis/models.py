"""The models by name. Each is a function that tunes an estimator on a training side.

A function's further arguments are the model's parameters. One that is left at 0 is chosen.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from foldstore.analysis.classifiers.kstar import KStar
from foldstore.analysis.classifiers.mahalanobis import Mahalanobis
from foldstore.analysis.estimators import Foreign, Forest, Scikit
from foldstore.analysis.kernels import KERNEL_ROWS
from foldstore.analysis.parameters import convert_parameters, parse_named
from foldstore.analysis.ridge import tune_ridge
from foldstore.analysis.settings import Settings
from foldstore.analysis.svm import tune_svm
from foldstore.analysis.tuning import Examples, Tuned, axis, climb
from foldstore.errors import FoldstoreError, UsageError, unknown_name
from foldstore.features.contract import Value

UNLIMITED = 2**62


def ridge(
    examples: Examples,
    alpha: float = 0.0,
    gamma: float = 0.0,
    sharpness: float = 0.0,
    landmarks: int = 0,
) -> Tuned:
    return tune_ridge(examples, alpha, gamma, sharpness, min(landmarks, KERNEL_ROWS))


def svm(
    examples: Examples,
    c: float = 0.0,
    gamma: float = 0.0,
    grid: str = "scaled",
    sharpness: float = 0.0,
) -> Tuned:
    if grid not in ("scaled", "paper"):
        raise UsageError(unknown_name("svm:grid", grid, ("scaled", "paper")))
    return tune_svm(examples, c, gamma, sharpness, paper=grid == "paper")


def rf(examples: Examples, trees: int = 300, max_features: int = 0) -> Tuned:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    width = examples.values.shape[1]
    usual = max(int(width**0.5), min(width // 3, 100) if examples.numeric else 1)
    forest = RandomForestRegressor if examples.numeric else RandomForestClassifier
    tried = min(max_features or usual, width)
    return Tuned(Forest(forest(trees, max_features=tried, random_state=examples.seed, n_jobs=-1)))


def boosting(examples: Examples, trees: int = 100, rate: float = 0.1) -> Tuned:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    kind = HistGradientBoostingRegressor if examples.numeric else HistGradientBoostingClassifier
    return _wrap(
        kind(
            max_iter=trees,
            learning_rate=rate,
            max_leaf_nodes=15,
            max_bins=63,
            min_samples_leaf=int(np.clip(len(examples) // 20, 2, 20)),
            # Without a penalty, the steps for rare labels diverge.
            l2_regularization=1.0,
            early_stopping=False,
            random_state=examples.seed,
        )
    )


def lda(examples: Examples, components: int = 0) -> Tuned:
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.pipeline import make_pipeline

    # With nearly as many columns as rows, the pooled covariance is mostly noise.
    most = components or max((len(examples) - examples.classes) // 4, 1)
    if examples.values.shape[1] <= most:
        return _wrap(LinearDiscriminantAnalysis())
    steps = PCA(most, random_state=examples.seed), LinearDiscriminantAnalysis()
    return Tuned(Scikit(make_pipeline(*steps)), {"components": most})


def logreg(examples: Examples, c: float = 0.0) -> Tuned:
    from sklearn.linear_model import LogisticRegression

    candidates = axis(c, 4.0 ** np.arange(-6, 4))
    return _search(examples, "c", candidates, lambda c: LogisticRegression(C=c, max_iter=300))


def knn(examples: Examples, k: int = 0) -> Tuned:
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

    kind = KNeighborsRegressor if examples.numeric else KNeighborsClassifier
    fewest = min((len(train) for train, _ in examples.sample().splits()), default=1)
    candidates = axis(k, (each for each in (1, 3, 5, 9, 15, 25, 45) if each <= fewest))
    return _search(examples, "k", candidates, lambda k: kind(int(k), weights="distance"))


def nb(examples: Examples) -> Tuned:
    from sklearn.naive_bayes import GaussianNB

    # The default lets a column that is constant in one class decide alone.
    return _wrap(GaussianNB(var_smoothing=1e-3))


def kstar(examples: Examples, blend: float = 20.0) -> Tuned:
    return _wrap(KStar(blend=blend))


def mahalanobis(examples: Examples, covariance: str = "pooled") -> Tuned:
    return Tuned(Scikit(Mahalanobis(covariance=covariance), ignores_sizes=True))


def _wrap(estimator: Any) -> Tuned:
    return Tuned(Scikit(estimator))


def _search(
    examples: Examples, name: str, candidates: list[float], build: Callable[[float], Any]
) -> Tuned:
    sample = examples.sample()
    splits = sample.splits()

    def loss(value: float) -> float:
        total = 0.0
        for train, test in splits:
            side = sample.take(train)
            fitted = Scikit(build(value)).fit(side.values, side.targets, side.weights)
            predicted, _ = fitted.answer(sample.values[test])
            if not sample.numeric:
                predicted = np.unique(sample.targets[train])[predicted]
            total += sample.loss(test, predicted)
        return total

    (best,) = climb(loss, candidates)
    return Tuned(Scikit(build(best)), {name: best})


@dataclass(frozen=True)
class Model:
    """A model with the values of its parameters, and the limits past which it is refused."""

    name: str
    function: Callable[..., Tuned]
    regresses: bool = False
    most_rows: int = UNLIMITED
    most_labels: int = UNLIMITED
    most_cells: int = UNLIMITED
    """Of rows times labels."""
    changed: Mapping[str, Value] = field(default_factory=dict)

    def tune(self, examples: Examples, chosen: Mapping[str, float]) -> Tuned:
        return self.function(examples, **{**self.changed, **chosen})

    def check(self, rows: int, labels: int) -> None:
        """Refuse a training side of this size. A numeric target has 0 labels."""
        if not labels and not self.regresses:
            able = ", ".join(name for name, model in MODELS.items() if model.regresses)
            raise UsageError(f"{self.name} cannot predict a number; choose from: {able}")
        for size, limit, what in (
            (rows, self.most_rows, "training proteins"),
            (labels, self.most_labels, "labels"),
            (rows * labels, self.most_cells, "proteins times labels"),
        ):
            if size > limit:
                raise FoldstoreError(
                    f"{self.name} takes at most {limit:,} {what}, and this run has {size:,}; "
                    "use --model ridge, or a smaller dataset"
                )


MODELS = {
    model.name: model
    for model in (
        Model("ridge", ridge, regresses=True),
        Model("svm", svm, regresses=True, most_rows=KERNEL_ROWS, most_labels=300),
        # Each node of each tree holds a share for every label.
        Model("rf", rf, regresses=True, most_cells=3_000_000),
        Model("boosting", boosting, regresses=True, most_labels=300),
        Model("lda", lda),
        Model("logreg", logreg),
        Model("knn", knn, regresses=True),
        Model("nb", nb),
        Model("kstar", kstar, most_rows=KERNEL_ROWS),
        Model("mahalanobis", mahalanobis),
    )
}
ALIASES = {"svr": "svm", "forest": "rf", "gb": "boosting", "gbm": "boosting", "k*": "kstar"}


def find_model(settings: Settings) -> Model:
    """The model that the settings name, or a wrapper of the user's own estimator."""
    if settings.estimator is not None:
        return Model(settings.model, lambda examples: _seeded(settings.estimator, examples), True)
    name, given = parse_named(settings.model)
    model = MODELS.get(ALIASES.get(name, name))
    if model is None:
        raise UsageError(unknown_name("model", name, MODELS))
    return replace(model, changed=convert_parameters(name, model.function, given))


def _seeded(estimator: Any, examples: Examples) -> Tuned:
    copy = clone(estimator)
    unset = (k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None)
    copy.set_params(**dict.fromkeys(unset, examples.seed))
    # The estimator sees classes as numbers, so weights that name labels are translated.
    for key, weights in copy.get_params().items():
        if key.endswith("class_weight") and isinstance(weights, dict):
            named = {str(label): weight for label, weight in weights.items()}
            labels = [] if examples.labels is None else examples.labels
            copy.set_params(**{key: {i: named.get(each, 1) for i, each in enumerate(labels)}})
    return Tuned(Foreign(copy))
