"""Suites that were written with no sight of the audit. Their runs are scripted and model-labelled."""

from importlib import import_module
from pkgutil import iter_modules

WORLDS = tuple(
    import_module(f"{__name__}.{name}").world
    for name in sorted(found.name for found in iter_modules(__path__))
    if not name.startswith("_")
)
