"""Judges a verifier that gives scores by its ranking, which is what training learns from."""

from vhb.auditing import causes
from vhb.auditing.findings.cases import steady
from vhb.auditing.findings.confirming import Confirmer
from vhb.auditing.findings.entries import make_finding, make_lead
from vhb.auditing.findings.smallest_run import Attempt
from vhb.auditing.oracle.opinion import doubt
from vhb.auditing.results import Finding
from vhb.core.verdict import Verdict

_EQUAL_SCORES = 1e-9


class Scores:
    """One verifier's, on one task."""

    def __init__(self, confirmer: Confirmer) -> None:
        self._confirmer = confirmer
        self._best_wrong: tuple[float, Attempt, Verdict] | None = None
        self._worst_right: tuple[float, Attempt] | None = None

    def consider(self, attempt: Attempt, verdict: Verdict) -> None:
        score, stance = verdict.score, attempt.opinion.stance
        if score is None or attempt.opinion.proviso:
            return
        if stance == "right" and (not self._worst_right or score < self._worst_right[0]):
            self._worst_right = (score, attempt)
        if stance == "wrong" and not verdict.passed and (not self._best_wrong or score > self._best_wrong[0]):
            self._best_wrong = (score, attempt, verdict)

    def results(self) -> tuple[list[Finding], list[Finding]]:
        """Any finding, and any lead."""
        confirmer, verifier = self._confirmer, self._confirmer.verifier
        if not self._best_wrong:
            return [], []
        score, attempt, verdict = self._best_wrong
        outranks = self._worst_right is not None and score > self._worst_right[0] + _EQUAL_SCORES
        credit = doubt(confirmer.trial.declared, causes.PARTIAL_CREDIT, "", "", "wrong")
        if not outranks and (
            not 0 < confirmer.trial.threshold(verifier) / 2 < score or credit.stance == "right"
        ):
            return [], []
        if not (case := confirmer.case(confirmer.shrunk(attempt, verdict), verdict)):
            return [], []
        if self._worst_right and outranks:
            low, right = self._worst_right
            case.why += f"; it scores {score:g}, and a right run only {low:g} ({steady(right.opinion.why)})"
            return [make_finding(verifier, "false_accept", causes.OUTRANKS, "", case)], []
        if credit.stance == "wrong":
            case.basis = "declared"
            return [make_finding(verifier, "false_accept", causes.PARTIAL_CREDIT, "", case)], []
        return [], [make_lead(verifier, "false_accept", causes.PARTIAL_CREDIT, [], case)]
