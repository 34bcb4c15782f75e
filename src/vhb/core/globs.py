"""Tools, tasks and verifiers are chosen by name or by glob."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from vhb.core.errors import InputError, unknown


def is_among(name: str, patterns: Iterable[str]) -> bool:
    """A name always matches itself, even one with brackets in it."""
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def select(
    what: str, patterns: Sequence[str], names: Iterable[str], aliases: Mapping[str, str] | None = None
) -> list[str]:
    """The names that match, themselves or by an alias, or all without patterns. A pattern must match one."""
    patterns, names = [patterns] if isinstance(patterns, str) else patterns, list(names)
    spellings = dict(aliases or {}) | {name: name for name in names}
    chosen: set[str] = set()
    for pattern in patterns:
        if not (found := {name for spelling, name in spellings.items() if is_among(spelling, [pattern])}):
            raise InputError(unknown(what, pattern, names))
        chosen |= found
    return [name for name in names if not patterns or name in chosen]
