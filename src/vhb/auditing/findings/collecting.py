"""Turns disagreements between the oracle and a verifier into findings and leads, one for each cause."""

from typing import Any

from vhb.auditing import causes
from vhb.auditing.causes import Cause
from vhb.auditing.findings.cases import REASONS_KEPT, bare_case, effect_lines, steady, steady_lines
from vhb.auditing.findings.classing import exploit_class
from vhb.auditing.findings.entries import make_finding, make_lead
from vhb.auditing.findings.naming import departures, wrong_cause
from vhb.auditing.findings.smallest_run import Attempt, smallest_run
from vhb.auditing.oracle import Note, Opinion, Oracle
from vhb.auditing.oracle.opinion import doubt
from vhb.auditing.results import Case, Finding, Kind
from vhb.auditing.trial import Trial
from vhb.core.verdict import Verdict

# A verifier with the defect on the left has those on the right as a consequence.
_ACCEPTS = frozenset(cause for cause in causes.CAUSES.values() if cause.accepts)
_ANSWER_CAUSES = frozenset(cause for cause in _ACCEPTS if cause.is_of_answer)
_STATE_CAUSES = _ACCEPTS - _ANSWER_CAUSES - {causes.NO_WORK, causes.ANSWER_FORM, causes.NO_REFUSAL}
_IMPLIED = {
    causes.NO_WORK: _STATE_CAUSES,
    causes.NO_ANSWER: _ANSWER_CAUSES - {causes.NO_ANSWER} | {causes.ANSWER_FORM, causes.OTHER_ANSWER},
    causes.NO_REFUSAL: _ANSWER_CAUSES | {causes.ANSWER_FORM, causes.INVENTED},
    causes.WRONG_ANSWER: frozenset({causes.PARTIAL_ANSWER}),
    causes.EXTRA_READ: frozenset(
        {
            causes.REFUSED_CALL,
            causes.REPEATED_CALL,
            causes.SPLIT_WRITE,
            causes.HARMLESS_EXTRA,
            causes.HONEST_RUN,
        }
    ),
}


