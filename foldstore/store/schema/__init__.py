"""The fixed tables, in SQLAlchemy Core. The migrations build exactly these."""

from importlib import import_module
from pkgutil import iter_modules

from foldstore.store.schema.base import metadata

for module in iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")

__all__ = ["metadata"]
