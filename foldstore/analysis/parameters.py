"""Names with parameters, as in `rf:trees=300,max_features=60`."""

import inspect
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from foldstore.errors import UsageError, unknown_name
from foldstore.features.contract import Value

Names: TypeAlias = str | Sequence[str] | None
"""A list of names, any of which may itself be a list with commas."""


def split_names(names: Names) -> list[str]:
    texts = [names] if isinstance(names, str) else [] if names is None else names
    return [part.strip() for text in texts for part in str(text).split(",") if part.strip()]


def parse_named(text: str) -> tuple[str, dict[str, str]]:
    """Split `name:a=1,b=2` into its name and its parameters. A colon may stand for a comma."""
    name, *parts = (part.strip() for part in re.split("[:,]", text))
    given = {}
    for part in parts:
        key, _, value = part.partition("=")
        if not value:
            raise UsageError(f"cannot read {text!r}: expected NAME or NAME:PARAMETER=VALUE,...")
        given[key.strip().lower()] = value.strip()
    return name.lower(), given


def defaults_of(function: Callable[..., Any]) -> dict[str, Value]:
    """The arguments of a function after its first, with their defaults."""
    _, *parameters = inspect.signature(function).parameters.values()
    return {parameter.name: parameter.default for parameter in parameters}


def convert_parameters(
    name: str, function: Callable[..., Any], given: Mapping[str, str]
) -> dict[str, Value]:
    """Give each parameter the type of its default in `function`. No number may be negative."""
    defaults = defaults_of(function)
    converted: dict[str, Value] = {}
    for key, text in given.items():
        if key not in defaults:
            raise UsageError(unknown_name(f"parameter of {name}", key, defaults))
        kind = type(defaults[key])
        try:
            value = converted[key] = kind(text)
            if not isinstance(value, str) and not 0 <= value < math.inf:
                raise ValueError
        except ValueError:
            expected = "a whole number" if kind is int else "a number"
            raise UsageError(f"{name}:{key} must be {expected} from 0 up, not {text!r}") from None
    return converted
