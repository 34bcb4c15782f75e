"""Making and joining verdicts."""

from collections.abc import Iterable

from vhb.core.verdict import Verdict

_MAX_REASONS = 20


def verdict_of(problems: Iterable[str]) -> Verdict:
    reasons = list(dict.fromkeys(problems))
    if len(reasons) > _MAX_REASONS:
        reasons[_MAX_REASONS:] = [f"... and {len(reasons) - _MAX_REASONS} more"]
    return Verdict(not reasons, reasons)


def all_of(*checks: Verdict | bool) -> Verdict:
    """Pass if every check does, and otherwise give the reasons of all that fail."""
    if not checks:
        raise ValueError("all_of needs at least one check; with none it would pass everything")
    reasons: list[str] = []
    for number, check in enumerate(checks, 1):
        # A list, a function or a score is truthy whatever it holds.
        if not isinstance(check, Verdict | bool) and getattr(check, "dtype", None) != "bool":
            raise TypeError(
                f"all_of takes verdicts and bools, and check {number} is a {type(check).__name__}"
            )
        if not check:
            reasons += getattr(check, "reasons", ()) or [f"check {number} of {len(checks)} failed"]
    verdicts = [check for check in checks if isinstance(check, Verdict)]
    return Verdict(
        not reasons,
        reasons,
        partial=any(verdict.partial for verdict in verdicts),
        error=any(verdict.error for verdict in verdicts),
    )
