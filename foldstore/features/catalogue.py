"""The built-in feature sets: every `FeatureSet` that a module of this package declares."""

from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from foldstore import features
from foldstore.features.contract import FeatureSet


@cache
def builtin_sets() -> dict[str, FeatureSet]:
    """The sets by name. A module holds each as an attribute, or several in a list named SETS."""
    found: dict[str, FeatureSet] = {}
    for info in walk_packages(features.__path__, f"{features.__name__}."):
        module = import_module(info.name)
        candidates = [*vars(module).values(), *getattr(module, "SETS", ())]
        found |= {each.name: each for each in candidates if isinstance(each, FeatureSet)}
    return found
