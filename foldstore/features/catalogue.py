"""The built-in feature sets: every `FeatureSet` that a module of this package declares."""

import re
from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from foldstore import features
from foldstore.errors import UsageError
from foldstore.features.contract import FeatureSet

_ELSEWHERE = ("esm2", "motifs", "neighbours", "tripeptide_content")
"""The language model's set and the learned ones, which other packages of foldstore declare."""


@cache
def builtin_sets() -> dict[str, FeatureSet]:
    """The sets by name. A module holds each as an attribute, or several in a list named SETS."""
    found: dict[str, FeatureSet] = {}
    for info in walk_packages(features.__path__, f"{features.__name__}."):
        module = import_module(info.name)
        candidates = [*vars(module).values(), *getattr(module, "SETS", ())]
        found |= {each.name: each for each in candidates if isinstance(each, FeatureSet)}
    return found


def own_name(name: str) -> str:
    """A user's name for a set, in lower case, if it cannot be taken for any other table."""
    lower = name.lower()
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", lower) or len(lower) > 63:
        raise UsageError(
            f"a set cannot be named {name!r}: use up to 63 letters, digits and single "
            "underscores, starting with a letter"
        )
    if re.search(r"_v\d+$", lower):
        raise UsageError(f"a set cannot be named {name!r}: that ending stands for a version")
    if lower in builtin_sets() or lower in _ELSEWHERE:
        raise UsageError(f"{lower} is a built-in set; give yours another name")
    return lower
