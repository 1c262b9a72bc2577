"""The choices that, with a study, determine a run's predictions."""

from dataclasses import dataclass, field, fields
from typing import Any

from foldstore.errors import UsageError, unknown_name

DEFAULT_MODEL = "ridge"
PROTOCOLS = ("grouped", "kfold", "jackknife", "split")
SCALINGS = ("balanced", "standard", "none")


@dataclass(frozen=True)
class Settings:
    """`Settings(**settings.to_dict())` is the same again, unless it holds a user's estimator."""

    model: str = DEFAULT_MODEL
    """A model with its parameters, or the description of `estimator`."""
    cv: str = "grouped"
    folds: int | str | None = None
    """How many, or the attribute that names each protein's. None is 5, or 10 for `kfold`."""
    repeats: int = 1
    seed: int = 0
    scaling: str = "balanced"
    balance: bool = False
    """Whether every label weighs the same in training, however few its proteins."""
    estimator: Any = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.cv not in PROTOCOLS:
            raise UsageError(unknown_name("cv", self.cv, PROTOCOLS))
        if self.scaling not in SCALINGS:
            raise UsageError(unknown_name("scaling", self.scaling, SCALINGS))
        if not 0 <= self.seed < 2**31:
            raise UsageError(f"--seed must be from 0 to {2**31 - 1}, not {self.seed}")
        if not 1 <= self.repeats <= 100:
            raise UsageError(f"--repeats must be from 1 to 100, not {self.repeats}")
        if isinstance(self.folds, int) and self.folds < 2:
            raise UsageError(f"--folds must be 2 or more, not {self.folds}")
        if self.cv in ("jackknife", "split") and (self.folds is not None or self.repeats > 1):
            raise UsageError(f"--cv {self.cv} fixes the folds: drop --folds and --repeats")
        if isinstance(self.folds, str) and self.repeats > 1:
            raise UsageError("folds that an attribute names are always the same: drop --repeats")

    @property
    def keeps_groups(self) -> bool:
        """Whether tuning and learned sets must expect test proteins from other groups."""
        return self.cv in ("grouped", "split")

    def to_dict(self) -> dict[str, Any]:
        names = (each.name for each in fields(self) if each.name != "estimator")
        return {name: getattr(self, name) for name in names}
