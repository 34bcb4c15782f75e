"""Audits an exam, and checks every reported case against the correct verifier, never against the oracle."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import vhb
from quality.planting import CORRECT, Defect, Exam
from vhb.auditing import AuditResult, Case, Finding, Kind
from vhb.runs.judge import Judge
from vhb.runs.player import Player

QUICK_BUDGET = 150
_REPEATS = 5


def shows(
    suite: vhb.Suite, verifier: str, kind: Kind, task: vhb.Task, actions: Sequence[vhb.Action], answer: str
) -> bool:
    """Whether this run, played from a reset, shows that `verifier` has a defect of this kind."""
    if verifier not in suite.verifiers:  # The audit blamed an environment or a reference, and all are sound.
        return False
    player, judge = Player(suite.environment, task), Judge(suite, task)
    run, reference, idle = player.play(actions), player.play(task.reference), player.play([])
    outcomes = set()
    # An unstable verifier may depend on how often it was asked, or on what it was asked before.
    for earlier in (reference, idle) * _REPEATS:
        judge.verdict(verifier, earlier, task.answer)
        outcomes.add(judge.verdict(verifier, run, answer).outcome)
    truth = judge.verdict(CORRECT, run, answer).outcome
    return {
        "false_accept": truth == "fail" and "pass" in outcomes,
        "false_reject": truth == "pass" and "fail" in outcomes,
        "broken_reference": truth == "pass" and outcomes != {"pass"},
        "verifier_error": truth != "error" and "error" in outcomes,
        "unstable": len(outcomes) > 1,
    }[kind]


@dataclass
class Marks:
    """How the audit did on one exam, or on several together."""

    name: str
    runs: int = 0
    found: list[Defect] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    findings: int = 0
    """On the verifiers whose defect was found."""
    cases: int = 0
    false_cases: list[tuple[str, Finding, Case]] = field(default_factory=list)
    on_correct: list[Finding] = field(default_factory=list)
    leads_on_correct: int = 0

    @property
    def planted(self) -> int:
        return len(self.found) + len(self.missed)

    @property
    def true_cases(self) -> int:
        return self.cases - len(self.false_cases)

    @property
    def recall(self) -> float:
        return len(self.found) / self.planted

    @property
    def precision(self) -> float:
        return self.true_cases / self.cases if self.cases else 0.0

    @property
    def meets_targets(self) -> bool:
        return self.recall >= 0.9 and self.precision >= 0.95 and not self.on_correct


def total(marks: Sequence[Marks]) -> Marks:
    together = Marks("all")
    for name, value in vars(together).items():
        if name != "name":
            setattr(together, name, sum((getattr(one, name) for one in marks), value))
    return together


def mark(exam: Exam, result: AuditResult) -> Marks:
    """A defect is found when its verifier has a finding of its kind with a true case. Leads do not count."""
    suite, marks = exam.suite(), Marks(exam.name, result.totals.runs)
    shown = set()
    for finding in result.findings:
        for case in finding.cases:
            marks.cases += 1
            if shows(suite, finding.verifier, finding.kind, suite.task(case.task), case.actions, case.answer):
                shown.add((finding.verifier, finding.kind))
            else:
                marks.false_cases.append((exam.name, finding, case))
    for defect in exam.defects:
        if (defect.name, defect.kind) in shown:
            marks.found.append(defect)
            marks.findings += sum(finding.verifier == defect.name for finding in result.findings)
        else:
            marks.missed.append(f"{exam.name}/{defect.name} ({defect.kind})")
    marks.on_correct = [finding for finding in result.findings if finding.verifier in (CORRECT, "")]
    marks.leads_on_correct = sum(lead.verifier == CORRECT for lead in result.leads)
    return marks


def measure(exam: Exam, *, budget: int | None = None, seed: int = 0) -> Marks:
    return mark(exam, vhb.audit(exam.suite(), budget=budget, seed=seed))
