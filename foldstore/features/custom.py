"""Users' own Python features: the decorator, and the sets that installed packages offer."""

import inspect
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, ClassVar, Self, overload

import numpy as np

from foldstore.batch import Batch, blank_field
from foldstore.errors import FoldstoreError, UsageError
from foldstore.features.catalogue import own_name
from foldstore.features.contract import FeatureSet, Matrix, Value, feature_set
from foldstore.features.fingerprint import fingerprint
from foldstore.features.labels import column_names

ENTRY_POINTS = "foldstore.features"

ARGUMENTS = {
    "ss": ("ss", "ss3"),
    **{name: ("ss", name) for name in ("ss3", "ss8", "p_h", "p_e", "p_c")},
    "rsa": ("rsa", "rsa"),
    **{name: ("torsions", name) for name in ("phi", "psi")},
    "backbone": ("backbone", "atoms"),
    **{name: ("backbone", name) for name in ("omega", "plddt")},
    "pssm": ("pssm", "scores"),
    "percents": ("pssm", "percents"),
    "hmm": ("hmm", "emissions"),
}
"""What a function of one protein can ask for, besides its sequence: a kind of track and a field."""

_SEQUENCE = ("sequence", "seq")
_DECLARED: dict[str, "OwnSet"] = {}

# A function may change its own globals as it runs, as in filling a cache, which makes no new
# version. These hold the revision of each fingerprint so reached, and those that change nothing.
_REVISIONS: dict[str, str] = {}
_STEADY: set[str] = set()
_RUNNING = threading.RLock()


@dataclass(frozen=True)
class OwnSet(FeatureSet):
    """A user's feature set. Calling it calls the function as it was written."""

    kind: ClassVar[str] = "python"
    written: Callable[..., Any] = field(kw_only=True)
    declared: tuple[object, ...] = field(kw_only=True)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.written(*arguments, **named)

    def __getstate__(self) -> bytes:
        """A worker process cannot import a notebook's function, so it is sent by value."""
        import cloudpickle

        return cloudpickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        import cloudpickle

        vars(self).update(cloudpickle.loads(state))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def text(self) -> str:
        try:
            return inspect.getsource(self.written)
        except (OSError, TypeError):
            return self.description

    def revised(self) -> Self:
        """This set, with the revision of its code and of the values that the code uses now."""
        now = fingerprint(self.written, *self.declared)
        return replace(self, revision=_REVISIONS.get(now, now))

    def compute(self, batch: Batch) -> Matrix:
        try:
            with _running(self):
                # Other sets share the batch, so the function gets a copy that it may change.
                return super().compute(batch.select(range(len(batch))))
        except FoldstoreError:
            raise
        except Exception as error:
            raise FoldstoreError(f"{self.name} failed with {_worded(error)}") from error


@contextmanager
def _running(own: OwnSet) -> Iterator[None]:
    """Run users' code in one thread at a time, and note what it changes of its own globals."""
    with _RUNNING:
        before = None if own.revision in _STEADY else own.revised().revision
        yield
        if before:
            after = fingerprint(own.written, *own.declared)
            _REVISIONS[after] = before
            if after == before:
                _STEADY.add(before)


@overload
def feature(function: Callable[..., Any], /, **declaration: Any) -> OwnSet: ...
@overload
def feature(**declaration: Any) -> Callable[[Callable[..., Any]], OwnSet]: ...
def feature(function: Callable[..., Any] | None = None, /, **declaration: Any) -> Any:
    """Make a function a feature set, which this process can then ask for by the function's name.

        @foldstore.feature
        def net_charge(sequence):
            return sum(map(sequence.count, "KR")) - sum(map(sequence.count, "DE"))

    The function takes one protein, and names what it needs: `sequence`, `ss`, `ss8`, `p_h`, `p_e`,
    `p_c`, `rsa`, `phi`, `psi`, `backbone`, `omega`, `plddt`, `pssm`, `percents` or `hmm`. It
    returns a number; with `columns=[...]`, a list or a dict of them; or None for NULL. An
    arithmetic, lookup or value error gives that protein NULL, with the error as the reason.

    A function whose first argument is `batch` takes a `Batch` instead, as the built-in sets do, and
    names its tracks in `inputs=[...]`. Further arguments whose default is an int, a float or a str
    are parameters. The other keywords are `name`, `shortest`, `skip_unknown`, `undefined`,
    `revision` and `piece`, as in `foldstore.features.contract.feature_set`.
    """
    if function is None:
        return lambda function: feature(function, **declaration)
    if not callable(function):
        raise UsageError(f"give the columns by keyword: @foldstore.feature(columns={function!r})")
    own = _declare(function, **declaration)
    _DECLARED[own.name] = own
    return own


