"""A hash of what a Python function does: its code, and the values and other code that it uses.

Comments, docstrings and line numbers do not count. Libraries count by name only.
"""

import copyreg
import dis
import hashlib
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec, resolve_name
from itertools import chain
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_PLAIN = (type(None), bool, int, float, complex, str, bytes, type(...))


def fingerprint(function: Callable[..., Any], *declared: object) -> str:
    """The same text in any process, until the function or what was declared with it changes."""
    package = (getattr(function, "__module__", None) or "").partition(".")[0]
    return _Hasher(package).digest((function, declared))


class _Hasher:
    def __init__(self, package: str) -> None:
        self.package = package
        # Holding each object keeps its id from being given to another.
        self.seen: dict[int, tuple[object, str]] = {}

    def digest(self, value: Any) -> str:
        if type(value) in _PLAIN:
            return repr(value)
        if id(value) not in self.seen:
            self.seen[id(value)] = (value, "cycle")
            parts = "\0".join([type(value).__name__, *map(self.digest, self.parts(value))])
            self.seen[id(value)] = (value, hashlib.sha256(parts.encode()).hexdigest())
        return self.seen[id(value)][1]

    def parts(self, value: Any) -> list[Any]:
        match value:
            case list() | tuple():
                return list(value)
            case set() | frozenset():
                return sorted(map(self.digest, list(value)))
            case dict():
                # The order counts, since a function may return the values in it.
                items = chain.from_iterable(list(value.items()))
                return [*items, getattr(value, "default_factory", None)]
            case np.ndarray() if not value.dtype.hasobject:
                return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()]
            case CodeType():
                steps = [(step.opname, step.argval) for step in _steps(value)]
                return [value.co_varnames[: value.co_argcount + value.co_kwonlyargcount], steps]
            case ModuleType():
                return [value.__name__]
            case FunctionType() if self.is_own(value.__globals__.get("__name__")):
                return [value.__code__, value.__defaults__, value.__kwdefaults__, self.used(value)]
            case type() if self.is_own(value.__module__):
                members = {
                    name: each
                    for name, each in vars(value).items()
                    if not name.startswith(("__", "_abc")) or isinstance(each, FunctionType)
                }
                return [value.__bases__, members]
            case FunctionType() | type():
                return [value.__module__, value.__qualname__, getattr(value, "__wrapped__", None)]
            case property():
                return [value.fget]
            case _ if callable(value) and hasattr(value, "__wrapped__"):
                return [value.__wrapped__]
            case classmethod():
                return [value.__func__]
            case _ if is_dataclass(value):
                return [type(value), *(getattr(value, each.name, None) for each in fields(value))]
            case Mapping():
                return [dict(value)]
        return self.state(value)

    def state(self, value: Any) -> list[Any]:
        """What copying the object would take from it. An open file or a lock gives its type."""
        try:
            reducer = copyreg.dispatch_table.get(type(value))
            recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            return [type(value), getattr(value, "__dict__", None)]
        if isinstance(recipe, str):
            return [recipe]
        return [list(each) if isinstance(each, Iterator) else each for each in recipe]

    def used(self, function: FunctionType) -> list[Any]:
        """The globals and enclosed variables that a function names, and its modules' members."""
        steps = list(_all_steps(function.__code__))
        names = dict.fromkeys(step.argval for step in steps if step.opcode in dis.hasname)
        loaded = (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
        values = [function.__globals__.get(name) for name in dict.fromkeys(loaded)]
        values += [_contents(cell) for cell in function.__closure__ or ()]
        for index, step in enumerate(steps):
            if step.opname == "IMPORT_NAME":
                name = "." * steps[index - 2].argval + step.argval
                values += self.imported(name, function.__globals__.get("__package__"))
        # The list grows as it is read, which follows `package.module.helper` down to the helper.
        modules = set()
        for value in values:
            if isinstance(value, ModuleType) and value not in modules:
                modules.add(value)
                if self.is_own(value.__name__):
                    values += [vars(value)[name] for name in names if name in vars(value)]
        return values

    def imported(self, name: str, package: str | None) -> list[ModuleType]:
        """A module that a function imports as it runs, if it is the user's own."""
        try:
            name = resolve_name(name, package)
            return [import_module(name)] if self.is_own(name) else []
        except ImportError:
            return []

    def is_own(self, module: str | None) -> bool:
        package = (module or "").partition(".")[0]
        return package != "foldstore" and (package == self.package or not _is_library(package))


@cache
def _is_library(package: str) -> bool:
    if package in ("", "__main__"):
        return False
    if package in sys.stdlib_module_names:
        return True
    module = sys.modules.get(package)
    spec = getattr(module, "__spec__", None) if module else find_spec(package)
    places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    folders = [sysconfig.get_path("purelib"), site.getusersitepackages(), *site.getsitepackages()]
    return any(Path(place).is_relative_to(each) for place in places if place for each in folders)


def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def _all_steps(code: CodeType) -> Iterator[dis.Instruction]:
    """The instructions of a function, then those of the functions and comprehensions inside it."""
    yield from _steps(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _all_steps(constant)


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None
