"""The one contract of feature sets, for the built-in ones and for users' own."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldstore.batch import Batch
from foldstore.errors import FoldstoreError, UsageError, unknown_name
from foldstore.tracks import TRACK_TYPES

Value: TypeAlias = int | float | str

MAX_WIDTH = 50_000
WIDE = 256
"""Sets with more columns than this are single precision."""


@dataclass(frozen=True)
class Matrix:
    """A row of values per protein, NaN where there is none, and the reason for each such row."""

    values: NDArray[np.floating]
    reasons: Mapping[int, str]


@dataclass(frozen=True)
class FeatureSet:
    """A pure function of a batch, with its declaration and the values of its parameters."""

    kind: ClassVar[str] = "built-in"
    name: str
    function: Callable[..., Any]
    labels: Sequence[str] | Callable[..., Sequence[str]]
    inputs: tuple[str, ...] = ()
    shortest: int | Callable[..., int] = 1
    undefined: str = "not defined for this protein"
    revision: str = "1"
    changed: Mapping[str, Value] = field(default_factory=dict)
    """The parameters that are not at their default."""
    skip_unknown: bool = False
    notes: str = ""
    piece: int | None = None

    def __str__(self) -> str:
        """The set as it is asked for, as in paac:lag=5."""
        return ":".join([self.name, *(f"{name}={value}" for name, value in self.changed.items())])

    @property
    def text(self) -> str:
        """What a store records of the definition."""
        return self.description

    @property
    def description(self) -> str:
        notes = self.notes.replace("{shortest}", str(self.least_length))
        return f"{inspect.getdoc(self.function) or ''}\n\n{notes}".strip()

    @property
    def least_length(self) -> int:
        return self._resolve(self.shortest)

    @property
    def defaults(self) -> dict[str, Value]:
        _, *parameters = inspect.signature(self.function).parameters.values()
        return {parameter.name: parameter.default for parameter in parameters}

    @property
    def parameters(self) -> dict[str, Value]:
        return {**self.defaults, **self.changed}

    @property
    def columns(self) -> list[str]:
        """The column names, without the set's prefix."""
        return list(self._columns)

    @cached_property
    def _columns(self) -> tuple[str, ...]:
        try:
            return tuple(self._resolve(self.labels))
        except UsageError as error:
            raise UsageError(f"{self.name}: {error}") from None

    def configure(self, **parameters: Value) -> Self:
        """This set with other parameters. Text is converted to the type of the default."""
        defaults, values = self.defaults, self.parameters
        for name, value in parameters.items():
            if name not in defaults:
                raise UsageError(unknown_name(f"parameter of {self.name}", name, defaults))
            values[name] = _convert(f"{self.name}:{name}", value, defaults[name])
        changed = {name: value for name, value in values.items() if value != defaults[name]}
        configured = replace(self, changed=changed)
        if not 0 < len(configured.columns) <= MAX_WIDTH:
            raise UsageError(f"{self.name} must have 1 to {MAX_WIDTH:,} columns; check {changed}")
        return configured

    def compute(self, batch: Batch) -> Matrix:
        """Run the function on the proteins that are long enough, and check what it returns."""
        width, shortest = len(self._columns), self.least_length
        if self.inputs == ("ss",):
            # Residues without coordinates would otherwise count as coil.
            batch = batch.seen or batch
        if self.skip_unknown:
            batch = batch.standard
        dtype = np.float32 if width > WIDE else np.float64
        short = batch.lengths < shortest
        values = np.empty((len(batch), width), dtype)
        values[short] = np.nan
        rows = np.flatnonzero(~short)
        given: dict[int, str] = {}
        for piece in self._pieces(batch.select(rows) if short.any() else batch):
            result = self._call(piece, width, dtype)
            values[rows[: len(piece)]] = result.values
            given |= {int(rows[row]): reason for row, reason in result.reasons.items()}
            rows = rows[len(piece) :]
        incomplete = np.flatnonzero(~np.isfinite(values).all(axis=1))
        values[incomplete] = np.where(np.isinf(values[incomplete]), np.nan, values[incomplete])
        residues = "standard residues" if self.skip_unknown else "residues"
        too_short = f"shorter than {shortest} {residues}" if shortest > 1 else f"no {residues}"
        reasons = {
            row: too_short if short[row] else given.get(row, self.undefined)
            for row in incomplete.tolist()
        }
        return Matrix(values, reasons)

    def _pieces(self, batch: Batch) -> Iterable[Batch]:
        if not len(batch):
            return []
        return batch.pieces(self.piece) if self.piece else [batch]

    def _call(self, batch: Batch, width: int, dtype: type) -> Matrix:
        with np.errstate(divide="ignore", invalid="ignore"):
            result = self.function(batch, **self.parameters)
        matrix = result if isinstance(result, Matrix) else Matrix(result, {})
        try:
            with np.errstate(over="raise"):
                values: NDArray[Any] = np.asarray(matrix.values, dtype)
        except FloatingPointError:
            raise FoldstoreError(
                f"{self.name} gave a value beyond 3.4e38, and a set of over {WIDE} columns is "
                "single precision; scale it, or take its logarithm"
            ) from None
        if values.ndim == 1 and width == 1:
            values = values[:, None]
        if values.shape != (len(batch), width):
            raise FoldstoreError(
                f"{self.name} returned shape {values.shape} for {len(batch)} proteins, "
                f"but declares {width} columns"
            )
        return Matrix(values, matrix.reasons)

    def _resolve(self, declared: Any) -> Any:
        """A declaration is a value, or a function of the parameters that it names."""
        if not callable(declared):
            return declared
        wanted = inspect.signature(declared).parameters
        return declared(**{name: v for name, v in self.parameters.items() if name in wanted})


