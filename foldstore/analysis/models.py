"""The models by name. Each is a function that tunes an estimator on a training side.

A function's further arguments are the model's parameters. One that is left at 0 is chosen.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

from foldstore.analysis.kernels import KERNEL_ROWS
from foldstore.analysis.parameters import convert_parameters, parse_named
from foldstore.analysis.settings import Settings
from foldstore.analysis.tuning import Examples, Tuned
from foldstore.errors import FoldstoreError, UsageError, unknown_name
from foldstore.features.contract import Value

UNLIMITED = 2**62

TREE_ROWS = 16_000
"""The most rows that one tree of a forest draws."""


@dataclass(frozen=True)
class Model:
    """A model with the values of its parameters, and the limits past which it is refused."""

    name: str
    regresses: bool = False
    module: str = "scikit_models"
    """Where the function of this name is. It is imported on first use."""
    most_rows: int = UNLIMITED
    most_labels: int = UNLIMITED
    most_cells: int = 300_000_000
    """Of rows times labels."""
    rows_at_once: int = UNLIMITED
    """Beyond this, more rows make no more cells."""
    pretrained: bool = False
    """If so, it scales the values itself, and its module has `disclose` and `find_embedding`."""
    changed: Mapping[str, Value] = field(default_factory=dict)
    estimator: Any = None
    """A user's own, in place of a function."""

    @property
    def function(self) -> Callable[..., Tuned]:
        return getattr(import_module(f"foldstore.analysis.{self.module}"), self.name)

    def disclose(self, sequences: Sequence[str]) -> list[str]:
        """What the model had learned before it met these proteins."""
        return (
            import_module(self.function.__module__).disclose(sequences) if self.pretrained else []
        )

    def check_sets(self, names: Sequence[str]) -> None:
        if self.pretrained:
            import_module(self.function.__module__).find_embedding(names)

    def tune(self, examples: Examples, chosen: Mapping[str, float]) -> Tuned:
        if self.estimator is not None:
            from foldstore.analysis.adapters import adopt

            return Tuned(adopt(self.estimator, examples.labels, examples.seed))
        return self.function(examples, **{**self.changed, **chosen})

    def check(self, rows: int, labels: int) -> None:
        """Refuse a training side of this size. A numeric target has 0 labels."""
        if not labels and not self.regresses:
            able = ", ".join(name for name, model in MODELS.items() if model.regresses)
            raise UsageError(f"{self.name} cannot predict a number; choose from: {able}")
        for size, limit, what in (
            (rows, self.most_rows, "training proteins"),
            (labels, self.most_labels, "labels"),
            (min(rows, self.rows_at_once) * labels, self.most_cells, "proteins times labels"),
        ):
            if size > limit:
                other = "" if self.name == "ridge" else "--model ridge, or "
                raise FoldstoreError(
                    f"{self.name} takes at most {limit:,} {what}, and this run has {size:,}; "
                    f"use {other}a smaller dataset"
                )


MODELS = {
    model.name: model
    for model in (
        Model("ridge", regresses=True, module="ridge"),
        Model("svm", regresses=True, most_rows=KERNEL_ROWS, most_labels=300),
        # Each node of each tree holds a share for every label.
        Model("rf", regresses=True, most_cells=1_500_000, rows_at_once=TREE_ROWS),
        Model("boosting", regresses=True, most_labels=300),
        Model("lda"),
        Model("logreg"),
        Model("knn", regresses=True),
        Model("nb"),
        Model("kstar", most_rows=KERNEL_ROWS),
        Model("mahalanobis"),
        Model("transfer", regresses=True, module="transfer", pretrained=True),
    )
}
ALIASES = {"svr": "svm", "forest": "rf", "gb": "boosting", "gbm": "boosting", "k*": "kstar"}


def find_model(settings: Settings) -> Model:
    """The model that the settings name, or a wrapper of the user's own estimator."""
    if settings.estimator is not None:
        return Model(settings.model, regresses=True, estimator=settings.estimator)
    name, given = parse_named(settings.model)
    model = MODELS.get(ALIASES.get(name, name))
    if model is None:
        raise UsageError(unknown_name("model", name, MODELS))
    return replace(model, changed=convert_parameters(name, model.function, given))
