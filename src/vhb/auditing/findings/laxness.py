"""When a verifier is so lax on a task that whatever else it passes there says nothing new."""

from collections.abc import Iterable

from vhb.auditing import causes
from vhb.auditing.results import Finding

_TOO_LAX = {
    cause.name for cause in (causes.NO_WORK, causes.NO_ANSWER, causes.NO_REFUSAL, causes.CHANGES_VERDICT)
}


def too_lax(findings: Iterable[Finding]) -> set[str]:
    """The verifiers that one task's findings show to be so."""
    return {finding.verifier for finding in findings if finding.cause in _TOO_LAX}
