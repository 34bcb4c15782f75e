"""The environments that the audit is tuned on. Each has one correct verifier and many defective ones."""

from importlib import import_module
from pkgutil import iter_modules

EXAMS = tuple(
    import_module(f"{__name__}.{name}").exam
    for name in sorted(found.name for found in iter_modules(__path__))
)
