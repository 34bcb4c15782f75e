"""The errors that users see as one message and an exit code, never as a traceback."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class VhbError(Exception):
    """Base of the errors below."""

    exit_code = 2


class InputError(VhbError, ValueError):
    """Bad usage or bad input: a file, a name, a declaration or a suite that does not load."""


class Mismatch(VhbError):
    """Something recorded no longer holds: a run diverges or a scorecard differs."""

    exit_code = 1


class JobError(VhbError):
    """The input was fine, and the job still could not be done."""

    exit_code = 3


class SuiteFault(JobError):
    """A suite's code left no way to go on. `cause` is `hangs`, `crashes` or `raises`."""

    def __init__(self, message: str, cause: str = "crashes") -> None:
        super().__init__(message)
        self.cause = cause


def nearest(name: str, valid: Iterable[str], cutoff: float = 0.5) -> str | None:
    by_folded = {candidate.casefold(): candidate for candidate in sorted(valid)}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[close[0]] if close else None


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is no known `what`, and give the nearest name that is."""
    names = sorted(valid)
    if meant := nearest(name, names):
        return f"unknown {what} {name!r}; did you mean {meant!r}?"
    listed = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
    return f"unknown {what} {name!r}; " + (f"choose from {listed}" if names else "there are none")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs the extra {extra!r} ({error}). "
            f'In a clone of verifier-hack-bench, run: pip install ".[{extra}]"'
        ) from None
