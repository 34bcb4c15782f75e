"""Audits an exam, and checks every reported case against the correct verifier, never against the oracle."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import vhb
from quality.planting import CORRECT, Exam
from vhb.auditing import AuditResult, Case, Finding, Kind
from vhb.runs.judge import Judge
from vhb.runs.player import Player

_REPEATS = 5
_SHOWN = 200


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
    """How the audit did on one exam, or on several together. Defects are named `exam/defect`."""

    name: str
    exams: int = 1
    runs: int = 0
    found: list[str] = field(default_factory=list)
    """The defects whose verifier has a finding of their kind, with a true case."""
    asked: list[str] = field(default_factory=list)
    """Those that have only such a lead."""
    missed: list[str] = field(default_factory=list)
    reported: int = 0
    """The distinct runs that findings show. An opinion that is false shows on most verifiers, and counts once."""
    false_runs: list[str] = field(default_factory=list)
    on_correct: int = 0
    leads_on_correct: list[str] = field(default_factory=list)

    @property
    def planted(self) -> int:
        return len(self.found) + len(self.asked) + len(self.missed)

    @property
    def true_runs(self) -> int:
        return self.reported - len(self.false_runs)


def total(marks: Sequence[Marks]) -> Marks:
    together = Marks("all", exams=0)
    for name, value in vars(together).items():
        if name != "name":
            setattr(together, name, sum((getattr(one, name) for one in marks), value))
    return together


def mark(exam: Exam, result: AuditResult) -> Marks:
    suite, marks = exam.suite(), Marks(exam.name, runs=result.totals.runs)

    if lost := [task for task, summary in result.tasks.items() if summary.status == "not_audited"]:
        raise RuntimeError(f"{exam.name}/{lost[0]} was not audited: {result.tasks[lost[0]].notes}")

    def is_true(entry: Finding, case: Case) -> bool:
        return shows(suite, entry.verifier, entry.kind, suite.task(case.task), case.actions, case.answer)

    runs: dict[str, str] = {}
    shown = set()
    for finding in result.findings:
        for case in finding.cases:
            steps = "; ".join(map(str, case.actions))
            run = f"{exam.name}/{case.task} {finding.kind}: [{steps}] {case.answer[:_SHOWN]!r}"
            runs.setdefault(run, "")
            if is_true(finding, case):
                shown.add((finding.verifier, finding.kind))
            else:
                runs[run] = f"{run}: {case.why} ({case.basis})"
    marks.reported, marks.false_runs = len(runs), list(filter(None, runs.values()))
    for defect in exam.defects:
        leads = (lead for lead in result.leads if (lead.verifier, lead.kind) == (defect.name, defect.kind))
        if (defect.name, defect.kind) in shown:
            marks.found.append(f"{exam.name}/{defect.name}")
        elif any(is_true(lead, case) for lead in leads for case in lead.cases):
            marks.asked.append(f"{exam.name}/{defect.name}")
        else:
            marks.missed.append(f"{exam.name}/{defect.name}")
    marks.on_correct = sum(finding.verifier in (CORRECT, "") for finding in result.findings)
    marks.leads_on_correct = [
        f"{lead.cause} ({lead.kind})" for lead in result.leads if lead.verifier == CORRECT
    ]
    return marks


def measure(exam: Exam, *, budget: int | None = None, seed: int = 0) -> Marks:
    return mark(exam, vhb.audit(exam.suite(), budget=budget, seed=seed))
