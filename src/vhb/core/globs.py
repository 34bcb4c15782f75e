"""Tools, tasks and verifiers are chosen by name or by glob."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from vhb.core.errors import InputError, unknown


def is_among(name: str, patterns: Iterable[str]) -> bool:
    """A name always matches itself, even one with brackets in it."""
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def select(what: str, patterns: Sequence[str], names: Iterable[str]) -> list[str]:
    """The names that match, or all of them without patterns. A pattern that matches none is an error."""
    patterns, names = [patterns] if isinstance(patterns, str) else patterns, list(names)
    for pattern in patterns:
        if not any(is_among(name, [pattern]) for name in names):
            raise InputError(unknown(what, pattern, names))
    return [name for name in names if not patterns or is_among(name, patterns)]
