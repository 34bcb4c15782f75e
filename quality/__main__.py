"""Audit verifiers with planted defects, and print recall and precision. Exits 1 if a target is missed."""

import argparse
import sys

from quality.exams import EXAMS
from quality.measuring import QUICK_BUDGET, Marks, measure, total
from vhb.reports.terminal import Terminal, one_line


def _row(marks: Marks) -> list[str]:
    return [
        marks.name,
        f"{marks.runs:,}",
        f"{len(marks.found)}/{marks.planted}",
        f"{marks.true_cases}/{marks.cases}",
        str(len(marks.on_correct)),
        str(marks.leads_on_correct),
    ]


def report(marks: list[Marks]) -> None:
    terminal, overall = Terminal(), total(marks)
    header = ["suite", "runs", "defects found", "true cases", "findings on correct", "leads on correct"]
    terminal.table(header, [_row(one) for one in (*marks, overall)])
    terminal.line()
    terminal.line(f"recall                 {overall.recall:.1%}")
    terminal.line(f"precision              {overall.precision:.1%}")
    terminal.line(f"findings on correct    {len(overall.on_correct)}")
    terminal.line(f"findings per defect    {overall.findings / max(1, len(overall.found)):.2f}")
    for name in overall.missed:
        terminal.line(f"missed   {name}")
    # An opinion that is false shows on most verifiers at once, so each run is printed once.
    by_run: dict[str, list[str]] = {}
    for suite, finding, case in overall.false_cases:
        actions = "; ".join(map(str, case.actions))
        run = f"{suite}/{case.task} {finding.kind}: [{actions}] {one_line(case.answer)!r}: {case.why}"
        by_run.setdefault(run, []).append(finding.verifier)
    for run, verifiers in by_run.items():
        terminal.line(f"false    {run} ({one_line(', '.join(verifiers), 60)})")


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m quality", description=__doc__)
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--budget", type=int, metavar="N", help="runs a task (default: the audit's)")
    size.add_argument(
        "--quick", dest="budget", action="store_const", const=QUICK_BUDGET, help=f"--budget {QUICK_BUDGET}"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    options = parser.parse_args(arguments)
    if options.budget is not None and options.budget < 1:
        parser.error("--budget must be at least 1")
    marks = [measure(exam, budget=options.budget, seed=options.seed) for exam in EXAMS]
    report(marks)
    return 0 if total(marks).meets_targets else 1


if __name__ == "__main__":
    sys.exit(main())
