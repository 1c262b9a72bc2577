"""The choices that, with a study, determine a run's predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from foldstore.errors import UsageError, unknown_name

DEFAULT_MODEL = "ridge"
PROTOCOLS = ("grouped", "kfold", "jackknife", "split", "given")
SCALINGS = ("balanced", "standard", "range", "none")
MOST_FOLDS = 1_000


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
    estimator: Any = None

    def __post_init__(self) -> None:
        if self.cv not in PROTOCOLS:
            raise UsageError(unknown_name("cv", self.cv, PROTOCOLS))
        if self.scaling not in SCALINGS:
            raise UsageError(unknown_name("scaling", self.scaling, SCALINGS))
        if not 0 <= self.seed < 2**31:
            raise UsageError(f"--seed must be from 0 to {2**31 - 1}, not {self.seed}")
        if not 1 <= self.repeats <= 100:
            raise UsageError(f"--repeats must be from 1 to 100, not {self.repeats}")
        if not isinstance(self.folds, str | None) and self.folds not in range(2, MOST_FOLDS + 1):
            raise UsageError(f"--folds must be from 2 to {MOST_FOLDS:,}, not {self.folds}")
        if self.cv in ("jackknife", "split") and (self.folds is not None or self.repeats > 1):
            raise UsageError(f"--cv {self.cv} fixes the folds: drop --folds and --repeats")
        if isinstance(self.folds, str) != (self.cv == "given"):
            raise UsageError(
                "--folds ATTRIBUTE goes with --cv given, and a number with --cv grouped or kfold"
            )
        if self.cv == "given" and self.repeats > 1:
            raise UsageError("folds that an attribute names are always the same: drop --repeats")

    @classmethod
    def parse(cls, options: Mapping[str, Any], tested_apart: bool = False) -> Self:
        """Settings as a user types them. A test dataset or an attribute of folds implies its cv."""
        given, known = dict(options), [each.name for each in fields(cls)]
        for name, value in options.items():
            if name not in known:
                raise UsageError(unknown_name("option", name, known))
            if name in ("cv", "scaling"):
                given[name] = str(value).strip().lower()
        if isinstance(folds := given.get("folds"), str):
            if folds.strip().removeprefix("-").isdecimal():
                given["folds"] = int(folds)
            elif given.get("cv", "kfold") == "kfold":
                given["cv"] = "given"
        if tested_apart and given.setdefault("cv", "split") != "split":
            raise UsageError("--test-dataset is the test side: drop --cv and --folds")
        return cls(**given)

    @property
    def keeps_groups(self) -> bool:
        """Whether tuning and learned sets must expect test proteins from other groups."""
        return self.cv not in ("kfold", "jackknife")

    def to_dict(self) -> dict[str, Any]:
        names = (each.name for each in fields(self) if each.name != "estimator")
        return {name: getattr(self, name) for name in names}