def feature_set(
    columns: Sequence[str] | Callable[..., Sequence[str]],
    *,
    inputs: Sequence[str] = (),
    shortest: int | Callable[..., int] = 1,
    undefined: str = FeatureSet.undefined,
    revision: str = "1",
    name: str | None = None,
    skip_unknown: bool = False,
    notes: str = "",
    piece: int | None = None,
) -> Callable[[Callable[..., ArrayLike | Matrix]], FeatureSet]:
    """Declare a function of a `Batch`, which returns a row per protein, as a feature set.

    The function's further arguments are its parameters, each with a default that is an int, a
    float or a str. Its docstring is the catalogue's entry.

    columns: lower-case names, or a function of the parameters that gives them. That function is
        the place to raise `UsageError` for a parameter out of range.
    inputs: the kinds of track that it reads besides the sequence. A set of `ss` alone does not
        get the residues that a structure lacks.
    shortest: the least length that it takes, or a function of the parameters. Shorter proteins
        get NULL, and never reach it.
    undefined: the reason to give for a row in which it returns NaN, unless it returns a `Matrix`.
    revision: change this when the values change, so that stores start a new version.
    skip_unknown: take X, B, Z, J, U and O out of each protein first, before its length is judged.
    notes: a last paragraph for the catalogue's entry, which a family of sets can share.
        `{shortest}` in it stands for the least length.
    piece: about how many residues to give it at a time, so that its working arrays stay in the
        processor's cache. By default it gets the whole batch.
    """
    for kind in inputs:
        if kind not in TRACK_TYPES:
            raise UsageError(unknown_name("input", kind, TRACK_TYPES))

    def declare(function: Callable[..., ArrayLike | Matrix]) -> FeatureSet:
        return FeatureSet(
            name or function.__name__,
            function,
            columns,
            tuple(inputs),
            shortest,
            undefined,
            revision,
            skip_unknown=skip_unknown,
            notes=notes,
            piece=piece,
        )

    return declare


def check_range(name: str, value: float, least: float, most: float) -> None:
    """Refuse a parameter that is out of range."""
    if not least <= value <= most:
        raise UsageError(f"{name} must be from {least:,} to {most:,}, not {value}")


def check_choice(name: str, value: Value, choices: Iterable[Value]) -> None:
    """Refuse a parameter that is not one of its choices."""
    allowed = list(choices)
    if value not in allowed:
        raise UsageError(f"{name} must be one of {', '.join(map(str, allowed))}, not {value!r}")


def _convert(what: str, value: Value, default: Value) -> Value:
    try:
        converted = type(default)(str(value))
    except ValueError:
        expected = "a whole number" if isinstance(default, int) else "a number"
        raise UsageError(f"{what} must be {expected}, not {value!r}") from None
    if isinstance(converted, float) and not np.isfinite(converted):
        raise UsageError(f"{what} must be a finite number, not {value!r}")
    return converted
