"""The contract of learned sets: features that are fitted on the training side of a run."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldstore.analysis.parameters import convert_parameters, parse_named
from foldstore.batch import Batch
from foldstore.features.contract import Value
from foldstore.predictors.hits import Hits
from foldstore.tracks import Track


@dataclass(frozen=True, eq=False)
class Queries:
    """Proteins to describe. They come without labels or tracks."""

    batch: Batch
    hits: Hits | None
    """`query` indexes these proteins and `target` the training side. None unless asked for."""


@dataclass(frozen=True, eq=False)
class Training:
    """All that a learned set may learn from."""

    batch: Batch
    labels: NDArray[Any]
    """Text, or numbers in a regression."""
    groups: NDArray[np.int64]
    """The proteins to be described will be from other groups than these."""
    hits: Hits | None
    """Among these proteins, in both directions, and none of a row with itself."""
    tracks: Mapping[str, Sequence[Track | None]]
    """By kind, a track for each protein that has one."""
    seed: int
    reference: Batch | None = None
    """Proteins from outside the run, if the set asked for any."""


@dataclass(frozen=True, eq=False)
class Learned:
    """A learned set after fitting. Its values are all finite."""

    columns: Sequence[str]
    values: NDArray[np.floating]
    """A row per training protein, made without that protein's own label and tracks."""
    describe: Callable[[Queries], NDArray[np.floating]]


@dataclass(frozen=True)
class LearnedSet:
    """A function from a training side to `Learned`, with the values of its parameters."""

    name: str
    function: Callable[..., Learned]
    inputs: tuple[str, ...] = ()
    costly: bool = False
    needs_classes: bool = False
    reference: Callable[..., Batch | None] | None = None
    changed: Mapping[str, Value] = field(default_factory=dict)

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""

    def __str__(self) -> str:
        return self.name + "".join(f":{key}={value}" for key, value in self.changed.items())

    def fit(self, training: Training) -> Learned:
        return self.function(training, **self.changed)


def learned_set(
    *,
    inputs: Sequence[str] = (),
    costly: bool = False,
    needs_classes: bool = False,
    reference: Callable[..., Batch | None] | None = None,
) -> Callable[[Callable[..., Learned]], LearnedSet]:
    """Declare a function of `Training` as a learned set. Further arguments are its parameters.

    inputs: `hits`, and the kinds of track that it reads.
    costly: it is too slow to be fitted again for every protein of a jackknife.
    needs_classes: it cannot serve a regression.
    reference: a function of the store, the ids of all the run's proteins and the set's changed
        parameters. A batch that it returns takes the place of `inputs`.
    """
    return lambda function: LearnedSet(
        function.__name__, function, tuple(inputs), costly, needs_classes, reference
    )


@cache
def learned_sets() -> dict[str, LearnedSet]:
    """Every `LearnedSet` that a module of `foldstore.analysis.learned` declares, by name."""
    package = import_module("foldstore.analysis.learned")
    names = (info.name for info in iter_modules(package.__path__, f"{package.__name__}."))
    candidates = (each for name in names for each in vars(import_module(name)).values())
    return {each.name: each for each in candidates if isinstance(each, LearnedSet)}


def find_learned(text: str) -> LearnedSet | None:
    """The learned set that `name:parameter=value` names, or None if there is none of that name."""
    found = learned_sets().get(text.partition(":")[0].strip().lower())
    if found is None:
        return None
    name, given = parse_named(text)
    return replace(found, changed=convert_parameters(name, found.function, given))