class OwnSets(Mapping[str, OwnSet]):
    """The sets of this process and of installed packages, loaded and revised when asked for."""

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({*_DECLARED, *_entry_points().names}))

    def __len__(self) -> int:
        return len(set(iter(self)))

    def __contains__(self, name: object) -> bool:
        return name in _DECLARED or name in _entry_points().names

    def __getitem__(self, name: str) -> OwnSet:
        if name in _DECLARED:
            return _DECLARED[name].revised()
        entry = _entry_points()[name]
        try:
            found = entry.load()
        except Exception as error:
            raise FoldstoreError(f"cannot load {entry.value}: {_worded(error)}") from error
        if not isinstance(found, OwnSet):
            raise FoldstoreError(f"{entry.value} must be decorated with @foldstore.feature")
        return replace(found, name=own_name(name)).revised()


def _entry_points() -> Any:
    from importlib.metadata import entry_points

    return entry_points(group=ENTRY_POINTS)


def _declare(
    written: Callable[..., Any],
    *,
    columns: Sequence[str] | Callable[..., Sequence[str]] = ("value",),
    inputs: Sequence[str] = (),
    name: str | None = None,
    **options: Any,
) -> OwnSet:
    name = own_name(name or written.__name__)
    arguments = inspect.signature(written).parameters.values()
    needed = [each.name for each in arguments if each.default is each.empty]
    parameters = [each for each in arguments if type(each.default) in (int, float, str)]
    kinds = [inputs] if isinstance(inputs, str) else list(inputs)
    if needed != ["batch"]:
        kinds += _kinds(name, needed)

    def labels(**values: Value) -> Sequence[str]:
        if callable(columns):
            return columns(**{key: values[key] for key in inspect.signature(columns).parameters})
        return [columns] if isinstance(columns, str) else columns

    def names(**values: Value) -> list[str]:
        return column_names(labels(**values))

    def function(batch: Batch, **values: Value) -> Any:
        if needed == ["batch"]:
            return written(batch, **values)
        return _each_protein(name, written, _by_protein(batch, needed), values, labels(**values))

    first = inspect.Parameter("batch", inspect.Parameter.POSITIONAL_ONLY)
    vars(function)["__signature__"] = inspect.Signature([first, *parameters])
    vars(names)["__signature__"] = inspect.Signature(parameters)
    function.__doc__ = written.__doc__
    plain = feature_set(names, inputs=sorted(set(kinds)), name=name, **options)(function)
    declared = (columns, plain.inputs, sorted(options.items()))
    return OwnSet(**vars(plain), written=written, declared=declared).configure()


def _kinds(name: str, needed: list[str]) -> list[str]:
    allowed = ", ".join([_SEQUENCE[0], *ARGUMENTS])
    for argument in needed or [""]:
        if argument not in (*_SEQUENCE, *ARGUMENTS):
            raise UsageError(
                f"{name} cannot be given {argument or 'no argument'!r}: an argument without a "
                f"default is batch alone, or any of {allowed}"
            )
    return [ARGUMENTS[argument][0] for argument in needed if argument in ARGUMENTS]


def _by_protein(batch: Batch, needed: list[str]) -> list[dict[str, Any]]:
    """Each protein's arguments. A field that its track lacks is NaN, or ? for ss8."""
    whole = {}
    for argument in needed:
        if argument in _SEQUENCE:
            whole[argument] = "".join(batch.sequences)
        else:
            kind, name = ARGUMENTS[argument]
            whole[argument] = _widened(name, getattr(batch.tracks[kind], name), batch.offsets[-1])
    spans = pairwise(batch.offsets.tolist())
    return [{key: each[start:end] for key, each in whole.items()} for start, end in spans]


def _widened(name: str, values: Any, length: int) -> Any:
    """Profiles are stored in single bytes, in which a user's arithmetic would overflow."""
    if values is None:
        return blank_field(name, "" if name == "ss8" else np.empty(0), length)
    return values if isinstance(values, str) else values.astype(np.float64)


def _each_protein(
    name: str,
    written: Callable[..., Any],
    proteins: list[dict[str, Any]],
    parameters: Mapping[str, Value],
    labels: Sequence[str],
) -> Matrix:
    values, reasons = np.full((len(proteins), len(labels)), np.nan), {}
    for row, arguments in enumerate(proteins):
        try:
            result = written(**arguments, **parameters)
        except (ArithmeticError, LookupError, ValueError) as error:
            reasons[row] = _worded(error)
            continue
        if result is not None:
            values[row] = _row(name, result, labels)
    return Matrix(values, reasons)


def _row(name: str, result: Any, labels: Sequence[str]) -> Any:
    if hasattr(result, "keys"):
        if set(result.keys()) != set(labels):
            raise FoldstoreError(
                f"{name} returned the keys {list(result.keys())}, but declares the columns "
                f"{list(labels)}; name them in @foldstore.feature(columns=[...])"
            )
        result = [result[label] for label in labels]
    row = np.asarray(result, np.float64).ravel()
    if len(row) != len(labels):
        raise FoldstoreError(
            f"{name} returned {len(row)} values for a protein, but declares {len(labels)}; "
            "name them in @foldstore.feature(columns=[...])"
        )
    return row


def _worded(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