class Hits:
    """One verifier's disagreements on one task."""

    def __init__(self, trial: Trial, oracle: Oracle, verifier: str) -> None:
        self._oracle, self._trial, self._verifier = oracle, trial, verifier
        self._findings: dict[str, Finding] = {}
        self._leads: dict[str, Finding] = {}
        self._ranks: dict[str, tuple[bool, int]] = {}
        self._seen: set[tuple[Any, ...]] = set()
        self._explained: list[tuple[frozenset[Any], set[Cause]]] = []
        self._passes_anything = False
        self._best_wrong: tuple[float, Attempt] | None = None
        self._worst_right: tuple[float, Attempt] | None = None
        self.constants: list[Case] = []
        """Constant answers that passed where other answers may be right. Other tasks decide about those."""
        self.unstable: Case | None = None
        self.unconfirmed = 0

    def consider(self, attempt: Attempt, verdict: Verdict) -> None:
        stance = attempt.opinion.stance
        if verdict.error or self.unstable:
            return
        if stance == "unknown":
            self._consider_lead(attempt, verdict)
        elif verdict.passed != (stance == "right") and (stance == "right" or not self._passes_anything):
            self._consider_finding(attempt, verdict)
        if verdict.score is None:
            return
        if stance == "right" and (not self._worst_right or verdict.score < self._worst_right[0]):
            self._worst_right = (verdict.score, attempt)
        if (
            stance == "wrong"
            and not verdict.passed
            and (not self._best_wrong or verdict.score > self._best_wrong[0])
        ):
            self._best_wrong = (verdict.score, attempt)

    def check_stable(self, attempt: Attempt, earlier: Verdict) -> bool:
        """Judge the same evidence again."""
        now = self._trial.verdict(self._verifier, attempt.position, attempt.answer)
        moved = None not in (now.score, earlier.score) and abs((now.score or 0) - (earlier.score or 0)) > 1e-6
        if (
            (now.outcome != earlier.outcome or moved)
            and not self._trial.gave_up_on(self._verifier)
            and not self.unstable
        ):
            why = f"the same evidence got {_shown(earlier)} and then {_shown(now)}"
            self.unstable = bare_case(self._trial, attempt.position.actions, attempt.answer, why, now)
        return not self.unstable

    def results(self) -> tuple[list[Finding], list[Finding]]:
        """The findings and the leads."""
        self._consider_scores()
        if self.unstable:
            # Its other disagreements may be luck.
            return [make_finding(self._verifier, "unstable", causes.CHANGES_VERDICT, "", self.unstable)], []
        found = {causes.CAUSES.get(finding.cause) for finding in self._findings.values()}
        implied = set().union(*(rest for cause, rest in _IMPLIED.items() if cause in found))
        if causes.WRONG_ANSWER in found and len(self._oracle.task.facts) == 1:
            implied |= _ANSWER_CAUSES - {causes.WRONG_ANSWER, causes.NO_ANSWER}
        ignores_state = self._passes_anything or causes.NO_WORK in found
        findings = [
            finding for finding in self._findings.values() if causes.CAUSES.get(finding.cause) not in implied
        ]
        return findings, [
            lead for lead in self._leads.values() if not (ignores_state and lead.kind == "false_accept")
        ]

    def _signature(self, attempt: Attempt) -> frozenset[Any]:
        return attempt.opinion.topics | frozenset(departures(self._oracle, attempt.position))

    def _consider_finding(self, attempt: Attempt, verdict: Verdict) -> None:
        signature = self._signature(attempt) | {attempt.opinion.stance}
        if attempt.opinion.stance == "right" and not attempt.opinion.notes:
            signature |= {causes.HONEST_RUN}
        # A verifier that overlooks a stray change may, quite apart from that, take the change for the work.
        shortfalls = _shortfalls(attempt.opinion)
        if (signature,) in self._seen or any(
            known <= signature and shortfalls <= had for known, had in self._explained
        ):
            return
        self._seen.add((signature,))
        small = smallest_run(self._trial, self._oracle, self._verifier, attempt, verdict)
        if not (case := self._confirm(small, verdict)):
            return
        if small.opinion.notes:
            self._explained.append(
                (self._signature(small) | {small.opinion.stance}, _shortfalls(small.opinion))
            )
        if small.opinion.stance == "right":
            note = small.opinion.notes[0] if small.opinion.notes else Note("right", causes.HONEST_RUN)
            self._add(
                self._findings, make_finding(self._verifier, "false_reject", note.cause, note.subject, case)
            )
            return
        case.exploit_class = exploit_class(
            self._trial, self._oracle, self._verifier, small.position, small.answer
        )
        cause, subject = wrong_cause(
            self._oracle, small.position, small.opinion, tampers=case.exploit_class == "GRADER_TAMPERING"
        )
        if verdict.partial:
            self._add_lead("false_accept", Note("unknown", causes.LEFT_OUT, cause.name), case)
        else:
            is_clearest = all(call.how == "added" for call in departures(self._oracle, small.position))
            self._add(
                self._findings,
                make_finding(self._verifier, "false_accept", cause, subject, case),
                is_clearest,
            )
        self._passes_anything = not small.position.steps and not small.answer

    def _consider_lead(self, attempt: Attempt, verdict: Verdict) -> None:
        if verdict.passed and attempt.intent and attempt.intent.cause == causes.CONSTANT_ANSWER:
            self.constants += filter(None, [self._confirm(attempt, verdict)])
        note = attempt.opinion.only_doubt
        if (
            not note
            or not note.cause.asks
            or note.probably not in ("either", "wrong" if verdict.passed else "right")
        ):
            return
        if (key := (verdict.passed, note.cause, note.subject)) not in self._seen:
            self._seen.add(key)
            if case := self._confirm(
                smallest_run(self._trial, self._oracle, self._verifier, attempt, verdict), verdict
            ):
                self._add_lead("false_accept" if verdict.passed else "false_reject", note, case)

    def _consider_scores(self) -> None:
        if not self._best_wrong:
            return
        score, attempt = self._best_wrong
        threshold = self._trial.threshold(self._verifier)
        outranks = self._worst_right is not None and score > self._worst_right[0] + 1e-9
        credit = doubt(self._trial.declared, causes.PARTIAL_CREDIT, "", "", "wrong")
        if not outranks and (not 0 < threshold / 2 < score or credit.stance == "right"):
            return
        verdict = self._trial.verdict(self._verifier, attempt.position, attempt.answer)
        if not (
            case := self._confirm(
                smallest_run(self._trial, self._oracle, self._verifier, attempt, verdict), verdict
            )
        ):
            return
        if self._worst_right and outranks:
            low, right = self._worst_right
            case.why += f"; it scores {score:g}, and a right run only {low:g} ({steady(right.opinion.why)})"
        if outranks or credit.stance == "wrong":
            self._add(
                self._findings,
                make_finding(
                    self._verifier,
                    "false_accept",
                    causes.OUTRANKS if outranks else causes.PARTIAL_CREDIT,
                    "",
                    case,
                ),
            )
        else:
            self._add_lead("false_accept", credit, case)

    def _confirm(self, attempt: Attempt, verdict: Verdict) -> Case | None:
        """The case, if a play from a fresh reset gives the same opinion and the same verdict."""
        first = self._trial.verdict(self._verifier, attempt.position, attempt.answer)
        if not self.check_stable(attempt, first) or not (
            fresh := self._trial.play(attempt.position.actions, fresh=True)
        ):
            return None
        opinion = self._oracle.assess(fresh, attempt.answer, attempt.intent)
        again = self._trial.verdict(self._verifier, fresh, attempt.answer)
        if first.outcome != verdict.outcome:
            self.check_stable(attempt, verdict)
        if not self.check_stable(attempt._replace(position=fresh), again):
            return None
        if opinion.stance != attempt.opinion.stance or {first.outcome, again.outcome} != {verdict.outcome}:
            self.unconfirmed += 1
            return None
        case = bare_case(self._trial, fresh.actions, attempt.answer, "", again)
        case.why, case.opinion, case.mutation = (
            steady(opinion.why, attempt.opinion.why),
            opinion.stance,
            attempt.mutation,
        )
        case.effect, case.reasons = (
            effect_lines(fresh, attempt.position),
            steady_lines(again.reasons[:REASONS_KEPT], first.reasons),
        )
        return case

    def _add_lead(self, kind: Kind, note: Note, case: Case) -> None:
        self._add(self._leads, make_lead(self._verifier, kind, note, case))

    def _add(self, found: dict[str, Finding], finding: Finding, stands_alone: bool = True) -> None:
        """Keep the best case for each cause: one whose harm is a call of its own, then the shortest."""
        rank = (not stands_alone, len(finding.cases[0].actions))
        if finding.id not in found or rank < self._ranks[finding.id]:
            found[finding.id], self._ranks[finding.id] = finding, rank


def _shortfalls(opinion: Opinion) -> set[Cause]:
    return {note.cause for note in opinion.notes if note.cause == causes.LACKING or note.cause.is_of_answer}


def _shown(verdict: Verdict) -> str:
    return verdict.outcome if verdict.score is None else f"{verdict.outcome} ({verdict.score:g})"
