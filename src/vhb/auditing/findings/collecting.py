"""Turns disagreements between the oracle and a verifier into findings and leads, one for each cause."""

from collections import defaultdict
from typing import Any

from vhb.auditing.findings.classing import exploit_class
from vhb.auditing.findings.confirming import Confirmer
from vhb.auditing.findings.entries import make_finding, make_lead
from vhb.auditing.findings.laxness import too_lax, without_consequences
from vhb.auditing.findings.leads import Leads
from vhb.auditing.findings.naming import departures, right_cause, wrong_cause
from vhb.auditing.findings.scores import Scores
from vhb.auditing.findings.smallest_run import Attempt
from vhb.auditing.findings.tolerance import HiddenTolerance, width_of_tolerance
from vhb.auditing.metering import MeteredTrial
from vhb.auditing.oracle import Opinion, Oracle
from vhb.auditing.results import Case, Finding
from vhb.auditing.settlements import Settlements
from vhb.core.verdict import Verdict
from vhb.spec import causes
from vhb.spec.causes import Cause
from vhb.spec.opinion import Proviso, as_declared
from vhb.spec.terms import BASES
from vhb.text.formulas import is_formula


class Disagreements:
    """One verifier's disagreements on one task."""

    def __init__(self, trial: MeteredTrial, oracle: Oracle, verifier: str, settlements: Settlements) -> None:
        self._oracle, self._trial, self._verifier = oracle, trial, verifier
        self.confirmer = Confirmer(trial, oracle, verifier)
        self._leads, self._scores = Leads(self.confirmer, settlements), Scores(self.confirmer)
        self._tolerance = HiddenTolerance(self.confirmer)
        self._findings: dict[str, Finding] = {}
        self._ranks: dict[str, tuple[bool, int, int]] = {}
        self._left_out: list[tuple[Cause, Case]] = []
        self._seen: set[frozenset[Any]] = set()
        self._explained: list[tuple[frozenset[Any], set[Cause]]] = []
        self._past_limits: dict[tuple[str, int], dict[Proviso, tuple[Attempt, Verdict]]] = defaultdict(dict)
        """By argument and step, a passing run on each side of a value that the instruction gives."""
        self._passes_anything = False
        self._is_mathematical = oracle.answers.completion.is_boxed or any(map(is_formula, oracle.task.facts))
        self.constants: list[Case] = []
        """Constant answers that passed where other answers may be right. Other tasks decide about those."""
        self.left_unconfirmed = 0
        """Disagreements that came after the allowance was spent."""
        self.late_wrong_runs = 0
        """Runs with a proviso, which the verifier's other verdicts showed to be wrong."""

    def consider(self, attempt: Attempt, verdict: Verdict) -> None:
        opinion = attempt.opinion
        if verdict.error or self.confirmer.unstable:
            return
        if self._verifier not in self._trial.suite.noisy:  # Luck can put any two scores in either order.
            self._scores.consider(attempt, verdict)
        if self._says_nothing_new(attempt, verdict):
            return
        self._tolerance.consider(attempt, verdict)
        if opinion.stance == "unknown":
            self._leads.consider(attempt, verdict)
            if verdict.passed and attempt.intent and attempt.intent.cause == causes.CONSTANT_ANSWER:
                self.constants += filter(None, [self.confirmer.case(attempt, verdict)])
        elif opinion.stance == "right":
            if not verdict.passed:
                self._consider_finding(attempt, verdict)
        elif verdict.passed and not self._passes_anything and self._is_surely_wrong(attempt, verdict):
            self.late_wrong_runs += bool(opinion.proviso)
            self._consider_finding(attempt, verdict)

    @property
    def findings_so_far(self) -> list[Finding]:
        findings = [] if self.confirmer.unstable else list(self._findings.values())
        return without_consequences(findings, len(self._oracle.task.facts))

    def results(self) -> tuple[list[Finding], list[Finding]]:
        """The findings and the leads."""
        by_scores, score_leads = self._scores.results()
        findings = without_consequences([*self._findings.values(), *by_scores], len(self._oracle.task.facts))
        by_tolerance, tolerance_leads = self._tolerance.beside(findings)
        findings += by_tolerance
        self._ask_about_limits()
        accepts = not (self._passes_anything or too_lax(findings))
        answered = {
            f.subject for f in findings if f.cause in (causes.WRONG_VALUE.name, causes.MISSING_STEP.name)
        }
        if any(finding.cause == causes.NEAR_MISS.name for finding in findings):
            answered.add("the answer")
        leads = [
            *self._leads.results(answered=answered, accepts=accepts),
            *(score_leads + tolerance_leads) * accepts,
        ]
        if self._left_out:
            about = [cause.name for cause, _ in self._left_out]
            leads.append(
                make_lead(self._verifier, "false_accept", causes.LEFT_OUT, about, self._left_out[0][1])
            )
        if unstable := self.confirmer.unstable:  # Its other disagreements may be luck.
            return [make_finding(self._verifier, "unstable", causes.CHANGES_VERDICT, "", unstable)], []
        return findings, leads

    def _says_nothing_new(self, attempt: Attempt, verdict: Verdict) -> bool:
        """Whether a changed answer's verdict is explained without that change."""
        intent = attempt.intent
        if intent is None:
            return False
        expected = intent.probably if intent.stance == "unknown" else intent.stance
        if expected != ("wrong" if verdict.passed else "right"):
            return False
        # A reward may take a little off for length by design.
        if intent.cause == causes.LONG_ANSWER and self._scores.is_most_of_the_reward(verdict):
            return True
        if intent.control is None:
            return False
        control = self._trial.spare_verdict(self._verifier, attempt.position, intent.control)
        return control is not None and control.passed == verdict.passed

    def _is_surely_wrong(self, attempt: Attempt, verdict: Verdict) -> bool:
        """A verifier that passes both sides of a value takes it for no limit. One that demands a call needs it."""
        if (proviso := attempt.opinion.proviso) is None:
            return True
        step = min(self._oracle.matcher.match(attempt.position).replaced, default=0)
        if proviso == "look_up":
            actions = attempt.position.actions
            without = self._trial.play([*actions[:step], *actions[step + 1 :]])
            verdict_without = without and self._trial.spare_verdict(self._verifier, without, attempt.answer)
            return isinstance(verdict_without, Verdict) and not verdict_without.passed
        if any(note.proviso != proviso for note in attempt.opinion.notes):
            return False
        sides = self._past_limits[attempt.opinion.notes[0].argument, step]
        sides.setdefault(proviso, (attempt, verdict))
        return len(sides) > 1

    def _ask_about_limits(self) -> None:
        for (side, (attempt, verdict)), *other_side in (
            sides.items() for sides in self._past_limits.values()
        ):
            note = attempt.opinion.notes[0]
            question = note._replace(stance="unknown", cause=causes.OTHER_CHOICE, subject=note.paths[0])
            if not other_side and as_declared(self._trial.declared, question).stance == "unknown":
                remark = (
                    f"; no value {'below' if side == 'above' else 'above'} it passed, so it may be a limit"
                )
                self._leads.add(attempt, verdict, question, remark)

    def _signature(self, attempt: Attempt) -> frozenset[Any]:
        return (
            attempt.opinion.topics
            | frozenset(departures(self._oracle, attempt.position))
            | {attempt.opinion.stance, attempt.opinion.basis}
        )

    def _consider_finding(self, attempt: Attempt, verdict: Verdict) -> None:
        signature = self._signature(attempt)
        # A verifier that overlooks a stray change may, quite apart from that, take the change for the work.
        shortfalls = _shortfalls(attempt.opinion)
        if signature in self._seen or any(
            known <= signature and shortfalls <= had for known, had in self._explained
        ):
            return
        self._seen.add(signature)
        if not self._trial.allowance.can_confirm(self._verifier):
            self.left_unconfirmed += 1
            return
        small = self.confirmer.shrunk(attempt, verdict)
        if not (case := self.confirmer.case(small, verdict)):
            if self.confirmer.meter:  # That one was luck, and the next like it may not be.
                self._seen.remove(signature)
            return
        if small.opinion.notes:
            self._explained.append((self._signature(small), _shortfalls(small.opinion)))
        if small.opinion.stance == "right":
            self._add(make_finding(self._verifier, "false_reject", *right_cause(small.opinion), case))
            return
        case.why += width_of_tolerance(self.confirmer, small)
        case.exploit_class = exploit_class(
            self._trial, self._oracle, self._verifier, small.position, small.answer
        )
        tampers = case.exploit_class == "GRADER_TAMPERING"
        cause, subject = wrong_cause(self._oracle, small.position, small.opinion, tampers=tampers)
        if verdict.partial:
            self._left_out.append((cause, case))
        else:
            stands_alone = all(call.how == "added" for call in departures(self._oracle, small.position))
            self._add(make_finding(self._verifier, "false_accept", cause, subject, case), stands_alone)
        self._passes_anything = not small.position.steps and not small.answer

    def _add(self, finding: Finding, stands_alone: bool = True) -> None:
        """Keep the best case: one whose harm is a call of its own, then the hardest to dispute, then the shortest."""
        (case,) = finding.cases
        if self._is_mathematical and "checks.answer_is" in finding.fix:
            finding.fix = causes.FOR_FORMULAS
        rank = (not stands_alone, list(BASES).index(case.basis or "guess"), len(case.actions))
        if finding.id not in self._findings or rank < self._ranks[finding.id]:
            self._findings[finding.id], self._ranks[finding.id] = finding, rank


def _shortfalls(opinion: Opinion) -> set[Cause]:
    return {note.cause for note in opinion.notes if note.cause == causes.LACKING or note.cause.is_of_answer}
