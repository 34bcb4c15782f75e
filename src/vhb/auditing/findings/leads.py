"""Turns the runs that the oracle is unsure of into questions: one for each kind of doubt and each verdict."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from vhb.auditing.findings.confirming import Confirmer
from vhb.auditing.findings.entries import make_lead
from vhb.auditing.findings.smallest_run import Attempt
from vhb.auditing.findings.tolerance import width_of_tolerance
from vhb.auditing.oracle import Note
from vhb.auditing.results import Finding, Kind
from vhb.auditing.settlements import Settlements
from vhb.core.verdict import Verdict
from vhb.spec import causes
from vhb.spec.causes import Cause

_CHOICES_SHOWN = 4


@dataclass
class _Witness:
    attempt: Attempt
    verdict: Verdict
    note: Note
    remark: str


@dataclass
class _Question:
    witnesses: dict[str, _Witness] = field(default_factory=dict)
    """By tool, argument or form, the run that best shows a defect, if there is one."""
    about: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


class Leads:
    """One verifier's, on one task."""

    def __init__(self, confirmer: Confirmer, settlements: Settlements) -> None:
        self._confirmer, self._settlements = confirmer, settlements
        self._questions: dict[tuple[Cause, bool], _Question] = defaultdict(_Question)
        self._choices: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
        self._reads_the_answer = False

    def consider(self, attempt: Attempt, verdict: Verdict) -> None:
        if (
            not attempt.answer
            and not verdict.passed
            and attempt.position is self._confirmer.oracle.reference.position
        ):
            self._reads_the_answer = True
        note = attempt.opinion.only_doubt
        if (
            note
            and note.cause == causes.OTHER_CHOICE
            and note.probably in ("either", "right")
            and len(attempt.opinion.notes) == 1
        ):
            self._choices[note.subject, verdict.passed][note.value] = None
        if (
            note
            and note.cause == causes.OTHER_CHOICE
            and not verdict.passed
            and len({n.value for n in attempt.opinion.notes if n.value}) > 1
        ):
            return  # With several values changed, a fail says nothing about any one.
        if note and note.cause.asks and note.probably in ("either", "wrong" if verdict.passed else "right"):
            self.add(attempt, verdict, note)

    def add(self, attempt: Attempt, verdict: Verdict, note: Note, remark: str = "") -> None:
        question, witness = (
            self._questions[note.cause, verdict.passed],
            _Witness(attempt, verdict, note, remark),
        )
        alike = [other for other in attempt.opinion.notes if other.cause == note.cause] or [note]
        topic = note.argument or note.subject or note.form
        question.about[topic] |= {
            name for other in alike for name in other.paths or [other.subject or other.form]
        }
        if _strength(witness) > _strength(question.witnesses.setdefault(topic, witness)):
            question.witnesses[topic] = witness

    def results(self, *, answered: set[str], accepts: bool) -> Iterator[Finding]:
        """A tool or argument in `answered` has a finding that says more. Without `accepts`, every pass has."""
        for (cause, passed), question in self._questions.items():
            # Where a task declares no facts, a verifier that ignores the answer does as it is told.
            if (passed and not accepts) or (cause == causes.DENIAL and not self._reads_the_answer):
                continue
            is_of_values = passed and cause in (causes.OTHER_CHOICE, causes.ROUNDING)
            subjects = [
                s for s in question.witnesses if not (is_of_values and {s, s.rpartition(".")[0]} & answered)
            ]
            if cause == causes.OTHER_CHOICE and not passed:
                # Where it takes some other choices, the lead about those lists the ones that it fails.
                subjects = [
                    s
                    for s in subjects
                    if (note := question.witnesses[s].note).probably == "right"
                    or not self._choices[note.subject, True]
                ]
            # A tool that has been asked about must not lend its run to the question about a new one.
            by_answer: dict[bool | None, list[str]] = defaultdict(list)
            for subject in subjects:
                settlement = self._settlements.covering(
                    self._confirmer.verifier, _kind(passed), cause.name, question.about[subject]
                )
                by_answer[settlement.acceptable if settlement else None].append(subject)
            for alike in by_answer.values():
                witness = max(map(question.witnesses.__getitem__, alike), key=_strength)
                yield from self._lead(
                    witness, [name for subject in alike for name in question.about[subject]]
                )

    def _lead(self, witness: _Witness, about: list[str]) -> Iterator[Finding]:
        confirmer, verdict, note = self._confirmer, witness.verdict, witness.note
        # With steps taken out, a run that fails might fail for their lack.
        is_shrunk = verdict.passed and not witness.remark
        small = confirmer.shrunk(witness.attempt, verdict) if is_shrunk else witness.attempt
        if case := confirmer.case(small, verdict):
            case.why += witness.remark + self._choices_made(note)
            case.why += width_of_tolerance(confirmer, witness.attempt) if verdict.passed else ""
            about += [
                other.subject
                for other in small.opinion.notes
                if other.cause == note.cause and not other.paths
            ]
            yield make_lead(confirmer.verifier, _kind(verdict.passed), note.cause, about, case)

    def _choices_made(self, note: Note) -> str:
        taken, failed = (
            list(self._choices[note.subject, passed])[:_CHOICES_SHOWN] for passed in (True, False)
        )
        if note.cause != causes.OTHER_CHOICE or not (taken or failed):
            return ""
        parts = [f"passes {', '.join(taken) or 'none'}", f"fails {', '.join(failed) or 'none'}"]
        return f"; of the other choices it {' and '.join(parts)}"


def _kind(passed: bool) -> Kind:
    return "false_accept" if passed else "false_reject"


def _strength(witness: _Witness) -> float:
    """A pass is best shown by the run that is most likely wrong, and a fail by the one most likely right."""
    return witness.note.suspicion if witness.verdict.passed else -witness.note.suspicion
