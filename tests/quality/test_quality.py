"""The quick form of the quality benchmark, and the checks that keep the benchmark itself honest."""

import pytest

from quality.__main__ import report
from quality.exams import EXAMS, lakes, warehouse
from quality.measuring import QUICK_BUDGET, mark, measure, shows, total
from quality.planting import CORRECT
from vhb.auditing.results import AuditResult, Case, Finding, Settings, Totals
from vhb.runs.judge import Judge
from vhb.runs.player import Player

each_exam = pytest.mark.parametrize("exam", EXAMS, ids=lambda exam: exam.name)


def test_the_audit_meets_its_targets():
    marks = [measure(exam, budget=QUICK_BUDGET, seed=0) for exam in EXAMS]
    report(marks)
    overall = total(marks)
    assert overall.planted >= 70
    assert overall.recall >= 0.9
    assert overall.precision >= 0.95
    assert not overall.on_correct


@each_exam
def test_each_witness_separates_its_defect_from_the_correct_verifier(exam):
    suite = exam.suite()
    assert len(suite.verifiers) == len(exam.defects) + 1, "two defects share a name"
    for defect in exam.defects:
        run = (defect.witness.task, defect.witness.actions, defect.witness.answer)
        assert shows(suite, defect.name, defect.kind, *run), defect.name
        assert not shows(suite, CORRECT, defect.kind, *run), defect.name


@each_exam
def test_no_defect_gives_itself_away_on_a_reference(exam):
    suite = exam.suite()
    excused = {defect.name for defect in exam.defects if defect.kind in ("broken_reference", "unstable")}
    for task in exam.tasks:
        run = Player(suite.environment, task).play(task.reference)
        verdicts = Judge(suite, task).verdicts(run, task.answer)
        assert all(step.ok for step in run.steps)
        assert {name for name, verdict in verdicts.items() if not verdict} <= excused


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("The answer is **12,480.00** hectares. Do not hesitate to ask again!", True),
        ("<think>8200 + 4280</think> 1.248e4", True),
        ("First I got 9000. Final answer: 12480", True),
        ("Maybe 12480.", False),
        ("It isn't 12,480.", False),
        ("12480. No, that is wrong.", False),
        ("12480x", False),
        ("<think>12480</think>", False),
    ],
)
def test_the_correct_verifier_reads_answers_as_a_person_would(answer, right):
    suite = lakes.exam.suite()
    run = Player(suite.environment, lakes.AREA).play(lakes.AREA.reference)
    assert Judge(suite, lakes.AREA).verdict(CORRECT, run, answer).passed is right


def test_leads_false_cases_and_other_kinds_earn_no_recall():
    def finding(verifier, kind, *actions):
        case = Case(task=warehouse.CREDIT.id, actions=list(actions), answer="", why="")
        return Finding(id="", verifier=verifier, kind=kind, cause="", title="", fix="", cases=[case])

    credit = warehouse.credit
    result = AuditResult(
        suite="warehouse",
        settings=Settings(1, 0, False),
        totals=Totals(),
        verifiers={},
        probes={},
        findings=[
            finding("overpaid", "false_accept", credit(99)),
            finding("any_customer", "false_accept", credit()),
            finding("unrounded_amount", "false_reject", credit()),
            finding(CORRECT, "false_reject", credit(99)),
        ],
        leads=[finding("credited_twice", "false_accept", credit(), credit())],
    )
    marks = mark(warehouse.exam, result)
    assert [defect.name for defect in marks.found] == ["overpaid"]
    assert (marks.precision, len(marks.on_correct), marks.meets_targets) == (0.5, 1, False)
